"""The groups with the worst scores. Reads any facts "group_nouns" and "pictures"."""

from collections.abc import Iterator, Sequence

from hitmiss._render.elements import Cell, Heading, PageBlock, Score, Sentence, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.masks import contact_sheet
from hitmiss._render.spelling import counted, named
from hitmiss._report.captioned import MOST_ROWS, Editor
from hitmiss._report.document import Document, Medium, Record, number, room_in, wording

_NAMES = ("system", "group")


def blocks(document: Document, medium: Medium) -> Iterator[PageBlock]:
    if "systems" not in document.data and (found := document.data.get("groups")):
        noun, unit = document.facts.get("group_nouns", ("group", "rows"))
        shown, metrics = found[: room_in(medium).worst], list(found[0])[2:]
        say = wording(medium)
        some = f"Worst {len(shown)} of " * (len(shown) < len(found)) + counted(len(found), noun)
        yield Heading(f"{some}, worst {say(metrics[0])} first")
        yield Table([*map(say, (noun, unit, *metrics))], _rows(shown), sortable=True)
    if medium == "page" and (pictures := document.facts.get("pictures")):
        yield from [Heading("The worst images")] * ("systems" in document.data)
        yield Sentence("Grey is a hit, orange a miss, and blue a false pixel.")
        yield contact_sheet(pictures)


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    found = paper.data["groups"]
    keys = list(found[0]) if found else []
    header = [
        "Rows" if k == "n_rows" else k.title() if k in _NAMES else paper.metric(k) for k in keys
    ]
    key = f"These are the first {MOST_ROWS} of {len(found):,}." * (len(found) > MOST_ROWS)
    rows = _rows(found[:MOST_ROWS])
    yield paper.captioned("groups", "Scores of each group, worst first,", header, rows, key)


def _rows(groups: Sequence[Record]) -> list[list[Cell]]:
    return [
        [
            named(value) if key in _NAMES else value if key == "n_rows" else Score(number(value))
            for key, value in group.items()
        ]
        for group in groups
    ]
