"""Gives public functions their public names."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any


def claim(package: Mapping[str, Any]) -> None:
    """Make a package, given by its globals, the home of each function that it exports.

    A pickle, such as that of a grid search with its scorer, then survives a move of the source.
    Classes say so themselves, with `__module__`.
    """
    for name in package["__all__"]:
        if isinstance(package[name], FunctionType):
            package[name].__module__ = package["__name__"]
