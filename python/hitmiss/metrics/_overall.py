"""The scores that describe all classes at once."""

import math
from typing import Any

import numpy as np

from hitmiss._errors import warn
from hitmiss.metrics._checks import (
    Array,
    check_flag,
    check_option,
    invalid,
    is_real,
    read_labels,
    warn_undefined,
)
from hitmiss.metrics._counts import Tally
from hitmiss.metrics._indicators import Indicators
from hitmiss.metrics._matrices import warn_if_single
from hitmiss.metrics._targets import read_tally, read_targets


def _total(targets: Tally | Indicators) -> Any:
    return targets.n_rows if targets.weights is None else targets.weights.sum()


def _right(targets: Tally | Indicators, normalize: bool) -> float:
    """The weight of the rows that are wholly right, or their share."""
    if isinstance(targets, Indicators):
        right = targets.errors_per_row() == 0
        amount = right.sum() if targets.weights is None else right @ targets.weights
    elif normalize and (share := targets.score("accuracy")) is not None:
        return share
    else:
        amount = targets.outcomes().tp.sum()
    if not normalize:
        return float(amount)
    if not (total := float(_total(targets))):
        raise ZeroDivisionError("sample_weight sums to 0, so there is no share of it")
    return float(amount) / total


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows that are wholly right.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    normalize : bool
        False gives their number or weight instead.
    sample_weight : array-like, optional
        One weight per row.

    Examples
    --------
    >>> accuracy_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.75
    """
    check_flag("normalize", normalize)
    return _right(read_targets(y_true, y_pred, sample_weight), normalize)


def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows with any mistake.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    normalize : bool
        False gives their number or weight instead.
    sample_weight : array-like, optional
        One weight per row.

    Examples
    --------
    >>> zero_one_loss([0, 1, 1, 1], [0, 1, 1, 0])
    0.25
    """
    check_flag("normalize", normalize)
    targets = read_targets(y_true, y_pred, sample_weight)
    whole: float = 1 if normalize else _total(targets)
    return whole - _right(targets, normalize)


def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of labels that are wrong.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    sample_weight : array-like, optional
        One weight per row.

    Examples
    --------
    >>> hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    if isinstance(targets, Tally):
        if targets.weights is None:
            return (targets.n_rows - _right(targets, False)) / targets.n_rows
        return 1 - _right(targets, True)
    errors = targets.errors_per_row()
    wrong = errors.sum() if targets.weights is None else errors @ targets.weights
    loss: float = float(wrong) / (_total(targets) * targets.n_labels)
    return loss


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes that occur in the truth.

    Parameters
    ----------
    y_true, y_pred : array-like
        One label per row.
    sample_weight : array-like, optional
        One weight per row.
    adjusted : bool
        Rescale so that guessing scores 0.

    Examples
    --------
    >>> balanced_accuracy_score([0, 1, 1], [0, 1, 0])
    0.75
    """
    check_flag("adjusted", adjusted)
    tally = read_tally(y_true, y_pred, sample_weight)
    warn_if_single(tally.n_labels)
    tp, _, fn, _ = tally.outcomes()
    support = tp + fn
    n_classes = int(np.count_nonzero(support))
    score: Any = tally.score("balanced_accuracy")
    if score is None:
        with np.errstate(all="ignore"):
            recalls = tp / support
        recalls = recalls[~np.isnan(recalls)]
        score, n_classes = recalls.mean(), len(recalls)
    if n_classes < len(support):
        warn("y_pred has classes that y_true lacks; they are left out of the mean", UserWarning)
    if adjusted:
        chance = 1 / n_classes
        score = np.float64(score - chance) / (1 - chance)
    return float(score)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The Matthews correlation between truth and prediction, or 0 if either is constant.

    Parameters
    ----------
    y_true, y_pred : array-like
        One label per row.
    sample_weight : array-like, optional
        One weight per row.

    Examples
    --------
    >>> matthews_corrcoef([0, 1, 1], [0, 1, 0])
    0.5
    """
    tally = read_tally(y_true, y_pred, sample_weight)
    warn_if_single(tally.n_labels)
    if (score := tally.score("mcc")) is not None:
        return score
    # Only negative weights come this far.
    tp, fp, fn, _ = tally.outcomes()
    true, predicted = tp + fn, tp + fp
    total = true.sum()
    spread = (total**2 - true @ true) * (total**2 - predicted @ predicted)
    return float((tp.sum() * total - true @ predicted) / np.sqrt(spread)) if spread else 0.0


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Cohen's kappa, the agreement of two raters beyond chance.

    Parameters
    ----------
    y1, y2 : array-like
        Each rater's label for each row.
    labels : array-like, optional
        The classes and their order; by default all that occur, sorted.
    weights : {"linear", "quadratic", None}
        How the cost of a disagreement grows with the distance between the classes.
    sample_weight : array-like, optional
        One weight per row.
    replace_undefined_by : float
        The result, with a warning, when chance alone would give no disagreement.

    Examples
    --------
    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_option("weights", weights, ("linear", "quadratic"))
    if not is_real(replace_undefined_by) or abs(replace_undefined_by) > 1:
        raise invalid("replace_undefined_by", replace_undefined_by, "NaN or from -1 to 1")
    chosen = read_labels(labels)
    tally = read_tally(y1, y2, sample_weight, ("y1", "y2"))
    size = tally.n_labels if chosen is None else len(chosen)
    kappa = tally.score(f"kappa_{weights}" if weights else "kappa") if chosen is None else None
    if kappa is None:
        kappa = _kappa(*tally.cells(chosen), size, weights)
    warn_if_single(size)
    if not math.isnan(kappa):
        return kappa
    warn_undefined(
        "kappa is undefined, as the rows within labels= hold fewer than two classes; "
        f"the result is replace_undefined_by={replace_undefined_by}"
    )
    return replace_undefined_by


def _kappa(rows: Array, columns: Array, amounts: Array, size: int, weights: str | None) -> float:
    distances = np.abs(np.arange(1.0 - size, size))
    costs = {None: np.sign(distances), "linear": distances, "quadratic": distances**2}[weights]
    first, second = np.bincount(rows, amounts, size), np.bincount(columns, amounts, size)
    total = first.sum()
    # The correlation sums the products of the margins along each diagonal.
    by_chance = costs @ np.correlate(first.astype(float), second.astype(float), "full")
    if not (total and by_chance):
        return math.nan
    observed = costs[rows.astype(np.intp) - columns + size - 1] @ amounts
    return float(1 - observed * total / by_chance)
