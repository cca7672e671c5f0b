"""Blocks as plain text, for a terminal or a chat."""

from collections.abc import Sequence

from hitmiss._report.blocks import Block, Bullets, Cell, Heading, Score, Table
from hitmiss._report.figures import Style
from hitmiss._report.spelling import WIDEST_CELL, harmless, shortened, width

_PAGE_WIDTH = 100


def render(blocks: Sequence[Block]) -> str:
    """Draw the blocks with an empty line after each, except under a heading."""
    parts = (_block(block) + ("\n" if isinstance(block, Heading) else "\n\n") for block in blocks)
    return "".join(parts).rstrip("\n")


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Bullets):
        # The command line finds the notes by this mark, so each keeps to one line.
        return "\n".join(f"- {harmless(item)}" for item in block.items)
    return harmless(block.text)


def _table(table: Table) -> str:
    titles: Sequence[str | None] = table.header or [None] * len(table.rows[0])
    given = list(zip(titles, zip(*table.rows, strict=True), strict=True))
    columns = [_column(*column, intervals=True) for column in given]
    if sum(2 + width(column[0]) for column in columns) > _PAGE_WIDTH:
        columns = [_column(*column, intervals=i == table.main) for i, column in enumerate(given)]
    return "\n".join(("  " + "  ".join(line)).rstrip(" ") for line in zip(*columns, strict=True))


def _column(title: str | None, cells: Sequence[Cell], *, intervals: bool) -> list[str]:
    """Draw a column's lines, all equally wide. Intervals and marks hang to the numbers' right."""
    left = isinstance(cells[0], str)
    texts = [_cell(cell) for cell in cells]
    tails = [_tail(cell, intervals=intervals) for cell in cells]
    if any(tails):
        parts = zip(aligned(texts, left=False), aligned(tails, left=True), strict=True)
        texts = [text + tail for text, tail in parts]
        left = isinstance(cells[0], Score)
    return aligned(texts if title is None else [_cell(title), *texts], left=left)


def aligned(texts: Sequence[str], *, left: bool) -> list[str]:
    room = max(map(width, texts))
    paddings = (" " * (room - width(text)) for text in texts)
    return [text + pad if left else pad + text for text, pad in zip(texts, paddings, strict=True)]


def _tail(cell: Cell, *, intervals: bool) -> str:
    spelled = Style().spell(cell)
    return f" {spelled.interval}" if intervals and spelled.interval else " *" * spelled.starred


def _cell(cell: Cell) -> str:
    return shortened(harmless(Style().spell(cell).text), WIDEST_CELL)
