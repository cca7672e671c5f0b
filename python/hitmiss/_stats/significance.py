"""When a p-value counts, alone or among many."""

import math


def error_rate(confidence: float) -> float:
    # In floating point, 1 - 0.95 is a little over 0.05.
    return round(1 - confidence, 15)


def is_significant(p_value: float, confidence: float) -> bool:
    return p_value < error_rate(confidence)


def resamples_to_reject(family_size: int, confidence: float) -> int:
    """The draws with which the least two-sided p, 2 / (draws + 1), survives the correction."""
    return math.ceil(2 * family_size / max(error_rate(confidence), 1e-15))
