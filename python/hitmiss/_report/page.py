"""How a report is arranged for a browser: the verdict first, and then the gates."""

from collections.abc import Callable, Sequence

from hitmiss._render.blocks import (
    Block,
    Differences,
    Gap,
    Heading,
    Headline,
    PageBlock,
    Panel,
    Sentence,
)
from hitmiss._render.spelling import counted, with_level
from hitmiss._report.layout import IN_BROWSER, slice_blocks
from hitmiss._report.standings import Design, Standings
from hitmiss._report.summaries import Summary

_MOST_HEADLINES = 4
_MOST_PAIRS = 10
_KEY = (
    "A filled dot is a difference that the data can tell from zero: "
    "blue if the first system is better, orange if it is worse."
)


def system_page(
    top: Sequence[Block],
    own: Callable[[], Sequence[Block]],
    summary: Summary,
    bottom: Sequence[Block],
) -> list[PageBlock]:
    """`top` is the gates, and then the sentence that gives the size."""
    *gates, size = top
    main = Headline({name: summary.scores[name] for name in summary.leading[:_MOST_HEADLINES]})
    return [size, main, *gates, *own(), *slice_blocks(summary, IN_BROWSER), *bottom]


def comparison_page(
    design: Design, whole: Standings, gates: Sequence[Block], document: Sequence[Block]
) -> list[PageBlock]:
    """Put a chart of the differences between the verdict and the first table."""
    gaps = {
        metric: [Gap(t.a, t.b, t.difference, t.significant) for t in whole.tests_in(metric)]
        for metric in design.names
    }
    lower = design.scales.lower_is_better
    panels = [Panel(metric, own[:_MOST_PAIRS], metric in lower) for metric, own in gaps.items()]
    title, n_pairs = "Differences", len(gaps[design.names[0]])
    if n_pairs > _MOST_PAIRS:
        title += f", first {_MOST_PAIRS} of {counted(n_pairs, 'pair')}"
    heading = Heading(with_level(title, design.plan.confidence))
    end = next(i for i, block in enumerate(document) if not isinstance(block, Sentence))
    chart: list[PageBlock] = [heading, Differences(panels), Sentence(_KEY)]
    return [*document[:end], *gates, *chart, *document[end:]]
