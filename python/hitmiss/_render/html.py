"""Blocks as HTML that loads nothing: a page of its own, or a piece of a notebook."""

import base64
import hashlib
import html
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources

from hitmiss._render import differences
from hitmiss._render.elements import (
    Bullets,
    Cell,
    Differences,
    Drawing,
    Entry,
    Heading,
    Headline,
    PageBlock,
    Score,
    Sentence,
    Table,
    Title,
    Topic,
)
from hitmiss._render.examples import Example, section, shortcuts, topic_of
from hitmiss._render.figures import Style
from hitmiss._render.spelling import harmless

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
style-src 'unsafe-inline'; script-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>body{{max-width:1060px;margin:32px auto;padding:0 16px}}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>"""

# The place of each topic's list among the examples.
_Places = Mapping[Topic, int]


@cache
def _asset(name: str) -> str:
    return resources.files("hitmiss._render").joinpath(name).read_text(encoding="utf-8")


def render(blocks: Sequence[PageBlock], style: Style, examples: Sequence[Example]) -> str:
    title = next((block.text for block in blocks if isinstance(block, Title)), "hitmiss report")
    digest = base64.b64encode(hashlib.sha256(_asset("page.js").encode()).digest()).decode()
    body = fragment(blocks, style, examples)
    return _PAGE.format(digest=digest, title=_escaped(title), body=body)


def fragment(blocks: Sequence[PageBlock], style: Style, examples: Sequence[Example] = ()) -> str:
    """The sentences that open a report are its verdict, and the last block is its small print."""
    places = {topic_of(example): i for i, example in enumerate(examples)}
    parts = [_block(block, style, places) for block in blocks[:-1]]
    start = end = int(isinstance(blocks[0], Title))
    while end < len(parts) and isinstance(blocks[end], Sentence | Headline):
        end += 1
    if lead := "".join(parts[start:end]) + shortcuts(examples):
        parts[start:end] = [f'<div class="lead">{lead}</div>']
    parts.append(section(examples))
    parts.append(f'<div class="signature">{_block(blocks[-1], style, places)}</div>')
    # The last two classes keep a notebook's MathJax from typesetting a label such as $x$.
    opening = '<div class="hitmiss tex2jax_ignore mathjax_ignore">'
    styles, script = f"<style>{_asset('page.css')}</style>", f"<script>{_asset('page.js')}</script>"
    return "\n".join([opening, styles, *parts, "</div>", script])


def _escaped(text: str) -> str:
    return html.escape(harmless(text))


def _block(block: PageBlock, style: Style, places: _Places) -> str:
    match block:
        case Table():
            return _table(block, style, places)
        case Bullets(items):
            return "<ul>" + "".join(f"<li>{_escaped(item)}</li>" for item in items) + "</ul>"
        case Drawing():
            return f'<div class="drawing">{_drawing(block, places)}</div>'
        case Differences(panels):
            return differences.panels(panels, style)
        case Headline(scores):
            figures = "".join(
                f"<div><dt>{_escaped(name)}</dt><dd>{_figure(score, style)}</dd></div>"
                for name, score in scores.items()
            )
            return f'<dl class="figures">{figures}</dl>'
    tag = {Title: "h1", Heading: "h2"}.get(type(block), "p")
    return f"<{tag}>{_escaped(block.text)}</{tag}>"


def _drawing(drawing: Drawing, places: _Places) -> str:
    spots = "".join(
        f'<rect data-examples="{places[topic]}" {spot.place} fill="#0000">'
        f"<title>{spot.name}</title></rect>"
        for topic, spot in drawing.spots.items()
        if topic in places
    )
    if not spots:
        return drawing.text
    # A screen reader skips what is inside an image.
    svg = drawing.text.replace('role="img"', 'role="group"', 1)
    return f"{svg.removesuffix('</svg>')}{spots}</svg>"


def _table(table: Table, style: Style, places: _Places) -> str:
    kinds = ["sortable"] * table.sortable
    if table.main is not None and sum(isinstance(cell, Score) for cell in table.rows[0]) > 2:
        kinds.append("crowded")
    lines = [f'<table class="{" ".join(kinds)}">']
    if table.header:
        titles = (
            ('<th class="text">' if left else "<th>") + f"{_escaped(title)}</th>"
            for title, left in zip(table.header, table.textual, strict=True)
        )
        lines.append(f"<thead><tr>{''.join(titles)}</tr></thead>")
    opens = {at: places[topic] for at, topic in table.topics.items() if topic in places}
    rows = (
        "".join(_cell(table, (i, j), style, opens) for j in range(len(row)))
        for i, row in enumerate(table.rows)
    )
    lines += ["<tbody>", *(f"<tr>{row}</tr>" for row in rows), "</tbody></table>"]
    return '<div class="scroll">' + "\n".join(lines) + "</div>"


def _cell(
    table: Table, at: tuple[int, int], style: Style, opens: Mapping[tuple[int, int], int]
) -> str:
    row, column = at
    cell, link = table.rows[row][column], f' data-examples="{opens[at]}"' if at in opens else ""
    if isinstance(cell, str):
        return f'<td class="text"{link}>{_escaped(cell)}</td>'
    value = _value(cell)
    # Rows sort by the figure itself, however it was rounded; undefined ones go last.
    key = f' data-value="{value:.12g}"' if table.sortable and math.isfinite(value) else ""
    main = ' class="main"' * (column == table.main)
    return f"<td{main}{key}{link}>{_figure(cell, style)}</td>"


def _figure(cell: Cell, style: Style) -> str:
    spelled = style.spell(cell)
    text = f"<b>{_escaped(spelled.text)}</b>" if spelled.bold else _escaped(spelled.text)
    text += f" <small>{_span(spelled.interval)}</small>" if spelled.interval else ""
    return text + '<span class="mark">*</span>' * spelled.starred


def _span(interval: str) -> str:
    """Write `[.81, .94]` as `(0.81 to 0.94)`."""
    return re.sub(r"(?<!\d)\.", "0.", f"({interval[1:-1]})").replace(", ", " to ")


def _value(cell: Cell) -> float:
    match cell:
        case Entry(Score(value)) | Score(value) | (int() | float() as value):
            return value
    return math.nan
