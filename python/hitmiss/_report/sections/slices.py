"""The scores of each slice, or of a comparison its tests. Reads the fact "named_slices"."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hitmiss._render.elements import Block, Cell, Heading, Sentence, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, named
from hitmiss._report.captioned import MOST_ROWS, Editor
from hitmiss._report.document import Document, Medium, Record, room_in, score, wording
from hitmiss._report.notes import FEW_ROWS
from hitmiss._report.sections.tests import subtraction
from hitmiss._report.tables import records
from hitmiss._stats.slices import NamedSlice

_MOST_METRICS = 4
_MOST_TESTS = 10


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    if "systems" in document.data:
        yield from _tests(document, medium)
        return
    columns: dict[str | None, list[Record]] = {}
    for part in document.data["slices"]:
        column = part["column"] if document.facts["named_slices"] else None
        columns.setdefault(column, []).append(part)
    for column, parts in columns.items():
        yield from _breakdown(document, parts, column, medium)
    yield from map(Sentence, filter(None, [document.data["slice_verdict"]]))


def _breakdown(
    document: Document, parts: Sequence[Record], column: str | None, medium: Medium
) -> Iterator[Block]:
    first, *_ = metrics = document.facts["leading"][:_MOST_METRICS]
    room, say = room_in(medium), wording(medium)
    # An undefined score sorts last, and so does that of a few rows.
    gains = [document.gain(first, score(part["scores"][first]).estimate) for part in parts]
    ranks = np.lexsort((gains, [part["n_rows"] < FEW_ROWS for part in parts]))
    by, of = ("", "") if column is None else (f" by {named(column)}", f" of {named(column)}")
    title = f"Slices{by}, worst {say(first)} first"
    if len(ranks) > room.longest:
        title = f"Worst {room.worst} of {counted(len(ranks), 'slice')}{of} by {say(first)}"
        ranks = ranks[: room.worst]
    rows = [
        (named(part["slice"]), part["n_rows"], *(score(part["scores"][name]) for name in metrics))
        for part in (parts[i] for i in ranks)
    ]
    yield Heading(title)
    yield Table([*map(say, ("slice", "rows", *metrics))], rows, main=2, sortable=True)


def _tests(document: Document, medium: Medium) -> Iterator[Block]:
    def falls_first(test: Record) -> tuple[bool, float, float]:
        gain = document.gain(test["metric"], test["estimate"])
        is_fall = document.p_value(test).significant and gain < 0
        if math.isnan(test["p_value"]):
            return not is_fall, math.inf, 0.0
        return not is_fall, test["p_value"], -abs(gain)

    if not (found := sorted(records(document.data, "slices"), key=falls_first)):
        return
    several, say = len({(test["a"], test["b"]) for test in found}) > 1, wording(medium)
    title = f"Slices, {subtraction(found, medium)}"
    if len(found) > _MOST_TESTS:
        title += f", clearest {_MOST_TESTS} of {counted(len(found), 'difference')}"
    is_named = document.facts["named_slices"]
    rows: list[list[Cell]] = [
        [
            named(NamedSlice(test["column"], test["slice"]) if is_named else test["slice"]),
            test["n_rows"],
            *(named(test["a"]), named(test["b"])) * several,
            *(say(test["metric"]), score(test), document.p_value(test)),
        ]
        for test in found[:_MOST_TESTS]
    ]
    header = ("slice", "rows", *("a", "b") * several, "metric", "difference")
    yield Heading(title)
    yield Table([*map(say, (*header, "adjusted p" if document.facts["corrected"] else "p"))], rows)


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    found, key = records(paper.data, "slices"), ""
    if len(found) > MOST_ROWS:
        key = f"These are {MOST_ROWS} lines of {len(found):,}: any starred, then the largest."

        def rank(own: Record) -> tuple[bool, int]:
            is_starred = "p_adjusted" in own and paper.document.p_value(own).significant
            return not is_starred, -own["n_rows"]

        found = sorted(found, key=rank)[:MOST_ROWS]
    several = len({own["column"] for own in found}) > 1
    places = [
        (f"{own['column']}: " * several + named(own["slice"]), own["n_rows"]) for own in found
    ]
    if "systems" not in paper.data:
        metrics = paper.facts["leading"]
        header, title = list(map(paper.metric, metrics)), "Scores of each slice"
        key += f" {paper.data.get('slice_verdict') or ''}"
        cells: list[list[Cell]] = [[score(own["scores"][m]) for m in metrics] for own in found]
    else:
        header, cells, pair = paper.tested(found)
        title, key = f"Differences in each slice, {pair},", f"{key} {paper.facts['legends'][1]}"
    rows = [(*place, *own) for place, own in zip(places, cells, strict=True)]
    yield paper.captioned("slices", title, ("Slice", "Rows", *header), rows, key)
