"""Cuts whatever holds documents into batches for the native module, and reads their labels."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hitmiss import _native
from hitmiss._errors import InputError, RowError
from hitmiss._inputs.columns import as_column
from hitmiss._inputs.encodings import Objects
from hitmiss.text._outside import OutsideTokenizer

T = TypeVar("T")

HEAVIEST = 1e30

_LISTED_AT_A_TIME = 1 << 18
# A generator's documents are held a batch at a time, so batches are sized by their content.
_STREAMED_SIZE = 1 << 24
# An outside tokenizer's results take many times the memory of its texts.
_TOKENIZED_AT_A_TIME = 1 << 12
_LISTS = (list, tuple, np.ndarray)


class TokenIds:
    """Documents that another tokeniser has turned into ids.

    Parameters
    ----------
    ids : 1-D array of non-negative integers
    offsets : 1-D array of integers
        Document i is ``ids[offsets[i]:offsets[i + 1]]``.

    Examples
    --------
    >>> len(TokenIds([7, 8, 9, 7], [0, 3, 4]))
    2
    """

    __module__ = "hitmiss.text"

    def __init__(self, ids: Any, offsets: Any) -> None:
        self.ids = _integers("ids", ids)
        self.offsets = np.require(_integers("offsets", offsets), np.int64, ["C", "A"])
        ends = self.offsets
        if not len(ends) or ends[0] < 0 or ends[-1] > len(self.ids) or np.any(ends[1:] < ends[:-1]):
            raise InputError(
                f"offsets must rise from 0 to at most {len(self.ids):,}, the number of ids, "
                "with one more entry than there are documents"
            )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def shape(self) -> tuple[int]:
        """With this, scikit-learn splits the documents as it would an array."""
        return (len(self),)

    def __getitem__(self, rows: Any) -> TokenIds:
        """Return the documents that a slice, a mask or an array of positions picks."""
        starts = np.atleast_1d(self.offsets[:-1][rows])
        lengths = self.offsets[1:][rows] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        picked = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return TokenIds(self.ids[picked], offsets)

    def __repr__(self) -> str:
        return f"<TokenIds of {len(self):,} documents>"


def _integers(name: str, values: Any) -> NDArray[Any]:
    given = np.asarray(values)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise InputError(
            f"{name} has shape {given.shape} and type {given.dtype}", "give 1-D integers"
        )
    return given if given.size else given.astype(np.int64)


def each_batch(
    docs: Any, work: Callable[[Any, slice], T], outside: OutsideTokenizer | None = None
) -> Iterator[T]:
    """Call `work` with each batch and the rows that it spans."""
    start = 0
    for given, size in _batches(docs):
        try:
            batch = _with_flat_ids(given, start)
            if outside is None or (texts := _native.Tokenizer.texts(batch)) is None:
                yield work(batch, slice(start, start + size))
                start += size
                continue
            for at in range(0, size, _TOKENIZED_AT_A_TIME):
                lists = outside(texts[at : at + _TOKENIZED_AT_A_TIME], start)
                yield work(_with_flat_ids(lists, start), slice(start, start + len(lists)))
                start += len(lists)
        except RowError as error:
            name, _, row, problem = error.args
            raise InputError(problem.at(f"{name}, row {start + row}")) from None


def _with_flat_ids(batch: Any, start: int) -> Any:
    """Turn lists of ids into one array and its offsets. Any other batch stays as it is."""
    if not isinstance(batch, list) or not batch or not isinstance(batch[0], _LISTS):
        return batch
    first = next(chain.from_iterable(doc for doc in batch if isinstance(doc, _LISTS)), None)
    if not isinstance(first, int | np.integer) or isinstance(first, bool):
        return batch
    if (ids := _flat_ids(batch)) is None:
        row = next(row for row, doc in enumerate(batch, start) if _flat_ids([doc]) is None)
        raise InputError(
            f"docs, row {row}: this is not a list of ids, as others are",
            "give all documents as str, as lists of str, or as lists of ids below 2**63",
        )
    return ids, np.cumsum([0, *map(len, batch)], dtype=np.int64)


def _flat_ids(lists: list[Any]) -> NDArray[np.int64] | None:
    if not all(issubclass(kind, _LISTS) for kind in set(map(type, lists))):
        return None
    try:
        # Unlike numpy, this refuses floats and strings of digits.
        return np.frombuffer(array("q", chain.from_iterable(lists)), np.int64)
    except (TypeError, OverflowError):
        return None


def _batches(docs: Any) -> Iterator[tuple[Any, int]]:
    if isinstance(docs, TokenIds):
        yield (docs.ids, docs.offsets), len(docs)
    elif isinstance(docs, str | bytes):
        raise InputError("docs is one string", "give a list of documents, such as [text]")
    elif isinstance(docs, list | tuple):
        for start in range(0, len(docs), _LISTED_AT_A_TIME):
            # A copy costs a cache miss for each document.
            is_whole = len(docs) <= _LISTED_AT_A_TIME
            batch = docs if is_whole else docs[start : start + _LISTED_AT_A_TIME]
            yield batch if isinstance(batch, list) else list(batch), len(batch)
    elif any(hasattr(docs, f"__{way}__") for way in ("array", "arrow_c_stream", "arrow_c_array")):
        yield from _column_batches(docs)
    elif isinstance(docs, Iterable) and not isinstance(docs, Mapping | Set):
        rest, count = iter(docs), 16
        while batch := list(islice(rest, count)):
            yield batch, len(batch)
            size = sum(map(len, batch)) + 64 * len(batch)
            count = max(1, min(8 * count, count * _STREAMED_SIZE // size))
    else:
        raise InputError(f"docs is a {type(docs).__name__}", "give a list or a column of documents")


def _column_batches(docs: Any) -> Iterator[tuple[Any, int]]:
    kind = str(getattr(docs, "dtype", getattr(docs, "type", ""))).lower()
    if kind.startswith(("list", "large_list")):
        # Lists of tokens in polars or Arrow.
        yield from _batches(docs.to_pylist() if hasattr(docs, "to_pylist") else docs.to_list())
        return
    source, shape, *_ = as_column(docs, "docs")
    if shape[1:] not in ((), (1,)):
        raise InputError(f"docs has shape {shape}", "give one column of texts, or ids as TokenIds")
    if isinstance(source, np.ndarray) and source.dtype.kind in "OU":
        for start in range(0, shape[0], _LISTED_AT_A_TIME):
            yield from _batches(source[start : start + _LISTED_AT_A_TIME].ravel().tolist())
    elif isinstance(source, Objects):
        yield from ((texts, len(texts)) for texts in source.pieces)
    else:
        yield source, shape[0]


class Targets(NamedTuple):
    """The sorted classes, and each document's position among them and weight."""

    classes: tuple[Any, ...]
    codes: NDArray[np.uint32]
    weights: NDArray[np.float64] | None

    @classmethod
    def read(cls, y: Any, sample_weight: Any) -> Targets:
        column = as_column(y, "y")
        if column.shape[1:] not in ((), (1,)):
            raise InputError(f"y has shape {column.shape}", "give one label for each document")
        try:
            classes, codes = _native.encode_classes(column.source)
        except RowError as error:
            raise InputError(error.args[3].at(f"y, row {error.args[2]}")) from None
        if sample_weight is None:
            return cls(classes, codes, None)
        try:
            weights = np.array(sample_weight, np.float64)
        except (TypeError, ValueError):
            raise InputError("sample_weight must hold one number for each document") from None
        if weights.shape != codes.shape:
            raise InputError(
                f"y has {len(codes):,} rows but sample_weight has shape {weights.shape}",
                "give one weight for each",
            )
        if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= HEAVIEST)))):
            raise InputError(
                f"sample_weight, row {bad[0]}: the weight is {weights[bad[0]]}",
                f"a weight is a number from 0 to {HEAVIEST:g}",
            )
        return cls(classes, codes, weights)

    def part(self, rows: slice) -> Targets:
        if rows.stop > len(self.codes):
            raise InputError(
                f"docs has more rows than the {len(self.codes):,} of y", "give one label for each"
            )
        weights = None if self.weights is None else self.weights[rows]
        return Targets(self.classes, self.codes[rows], weights)

    def check_count(self, documents: int) -> None:
        if documents != len(self.codes):
            raise InputError(
                f"docs has {documents:,} rows but y has {len(self.codes):,}",
                "give one label for each",
            )
