"""Which metrics a call asks for, and what a task must say about its metrics."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

from hitmiss._base.checks import check_keywords, real_number, whole_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Label, label_list

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hitmiss._native import Measure, State, StateView
    from hitmiss._stats.plan import Plan

Metric: TypeAlias = str | Callable[[Any], float]

# About how many nanoseconds of one core these take in each replicate.
_PER_CELL = 3
_PER_METRIC = 20
_MOST_BINS = 10_000
_MEANS = "give 'groups', 'slices' or the name of a slice column"


class Moves(NamedTuple):
    """How one metric of each class differs between two systems."""

    metric: str
    labels: Sequence[Any]
    supports: NDArray[Any]
    #: A row for each class: both scores, the bounds of their difference, and its two-sided p.
    #: A class that takes no part has NaN.
    figures: NDArray[np.float64]


def packed(
    pos_label: Label = None,
    include: Sequence[Label] | None = None,
    exclude: Sequence[Label] | None = None,
    zero_division: float | None = None,
    bins: int | None = None,
    mean_over: str | None = None,
) -> tuple[Any, ...]:
    """The score options of any task, as the native module takes them."""
    if zero_division is not None:
        zero_division = real_number(option("zero_division"), zero_division)
    bins = None if bins is None else checked_bins(bins)
    return pos_label, include, exclude, zero_division, bins, mean_over


def checked_bins(bins: Any) -> int:
    return whole_number(option("bins"), bins, 1, _MOST_BINS)


@dataclass(frozen=True)
class Scoring(ABC):
    """The score options of one call. Each task has a subclass, which knows its metrics."""

    #: The options as the native module takes them.
    packed: Any
    #: Those that were set, for a report's signature.
    given: Mapping[str, Any]
    #: The names of the score options.
    keywords: ClassVar[Sequence[str]] = ()
    #: For each, the metrics that it is for.
    uses: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        check_keywords(options, (*cls.keywords, "mean_over"))
        if not isinstance(over := options.get("mean_over"), str | None):
            raise InputError(f"{option('mean_over')} is {over!r}", _MEANS)
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & {"include", "exclude"}:
            # Read once, for a generator would be empty the second time.
            given[name] = label_list(given[name])
        return cls.of(given)

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """Check the values of the options that were set, and pack them."""
        return cls(packed(**given), given)

    @abstractmethod
    def usual_metrics(self, view: StateView) -> list[str]:
        """What ``scores()`` and the report of one system give unasked."""

    @abstractmethod
    def main_metrics(self, view: StateView, method: str = "auto") -> list[str]:
        """The few that rank slices and systems unasked, and that this test method can take."""

    def check_applied(
        self, view: StateView, metrics: Sequence[Metric], but: Sequence[str] = ()
    ) -> None:
        """Refuse an option that has no bearing on any of the metrics."""
        if over := self.given.get("mean_over"):
            if any(map(callable, metrics)):
                raise InputError(f"{option('mean_over')} takes named metrics", "give no function")
            if over != "groups" and not view.sliced:
                fault = f"{option('mean_over', over)} needs slices, and these rows have none"
                raise InputError(fault, f"count them with {option('slices')}. Else {_MEANS}")
        for keyword in (name for name in self.given if name != "mean_over"):
            names = (metric for metric in metrics if isinstance(metric, str))
            if keyword not in but and not any(self.bears(keyword, name, view) for name in names):
                listed = ", ".join(map(metric_name, metrics[:3]))
                raise InputError(
                    f"{option(keyword)} has no bearing on {listed}",
                    f"leave it out, or ask for {self.uses[keyword]}",
                )

    def changed(self, **options: Any) -> Self:
        return self.of({**self.given, **options})

    def overlaps(self, view: Any) -> list[str]:
        """The metrics that masks are judged by, in a task that reads them."""
        return []

    def bears(self, keyword: str, metric: str, view: Any) -> bool:
        return True

    def measure(self, view: StateView, metric: Metric) -> Measure:
        """A metric as the native module takes it."""
        if not isinstance(metric, str):
            example = self.main_metrics(view)[0]
            raise InputError(f"the metric is {metric!r}", f"give a name such as {example!r}")
        return metric

    def estimate(self, view: StateView, metric: Metric) -> float:
        return float(view.score(self.measure(view, metric), self.packed))

    def positive(self, view: Any) -> Any:
        """The class that a bare name such as "f1" scores, if there is one."""
        return self.given.get("pos_label")

    def among(self, view: StateView, views: Iterable[StateView]) -> Self:
        """These options for one of several systems, less what only the others have."""
        return self

    def undefined(self, view: StateView, metrics: Sequence[Metric]) -> list[str]:
        """The metrics whose estimate in this slice only stands in for an undefined one."""
        return []

    def draws(self, metric: str) -> bool:
        """Whether the default test of a named metric may count replicates."""
        return False

    def what_is_right(self, view: StateView) -> str:
        """Which rows the numbers fixed and broken count, as words to follow "rows"."""
        return "right and wrong"

    def verbs(self, views: Iterable[StateView]) -> tuple[str, str]:
        """What a system did to the rows that only it, and only its rival, got right."""
        return "fixed", "broke"

    def moves(self, state: State, a: int, b: int, plan: Plan) -> Moves | None:
        """How each class fares in two of a comparison's systems, if the task has classes."""
        return None

    def cost(self, view: StateView, metrics: Sequence[Metric]) -> int:
        """Estimate the nanoseconds that it takes to draw and score one replicate."""
        return _PER_CELL * int(view.n_cells) + _PER_METRIC * len(metrics)


def metric_name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric
    if not callable(metric):
        raise InputError(
            f"the metric is {metric!r}",
            "give a name such as 'f1_macro', or a function of the matrix",
        )
    return str(getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__))


def metric_list(metrics: Any) -> list[Any]:
    """One metric or several, without repeats."""
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    named: dict[str, Any] = {}
    for metric in metrics if several else [metrics]:
        if named.setdefault(name := metric_name(metric), metric) != metric:
            raise InputError(f"two metrics are called {name!r}", "give each function its own name")
    return list(named.values())
