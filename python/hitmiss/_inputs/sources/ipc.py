"""Reads Arrow IPC files and streams, one record batch at a time.

Nothing is mapped into memory, since a mapped file that is cut short ends the process.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from hitmiss._base.extras import require
from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column
from hitmiss._inputs.sources.arrow import ArrowTable
from hitmiss._inputs.sources.table import PEEKED, Batch, joined_files

_BATCH_VALUES = 1 << 18
#: More than the marks and padding between a file's last record batch and its footer take.
_MOST_PADDING = 128


class Ipc(ArrowTable):
    """The file format, which Feather is too, and the stream format."""

    format = "arrow"

    def __init__(self, name: str, path: str) -> None:
        self._ipc = require("pyarrow.ipc", "parquet")
        self._pa = require("pyarrow", "parquet")
        self._open = partial(self._pa.OSFile, os.fsencode(path))
        with self._open() as file:
            start = file.read(6)
            if start.startswith(b"FEA1"):
                raise InputError("it is in Feather's first format", "write it again with version=2")
            self._is_file = start == b"ARROW1"
            file.seek(0)
            self._schema = self._reader(file, None).schema
            if self._is_file and _unlisted_bytes(file) > _MOST_PADDING:
                raise joined_files("Arrow")
        self._heads: dict[tuple[str, ...], Any] = {}
        super().__init__(name, self._schema)

    def count_rows(self) -> int:
        return sum(len(rows) for rows, _ in self._record_batches(self._schema.names[:1]))

    def head(self, column: int) -> Any:
        # A stream's batch is read whole whichever fields are asked for.
        names = self.paths[column][:1] if self._is_file else tuple(self._schema.names)
        if names not in self._heads:
            self._heads[names] = self._first_rows(names)
        return self._heads[names]

    def stored_batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        step = max(1, _BATCH_VALUES // max([1, *map(self.width, wanted)]))
        for rows, reached in self._record_batches([self.paths[column][0] for column in wanted]):
            for start in range(0, len(rows), step):
                piece = rows.slice(start, step)
                yield Batch(len(piece), reached, partial(self._checked, piece, wanted))

    def _checked(self, rows: Any, wanted: Sequence[int]) -> list[Column]:
        # pyarrow's reader trusts the offsets in the file.
        rows.validate(full=True)
        return self.convert(rows, wanted)

    def _first_rows(self, names: Sequence[str]) -> Any:
        first = next((rows for rows, _ in self._record_batches(names) if len(rows)), None)
        if first is None:
            return None
        first = first.slice(0, PEEKED)
        first.validate(full=True)
        # A copy, since a slice would keep the whole record batch in memory.
        columns = [self._pa.concat_arrays([column]) for column in first.columns]
        return self._pa.RecordBatch.from_arrays(columns, schema=first.schema)

    def _reader(self, file: Any, fields: list[int] | None) -> Any:
        options = self._ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        open_reader = self._ipc.open_file if self._is_file else self._ipc.open_stream
        return open_reader(file, options=options)

    def _record_batches(self, names: Sequence[str]) -> Iterator[tuple[Any, float]]:
        fields = [index for index, name in enumerate(self._schema.names) if name in names] or [0]
        read = self._of_file if self._is_file else self._of_streams
        with self._open() as file:
            for rows, reached in read(file, fields):
                rows.validate()
                yield rows, reached

    def _of_file(self, file: Any, fields: list[int]) -> Iterator[tuple[Any, float]]:
        reader = self._reader(file, fields)
        for index in range(reader.num_record_batches):
            yield reader.get_batch(index), (index + 1) / reader.num_record_batches

    def _of_streams(self, file: Any, fields: list[int]) -> Iterator[tuple[Any, float]]:
        """A stream may be followed by others."""
        expected, size = self._pa.schema(map(self._schema.field, fields)), file.size()
        while file.tell() < size:
            reader = self._reader(file, fields)
            if not reader.schema.equals(expected):
                raise InputError(
                    "it is several Arrow streams joined end to end, and their columns differ",
                    "give the files themselves, or the folder that holds them",
                )
            for rows in reader:
                yield rows, file.tell() / size


def _unlisted_bytes(file: Any) -> int:
    """How far the footer is from the last block that it lists, which pyarrow does not tell.

    After files are joined, the footer is the last one's and its offsets point into the first.
    """
    (length,) = struct.unpack("<i", file.read_at(4, file.size() - 10))
    start = file.size() - 10 - length
    footer = file.read_at(length, start)

    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from(f"<{kind}", footer, at)[0])

    # The footer is a FlatBuffers table, whose third and fourth fields are lists of blocks.
    ends: list[int] = []
    table = number("I", 0)
    slots = table - number("i", table)
    for slot in (8, 10):
        if slot < number("H", slots) and (field := number("H", slots + slot)):
            at = table + field + number("I", table + field)
            blocks = footer[at + 4 :][: 24 * number("I", at)]
            ends += map(sum, struct.iter_unpack("<qi4xq", blocks))
    # With no blocks, all that comes first is the schema, which the footer repeats.
    return int(start - max(ends, default=2 * length))
