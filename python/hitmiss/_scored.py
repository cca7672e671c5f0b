"""Pickles name this module as the home of `Confusion`."""

from hitmiss._stats.classes import Confusion

__all__ = ["Confusion"]
