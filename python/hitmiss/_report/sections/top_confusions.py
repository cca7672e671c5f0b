"""The commonest confusions, unless the matrix shows all. Reads "unit" and "confusions_title"."""

from collections.abc import Iterator, Sequence

from hitmiss._render.elements import Block, Cell, Heading, Share, Table, down_column, of_confusion
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import named
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, number, wording
from hitmiss._report.sections import matrix


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    if (found := document.data.get("top_confusions")) and not matrix.blocks(document, medium):
        topics = down_column((of_confusion(own["true"], own["pred"]) for own in found), 2)
        header = [*map(wording(medium), ("true", "predicted", document.facts["unit"], "of true"))]
        yield Heading(document.facts.get("confusions_title", "Top confusions"))
        yield Table(header, _rows(found), topics=topics)


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    header = ("True", "Predicted", "Count", "Share of true")
    rows = _rows(paper.data["top_confusions"])
    yield paper.captioned("top_confusions", "The commonest confusions", header, rows)


def _rows(confusions: Sequence[Record]) -> list[Sequence[Cell]]:
    return [
        (named(own["true"]), named(own["pred"]), own["count"], Share(number(own["share"])))
        for own in confusions
    ]
