"""Lets the built-in `sum` add objects up."""

from typing import Self


class Summable:
    def _snapshot(self) -> Self:
        """An equal object that later changes to this one do not reach."""
        raise NotImplementedError

    def __radd__(self, other: int) -> Self:
        # sum() starts from 0.
        if type(other) is not int or other != 0:
            return NotImplemented
        return self._snapshot()
