"""The curves that a moving threshold traces."""

from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, warn
from hitmiss.metrics._checks import Array, check_flag, warn_undefined
from hitmiss.metrics._scores import classes_of, flat, positives, read_numbers, read_ranked


def _steps(
    y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any
) -> tuple[list[Array], int]:
    """The thresholds, highest first, with the TP and FP at each; and the number of classes."""
    truth, scores, weights = read_ranked(y_true, y_score, sample_weight)
    if scores.ndim == 2:
        raise InputError("a curve is of one class, but y_score has several columns", "give one")
    classes = classes_of(truth)
    marks = flat(positives(truth, classes, pos_label).view(np.uint8), np.uint8)
    thresholds, tp, fp = _native.ranking_steps(marks, flat(scores, float), weights)
    return [thresholds.astype(scores.dtype, copy=False), tp, fp], len(classes)


def _from_origin(steps: list[Array]) -> list[Array]:
    """The steps after one at which no row is positive."""
    return [np.concatenate(pair) for pair in zip(([np.inf], [0.0], [0.0]), steps, strict=True)]


def _thinned(steps: list[Array], inner: Array) -> list[Array]:
    """The first step, the last, and those between them that `inner` marks."""
    keep = np.ones(len(steps[0]), bool)
    keep[1:-1] = inner
    return [column[keep] for column in steps]


def _ends_of_flats(steps: list[Array]) -> list[Array]:
    return _thinned(steps, (steps[1][1:-1] != steps[1][:-2]) | (steps[1][1:-1] != steps[1][2:]))


def _rate(counts: Array, side: str) -> Array:
    if counts[-1] > 0:
        return np.asarray(counts / counts[-1])
    warn_undefined(f"y_true has no {side} row, so the rate among those is NaN")
    return np.full(len(counts), np.nan)


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """The false and true positive rates, and their thresholds from infinity down.

    Parameters
    ----------
    y_true, y_score : array-like
        One label and one score per row. A row is positive at or above a threshold.
    pos_label : label, optional
        The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
    sample_weight : array-like, optional
        One weight per row.
    drop_intermediate : bool
        Leaves out points that lie halfway between their neighbours.

    Examples
    --------
    >>> roc_curve([0, 1, 1], [0.4, 0.2, 0.9])[1].tolist()
    [0.0, 0.5, 0.5, 1.0]
    """
    check_flag("drop_intermediate", drop_intermediate)
    steps, _ = _steps(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        steps = _thinned(steps, (np.diff(steps[1], 2) != 0) | (np.diff(steps[2], 2) != 0))
    thresholds, tp, fp = _from_origin(steps)
    return _rate(fp, "negative"), _rate(tp, "positive"), thresholds


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision, recall and their rising thresholds. The last point, 1 and 0, has no threshold.

    The arguments are those of `roc_curve`, but `drop_intermediate` leaves out the points whose
    neighbours both have the same recall.

    Examples
    --------
    >>> precision_recall_curve([0, 1, 1], [0.4, 0.2, 0.9])[1].tolist()
    [1.0, 0.5, 0.5, 0.0]
    """
    check_flag("drop_intermediate", drop_intermediate)
    steps, _ = _steps(y_true, y_score, pos_label, sample_weight)
    thresholds, tp, fp = (c[::-1] for c in (_ends_of_flats(steps) if drop_intermediate else steps))
    precision, recall = np.zeros(len(tp) + 1), np.ones(len(tp) + 1)
    precision[-1], recall[-1] = 1, 0
    predicted = tp + fp
    np.divide(tp, predicted, out=precision[:-1], where=predicted != 0)
    if tp[0]:
        np.divide(tp, tp[0], out=recall[:-1])
    else:
        warn("y_true has no positive row, so recall is 1 at every threshold", UserWarning)
    return precision, recall, thresholds


def det_curve(
    y_true: Any,
    y_score: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """The false positive and false negative rates, and their rising thresholds.

    The arguments are those of `precision_recall_curve`.

    Examples
    --------
    >>> det_curve([0, 1, 1], [0.4, 0.2, 0.9])[1].tolist()
    [0.0, 0.5, 0.5]
    """
    check_flag("drop_intermediate", drop_intermediate)
    steps, n_classes = _steps(y_true, y_score, pos_label, sample_weight)
    if n_classes != 2:
        raise InputError(f"this curve needs 2 classes, but y_true has {n_classes:,}", "give two")
    steps = _from_origin(steps)
    thresholds, tp, fp = _ends_of_flats(steps) if drop_intermediate else steps
    # The curve runs from the last threshold with no false positive to the first with no miss.
    span = slice(max(int(fp.searchsorted(0, "right")) - 1, 0), tp.searchsorted(tp[-1]) + 1)
    return fp[span][::-1] / fp[-1], (tp[-1] - tp[span][::-1]) / tp[-1], thresholds[span][::-1]


def auc(x: Any, y: Any) -> float:
    """The area under a curve by the trapezoid rule. `x` must only rise or only fall.

    Examples
    --------
    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = (read_numbers(*each).astype(float, copy=False) for each in (("x", x), ("y", y)))
    if x.shape != y.shape or x.ndim != 1 or len(x) < 2:
        raise InputError(
            f"x has shape {x.shape} and y has shape {y.shape}",
            "give one x and one y for each of two or more points",
        )
    widths = np.diff(x)
    if (widths < 0).any():
        if not (widths <= 0).all():
            raise InputError("x both rises and falls", "sort the points by x")
        widths = -widths
    return float((widths * (y[1:] + y[:-1])).sum() / 2)
