"""The slices that a search found."""

from collections.abc import Iterator

from hitmiss._render.elements import (
    Bullets,
    Cell,
    Differences,
    Gap,
    Heading,
    PageBlock,
    Panel,
    Score,
    Sentence,
    Table,
    down_column,
    of_finding,
)
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, described, quoted
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, score


def blocks(document: Document, medium: Medium) -> Iterator[PageBlock]:
    data = document.data
    rows, tried = counted(data["n_rows"], "row"), counted(data["n_candidates"], "slice")
    share = data["n_wrong"] / max(data["n_rows"], 1)
    if "a" in data:
        yield Sentence(
            f"Against {quoted(data['b'])}, {quoted(data['a'])} fixed {data['fixed']:,} of {rows} "
            f"and broke {data['broken']:,}."
        )
    else:
        yield Sentence(f"Wrong: {data['n_wrong']:,} of {rows} ({share:.1%}).")
    if not (found := data["findings"]):
        none = f"Of {tried} tried, none is clearly worse than the other rows. {_reach(data)}"
        yield Sentence(none if data["n_candidates"] else "No slice could be tried; see the notes.")
        return
    title = Heading(f"Clearly worse than the other rows, of {tried} tried")
    if medium != "page":
        yield from (title, Bullets(list(map(_said, found))))
        return
    header, cells = _table(data)
    gaps = [Gap(described(own["conditions"]), None, score(own), True) for own in found]
    yield from (Sentence(f"The clearest weak spot is {_said(found[0])}."), title)
    yield Differences([Panel(f"Share of rows {header[2].lower()}", gaps, True, share)])
    yield Sentence("The upright mark is the share in all rows. The intervals allow for the search.")
    yield Table(header, cells, topics=down_column(of_finding(own["conditions"]) for own in found))


def _reach(data: Record) -> str:
    if not (least := data.get("detectable")):
        return "With these rows, even a slice of a tenth of them could not have stood out."
    size, share = least["n_rows"], f"{least['n_wrong'] / least['n_rows']:.1%}"
    bad = "broken and none fixed" if "a" in data else "wrong"
    return f"A slice of {counted(size, 'row')} would show if {share} of them were {bad}."


def _said(finding: Record) -> str:
    where, rows = described(finding["conditions"]), counted(finding["n_rows"], "row")
    if "fixed" in finding:
        return f"{where}: broke {finding['broken']:,} and fixed {finding['fixed']:,} in {rows}"
    own, rest = (f"{finding[key]:.1%}" for key in ("estimate", "rest"))
    return f"{where}: {own} wrong in {rows}, against {rest} in the rest"


def _table(data: Record) -> tuple[list[str], list[list[Cell]]]:
    fixed = ["fixed"] * ("a" in data)
    rows: list[list[Cell]] = [
        [described(own["conditions"]), own["n_rows"], score(own), Score(own["rest"])]
        + [Score(own[key] / own["n_rows"]) for key in fixed]
        for own in data["findings"]
    ]
    header = ["Slice", "Rows", "Broken" if fixed else "Wrong", "In the rest"]
    return [*header, *map(str.title, fixed)], rows


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    key = f"They are corrected for a search of {counted(paper.data['n_candidates'], 'slice')}."
    yield paper.captioned("findings", "Weak slices", *_table(paper.data), key)
