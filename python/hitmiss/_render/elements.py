"""What a report is made of, in any format.

Text in a block is raw. Making it harmless is the renderer's job, as each format has its own way.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np


class Score(NamedTuple):
    """An estimate, NaN when it is undefined, and its interval, NaN when it has none."""

    estimate: float
    low: float = math.nan
    high: float = math.nan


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


class Runs(NamedTuple):
    """The mean of several runs' scores, and their standard deviation."""

    mean: float
    deviation: float


# An int is a number of rows, and a float a sum of weights.
Cell = str | int | float | Score | Share | PValue | Entry | Runs


#: Some of the test rows, of which a page may hold examples.
Topic = tuple[Hashable, ...]


def of_class(label: Hashable) -> Topic:
    return "class", label


def of_confusion(true: Hashable, pred: Hashable) -> Topic:
    return "confusion", true, pred


def better_in(system: str, other: str) -> Topic:
    """The rows that a system fixed, which are those that the other broke."""
    return "better", system, other


def of_finding(conditions: Iterable[Mapping[str, Any]]) -> Topic:
    return "finding", *(tuple(own.values()) for own in conditions)


def down_column(topics: Iterable[Topic], column: int = 0) -> dict[tuple[int, int], Topic]:
    """A table's `topics`, from one for each row."""
    return {(row, column): topic for row, topic in enumerate(topics)}


class Title(NamedTuple):
    """Heads the whole report."""

    text: str


class Heading(NamedTuple):
    text: str


class Sentence(NamedTuple):
    text: str


class Spot(NamedTuple):
    """The attributes that place a rectangle in a drawing, and its name, already escaped."""

    place: str
    name: str


class Drawing(NamedTuple):
    """Finished SVG, the one text that is already harmless. Only HTML layouts hold it."""

    text: str
    spots: Mapping[Topic, Spot] = {}


class Headline(NamedTuple):
    """The main scores, in large type. Only HTML layouts hold it."""

    scores: Mapping[str, Score]


class Gap(NamedTuple):
    """One system's score minus another's, or without `b` a slice's score."""

    a: str
    b: str | None
    difference: Score
    significant: bool


class Panel(NamedTuple):
    metric: str
    gaps: Sequence[Gap]
    lower_is_better: bool
    #: What the scores are set against.
    reference: float = 0.0


class Differences(NamedTuple):
    """A chart with an axis for each metric. Only HTML layouts hold it."""

    panels: Sequence[Panel]


class Bullets(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    """At least one row; a column holds text or numbers, never both. The header may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # The column that keeps its intervals when the page is too narrow for all of them.
    main: int | None = None
    sortable: bool = False
    # What the cell in a row and column stands for. A row with only one such cell stands for it.
    topics: Mapping[tuple[int, int], Topic] = {}

    @property
    def textual(self) -> list[bool]:
        """Whether each column holds text."""
        return [isinstance(cell, str) for cell in self.rows[0]]


Block = Title | Heading | Sentence | Bullets | Table | Drawing
PageBlock = Block | Headline | Differences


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
