"""The ways in which a column is handed to the native module, which reads them by their names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hitmiss import _native

Array: TypeAlias = np.ndarray[Any, Any]


class Objects(NamedTuple):
    """The Python objects of several lists, end to end."""

    pieces: Iterable[Any]


class Coded(NamedTuple):
    codes: Array
    values: Source


class Masked(NamedTuple):
    values: Source
    missing: Array


class Repeated(NamedTuple):
    values: Source
    times: int


class Matrix(NamedTuple):
    """Rows of `width` numbers. Without `classes`, its columns have no names."""

    values: Source
    width: int
    classes: Sequence[Any] = ()


class Largest(NamedTuple):
    """For each row of a matrix, the class of its largest score."""

    values: Array
    width: int
    classes: Sequence[Any]


class Thresholded(NamedTuple):
    """The second of two classes where a score is at least the threshold, and else the first."""

    values: Source
    threshold: float
    classes: Sequence[Any]


class Nested(NamedTuple):
    """A Python list of collections."""

    rows: Any


class Ragged(NamedTuple):
    """Lists, by int64 offsets. With a `width`, they hold the places of a matrix's ones."""

    offsets: Array
    values: Source
    width: int | None = None


class Sets(NamedTuple):
    """Lists or cells of text, which hold each row's labels or scores."""

    values: Source
    separator: str | None


class Combined(NamedTuple):
    """Several slice columns as one."""

    names: Sequence[str]
    columns: Sequence[Source]


Source: TypeAlias = (
    Array
    | _native.ArrowColumn
    | Objects
    | Coded
    | Masked
    | Repeated
    | Matrix
    | Largest
    | Thresholded
    | Nested
    | Ragged
    | Sets
    | Combined
)
