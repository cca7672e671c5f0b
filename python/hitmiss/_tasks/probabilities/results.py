"""What curves and chosen thresholds return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hitmiss._errors import option, spelled
from hitmiss._stats.results import Interval

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Curve:
    """A curve's points, with the threshold of each and an interval for each `y`.

    >>> from hitmiss import Probabilities
    >>> float(Probabilities([0, 1], [0.2, 0.7]).curve("roc").y.max())
    1.0
    """

    __module__ = "hitmiss"

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    thresholds: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


@dataclass(frozen=True)
class Threshold:
    """The lowest score that counts as positive, and the scores that it gives.

    The first of `scores` is the one that it was chosen for, which is corrected for that choice.

    >>> from hitmiss import Probabilities
    >>> Probabilities([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).choose_threshold("f1").value
    0.35
    """

    __module__ = "hitmiss"

    value: float
    scores: dict[str, Interval]
    #: The probability that it keeps its condition on new rows, if one was asked for.
    guarantee: float | None = None

    def __str__(self) -> str:
        room = max(map(len, self.scores))
        lines = [f"  {name:{room}}  {score}" for name, score in self.scores.items()]
        return "\n".join([spelled(explained(self)), *lines])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def explained(chosen: Threshold) -> str:
    text = f"A row is positive at or above {chosen.value!r}."
    if chosen.guarantee is None:
        text += (
            f" Its {next(iter(chosen.scores))} is corrected for having been chosen on these rows; "
            "the other scores are not."
        )
    for metric in (name for name in chosen.scores if "@" in name):
        text += f" On new rows it keeps the condition of {metric} "
        if chosen.guarantee is None:
            text += f"about half the time; {option('guarantee', 0.95)} finds one that is safer."
        else:
            text += f"with a probability of {chosen.guarantee * 100:g}% or more."
    return text
