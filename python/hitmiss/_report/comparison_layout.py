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
    Score,
    Sentence,
    Table,
    better_in,
    down_column,
    of_class,
)
from hitmiss._render.spelling import counted, named, percent, width, with_level
from hitmiss._report.exhibits import systems_key
from hitmiss._report.layout import closing, rows_in_groups
from hitmiss._report.paper import paper_table, uneven_sizes
from hitmiss._report.standings import Design, Field, Standings, Test
from hitmiss._report.verdict import stands_out, verdict, what_changed, what_is_open
from hitmiss._stats.significance import error_rate

_MOST_SYSTEMS = 60
_MOST_TESTS = 10
_METRICS_PER_TABLE = 3
# The widest that two names may be together, if the rows fixed and broken are to fit beside them.
_ROOM_FOR_NAMES = 36
_METHODS = {"mcnemar": "McNemar"}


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
        *map(Sentence, what_changed(design, field, whole)),
        *map(Sentence, what_is_open(design, whole)),
        *systems(design, field, whole),
        *_runs(design, whole),
        *(block for metric in design.names for block in _differences(design, whole, metric)),
        *_changes(design, whole),
        *_slices(design, slices),
        _legend(design, len(whole.tests), sum(len(part.tests) for part in slices.values())),
        *closing(notes, signature),
    ]


def legends(design: Design, whole: Standings, slices: Mapping[Any, Standings]) -> tuple[str, str]:
    """What a star means on all the rows, and in the slices."""
    families = len(whole.tests), sum(len(part.tests) for part in slices.values())
    first, second = (_legend(design, n_tests, 0).text for n_tests in families)
    return first, second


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
    def spread(name: str, metric: str) -> str:
        scores = [run[metric].estimate for run in whole.runs[name].values()]
        deviation = f" ± {np.std(scores, ddof=1):.4f}" if len(scores) > 1 else ""
        return f"{np.mean(scores):.4f}{deviation}"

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
    # The rows are the same for every metric, so only the first table has them.
    has_rows = metric == design.names[0] and all(test.fixed is not None for test in tests)
    names = max(width(t.a) for t in tests) + max(width(t.b) for t in tests)
    has_rows = has_rows and names <= _ROOM_FOR_NAMES
    rows = [
        (named(t.a), named(t.b), *_outcome(design, t), *(t.fixed or 0, t.broken or 0) * has_rows)
        for t in tests
    ]
    header = ("a", "b", *_outcome_header(design), *("fixed", "broken") * has_rows)
    topics = down_column((better_in(t.a, t.b) for t in tests), len(header) - 2)
    topics |= down_column((better_in(t.b, t.a) for t in tests), len(header) - 1)
    return [
        Heading(with_level(title, design.plan.confidence)),
        Table(header, rows, topics=topics if has_rows else {}, main=2),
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
    found.sort(key=lambda entry: _clearest_first(entry[2]))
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


def _legend(design: Design, n_tests: int, n_slice_tests: int) -> Sentence:
    level = percent(error_rate(design.plan.confidence))
    sides = "two-sided" if design.alternative == "two-sided" else "one-sided"
    pairing = "unpaired" if design.unpaired else "paired"
    method = _METHODS.get(design.method, design.method)
    text = f"* marks p under {level} in a {sides} {pairing} {method} test"
    text += " over the rows and the training runs" if design.runs else ""
    if design.corrected and n_tests + n_slice_tests > 1:
        text += f", after Holm's correction for {counted(n_tests, 'test')}"
        text += f" ({n_slice_tests:,} in the slices)" if n_slice_tests else ""
    return Sentence(text + ".")
