"""Checks the options of intervals and tests, and hands them to the native module."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, option, warn
from hitmiss._metric_names import doubt_order, metric_name
from hitmiss._options import (
    ScoreOptions,
    check_dense,
    given_options,
    pack_score_options,
    real_number,
    whole_number,
)
from hitmiss._results import Difference, Interval

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._matrix import ConfusionMatrix
    from hitmiss._scored import Metric

IntervalMethod: TypeAlias = Literal["auto", "percentile", "basic", "bca", "wilson", "exact"]
TestMethod: TypeAlias = Literal["bootstrap", "permutation", "mcnemar"]
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Measure: TypeAlias = "str | Callable[[int, NDArray[np.uint32], NDArray[np.float64]], float]"

_MAX_RESAMPLES = 10_000_000


def check_confidence(confidence: float) -> float:
    level = real_number(option("confidence"), confidence)
    if not 0 < level < 1:
        raise InputError(
            f"{option('confidence')} is {confidence!r}", "it must lie between 0 and 1, as 0.95 does"
        )
    return level


def checked_draws(n_resamples: int, stratify: bool, seed: int) -> tuple[int, bool, int]:
    draws = whole_number(option("n_resamples"), n_resamples, 1, _MAX_RESAMPLES)
    return draws, bool(stratify), whole_number(option("seed"), seed, 0, 2**64 - 1)


def _measure(view: _native.View, metric: Metric) -> Measure:
    """A name as it is, or a user's function behind one that builds its dense matrix."""
    if isinstance(metric, str):
        doubt_order(view, metric)
        return metric
    result, size = f"the result of {metric_name(metric)}", view.n_labels
    check_dense(size)
    own = [view.labels_of(system) for system in (0, 1)]
    dtype = np.float64 if view.weighted else np.int64

    def call(system: int, pairs: NDArray[np.uint32], masses: NDArray[np.float64]) -> float:
        dense = np.zeros((size, size), dtype)
        np.add.at(
            dense,
            (pairs[::2], pairs[1::2]),
            masses if view.weighted else masses.round().astype(dtype),
        )
        if not own[system].all():
            # A label that only the other system predicts is there only once it is swapped in.
            kept = own[system] | dense.any(axis=0)
            dense = dense[np.ix_(kept, kept)]
        return real_number(result, metric(dense))

    return call


def bootstrap(
    cm: ConfusionMatrix,
    metric: Metric,
    n_resamples: int,
    stratify: bool,
    seed: int,
    **score_options: Unpack[ScoreOptions],
) -> NDArray[np.float64]:
    view, options = cm._view, pack_score_options(**given_options(score_options))
    return _native.bootstrap(
        view, _measure(view, metric), options, checked_draws(n_resamples, stratify, seed)
    )


def intervals(
    cm: ConfusionMatrix,
    metrics: Iterable[Metric],
    *,
    confidence: float = 0.95,
    method: IntervalMethod = "auto",
    n_resamples: int = 10_000,
    stratify: bool = False,
    seed: int = 0,
    **score_options: Unpack[ScoreOptions],
) -> list[Interval]:
    """An interval for each metric, from one set of replicates."""
    view, level = cm._view, check_confidence(confidence)
    found = _native.intervals(
        view,
        [_measure(view, metric) for metric in metrics],
        pack_score_options(**given_options(score_options)),
        str(method),
        level,
        checked_draws(n_resamples, stratify, seed),
    )
    for warning in dict.fromkeys(warning for _, _, warning in found if warning):
        warn(warning)
    return [Interval(estimate, low, high, level, method) for estimate, (low, high), _ in found]


def differences(
    views: list[_native.View],
    metrics: Iterable[Metric],
    *,
    method: TestMethod = "bootstrap",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    n_resamples: int = 10_000,
    stratify: bool = False,
    seed: int = 0,
    **score_options: Unpack[ScoreOptions],
) -> list[Difference]:
    """Test each metric in one view of two systems, or between two views, given with their sum."""
    level, options = (
        check_confidence(confidence),
        pack_score_options(**given_options(score_options)),
    )
    how = (str(method), str(alternative), level, checked_draws(n_resamples, stratify, seed))
    metrics = list(metrics)
    measures = [_measure(view, metric) for view in views for metric in metrics]
    if len(views) == 1:
        found = _native.paired_tests(views[0], measures, options, how)
    else:
        found = _native.unpaired_tests(views, measures, options, how)
    n_rows = sum(view.n_rows for view in views[:2])
    return [
        Difference(estimate, low, high, level, method, p_value, n_rows, win_rate)
        for estimate, (low, high), p_value, win_rate in found
    ]


def unpaired_tests(
    cm_a: ConfusionMatrix, cm_b: ConfusionMatrix, metrics: Iterable[Metric], **options: Any
) -> list[Difference]:
    sides = [cm_a._snapshot(), cm_b._snapshot()]
    if options.get("method") == "permutation":
        sides.append(sides[0] + sides[1])
    return differences([side._view for side in sides], metrics, **options)
