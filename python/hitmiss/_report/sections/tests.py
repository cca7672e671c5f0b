"""Each pair's difference, and the rows fixed. Reads "corrected" and "what_is_right"."""

from collections.abc import Iterator, Sequence

from hitmiss._render.elements import Block, Cell, Heading, PValue, Table, better_in, down_column
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, named, with_level
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, score, wording

_MOST_TESTS = 10


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    (data, facts), say = document, wording(medium)
    header = [*map(say, ("a", "b", "difference", "p", *["adjusted p"] * facts["corrected"]))]
    by_metric = {m: [t for t in data["tests"] if t["metric"] == m] for m in facts["metrics"]}
    for metric, tests in by_metric.items():
        sides = subtraction(tests, medium) if medium == "page" else "a minus b"
        title = f"Differences in {say(metric)}, {sides}"
        if len(tests) > _MOST_TESTS:
            title += f", first {_MOST_TESTS} of {counted(len(tests), 'pair')}"
        rows: list[list[Cell]] = []
        for t in tests[:_MOST_TESTS]:
            unadjusted = [PValue(t["p_value"])] * facts["corrected"]
            rows.append([named(t["a"]), named(t["b"]), score(t), *unadjusted, document.p_value(t)])
        yield Heading(with_level(title, document.confidence))
        yield Table(header, rows, main=2)
    # These count rows whatever the metric is, so they stand apart from its table.
    tests = by_metric[facts["metrics"][0]][:_MOST_TESTS]
    if len(data["systems"]) <= _MOST_TESTS and all(test["fixed"] is not None for test in tests):
        rows = [[named(t["a"]), named(t["b"]), t["fixed"], t["broken"]] for t in tests]
        topics = down_column((better_in(t["a"], t["b"]) for t in tests), 2)
        topics |= down_column((better_in(t["b"], t["a"]) for t in tests), 3)
        whom = "each system" if medium == "page" else "a"
        yield Heading(f"Fixed and broken by {whom}, counting {facts['what_is_right']}")
        yield Table([*map(say, ("a", "b", "fixed", "broken"))], rows, topics=topics)


def subtraction(tests: Sequence[Record], medium: Medium) -> str:
    if len({(test["a"], test["b"]) for test in tests}) == 1:
        return f"{named(tests[0]['a'])} minus {named(tests[0]['b'])}"
    return "the first system minus the second" if medium == "page" else "a minus b"


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    header, rows, pair = paper.tested(paper.data["tests"])
    yield paper.captioned("tests", f"Differences, {pair},", header, rows, paper.facts["legends"][0])
