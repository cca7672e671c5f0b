"""Blocks as plain text, for a terminal or a chat."""

import math
from collections.abc import Sequence

from hitmiss._report.blocks import Block, Bullets, Cell, Heading, Score, Share, Table
from hitmiss._report.spelling import harmless, shortened, width

_WIDEST_CELL = 36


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
    rows = [[_cell(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        line = ""
        for text, room, sample in zip(row, widths, table.rows[0], strict=True):
            padding = " " * (room - width(text))
            line += "  " + (text + padding if isinstance(sample, str) else padding + text)
        lines.append(line.rstrip(" "))
    return "\n".join(lines)


def _cell(cell: Cell) -> str:
    match cell:
        case str():
            return shortened(harmless(cell), _WIDEST_CELL)
        case Score(estimate):
            return "n/a" if math.isnan(estimate) else f"{estimate:z.4f}"
        case Share(value):
            return "n/a" if math.isnan(value) else f"{value:.1%}"
        case int():
            return f"{cell:,}"
        case _:
            return f"{cell:,.0f}" if 1000 <= cell < 1e15 else f"{cell:.4g}"
