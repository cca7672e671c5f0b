"""The public face of a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from hitmiss._errors import InputError
from hitmiss._options import real_number, whole_number
from hitmiss._report import text
from hitmiss._report.blocks import Block
from hitmiss._report.layout import matrix_blocks
from hitmiss._report.notes import matrix_notes
from hitmiss._report.signature import matrix_signature
from hitmiss._report.summary import summarise

if TYPE_CHECKING:
    from hitmiss._matrix import ConfusionMatrix


class Report:
    """Scores, worst classes, confusions and notes, as they stood when ``report()`` was called.

    Examples
    --------
    >>> import hitmiss as hm
    >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
    >>> str(report).splitlines()[0]
    '4 rows, 3 classes'
    """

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
        return text.render(self._blocks)


def matrix_report(
    cm: ConfusionMatrix,
    *,
    metrics: Any,
    intervals: bool,
    confidence: float,
    seed: int,
    **score_options: Any,
) -> Report:
    """Report on one matrix, with the arguments of `ConfusionMatrix.report`."""
    if not 0 < real_number("confidence=", confidence) < 1:
        raise InputError(f"confidence= is {confidence}; give a share between 0 and 1, such as 0.95")
    seed = whole_number("seed=", seed, 0)
    summary = summarise(cm, metrics, score_options)
    notes = matrix_notes(cm, summary, intervals=intervals)
    resampling = {"confidence": confidence, "seed": seed} if intervals else {}
    signature = matrix_signature(cm, resampling | summary.options)
    blocks = matrix_blocks(summary, notes, signature)
    return Report(blocks, partial(summary.to_dict, notes, signature))
