"""Reads the truth, the scores and the weights for the functions that take scores."""

from typing import Any

import numpy as np

from hitmiss._errors import InputError, warn
from hitmiss.metrics._checks import Array, as_array, invalid, is_real, read_labels
from hitmiss.metrics._targets import read_weights


def flat(values: Array, dtype: Any) -> Array:
    """The values as the kernels take them, with no copy if they already are."""
    return np.require(values, dtype, ("C", "A")).reshape(-1)


def _read_table(name: str, values: Any) -> Array:
    array = as_array(name, values)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} has shape {array.shape}", "give one or more rows of values")
    return array[:, 0] if array.shape[1:] == (1,) else array


def read_numbers(name: str, values: Any) -> Array:
    """A number for each row, or several columns of them."""
    array = _read_table(name, values)
    if array.dtype.kind == "O":
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{name} holds more than numbers", "convert or drop those") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}", "give numbers")
    return array


def require(name: str, values: Array, is_right: Array, wanted: str) -> None:
    """Name the first value that is not right, if there is one."""
    if not is_right.all():
        at = np.unravel_index(is_right.argmin(), is_right.shape)
        raise InputError(
            f"{name}, row {at[0]}: {values[at]} is not {wanted}", "correct it, or drop that row"
        )


def read_rows(
    y_true: Any, y_score: Any, sample_weight: Any, name: str = "y_score"
) -> tuple[Array, Array, Array | None]:
    """Labels or a matrix of bools, scores whose values are not yet checked, and weights."""
    truth, scores = _read_table("y_true", y_true), read_numbers(name, y_score)
    if len(truth) != len(scores) or (truth.ndim == 2 and truth.shape != scores.shape):
        raise InputError(
            f"y_true has shape {truth.shape} but {name} has shape {scores.shape}",
            "give the scores of each row",
        )
    if truth.dtype.kind == "f":
        require("y_true", truth, np.isfinite(truth) & (truth == np.floor(truth)), "a label")
    elif truth.dtype.kind == "O" and set(map(type, truth.flat)) <= {str, np.str_}:
        truth = truth.astype(str)
    elif truth.dtype.kind not in "biuUT":
        raise InputError(
            f"y_true holds values of type {truth.dtype}",
            "drop any missing ones, and convert the rest with astype(int) or astype(str)",
        )
    if truth.ndim == 2:
        marks = truth == 1
        require("y_true", truth, marks | (truth == 0) | (truth == -1), "0 or 1")
        truth = marks
    if sample_weight is None:
        return truth, scores, None
    weights = flat(read_weights(_read_table("sample_weight", sample_weight), len(truth)), float)
    require("sample_weight", weights, np.isfinite(weights), "a finite number")
    if not weights.any():
        raise InputError("every sample_weight is 0", "give some row a weight")
    return truth, scores, weights


def read_ranked(y_true: Any, y_score: Any, sample_weight: Any) -> tuple[Array, Array, Array | None]:
    """The same, with scores that are known to be finite."""
    truth, scores, weights = read_rows(y_true, y_score, sample_weight)
    require("y_score", scores, np.isfinite(scores), "a finite number")
    return truth, scores, weights


def classes_of(truth: Array) -> Array:
    """The distinct labels, sorted."""
    if truth.dtype.kind in "biu":
        low, high = truth.min(), truth.max()
        if int(high) - int(low) < 2:
            return np.unique([low, high])
    return np.unique(truth)


def check_pos_label(pos_label: Any) -> None:
    if not (is_real(pos_label) or isinstance(pos_label, (str, np.bool_))):
        raise invalid("pos_label", pos_label, "a number, a bool or text")


def positives(truth: Array, classes: Array, pos_label: Any) -> Array:
    """Which rows are of the positive class. That is 1 by default, if the other is 0 or -1."""
    if pos_label is None:
        if not any(set(classes.tolist()) <= {other, 1} for other in (0, -1)):
            raise InputError("y_true is not 0 and 1, or -1 and 1", "name a class with pos_label=")
        pos_label = 1
    check_pos_label(pos_label)
    return np.asarray(truth == pos_label)


def columns_of(truth: Array, width: int, labels: Any, *, any_order: bool = False) -> Array:
    """The column of each row's class, where the columns are the classes in sorted order."""
    classes = present = classes_of(truth)
    if (given := read_labels(labels)) is not None:
        classes = np.unique(given)
        if not np.array_equal(classes, given):
            fault = "labels= is not sorted, or repeats a label"
            if not any_order:
                raise InputError(fault, "sort it, and the columns of the scores with it")
            warn(f"{fault}; the columns are taken to be in sorted order", UserWarning)
        if unknown := set(present.tolist()) - set(classes.tolist()):
            raise InputError(f"y_true has {min(unknown)!r} but labels= does not", "add it there")
    if len(classes) != width:
        raise InputError(
            f"the scores are for {width:,} classes, but"
            f" {'y_true' if labels is None else 'labels='} has {len(classes):,}",
            "give a column for each class, and name them all with labels=",
        )
    return np.searchsorted(classes, truth)


def one_hot(columns: Array, width: int) -> Array:
    return np.asarray(columns[:, None] == np.arange(width))
