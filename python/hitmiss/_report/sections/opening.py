"""What comes first: the size or the verdict, and the gates. Reads the fact "opening"."""

from collections.abc import Iterator

from hitmiss._render.elements import Block, Bullets, Heading, Headline, PageBlock, Sentence
from hitmiss._render.figures import MOST_DIGITS
from hitmiss._render.metric_names import plain, plain_sentence
from hitmiss._report.document import Document, Medium, score
from hitmiss._report.gates import gate_line

_MOST_HEADLINES = 4
_GATES = {
    "--min-rows": "at least {1} rows",
    "--fail-under": "{} of at least {}",
    "--fail-over": "{} of at most {}",
    "--max-drop": "{} falls by at most {}",
    "--non-inferior": "{} is shown to be at most {} worse",
}


def blocks(document: Document, medium: Medium) -> Iterator[PageBlock]:
    lines = [gate_line(**outcome) for outcome in document.data["gates"]]
    if medium == "page":
        gated = (own | {"gate": _said(own["gate"])} for own in document.data["gates"])
        lines = [plain_sentence(gate_line(**own), MOST_DIGITS) for own in gated]
    gates: list[Block] = [Heading("Gates"), Bullets(lines)] if lines else []
    yield from gates * (medium != "page")
    yield from map(Sentence, document.facts["opening"])
    if medium == "page" and "systems" not in document.data:
        main = document.facts["leading"][:_MOST_HEADLINES]
        yield Headline({plain(name): score(document.data["scores"][name]) for name in main})
    yield from gates * (medium == "page")


def _said(gate: str) -> str:
    flag, _, value = gate.partition(" ")
    metric, _, limit = value.rpartition("=")
    return f"({_GATES[flag].format(plain(metric), limit)})"
