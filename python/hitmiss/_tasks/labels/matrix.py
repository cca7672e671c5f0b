"""The confusion matrix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from hitmiss._base.checks import check_choice
from hitmiss._errors import InputError, option
from hitmiss._inputs.batches import blank_labels
from hitmiss._inputs.columns import stretches
from hitmiss._inputs.options import Extras, Label, LabelRules, Missing, Unknown
from hitmiss._stats.scoring import Metric
from hitmiss._tasks.classified import Classified
from hitmiss._tasks.labels.counts import state_from_counts
from hitmiss._tasks.labels.scoring import LabelScoring, dense
from hitmiss._tasks.labels.task import LabelsTask

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import DTypeLike, NDArray

    from hitmiss._native import View

_NO_OPTIONS = LabelScoring.of({})


class ConfusionMatrix(Classified):
    """How often each true label was predicted as each label, and every score that follows.

    Parameters
    ----------
    y_true, y_pred : list, array, Series or tensor, optional
        One label per row, paired by position. `y_pred` may hold one score per class instead.
        Leave both out to start empty and call `update`.
    sample_weight : array, optional
        Each row's importance.
    frequency : array, optional
        How many rows each stands for, as a whole number. The result is that of the repeated rows.
    groups : array, optional
        Each row's independent unit, such as its document. Resampling draws whole groups.
    slices : array, mapping or frame, optional
        A breakdown, such as each row's language, or several by name. See `by_slice`.
    class_axis : int, optional
        The axis of `y_pred` that runs over the classes, if it has more than two.
    threshold : float, optional
        Read `y_pred` as one score per row, which is positive when it is at least this.
    labels : list, optional
        The classes, in order. By default they are found and sorted.
    label_map : dict, optional
        Renames labels on both sides first.
    fold_case : bool
        Merge labels that differ only in case.
    ignore_true : label or list, optional
        True labels whose rows are skipped, such as -100.
    missing : {"error", "drop", "wrong"}
        What None, NaN or null means. "wrong" counts a missing prediction as a miss.
    unknown : {"auto", "wrong"}
        With "wrong", a predicted label that is not a class is just a miss.

    Examples
    --------
    >>> cm = ConfusionMatrix(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    >>> cm.to_numpy()
    array([[1, 1],
           [0, 2]])
    >>> round(cm.score("f1_macro"), 3)
    0.733
    """

    __module__ = "hitmiss"

    _task = LabelsTask()
    _view: View

    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        class_axis: int | None = None,
        threshold: float | None = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        ignore_true: Label | Iterable[Label] = None,
        missing: Missing = "error",
        unknown: Unknown = "auto",
    ) -> None:
        rules = LabelRules(
            class_axis, threshold, labels, label_map, fold_case, ignore_true, missing, unknown
        )
        extras, blank = Extras(sample_weight, groups, slices, frequency), blank_labels(rules)
        if threshold is not None:
            # This refuses a threshold for each system, even before there are rows.
            blank.thresholds()
        self._begin(blank, y_true, {"y_pred": y_pred}, extras)

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        *,
        labels: Iterable[Label] | None = None,
        rows: Literal["true", "pred"] = "true",
    ) -> Self:
        """Build a matrix from counts that were made elsewhere.

        Parameters
        ----------
        counts : 2-D array, or dict of {(true, pred): count}
        labels : list, optional
            The classes, in order. An array's are 0, 1, 2 and so on by default.
        rows : {"true", "pred"}
            What the rows of `counts` stand for.

        Examples
        --------
        >>> ConfusionMatrix.from_counts([[9, 1], [3, 7]], labels=["ham", "spam"]).score("accuracy")
        0.8
        """
        check_choice("rows=", rows, ("true", "pred"))
        return cls._holding(state_from_counts(counts, labels, transposed=rows == "pred"))

    def to_numpy(
        self,
        *,
        normalize: Literal["true", "pred", "all"] | None = None,
        rows: Literal["true", "pred"] = "true",
    ) -> NDArray[Any]:
        """Return the dense matrix, in the order of `labels`.

        Parameters
        ----------
        normalize : {"true", "pred", "all"}, optional
            Divide by each true class's total, each predicted class's, or the grand total.
        rows : {"true", "pred"}
            What the rows stand for.

        Examples
        --------
        >>> ConfusionMatrix([0, 0, 1], [0, 1, 1]).to_numpy(normalize="true")
        array([[0.5, 0.5],
               [0. , 1. ]])
        """
        axes = {None: None, "true": 1, "pred": 0, "all": None}
        check_choice(option("normalize"), normalize, axes)
        check_choice("rows=", rows, ("true", "pred"))
        matrix = dense(self._view, np.float64 if normalize else None)
        if normalize:
            totals = matrix.sum(axis=axes[normalize], keepdims=True)
            np.divide(matrix, totals, out=matrix, where=totals > 0)
        return matrix.T if rows == "pred" else matrix

    def cells(self) -> dict[tuple[Label, Label], float]:
        """Return the count of each (true, pred) pair that occurred.

        >>> ConfusionMatrix(["a", "a", "b"], ["a", "a", "a"]).cells()
        {('a', 'a'): 2, ('b', 'a'): 1}
        """
        view = self._view
        names = np.array(view.labels(), dtype=object)
        truths, preds, amounts = view.cells()
        cells: dict[tuple[Label, Label], float] = {}
        for some in stretches(len(amounts)):
            pairs = zip(names[truths[some]].tolist(), names[preds[some]].tolist(), strict=True)
            cells.update(zip(pairs, amounts[some].tolist(), strict=True))
        return cells

    def score(  # type: ignore[override]
        self,
        metric: Metric,
        *,
        pos_label: Label = None,
        include: Iterable[Label] | Label = None,
        exclude: Iterable[Label] | Label = None,
        zero_division: float | None = None,
        mean_over: str | None = None,
    ) -> float:
        """Return one score.

        Parameters
        ----------
        metric : str or function
            A name such as "accuracy", "mcc", "recall" or "f1_macro", or a function of the
            dense matrix.
        pos_label : label, optional
            The class that a bare name such as "f1" scores. It is 1 for 0/1, -1/1 or bool labels.
        include, exclude : list, optional
            Narrow an average to some classes. Every row still counts.
        zero_division : {0, 1, NaN}, optional
            Stands in for a class's 0/0, and NaN leaves that class out of the average. Without it
            0/0 is 0, but a class that is neither true nor predicted is left out.
        mean_over : str, optional
            "groups" or "slices", or a slice column's name: the mean of their own scores.

        Examples
        --------
        >>> ConfusionMatrix(["ham", "spam", "spam"], ["ham", "spam", "ham"]).score(
        ...     "recall", pos_label="spam"
        ... )
        0.5
        """
        if pos_label is include is exclude is zero_division is None and mean_over is None:
            return _NO_OPTIONS.estimate(self._view, metric)
        options = {"include": include, "exclude": exclude, "zero_division": zero_division}
        return super().score(metric, pos_label=pos_label, mean_over=mean_over, **options)

    def plot(
        self, *, normalize: Literal["true", "pred", "all"] | None = "true", ax: Axes | None = None
    ) -> Axes:
        """Draw the matrix as a heat map, and return its matplotlib axes.

        Parameters
        ----------
        normalize : {"true", "pred", "all", None}
            As for `to_numpy`.
        ax : Axes, optional
            By default, a new figure that is sized for the classes.

        Examples
        --------
        >>> ConfusionMatrix([0, 0, 1], [0, 1, 1]).plot().get_xlabel()
        'predicted'
        """
        from hitmiss._render.plots.canvas import given_or_new
        from hitmiss._render.plots.heat_map import heat_map
        from hitmiss._tasks.labels.sections import cells_of

        view, canvas = self._view, given_or_new(ax)
        if not view.n_rows:
            raise InputError("there are no rows to plot", "count some with update()")
        return heat_map(cells_of(view), normalize, canvas)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a ConfusionMatrix is sparse, so making an array of it takes a copy")
        return np.asarray(self.to_numpy(), dtype)

    def _repr_html_(self) -> str:
        from hitmiss._tasks.labels.sections import notebook_display

        return notebook_display(self._view)

    def __repr__(self) -> str:
        view = self._view
        return f"<ConfusionMatrix of {view.n_rows:,} rows and {view.n_classes:,} classes>"
