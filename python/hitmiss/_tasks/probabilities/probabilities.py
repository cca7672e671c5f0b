"""A classifier's scores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from hitmiss import _native
from hitmiss._base.checks import check_choice, real_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Extras, Label
from hitmiss._stats.plan import Plan
from hitmiss._stats.scoring import Metric, checked_bins
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.labels.matrix import ConfusionMatrix
from hitmiss._tasks.multilabel.multilabel import Multilabel
from hitmiss._tasks.probabilities.results import Curve, Threshold
from hitmiss._tasks.probabilities.scoring import BINS, ProbabilityScoring, is_at_level
from hitmiss._tasks.probabilities.task import CURVES, ProbabilitiesTask, positive_scores
from hitmiss._tasks.probabilities.thresholds import choose, for_each_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from hitmiss._native import ScoresView
    from hitmiss._report.report import Report


class Probabilities(Evaluation):
    """A classifier's scores: how well they rank the rows, and how far they can be believed.

    Its metrics include "roc_auc", "average_precision", "recall@fpr0.01", "log_loss" and "ece".

    Parameters
    ----------
    y_true : list, array, Series or tensor, optional
        One label per row, or with `multilabel` a set of them. Leave both out to start empty and
        call `update`.
    y_score : list, array, frame or tensor, optional
        The positive class's score in each row, or a column for each class. A frame's columns are
        matched to the classes by name.
    sample_weight, frequency, groups, slices : array, optional
        As for `ConfusionMatrix`.
    confidence_in : array-like, optional
        With two classes, the predicted labels whose confidence the scores are.
    logits : bool, optional
        The scores are logits, which a sigmoid or a softmax makes into probabilities. With False,
        several columns that are no probabilities are each ranked as they are.
    pos_label : label, optional
        The positive class. By default it is 1 or True.
    multilabel : bool
        A row has any number of true labels, given as to `Multilabel`, and each column of
        `y_score` scores one label by itself.
    separator, indicators
        With `multilabel`, how to read the truth, as for `Multilabel`.
    curves : bool, optional
        Whether to keep the scores, which AUC and curves need. By default, up to 100 classes.
    max_thresholds : int, optional
        Merge close scores, to keep at most this many.
    labels, label_map, fold_case, ignore_true, missing
        As for `ConfusionMatrix`. `labels` names the columns of an array, in order.

    Examples
    --------
    >>> Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).score("roc_auc")
    0.75
    """

    __module__ = "hitmiss"

    _task = ProbabilitiesTask()
    _view: ScoresView

    def __init__(
        self,
        y_true: Any = None,
        y_score: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        confidence_in: Any = None,
        logits: bool | None = None,
        pos_label: Label = None,
        multilabel: bool = False,
        separator: str | None = None,
        indicators: bool | None = None,
        curves: bool | None = None,
        max_thresholds: int | None = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        ignore_true: Label | Iterable[Label] = None,
        missing: Literal["error", "drop"] = "error",
    ) -> None:
        rules = (labels, label_map, fold_case, ignore_true, missing)
        sets = (multilabel, separator, indicators)
        given = (logits, pos_label, *sets, curves, max_thresholds, *rules)
        blank = self._task.blank(dict(zip(self._task.keywords, given, strict=True)))
        y_score = positive_scores(blank, y_score, confidence_in)
        extras = Extras(sample_weight, groups, slices, frequency)
        self._begin(blank, y_true, {"y_score": y_score}, extras)

    def update(
        self,
        y_true: Any,
        y_score: Any,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        confidence_in: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this object.

        >>> Probabilities().update([0], [0.2]).update([1], [0.6]).score("roc_auc")
        1.0
        """
        extras = Extras(sample_weight, groups, slices, frequency)
        y_score = positive_scores(self._state, y_score, confidence_in)
        return self._count(self._state, y_true, {"y_score": y_score}, extras)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The class of each column. With one column, the negative class and then the positive."""
        return self._view.labels()

    def per_class(self, metric: str, *, mean_over: str | None = None) -> NDArray[np.float64]:
        """Return "roc_auc", "average_precision" or an "@" metric for each of `labels`.

        >>> Probabilities([0, 1], [[0.9, 0.1], [0.3, 0.7]]).per_class("roc_auc")
        array([1., 1.])
        """
        view, scoring = self._view, ProbabilityScoring.of({})
        if not is_at_level(str(metric)):
            check_choice("the metric", metric, ("roc_auc", "average_precision", "recall@fpr0.01"))
        if view.n_columns == 1 and not view.is_multilabel:
            remedy = f"call score({metric!r}), or give a column for each class"
            raise InputError("only the positive class has scores", remedy)
        if mean_over is not None:
            return self._class_means(metric, mean_over, len(self.labels))
        return np.array(
            [scoring.changed(pos_label=c).estimate(view, metric) for c in view.labels()]
        )

    def curve(
        self,
        curve: Literal["roc", "pr", "reliability"],
        *,
        label: Label = None,
        confidence: float = 0.95,
        bins: int = BINS,
    ) -> Curve:
        """Return a curve's exact points, with a band.

        Parameters
        ----------
        curve : {"roc", "pr", "reliability"}
            Recall against the false positive rate; precision against recall; or each bin's share
            of positives against its mean probability.
        label : label, optional
            The class to set against the rest. By default, the positive one.
        confidence : float
            The level of the interval at each point.
        bins : int
            The number of bins of the reliability curve.

        Examples
        --------
        >>> roc = Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).curve("roc")
        >>> float(roc.y[roc.x == 0].max())
        0.5
        """
        check_choice("curve=", curve, CURVES)
        level = Plan.at(confidence).confidence
        return Curve(*self._view.curve(curve, label, level, checked_bins(bins), None))

    def choose_threshold(
        self,
        metric: str | None = None,
        *,
        cost: Mapping[str, float] | None = None,
        guarantee: float | None = None,
        label: Label = None,
        confidence: float = 0.95,
    ) -> Threshold:
        """Return the best threshold, and what it can be expected to score on new rows.

        Parameters
        ----------
        metric : str, optional
            A metric of a binary `ConfusionMatrix`, or one such as "recall@fpr0.01".
        cost : dict, optional
            In place of a metric, the cost of each mistake, such as ``{"fp": 1, "fn": 20}``.
        guarantee : float, optional
            For a metric such as "recall@precision0.9", the probability that the threshold keeps
            the condition on new rows. Without it, that is about a half.
        label, confidence
            As for `curve`.

        Examples
        --------
        >>> scored = Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        >>> scored.choose_threshold(cost={"fp": 20, "fn": 1}).value
        0.8
        """
        self._task.check_independent(self._rows)
        return choose(self._rows, metric, cost, label, Plan.at(confidence), guarantee)

    def at(
        self, threshold: float | Sequence[float] | Mapping[Label, float], *, label: Label = None
    ) -> ConfusionMatrix | Multilabel:
        """Return the matrix in which a row is positive if its score is at least `threshold`.

        With ``multilabel=True`` and no `label` it returns a `Multilabel`, and `threshold` may be a
        sequence in the order of `labels`, or a mapping from each label.

        >>> Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).at(0.3).score("recall")
        1.0
        """
        if self._view.is_multilabel and label is None:
            thresholds = for_each_label(threshold, self.labels)
            return Multilabel._holding(_native.label_sets_at(self._state, thresholds))
        threshold = real_number("the threshold", threshold)
        return ConfusionMatrix._holding(_native.matrix_at(self._state, threshold, label))

    def report(
        self,
        *,
        metrics: Iterable[Metric] | Metric | None = None,
        choose_threshold: str | None = None,
        guarantee: float | None = None,
        intervals: bool = True,
        confidence: float = 0.95,
        n_resamples: int | None = None,
        stratify: bool = False,
        seed: int = 0,
        title: str | None = None,
        **score_options: Any,
    ) -> Report:
        """Return the scores and notes on them, ready to print. Its HTML also draws the curves.

        Parameters
        ----------
        choose_threshold : str, optional
            Add the threshold that is best for this metric, and its scores.
        guarantee : float, optional
            As for `choose_threshold`.
        metrics, intervals, confidence, n_resamples, stratify, seed, title, **score_options
            As for ``ConfusionMatrix.report``.

        Examples
        --------
        >>> scored = Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        >>> scored.report(choose_threshold="f1").to_dict()["threshold"]["value"]
        0.35
        """
        if guarantee is not None and choose_threshold is None:
            remedy = f"give {option('choose_threshold', 'recall@precision0.9')} or the like"
            raise InputError(f"{option('guarantee')} is for a threshold", remedy)
        task = ProbabilitiesTask(choose_threshold, guarantee)
        drawing = (confidence, n_resamples, stratify, seed)
        return self._report(task, metrics, intervals, drawing, score_options, title)

    def plot(
        self,
        curve: Literal["roc", "pr", "reliability"] = "roc",
        *,
        label: Label = None,
        confidence: float = 0.95,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw a curve with its band, and return the matplotlib axes.

        With no positive class and no `label`, it draws the ten worst classes.

        >>> Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot("pr").get_xlabel()
        'Recall'
        """
        from hitmiss._render.plots.curves import curve_plot
        from hitmiss._tasks.probabilities.curves import system_chart

        scoring = ProbabilityScoring.checked({"pos_label": label})
        level = Plan.at(confidence).confidence
        return curve_plot(system_chart(self._view, curve, scoring, level), level, ax)

    def __repr__(self) -> str:
        return f"<Probabilities of {self.n_rows:,} rows>"
