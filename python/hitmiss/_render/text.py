"""Blocks as plain text, for a terminal or a chat."""

from collections.abc import Sequence

from hitmiss._render.elements import Block, Bullets, Cell, Heading, Score, Table
from hitmiss._render.figures import Spelled, Style
from hitmiss._render.spelling import fitted, harmless, width

_PAGE_WIDTH = 100


def render(blocks: Sequence[Block], style: Style) -> str:
    """Draw the blocks with an empty line after each, except under a heading."""
    parts = (_block(b, style) + ("\n" if isinstance(b, Heading) else "\n\n") for b in blocks)
    return "".join(parts).rstrip("\n")


def _block(block: Block, style: Style) -> str:
    if isinstance(block, Table):
        return _table(block, style)
    if isinstance(block, Bullets):
        return "\n".join(f"- {harmless(item)}" for item in block.items)
    return harmless(block.text)


def _table(table: Table, style: Style) -> str:
    titles: Sequence[str | None] = table.header or [None] * len(table.rows[0])
    given = list(zip(titles, zip(*table.rows, strict=True), strict=True))
    columns = [_column(*column, style, intervals=True) for column in given]
    if sum(2 + width(column[0]) for column in columns) > _PAGE_WIDTH:
        columns = [_column(*c, style, intervals=i == table.main) for i, c in enumerate(given)]
    return "\n".join(("  " + "  ".join(line)).rstrip(" ") for line in zip(*columns, strict=True))


def _column(
    title: str | None, cells: Sequence[Cell], style: Style, *, intervals: bool
) -> list[str]:
    """Draw a column's lines, all equally wide. Intervals and marks hang to the numbers' right."""
    left = isinstance(cells[0], str)
    spelled = [style.spell(cell) for cell in cells]
    texts = [fitted(cell.text) for cell in spelled]
    tails = [_tail(cell, intervals=intervals) for cell in spelled]
    if any(tails):
        parts = zip(aligned(texts, left=False), aligned(tails, left=True), strict=True)
        texts = [text + tail for text, tail in parts]
        left = isinstance(cells[0], Score)
    return aligned(texts if title is None else [fitted(title), *texts], left=left)


def aligned(texts: Sequence[str], *, left: bool) -> list[str]:
    room = max(map(width, texts))
    paddings = (" " * (room - width(text)) for text in texts)
    return [text + pad if left else pad + text for text, pad in zip(texts, paddings, strict=True)]


def _tail(spelled: Spelled, *, intervals: bool) -> str:
    return f" {spelled.interval}" if intervals and spelled.interval else " *" * spelled.starred
