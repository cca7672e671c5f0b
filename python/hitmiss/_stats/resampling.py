"""Asks the native module for intervals and tests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from hitmiss import _native
from hitmiss._errors import warn
from hitmiss._stats.plan import Plan
from hitmiss._stats.results import Difference, Interval
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Metric, Scoring

if TYPE_CHECKING:
    from hitmiss._native import State, StateView


def intervals(
    view: StateView, metrics: Sequence[Metric], scoring: Scoring, plan: Plan, method: str = "auto"
) -> list[Interval]:
    """An interval for each metric, from one set of replicates."""
    measures, level = [scoring.measure(view, metric) for metric in metrics], plan.confidence
    found = _native.intervals(view, measures, scoring.packed, str(method), level, plan.draws)
    for warning in dict.fromkeys(warning for _, _, warning in found if warning):
        warn(warning)
    return [Interval(estimate, low, high, level, method) for estimate, (low, high), _ in found]


class Tester(NamedTuple):
    """Tests whether systems differ. Each test gives a difference for each metric."""

    metrics: Sequence[Metric]
    scoring: Scoring
    plan: Plan
    method: str
    alternative: str

    def paired(self, state: State, pairs: Sequence[tuple[int, int]]) -> list[list[Difference]]:
        """Test these pairs of a comparison's systems, each on the rows that both predicted."""
        return [self._test([state.view(a, b)]) for a, b in pairs]

    def unpaired(self, a: Rows, b: Rows) -> list[Difference]:
        views = [a.view, b.view]
        if self.method == "permutation":
            views.append(a.state.merge(b.state).view())
        return self._test(views)

    def _test(self, views: Sequence[StateView]) -> list[Difference]:
        """Test within one view of two systems, or between two views, perhaps with their sum."""
        level, options = self.plan.confidence, self.scoring.packed
        how = (str(self.method), str(self.alternative), level, self.plan.draws)
        measures = [self.scoring.measure(view, m) for view in views for m in self.metrics]
        if len(views) == 1:
            found = _native.paired_tests(views[0], measures, options, how)
        else:
            found = _native.unpaired_tests(views, measures, options, how)
        n_rows = sum(view.n_rows for view in views[:2])
        return [
            Difference(estimate, low, high, level, self.method, p_value, n_rows, win_rate)
            for estimate, (low, high), p_value, win_rate in found
        ]
