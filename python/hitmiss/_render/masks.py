"""Draws the hits, misses and false pixels of masks."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from hitmiss._render.elements import Drawing
from hitmiss._render.spelling import harmless

_COLOURS = {"h": "#9db4c0", "m": "#d55e00", "f": "#0072b2"}
_SIDE, _GAP, _CAPTION, _PER_LINE, _LONGEST_NAME = 160, 12, 22, 4, 22


def contact_sheet(pictures: Sequence[tuple[str, Sequence[str]]]) -> Drawing:
    """Each picture is a name, and lines with a letter for each pixel."""
    width = _PER_LINE * (_SIDE + _GAP)
    height = -(-len(pictures) // _PER_LINE) * (_SIDE + _CAPTION + _GAP)
    parts = [
        f'<svg role="img" aria-label="The worst images" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}">'
    ]
    for at, (name, lines) in enumerate(pictures):
        x, y = at % _PER_LINE * (_SIDE + _GAP), at // _PER_LINE * (_SIDE + _CAPTION + _GAP)
        columns, rows = len(lines[0]), len(lines)
        short = name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
        parts += [
            f'<g transform="translate({x} {y + _CAPTION}) scale({_SIDE / max(columns, rows):g})" '
            f'shape-rendering="crispEdges">'
            f'<rect width="{columns}" height="{rows}" fill="#f4f4f4"/>',
            *_paths(lines),
            f'</g><text x="{x}" y="{y + _CAPTION - 6}" font-size="12" fill="currentColor">'
            f"{escape(harmless(short))}</text>",
        ]
    return Drawing("".join(parts) + "</svg>")


def _paths(lines: Sequence[str]) -> Iterator[str]:
    for letter, colour in _COLOURS.items():
        runs = ((y, run) for y, line in enumerate(lines) for run in re.finditer(f"{letter}+", line))
        steps = "".join(f"M{run.start()} {y}h{len(run[0])}v1H{run.start()}z" for y, run in runs)
        yield f'<path fill="{colour}" d="{steps}"/>'
