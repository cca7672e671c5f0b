"""What the native module needs from a binary file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hitmiss import _native
from hitmiss._errors import InputError
from hitmiss._extras import MissingExtraError

PEEKED = 50
MULTILABEL = "which is multilabel data; give one label per row, or score each label on its own"

Packed: TypeAlias = tuple[bytes, str, int, int]
Values: TypeAlias = _native.ArrowColumn | Packed


class Batch(NamedTuple):
    rows: int
    #: The share of the file that is read once this batch is.
    reached: float
    #: Gives the wanted columns. Several threads may each be in one batch's `decode`.
    decode: Callable[[], list[Values]]


class Table(ABC):
    format: str
    name: str
    columns: list[str]
    named = True

    @abstractmethod
    def peek(self, column: int) -> list[str]:
        """The first few values as text."""

    @abstractmethod
    def batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        """The file's rows in order. Slow work belongs in `Batch.decode`."""

    def read(self, wanted: Sequence[int]) -> Iterator[Batch]:
        """The batches that have rows, with errors put in words."""
        with reading(self.name, self.format):
            for batch in self.batches(wanted):
                if batch.rows > 0:
                    yield batch._replace(decode=partial(self._decode, batch))

    def _decode(self, batch: Batch) -> list[Values]:
        with reading(self.name, self.format):
            columns = batch.decode()
            if any(_rows(column) != batch.rows for column in columns):
                raise ValueError("a column has fewer or more rows than the file declares")
        return columns


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Names the file in whatever goes wrong. Libraries raise all sorts for a damaged one."""
    try:
        yield
    except MissingExtraError as error:
        raise MissingExtraError(f"{name}: {error}") from error.__cause__
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        cause = ascii(" ".join(str(error).split())[:200] or type(error).__name__)
        raise InputError(
            f"{name} cannot be read as {kind} ({cause}); if it is cut off or damaged, write it "
            "again, and if it has another format, give input_format="
        ) from error


def pack(array: NDArray[Any]) -> Packed:
    """Copies a batch of labels, or of rows of scores, into the form that Rust reads."""
    dtype = array.dtype.newbyteorder("<")
    if dtype.kind == "f" and dtype.itemsize > 8:
        dtype = np.dtype("<f8")
    classes = array.shape[1] if array.ndim == 2 else 0
    return array.astype(dtype, copy=False).tobytes(), dtype.kind, dtype.itemsize, classes


def as_text(values: list[Any]) -> list[str]:
    texts = (
        value.decode(errors="replace") if isinstance(value, bytes) else value for value in values
    )
    return ["" if value is None else str(value) for value in texts]


def _rows(column: Values) -> int:
    if isinstance(column, tuple):
        data, _, size, classes = column
        return len(data) // (size * max(classes, 1))
    return len(column)
