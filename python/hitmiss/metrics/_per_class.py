"""The scores that are computed for each class and then averaged."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hitmiss._errors import InputError, warn
from hitmiss._inputs.options import Label
from hitmiss.metrics._checks import check_option, check_zero_division, invalid, is_real, read_labels
from hitmiss.metrics._indicators import Indicators
from hitmiss.metrics._scorer import WARN_FOR, Scorer
from hitmiss.metrics._targets import read_targets

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples")


def _check_beta(beta: float) -> None:
    if not (is_real(beta) and beta >= 0):
        raise invalid("beta", beta, "a number of 0 or more")


def _scorer(
    y_true: Any,
    y_pred: Any,
    labels: Any,
    pos_label: Label,
    average: str | None,
    sample_weight: Any,
    zero_division: str | float,
    warn_for: Collection[str] = (*WARN_FOR, "jaccard"),
) -> Scorer:
    check_zero_division(zero_division)
    check_option("average", average, _AVERAGES)
    if not (is_real(pos_label) or isinstance(pos_label, str | np.bool_ | None)):
        raise invalid("pos_label", pos_label, "one label")
    chosen = read_labels(labels)
    targets = read_targets(y_true, y_pred, sample_weight)
    if average == "binary":
        if isinstance(targets, Indicators):
            targets.check()
        if isinstance(targets, Indicators) or targets.n_labels > 2:
            raise InputError(
                "average='binary' needs one of two labels per row, but there are "
                f"{targets.n_labels:,} "
                f"{'columns' if isinstance(targets, Indicators) else 'labels'}",
                "choose average='micro', 'macro', 'weighted' or None",
            )
        found = targets.labels()
        if pos_label not in found and (len(found) == 2 or pos_label is None):
            raise invalid("pos_label", pos_label, " or ".join(map(repr, found)))
        chosen = np.array([pos_label])
    elif pos_label not in (None, 1):
        warn(
            f"pos_label={pos_label!r} has no effect with average={average!r}; "
            f"to score that class alone, give labels=[{pos_label!r}]",
            UserWarning,
        )
    return Scorer(targets, chosen, average, zero_division, warn_for)


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = None,
    warn_for: Collection[str] = WARN_FOR,
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and support, the last of which is None for an average.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix
        One label per row, or indicator matrices.
    beta : float
        How many times as much recall matters as precision.
    labels : array-like, optional
        The classes and their order; by default all that occur, sorted.
    pos_label : label
        The class that ``average="binary"`` scores.
    average : {"binary", "micro", "macro", "weighted", "samples", None}
        How to combine the classes. None gives an array with one score for each.
    warn_for : list, tuple or set
        Which of "precision", "recall" and "f-score" warn about 0/0.
    sample_weight : array-like, optional
        One weight per row.
    zero_division : {"warn", 0, 1, nan}
        The score for 0/0. "warn" is 0 with a warning, and NaN is left out of averages.

    Examples
    --------
    >>> precision_recall_fscore_support([0, 0, 1, 1], [0, 1, 0, 1], average="macro")
    (0.5, 0.5, 0.5, None)
    """
    _check_beta(beta)
    if not isinstance(warn_for, (list, tuple, set)):
        raise invalid("warn_for", warn_for, "a list, tuple or set")
    scorer = _scorer(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, warn_for
    )
    support = scorer.support() if average is None else None
    return *scorer.precision_recall_f(beta), support


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of a class's predictions that are right.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_recall_fscore_support`.

    Examples
    --------
    >>> precision_score([0, 1, 1, 1], [0, 1, 0, 0])
    1.0
    """
    scorer = _scorer(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return scorer.ratio("precision")


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of a class's rows that are found.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_recall_fscore_support`.

    Examples
    --------
    >>> recall_score([0, 1, 1, 1], [0, 1, 0, 0])
    0.3333333333333333
    """
    scorer = _scorer(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return scorer.ratio("recall")


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The harmonic mean of precision and recall.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_recall_fscore_support`.

    Examples
    --------
    >>> f1_score([0, 1, 1, 1], [0, 1, 0, 0])
    0.5
    """
    scorer = _scorer(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return scorer.f_score(1)


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The weighted harmonic mean of precision and recall.

    Parameters
    ----------
    beta : float
        How many times as much recall matters as precision.
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_recall_fscore_support`.

    Examples
    --------
    >>> fbeta_score([0, 1, 1, 1], [0, 1, 0, 0], beta=0)
    1.0
    """
    _check_beta(beta)
    scorer = _scorer(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return scorer.f_score(beta)


def jaccard_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The intersection of a class's true and predicted rows over their union.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_recall_fscore_support`, but `zero_division` cannot be NaN.

    Examples
    --------
    >>> jaccard_score([0, 1, 1, 1], [0, 1, 0, 0])
    0.3333333333333333
    """
    check_zero_division(zero_division, allow_nan=False)
    scorer = _scorer(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return scorer.ratio("jaccard")
