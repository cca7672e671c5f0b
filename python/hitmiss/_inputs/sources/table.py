"""What the native module needs from a binary file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from hitmiss._errors import InputError, option, placed
from hitmiss._inputs.columns import Column
from hitmiss._inputs.encodings import Matrix, Source

PEEKED = 50


class Batch(NamedTuple):
    rows: int
    #: The share of the file that is read once this batch is.
    reached: float
    #: Gives the wanted columns. Several threads may each be in one batch's `decode`.
    decode: Callable[[], list[Column]]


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

    def order(self, column: int) -> Sequence[Any] | None:
        """The categories of an ordered categorical."""
        return None

    def read(self, wanted: Sequence[int]) -> Iterator[tuple[int, float, Callable[[], Any]]]:
        """The batches that have rows, as the native module takes them."""
        with reading(self.name, self.format):
            for batch in self.batches(wanted):
                if batch.rows > 0:
                    yield batch.rows, batch.reached, partial(self._decode, batch)

    def _decode(self, batch: Batch) -> list[Source]:
        with reading(self.name, self.format):
            columns = batch.decode()
            if any(column.shape[0] != batch.rows for column in columns):
                raise ValueError("a column has fewer or more rows than the file declares")
        return list(map(_source, columns))


def _source(column: Column) -> Source:
    """Several values in a row are its scores."""
    classes = math.prod(column.shape[1:])
    return Matrix(column.source, classes) if classes > 1 else column.source


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Names the file in whatever goes wrong. Libraries raise all sorts for a damaged one."""
    try:
        yield
    except InputError as error:
        raise placed(error, name) from error.__cause__
    except BaseException as error:
        # Each library written in Rust has a class of its own for a panic, and none is exported.
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not is_failure or (isinstance(error, OSError) and error.filename):
            raise
        cause = ascii(" ".join(str(error).split())[:200] or type(error).__name__)
        raise InputError(
            f"{name} cannot be read as {kind} ({cause})",
            "if it is cut off or damaged, write it again, and if it has another format, give "
            + option("input_format"),
        ) from error


def joined_files(kind: str) -> InputError:
    return InputError(
        f"it is several {kind} files joined end to end, of which only one could be read",
        "give the files themselves, or the folder that holds them",
    )


def as_text(values: list[Any]) -> list[str]:
    texts = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in values)
    return ["" if text is None else str(text) for text in texts]
