"""A page's chart of the differences between systems."""

from collections.abc import Iterator

from hitmiss._render.elements import Differences, Gap, Heading, PageBlock, Panel, Sentence
from hitmiss._render.metric_names import plain
from hitmiss._render.spelling import counted, with_level
from hitmiss._report.document import Document, Medium, score

_MOST_PAIRS = 10
_KEY = (
    "A filled dot is a difference that the data can tell from zero: "
    "blue if the first system is better, orange if it is worse."
)


def blocks(document: Document, medium: Medium) -> Iterator[PageBlock]:
    if medium != "page":
        return
    gaps: dict[str, list[Gap]] = {metric: [] for metric in document.facts["metrics"]}
    for test in document.data["tests"]:
        is_clear = document.p_value(test).significant
        gaps[test["metric"]].append(Gap(test["a"], test["b"], score(test), is_clear))
    panels = [
        Panel(plain(m), own[:_MOST_PAIRS], document.gain(m, 1) < 0) for m, own in gaps.items()
    ]
    title, n_pairs = "Differences", len(document.data["tests"]) // len(gaps)
    if n_pairs > _MOST_PAIRS:
        title += f", first {_MOST_PAIRS} of {counted(n_pairs, 'pair')}"
    yield Heading(with_level(title, document.confidence))
    yield Differences(panels)
    yield Sentence(_KEY)
