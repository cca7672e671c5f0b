"""The notes and the signature."""

from __future__ import annotations

from collections.abc import Iterator

from hitmiss._render.elements import (
    Block,
    Bullets,
    Heading,
    Sentence,
)
from hitmiss._report.document import Document, Medium


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    if notes := document.data["notes"]:
        yield from (Heading("Notes"), Bullets(notes))
    yield Sentence(document.data["signature"])
