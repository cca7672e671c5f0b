"""Arranges a table so that it fits a column of a two-column paper, or else both columns.

Widths are estimates, in points, for 9-point Computer Modern. Times is narrower.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from hitmiss._render.elements import Table
from hitmiss._render.figures import Spelled, Style
from hitmiss._render.spelling import harmless, shortened

# The narrowest column in common use is ACL's, of 219 points.
COLUMN = 216.0
# Two columns are 455 points or more. This much still fits one-column pages in the smallest type.
_PAGE = 430.0
_GAP = 8.4
_STAR = 5.0
_MOST_LINES = 32
_LONGEST_NAME = 120
# The widths at which names wrap. The last is for when nothing else fits.
_TEXT_LIMITS = (150.0, 100.0, 70.0)
_LAST_TEXT_LIMIT = 50.0
_NARROWEST_TITLE = 56.0
_EM = 9.25
_BOLD = 1.16
_EMS = {
    char: ems
    for chars, ems in {
        "()Ifjrst": 0.40,
        " -": 0.34,
        "!,.:;[]il|\u2019": 0.28,
        "'$*/J?vxyzgk{}\\^~`\u201c\u201d": 0.53,
        "0123456789aceo": 0.50,
        'Sbdhnpqu"': 0.56,
        "ABCDEFGHKLNOPQRTUVXYZw&+<=>@_": 0.79,
        "m%#M": 0.92,
    }.items()
    for char in chars
}


class Box(NamedTuple):
    """A cell, broken into lines."""

    lines: Sequence[str]
    interval: str = ""
    bold: bool = False
    starred: bool = False


class Column(NamedTuple):
    title: Box
    cells: Sequence[Box]
    textual: bool
    width: float


class Panel(NamedTuple):
    """One tabular. If it is stacked, intervals go under their scores."""

    columns: Sequence[Column]
    stacked: bool

    @property
    def width(self) -> float:
        return sum(_GAP + column.width for column in self.columns)

    @property
    def rows(self) -> list[tuple[Box, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def lines_of(self, row: Sequence[Box]) -> int:
        below = self.stacked and any(box.interval for box in row)
        return max(len(box.lines) for box in row) + below

    @property
    def head_lines(self) -> int:
        """The rules and the space around them take about two lines."""
        return 2 + self.lines_of([column.title for column in self.columns])


def floats(table: Table, style: Style) -> list[list[Panel]]:
    """The panels of each float. A float cannot break across pages, so a long table has several."""
    found: list[list[Panel]] = []
    room = 0
    for panel in (part for whole in _panels(table, style) for part in _parts(whole)):
        lines = panel.head_lines + sum(map(panel.lines_of, panel.rows))
        if lines > room:
            found.append([])
            room = _MOST_LINES
        found[-1].append(panel)
        room -= lines
    return found


def _panels(table: Table, style: Style) -> list[Panel]:
    """The first arrangement that fits, or else the columns dealt out over several panels."""
    spelled = [list(map(style.spell, cells)) for cells in zip(*table.rows, strict=True)]
    given = list(zip(table.header, spelled, table.textual, strict=True))
    tried = [*product([COLUMN], _TEXT_LIMITS[:2], (False, True))]
    tried += product([_PAGE], _TEXT_LIMITS, (False, True))
    for room, limit, stacked in tried:
        panel = Panel([_column(*each, limit, stacked) for each in given], stacked)
        if panel.width <= room:
            return [panel]
    dealt = [
        _dealt([_column(*each, limit, True) for each in given])
        for limit in (*_TEXT_LIMITS, _LAST_TEXT_LIMIT)
    ]
    fitting = [own for own in dealt[:-1] if all(panel.width <= _PAGE for panel in own)]
    return min(fitting, key=len, default=dealt[-1])


def _dealt(columns: Sequence[Column]) -> list[Panel]:
    """The fewest panels that fit. Each repeats the columns that say what a row is."""
    n_keys = max(i for i, column in enumerate(columns) if column.textual) + 1
    keys, rest = columns[:n_keys], columns[n_keys:]
    for n_panels in range(1, len(rest) + 1):
        each = -(-len(rest) // n_panels)
        panels = [Panel([*keys, *rest[i : i + each]], True) for i in range(0, len(rest), each)]
        if all(panel.width <= _PAGE for panel in panels):
            break
    return panels


def _parts(panel: Panel) -> Iterator[Panel]:
    starts, lines = [0], panel.head_lines
    for i, row in enumerate(panel.rows):
        if i and lines + panel.lines_of(row) > _MOST_LINES:
            starts.append(i)
            lines = panel.head_lines
        lines += panel.lines_of(row)
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield panel._replace(columns=[c._replace(cells=c.cells[start:end]) for c in panel.columns])


def _column(
    title: str, cells: Sequence[Spelled], textual: bool, limit: float, stacked: bool
) -> Column:
    boxes = [
        Box(_wrapped(cell.text, limit) if textual else [cell.text], *cell[1:]) for cell in cells
    ]
    widest = max(_box_width(box, textual, stacked) for box in boxes)
    head = Box(_wrapped(title, max(widest, _NARROWEST_TITLE)))
    return Column(head, boxes, textual, max(widest, *map(_width, head.lines)))


def _box_width(box: Box, textual: bool, stacked: bool) -> float:
    if textual:
        return max(map(_width, box.lines))
    # A minus sign is as wide as a plus.
    text, interval = (_width(part.replace("-", "+")) for part in (box.lines[0], box.interval))
    text *= _BOLD if box.bold else 1
    return max(text, interval) if stacked or not interval else text + _STAR + 2 + interval


def _wrapped(text: str, limit: float) -> list[str]:
    """Break text after spaces and separators, and inside a word only if that is too wide."""
    lines = [""]
    for word in re.split(r"(?<=[ _/-])", shortened(harmless(text), _LONGEST_NAME)):
        for piece in [word] if _width(word.rstrip()) <= limit else word:
            if lines[-1] and _width((lines[-1] + piece).rstrip()) > limit:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


def _width(text: str) -> float:
    letters = (c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    composed = unicodedata.normalize("NFC", "".join(letters))
    return _EM * sum(_EMS.get(char, 1.05) for char in composed)
