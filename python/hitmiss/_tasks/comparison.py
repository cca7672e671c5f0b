"""Several systems on the same rows, and tests between systems."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from hitmiss._base.checks import real_number
from hitmiss._errors import InputError
from hitmiss._inputs.options import Extras, Label, LabelRules, Missing, Reading, Unknown
from hitmiss._stats.plan import Alternative, Plan
from hitmiss._stats.resampling import Tester, checked_margin
from hitmiss._stats.results import Difference
from hitmiss._stats.rows import Rows
from hitmiss._stats.runs import check_apart, run_list
from hitmiss._stats.scoring import Metric
from hitmiss._stats.sizes import detectable, positive, units_needed
from hitmiss._tasks import registry
from hitmiss._tasks.compared import Compared
from hitmiss._tasks.counted import NOT_READ, Counted, column_names, system_names
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hitmiss._native import State


class Comparison(Counted, Compared):
    """The predictions of several systems for the same rows.

    Parameters
    ----------
    y_true : list, array, Series or tensor, optional
    y_preds : dict, optional
        Each system's name and its predictions. Leave both out to start empty and call `update`.
    task : str
        The kind of evaluation. With "labels", each system is a `ConfusionMatrix`.
    sample_weight, frequency, groups, slices, class_axis
        As for `ConfusionMatrix`.
    threshold : float or dict, optional
        The lowest score that counts as positive: one for all systems, or one for each by name.
    labels, label_map, fold_case, ignore_true, missing, unknown
        As for `ConfusionMatrix`.
    **options
        Any others that the task's class takes.

    Examples
    --------
    >>> both = Comparison([0, 1, 1, 0], {"new": [0, 1, 1, 0], "old": [0, 1, 0, 1]})
    >>> both["old"].score("accuracy")
    0.5
    >>> both.test("new", "old", "accuracy", method="mcnemar").p_value
    0.5
    """

    __module__ = "hitmiss"

    _compares = True

    def __init__(
        self,
        y_true: Any = None,
        y_preds: Mapping[str, Any] | None = None,
        *,
        task: str = "labels",
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        class_axis: int | None = None,
        threshold: float | Mapping[str, float] | None = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        ignore_true: Label | Iterable[Label] = None,
        missing: Missing = "error",
        unknown: Unknown = "auto",
        **options: Any,
    ) -> None:
        rules = LabelRules(
            class_axis, threshold, labels, label_map, fold_case, ignore_true, missing, unknown
        )
        self._start(registry.task_named(task).blank(rules.given() | options).naming([]))
        extras = Extras(sample_weight, groups, slices, frequency)
        if any(given is not None for given in (y_true, y_preds, *extras)):
            self.update(y_true, y_preds, **extras._asdict())
            self._viewed = self._task.validate(self._state, column_names((y_preds or {}).values()))

    def _start(self, state: State, reading: Reading = NOT_READ) -> None:
        super()._start(state, reading)
        self._task = registry.TASKS[state.task]

    @classmethod
    def _take_task(cls, options: dict[str, Any]) -> Task:
        return registry.take_task(options)

    def update(
        self,
        y_true: Any,
        y_preds: Any,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this comparison.

        >>> Comparison().update([0, 1], {"a": [0, 1], "b": [1, 1]}).systems
        ('a', 'b')
        """
        self._task.check_truth(y_true=y_true)
        names = system_names(y_preds, "y_preds")
        preds = {f"y_preds[{name!r}]": y_preds[name] for name in names}
        extras = Extras(sample_weight, groups, slices, frequency)
        return self._count(self._state.naming(names), y_true, preds, extras)

    @property
    def systems(self) -> tuple[str, ...]:
        """The systems' names, in the order given."""
        return tuple(self._state.systems)

    def _position(self, name: str) -> int:
        return self.systems.index(run_list([name], self.systems)[0])

    def test(
        self,
        a: str | Sequence[str],
        b: str | Sequence[str],
        metric: Metric,
        *,
        method: str = "auto",
        alternative: Alternative = "two-sided",
        margin: float | None = None,
        confidence: float = 0.95,
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Any,
    ) -> Difference:
        """Return system `a`'s score less system `b`'s, with its interval and p-value.

        Parameters
        ----------
        a, b : str or list of str
            The systems' names. Lists are the training runs of two recipes, and the test then
            covers both the test rows and the luck of training.
        metric : str or function
        method : {"auto", "bootstrap", "permutation", "mcnemar", "delong"}
            "auto" picks a test that keeps its level, and the result's `method` names it. "mcnemar"
            is for "accuracy", and "delong" for "roc_auc".
        alternative : {"two-sided", "greater", "less"}
            "greater" asks whether `a`'s score is the higher.
        margin : float, optional
            Test for non-inferiority: a small p shows that `a` is no worse than `b` by more than
            this. The test is then one-sided.
        confidence, n_resamples, stratify, seed, **score_options
            As for ``ConfusionMatrix.interval``.

        Examples
        --------
        >>> truth = [0, 1] * 50
        >>> both = Comparison(truth, {"new": truth, "old": [0] * 40 + truth[40:]})
        >>> both.test("new", "old", "accuracy").p_value < 0.05
        True
        """
        sides = [run_list(side, self.systems) for side in (a, b)]
        first, second = (list(map(self._position, side)) for side in sides)
        plan = Plan.checked(confidence, n_resamples, stratify, seed)
        scoring = self._task.scoring.checked(score_options)
        tester = Tester([metric], scoring, plan, method, alternative, checked_margin(margin))
        self._task.check_independent(self._rows)
        self._check_mean_over(scoring)
        scoring.check_applied(self._view, [metric])
        if len(first) == len(second) == 1:
            return tester.pair(self._state, first[0], second[0])[0]
        check_apart(sides[0] + sides[1])
        return tester.runs(self._state, first, second)[0]

    def rows_needed(
        self,
        a: str,
        b: str,
        metric: Metric,
        *,
        difference: float | None = None,
        power: float = 0.8,
        confidence: float = 0.95,
        **score_options: Any,
    ) -> int:
        """Return how many rows like these a test needs; with ``groups=``, how many groups.

        Parameters
        ----------
        a, b, metric, confidence, **score_options
            As for `test`.
        difference : float, optional
            The true difference to be found. By default it is the observed one.
        power : float
            How often the test should come out significant.

        Examples
        --------
        >>> truth = [0, 1] * 50
        >>> both = Comparison(truth, {"new": truth, "old": [0] * 40 + truth[40:]})
        >>> both.rows_needed("new", "old", "accuracy", difference=0.01) > 10_000
        True
        """
        view = self._state.view(self._position(a), self._position(b))
        found = self.test(a, b, metric, confidence=confidence, n_resamples=2000, **score_options)
        if difference is None and found.estimate == 0:
            raise InputError("the two scores are equal", "give the difference= that is to be found")
        gap = found.estimate if difference is None else real_number("difference=", difference)
        reach = detectable(found.low, found.high, found.confidence, positive("power", power, 1))
        return units_needed(view.n_groups or view.n_rows, reach, positive("difference", abs(gap)))

    def plot(
        self,
        curve: Literal["roc", "pr", "reliability"] = "roc",
        *,
        label: Label = None,
        confidence: float = 0.95,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw each system's curve with its band, as ``Probabilities.plot`` does for one.

        >>> scores = {"new": [0.1, 0.8], "old": [0.6, 0.5]}
        >>> Comparison([0, 1], scores, task="probabilities").plot("roc").get_ylabel()
        'Recall'
        """
        from hitmiss._render.plots.curves import curve_plot

        views = {name: rows.view for name, rows in self._systems()[0].items()}
        scoring = self._task.scoring.checked({} if label is None else {"pos_label": label})
        level = Plan.at(confidence).confidence
        return curve_plot(self._task.chart(views, curve, scoring, level), level, ax)

    def _systems(self) -> tuple[dict[str, Rows], Rows]:
        rows = self._rows
        return {name: Rows(rows.state.system(i)) for i, name in enumerate(rows.state.systems)}, rows

    def __getitem__(self, name: str) -> Any:
        """Return the object of the task's class that this system would get alone."""
        return holder(self._state.system(self._position(name)), Reading().beside(self._reading))

    def __iter__(self) -> Iterator[str]:
        return iter(self.systems)

    def __repr__(self) -> str:
        return f"<Comparison of {list(self.systems)} on {self.n_rows:,} rows>"


def holder(state: State, reading: Reading = NOT_READ) -> Any:
    """The public object that stands for any task's state."""
    kind = Comparison if state.is_comparison else registry.class_for(registry.TASKS[state.task])
    return kind._holding(state, reading)


def unpaired_test(
    cm_a: Evaluation,
    cm_b: Evaluation,
    metric: Metric,
    *,
    method: Literal["auto", "bootstrap", "permutation"] = "auto",
    alternative: Alternative = "two-sided",
    margin: float | None = None,
    confidence: float = 0.95,
    n_resamples: int = 10_000,
    stratify: bool = False,
    seed: int = 0,
    **score_options: Any,
) -> Difference:
    """Return the difference between scores on two different test sets.

    For systems that predicted the same rows, ``Comparison.test`` can tell smaller differences.

    Parameters
    ----------
    cm_a, cm_b : ConfusionMatrix, or two objects of another task's class
    metric, method, alternative, margin, confidence, n_resamples, stratify, seed, **score_options
        As for ``Comparison.test``.

    Examples
    --------
    >>> from hitmiss import ConfusionMatrix
    >>> last_year = ConfusionMatrix.from_counts([[450, 50], [50, 450]])
    >>> this_year = ConfusionMatrix.from_counts([[400, 100], [100, 400]])
    >>> unpaired_test(last_year, this_year, "accuracy").p_value < 0.001
    True
    """
    kinds = tuple(kind for kind in registry.CLASSES if isinstance(cm_a, kind)) or registry.CLASSES
    for name, given in (("cm_a", cm_a), ("cm_b", cm_b)):
        if not isinstance(given, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(f"{name} is a {type(given).__name__}", f"give a {wanted}")
    plan = Plan.checked(confidence, n_resamples, stratify, seed)
    scoring = cm_a._task.scoring.checked(score_options)
    tester = Tester([metric], scoring, plan, method, alternative, checked_margin(margin))
    for given in (cm_a, cm_b):
        given._task.check_independent(given._rows)
    cm_a._task.check_comparable(cm_a._rows, cm_b._rows)
    scoring.check_applied(cm_a._view, [metric])
    return tester.unpaired(cm_a._rows, cm_b._rows)[0]
