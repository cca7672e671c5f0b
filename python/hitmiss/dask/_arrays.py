"""Counts Dask arrays and Series."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hitmiss._batch import count_batch
from hitmiss._comparison import Comparison, holder
from hitmiss._counted import vet
from hitmiss._errors import InputError
from hitmiss._matrix import ConfusionMatrix
from hitmiss._options import ledger_with
from hitmiss.dask._partitions import collections, delayed, is_array, sum_partitions, sum_rows

_EXTRAS = ("sample_weight", "groups", "slices")


def count(y_true: Any, y_pred: Any, **options: Any) -> ConfusionMatrix | Comparison:
    """Count Dask arrays or Series, whose rows pair up by position.

    Parameters
    ----------
    y_true : Dask array or Series
    y_pred : Dask array or Series, or a dict of them
        A dict names several systems, and gives a `Comparison`.
    **options
        Those of `ConfusionMatrix`. `sample_weight`, `groups` and `slices` are Dask collections.

    Examples
    --------
    >>> import dask.array as da
    >>> count(da.arange(8, chunks=3) % 2, da.zeros(8, dtype=int, chunks=4)).score("accuracy")
    0.5
    """
    extras = {name: given for name in _EXTRAS if (given := options.pop(name, None)) is not None}
    ledger, preds = ledger_with(options), {"y_pred": y_pred}
    if isinstance(y_pred, Mapping):
        if not y_pred or not all(isinstance(name, str) for name in y_pred):
            raise InputError('y_pred must name each system with a str, as in {"new": p1}')
        ledger = ledger.naming(list(y_pred))
        preds = {f"y_pred[{name!r}]": values for name, values in y_pred.items()}
    inputs = collections({"y_true": y_true, **preds, **extras})
    work = partial(_count_partition, holder(ledger), list(preds))
    if all(is_array(given) and not math.isnan(given.size) for given in inputs.values()):
        blocks = {
            name: _blocks(name, given, y_true, ledger.class_axis) for name, given in inputs.items()
        }
        total = sum_partitions(work, blocks)
    else:
        total = sum_rows(work, inputs)
    return holder(vet(total._ledger))


def _count_partition(blank: Any, preds: list[str], rows: dict[str, Any]) -> Any:
    # An empty partition's dtype is a guess, and may not be one that holds labels.
    if not any(map(len, rows.values())):
        return blank
    extras = (rows.get(name) for name in _EXTRAS)
    systems = {name: rows[name] for name in preds}
    return holder(count_batch(blank._ledger, rows["y_true"], systems, *extras))


def _blocks(name: str, array: Any, truth: Any, class_axis: int | None) -> list[Any]:
    """The block of `array` for each block of `truth`. An axis of classes is never split."""
    axes: list[int | None] = list(range(min(array.ndim, truth.ndim)))
    scored = name not in _EXTRAS and array.ndim == truth.ndim + 1
    if scored and class_axis is not None and -array.ndim <= class_axis < array.ndim:
        axes.insert(class_axis % array.ndim, None)
    axes += [None] * (array.ndim - len(axes))
    axes = [None if axis and truth.shape[axis] == 1 else axis for axis in axes]
    shared = {axis: n for axis, n in zip(axes, array.shape, strict=True) if axis is not None}
    per_item = name in _EXTRAS and array.shape[0] == array.size == truth.shape[0]
    if per_item:
        axes = [0] + [None] * (array.ndim - 1)
    elif any(shared.get(axis, 1) != n for axis, n in enumerate(truth.shape)):
        raise InputError(
            f"y_true has shape {truth.shape} but {name} has shape {array.shape}",
            "give one value for each true label, or name an axis of scores with class_axis=",
        )
    grid = delayed(array.rechunk(tuple(-1 if a is None else truth.chunks[a] for a in axes)))
    return [
        grid[tuple(0 if axis is None else index[axis] for axis in axes)]
        for index in np.ndindex(truth.numblocks)
    ]
