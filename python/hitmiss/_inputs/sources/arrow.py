"""The columns of Arrow record batches."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from hitmiss._base.extras import require
from hitmiss._errors import InputError
from hitmiss._inputs.columns import Column, Extension, as_column, extension_of, from_arrow
from hitmiss._inputs.sources.table import PEEKED, Batch, Table, as_text, reading


class ArrowTable(Table):
    """A table whose columns are the fields of a schema, with those of structs by dotted path.

    A named index of consecutive numbers, which pandas only describes, is one more column.
    """

    def __init__(self, name: str, schema: Any) -> None:
        self.name = name
        self._pa = require("pyarrow", "parquet")
        leaves = list(self._leaves(schema, ()))
        self.paths = [path for path, _ in leaves]
        self.types = [field.type for _, field in leaves]
        self.extensions = [_extension(field) for _, field in leaves]
        self.columns = [".".join(path) for path in self.paths]
        self._class_labels = _class_labels(schema)
        self._widths: dict[int, int] = {}
        self._index = range(0)
        for index_name, index in _named_ranges(schema):
            # pandas too ignores an index that rows were since added to or taken from.
            if index_name not in self.columns and len(index) == self.count_rows():
                self.columns.append(index_name)
                self._index = index

    @abstractmethod
    def count_rows(self) -> int: ...

    @abstractmethod
    def head(self, column: int) -> Any:
        """A record batch of the first rows that holds this column, or None if there are none."""

    @abstractmethod
    def stored_batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        """As `batches`, for columns of the schema."""

    def batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        if len(self.columns) == len(self.paths):
            return self.stored_batches(wanted)
        return self._indexed_batches(wanted)

    def _indexed_batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        stored, start = [column for column in wanted if self._is_stored(column)], 0
        for batch in self.stored_batches(stored):
            index = self._index[start : start + batch.rows]
            yield batch._replace(decode=partial(self._with_index, batch.decode, index, wanted))
            start += batch.rows

    def peek(self, column: int) -> list[str]:
        if not self._is_stored(column):
            return as_text(list(self._index[:PEEKED]))
        head = self.head(column)
        return [] if head is None else as_text(self._leaf(head, column)[:PEEKED].to_pylist())

    def order(self, column: int) -> Sequence[Any] | None:
        if not (self._is_stored(column) and getattr(self.types[column], "ordered", False)):
            return None
        with reading(self.name, self.format):
            head = self.head(column)
            return None if head is None else self.convert(head, [column])[0].order

    def convert(self, rows: Any, wanted: Sequence[int]) -> list[Column]:
        """The wanted columns of a record batch or table."""
        return [self._column(self._leaf(rows, column), column) for column in wanted]

    def width(self, column: int) -> int:
        """The length of the column's first list, which all must have; 0 for other columns."""
        is_new = self._pa.types.is_nested(self.types[column]) and column not in self._widths
        if is_new and (head := self.head(column)) is not None:
            self.convert(head, [column])
        return self._widths.get(column, 0)

    def _is_stored(self, column: int) -> bool:
        return column < len(self.paths)

    def _with_index(
        self, decode: Callable[[], list[Column]], index: range, wanted: Sequence[int]
    ) -> list[Column]:
        stored = iter(decode())
        return [next(stored) if self._is_stored(c) else as_column(index, "") for c in wanted]

    def _leaves(self, fields: Iterable[Any], above: tuple[str, ...]) -> Iterator[Any]:
        for field in fields:
            if self._pa.types.is_struct(field.type):
                yield from self._leaves(field.type, (*above, field.name))
            else:
                yield (*above, field.name), field

    def _leaf(self, rows: Any, column: int) -> Any:
        path = self.paths[column]
        if self.paths.count(path) > 1:
            raise InputError(f"several columns are named {self.columns[column]!r}", "rename them")
        values = rows.column(path[0])
        for name in path[1:]:
            if name == "values" and _is_sparse_vector(values):
                raise InputError(
                    f"column {self.columns[column]!r} lacks the zeros of sparse vectors",
                    "write them with pyspark.ml.functions.vector_to_array",
                )
            # Unlike `field`, this keeps the struct's own nulls.
            values = values.flatten()[values.type.get_field_index(name)]
        return values

    def _column(self, values: Any, column: int) -> Column:
        pa, name = self._pa, f"column {self.columns[column]!r}"
        plain = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if pa.types.is_temporal(plain):
            # Dates and times are the text that a CSV cell would hold.
            values = values.cast(plain).cast(pa.string())
        if self.columns[column] in self._class_labels and pa.types.is_signed_integer(plain):
            compute = require("pyarrow.compute", "parquet")
            values = compute.if_else(compute.equal(values, -1), None, values)
        read = from_arrow(values, name, self.extensions[column], in_file=True)
        for width in read.shape[1:]:
            if width != (first := self._widths.setdefault(column, width)):
                raise InputError(
                    f"{name} holds lists of {min(first, width)} and {max(first, width)} scores",
                    "give every row one score for each class",
                )
        return read


def _class_labels(schema: Any) -> set[str]:
    """The columns that Hugging Face datasets wrote as a ClassLabel, in which -1 is no label."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    each = (features.get("features") or {}).items()
    return {
        name for name, own in each if isinstance(own, dict) and own.get("_type") == "ClassLabel"
    }


def _is_sparse_vector(structs: Any) -> bool:
    """Whether any row is one of MLlib's sparse vectors, which alone have indices."""
    if (at := structs.type.get_field_index("indices")) < 0:
        return False
    return bool(structs.flatten()[at].null_count < len(structs))


def _extension(field: Any) -> Extension | None:
    """pyarrow leaves an extension type that it does not know in the field's metadata."""
    metadata = field.metadata or {}
    if name := metadata.get(b"ARROW:extension:name"):
        return Extension(name.decode(), metadata.get(b"ARROW:extension:metadata", b""))
    return extension_of(field.type)


def _named_ranges(schema: Any) -> Iterator[tuple[str, range]]:
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["kind"] == "range" and index["name"] is not None:
            yield str(index["name"]), range(index["start"], index["stop"], index["step"])
