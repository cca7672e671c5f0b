"""What a report is made of, in any format.

Text in a block is raw. Making it harmless is the renderer's job, as each format has its own way.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Score(NamedTuple):
    """An estimate, NaN when it is undefined, and its interval, NaN when it has none."""

    estimate: float
    low: float = math.nan
    high: float = math.nan

    def to_dict(self) -> dict[str, float | None]:
        return {
            "estimate": finite(self.estimate),
            "low": finite(self.low),
            "high": finite(self.high),
        }


class Share(NamedTuple):
    """A part of a whole, from 0 to 1."""

    value: float


class PValue(NamedTuple):
    value: float
    significant: bool = False


class Entry(NamedTuple):
    """A system's score in a paper's table."""

    score: Score
    best: bool
    significant: bool


# An int is a number of rows, and a float a sum of weights.
Cell = str | int | float | Score | Share | PValue | Entry


class Title(NamedTuple):
    """Heads the whole report."""

    text: str


class Heading(NamedTuple):
    text: str


class Sentence(NamedTuple):
    text: str


class Drawing(NamedTuple):
    """Finished SVG, the one text that is already harmless. Only HTML layouts hold it."""

    text: str


class Bullets(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    """At least one row; a column holds text or numbers, never both. The header may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # The column that keeps its intervals when the page is too narrow for all of them.
    main: int | None = None
    sortable: bool = False

    @property
    def textual(self) -> list[bool]:
        """Whether each column holds text."""
        return [isinstance(cell, str) for cell in self.rows[0]]


Block = Title | Heading | Sentence | Bullets | Table | Drawing


class Cells(NamedTuple):
    """A matrix's non-zero cells. Amounts are whole numbers of rows, or floats if weighted."""

    #: The classes, then the labels that have a column but no row.
    labels: tuple[Any, ...]
    n_classes: int
    truths: np.ndarray[Any, Any]
    preds: np.ndarray[Any, Any]
    amounts: np.ndarray[Any, Any]


def finite(value: float) -> float | None:
    """JSON has no NaN and no infinity."""
    return value if math.isfinite(value) else None
