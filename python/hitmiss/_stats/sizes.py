"""How many rows an interval or a test needs, by scaling the variance of those at hand."""

import math
from typing import Any

from hitmiss._base.checks import real_number
from hitmiss._errors import InputError, option

USUAL_POWER = 0.8


def positive(name: str, value: Any, below: float = math.inf) -> float:
    if not 0 < (number := real_number(option(name), value)) < below:
        limit = "" if below == math.inf else f" and under {below:g}"
        raise InputError(f"{option(name)} is {number:g}", f"give a number above 0{limit}")
    return number


def detectable(low: float, high: float, confidence: float, power: float = USUAL_POWER) -> float:
    """The true difference that a test with this two-sided interval finds so often."""
    from statistics import NormalDist

    level = NormalDist().inv_cdf((1 + confidence) / 2)
    return (high - low) / 2 * max(level + NormalDist().inv_cdf(power), 0) / level


def units_needed(units: int, reach: float, wanted: float) -> int:
    """The units with which `reach`, which falls with their square root, comes down to `wanted`."""
    needed = units * (reach / wanted) * (reach / wanted)
    if not math.isfinite(needed) or reach == 0:
        raise InputError(
            "these rows do not show how much the score varies", "count more rows, or other systems"
        )
    return max(math.ceil(needed), 2)
