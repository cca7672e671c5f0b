"""Reads `.npy` files a window at a time, and never unpickles."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hitmiss._errors import InputError, option
from hitmiss._inputs.columns import Column, as_column
from hitmiss._inputs.lists import as_sentences, as_sets
from hitmiss._inputs.sources.table import PEEKED, Batch, Table, as_text

_BATCH_BYTES = 4 << 20
_MOST_COLUMNS = 1 << 16
_LISTS: dict[str, Callable[[Any, str], Column]] = {"sets": as_sets, "sentences": as_sentences}


class Npy(Table):
    format = "npy"

    def __init__(self, name: str, path: str, holds: str) -> None:
        self.name, self._path = name, path
        #: Describes the columns that have several values in a row, if the task reads lists.
        self._as_lists = _LISTS.get(holds)
        try:
            # Only to read the header. Touching the values of a file that was cut ends the process.
            array = np.lib.format.open_memmap(path, mode="r")
        except ValueError as error:
            if "Python objects" not in str(error):
                raise
            raise InputError(
                "it holds pickled objects, which could run code if they were loaded",
                "save array.astype(str) instead",
            ) from None
        if (after := os.path.getsize(path) - array.offset - array.nbytes) > 0:
            raise InputError(
                f"{after:,} bytes follow the array, as when np.save writes to one file twice",
                "save each array in a file of its own, or join them with np.concatenate first",
            )
        self._shape, self._dtype, self._offset = array.shape, array.dtype, array.offset
        self._by_column = not array.flags.c_contiguous
        self._row_bytes = max(1, array[:1].nbytes) if array.ndim else 1
        fields = array.dtype.names
        most_axes = 1 if fields else 3 if self._as_lists else 2
        if not 1 <= array.ndim <= most_axes or 0 in array.shape[1:]:
            raise InputError(
                f"the array has shape {array.shape}",
                "save one label per row with array.ravel(), or scores with array.reshape(-1, "
                "classes)",
            )
        self.named = bool(fields)
        is_table = array.ndim == 2 and array.dtype.kind != "f" and not self._as_lists
        width = array.shape[1] if is_table else 1
        if width > _MOST_COLUMNS:
            raise InputError(
                f"the array has shape {array.shape}, too wide for a table",
                "save array.T or array.ravel()",
            )
        self.columns = list(fields or map(str, range(width)))

    def peek(self, column: int) -> list[str]:
        return as_text(self._column(self._rows(0, min(PEEKED, self._shape[0])), column).tolist())

    def batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        total, step = self._shape[0], max(1, _BATCH_BYTES // self._row_bytes)
        for start in range(0, total, step):
            stop = min(total, start + step)
            yield Batch(stop - start, stop / total, partial(self._decoded, start, stop, wanted))

    def _decoded(self, start: int, stop: int, wanted: Sequence[int]) -> list[Column]:
        rows = self._rows(start, stop)
        return [self._described(self._column(rows, column)) for column in wanted]

    def _described(self, rows: NDArray[Any]) -> Column:
        if self._as_lists and rows.ndim > 1:
            return Column(self._as_lists(rows, "the array").source, rows.shape[:1])
        return as_column(rows, self.name)

    def _rows(self, start: int, stop: int) -> NDArray[Any]:
        order: Literal["C", "F"] = "F" if self._by_column else "C"
        rows = np.empty((stop - start, *self._shape[1:]), self._dtype, order)
        stride = self._dtype.itemsize if self._by_column else self._row_bytes
        with open(self._path, "rb") as file:
            runs = rows.T.reshape(-1, len(rows)) if self._by_column else rows.reshape(1, rows.size)
            for index, run in enumerate(runs):
                file.seek(self._offset + (index * self._shape[0] + start) * stride)
                if file.readinto(run.view(np.uint8).data) != run.nbytes:
                    raise EOFError("the file ends early")
        return rows

    def _column(self, rows: NDArray[Any], column: int) -> NDArray[Any]:
        if self.named:
            rows = rows[self.columns[column]]
        elif len(self.columns) > 1:
            rows = rows[:, column]
        if rows.shape[1:] == (1,) and not self._as_lists:
            rows = rows[:, 0]
        what = f"column {self.columns[column]!r}" if self.named else "the array"
        if rows.dtype.kind == "M":
            rows = np.where(np.isnat(rows), "", np.datetime_as_string(rows))
        if rows.dtype.kind not in "biufSU" or rows.itemsize == 0:
            raise InputError(f"{what} has type {rows.dtype}", "save integers, floats or strings")
        are_scores = rows.ndim == 2 and rows.dtype.kind == "f" and rows.shape[1] > 0
        if rows.ndim > 1 and not (are_scores or self._as_lists):
            raise InputError(
                f"{what} has several values in each row",
                f"give one label per row, or {option('task', 'multilabel')} (hm.Multilabel)",
            )
        return rows
