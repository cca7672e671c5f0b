"""The figures in the report of one system, whatever its task."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss._errors import InputError
from hitmiss._render.elements import Score
from hitmiss._report.options import Options, Scales
from hitmiss._report.weak_slices import slice_verdict, weak_slices
from hitmiss._stats.plan import Plan, affordable_resamples
from hitmiss._stats.resampling import Tester, intervals
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Metric, Scoring, metric_name

if TYPE_CHECKING:
    from hitmiss._native import StateView


class Slice(NamedTuple):
    #: A value, or a `NamedSlice`.
    value: Any
    n_rows: int
    scores: dict[str, Score]


class Summary(NamedTuple):
    """One system's scores, on all its rows and on each slice."""

    #: None if the report has no intervals.
    plan: Plan | None
    scores: dict[str, Score]
    #: The metrics that slices are shown by. The first ranks them.
    leading: Sequence[str]
    scales: Scales
    slices: list[Slice]
    #: Which slices are clearly worse than the rest. None if that was not tested.
    slice_verdict: str | None


class Sections(NamedTuple):
    """What a task puts in the report of one system."""

    #: Its own keys of the document's data, and of its facts.
    data: Mapping[str, Any]
    facts: Mapping[str, Any]
    #: Follows the number of rows in the first line, as ", 3 classes" does.
    size: str = ""
    #: The notes that go above the shared ones, and those that go below.
    notes: Sequence[str] = ()
    last_notes: Sequence[str] = ()


def summarise(rows: Rows, options: Options) -> Summary:
    view, scoring, plan, parts = rows.view, options.scoring, options.plan, rows.by_slice()
    # A function replaces a usual metric of its name.
    named = {metric_name(m): m for m in (*scoring.usual_metrics(view), *options.metrics)}
    metrics = list(named.values())
    if options.chooses_resamples and any(map(callable, metrics)):
        cost = sum(scoring.cost(each.view, metrics) for each in (rows, *parts.values()))
        plan = plan._replace(n_resamples=affordable_resamples(cost))
    drawn = plan if options.intervals else None
    scores, slices = scored(view, metrics, scoring, drawn), []
    for value, kept in parts.items():
        # A view has a place for every declared label, so only one slice has its view at a time.
        part = Rows(kept.state)
        own = scored_slice(part.view, metrics, scoring, drawn)
        slices.append(Slice(value, part.n_rows, own | undefined_in(part.view, metrics, scoring)))
    leading = list(dict.fromkeys([*options.names, *scoring.main_metrics(view)]))
    scales, first, verdict = Scales.of(named, view, options), leading[0], None
    if drawn and len(slices) > 1:
        tester = Tester([named[first]], scoring, drawn, "auto", "two-sided")
        each = {part.value: part.scores[first] for part in slices}
        weak = list(weak_slices(tester, parts, each, scores[first].estimate, scales.gain(first, 1)))
        verdict = slice_verdict(weak, first, len(slices))
    return Summary(drawn, scores, leading, scales, slices, verdict)


def scored(
    view: StateView, metrics: Sequence[Metric], scoring: Scoring, plan: Plan | None
) -> dict[str, Score]:
    """Each metric's score. The intervals, if there is a plan, share one set of replicates."""
    if plan is None:
        return {metric_name(metric): Score(scoring.estimate(view, metric)) for metric in metrics}
    found = zip(metrics, intervals(view, metrics, scoring, plan), strict=True)
    return {metric_name(metric): Score(i.estimate, i.low, i.high) for metric, i in found}


def scored_slice(
    view: StateView, metrics: Sequence[Metric], scoring: Scoring, plan: Plan | None
) -> dict[str, Score]:
    """As much of `scored` as the slice has the rows for."""
    # The options passed on all the rows, so a slice fails only for want of rows or groups.
    for attempt in (plan, None):
        with suppress(InputError):
            return scored(view, metrics, scoring, attempt)
    return {metric_name(metric): Score(math.nan) for metric in metrics}


def undefined_in(view: StateView, metrics: Sequence[Metric], scoring: Scoring) -> dict[str, Score]:
    """The metrics that are 0/0 in a slice. A stand-in of 0 would rank it worst, for no fault."""
    return dict.fromkeys(scoring.undefined(view, metrics), Score(math.nan))


def score_dicts(scores: Mapping[str, Score]) -> dict[str, Any]:
    return {name: score._asdict() for name, score in scores.items()}
