"""The classes whose scores differ most between a comparison's leading pair."""

from typing import Any, NamedTuple

import numpy as np

from hitmiss._native import holm
from hitmiss._render.elements import Score
from hitmiss._stats.scoring import Moves
from hitmiss._stats.significance import error_rate

_MOST_SHOWN = 10
# Scores that differ by less differ only by rounding.
_TIE = 1e-12


class Change(NamedTuple):
    """One class's score in two systems, and their difference, a minus b."""

    a: str
    b: str
    label: Any
    metric: str
    support: float
    score_a: float
    score_b: float
    difference: Score
    p_value: float
    p_adjusted: float
    significant: bool


def largest_changes(a: str, b: str, moves: Moves, confidence: float) -> list[Change]:
    """The data choose which classes are shown, so the correction is over all of them."""
    first, second, lows, highs, p_values = moves.figures.T
    adjusted, level = np.array(holm(p_values)), error_rate(confidence)
    gaps = first - second
    sizes = np.abs(gaps).round(12)
    moved = np.flatnonzero(sizes > _TIE)
    moved = moved[np.lexsort((p_values[moved], -sizes[moved]))]
    # A class of a row or two moves far by luck, so the clear moves get their places first.
    clarity = (adjusted[moved] < level).astype(int) + (p_values[moved] < level)
    # The worst clear fall is shown however many classes rose.
    clarity[np.flatnonzero((clarity == 2) & (gaps[moved] < 0))[:1]] += 1
    shown = moved[np.sort(np.argsort(-clarity, kind="stable")[:_MOST_SHOWN])]
    return [
        Change(
            a,
            b,
            moves.labels[i],
            moves.metric,
            moves.supports[i].item(),
            float(first[i]),
            float(second[i]),
            Score(float(gaps[i]), float(lows[i]), float(highs[i])),
            float(p_values[i]),
            float(adjusted[i]),
            bool(adjusted[i] < level),
        )
        for i in shown
    ]
