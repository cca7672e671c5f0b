"""Describes a column in which each row holds a set of labels, or a sentence."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._errors import InputError
from hitmiss._inputs import tensors
from hitmiss._inputs.columns import Column, as_column, column_classes, is_sequence, score_array
from hitmiss._inputs.encodings import Largest, Masked, Matrix, Nested, Ragged, Sets, Source

#: How many of the first rows are searched for one that shows what the rows hold.
_PEEKED = 100
_PROTOCOLS = ("__array__", "__dlpack__", "__arrow_c_stream__", "__arrow_c_array__", "toarray")
_NO_OPTIONS: Mapping[str, Any] = {}
_NO_ROWS = (str, bytes, Mapping, Set)


def as_sets(values: Any, name: str, options: Mapping[str, Any] = _NO_OPTIONS) -> Column:
    """The argument called `name` as a matrix, with a column for each label, or as lists.

    Of the task's `options`, it takes ``separator=``, ``indicators=`` and ``threshold=``.
    """
    # An empty separator lets a cell have a flag for each label, as "011" has.
    separator = options.get("separator", "" if options.get("indicators") else None)
    if hasattr(values, "tocsr"):
        return _from_sparse(values, name)
    if hasattr(values, "columns") and hasattr(values, "__array__"):
        return _from_frame(values, name, options)
    column = _rows_or_array(values, name)
    if isinstance(column, list):
        table = as_column(column, name) if _holds_floats(_first_row(column)) else None
        if table is None or not table.float_size or _are_labels(table, name, options):
            return Column(Sets(Nested(column), separator), (len(column),))
        column = table
    elif column.float_size and len(column.shape) == 2 and not _is_array(values):
        column = _each_row(column) if _are_labels(column, name, options) else column
        if len(column.shape) == 1:
            return column
    if len(column.shape) == 1:
        return Column(Sets(column.source, separator), column.shape)
    if len(column.shape) > 2:
        raise InputError(
            f"{name} has shape {column.shape}",
            "give one row for each example and one column for each label",
        )
    return _matrix(column, (), name) if _holds_numbers(column.source) else _each_row(column)


def as_sentences(values: Any, name: str) -> Column:
    """The argument called `name` as lists of tags, of tag ids or of ``[start, end, type]``."""
    column = _rows_or_array(values, name)
    if isinstance(column, list):
        return _from_sentences(column, name)
    source, shape = column.source, column.shape
    if len(shape) == 1:
        if not (isinstance(source, _native.ArrowColumn) and source.holds_lists):
            return _from_sentences(np.asarray(values).tolist(), name)
        return column
    if len(shape) == 2:
        return _each_row(column)
    if len(shape) == 3 and column.float_size and shape[2]:
        return _each_row(Column(_largest(score_array(source, name)), shape[:2]))
    if len(shape) == 3 and isinstance(source, np.ndarray):
        return _from_sentences(source.tolist(), name)
    raise InputError(
        f"{name} has shape {shape}",
        "give tag ids of shape (sentences, tokens), or logits of shape (sentences, tokens, tags)",
    )


def _rows_or_array(values: Any, name: str) -> list[Any] | Column:
    """A list of the rows if they are Python objects, which only the native module looks into."""
    is_array = any(hasattr(values, protocol) for protocol in _PROTOCOLS)
    if isinstance(values, Iterable) and not (is_array or isinstance(values, _NO_ROWS)):
        return values if type(values) is list else list(values)
    column = as_column(values, name)
    source = column.source
    if isinstance(source, np.ndarray) and source.dtype.kind == "O":
        return list(source.tolist())
    return column


def _first_row(rows: list[Any]) -> Any:
    """The first row that is neither missing nor empty, if one comes early."""
    filled = (row for row in rows[:_PEEKED] if row is not None and not isinstance(row, float))
    return next((row for row in filled if not is_sequence(row) or len(row)), None)


def _holds_floats(row: Any) -> bool:
    if isinstance(row, list | tuple):
        row = row[0]
    return isinstance(row, float) or "float" in str(getattr(row, "dtype", ""))


def _is_array(values: Any) -> bool:
    return len(getattr(values, "shape", ())) > 1


def _are_labels(lists: Column, name: str, options: Mapping[str, Any]) -> bool:
    """Whether equally long lists of floats name labels, as they would if they were ints."""
    if "threshold" in options and name != "y_true":
        return False
    floats = score_array(lists.source, name)
    are_flags = lists.shape[-1] > 1 and not (floats > 1).any()
    return bool((floats % 1 == 0).all()) and not options.get("indicators", are_flags)


def _holds_numbers(source: Source) -> bool:
    if isinstance(source, Masked):
        source = source.values
    return isinstance(source, np.ndarray) and source.dtype.kind in "biuf"


def _each_row(table: Column) -> Column:
    rows, width = table.shape
    return Column(Ragged(np.arange(rows + 1, dtype=np.int64) * width, table.source), (rows,))


def _matrix(table: Column, classes: Sequence[Any], name: str) -> Column:
    if not (width := table.shape[1]):
        return _each_row(table)
    return table._replace(source=Matrix(score_array(table.source, name), width, classes))


def _from_frame(frame: Any, name: str, options: Mapping[str, Any]) -> Column:
    names = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    if len(set(names)) < len(names):
        raise InputError(f"{name} has two columns of one name", "keep one column for each label")
    if len(names) == 1 and not _is_single_number(frame[names[0]]):
        return as_sets(frame[names[0]], name, options)
    table = as_column(frame if len(names) > 1 else np.asarray(frame), name)
    if not _holds_numbers(table.source):
        # Booleans beside numbers or nulls come as objects.
        try:
            floats = frame.astype("float64") if hasattr(frame, "astype") else frame
            table = as_column(np.asarray(floats).astype(np.float64), name)
        except (TypeError, ValueError):
            raise InputError(
                f"{name} has columns that do not hold numbers",
                "keep only a column of 0 and 1 for each label, or give the one column of lists",
            ) from None
    return _matrix(table, column_classes(frame, prefix=""), name)


def _is_single_number(series: Any) -> bool:
    kind = str(series.type if hasattr(series, "type") else series.dtype).lower()
    return kind.startswith(("bool", "int", "uint", "float", "double", "halffloat", "sparse"))


def _from_sparse(matrix: Any, name: str) -> Column:
    if len(matrix.shape) != 2:
        raise InputError(f"{name} has shape {matrix.shape}", "give it one column for each label")
    ones = matrix.tocsr(copy=True)
    ones.sum_duplicates()
    ones.eliminate_zeros()
    if len(others := np.flatnonzero(ones.data != 1)):
        row = np.searchsorted(ones.indptr, others[0], side="right") - 1
        raise InputError(
            f"{name}, row {row}: a sparse matrix may hold only 0 and 1, not {ones.data[others[0]]}",
            f"compare it with a threshold first, as in {name} >= 0.5",
        )
    offsets = ones.indptr.astype(np.int64)
    return Column(Ragged(offsets, ones.indices, ones.shape[1]), tuple(ones.shape))


def _from_sentences(rows: list[Any], name: str) -> Column:
    first, shape = _first_row(rows), (len(rows),)
    if isinstance(first, str) and first.lstrip().startswith("["):
        return Column(Sets(Nested(rows), None), shape)
    is_span = isinstance(first, tuple) and list(map(type, first)) == [int, int, str]
    if is_span or isinstance(first, str | int | np.integer | dict):
        raise InputError(
            f"{name} is not a list of sentences, since it holds {first!r:.60}",
            f"give a list of tags or spans for each sentence. If it is all one, give [{name}]",
        )
    if getattr(first, "ndim", 0) == 2 and _holds_floats(first):
        return _from_logits(rows, name)
    return Column(Nested(rows) if first is not None else Sets(Nested(rows), None), shape)


def _from_logits(sentences: list[Any], name: str) -> Column:
    """From an array of shape (tokens, tags) for each sentence."""
    try:
        logits = np.concatenate(tensors.all_to_numpy(sentences, name))
    except ValueError:
        raise InputError(
            f"{name} holds logits of unlike shapes",
            "give each sentence an array of shape (tokens, tags)",
        ) from None
    offsets = np.cumsum([0, *map(len, sentences)], dtype=np.int64)
    return Column(Ragged(offsets, _largest(logits)), (len(sentences),))


def _largest(logits: np.ndarray[Any, Any]) -> Source:
    return Largest(logits, logits.shape[-1], range(logits.shape[-1]))
