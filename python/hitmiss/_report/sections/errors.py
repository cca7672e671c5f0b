"""The kinds of mistake in spans. Reads the fact "unit"."""

from collections.abc import Iterator

from hitmiss._render.elements import Block, Heading, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, wording

_MEANINGS = {
    "correct": "the same tokens and type",
    "wrong_type": "the same tokens, another type",
    "wrong_boundary": "the same type, some of the tokens",
    "missed": "true, and none of the above",
    "spurious": "predicted, and none of the above",
}


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    if found := document.data.get("errors"):
        say, name = wording(medium), _said if medium == "page" else str
        rows = [(name(kind), n, _MEANINGS[kind]) for kind, n in found.items()]
        yield Heading("Kinds of mistake")
        yield Table([*map(say, ("kind", document.facts["unit"], "meaning"))], rows)


def _said(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    rows = [(_said(kind), n) for kind, n in paper.data["errors"].items()]
    yield paper.captioned("errors", "Kinds of mistake", ("Kind", "Count"), rows)
