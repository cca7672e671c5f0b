"""The outcomes of one true and one predicted label per row."""

import math
from typing import Any, NamedTuple

import numpy as np

from hitmiss._errors import InputError, RowError
from hitmiss._inputs.batches import blank_labels
from hitmiss._inputs.columns import Column, as_column
from hitmiss._inputs.options import Extras, Label, LabelRules
from hitmiss._stats.scoring import packed
from hitmiss.metrics._checks import ArgumentError, Array

_BLANK = blank_labels(LabelRules())
_DEFAULTS = packed()
_REMEDY = (
    "give only whole numbers or only text, with none missing, and turn any scores into labels first"
)
_NAN = np.array([math.nan])


class Outcomes(NamedTuple):
    """One value for each class, or for each row."""

    tp: Array
    fp: Array
    fn: Array
    tn: Array


def check_weights(weights: Array) -> float:
    """Refuse weights that are not finite or are all zero, and return the lowest."""
    low, high = float(weights.min()), float(weights.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        row = np.isfinite(weights).argmin()
        raise InputError(f"sample_weight, row {row}: {weights[row]} is not a finite weight")
    if low == high == 0:
        raise InputError("sample_weight is 0 in every row", "give some row a weight")
    return low


class Tally:
    """The counts of one true and one predicted label per row."""

    def __init__(
        self,
        truth: Array | Column,
        pred: Array | Column,
        weights: Array | None,
        names: tuple[str, str],
    ) -> None:
        self.weights = weights
        self.n_rows: int = truth.shape[0]
        self._given = truth, pred
        true_source, pred_sources = _source(truth), [_source(pred)]
        gains, losses = weights, None
        # The kernels take no negative weights, so those are counted apart and subtracted.
        if weights is not None and check_weights(weights) < 0:
            signed = weights.astype(np.float64, copy=False)
            gains, losses = np.maximum(signed, 0), np.maximum(-signed, 0)
        elif weights is not None:
            gains = _source(weights)
        self._losses = None
        try:
            self._view = _BLANK.count(true_source, pred_sources, Extras(gains)).view()
            if losses is not None:
                self._losses = _BLANK.count(true_source, pred_sources, Extras(losses)).view()
        except RowError as error:
            argument, _, row, problem = error.args
            if argument == "sample_weight":
                raise InputError(error._message) from None
            # The kernels' remedies name options that these functions lack.
            place = f"{names[argument == 'y_pred']}, row {row}"
            raise ArgumentError(problem._replace(remedy=_REMEDY).at(place)) from None

    @property
    def n_labels(self) -> int:
        return self._view.n_labels

    def labels(self) -> tuple[Label, ...]:
        return self._view.labels()

    def typed_labels(self) -> Any:
        """The labels in the type of the input, which decides whether 1 prints as 1.0 or True."""
        truth, pred = self._given
        if isinstance(truth, Column) or isinstance(pred, Column) or truth.dtype.kind in "OU":
            return self.labels()
        dtype = truth.dtype if self.in_truth().all() else np.result_type(truth, pred)
        return np.array(self.labels(), dtype)

    def in_truth(self) -> Array:
        """Which labels are true of some row, whatever its weight."""
        tp, _, fn, _ = self._view.row_outcomes()
        return (tp + fn) > 0

    def score(self, metric: str) -> float | None:
        """The kernels' score, unless negative weights put it outside their definitions."""
        return self._view.score(metric, _DEFAULTS) if self._losses is None else None

    def ratios(self, metric: str, labels: Array | None, *, pooled: bool) -> Array | None:
        """The kernels' score of each label or of their pool, with NaN for 0/0, if they have it."""
        if self._losses is not None or (pooled and labels is not None):
            return None
        if pooled:
            return np.array([self._view.score(f"{metric}_micro", _DEFAULTS)])
        each = self._view.per_class(metric, math.nan)
        # An extra last value serves the labels that never occur.
        return each if labels is None else np.concatenate((each, _NAN))[self._positions(labels)]

    def outcomes(self, labels: Array | None = None, samplewise: bool = False) -> Outcomes:
        if samplewise:
            raise InputError(
                "average='samples' and samplewise=True need indicator matrices, but there is one "
                "label per row",
                "choose another average",
            )
        four: list[Array]
        if self.weights is None:
            four = self._view.row_outcomes()
            # scikit-learn's counts are floats when no row is right, and its report shows it.
            if not np.count_nonzero(four[0]):
                four = self._view.mass_outcomes()
        else:
            four = self._view.mass_outcomes()
            if self._losses is not None:
                four = list(np.subtract(four, self._losses.mass_outcomes()))
        if labels is None:
            return Outcomes(*four)
        # An extra last column serves the labels that never occur.
        table = np.zeros((4, self.n_labels + 1), four[0].dtype)
        table[:, :-1] = four
        table[3, -1] = table[:, 0].sum()
        return Outcomes(*table[:, self._positions(labels)])

    def _positions(self, labels: Array) -> list[int]:
        found, wanted = self.labels(), labels.tolist()
        if wanted and isinstance(wanted[0], str) != isinstance(found[0], str):
            found, wanted = tuple(map(str, found)), list(map(str, wanted))
        position = {label: index for index, label in enumerate(found)}
        return [position.get(label, -1) for label in wanted]

    def cells(self, labels: Array | None) -> tuple[Array, Array, Array]:
        """Rows, columns and amounts of the matrix over `labels`. A cell may occur twice."""
        rows, columns, amounts = self._view.cells()
        if self._losses is not None:
            more_rows, more_columns, lost = self._losses.cells()
            rows, columns = np.append(rows, more_rows), np.append(columns, more_columns)
            amounts = np.append(amounts, -lost)
        if labels is None:
            return rows, columns, amounts
        position = {label: index for index, label in enumerate(labels.tolist())}
        moved = np.array([position.get(label, -1) for label in self.labels()])
        if not (moved[self.in_truth()] >= 0).any():
            raise InputError(
                "none of labels= occurs in the truth", "include at least one that does"
            )
        rows, columns = moved[rows], moved[columns]
        kept = (rows >= 0) & (columns >= 0)
        return rows[kept], columns[kept], amounts[kept]


def _source(values: Array | Column) -> Any:
    if isinstance(values, Column):
        return values.source
    return values if values.dtype.kind != "f" else as_column(values, "").source
