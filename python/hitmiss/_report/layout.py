"""The parts that the report of one system has whatever its task."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hitmiss._render.blocks import Block, Bullets, Heading, Sentence, Table
from hitmiss._render.spelling import counted, named, with_level
from hitmiss._report.summaries import Slice, Summary
from hitmiss._stats.rows import Rows
from hitmiss._stats.slices import column_and_value

_MOST_SLICE_METRICS = 4


class Room(NamedTuple):
    """A list of classes or slices is shown whole up to one length, else cut to its worst few."""

    longest: int
    worst: int


IN_PRINT = Room(15, 10)
IN_BROWSER = Room(1000, 1000)


def closing(notes: Sequence[str], signature: str) -> list[Block]:
    listed: list[Block] = [Heading("Notes"), Bullets(notes)] if notes else []
    return [*listed, Sentence(signature)]


def rows_in_groups(rows: Rows) -> str:
    text = counted(rows.n_rows, "weighted row" if rows.view.weighted else "row")
    n_groups = rows.view.n_groups
    return text if n_groups is None else f"{text} in {counted(n_groups, 'group')}"


def score_blocks(summary: Summary, names: Iterable[str]) -> list[Block]:
    """A list of the requested scores, and then of these."""
    listed = dict.fromkeys([*summary.requested, *names])
    rows = [(name, summary.scores[name]) for name in listed]
    return [Heading(with_level("Scores", summary.confidence)), Table((), rows)]


def slice_blocks(summary: Summary, room: Room) -> list[Block]:
    columns: dict[str | None, list[Slice]] = {}
    for part in summary.slices:
        column, value = column_and_value(part.value, None)
        columns.setdefault(column, []).append(part._replace(value=value))
    each = (_breakdown(summary._replace(slices=own), name, room) for name, own in columns.items())
    verdict = [Sentence(summary.slice_verdict)] if summary.slice_verdict else []
    return [*(block for blocks in each for block in blocks), *verdict]


def _breakdown(summary: Summary, column: str | None, room: Room) -> list[Block]:
    metrics = summary.leading[:_MOST_SLICE_METRICS]
    # An undefined score sorts last.
    sign = summary.scales.gain(metrics[0], 1)
    ranks = np.argsort(
        [sign * p.scores[metrics[0]].estimate for p in summary.slices], kind="stable"
    )
    by, of = ("", "") if column is None else (f" by {named(column)}", f" of {named(column)}")
    title = f"Slices{by}, worst {metrics[0]} first"
    if len(ranks) > room.longest:
        title = f"Worst {room.worst} of {counted(len(ranks), 'slice')}{of} by {metrics[0]}"
        ranks = ranks[: room.worst]
    rows = [
        (named(part.value), part.n_rows, *(part.scores[name] for name in metrics))
        for part in (summary.slices[i] for i in ranks)
    ]
    return [Heading(title), Table(("slice", "rows", *metrics), rows, main=2, sortable=True)]
