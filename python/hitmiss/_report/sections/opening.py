"""What comes first: the size or the verdict, and the gates. Reads the fact "opening"."""

from __future__ import annotations

from collections.abc import Iterator

from hitmiss._render.elements import (
    Block,
    Bullets,
    Heading,
    Headline,
    PageBlock,
    Sentence,
)
from hitmiss._report.document import Document, Medium, score
from hitmiss._report.gates import gate_line

_MOST_HEADLINES = 4


def blocks(document: Document, medium: Medium) -> Iterator[PageBlock]:
    lines = [gate_line(**outcome) for outcome in document.data["gates"]]
    gates: list[Block] = [Heading("Gates"), Bullets(lines)] if lines else []
    yield from gates * (medium != "page")
    yield from map(Sentence, document.facts["opening"])
    if medium == "page" and "systems" not in document.data:
        main = document.facts["leading"][:_MOST_HEADLINES]
        yield Headline({name: score(document.data["scores"][name]) for name in main})
    yield from gates * (medium == "page")
