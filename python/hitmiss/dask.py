"""Count and fit on a Dask cluster. Each partition is tallied where it is, and the tallies add."""

from __future__ import annotations

import itertools
import math
import operator
import os
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hitmiss import _files, _native
from hitmiss._batch import count_batch
from hitmiss._comparison import Comparison
from hitmiss._counted import vet
from hitmiss._errors import InputError
from hitmiss._extras import require
from hitmiss._matrix import ConfusionMatrix
from hitmiss._options import ColumnName, Paths, blank_ledger
from hitmiss._sources import Shard, read_options

if TYPE_CHECKING:
    from hitmiss.text import NaiveBayes, UnigramModel

__all__ = ["count", "count_files", "fit"]

_Model = TypeVar("_Model", bound="UnigramModel | NaiveBayes")
_Work = Callable[[dict[str, Any]], Any]

_FAN_IN = 8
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
    ledger, preds = blank_ledger(**options), {"y_pred": y_pred}
    if isinstance(y_pred, Mapping):
        if not y_pred or not all(isinstance(name, str) for name in y_pred):
            raise InputError('y_pred must name each system with a str, as in {"new": p1}')
        ledger = ledger.naming(list(y_pred))
        preds = {f"y_pred[{name!r}]": values for name, values in y_pred.items()}
    inputs = _collections({"y_true": y_true, **preds, **extras})
    work = partial(_count_partition, _holder(ledger), list(preds))
    if all(_is_array(given) and not math.isnan(given.size) for given in inputs.values()):
        blocks = {
            name: _blocks(name, given, y_true, ledger.class_axis) for name, given in inputs.items()
        }
        total = _sum_partitions(work, blocks)
    else:
        total = _sum_rows(work, inputs)
    return _holder(vet(total._ledger))


def count_files(
    paths: Paths,
    *,
    true: ColumnName | None = None,
    pred: ColumnName | Sequence[ColumnName] | None = None,
    input_format: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str | None = None,
    **options: Any,
) -> ConfusionMatrix | Comparison:
    """Count the shards of one table, each in its own task.

    Parameters
    ----------
    paths : path or list of paths
        Files, globs or folders, which the client and every worker must see at the same place.
    pred : column or list of columns, optional
        A list gives a `Comparison`.
    true, input_format, delimiter, header, skip_rows, encoding, **options
        As for ``ConfusionMatrix.from_files``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "0.csv").write_text("label,pred\\ncat,cat\\n")
    ...     _ = pathlib.Path(folder, "1.csv").write_text("label,pred\\ndog,cat\\n")
    ...     count_files(folder).score("accuracy")
    0.5
    """
    dask = require("dask", "dask")
    if isinstance(paths, Mapping) or options.keys() & {"true_file", "id", "true_id"}:
        raise InputError(
            "shards are counted apart, so each must hold its own truth and predictions; "
            "to pair the rows of several tables, use from_files"
        )
    named = {"true": true} | {name: options.pop(name, None) for name in _EXTRAS}
    columns = [c if c is None else _files.column(f"{key}=", c) for key, c in named.items()]
    ledger = blank_ledger(**options, from_file=True)
    preds: list[Any] = [] if pred is None else [pred]
    if isinstance(pred, list | tuple):
        if not pred:
            raise InputError("pred= must list a column for each system")
        ledger, preds = ledger.naming([]), list(pred)
    chosen = [_files.column("pred=", name) for name in preds]
    dialect = (input_format, delimiter, header, skip_rows, encoding)
    read_options(*dialect)
    task = dask.delayed(partial(_count_shard, _holder(ledger), chosen, columns, dialect))
    tasks = []
    for shard in _files.filled_shards(paths, input_format):
        if shard.path is None or shard.size is None:
            raise InputError(f"{shard.name} is a stream, which no worker can open; give files")
        tasks.append(task(Shard(os.path.abspath(shard.path), shard.size, input_format)))
    total, read, warnings = _tree(tasks, _add_fields)
    if not total._ledger.size[0]:
        raise InputError("no shard has any rows; check that they were written to the end")
    _files.warn_of(warnings)
    names = {key: dict.fromkeys(name for k, name in read if k == key) for key, _ in read}
    for key, given in (("true", true), ("pred", pred)):
        if given is None and len(names.get(key, ())) > 1:
            found = " and ".join(map(repr, names[key]))
            raise InputError(f"the shards differ in their columns, {found}; choose with {key}=")
    counted = _holder(vet(total._ledger))
    if ledger.is_comparison:
        names.pop("pred", None)
    counted._columns = {key: ", ".join(distinct) for key, distinct in names.items()}
    return counted


