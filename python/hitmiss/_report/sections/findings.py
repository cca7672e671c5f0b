"""The slices that a search found."""

from __future__ import annotations

from collections.abc import Iterator

from hitmiss._render.elements import Block, Bullets, Cell, Heading, Score, Sentence
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, quoted
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, score
from hitmiss._report.tables import described


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    data = document.data
    rows, tried = counted(data["n_rows"], "row"), counted(data["n_candidates"], "slice")
    if "a" in data:
        yield Sentence(
            f"Against {quoted(data['b'])}, {quoted(data['a'])} fixed {data['fixed']:,} of {rows} "
            f"and broke {data['broken']:,}."
        )
    else:
        yield Sentence(f"Wrong: {data['n_wrong']:,} of {rows}.")
    if not data["findings"]:
        yield Sentence(f"Of {tried} tried, none is clearly worse than the other rows.")
        return
    yield Heading(f"Clearly worse than the other rows, of {tried} tried")
    yield Bullets(list(map(_said, data["findings"])))


def _said(finding: Record) -> str:
    where, rows = described(finding["conditions"]), counted(finding["n_rows"], "row")
    if "fixed" in finding:
        return f"{where}: broke {finding['broken']:,} and fixed {finding['fixed']:,} in {rows}"
    own, rest = (f"{finding[key]:.1%}" for key in ("estimate", "rest"))
    return f"{where}: {own} wrong in {rows}, against {rest} in the rest"


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    rows: list[list[Cell]] = [
        [described(own["conditions"]), own["n_rows"], score(own), Score(own["rest"])]
        for own in paper.data["findings"]
    ]
    header = ("Slice", "Rows", "Broken" if "a" in paper.data else "Wrong", "In the rest")
    key = f"They are corrected for a search of {counted(paper.data['n_candidates'], 'slice')}."
    yield paper.captioned("findings", "Weak slices", header, rows, key)
