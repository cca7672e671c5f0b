"""What a report is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss._stats.plan import Plan, affordable_resamples
from hitmiss._stats.scoring import Metric, Scoring, metric_list, metric_name

if TYPE_CHECKING:
    from hitmiss._native import StateView

Limits = Mapping[str, float]


@dataclass(frozen=True)
class Gates:
    """Each mapping is from a metric to its limit."""

    min_rows: int | None = None
    fail_under: Limits = field(default_factory=dict)
    fail_over: Limits = field(default_factory=dict)
    max_drop: Limits = field(default_factory=dict)
    non_inferior: Limits = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        return [*self.max_drop, *self.non_inferior, *self.fail_under, *self.fail_over]


@dataclass(frozen=True)
class Options:
    """The options that the reports of one system and of several share."""

    metrics: Sequence[Metric]
    scoring: Scoring
    plan: Plan
    intervals: bool
    #: Whether the user left the number of replicates to the report.
    chooses_resamples: bool
    gates: Gates

    @classmethod
    def checked(
        cls,
        metrics: Any,
        scoring: Scoring,
        intervals: bool,
        resampling: tuple[float, int | None, bool, int],
        gates: Gates | None,
    ) -> Options:
        """`resampling` has the fields of a plan. The gates' metrics are added to the others."""
        confidence, n_resamples, stratify, seed = resampling
        draws = affordable_resamples(0) if n_resamples is None else n_resamples
        plan, gates = Plan.checked(confidence, draws, stratify, seed), gates or Gates()
        metrics = metric_list([*metric_list(metrics), *gates.metrics])
        return cls(metrics, scoring, plan, bool(intervals), n_resamples is None, gates)

    @property
    def names(self) -> list[str]:
        return [metric_name(metric) for metric in self.metrics]


class Scales(NamedTuple):
    """The direction of each of a report's metrics, and the range of each that is gated."""

    lower_is_better: frozenset[str]
    ranges: Mapping[str, Sequence[float]]

    @classmethod
    def of(cls, names: Iterable[str], view: StateView, options: Options) -> Scales:
        lower = frozenset(name for name in names if view.lower_is_better(name))
        return cls(lower, {name: view.range(name) for name in options.gates.metrics})

    def gain(self, metric: str, value: float) -> float:
        """A score or a difference, signed so that more is better."""
        return -value if metric in self.lower_is_better else value
