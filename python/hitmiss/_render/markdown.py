"""Blocks as GitHub's Markdown."""

import re
from collections.abc import Sequence

from hitmiss._render.elements import Block, Bullets, Heading, Table, Title
from hitmiss._render.figures import Spelled, Style
from hitmiss._render.spelling import harmless
from hitmiss._render.text import aligned

# An underscore inside a word is never emphasis. The last three would start a link.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|@|:(?=//)|(?<=www)\.")
_LEVEL = re.compile(r" \[[\d.]+% interval\]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(blocks: Sequence[Block], style: Style) -> str:
    return "\n\n".join(_block(block, style) for block in blocks)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", harmless(text)).translate(_ENTITIES)


def _block(block: Block, style: Style) -> str:
    if isinstance(block, Heading) and not style.intervals:
        block = Heading(_LEVEL.sub("", block.text))
    if isinstance(block, Table):
        return _table(block, style)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_escaped(item)}" for item in block.items)
    if isinstance(block, Title):
        return f"## {_escaped(block.text)}"
    return "### " * isinstance(block, Heading) + _escaped(block.text)


def _table(table: Table, style: Style) -> str:
    columns = []
    for i, left in enumerate(table.textual):
        title = _escaped(table.header[i]) if table.header else ""
        cells = [_cell(style.spell(row[i])) for row in table.rows]
        title, rule, *cells = aligned([title, ":--" if left else "--:", *cells], left=left)
        columns.append([title, rule.replace(" ", "-"), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _cell(cell: Spelled) -> str:
    text = f"**{_escaped(cell.text)}**" if cell.bold else _escaped(cell.text)
    return f"{text} {cell.interval}".rstrip(" ") + r" \*" * cell.starred
