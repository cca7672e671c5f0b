"""The confusion matrices."""

from typing import Any

import numpy as np

from hitmiss._errors import warn
from hitmiss.metrics._checks import Array, check_flag, check_option, read_labels
from hitmiss.metrics._targets import read_tally, read_targets

_AXES = {"true": 1, "pred": 0, "all": None}


def warn_if_single(n_labels: int) -> None:
    if n_labels == 1:
        warn("there is only one label, so the matrix is 1 by 1; name all in labels=", UserWarning)


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> Array:
    """Count each pair of labels, with the truth in rows and the prediction in columns.

    Parameters
    ----------
    y_true, y_pred : array-like
        One label per row.
    labels : array-like, optional
        The classes and their order; by default all that occur, sorted.
    sample_weight : array-like, optional
        One weight per row.
    normalize : {"true", "pred", "all", None}
        Divide by the total of each row, of each column, or of the matrix.

    Examples
    --------
    >>> confusion_matrix([0, 1, 1], [0, 1, 0]).tolist()
    [[1, 0], [1, 1]]
    """
    check_option("normalize", normalize, tuple(_AXES))
    chosen = read_labels(labels)
    tally = read_tally(y_true, y_pred, sample_weight)
    rows, columns, amounts = tally.cells(chosen)
    size = tally.n_labels if chosen is None else len(chosen)
    whole = tally.weights is None or tally.weights.dtype.kind != "f"
    matrix: Array = np.zeros((size, size), np.int64 if whole else np.float64)
    np.add.at(matrix, (rows, columns), amounts.astype(matrix.dtype, copy=False))
    if normalize is not None:
        with np.errstate(all="ignore"):
            matrix = np.nan_to_num(matrix / matrix.sum(_AXES[normalize], keepdims=True), copy=False)
    warn_if_single(size)
    return matrix


def multilabel_confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    samplewise: bool = False,
) -> Array:
    """Count ``[[TN, FP], [FN, TP]]`` for each class.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    sample_weight : array-like, optional
        One weight per row.
    labels : array-like, optional
        The classes and their order; by default all that occur, sorted.
    samplewise : bool
        Count for each row of the indicator matrices instead.

    Examples
    --------
    >>> multilabel_confusion_matrix([0, 1, 1], [0, 1, 0], labels=[1]).tolist()
    [[[1, 0], [1, 1]]]
    """
    check_flag("samplewise", samplewise)
    chosen = read_labels(labels)
    tp, fp, fn, tn = read_targets(y_true, y_pred, sample_weight).outcomes(chosen, samplewise)
    return np.array([tn, fp, fn, tp]).T.reshape(-1, 2, 2)
