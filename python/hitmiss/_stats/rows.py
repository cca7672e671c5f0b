"""Counted rows, as scores, tests and reports take them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hitmiss._errors import InputError, option
from hitmiss._stats.slices import Breakdown, column_and_value

if TYPE_CHECKING:
    from hitmiss._native import State, StateView

_DECIMAL = re.compile(r"-?\d*\.\d+(e-?\d+)?$")


class Rows:
    """A task's immutable native state, and its view, which is made once and only if needed."""

    __slots__ = ("_view", "state")

    def __init__(self, state: State) -> None:
        self.state = state
        self._view: StateView | None = None

    @property
    def view(self) -> StateView:
        """The rows as the first system predicted them."""
        if self._view is None:
            self._view = self.state.view()
        return self._view

    @property
    def n_rows(self) -> int:
        state = self.state
        return int(state.n_rows - self.n_skipped if state.is_comparison else self.view.n_rows)

    @property
    def n_skipped(self) -> int:
        """In a comparison, only the rows that were left out for every system."""
        view = self.view
        return int(view.n_skipped_for_truth if self.state.is_comparison else view.n_skipped)

    def by_slice(self) -> dict[Any, Rows]:
        """The slices that a report shows: of named columns, the breakdown by each."""
        parts = Breakdown(self.state).by_each() if self.view.sliced else {}
        _refuse_measurements(parts, self.state.n_rows)
        return {key: Rows(part) for key, part in parts.items()}


def _refuse_measurements(slices: Iterable[Any], n_rows: int) -> None:
    """Whole numbers that each have many rows may well be the codes of sites or data sets."""
    found = [column_and_value(key, None) for key in slices]
    fractions = Counter(column for column, value in found if isinstance(value, float))
    numbers = Counter(column for column, value in found if isinstance(value, int | float))
    # A file's fractions arrive as text, but so do codes such as 401.1.
    texts = Counter(c for c, value in found if isinstance(value, str) and _DECIMAL.match(value))
    for column, count in (numbers + texts).items():
        if fractions[column] > 20 or count > max(50, n_rows / (4 if texts[column] else 20)):
            fault = f"{option('slices')} has {count:,} numbers" + f" in {column!r}" * bool(column)
            raise InputError(fault, "cut them into ranges, as find_slices and `hitmiss slices` do")
