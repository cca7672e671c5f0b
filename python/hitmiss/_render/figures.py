"""A table's numbers as text, the same in every format."""

import math
from typing import NamedTuple

from hitmiss._base.checks import whole_number
from hitmiss._errors import option
from hitmiss._render.elements import Cell, Entry, PValue, Runs, Score, Share, Table
from hitmiss._stats.results import p_value

MOST_DIGITS = 15


class Spelled(NamedTuple):
    """A cell's parts, not yet escaped."""

    text: str
    interval: str = ""
    bold: bool = False
    starred: bool = False


class CaptionedTable(NamedTuple):
    """A table with the caption that lets it stand alone."""

    name: str
    #: The caption's first sentence, and the rest.
    title: str
    details: str
    table: Table


class Style(NamedTuple):
    """How scores are written. Counts, shares and p-values always look the same."""

    digits: int = 4
    percent: bool = False
    intervals: bool = True

    @classmethod
    def checked(cls, digits: int | None, percent: bool, intervals: bool = True) -> "Style":
        if digits is None:
            digits = 2 if percent else 4
        digits = whole_number(option("digits"), digits, 0, MOST_DIGITS)
        return cls(digits, bool(percent), bool(intervals))

    def spell(self, cell: Cell) -> Spelled:
        match cell:
            case str():
                return Spelled(cell)
            case Entry(score, best, significant):
                return self.spell(score)._replace(bold=best, starred=significant)
            case Score(estimate, low, high):
                text = self._number(estimate) + "%" * self.percent
                bare = math.isnan(low) or not self.intervals
                interval = "" if bare else f"[{self._bound(low)}, {self._bound(high)}]"
                return Spelled("n/a" if math.isnan(estimate) else text, interval)
            case Runs(mean, deviation):
                return Spelled(" ± ".join(self.spell(Score(x)).text for x in (mean, deviation)))
            case Share(value):
                return Spelled("n/a" if math.isnan(value) else f"{value:.1%}")
            case PValue(value, significant):
                return Spelled(p_value(value), starred=significant)
            case _:
                return Spelled(amount(cell))

    def _number(self, value: float) -> str:
        return f"{100 * value if self.percent else value:z.{self.digits}f}"

    def _bound(self, value: float) -> str:
        """A fraction loses its leading zero, so that three scores and intervals fit a line."""
        text = self._number(value)
        short = not self.percent and text.startswith(("0.", "-0."))
        return text.replace("0.", ".", 1) if short else text


def amount(value: float) -> str:
    """Write a number of rows, or a sum of weights."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.4g}"
