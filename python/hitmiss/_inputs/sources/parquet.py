"""Reads Parquet files through pyarrow, several row groups at once."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from hitmiss._base.extras import require
from hitmiss._inputs.columns import Column, Extension
from hitmiss._inputs.sources.arrow import ArrowTable
from hitmiss._inputs.sources.table import PEEKED, Batch, joined_files

#: A row group that decodes to more than this is streamed, by one thread.
_GROUP_BYTES = 16 << 20
_STREAMED_BYTES = 2 << 20
_FEW_ROWS = 1 << 14
#: A file ends with its footer's length and this mark, and the next one starts with the mark.
_SEAM = re.compile(b"PAR1PAR1")
_SHORTEST_FOOTER = 16
_SEARCHED_BYTES = 1 << 20


class Parquet(ArrowTable):
    format = "parquet"

    def __init__(self, name: str, path: str) -> None:
        self._pq = require("pyarrow.parquet", "parquet")
        pa = require("pyarrow", "parquet")
        self._file = pa.OSFile(os.fsencode(path))
        whole = self._pq.ParquetReader()
        whole.open(self._file, pre_buffer=False)
        self._metadata = whole.metadata
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        if sum(group.num_rows for group in groups) != self._metadata.num_rows:
            raise ValueError("the row groups have fewer or more rows than the file declares")
        self._stored = [tuple(path) for path in whole.column_paths]
        if self._is_joined():
            raise joined_files("Parquet")
        super().__init__(name, whole.schema_arrow)
        sixteen_bytes = pa.binary(16)
        for column, kind in enumerate(self.types):
            if kind == sixteen_bytes and self._is_uuid(column):
                self.extensions[column] = Extension("arrow.uuid")

    def count_rows(self) -> int:
        return int(self._metadata.num_rows)

    def head(self, column: int) -> Any:
        groups = range(self._metadata.num_row_groups)
        batches = self._reader([]).iter_batches(PEEKED, groups, self._leaves_of([column]), False)
        return next(batches, None)

    def stored_batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        leaves, done, total = self._leaves_of(wanted), 0, max(1, self._metadata.num_rows)
        for column in wanted:
            self.width(column)
        coded, row_bytes = self._plan(leaves)
        for index in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(index)
            size = int(group.num_rows * row_bytes) or group.total_byte_size
            end = done + group.num_rows
            if size <= _GROUP_BYTES:
                decode = partial(self._group, index, leaves, coded, wanted)
                yield Batch(group.num_rows, end / total, decode)
            else:
                step = max(1, group.num_rows * _STREAMED_BYTES // size)
                for rows in self._reader(coded).iter_batches(step, [index], leaves, False):
                    done += len(rows)
                    yield Batch(len(rows), done / total, partial(self.convert, rows, wanted))
                if done != end:
                    raise ValueError("a row group has fewer or more rows than it declares")
            done = end

    def _plan(self, leaves: list[int]) -> tuple[list[int], float]:
        """The leaves that are best left as codes, and the bytes of a row, if it pays to find them.

        The first row group stands for all.
        """
        coded, size = [], 0
        if self._metadata.num_rows < _FEW_ROWS or not (chunks := self._chunks(0, leaves)):
            return [], 0
        for leaf, chunk in zip(leaves, chunks, strict=True):
            kind = self._metadata.schema.column(leaf).physical_type
            text = chunk.total_uncompressed_size if kind == "BYTE_ARRAY" else 0
            # Labels repeat enough for this, and ids do not.
            is_coded = chunk.has_dictionary_page and 0 < text < 4 * chunk.num_values + (1 << 18)
            coded += [leaf] * is_coded
            size += (4 if is_coded or kind in ("INT32", "FLOAT") else 8) * chunk.num_values + text
        return coded, size / self._metadata.row_group(0).num_rows

    def _chunks(self, group: int, leaves: list[int]) -> list[Any]:
        """What the footer says of some leaves in a row group, or nothing if they cannot be read.

        pyarrow ends the process if it is asked this of a damaged chunk. Its reader raises an error
        instead, so that goes first.
        """
        with suppress(OSError, ValueError, NotImplementedError, StopIteration):
            next(self._reader([], 1 << 14).iter_batches(1, [group], leaves, False))
            return [self._metadata.row_group(group).column(leaf) for leaf in leaves]
        return []

    def _group(
        self, index: int, leaves: list[int], coded: list[int], wanted: Sequence[int]
    ) -> list[Column]:
        reader = self._reader(coded, buffer_size=0)
        return self.convert(reader.read_row_group(index, leaves, False), wanted)

    def _reader(self, coded: list[int], buffer_size: int = 1 << 20) -> Any:
        """A reader for one thread, that keeps the `coded` leaves as dictionaries.

        Without a buffer, it reads each column of a row group in one piece.
        """
        reader = self._pq.ParquetReader()
        reader.open(
            self._file,
            metadata=self._metadata,
            read_dictionary=coded,
            buffer_size=buffer_size,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        return reader

    def _is_uuid(self, column: int) -> bool:
        stored = map(self._metadata.schema.column, self._leaves_of([column]))
        return any(leaf.logical_type.type == "UUID" for leaf in stored)

    def _is_joined(self) -> bool:
        """Whether one file ends and another starts inside this one.

        The footer is the last file's, and counts from that file's start. So the bytes that it does
        not account for are at least as many as come before that start.
        """
        spare = self._file.size() - self._metadata.serialized_size - 8
        groups = self._metadata.num_row_groups
        if spare > _SEARCHED_BYTES and groups:
            for last in self._chunks(groups - 1, [len(self._stored) - 1]):
                start = max(last.dictionary_page_offset or 0, 0) or last.data_page_offset
                spare -= max(0, start + last.total_compressed_size)
        for start in range(0, spare, _SEARCHED_BYTES):
            block = self._file.read_at(min(spare - start, _SEARCHED_BYTES) + 12, start)
            for seam in _SEAM.finditer(block, 4):
                footer = int.from_bytes(block[seam.start() - 4 : seam.start()], "little")
                if _SHORTEST_FOOTER <= footer < start + seam.start():
                    return True
        return False

    def _leaves_of(self, columns: Sequence[int]) -> list[int]:
        """The positions, among the file's own columns, of those that hold ours."""
        paths = [self.paths[column] for column in columns]
        # Whether one of MLlib's vectors is sparse shows beside its values.
        paths += [(*path[:-1], "indices") for path in paths if path[1:][-1:] == ("values",)]
        stored = list(enumerate(self._stored))
        return sorted({leaf for path in paths for leaf, own in stored if own[: len(path)] == path})
