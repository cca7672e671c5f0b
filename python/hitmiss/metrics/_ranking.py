"""The scores that depend only on how the rows, or a row's classes, are ranked."""

from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, warn
from hitmiss._tasks.probabilities.probabilities import Probabilities
from hitmiss.metrics._checks import (
    Array,
    check_flag,
    check_option,
    invalid,
    is_real,
    warn_undefined,
)
from hitmiss.metrics._scores import (
    check_pos_label,
    classes_of,
    columns_of,
    flat,
    one_hot,
    read_ranked,
    require,
)

_AVERAGES = ("micro", "macro", "weighted", "samples")


def _areas(marks: Array, scores: Array, weights: Array | None, max_fpr: float | None) -> Array:
    """The ROC AUC along the last axis, or without `max_fpr` the average precision."""
    truth = flat(marks.view(np.uint8), np.uint8)
    areas = _native.ranking_areas(truth, flat(scores, float), marks.shape[-1], weights, max_fpr)
    if (undefined := np.isnan(areas)).any():
        if max_fpr is None:
            warn("y_true has no positive row, so average precision is 0", UserWarning)
            areas[undefined] = 0
        else:
            warn_undefined("y_true has only one class, so ROC AUC is NaN")
    return areas


def _averaged(
    marks: Array, scores: Array, weights: Array | None, max_fpr: float | None, average: str | None
) -> Any:
    if marks.shape != scores.shape:
        raise InputError(
            f"y_true has at most two classes, but y_score has {scores.shape[1]:,} columns",
            "give only the positive class's column, such as y_score[:, 1]",
        )
    if marks.ndim == 1 or average == "micro":
        if weights is None and max_fpr in (None, 1) and marks.any() and not marks.all():
            ranked = Probabilities(marks.ravel(), scores.ravel())
            return ranked.score("roc_auc" if max_fpr else "average_precision")
        weights = None if weights is None else weights.repeat(marks.size // len(marks))
        return float(_areas(marks.ravel(), scores.ravel(), weights, max_fpr)[0])
    shares = None
    if average == "weighted":
        shares = marks.sum(axis=0) if weights is None else weights @ marks
        if abs(shares.sum()) <= 1e-8:
            return 0
    if average == "samples":
        areas, shares = _areas(marks, scores, None, max_fpr), weights
    else:
        areas = _areas(marks.T, scores.T, weights, max_fpr)
    if average is None:
        return areas
    areas = areas if shares is None else np.where(shares == 0, 0, areas)
    return float(np.average(areas, weights=shares))


def _one_against_one(columns: Array, scores: Array, average: str | None) -> Any:
    rows = {column: np.flatnonzero(columns == column) for column in classes_of(columns)}
    areas, sizes = [], []
    for a, b in combinations(rows, 2):
        both = np.concatenate([rows[a], rows[b]])
        pair = np.array([[a], [b]])
        areas.append(_areas(columns[both] == pair, scores[both, pair], None, 1).mean())
        sizes.append(len(both))
    return np.average(areas, weights=sizes if average == "weighted" else None)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The area under the ROC curve.

    Parameters
    ----------
    y_true : array-like
        One label per row, or an indicator matrix.
    y_score : array-like
        The score of the greater of two classes, or a column for each class or label.
    average : {"micro", "macro", "weighted", "samples"} or None
        How the columns' areas are combined. None gives each one.
    sample_weight : array-like, optional
        One weight per row.
    max_fpr : float, optional
        Gives the area up to this false positive rate, scaled so that chance is 0.5.
    multi_class : {"raise", "ovr", "ovo"}
        With three classes or more, sets each against the rest, or against each other one.
    labels : array-like, optional
        With three classes or more, the class of each column, sorted.

    Examples
    --------
    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9])
    0.75
    """
    check_option("average", average, _AVERAGES)
    if multi_class not in ("raise", "ovr", "ovo"):
        raise invalid("multi_class", multi_class, "'raise', 'ovr' or 'ovo'")
    max_fpr = 1 if max_fpr is None else max_fpr
    if not (is_real(max_fpr) and 0 < max_fpr <= 1):
        raise invalid("max_fpr", max_fpr, "above 0 and at most 1, or None")
    truth, scores, weights = read_ranked(y_true, y_score, sample_weight)
    if truth.ndim == 2:
        return _averaged(truth, scores, weights, max_fpr, average)
    classes, width = classes_of(truth), scores.size // len(scores)
    if len(classes) <= 2 and width <= 2:
        return _averaged(truth == classes[-1], scores, weights, max_fpr, average)
    if multi_class == "raise":
        raise InputError("there are over two classes", "give multi_class='ovr' or 'ovo'")
    if max_fpr != 1 or average == "samples":
        option = "max_fpr=" if max_fpr != 1 else "average='samples'"
        raise InputError(f"{option} does not apply to over two classes", "leave it out")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' has no area for each class; give 'ovr'")
    columns, totals = columns_of(truth, width, labels), scores.sum(axis=-1)
    require("the sum of y_score", totals, np.isclose(1, totals), "1")
    if multi_class == "ovr":
        return _averaged(one_hot(columns, width), scores, weights, 1, average)
    if average == "micro" or weights is not None:
        option = "average='micro'" if average == "micro" else "sample_weight="
        raise InputError(f"multi_class='ovo' does not take {option}", "give multi_class='ovr'")
    return _one_against_one(columns, scores, average)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The mean of the precision at each threshold, weighted by the recall that it adds.

    The arguments are those of `roc_auc_score`. Of two classes, `pos_label` is the one scored.
    Of more, each is set against the rest.

    Examples
    --------
    >>> average_precision_score([0, 0, 1, 1], [0.6, 0.7, 0.5, 0.9])
    0.75
    """
    check_option("average", average, _AVERAGES)
    check_pos_label(pos_label)
    truth, scores, weights = read_ranked(y_true, y_score, sample_weight)
    if truth.ndim == 1 and len(classes := classes_of(truth)) <= 2:
        if len(classes) == 2 and pos_label not in classes.tolist():
            raise InputError(f"pos_label= is {pos_label!r}", f"choose from {classes.tolist()}")
        truth = truth == pos_label
    elif pos_label != 1:
        raise InputError("pos_label= applies only to two classes", "leave it out")
    elif truth.ndim == 1:
        width = scores.size // len(scores)
        truth = one_hot(columns_of(truth, width, None), width)
    return _averaged(truth, scores, weights, None, average)


