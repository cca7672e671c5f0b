"""Breaks rows down by their named slice columns, which a state holds as combinations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss import _native

if TYPE_CHECKING:
    from hitmiss._native import State


class NamedSlice(NamedTuple):
    """One value of a named column."""

    column: str
    value: Any

    def __str__(self) -> str:
        return f"{self.column}={'(missing)' if self.value is None else self.value}"


def column_and_value(key: Any, only_column: str | None) -> tuple[str | None, Any]:
    """Of a key of `Rows.by_slice`. `only_column` is the name of a single column, if it is known."""
    return key if isinstance(key, NamedSlice) else (only_column, key)


class Breakdown:
    """The slices of a state."""

    def __init__(self, state: State) -> None:
        self._parts: list[tuple[Any, Any]] = list(state.by_slice())
        #: Empty unless the slices came from named columns.
        self.columns: list[str] = [
            name for value, _ in self._parts[:1] for name, _ in _native.slice_parts(value)
        ]

    def by_all(self) -> dict[Any, State]:
        """The keys are tuples if there are several columns."""
        if len(self.columns) > 1:
            return self._added(tuple)
        return self.by(self.columns[0]) if self.columns else dict(self._parts)

    def by(self, column: str) -> dict[Any, State]:
        at = self.columns.index(column)
        return {value: part for (value,), part in self._added(lambda all: (all[at],)).items()}

    def by_each(self) -> dict[Any, State]:
        """One breakdown after another. The keys of named columns are `NamedSlice`."""
        if not self.columns:
            return self.by_all()
        return {
            NamedSlice(column, value): part
            for column in self.columns
            for value, part in self.by(column).items()
        }

    def _added(self, key: Callable[[list[Any]], tuple[Any, ...]]) -> dict[tuple[Any, ...], State]:
        alike = defaultdict(list)
        for combination, part in self._parts:
            alike[key([value for _, value in _native.slice_parts(combination)])].append(part)
        return {
            values: reduce(lambda total, part: total.merge(part), alike[values])
            for values in sorted(alike, key=_order)
        }


def _order(values: Sequence[Any]) -> list[tuple[bool, bool, Any]]:
    """Numbers, then text, then the missing value, as with a single column."""
    return [(value is None, isinstance(value, str), value) for value in values]
