"""The scores of each class, for the tasks that have classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitmiss._render.blocks import (
    Block,
    Cell,
    Heading,
    Score,
    Share,
    Table,
    down_column,
    finite,
    of_class,
    of_confusion,
)
from hitmiss._render.spelling import counted, named
from hitmiss._report.layout import Room
from hitmiss._stats.classes import RATIOS, Confusion, count_of, label_rows
from hitmiss._stats.plan import Plan
from hitmiss._stats.scoring import Scoring

if TYPE_CHECKING:
    from hitmiss._native import ClassView

MOST_CONFUSIONS = 10


class ClassScores(NamedTuple):
    """The figures stay in arrays, with an entry for each class, for the classes may be many."""

    labels: Sequence[Any]
    true_rows: NDArray[Any]
    #: The rows again, or their weight.
    support: NDArray[Any]
    #: Each metric's estimates, lows and highs in three columns. The last metric ranks the classes.
    scores: dict[str, NDArray[np.float64]]

    @classmethod
    def of(
        cls, view: ClassView, labels: Sequence[Any], scoring: Scoring, plan: Plan | None
    ) -> ClassScores:
        """Each class's precision, recall and F1."""
        n, each = view.n_classes, {}
        for ratio in RATIOS:
            scores = each[ratio] = np.full((n, 3), np.nan)
            scores[:, 0] = view.per_class(ratio, scoring.given.get("zero_division", 0.0))[:n]
            if plan is not None:
                bounds = view.class_intervals(ratio, plan.confidence, plan.stratify)
                scores[:, 1:] = bounds.reshape(-1, 2)[:n]
        return cls(labels[:n], label_rows(view)[0][:n], count_of(view, "support")[:n], each)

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
        shown = candidates[order[:n_shown]]
        rows: list[list[Cell]] = [
            [
                named(self.labels[i]),
                *(Score(*values[i].tolist()) for values in self.scores.values()),
                self.support[i].item(),
            ]
            for i in shown
        ]
        header = ("class", *self.scores, "support")
        topics = down_column(of_class(self.labels[i]) for i in shown)
        table = Table(header, rows, main=len(self.scores), sortable=True, topics=topics)
        return [Heading(title), table] if rows else []


def ratio_table(
    scores: Mapping[str, Score], grid: Mapping[str, Sequence[str]]
) -> tuple[Table, list[str]]:
    """A row of precision, recall and F1 for each title in `grid`, and the metrics left over."""
    rows: list[Sequence[Cell]] = [
        (title, *(scores[name] for name in names)) for title, names in grid.items()
    ]
    others = [name for name in scores if not any(name in names for names in grid.values())]
    return Table(("", *RATIOS), rows, main=len(RATIOS)), others


def confusion_blocks(
    confusions: Sequence[Confusion], unit: str, title: str = "Top confusions"
) -> list[Block]:
    rows: list[Sequence[Cell]] = [
        (named(true), named(pred), count, Share(share)) for true, pred, count, share in confusions
    ]
    topics = down_column((of_confusion(true, pred) for true, pred, *_ in confusions), 2)
    return (
        [Heading(title), Table(("true", "predicted", unit, "of true"), rows, topics=topics)]
        if rows
        else []
    )


def confusion_dicts(confusions: Sequence[Confusion]) -> list[dict[str, Any]]:
    return [each._asdict() | {"share": finite(each.share)} for each in confusions]
