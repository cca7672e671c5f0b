"""The outcomes of a pair of indicator matrices."""

from contextlib import suppress
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError
from hitmiss._inputs.lists import as_sets
from hitmiss.metrics._checks import ArgumentError, Array, is_sparse
from hitmiss.metrics._counts import Outcomes, check_weights


class Indicators:
    """Two matrices with a row for each sample and a column for each label, dense or sparse.

    The kernel checks the values while it counts, so they are scanned here only if it refuses them.
    """

    def __init__(
        self, truth: Any, pred: Any, weights: Array | None, names: tuple[str, str]
    ) -> None:
        if weights is not None:
            check_weights(weights)
            weights = weights.astype(np.float64 if weights.dtype.kind == "f" else np.int64)
        self._truth, self._pred, self._names = truth, pred, names
        self.weights = weights
        self.n_rows: int = truth.shape[0]
        self.n_labels: int = truth.shape[1]

    def typed_labels(self) -> Any:
        return range(self.n_labels)

    def check(self) -> None:
        check_indicators(self._names[0], self._truth)
        check_indicators(self._names[1], self._pred)

    def errors_per_row(self) -> Array:
        sums = self._sums_of_flags(True, None)
        if sums is None:
            # Here scikit-learn compares the values, so -1 differs from 1.
            differs = self._truth != self._pred
            return np.asarray(_sums(differs, differs, True, None)[0], np.int64)
        return np.asarray(sums[1] + sums[2], np.int64)

    def outcomes(self, labels: Array | None = None, samplewise: bool = False) -> Outcomes:
        weights, columns = self.weights, None if labels is None else self._columns(labels)
        total: Any
        if samplewise:
            times = None if columns is None else np.bincount(columns, minlength=self.n_labels)
            sums = self._sums(True, times).astype(np.int64, order="C")
            total = self.n_labels if columns is None else len(columns)
            if weights is not None:
                sums, total = sums * weights, total * weights
        else:
            chosen = slice(None) if columns is None else columns
            sums = self._sums(False, weights)[:, chosen]
            total = self.n_rows if weights is None else weights.sum()
            if weights is None:
                sums = sums.astype(np.int64)
            # With nothing marked, scikit-learn's counts keep the type of the weights.
            elif not (sums.any() or self._sums(False, None)[:, chosen].any()):
                sums = sums.astype(weights.dtype)
        tp, fp, fn = sums
        return Outcomes(tp, fp, fn, total - tp - fp - fn)

    def _columns(self, labels: Array) -> Array:
        if labels.dtype.kind not in "iuf" or not np.isin(labels, range(self.n_labels)).all():
            raise ArgumentError(
                f"labels= must be column numbers from 0 to {self.n_labels - 1} "
                "when the targets are indicator matrices"
            )
        return labels.astype(np.intp)

    def _sums(self, by_row: bool, weights: Array | None) -> Array:
        """TP, FP and FN, where any value but 0 marks a label."""
        sums = self._sums_of_flags(by_row, weights)
        return _sums(self._truth != 0, self._pred != 0, by_row, weights) if sums is None else sums

    def _sums_of_flags(self, by_row: bool, weights: Array | None) -> Array | None:
        """The same, or None for valid matrices with values other than 0 and 1."""
        if self._truth.dtype.kind in "biuf" and self._pred.dtype.kind in "biuf":
            with suppress(InputError):
                return _sums(self._truth, self._pred, by_row, weights)
        self.check()
        return None


def _sums(truth: Any, pred: Any, by_row: bool, weights: Array | None) -> Array:
    """TP, FP and FN of each label or row. `weights` are those of the other axis."""
    if weights is not None:
        weights = weights.astype(np.float64, copy=False)
    elif _has_packed_columns(truth) and _has_packed_columns(pred):
        truth, pred, by_row = truth.T, pred.T, not by_row
    sources = as_sets(truth, "y_true").source, as_sets(pred, "y_pred").source
    return _native.indicator_sums(*sources, by_row, weights).T


def _has_packed_columns(matrix: Any) -> bool:
    """Whether the kernel can read the transpose in place, as with a data frame of booleans."""
    return not is_sparse(matrix) and matrix.itemsize == 1 and np.isfortran(matrix)


def check_indicators(name: str, matrix: Any) -> None:
    """Require at most two distinct values, both whole. In a sparse matrix one of them is 0."""
    values, most = (matrix.data[matrix.data != 0], 1) if is_sparse(matrix) else (matrix, 2)
    kind = values.dtype.kind
    if kind == "b" or not values.size:
        return
    if kind in "iuf":
        low, high = values.min().item(), values.max().item()
        whole = float(low).is_integer() and float(high).is_integer()
        if whole and low == high:
            return
        adjacent = kind != "f" and high - low == 1
        if whole and most == 2 and (adjacent or ((values == low) | (values == high)).all()):
            return
    raise InputError(
        f"{name} has several columns but is not a matrix of 0 and 1",
        "if it holds scores, apply argmax or a threshold",
    )
