"""The scores of each class, for the tasks that have classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitmiss._render.blocks import Block, Cell, Heading, Score, Table
from hitmiss._render.spelling import counted, named
from hitmiss._report.layout import Room


class ClassScores(NamedTuple):
    """The figures stay in arrays, with an entry for each class, for the classes may be many."""

    labels: Sequence[Any]
    true_rows: NDArray[Any]
    #: The rows again, or their weight.
    support: NDArray[Any]
    #: Each metric's estimates, lows and highs in three columns. The last metric ranks the classes.
    scores: dict[str, NDArray[np.float64]]

    def to_dicts(self) -> list[dict[str, Any]]:
        classes = [
            {"label": label, "support": support}
            for label, support in zip(self.labels, self.support.tolist(), strict=True)
        ]
        for metric, values in self.scores.items():
            for entry, value in zip(classes, values.tolist(), strict=True):
                entry[metric] = Score(*value).to_dict()
        return classes

    def blocks(self, room: Room) -> list[Block]:
        n_classes = len(self.labels)
        if n_classes <= room.longest:
            title, candidates, n_shown = "Classes, worst first", np.arange(n_classes), None
        else:
            # Classes with no true rows would crowd out the rest, and have a note of their own.
            candidates, n_shown = np.flatnonzero(self.true_rows), room.worst
            title = f"Worst {min(n_shown, len(candidates))} of {counted(n_classes, 'class')}"
        *_, main = self.scores.values()
        order = np.lexsort((-self.support[candidates].astype(float), main[candidates, 0]))
        rows: list[list[Cell]] = [
            [
                named(self.labels[i]),
                *(Score(*values[i].tolist()) for values in self.scores.values()),
                self.support[i].item(),
            ]
            for i in candidates[order[:n_shown]]
        ]
        header = ("class", *self.scores, "support")
        return [Heading(title), Table(header, rows, main=len(self.scores), sortable=True)]
