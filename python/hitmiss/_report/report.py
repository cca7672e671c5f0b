"""The public face of a report. It is imported with hitmiss, so it loads the rest only on use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hitmiss._report.blocks import Block


class Report:
    """Scores, intervals, tests and notes, as they stood when ``report()`` was called.

    Examples
    --------
    >>> import hitmiss as hm
    >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
    >>> str(report).splitlines()[0]
    '4 rows, 3 classes'
    """

    __module__ = "hitmiss"

    def __init__(self, blocks: Sequence[Block], content: Callable[[], dict[str, Any]]) -> None:
        self._blocks = blocks
        # Called on demand: printing a million classes must not cost a million dicts.
        self._content = content

    def to_dict(self) -> dict[str, Any]:
        """Return everything in the report as strict JSON data, with None for an undefined score.

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> report.to_dict()["scores"]["accuracy"]["estimate"]
        0.75
        """
        return self._content()

    def __repr__(self) -> str:
        from hitmiss._report.text import render

        return render(self._blocks)
