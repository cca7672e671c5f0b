"""Multilabel data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hitmiss import _native
from hitmiss._inputs.options import Extras, Label, Missing
from hitmiss._native import ItemsView
from hitmiss._tasks.classified import Classified
from hitmiss._tasks.labels.matrix import ConfusionMatrix
from hitmiss._tasks.multilabel.task import MultilabelTask


class Multilabel(Classified):
    """Rows that each have any number of true and of predicted labels.

    Its metrics are "subset_accuracy", "hamming_loss", and each per-class one with "_micro",
    "_macro", "_weighted" or "_samples".

    Parameters
    ----------
    y_true, y_pred : matrix, frame or list, optional
        A 0 or 1 for each row and label, or each row's labels. The two may differ in form.
    sample_weight, frequency, groups, slices : array, optional
        As for `ConfusionMatrix`.
    labels : list, optional
        The labels, in order. They name the columns of a matrix.
    threshold : float, list or dict, optional
        Read `y_pred` as scores, and predict each label whose score is at least this, or its own.
    separator : str, optional
        What stands between the labels of a row that is one piece of text.
    indicators : bool, optional
        Whether equally long lists of 0 and 1 hold a flag for each label, or the labels 0 and 1.
    label_map, fold_case, missing : optional
        As for `ConfusionMatrix`. An empty list is no labels; None is missing.

    Examples
    --------
    >>> ml = Multilabel([{"a", "b"}, {"b"}, set()], [{"a"}, {"b", "c"}, set()])
    >>> round(ml.score("f1_micro"), 3)
    0.667
    """

    __module__ = "hitmiss"

    _task = MultilabelTask()
    _view: ItemsView

    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        threshold: float | Iterable[float] | Mapping[Label, float] | None = None,
        separator: str | None = None,
        indicators: bool | None = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        missing: Missing = "error",
    ) -> None:
        given = (threshold, separator, indicators, labels, label_map, fold_case, missing)
        blank = self._task.blank(dict(zip(self._task.keywords, given, strict=True)))
        extras = Extras(sample_weight, groups, slices, frequency)
        self._begin(blank, y_true, {"y_pred": y_pred}, extras)

    def __getitem__(self, label: Label) -> ConfusionMatrix:
        """Return one label's own matrix, in which 1 means that a row has it.

        >>> Multilabel([["a"], ["a", "b"]], [["a"], ["b"]])["a"].to_numpy()
        array([[0, 0],
               [1, 1]])
        """
        return ConfusionMatrix._holding(_native.matrix_of_label(self._state, label))

    # Without this, Python would iterate by asking for the labels 0, 1 and so on.
    __iter__ = None

    def __repr__(self) -> str:
        return f"<Multilabel of {self.n_rows:,} rows and {self._view.n_classes:,} labels>"
