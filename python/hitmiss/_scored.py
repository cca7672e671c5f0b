"""Pickles name this module as the home of `Confusion`."""

from hitmiss._tasks.labels.cells import Confusion

__all__ = ["Confusion"]
