"""The confusion matrix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np

from hitmiss import _native, _resampling
from hitmiss._batch import count_batch
from hitmiss._cells import ledger_from_counts
from hitmiss._counted import vet
from hitmiss._options import (
    ColumnName,
    Label,
    Missing,
    Paths,
    ScoreOptions,
    Unknown,
    blank_ledger,
    check_choice,
)
from hitmiss._results import Interval
from hitmiss._scored import Metric, Scored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import DTypeLike, NDArray

    from hitmiss._report import Report


class ConfusionMatrix(Scored):
    """How often each true label was predicted as each label, and every score that follows.

    Parameters
    ----------
    y_true, y_pred : list, array, Series or tensor, optional
        One label per row, paired by position. `y_pred` may hold one score per class instead.
        Leave both out to start empty and call `update`.
    sample_weight : array, optional
        Each row's importance.
    groups : array, optional
        Each row's independent unit, such as its document. Resampling draws whole groups.
    slices : array, optional
        A breakdown, such as each row's language. See `by_slice`.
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

    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        sample_weight: Any = None,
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
        ledger = blank_ledger(
            class_axis, threshold, labels, label_map, fold_case, ignore_true, missing, unknown
        )
        extras = (sample_weight, groups, slices)
        if y_true is not None or y_pred is not None or any(e is not None for e in extras):
            ledger = vet(count_batch(ledger, y_true, {"y_pred": y_pred}, *extras))
        self._start(ledger)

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
        return cls._holding(ledger_from_counts(counts, labels, transposed=rows == "pred"))

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        *,
        true: ColumnName | None = None,
        pred: ColumnName | None = None,
        true_file: Paths | None = None,
        id: ColumnName | Literal[False] | None = None,
        true_id: ColumnName | None = None,
        input_format: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        skip_rows: int | None = None,
        encoding: str | None = None,
        escape: str | None = None,
        where: Mapping[ColumnName, Any] | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Self:
        """Count the predictions in files of any size, without loading them.

        Parameters
        ----------
        paths : path or list of paths
            Files, globs or folders that make up one table, or "-" for standard input.
        true, pred : str or int, optional
            A column's name, dotted path, or position from 0. Usual names are found unaided.
            "p_*" or "a,b,c" names one column for each class.
        true_file : path or list of paths, optional
            Holds the truth, if `paths` does not.
        id, true_id : str or int, optional
            The column that pairs the rows of both, and its name in `true_file` if that differs.
            "doc,epoch" names several. Without one, or with False, rows are paired by position.
        input_format, delimiter, header, skip_rows, encoding : optional
            Found from the content unless given.
        escape : str, optional
            What stands before a quote inside a quoted field, if that is not a second quote.
        where : dict, optional
            Keep only the rows whose column holds this value, or one of a list of values.
        progress : bool
            Draw a progress bar on standard error.
        **options
            The constructor's. `sample_weight`, `groups` and `slices` name columns.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "results.csv")
        ...     _ = path.write_text("label,pred\\ncat,cat\\ndog,cat\\n")
        ...     ConfusionMatrix.from_files(path).score("accuracy")
        0.5
        """
        columns = {"true": true, "pred": pred, "id": id, "true_id": true_id, "where": where}
        dialect = {
            "delimiter": delimiter,
            "header": header,
            "skip_rows": skip_rows,
            "escape": escape,
        }
        reading = {"input_format": input_format, "encoding": encoding, "progress": progress}
        return cls._read(
            paths, False, true_file=true_file, **columns, **dialect, **reading, **options
        )

    def update(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        slices: Any = None,
    ) -> Self:
        """Count more rows, given as to the constructor, and return this matrix.

        An update that fails or is interrupted changes nothing.

        >>> ConfusionMatrix().update([0, 1], [0, 1]).update([2], [1]).labels
        (0, 1, 2)
        """
        if sample_weight is None and groups is None and slices is None:
            with self._locks.own():
                if (deferred := self._ledger.deferring(y_true, y_pred)) is not None:
                    self._ledger = deferred
                    return self
        preds = {"y_pred": y_pred}
        self._absorb(vet(count_batch(self._ledger, y_true, preds, sample_weight, groups, slices)))
        return self

    def interval(
        self,
        metric: Metric,
        *,
        confidence: float = 0.95,
        method: _resampling.IntervalMethod = "auto",
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Unpack[ScoreOptions],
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
        >>> print(ConfusionMatrix([1] * 25, [1] * 25).interval("accuracy", method="wilson"))
        1.0000 (95% interval 0.8668 to 1.0000)
        """
        plan: dict[str, Any] = {"n_resamples": n_resamples, "stratify": stratify, "seed": seed}
        return _resampling.intervals(
            self, [metric], confidence=confidence, method=method, **plan, **score_options
        )[0]

    def bootstrap(
        self,
        metric: Metric,
        *,
        n_resamples: int = 10_000,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Unpack[ScoreOptions],
    ) -> NDArray[np.float64]:
        """Return the score of each bootstrap replicate. The arguments are as for `interval`.

        >>> ConfusionMatrix([0, 1, 1], [0, 1, 0]).bootstrap("accuracy", n_resamples=200).shape
        (200,)
        """
        return _resampling.bootstrap(self, metric, n_resamples, stratify, seed, **score_options)

    def report(
        self,
        *,
        metrics: Iterable[Metric] | Metric | None = None,
        intervals: bool = True,
        confidence: float = 0.95,
        n_resamples: int | None = None,
        stratify: bool = False,
        seed: int = 0,
        **score_options: Unpack[ScoreOptions],
    ) -> Report:
        """Return the scores, the worst classes and the top confusions, ready to print.

        Parameters
        ----------
        metrics : list, optional
            Scores to add to the usual ones.
        intervals : bool
            Whether each score gets a confidence interval.
        n_resamples : int, optional
            By default 10,000, or fewer where the cells are so many that it would take long.
        confidence, stratify, seed, **score_options
            As for `interval`.

        Examples
        --------
        >>> ConfusionMatrix([0, 1, 1, 1], [0, 1, 1, 0]).report().to_dict()["n_rows"]
        4
        """
        from hitmiss._report.build import matrix_report

        # A snapshot, so that another thread's update cannot land between two of its parts.
        return matrix_report(
            self._snapshot(),
            metrics=metrics,
            intervals=intervals,
            confidence=confidence,
            n_resamples=n_resamples,
            stratify=stratify,
            seed=seed,
            **score_options,
        )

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
        from hitmiss._plots.canvas import given_or_new
        from hitmiss._plots.heat_map import heat_map

        return heat_map(self._snapshot(), normalize, given_or_new(ax))

    def _class_intervals(self, metric: str, confidence: float) -> tuple[NDArray[Any], NDArray[Any]]:
        level = _resampling.check_confidence(confidence)
        bounds = _native.class_intervals(self._view, metric, level)
        return bounds[::2], bounds[1::2]

    def _class_rows(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How many rows have each label as their truth, and as their prediction."""
        tp, fp, fn, _ = self._view.row_outcomes()
        return tp + fn, tp + fp

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a ConfusionMatrix is sparse, so making an array of it takes a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __eq__(self, other: object) -> bool:
        return self._view == other._view if isinstance(other, ConfusionMatrix) else NotImplemented

    def _repr_html_(self) -> str:
        from hitmiss._report.formats import matrix_display

        return matrix_display(self._view)

    def __repr__(self) -> str:
        view = self._view
        return f"<ConfusionMatrix of {view.n_rows:,} rows and {view.n_classes:,} classes>"
