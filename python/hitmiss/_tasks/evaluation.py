"""The base of each task's public class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hitmiss import _native
from hitmiss._inputs.options import Extras
from hitmiss._stats import resampling
from hitmiss._stats.plan import Plan
from hitmiss._stats.results import Interval, flat_intervals
from hitmiss._stats.scoring import Metric, Scoring, metric_list, metric_name
from hitmiss._stats.sizes import positive, units_needed
from hitmiss._tasks.counted import Counted, column_names
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from hitmiss._native import State
    from hitmiss._report.report import Report


class Evaluation(Counted):
    """One system's counted rows, and every score that follows. A subclass sets `_task`."""

    def _begin(self, blank: State, truth: Any, pred: Mapping[str, Any], extras: Extras) -> None:
        """Do a constructor's work. `pred` has the argument's name, and its values."""
        self._start(blank)
        if any(given is not None for given in (truth, *pred.values(), *extras)):
            self._state = self._task.count(blank, truth, pred, extras)
            self._viewed = self._task.validate(self._state, column_names(pred.values()))

    def _scoring(self, options: Mapping[str, Any], metrics: Sequence[Metric]) -> Scoring:
        scoring = self._task.scoring.checked(options)
        self._check_mean_over(scoring)
        scoring.check_applied(self._view, metrics)
        return scoring

    def _class_means(
        self, metric: str, mean_over: str, size: int, **options: Any
    ) -> NDArray[np.float64]:
        """Each class's own score, as the mean over the groups or the slices in which it has one."""
        means, name = np.full(size, np.nan), f"{metric}_macro"
        scoring = self._scoring({"mean_over": mean_over, **options}, [name])
        if mean_over == "groups":
            for place, mean in self._view.class_means(name, scoring.packed):
                means[place] = mean
        else:
            classes = self._view.labels()[: getattr(self._view, "n_classes", size)]
            for place, label in enumerate(classes):
                means[place] = self.score(metric, pos_label=label, **scoring.given)
        return means

    def update(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this object.

        An update that fails or is interrupted changes nothing.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix().update([0, 1], [0, 1]).update([2], [1]).labels
        (0, 1, 2)
        """
        if self._task.defers and sample_weight is None and frequency is None and slices is None:
            with self._locks.own():
                if (deferred := self._state.deferring(y_true, y_pred, groups)) is not None:
                    self._state = deferred
                    return self
        extras = Extras(sample_weight, groups, slices, frequency)
        return self._count(self._state, y_true, {"y_pred": y_pred}, extras)

    def score(self, metric: Metric, **score_options: Any) -> float:
        """Return the score that a metric's name stands for.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 1], [0, 0]).score("accuracy")
        0.5
        """
        return self._scoring(score_options, [metric]).estimate(self._view, metric)

    def scores(
        self,
        metrics: Iterable[Metric] | Metric | None = None,
        *,
        intervals: bool = False,
        confidence: float = 0.95,
        method: str = "auto",
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Any,
    ) -> dict[str, float]:
        """Return several scores by name, flat, as loggers take them.

        Parameters
        ----------
        metrics : list, optional
            By default, the scores of a report.
        intervals : bool
            Add the ends of each score's interval, as ``NAME_low`` and ``NAME_high``.
        confidence, method, n_resamples, stratify, seed
            As for `interval`.
        **score_options
            As for `score`.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 1, 1, 1], [0, 1, 1, 0]).scores(["accuracy", "f1"])
        {'accuracy': 0.75, 'f1': 0.8}
        """
        view, scoring = self._view, self._task.scoring.checked(score_options)
        wanted = scoring.usual_metrics(view) if metrics is None else metric_list(metrics)
        self._check_mean_over(scoring)
        scoring.check_applied(view, wanted)
        if not intervals:
            return {metric_name(metric): scoring.estimate(view, metric) for metric in wanted}
        plan = Plan.checked(confidence, n_resamples, stratify, seed)
        self._task.check_independent(self._rows)
        found = resampling.intervals(view, wanted, scoring, plan, method)
        return flat_intervals(dict(zip(map(metric_name, wanted), found, strict=True)))

    def interval(
        self,
        metric: Metric,
        *,
        confidence: float = 0.95,
        method: str = "auto",
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Any,
    ) -> Interval:
        """Return a score with its confidence interval.

        Parameters
        ----------
        metric : str or function
        confidence : float
            How often such an interval should hold the true score.
        method : {"auto", "percentile", "basic", "bca", "wilson", "exact"}
            "auto" keeps its level with rare classes and near-perfect scores too.
        n_resamples : int
        stratify : bool
            Draw rows within each true class, for a test set whose class sizes were fixed.
        seed : int
        **score_options
            As for `score`.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> print(ConfusionMatrix([1] * 25, [1] * 25).interval("accuracy", method="wilson"))
        1.0000 (95% interval 0.8668 to 1.0000)
        """
        plan = Plan.checked(confidence, n_resamples, stratify, seed)
        self._task.check_independent(self._rows)
        scoring = self._scoring(score_options, [metric])
        return resampling.intervals(self._view, [metric], scoring, plan, method)[0]

    def rows_needed(
        self,
        metric: Metric,
        *,
        margin: float = 0.01,
        confidence: float = 0.95,
        **score_options: Any,
    ) -> int:
        """Return how many rows like these narrow the interval to the score ± `margin`.

        With ``groups=`` it counts groups.

        >>> from hitmiss import ConfusionMatrix
        >>> round(ConfusionMatrix([0, 1] * 50_000, [0] * 100_000).rows_needed("accuracy"), -2)
        9600
        """
        found, view = self.interval(metric, confidence=confidence, **score_options), self._view
        reach = (found.high - found.low) / 2
        return units_needed(view.n_groups or view.n_rows, reach, positive("margin", margin))

    def bootstrap(
        self,
        metric: Metric,
        *,
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Any,
    ) -> NDArray[np.float64]:
        """Return the score of each bootstrap replicate. The arguments are as for `interval`.

        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 1, 1], [0, 1, 0]).bootstrap("accuracy", n_resamples=200).shape
        (200,)
        """
        view, scoring = self._view, self._scoring(score_options, [metric])
        self._task.check_independent(self._rows)
        # Replicates do not depend on the level.
        draws = Plan.checked(0.95, n_resamples, stratify, seed).draws
        return _native.bootstrap(view, scoring.measure(view, metric), scoring.packed, draws)

    def report(
        self,
        *,
        metrics: Iterable[Metric] | Metric | None = None,
        intervals: bool = True,
        confidence: float = 0.95,
        n_resamples: int | None = None,
        stratify: bool = False,
        seed: int = 0,
        title: str | None = None,
        **score_options: Any,
    ) -> Report:
        """Return the scores, where they are worst, and notes on them, ready to print.

        Parameters
        ----------
        metrics : list, optional
            Scores to add to the usual ones.
        intervals : bool
            Whether each score gets a confidence interval.
        n_resamples : int, optional
            By default 10,000, or fewer where the cells are so many that it would take long.
        title : str, optional
            By default, a report of files is titled after them.
        confidence, stratify, seed, **score_options
            As for `interval`.

        Examples
        --------
        >>> from hitmiss import ConfusionMatrix
        >>> ConfusionMatrix([0, 1, 1, 1], [0, 1, 1, 0]).report().to_dict()["n_rows"]
        4
        """
        drawing = (confidence, n_resamples, stratify, seed)
        return self._report(self._task, metrics, intervals, drawing, score_options, title)

    def _report(
        self,
        task: Task,
        metrics: Any,
        intervals: bool,
        drawing: tuple[float, int | None, bool, int],
        score_options: Mapping[str, Any],
        title: str | None,
    ) -> Report:
        from hitmiss._report.assembly import system_report
        from hitmiss._report.options import Options

        wanted, scoring = [] if metrics is None else metrics, task.scoring.checked(score_options)
        if self._reading.are_masks:
            wanted = [*metric_list(wanted), *scoring.overlaps(self._view)]
        options = Options.checked(wanted, scoring, intervals, drawing, self._gates)
        if scoring.given:
            self._check_mean_over(scoring)
            usual = scoring.usual_metrics(self._view)
            scoring.check_applied(self._view, [*usual, *options.metrics])
        report = system_report(task, self._rows, self._reading, options)
        return report._titled(title, self._reading.files)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the scores with their intervals, and return the matplotlib axes.

        >>> from hitmiss import ConfusionMatrix
        >>> len(ConfusionMatrix([0, 0, 1], [0, 1, 1]).plot().figure.axes) > 0
        True
        """
        return self.report().plot(ax)
