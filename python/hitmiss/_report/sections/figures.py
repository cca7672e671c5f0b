"""The heat map or the curves. Reads the fact "figures", which draws them on demand."""

from collections.abc import Sequence

from hitmiss._render.elements import Block
from hitmiss._report.document import Document, Medium


def blocks(document: Document, medium: Medium) -> Sequence[Block]:
    return document.facts.get("figures", list)() if medium == "page" else []
