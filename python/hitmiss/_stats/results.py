"""What intervals and tests return."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from hitmiss._errors import InputError


@dataclass(frozen=True)
class Interval:
    """A score and the range in which its true value probably lies.

    >>> print(Interval(0.8, 0.7512, 0.8431, 0.95, "auto"))
    0.8000 (95% interval 0.7512 to 0.8431)
    """

    __module__ = "hitmiss"

    estimate: float
    low: float
    high: float
    confidence: float
    method: str

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as strict JSON has them: None for an undefined or infinite number.

        >>> import math
        >>> Interval(0.8, 0.75, math.inf, 0.95, "auto").to_dict()
        {'estimate': 0.8, 'low': 0.75, 'high': None, 'confidence': 0.95, 'method': 'auto'}
        """
        return {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in asdict(self).items()
        }

    def _in_words(self, sign: str, spec: str) -> str:
        width = self.high - self.low
        # Enough digits to tell the ends apart.
        digits = max(4, min(1 - math.floor(math.log10(width)), 15)) if 0 < width < 1 else 4
        spec = spec or f"{sign}.{digits}f"
        estimate, low, high = (format(x, spec) for x in (self.estimate, self.low, self.high))
        return f"{estimate} ({self.confidence * 100:g}% interval {low} to {high})"

    def __format__(self, spec: str) -> str:
        """Write the estimate and both ends by the spec of a float.

        >>> f"{Interval(0.8, 0.7512, 0.8431, 0.95, 'auto'):.1%}"
        '80.0% (95% interval 75.1% to 84.3%)'
        """
        return self._in_words("", spec)

    def __str__(self) -> str:
        return format(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True)
class Difference(Interval):
    """One system's score less another's, and whether the data can tell that from zero.

    `method` names the test that ran. `win_rate` is the share of that test's distribution in which
    the first system is the better, with a tie as half.

    >>> print(Difference(0.02, 0.004, 0.036, 0.95, "bootstrap", 0.0143, 5000, 0.993))
    +0.0200 (95% interval +0.0040 to +0.0360), p = 0.0143 by bootstrap on 5,000 rows
    """

    __module__ = "hitmiss"

    p_value: float
    n_rows: int
    win_rate: float

    def __format__(self, spec: str) -> str:
        verdict = f"{p_clause(self.p_value)} by {self.method} on {self.n_rows:,} rows"
        return f"{self._in_words('+', spec)}, {verdict}"

    # IPython would prefer the __repr__ that this class generates to a method that it inherits.
    _repr_pretty_ = Interval._repr_pretty_


def flat_intervals(intervals: Mapping[str, Interval]) -> dict[str, float]:
    """Each estimate under its name, and its ends under NAME_low and NAME_high."""
    flat: dict[str, float] = {}
    for name, own in intervals.items():
        ends = {f"{name}_low": own.low, f"{name}_high": own.high}
        if taken := ends.keys() & intervals.keys():
            fault = f"the metric {min(taken)!r} has the name of an end of the interval of {name!r}"
            raise InputError(fault, "give that function another name")
        flat |= {name: own.estimate, **ends}
    return flat


def p_value(p: float) -> str:
    """Write a p-value for a table."""
    return "n/a" if math.isnan(p) else "<0.0001" if p < 0.0001 else f"{p:.4f}"


def p_clause(p: float) -> str:
    """Write `p = 0.0143` or `p < 0.0001`, for a sentence."""
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
