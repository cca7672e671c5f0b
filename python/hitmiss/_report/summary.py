"""The figures in the report of one matrix."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitmiss._errors import InputError
from hitmiss._metric_names import metric_list
from hitmiss._options import label_list, pack_score_options
from hitmiss._report.blocks import Score, finite

if TYPE_CHECKING:
    from hitmiss._matrix import ConfusionMatrix

CLASS_METRICS = ("precision", "recall", "f1")
_MOST_DENSE_LABELS = 100


class Slice(NamedTuple):
    value: Any
    n_rows: int
    scores: dict[str, Score]


@dataclass(frozen=True)
class Summary:
    """A snapshot of a matrix's figures. Those of the classes stay in arrays, for they are many."""

    n_rows: int
    n_skipped: int
    n_groups: int | None
    weighted: bool
    # The classes come first, then the values that were predicted but are not classes.
    labels: tuple[Any, ...]
    true_rows: NDArray[Any]
    predicted_rows: NDArray[Any]
    counts: NDArray[Any] | None
    # One entry per class.
    support: NDArray[Any]
    class_scores: dict[str, NDArray[np.float64]]
    averaged: NDArray[np.bool_]
    scores: dict[str, Score]
    requested: tuple[str, ...]
    positive: Any
    options: dict[str, Any]
    top_confusions: Sequence[tuple[Any, Any, float, float]]
    slices: list[Slice]

    @property
    def n_classes(self) -> int:
        return len(self.support)

    def to_dict(self, notes: Sequence[str], signature: str) -> dict[str, Any]:
        return {
            "n_rows": self.n_rows,
            "n_skipped": self.n_skipped,
            "n_groups": self.n_groups,
            "labels": list(self.labels),
            "counts": None if self.counts is None else self.counts.tolist(),
            "scores": _as_dicts(self.scores),
            "classes": self._class_dicts(),
            "top_confusions": [
                {"true": true, "pred": pred, "count": count, "share": finite(share)}
                for true, pred, count, share in self.top_confusions
            ],
            "slices": [
                {"slice": part.value, "n_rows": part.n_rows, "scores": _as_dicts(part.scores)}
                for part in self.slices
            ],
            "notes": list(notes),
            "signature": signature,
        }

    def _class_dicts(self) -> list[dict[str, Any]]:
        classes = [
            {"label": label, "support": support}
            for label, support in zip(self.labels, self.support.tolist(), strict=False)
        ]
        for metric, values in self.class_scores.items():
            for entry, value in zip(classes, values.tolist(), strict=True):
                entry[metric] = Score(value).to_dict()
        return classes


def summarise(cm: ConfusionMatrix, metrics: Any, score_options: Mapping[str, Any]) -> Summary:
    """Read from `cm` all that its report shows."""
    options = {name: value for name, value in score_options.items() if value is not None}
    for name in options.keys() & {"include", "exclude"}:
        # Read once, for a generator would be empty the second time.
        options[name] = label_list(options[name])
    metrics = [] if metrics is None else metric_list(metrics)
    requested = cm.scores(metrics, **options)
    scores = cm.scores(**options) | requested
    classes = cm._classes
    n_classes = len(classes)
    positive = options.get("pos_label", cm._positive)
    zero_division = options.get("zero_division", 0.0)
    support = cm.per_class("support")[:n_classes]
    true_rows, predicted_rows = cm._class_rows()
    return Summary(
        n_rows=cm.n_rows,
        n_skipped=cm.n_skipped,
        n_groups=cm._n_groups,
        weighted=cm._weighted,
        labels=cm.labels,
        true_rows=true_rows,
        predicted_rows=predicted_rows,
        counts=cm.to_numpy() if len(cm.labels) <= _MOST_DENSE_LABELS else None,
        support=support if cm._weighted else true_rows[:n_classes],
        class_scores={
            metric: cm.per_class(metric, zero_division=zero_division)[:n_classes]
            for metric in CLASS_METRICS
        },
        averaged=cm._view.averaged(pack_score_options(**options)),
        scores={name: Score(value) for name, value in scores.items()},
        requested=tuple(requested),
        # As the class is spelled: True rather than 1.
        positive=next((label for label in classes[:2] if label == positive), positive),
        options=options,
        top_confusions=cm.top_confusions(),
        slices=_slices(cm, list(scores), metrics, options) if cm._sliced else [],
    )


def _slices(
    cm: ConfusionMatrix, names: Sequence[str], metrics: Any, options: Mapping[str, Any]
) -> list[Slice]:
    slices = []
    for value, part in cm.by_slice().items():
        found: dict[str, float] = {}
        # The options passed on the whole matrix, so only a slice with no rows or weight fails.
        with suppress(InputError):
            found = part.scores(**options) | part.scores(metrics, **options)
        scores = {name: Score(found.get(name, math.nan)) for name in names}
        slices.append(Slice(value, part.n_rows, scores))
    return slices


def _as_dicts(scores: Mapping[str, Score]) -> dict[str, Any]:
    return {name: score.to_dict() for name, score in scores.items()}