def fit(model: _Model, docs: Any, y: Any = None) -> _Model:
    """Fit a model that learns by counting, as its ``fit`` would, and return it.

    Parameters
    ----------
    model : UnigramModel or NaiveBayes
    docs : Dask Series, array or bag
    y : Dask Series, array or bag, optional
        Each document's class, for `NaiveBayes`.

    Examples
    --------
    >>> import dask.array as da, numpy as np
    >>> from hitmiss.text import NaiveBayes
    >>> docs = da.from_array(np.array(["good fun", "bad mess"]), chunks=1)
    >>> fit(NaiveBayes(), docs, da.arange(2)).predict(["a mess"]).tolist()
    [1]
    """
    from hitmiss.text import NaiveBayes, UnigramModel

    if not isinstance(model, UnigramModel | NaiveBayes):
        raise InputError(
            f"model is a {type(model).__name__}; give a UnigramModel or a NaiveBayes, "
            "whose counts add up"
        )
    model._check_parameters()
    inputs = _collections({"docs": docs} | ({"y": y} if isinstance(model, NaiveBayes) else {}))
    total = _sum_rows(partial(_fit_partition, type(model), model.get_params(deep=False)), inputs)
    if total._learned is None:
        raise InputError("the documents have no tokens to learn from; check them and the tokenizer")
    # Making the table refuses what fit refuses, while the model is still as it was.
    table = total._table
    model._adopt(total._learned)
    model._table = table
    return model


def _holder(ledger: _native.Ledger) -> ConfusionMatrix | Comparison:
    return (Comparison if ledger.is_comparison else ConfusionMatrix)._holding(ledger)


def _count_partition(blank: Any, preds: list[str], rows: dict[str, Any]) -> Any:
    # An empty partition's dtype is a guess, and may not be one that holds labels.
    if not any(map(len, rows.values())):
        return blank
    extras = (rows.get(name) for name in _EXTRAS)
    systems = {name: rows[name] for name in preds}
    return _holder(count_batch(blank._ledger, rows["y_true"], systems, *extras))


def _count_shard(
    blank: Any, preds: list[ColumnName], columns: list[Any], dialect: Any, shard: Shard
) -> tuple[Any, ...]:
    """The warnings are returned, since nobody would see them on a worker."""
    how, no_ids = read_options(*dialect), [None, None]
    try:
        ledger, read, warnings = _native.count_files(
            blank._ledger, [[shard]], None, preds, columns + no_ids, how, _native.Progress()
        )
    except InputError as error:
        # A table needs rows, but one of its shards does not.
        if not str(error).startswith(f"{shard.name} has a header and no rows"):
            raise
        return blank, [], []
    return _holder(ledger), read, warnings


def _fit_partition(kind: Any, parameters: dict[str, Any], rows: dict[str, Any]) -> Any:
    model = kind(**parameters)
    if not len(rows["docs"]):
        return model
    counts = model.partial_fit(*rows.values())._learned
    # Documents without tokens still count towards their classes' priors.
    return model if "y" in rows or counts.n_cells() else kind(**parameters)


def _collections(inputs: dict[str, Any]) -> dict[str, Any]:
    require("dask", "dask")
    for name, given in inputs.items():
        if not hasattr(given, "to_delayed") or getattr(given, "ndim", 1) == 0:
            kind = "None" if given is None else f"a {type(given).__name__}"
            raise InputError(f"{name} is {kind}; give a Dask array or Series, one value per row")
    return inputs


