"""The options of resampling."""

from typing import Literal, NamedTuple, Self, TypeAlias

from hitmiss._base.checks import real_number, whole_number
from hitmiss._errors import InputError, option

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]

_USUAL_RESAMPLES = 10_000
_FEWEST_RESAMPLES = 200
_MOST_RESAMPLES = 10_000_000
# In nanoseconds of one core. It is fixed, so that every machine draws the same replicates.
_BUDGET = 3e9


class Plan(NamedTuple):
    """How replicates are drawn, and the level of the intervals and tests."""

    confidence: float
    n_resamples: int
    stratify: bool
    seed: int

    @classmethod
    def checked(cls, confidence: float, n_resamples: int, stratify: bool, seed: int) -> Self:
        level = real_number(option("confidence"), confidence)
        if not 0 < level < 1:
            raise InputError(
                f"{option('confidence')} is {confidence!r}",
                "it must lie between 0 and 1, as 0.95 does",
            )
        draws = whole_number(option("n_resamples"), n_resamples, 1, _MOST_RESAMPLES)
        return cls(level, draws, bool(stratify), whole_number(option("seed"), seed, 0, 2**64 - 1))

    @classmethod
    def at(cls, confidence: float) -> Self:
        """The default plan, at this level."""
        return cls.checked(confidence, _USUAL_RESAMPLES, False, 0)

    def stated(self, is_drawn: bool) -> dict[str, object]:
        """What a signature must say. The resamples and the seed matter only if any were drawn."""
        unused = () if is_drawn else ("n_resamples", "seed")
        return {name: value for name, value in self._asdict().items() if name not in unused}

    @property
    def draws(self) -> tuple[int, bool, int]:
        """As the native module takes them."""
        return self.n_resamples, self.stratify, self.seed


def affordable_resamples(cost: int) -> int:
    """The most replicates of `cost` nanoseconds, in hundreds, that take only a few seconds."""
    hundreds = int(_BUDGET / max(cost, 1)) // 100
    return max(_FEWEST_RESAMPLES, min(_USUAL_RESAMPLES, 100 * hundreds))
