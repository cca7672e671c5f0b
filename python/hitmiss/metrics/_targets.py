"""Reads the truth, the prediction and the weights by scikit-learn's rules."""

from typing import Any

import numpy as np

from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column, as_column, stretches
from hitmiss.metrics._checks import ArgumentError, Array, as_array, check_array_like, is_sparse
from hitmiss.metrics._counts import Tally
from hitmiss.metrics._indicators import Indicators, check_indicators

_NAMES = ("y_true", "y_pred")


def read_targets(
    y_true: Any, y_pred: Any, sample_weight: Any, names: tuple[str, str] = _NAMES
) -> Tally | Indicators:
    """The counts of one label per row, or a pair of indicator matrices."""
    truth, pred = _read(names[0], y_true), _read(names[1], y_pred)
    if truth.shape != pred.shape:
        for name, values in zip(names, (truth, pred), strict=True):
            if len(values.shape) == 2:
                check_indicators(name, values)
        remedy = "give one prediction per row"
        if len(truth.shape) != len(pred.shape):
            remedy = "give labels for both (argmax turns columns into labels), or matrices for both"
        raise InputError(
            f"{names[0]} has shape {truth.shape} but {names[1]} has shape {pred.shape}", remedy
        )
    if not truth.shape[0]:
        raise InputError(f"{names[0]} is empty", "give at least one row")
    weights = None if sample_weight is None else read_weights(sample_weight, truth.shape[0])
    if len(truth.shape) == 2:
        return Indicators(truth, pred, weights, names)
    if _is_text(truth) != _is_text(pred):
        raise InputError(
            f"one of {names[0]} and {names[1]} holds text and the other numbers",
            "convert one of them",
        )
    return Tally(truth, pred, weights, names)


def read_tally(
    y_true: Any, y_pred: Any, sample_weight: Any, names: tuple[str, str] = _NAMES
) -> Tally:
    """The same, for the functions that have no multilabel form."""
    check_array_like(names[0], y_true)
    check_array_like(names[1], y_pred)
    targets = read_targets(y_true, y_pred, sample_weight, names)
    if isinstance(targets, Indicators):
        targets.check()
        raise ArgumentError(
            f"{names[0]} is an indicator matrix, but this function takes one label per row",
            "if it is one-hot, give its argmax(axis=1)",
        )
    return targets


def _is_text(labels: Array | Column) -> bool:
    return isinstance(labels, Column) or labels.dtype.kind in "OUT"


def _read(name: str, values: Any) -> Any:
    """A flat array, a column of text, or a matrix whose values are not yet checked."""
    if type(values) is not np.ndarray:
        if is_sparse(values):
            if len(values.shape) != 2 or values.shape[1] < 2:
                raise ArgumentError(f"{name} is sparse with one column", "give a dense array")
            return values.tocsr()
        if _is_text_column(values):
            return as_column(values, name)
        values = as_array(name, values)
    if values.ndim == 2 and values.shape[1] > 1:
        return values
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ArgumentError(
            f"{name} has shape {values.shape}", "give one label per row, or an indicator matrix"
        )
    kind = values.dtype.kind
    if kind in "biufU" or not values.size:
        return values
    if kind == "T":
        return as_column(values, name)
    if kind == "O" and isinstance(values[0], str):
        return values
    raise ArgumentError(
        f"{name} holds values of type {values.dtype}",
        "convert them with astype(int) or astype(str)",
    )


def _is_text_column(values: Any) -> bool:
    """Whether this is a list or Series of text, which is read much faster in place."""
    if isinstance(values, list):
        kinds = (set(map(type, values[some])) for some in stretches(len(values)))
        return bool(values) and type(values[0]) is str and all(kind == {str} for kind in kinds)
    is_series = hasattr(values, "to_list") and len(getattr(values, "shape", ())) == 1
    return is_series and type(next(iter(values[:1]), None)) is str


def read_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = as_array("sample_weight", sample_weight)
    if weights.shape != (n_rows,):
        raise InputError(
            f"there are {n_rows:,} rows but sample_weight has shape {weights.shape}",
            "give one weight per row",
        )
    if weights.dtype.kind == "O":
        try:
            weights = weights.astype(np.float64)
        except (TypeError, ValueError):
            raise ArgumentError("sample_weight must hold only numbers") from None
    if weights.dtype.kind not in "biuf":
        raise ArgumentError(f"sample_weight holds values of type {weights.dtype}", "give numbers")
    return weights
