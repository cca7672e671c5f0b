"""Counts Dask arrays and Series."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hitmiss._errors import InputError
from hitmiss._inputs.options import Extras
from hitmiss._tasks.comparison import holder
from hitmiss._tasks.counted import system_names
from hitmiss._tasks.registry import task_named
from hitmiss.dask._partitions import collections, delayed, is_array, sum_partitions, sum_rows


def count(y_true: Any, y_pred: Any, *, task: str = "labels", **options: Any) -> Any:
    """Count Dask arrays or Series, whose rows pair up by position.

    Parameters
    ----------
    y_true : Dask array or Series
    y_pred : Dask array or Series, or a dict of them
        A dict names several systems, and gives a `Comparison`.
    task : str
        The kind of evaluation. "labels" gives a `ConfusionMatrix`.
    **options
        Those of the task's class. `sample_weight`, `frequency`, `groups` and `slices` are Dask
        collections.

    Examples
    --------
    >>> import dask.array as da
    >>> count(da.arange(8, chunks=3) % 2, da.zeros(8, dtype=int, chunks=4)).score("accuracy")
    0.5
    """
    chosen, extras = task_named(task), Extras.taken_from(options)
    chosen.check_truth(y_true=y_true)
    blank, preds = chosen.blank(options), {"y_pred": y_pred}
    if isinstance(y_pred, Mapping):
        blank = blank.naming(system_names(y_pred, "y_pred"))
        preds = {f"y_pred[{name!r}]": values for name, values in y_pred.items()}
    truth = {"y_true": y_true} if chosen.has_truth else {}
    inputs = collections({**truth, **preds, **extras.given()})
    work = partial(_count_partition, holder(blank), list(preds))
    if chosen.elementwise and all(is_array(a) and not math.isnan(a.size) for a in inputs.values()):
        axis = options.get("class_axis")
        blocks = {name: _blocks(name, given, y_true, axis) for name, given in inputs.items()}
        state = sum_partitions(work, blocks)._state
    else:
        state = sum_rows(work, inputs)._state
    chosen.validate(state)
    return holder(state)


def _count_partition(blank: Any, preds: list[str], rows: dict[str, Any]) -> Any:
    # An empty partition's dtype is a guess, and may not be one that holds labels.
    if not any(map(len, rows.values())):
        return blank
    systems, extras = {name: rows[name] for name in preds}, Extras.taken_from(dict(rows))
    return holder(blank._task.count(blank._state, rows.get("y_true"), systems, extras))


def _blocks(name: str, array: Any, truth: Any, class_axis: int | None) -> list[Any]:
    """The block of `array` for each block of `truth`. An axis of classes is never split."""
    axes: list[int | None] = list(range(min(array.ndim, truth.ndim)))
    scored = name not in Extras._fields and array.ndim == truth.ndim + 1
    if scored and class_axis is not None and -array.ndim <= class_axis < array.ndim:
        axes.insert(class_axis % array.ndim, None)
    axes += [None] * (array.ndim - len(axes))
    axes = [None if axis and truth.shape[axis] == 1 else axis for axis in axes]
    shared = {axis: n for axis, n in zip(axes, array.shape, strict=True) if axis is not None}
    per_item = name in Extras._fields and array.shape[0] == array.size == truth.shape[0]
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
