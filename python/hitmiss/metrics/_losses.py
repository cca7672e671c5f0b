"""The losses of predicted probabilities."""

import math
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, warn
from hitmiss.metrics._checks import Array, check_flag, invalid
from hitmiss.metrics._scores import (
    classes_of,
    columns_of,
    flat,
    one_hot,
    positives,
    read_rows,
    require,
)


def _epsilon(proba: Array) -> float:
    narrow = proba.dtype.kind == "f" and proba.itemsize < 8
    return float(np.finfo(proba.dtype if narrow else float).eps)


def _sum(
    truth: Array, proba: Array, weights: Array | None, clip: float | None
) -> tuple[float, int]:
    """The sum of log losses, or without `clip` of squared errors, and the number of ones.

    The sum is NaN unless the truth is 0 and 1 and the probabilities lie from 0 to 1.
    """
    truth = flat(truth.view(np.uint8), np.uint8) if truth.itemsize == 1 else flat(truth, np.int64)
    proba = flat(proba, np.float32 if proba.dtype == np.float32 else float)
    return _native.loss_sum(truth, proba, weights, clip)


def _sum_if_plain(
    truth: Array, proba: Array, weights: Array | None, clip: float | None
) -> float | None:
    """The sum for valid rows of both 0 and 1, which needs no other pass over them."""
    if proba.ndim == 2 or truth.dtype.kind not in "biu":
        return None
    total, ones = _sum(truth, proba, weights, clip)
    return total if 0 < ones < len(truth) and not math.isnan(total) else None


def _check_probabilities(proba: Array) -> None:
    if not (proba.min() >= 0 and proba.max() <= 1):
        require("y_proba", proba, (proba >= 0) & (proba <= 1), "a probability from 0 to 1")
    if proba.ndim == 2:
        totals = np.einsum("ij->i", proba, dtype=float, casting="same_kind")
        if max(totals.max() - 1, 1 - totals.min()) > 1e-8 + math.sqrt(_epsilon(proba)):
            warn("some rows of y_proba do not sum to 1; give probabilities", UserWarning)


def _check_indicator_labels(labels: Any, width: int) -> None:
    if labels is not None:
        columns_of(np.arange(2), width, labels, any_order=True)


def _per_row(total: float, n_rows: int, weights: Array | None) -> float:
    if not (count := n_rows if weights is None else float(weights.sum())):
        raise ZeroDivisionError("sample_weight sums to 0, so there is no mean")
    return total / count


def _sum_log_losses(truth: Array, proba: Array, weights: Array | None, labels: Any) -> float:
    clip = _epsilon(proba)
    if labels is None and (total := _sum_if_plain(truth, proba, weights, clip)) is not None:
        return total
    _check_probabilities(proba)
    if proba.ndim == 1:
        return _sum(columns_of(truth, 2, labels, any_order=True), proba, weights, clip)[0]
    if truth.ndim == 2:
        _check_indicator_labels(labels, proba.shape[1])
        rows, columns = truth.nonzero()
        weights = None if weights is None else weights[rows]
    else:
        rows = np.arange(len(truth))
        columns = columns_of(truth, proba.shape[1], labels, any_order=True)
    return _sum(np.ones(len(rows), bool), proba[rows, columns], weights, clip)[0]


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean of minus the natural logarithm of the true class's probability.

    Parameters
    ----------
    y_true : array-like
        One label per row, or an indicator matrix.
    y_proba : array-like
        The probability of the greater of two classes, or a column for each class in sorted
        order. Each is clipped at the epsilon of its type.
    normalize : bool
        False gives the sum instead.
    sample_weight : array-like, optional
        One weight per row.
    labels : array-like, optional
        All classes, if `y_true` lacks some.
    y_pred : array-like, optional
        The former name of `y_proba`.

    Examples
    --------
    >>> round(log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    """
    check_flag("normalize", normalize)
    if not (isinstance(y_pred, str) and y_pred == "deprecated"):
        if y_proba is not None:
            raise InputError("y_pred= is the former name of y_proba=", "give only y_proba=")
        warn("y_pred= is the former name of y_proba=; give that instead", FutureWarning)
        y_proba = y_pred
    truth, proba, weights = read_rows(y_true, y_proba, sample_weight, "y_proba")
    total = _sum_log_losses(truth, proba, weights, labels)
    return _per_row(total, len(truth), weights) if normalize else total


def _sum_binary_errors(truth: Array, proba: Array, weights: Array | None, pos_label: Any) -> float:
    if pos_label is None and (total := _sum_if_plain(truth, proba, weights, None)) is not None:
        return total
    _check_probabilities(proba)
    if len(classes := classes_of(truth)) > 2:
        raise InputError(
            f"y_true has {len(classes):,} classes but y_proba has one column",
            "give a column for each class",
        )
    if pos_label is None and truth.dtype.kind in "biuf" and classes.tolist() not in ([-1], [0]):
        pos_label = classes[-1]
    return _sum(positives(truth, classes, pos_label), proba, weights, None)[0]


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean over the rows of the squared errors of all classes' probabilities.

    One column of `y_proba` is for `pos_label`, by default the greater of two numbers.
    `scale_by_half` halves the result, by default if there are two classes. The other arguments
    are those of `log_loss`.

    Examples
    --------
    >>> brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    if not (isinstance(scale_by_half, (bool, np.bool_)) or scale_by_half == "auto"):
        raise invalid("scale_by_half", scale_by_half, "True, False or 'auto'")
    truth, proba, weights = read_rows(y_true, y_proba, sample_weight, "y_proba")
    if proba.ndim == 1:
        width, total = 2, 2 * _sum_binary_errors(truth, proba, weights, pos_label)
    else:
        _check_probabilities(proba)
        width = proba.shape[1]
        if truth.ndim == 1:
            truth = one_hot(columns_of(truth, width, labels, any_order=True), width)
        else:
            _check_indicator_labels(labels, width)
        total, _ = _sum(truth, proba, None if weights is None else weights.repeat(width), None)
    halved = width == 2 if scale_by_half == "auto" else scale_by_half
    return _per_row(total, len(truth), weights) / (2 if halved else 1)
