"""How a report resamples: the options, and the number of replicates that it can afford."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from hitmiss._resampling import check_confidence, checked_draws

if TYPE_CHECKING:
    from hitmiss._native import View

_USUAL_RESAMPLES = 10_000
_FEWEST_RESAMPLES = 200
# In nanoseconds of one core. They are fixed, so that every machine draws the same replicates.
_BUDGET = 3e9
_PER_CELL = 3
_PER_CLASS_AND_METRIC = 2
_PER_METRIC = 20
_PER_FUNCTION_CALL = 10_000


class Plan(TypedDict):
    """The keywords that every interval and test of one report is given."""

    confidence: float
    n_resamples: int
    stratify: bool
    seed: int


def checked_plan(confidence: Any, n_resamples: Any, stratify: Any, seed: Any) -> Plan:
    """Check the options. Without `n_resamples`, the plan has the usual number."""
    draws = _USUAL_RESAMPLES if n_resamples is None else n_resamples
    level = check_confidence(confidence)
    draws, stratify, seed = checked_draws(draws, stratify, seed)
    return Plan(confidence=level, n_resamples=draws, stratify=stratify, seed=seed)


def replicate_cost(views: Iterable[View], metrics: Sequence[Any]) -> int:
    """Estimate the nanoseconds that it takes to draw and score one replicate of each view."""
    functions = sum(map(callable, metrics))
    return sum(
        _PER_CELL * view.n_cells
        + len(metrics) * (_PER_METRIC + _PER_CLASS_AND_METRIC * view.n_classes)
        + functions * (_PER_FUNCTION_CALL + view.n_labels**2)
        for view in views
    )


def affordable_resamples(cost: int) -> int:
    """The most replicates of this cost, in hundreds, that take no more than a few seconds."""
    hundreds = int(_BUDGET / max(cost, 1)) // 100
    return max(_FEWEST_RESAMPLES, min(_USUAL_RESAMPLES, 100 * hundreds))
