"""The columns of Arrow record batches."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError
from hitmiss._extras import require
from hitmiss._sources.table import MULTILABEL, PEEKED, Table, Values, as_text, pack


class ArrowTable(Table):
    """A table whose columns are the fields of a schema, with those of structs by dotted path."""

    def __init__(self, name: str, schema: Any) -> None:
        self.name = name
        self._pa = require("pyarrow", "parquet")
        leaves = list(self._leaves(schema, ()))
        self.paths = [path for path, _ in leaves]
        self.types = [kind for _, kind in leaves]
        self.columns = [".".join(path) for path in self.paths]
        self._widths: dict[int, int] = {}

    @abstractmethod
    def head(self, column: int) -> Any:
        """A record batch of the first rows that holds this column, or None if there are none."""

    def peek(self, column: int) -> list[str]:
        head = self.head(column)
        return [] if head is None else as_text(self._leaf(head, column)[:PEEKED].to_pylist())

    def convert(self, rows: Any, wanted: Sequence[int]) -> list[Values]:
        """The wanted columns of a record batch or table."""
        return [self._values(self._leaf(rows, column), column) for column in wanted]

    def width(self, column: int) -> int:
        """The length of the column's first list, which all must have; 0 for other columns."""
        if not self._is_list(self.types[column]):
            return 0
        if column not in self._widths and (head := self.head(column)) is not None:
            self._check_lengths(self._leaf(head, column), column)
        return self._widths.get(column, 0)

    def _leaves(self, fields: Iterable[Any], above: tuple[str, ...]) -> Iterator[Any]:
        for field in fields:
            if self._pa.types.is_struct(field.type):
                yield from self._leaves(field.type, (*above, field.name))
            else:
                yield (*above, field.name), field.type

    def _leaf(self, rows: Any, column: int) -> Any:
        path = self.paths[column]
        if self.paths.count(path) > 1:
            raise InputError(f"several columns are named {self.columns[column]!r}; rename them")
        values = rows.column(path[0])
        for name in path[1:]:
            # Unlike `field`, this keeps the struct's own nulls.
            values = values.flatten()[values.type.get_field_index(name)]
        return values

    def _is_list(self, kind: Any) -> bool:
        return isinstance(
            kind, self._pa.ListType | self._pa.LargeListType | self._pa.FixedSizeListType
        )

    def _values(self, values: Any, column: int) -> Values:
        pa, kind = self._pa, values.type
        if isinstance(values, pa.ChunkedArray) and values.num_chunks == 1:
            values = values.chunk(0)
        if isinstance(kind, pa.BaseExtensionType):
            return self._values(values.cast(kind.storage_type), column)
        if self._is_list(kind):
            return self._scores(values, column)
        plain = kind.value_type if pa.types.is_dictionary(kind) else kind
        if pa.types.is_temporal(plain) or pa.types.is_decimal(plain):
            values = values.cast(plain).cast(pa.string())
        elif pa.types.is_fixed_size_binary(plain):
            values = values.cast(plain).cast(pa.binary())
        try:
            return _native.ArrowColumn(values)
        except InputError as error:
            raise InputError(f"column {self.columns[column]!r}: {error}") from None

    def _check_lengths(self, lists: Any, column: int) -> None:
        what, items = f"column {self.columns[column]!r}", lists.type.value_type
        if not self._pa.types.is_floating(items):
            raise InputError(f"{what} holds lists of {items}, {MULTILABEL}")
        compute = require("pyarrow.compute", "parquet")
        ends = compute.min_max(compute.list_value_length(lists)).as_py()
        if ends["max"] is not None:
            lengths = {self._widths.setdefault(column, ends["max"]), *ends.values()}
            if len(lengths) > 1 or 0 in lengths:
                found = " and ".join(map(str, sorted(lengths)))
                raise InputError(
                    f"{what} holds lists of {found} scores; give every row one score for each class"
                )

    def _scores(self, lists: Any, column: int) -> Values:
        """A null, whether a row or a score, becomes NaN, which makes the row missing."""
        if isinstance(lists, self._pa.ChunkedArray):
            lists = lists.combine_chunks()
        self._check_lengths(lists, column)
        width, items = self._widths.get(column, 1), lists.flatten()
        dtype = np.dtype(f"f{items.type.byte_width}")
        # `to_numpy` would import pandas.
        scores = np.frombuffer(items.buffers()[1] or b"", dtype, len(items) + items.offset)
        scores = scores[items.offset :]
        if items.null_count:
            scores = np.where(_valid(items), scores, np.nan)
        scores = scores.reshape(-1, width)
        if lists.null_count:
            present, scores = scores, np.full((len(lists), width), np.nan, dtype)
            scores[_valid(lists)] = present
        return pack(scores[:, 0] if width == 1 else scores)


def _valid(array: Any) -> Any:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)
