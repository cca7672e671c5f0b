"""The metrics of labels, their options, and the dense matrix that a user's metric is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hitmiss._base.checks import real_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Label
from hitmiss._stats.classes import AVERAGES, RATIOS, ClassScoring
from hitmiss._stats.scoring import Metric, metric_name

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import Measure, View

_MAX_DENSE_LABELS = 20_000
_ORDINAL = ("kappa_linear", "kappa_quadratic")
# About how many nanoseconds of one core these take in each replicate.
_PER_CLASS_AND_METRIC = 2
_PER_FUNCTION_CALL = 10_000


class LabelScoring(ClassScoring):
    def positive(self, view: View) -> Label:
        """The class that a bare name such as "f1" scores, if there is one."""
        return self.given.get("pos_label", view.usual_positive)

    def is_binary(self, view: View) -> bool:
        """Whether there is a positive class, and at most one other."""
        return self.positive(view) is not None and view.n_classes <= 2

    def usual_metrics(self, view: View) -> list[str]:
        averages = [name for names in AVERAGES.values() for name in names]
        own = () if self.positive(view) is None else RATIOS
        negative = ("specificity", "npv") if self.is_binary(view) else ()
        return ["accuracy", "balanced_accuracy", "mcc", "kappa", *averages, *own, *negative]

    def main_metrics(self, view: View, method: str = "auto") -> list[str]:
        own = ["f1"] * ("pos_label" in self.given)
        return ["accuracy"] if method == "mcnemar" else ["f1_macro", "accuracy", *own]

    def overlaps(self, view: View) -> list[str]:
        return ["iou_macro", "dice_macro"] if self.positive(view) is None else ["iou", "dice"]

    def measure(self, view: View, metric: Metric) -> Measure:
        if isinstance(metric, str):
            _check_order(view, metric)
            return metric
        return _behind_dense_matrix(view, metric)

    def estimate(self, view: View, metric: Metric) -> float:
        if isinstance(metric, str):
            _check_order(view, metric)
            return view.score(metric, self.packed)
        name = metric_name(metric)
        # Fails for the same reasons as any other metric, such as having no rows.
        view.score("accuracy", self.packed)
        return real_number(f"the result of {name}", metric(dense(view)))

    def cost(self, view: View, metrics: Sequence[Metric]) -> int:
        classes = len(metrics) * _PER_CLASS_AND_METRIC * view.n_classes
        calls = sum(map(callable, metrics)) * (_PER_FUNCTION_CALL + view.n_labels**2)
        return super().cost(view, metrics) + classes + calls


def _check_dense(n_labels: int) -> None:
    if n_labels > _MAX_DENSE_LABELS:
        raise InputError(
            f"a dense matrix of {n_labels:,} labels is past the limit of {_MAX_DENSE_LABELS:,}",
            "cells() gives the non-zero cells",
        )


def dense(view: View, dtype: type | None = None) -> NDArray[Any]:
    _check_dense(view.n_labels)
    truths, preds, amounts = view.cells()
    matrix = np.zeros((view.n_labels,) * 2, dtype or amounts.dtype)
    matrix[truths, preds] = amounts
    return matrix


def _check_order(view: View, metric: str) -> None:
    """Fail if `metric` weighs a miss by a distance that the classes do not settle."""
    if metric in _ORDINAL and not view.is_scale:
        raise InputError(
            f"{metric} would take the classes that occur, in sorted order, as equal steps "
            "of a scale, which their values do not show them to be",
            f"list every step of the scale in order with {option('labels')}",
        )


def _behind_dense_matrix(view: View, metric: Any) -> Measure:
    """A user's function, behind one that builds the dense matrix of a replicate."""
    result, size = f"the result of {metric_name(metric)}", view.n_labels
    _check_dense(size)
    own = [view.labels_of(system) for system in (0, 1)]
    dtype = np.float64 if view.weighted else np.int64

    def call(system: int, pairs: NDArray[np.uint32], masses: NDArray[np.float64]) -> float:
        matrix = np.zeros((size, size), dtype)
        amounts = masses if view.weighted else masses.round().astype(dtype)
        np.add.at(matrix, (pairs[::2], pairs[1::2]), amounts)
        if not own[system].all():
            # A label that only the other system predicts is there only once it is swapped in.
            kept = own[system] | matrix.any(axis=0)
            matrix = matrix[np.ix_(kept, kept)]
        return real_number(result, metric(matrix))

    return call
