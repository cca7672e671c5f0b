"""What the report of a comparison shows, and in which order: the verdict, then its grounds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hitmiss._render.blocks import (
    Block,
    Cell,
    Heading,
    PValue,
    Runs,
    Score,
    Sentence,
    Table,
    better_in,
    down_column,
    of_class,
)
from hitmiss._render.spelling import counted, named, percent, with_level
from hitmiss._report.exhibits import systems_key
from hitmiss._report.layout import closing, rows_in_groups
from hitmiss._report.paper import paper_table, uneven_sizes
from hitmiss._report.standings import Design, Field, Standings, Test, methods_of
from hitmiss._report.verdict import (
    is_fall,
    slice_falls,
    stands_out,
    verdict,
    what_changed,
    what_is_open,
)
from hitmiss._stats.significance import error_rate

_MOST_SYSTEMS = 60
_MOST_TESTS = 10
_METRICS_PER_TABLE = 3
_METHODS = {"mcnemar": "McNemar", "delong": "DeLong"}


def comparison_blocks(
    design: Design,
    field: Field,
    whole: Standings,
    slices: Mapping[Any, Standings],
    notes: Sequence[str],
    signature: str,
    *,
    as_paper: bool = False,
) -> list[Block]:
    """Arrange the standings so that the first line alone answers the question."""
    systems = _paper_blocks if as_paper else _systems
    return [
        *(Sentence(verdict(design, whole, metric)) for metric in design.names),
        *map(Sentence, slice_falls(design, slices)),
        *map(Sentence, what_changed(design, field, whole)),
        *map(Sentence, what_is_open(design, whole)),
        *systems(design, field, whole),
        *_runs(design, whole),
        *(block for metric in design.names for block in _differences(design, whole, metric)),
        *_changed_rows(design, field, whole),
        *_changes(design, whole),
        *_slices(design, slices),
        *[_legend(design, [whole], list(slices.values()))] * design.is_testable,
        *closing(notes, signature),
    ]


def legends(design: Design, whole: Standings, slices: Mapping[Any, Standings]) -> tuple[str, str]:
    """What a star means on all the rows, and in the slices."""
    if not design.is_testable:
        return "", ""
    return _legend(design, [whole], []).text, _legend(design, list(slices.values()), []).text


def _paper_blocks(design: Design, field: Field, whole: Standings) -> list[Block]:
    return [
        Heading(_title(design, field, whole, len(whole.systems))),
        paper_table(design, whole, uneven_sizes(field, whole)),
        Sentence(systems_key(design.baseline, named)),
    ]


def _title(design: Design, field: Field, whole: Standings, n_shown: int) -> str:
    title = counted(len(whole.systems), "system")
    if n_shown < len(whole.systems):
        title = f"Best {n_shown} of {title}"
    sizes = rows_in_groups(field.counted)
    title += " on their own test sets" if field.shared is None else f" on {sizes}"
    level = design.plan.confidence if design.intervals else None
    return with_level(f"{title}, best first", level)


def _systems(design: Design, field: Field, whole: Standings) -> list[Block]:
    shown = list(whole.systems)[:_MOST_SYSTEMS]
    blocks: list[Block] = [Heading(_title(design, field, whole, len(shown)))]
    uneven = bool(uneven_sizes(field, whole))
    for start in range(0, len(design.names), _METRICS_PER_TABLE):
        metrics = design.names[start : start + _METRICS_PER_TABLE]
        ranked = bool(whole.ranks) and start == 0
        rows: list[list[Cell]] = [
            [
                named(name),
                *(whole.systems[name][metric] for metric in metrics),
                *[field.systems[name].n_rows] * uneven,
                *([_span(*whole.ranks[name])] if ranked else []),
            ]
            for name in shown
        ]
        blocks.append(
            Table(("system", *metrics, *["rows"] * uneven, *["rank"] * ranked), rows, main=1)
        )
    return blocks


def _span(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best} to {worst}"


def _runs(design: Design, whole: Standings) -> list[Block]:
    def spread(name: str, metric: str) -> Cell:
        scores = [run[metric].estimate for run in whole.runs[name].values()]
        mean = float(np.mean(scores))
        return Runs(mean, float(np.std(scores, ddof=1))) if len(scores) > 1 else Score(mean)

    if not whole.runs:
        return []
    rows: list[list[Cell]] = [
        [named(name), len(whole.runs[name]), *(spread(name, metric) for metric in design.names)]
        for name in whole.systems
    ]
    return [Heading("Training runs, mean ± sd"), Table(("system", "runs", *design.names), rows)]


def _differences(design: Design, whole: Standings, metric: str) -> list[Block]:
    tests = whole.tests_in(metric)
    title = f"Differences in {metric}, a minus b"
    if len(tests) > _MOST_TESTS:
        title += f", first {_MOST_TESTS} of {counted(len(tests), 'pair')}"
    tests = tests[:_MOST_TESTS]
    rows = [(named(t.a), named(t.b), *_outcome(design, t)) for t in tests]
    return [
        Heading(with_level(title, design.plan.confidence)),
        Table(("a", "b", *_outcome_header(design)), rows, main=2),
    ]


def _changed_rows(design: Design, field: Field, whole: Standings) -> list[Block]:
    """These count rows whatever the metric is, so they stand apart from its table."""
    tests = whole.tests_in(design.names[0])[:_MOST_TESTS]
    if len(whole.systems) > _MOST_TESTS or any(test.fixed is None for test in tests):
        return []
    rows = [(named(t.a), named(t.b), t.fixed or 0, t.broken or 0) for t in tests]
    topics = down_column((better_in(t.a, t.b) for t in tests), 2)
    topics |= down_column((better_in(t.b, t.a) for t in tests), 3)
    title = design.scoring.what_is_right(field.systems[tests[0].a].view)
    return [
        Heading(f"Fixed and broken by a, counting {title}"),
        Table(("a", "b", "fixed", "broken"), rows, topics=topics),
    ]


def _changes(design: Design, whole: Standings) -> list[Block]:
    # A long leaderboard has no room for moves that may all be luck.
    is_long = len(whole.systems) > _MOST_TESTS
    if not any(stands_out(design, change) or not is_long for change in whole.changes):
        return []
    first = whole.changes[0]
    a, b = named(first.a), named(first.b)
    rows = [
        (
            *(named(change.label), change.support, Score(change.score_a), Score(change.score_b)),
            change.difference,
            PValue(change.p_adjusted, change.significant),
        )
        for change in whole.changes
    ]
    title = f"Classes that moved most in {first.metric}, {a} minus {b}"
    topics = down_column(of_class(change.label) for change in whole.changes)
    return [
        Heading(with_level(title, design.plan.confidence)),
        Table(("class", "support", a, b, "difference", "adjusted p"), rows, topics=topics, main=4),
        Sentence("Each class has a two-sided test of its own, corrected over all the classes."),
    ]


def _slices(design: Design, slices: Mapping[Any, Standings]) -> list[Block]:
    found = [(value, part.n_rows, test) for value, part in slices.items() for test in part.tests]
    if not found:
        return []
    found.sort(key=lambda entry: (not is_fall(design, entry[2]), _clearest_first(entry[2])))
    first = found[0][2]
    several_pairs = any((test.a, test.b) != (first.a, first.b) for *_, test in found)
    title = "Slices, " + ("a minus b" if several_pairs else f"{first.a} minus {first.b}")
    if len(found) > _MOST_TESTS:
        title += f", clearest {_MOST_TESTS} of {counted(len(found), 'difference')}"
    rows: list[list[Cell]] = [
        [
            named(value),
            n_rows,
            *(named(test.a), named(test.b)) * several_pairs,
            test.metric,
            test.difference,
            PValue(test.p_adjusted, test.significant),
        ]
        for value, n_rows, test in found[:_MOST_TESTS]
    ]
    header = ("slice", "rows", *("a", "b") * several_pairs, "metric", "difference")
    return [Heading(title), Table((*header, _outcome_header(design)[-1]), rows)]


def _clearest_first(test: Test) -> tuple[float, float]:
    if math.isnan(test.p_value):
        return math.inf, 0.0
    return test.p_value, -abs(test.difference.estimate)


def _outcome_header(design: Design) -> list[str]:
    return ["difference", "p", *["adjusted p"] * design.corrected]


def _outcome(design: Design, test: Test) -> list[Cell]:
    raw = [PValue(test.p_value)] * design.corrected
    return [test.difference, *raw, PValue(test.p_adjusted, test.significant)]


def _legend(design: Design, family: Sequence[Standings], slices: Sequence[Standings]) -> Sentence:
    n_tests, n_slice_tests = (sum(len(own.tests) for own in each) for each in (family, slices))
    level = percent(error_rate(design.plan.confidence))
    sides = "two-sided" if design.alternative == "two-sided" else "one-sided"
    pairing = "unpaired" if design.unpaired else "paired"
    method = " or ".join(_METHODS.get(own, own) for own in methods_of([*family, *slices]))
    text = f"* marks p under {level} in a {sides} {pairing} {method} test"
    text += " over the rows and the training runs" if design.runs else ""
    if design.corrected and n_tests + n_slice_tests > 1:
        text += f", after Holm's correction for {counted(n_tests, 'test')}"
        text += f" ({n_slice_tests:,} in the slices)" if n_slice_tests else ""
    return Sentence(text + ".")
