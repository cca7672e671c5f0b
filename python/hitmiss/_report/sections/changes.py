"""The classes that moved most between the leading pair. Reads the fact "has_clear_change"."""

from collections.abc import Iterator, Sequence

from hitmiss._render.elements import (
    Block,
    Cell,
    Heading,
    Score,
    Sentence,
    Table,
    down_column,
    of_class,
)
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import named, percent, with_level
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, number, score, wording
from hitmiss._stats.significance import error_rate

_MOST_SYSTEMS = 10


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    # A long leaderboard has no room for moves that may all be luck.
    has_room = len(document.data["systems"]) <= _MOST_SYSTEMS or document.facts["has_clear_change"]
    if (found := document.data["changes"]) and has_room:
        a, b = named(found[0]["a"]), named(found[0]["b"])
        say = wording(medium)
        title = f"Classes that moved most in {say(found[0]['metric'])}, {a} minus {b}"
        header = (say("class"), say("support"), a, b, say("difference"), say("adjusted p"))
        topics = down_column(of_class(change["label"]) for change in found)
        yield Heading(with_level(title, document.confidence))
        yield Table(header, _rows(document, found), topics=topics, main=4)
        yield Sentence(
            "Each class has a two-sided test of its own, corrected over all the classes."
        )


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    if not (found := paper.data["changes"]):
        return
    a, b = (paper.system(found[0][side]) for side in "ab")
    rows = _rows(paper.document, found)
    header = ("Class", "Support", a, b, "Difference", "Adjusted p")
    title = f"{paper.metric(found[0]['metric'])} of the classes that differ most, {a} minus {b},"
    level = percent(error_rate(paper.document.confidence))
    key = f"* marks p under {level}, after Holm\u2019s correction over all the classes."
    yield paper.captioned("changes", title, header, rows, key)


def _rows(document: Document, changes: Sequence[Record]) -> list[Sequence[Cell]]:
    return [
        (
            *(named(own["label"]), own["support"]),
            *(Score(number(own["score_a"])), Score(number(own["score_b"]))),
            *(score(own), document.p_value(own)),
        )
        for own in changes
    ]
