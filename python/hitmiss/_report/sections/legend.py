"""What a star means in a comparison. Reads the fact "legend"."""

from collections.abc import Iterator

from hitmiss._render.elements import Block, Sentence
from hitmiss._report.document import Document, Medium


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    return map(Sentence, filter(None, [document.facts["legend"]]))
