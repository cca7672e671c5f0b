"""Checks of the arguments that users give."""

import operator
from collections.abc import Collection, Iterable
from typing import Any

from hitmiss._errors import InputError


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = low - 1
    if number < low or (high is not None and number > high) or isinstance(value, bool):
        span = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} is {value!r}", f"it must be a whole number {span}")
    return number


def real_number(name: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes) and hasattr(value, "__float__"):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{name} is {value!r}", "it must be a number")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} is {value!r}", f"choose from {', '.join(map(repr, choices))}")


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    """Python's own TypeError would name the private function that the keywords went on to."""
    for name in given:
        if name not in known:
            raise TypeError(
                f"unexpected keyword argument {name!r}; "
                f"the options beside the named ones are {', '.join(known) or 'none'}"
            )
