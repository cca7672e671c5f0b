"""The notes and the signature."""

from collections.abc import Iterator

from hitmiss._render.elements import Block, Bullets, Heading, Sentence
from hitmiss._render.spelling import percent
from hitmiss._report.document import Document, Medium


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    has_intervals = document.facts.get("has_intervals") and "findings" not in document.data
    if medium == "page" and has_intervals:
        yield Heading("How to read this")
        yield Sentence(
            f"The small figures are {percent(document.confidence)} confidence intervals: where the "
            "score would likely lie on endless rows like these."
            + " A p-value is the chance of so large a difference between two equal systems."
            * ("tests" in document.data)
        )
    if notes := document.data["notes"]:
        yield from (Heading("Notes"), Bullets(notes))
    yield Sentence(document.data["signature"])
