"""The exceptions and warnings that hitmiss raises."""

import os
import sys
import warnings

_MOST_WARNINGS = 5


class InputError(ValueError):
    """Bad input. The message names the place, the value and the remedy."""

    __module__ = "hitmiss"


class HitmissWarning(UserWarning):
    """A doubt about input that could still be used."""

    __module__ = "hitmiss"


class UnknownSystemError(InputError, KeyError):
    """Also a KeyError, since a comparison is indexed like a dict."""

    __str__ = InputError.__str__


class RowError(InputError):
    """From the native module, with the argument, system, row and problem, to be put in words."""


def warn(message: str, category: type[Warning] = HitmissWarning) -> None:
    """Issue a warning at the first caller outside this package."""
    level, package = 2, os.path.dirname(__file__) + os.sep
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_of(messages: list[str]) -> None:
    """Hundreds of shards may all raise the same doubt."""
    for message in messages[:_MOST_WARNINGS]:
        warn(message)
    if len(messages) > _MOST_WARNINGS:
        warn(f"and {len(messages) - _MOST_WARNINGS:,} more warnings")
