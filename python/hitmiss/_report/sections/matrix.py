"""The confusion matrix, where it is small enough to read."""

from collections.abc import Iterator

from hitmiss._render.elements import Block, Heading, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import named, width
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium

_MOST_LABELS = 12
_MATRIX_COLUMNS_WIDTH = 84


def blocks(document: Document, medium: Medium) -> list[Block]:
    labels, counts = document.data.get("labels"), document.data.get("counts")
    if medium == "page" or not labels or counts is None or len(labels) > _MOST_LABELS:
        return []
    counts = counts[: len(document.data["classes"]["label"])]
    count_widths = [len(f"{max(column):,.0f}") for column in zip(*counts, strict=True)]
    names = [named(label) for label in labels]
    # Long labels head the rows only, and a number ties each row to its column.
    numbers = [f"#{i + 1}" if i < len(counts) else name for i, name in enumerate(names)]
    numbered = [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]
    for columns, titles in ((names, names), (numbers, numbered)):
        room = sum(2 + max(width(name), n) for name, n in zip(columns, count_widths, strict=True))
        if room <= _MATRIX_COLUMNS_WIDTH:
            rows = [(titles[i], *row) for i, row in enumerate(counts)]
            title = "Confusion matrix (rows are true, columns predicted)"
            return [Heading(title), Table(("", *columns), rows)]
    return []


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    labels, n_classes = list(map(named, paper.data["labels"])), len(paper.data["classes"])
    rows = [(labels[i], *row) for i, row in enumerate(paper.data["counts"][:n_classes])]
    key = "Each line is a true class, and each column a predicted one."
    yield paper.captioned("matrix", "Confusion matrix", ("", *labels), rows, key)