def top_k_accuracy_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """The share of rows whose class is among the `k` with the highest scores.

    Of tied scores the last ranks highest. `normalize=False` gives the rows' number or weight.
    The other arguments are those of `roc_auc_score`.

    Examples
    --------
    >>> top_k_accuracy_score([0, 1], [[3, 2, 1], [2, 1, 3]], labels=[0, 1, 2])
    0.5
    """
    check_flag("normalize", normalize)
    if not isinstance(k, Integral) or k < 1:
        raise invalid("k", k, "a whole number, 1 or more")
    truth, scores, weights = read_ranked(y_true, y_score, sample_weight)
    if truth.ndim == 2:
        raise InputError("y_true is a matrix", "if it is one-hot, give its argmax(axis=1)")
    if scores.shape[1:] == (2,):
        raise InputError("y_score has two columns", "for two classes, give y_score[:, 1]")
    width = 2 if scores.ndim == 1 else scores.shape[1]
    columns = columns_of(truth, width, labels)
    if k >= width:
        warn_undefined(f"k= is {k} and there are {width} classes, so every row is right")
        right = np.ones(len(truth), bool)
    elif scores.ndim == 1:
        right = (scores > (0.5 if scores.min() >= 0 and scores.max() <= 1 else 0)) == columns
    else:
        own = np.take_along_axis(scores, columns[:, None], axis=1)
        ahead = (scores > own) | ((scores == own) & (np.arange(width) > columns[:, None]))
        right = ahead.sum(axis=1) < k
    if normalize:
        return float(np.average(right, weights=weights))
    return float(right.sum() if weights is None else right @ weights)