def _is_array(collection: Any) -> bool:
    return hasattr(collection, "rechunk")


def _delayed(collection: Any) -> Any:
    # Optimised apart, two columns of one shuffled frame could come in different orders.
    return collection.to_delayed(optimize_graph=False)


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
            f"y_true has shape {truth.shape} but {name} has shape {array.shape}; "
            "give one value for each true label, or name an axis of scores with class_axis="
        )
    grid = _delayed(array.rechunk(tuple(-1 if a is None else truth.chunks[a] for a in axes)))
    return [
        grid[tuple(0 if axis is None else index[axis] for axis in axes)]
        for index in np.ndindex(truth.numblocks)
    ]


class _UnalignedError(InputError):
    """Partitions with the same number hold different numbers of rows."""


def _sum_rows(work: _Work, inputs: dict[str, Any]) -> Any:
    """Add up `work` over collections whose partitions' lengths are not known."""
    parts = {name: _row_partitions(given) for name, given in inputs.items()}
    # Columns of one frame line up, and measuring them would compute everything twice.
    if len(set(map(len, parts.values()))) == 1:
        try:
            return _sum_partitions(partial(_if_aligned, work), parts)
        except _UnalignedError:
            pass
    return _sum_partitions(work, _recut(parts))


def _row_partitions(collection: Any) -> list[Any]:
    if not _is_array(collection):
        return list(_delayed(collection))
    return list(_delayed(collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))).flat)


def _if_aligned(work: _Work, rows: dict[str, Any]) -> Any:
    if len(set(map(len, rows.values()))) > 1:
        raise _UnalignedError("the partitions differ in length, and will be cut again")
    return work(rows)


def _recut(parts: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Cut every collection wherever one of them has a boundary."""
    dask = require("dask", "dask")
    (lengths,) = dask.compute({name: list(map(dask.delayed(len), p)) for name, p in parts.items()})
    starts = {name: [0, *itertools.accumulate(sizes)] for name, sizes in lengths.items()}
    first, *others = starts
    for name in others:
        if starts[name][-1] != starts[first][-1]:
            raise InputError(
                f"{first} has {starts[first][-1]:,} rows but {name} has {starts[name][-1]:,}; "
                "give one value per row"
            )

    def piece(name: str, start: int, stop: int) -> Any:
        index = min(bisect_right(starts[name], start), len(parts[name])) - 1
        offset = starts[name][index]
        return dask.delayed(_cut)(parts[name][index], start - offset, stop - offset)

    spans = list(itertools.pairwise(sorted(set().union(*starts.values())))) or [(0, 0)]
    return {name: [piece(name, *span) for span in spans] for name in parts}


def _cut(rows: Any, start: int, stop: int) -> Any:
    return getattr(rows, "iloc", rows)[start:stop]


def _sum_partitions(work: _Work, parts: dict[str, list[Any]]) -> Any:
    task = require("dask", "dask").delayed(partial(_run, work, list(parts)))
    tasks = [task(i, *columns) for i, columns in enumerate(zip(*parts.values(), strict=True))]
    return _tree(tasks, _add)


def _run(work: _Work, names: list[str], index: int, *columns: Any) -> Any:
    try:
        return work(dict(zip(names, columns, strict=True)))
    except InputError as error:
        raise type(error)(f"partition {index}: {error}") from None


def _tree(tasks: list[Any], add: Callable[..., Any]) -> Any:
    """Only the root's result reaches the client."""
    merge = require("dask", "dask").delayed(add)
    while len(tasks) > 1:
        tasks = [merge(*tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    return tasks[0].compute()


def _add(*parts: Any) -> Any:
    # Never in place: a task may be run again with the same inputs after a worker is lost.
    return reduce(operator.add, parts)


def _add_fields(*parts: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(_add, *parts))
