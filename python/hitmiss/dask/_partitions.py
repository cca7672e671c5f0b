"""Lines up the partitions of Dask collections, and adds up what each gives."""

import itertools
import operator
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

from hitmiss._base.extras import require
from hitmiss._errors import InputError, placed
from hitmiss.dask._shuffles import check_shuffles

_Work = Callable[[dict[str, Any]], Any]

_FAN_IN = 8


def collections(inputs: dict[str, Any]) -> dict[str, Any]:
    require("dask", "dask")
    for name, given in inputs.items():
        if not hasattr(given, "to_delayed") or getattr(given, "ndim", 1) == 0:
            kind = "None" if given is None else f"a {type(given).__name__}"
            raise InputError(f"{name} is {kind}", "give a Dask array or Series, one value per row")
    check_shuffles(inputs, has_array=any(map(is_array, inputs.values())))
    return inputs


def is_array(collection: Any) -> bool:
    return hasattr(collection, "rechunk")


def delayed(collection: Any) -> Any:
    # Optimised apart, two columns of one shuffled frame could come in different orders.
    return collection.to_delayed(optimize_graph=False)


class _UnalignedError(InputError):
    """Partitions with the same number hold different numbers of rows."""


def sum_rows(work: _Work, inputs: dict[str, Any]) -> Any:
    """Add up `work` over collections whose partitions' lengths are not known."""
    parts = {name: _row_partitions(given) for name, given in inputs.items()}
    # Columns of one frame line up, and measuring them would compute everything twice.
    if len(set(map(len, parts.values()))) == 1:
        with suppress(_UnalignedError):
            return sum_partitions(partial(_if_aligned, work), parts)
    return sum_partitions(work, _recut(parts))


def _row_partitions(collection: Any) -> list[Any]:
    if not is_array(collection):
        return list(delayed(collection))
    return list(delayed(collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))).flat)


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
                f"{first} has {starts[first][-1]:,} rows but {name} has {starts[name][-1]:,}",
                "give one value per row",
            )

    def piece(name: str, start: int, stop: int) -> Any:
        index = min(bisect_right(starts[name], start), len(parts[name])) - 1
        offset = starts[name][index]
        return dask.delayed(_cut)(parts[name][index], start - offset, stop - offset)

    spans = list(itertools.pairwise(sorted(set().union(*starts.values())))) or [(0, 0)]
    return {name: [piece(name, *span) for span in spans] for name in parts}


def _cut(rows: Any, start: int, stop: int) -> Any:
    return getattr(rows, "iloc", rows)[start:stop]


def sum_partitions(work: _Work, parts: dict[str, list[Any]]) -> Any:
    task = require("dask", "dask").delayed(partial(_run, work, list(parts)))
    tasks = [task(i, *columns) for i, columns in enumerate(zip(*parts.values(), strict=True))]
    return reduce_tree(tasks, add_up)


def _run(work: _Work, names: list[str], index: int, *columns: Any) -> Any:
    try:
        return work(dict(zip(names, columns, strict=True)))
    except InputError as error:
        raise placed(error, f"partition {index}") from None


def reduce_tree(tasks: list[Any], add: Callable[..., Any]) -> Any:
    """Only the root's result reaches the client."""
    merge = require("dask", "dask").delayed(add)
    while len(tasks) > 1:
        tasks = [merge(*tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    return tasks[0].compute()


def add_up(*parts: Any) -> Any:
    # Never in place: a task may be run again with the same inputs after a worker is lost.
    return reduce(operator.add, parts)
