"""Reads Arrow IPC files and streams."""

from __future__ import annotations

import mmap
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from hitmiss._extras import require
from hitmiss._sources.arrow import ArrowTable
from hitmiss._sources.table import PEEKED, Batch, Values

_BATCH_VALUES = 1 << 18


class Ipc(ArrowTable):
    """The file format, which Feather is too, and the stream format."""

    format = "arrow"

    def __init__(self, name: str, path: str) -> None:
        self._ipc = require("pyarrow.ipc", "parquet")
        self._pa = require("pyarrow", "parquet")
        with open(path, "rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._is_file = self._mapping[:6] == b"ARROW1"
        self._schema = self._reader(self._pa.py_buffer(self._mapping), None).schema
        super().__init__(name, self._schema)

    def head(self, column: int) -> Any:
        return self._first

    def batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        names = {self.paths[column][0] for column in wanted}
        fields = [index for index, name in enumerate(self._schema.names) if name in names]
        step = max(1, _BATCH_VALUES // max([1, *map(self.width, wanted)]))
        for rows, reached in self._record_batches(fields if self._is_copied() else None):
            rows = rows.select([i for i, name in enumerate(rows.schema.names) if name in names])
            rows.validate()
            for start in range(0, len(rows), step):
                piece = rows.slice(start, step)
                yield Batch(len(piece), reached, partial(self._checked, piece, wanted))
                self._release_pages()

    def _checked(self, rows: Any, wanted: Sequence[int]) -> list[Values]:
        # pyarrow's reader trusts the offsets in the file.
        rows.validate(full=True)
        return self.convert(rows, wanted)

    @cached_property
    def _first(self) -> Any:
        first = next((rows for rows, _ in self._record_batches(None) if len(rows)), None)
        if first is not None:
            first.validate()
            first = first.slice(0, PEEKED)
            first.validate(full=True)
        return first

    def _is_copied(self) -> bool:
        """Whether batches are decompressed. If not, asking for some fields would make a copy."""
        start = self._pa.py_buffer(self._mapping).address
        columns = [] if self._first is None else self._first.columns
        buffers = (buffer for column in columns for buffer in column.buffers() if buffer)
        return any(not 0 <= buffer.address - start < len(self._mapping) for buffer in buffers)

    def _reader(self, file: Any, fields: list[int] | None) -> Any:
        options = self._ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        return (self._ipc.open_file if self._is_file else self._ipc.open_stream)(
            file, options=options
        )

    def _record_batches(self, fields: list[int] | None) -> Iterator[tuple[Any, float]]:
        # Mapped, so that only the pages that are used get read, however large a record batch is.
        file = self._pa.BufferReader(self._pa.py_buffer(self._mapping))
        reader = self._reader(file, fields)
        if self._is_file:
            for index in range(reader.num_record_batches):
                yield reader.get_batch(index), (index + 1) / reader.num_record_batches
        else:
            for rows in reader:
                yield rows, file.tell() / file.size()

    def _release_pages(self) -> None:
        """Pages that were read count as the process's memory. Any still in use come back."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED)
