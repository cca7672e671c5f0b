"""Reads counts that were made elsewhere."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError, RowError
from hitmiss._inputs.batches import blank_labels
from hitmiss._inputs.columns import as_column
from hitmiss._inputs.encodings import Coded
from hitmiss._inputs.options import Extras, Label, LabelRules, declared_labels


def state_from_counts(
    counts: Any, labels: Iterable[Label] | None, transposed: bool
) -> _native.LabelState:
    labels = None if labels is None else declared_labels(labels)
    if isinstance(counts, Mapping):
        names, places, amounts = _from_mapping(counts)
    else:
        labels = _frame_labels(counts) if labels is None else labels
        names, places, amounts = _from_square(counts, labels)
    # A class with no rows keeps its place only by being declared.
    if labels is None and len(np.unique(places[:, amounts > 0])) < len(names):
        labels = [name for name in names if name is not None]
        labels.sort(key=lambda name: (isinstance(name, str), name))
    codes = np.ascontiguousarray(places[::-1] if transposed else places, np.uint32)
    truths, preds = (Coded(own, as_column(names, "counts").source) for own in codes)
    # The labels of a matrix with missing predictions end in None.
    declared = None if labels is None else [name for name in labels if name is not None]
    blank = blank_labels(LabelRules(labels=declared, missing="wrong" if None in names else "error"))
    try:
        return blank.count_aggregated(truths, [preds], amounts, None, Extras())
    except RowError as error:
        raise InputError(error.args[-1]) from None


_Cells = tuple[list[Label], np.ndarray[Any, Any], np.ndarray[Any, Any]]


def _from_mapping(counts: Mapping[Any, Any]) -> _Cells:
    for key, count in counts.items():
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"counts has the key {key!r}", "each key must be a (true, pred) pair")
        if not isinstance(count, int) and np.ndim(count):
            raise InputError(
                f"counts has several values for {key!r}", "give one count for each pair"
            )
    positions: dict[Label, int] = {}
    places = [[positions.setdefault(label, len(positions)) for label in key] for key in counts]
    amounts = _whole_counts(list(counts.values()))
    return list(positions), np.array(places, np.uint32).reshape(-1, 2).T, amounts


def _from_square(counts: Any, labels: list[Label] | None) -> _Cells:
    square = _whole_counts(counts)
    if square.ndim != 2 or square.shape[0] != square.shape[1]:
        raise InputError(f"counts has shape {square.shape}", "give a square matrix or a dict")
    names = list(range(len(square))) if labels is None else labels
    if len(names) != len(square):
        raise InputError(
            f"counts has {len(square)} classes but labels= lists {len(names)}", "list one for each"
        )
    places = np.nonzero(square)
    return names, np.array(places), square[places]


def _frame_labels(counts: Any) -> list[Label] | None:
    """The labels of a table such as ``pandas.crosstab`` makes."""
    if not (hasattr(counts, "index") and hasattr(counts, "columns")):
        return None
    if list(counts.index) != list(counts.columns):
        raise InputError(
            "the rows and columns of counts have different labels",
            "reindex them alike, or name the classes with labels=",
        )
    return list(counts.index)


def _whole_counts(counts: Any) -> np.ndarray[Any, Any]:
    try:
        array = np.asarray(counts)
        if array.dtype.kind not in "biu":
            array = array.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError("counts must be a square matrix of whole numbers, or a dict") from None
    wrong = array < 0
    if array.dtype.kind == "f":
        wrong |= ~(array < 2.0**63) | (array != np.floor(array))
    if wrong.any():
        raise InputError(
            f"counts holds {array[wrong][0]} at {np.argwhere(wrong)[0].tolist()}",
            "a count is a whole number of rows, 0 or more. For weighted rows, count them with "
            "sample_weight=",
        )
    return array.astype(np.uint64)
