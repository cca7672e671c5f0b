"""What intervals and tests return."""

import math
from dataclasses import asdict, dataclass
from typing import Any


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

    def _in_words(self, sign: str) -> str:
        width = self.high - self.low
        # Enough digits to tell the ends apart.
        digits = max(4, min(1 - math.floor(math.log10(width)), 15)) if 0 < width < 1 else 4
        estimate, low, high = (
            f"{x:{sign}.{digits}f}" for x in (self.estimate, self.low, self.high)
        )
        return f"{estimate} ({self.confidence * 100:g}% interval {low} to {high})"

    def __str__(self) -> str:
        return self._in_words("")


@dataclass(frozen=True)
class Difference(Interval):
    """One system's score less another's, and whether the data can tell that from zero.

    `win_rate` is the share of bootstrap replicates in which the first system is the better.

    >>> print(Difference(0.02, 0.004, 0.036, 0.95, "bootstrap", 0.0143, 5000, 0.993))
    +0.0200 (95% interval +0.0040 to +0.0360), p = 0.0143 by bootstrap on 5,000 rows
    """

    __module__ = "hitmiss"

    p_value: float
    n_rows: int
    win_rate: float

    def __str__(self) -> str:
        verdict = f"{p_clause(self.p_value)} by {self.method} on {self.n_rows:,} rows"
        return f"{self._in_words('+')}, {verdict}"


def p_value(p: float) -> str:
    """Write a p-value for a table."""
    return "n/a" if math.isnan(p) else "<0.0001" if p < 0.0001 else f"{p:.4f}"


def p_clause(p: float) -> str:
    """Write `p = 0.0143` or `p < 0.0001`, for a sentence."""
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
