"""Asks the native module for intervals and tests."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from hitmiss import _native
from hitmiss._base.checks import real_number
from hitmiss._errors import InputError, option, warn
from hitmiss._stats.plan import Plan
from hitmiss._stats.results import Difference, Interval
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Metric, Scoring

if TYPE_CHECKING:
    from hitmiss._native import State, StateView, _Differences, _Test


def intervals(
    view: StateView, metrics: Sequence[Metric], scoring: Scoring, plan: Plan, method: str = "auto"
) -> list[Interval]:
    """An interval for each metric, from one set of replicates."""
    measures, level = [scoring.measure(view, metric) for metric in metrics], plan.confidence
    found = _native.intervals(view, measures, scoring.packed, str(method), level, plan.draws)
    for warning in dict.fromkeys(warning for _, _, warning in found if warning):
        warn(warning)
    return [Interval(estimate, low, high, level, method) for estimate, (low, high), _ in found]


def checked_margin(margin: float | None) -> float | None:
    if margin is None:
        return None
    if not 0 <= (size := real_number(option("margin"), margin)) < math.inf:
        remedy = "give how much worse the first system may be, such as 0.02"
        raise InputError(f"{option('margin')} is {margin!r}", remedy)
    return size


class Tester(NamedTuple):
    """Tests whether systems differ. Each test gives a difference for each metric."""

    metrics: Sequence[Metric]
    scoring: Scoring
    plan: Plan
    method: str
    alternative: str
    margin: float | None = None

    def pair(self, state: State, a: int, b: int) -> list[Difference]:
        """Test two of a comparison's systems on the rows that both predicted."""
        return self._test([state.view(a, b)])

    def pairs(self, state: State, pairs: Sequence[tuple[int, int]]) -> list[list[Difference]]:
        """As `pair` for each, but far faster, because each system's jackknife is made once."""
        names = [metric for metric in self.metrics if isinstance(metric, str)]
        if len(names) < len(self.metrics):
            return [self.pair(state, a, b) for a, b in pairs]
        found = _native.paired_tests_of_many(state, pairs, names, self.scoring.packed, self._how)
        return [self._differences(each, n_rows) for n_rows, each in found]

    def runs(self, state: State, a: Sequence[int], b: Sequence[int]) -> list[Difference]:
        """Test the mean of some systems, which are training runs, against that of others."""
        names = [metric for metric in self.metrics if isinstance(metric, str)]
        if len(names) < len(self.metrics):
            raise InputError("training runs are compared on named metrics", "give no function")
        n_rows, found = _native.tests_of_runs(state, (a, b), names, self.scoring.packed, self._how)
        return self._differences(found, n_rows)

    def unpaired(self, a: Rows, b: Rows) -> list[Difference]:
        views = [a.view, b.view]
        if self.method == "permutation":
            views.append(a.state.pooled(b.state).view())
        return self._test(views)

    def _test(self, views: Sequence[StateView]) -> list[Difference]:
        """Test within one view of two systems, or between two views, perhaps with their sum."""
        options, how = self.scoring.packed, self._how
        measures = [self.scoring.measure(view, m) for view in views for m in self.metrics]
        if len(views) == 1:
            found = _native.paired_tests(views[0], measures, options, how)
        else:
            found = _native.unpaired_tests(views, measures, options, how)
        return self._differences(found, sum(view.n_rows for view in views[:2]))

    @property
    def _how(self) -> _Test:
        plan = self.plan
        return str(self.method), str(self.alternative), self.margin, plan.confidence, plan.draws

    def _differences(self, found: _Differences, n_rows: int) -> list[Difference]:
        level = self.plan.confidence
        return [
            Difference(estimate, low, high, level, method, p_value, n_rows, win_rate)
            for estimate, (low, high), p_value, win_rate, method in found
        ]
