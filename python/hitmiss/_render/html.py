"""Blocks as HTML that loads nothing: a page of its own, or a piece of a notebook."""

import html
import math
from collections.abc import Sequence

from hitmiss._render.blocks import (
    Block,
    Bullets,
    Cell,
    Drawing,
    Entry,
    Heading,
    Score,
    Table,
    Title,
)
from hitmiss._render.figures import Style
from hitmiss._render.spelling import harmless

# Every rule is scoped and every colour translucent or inherited, to suit any notebook's theme.
_STYLE = """
.hitmiss{font:14px/1.5 system-ui,sans-serif;overflow-wrap:break-word}
.hitmiss h2{font-size:17px;margin:28px 0 6px}
.hitmiss p{margin:6px 0}
.hitmiss .scroll{overflow:auto;max-height:520px;width:fit-content;max-width:100%;margin:0 0 14px}
.hitmiss table{border-collapse:collapse;font-variant-numeric:tabular-nums}
.hitmiss th,.hitmiss td{padding:3px 12px;text-align:right;white-space:nowrap;
border-bottom:1px solid #8883}
.hitmiss th{position:sticky;top:0;background:Canvas;color:CanvasText;box-shadow:0 1px #888}
.hitmiss .text{text-align:left;white-space:pre-wrap;max-width:26em;unicode-bidi:isolate}
.hitmiss small{opacity:.7}
.hitmiss .mark{display:inline-block;width:0}
.hitmiss svg{max-width:100%;height:auto}
.hitmiss th button{all:unset;cursor:pointer}
.hitmiss th button:focus-visible{outline:auto}
.hitmiss th button::after{content:" \\2195";opacity:.5}
.hitmiss [aria-sort=ascending] button::after{content:" \\2191";opacity:1}
.hitmiss [aria-sort=descending] button::after{content:" \\2193";opacity:1}
@media print{.hitmiss .scroll{max-height:none}}
"""

_SORTING = """
for (const th of document.querySelectorAll(".sortable th")) {
  const button = document.createElement("button");
  button.append(...th.childNodes);
  th.append(button);
  th.onclick = () => {
    const sign = th.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of th.parentNode.cells) other.removeAttribute("aria-sort");
    th.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = th.closest("table").tBodies[0];
    const words = new Intl.Collator(undefined, {numeric: true});
    body.append(...[...body.rows].sort((first, second) => {
      const a = first.cells[th.cellIndex], b = second.cells[th.cellIndex];
      if (a.className === "text") return sign * words.compare(a.textContent, b.textContent);
      const x = a.dataset.value, y = b.dataset.value;
      return x && y ? sign * (x - y) : !x - !y;
    }));
  };
}
"""

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>TITLE</title>
<style>body{max-width:1100px;margin:32px auto;padding:0 20px}</style>
</head>
<body>"""


def render(blocks: Sequence[Block], style: Style) -> str:
    title = next((block.text for block in blocks if isinstance(block, Title)), "hitmiss report")
    head = _HEAD.replace("TITLE", _escaped(title))
    return f"{head}\n{fragment(blocks, style)}\n<script>{_SORTING}</script>\n</body>\n</html>"


def fragment(blocks: Sequence[Block], style: Style) -> str:
    body = "\n".join(_block(block, style) for block in blocks)
    # The last two classes keep a notebook's MathJax from typesetting a label such as $x$.
    classes = "hitmiss tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>{_STYLE}</style>\n{body}\n</div>'


def _escaped(text: str) -> str:
    return html.escape(harmless(text))


def _block(block: Block, style: Style) -> str:
    if isinstance(block, Table):
        return _table(block, style)
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{_escaped(item)}</li>" for item in block.items) + "</ul>"
    if isinstance(block, Drawing):
        return block.text
    tag = {Title: "h1", Heading: "h2"}.get(type(block), "p")
    return f"<{tag}>{_escaped(block.text)}</{tag}>"


def _table(table: Table, style: Style) -> str:
    lines = ['<table class="sortable">' if table.sortable else "<table>"]
    if table.header:
        titles = (
            ('<th class="text">' if left else "<th>") + f"{_escaped(title)}</th>"
            for title, left in zip(table.header, table.textual, strict=True)
        )
        lines.append(f"<thead><tr>{''.join(titles)}</tr></thead>")
    rows = ("".join(_cell(cell, style, table.sortable) for cell in row) for row in table.rows)
    lines += ["<tbody>", *(f"<tr>{row}</tr>" for row in rows), "</tbody></table>"]
    return '<div class="scroll">' + "\n".join(lines) + "</div>"


def _cell(cell: Cell, style: Style, sortable: bool) -> str:
    if isinstance(cell, str):
        return f'<td class="text">{_escaped(cell)}</td>'
    spelled = style.spell(cell)
    text = f"<b>{_escaped(spelled.text)}</b>" if spelled.bold else _escaped(spelled.text)
    text += f" <small>{spelled.interval}</small>" if spelled.interval else ""
    text += '<span class="mark">*</span>' * spelled.starred
    value = _value(cell)
    # Rows sort by the figure itself, however it was rounded; undefined ones go last.
    key = f' data-value="{value:.12g}"' if sortable and math.isfinite(value) else ""
    return f"<td{key}>{text}</td>"


def _value(cell: Cell) -> float:
    match cell:
        case Entry(Score(value)) | Score(value) | (int() | float() as value):
            return value
        case _:
            return math.nan
