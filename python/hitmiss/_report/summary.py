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
from hitmiss._metric_names import default_metrics, metric_name
from hitmiss._options import pack_score_options
from hitmiss._report.blocks import Score, finite
from hitmiss._report.plan import Plan
from hitmiss._resampling import intervals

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
    gridded: bool
    rules: dict[str, Any]
    confidence: float | None
    # The classes come first, then the values that were predicted but are not classes.
    labels: tuple[Any, ...]
    true_rows: NDArray[Any]
    predicted_rows: NDArray[Any]
    counts: NDArray[Any] | None
    # One entry per class.
    support: NDArray[Any]
    # Each class's estimate, low and high.
    class_scores: dict[str, NDArray[np.float64]]
    averaged: NDArray[np.bool_]
    scores: dict[str, Score]
    requested: tuple[str, ...]
    positive: Any
    top_confusions: Sequence[tuple[Any, Any, float, float]]
    # A predicted label's position, its better name's, and the share of rows then right.
    renaming: tuple[list[int], float] | None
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
            "scores": score_dicts(self.scores),
            "classes": self._class_dicts(),
            "top_confusions": [
                {"true": true, "pred": pred, "count": count, "share": finite(share)}
                for true, pred, count, share in self.top_confusions
            ],
            "slices": [
                {"slice": part.value, "n_rows": part.n_rows, "scores": score_dicts(part.scores)}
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
                entry[metric] = Score(*value).to_dict()
        return classes


def reported_metrics(
    cm: ConfusionMatrix, requested: Sequence[Any], options: Mapping[str, Any]
) -> list[Any]:
    """The usual metrics, then the requested ones. A function replaces a metric of its name."""
    usual = default_metrics(options.get("pos_label", cm._positive) is not None)
    return list({metric_name(metric): metric for metric in (*usual, *requested)}.values())


def summarise(
    cm: ConfusionMatrix,
    requested: Sequence[Any],
    options: Mapping[str, Any],
    plan: Plan | None = None,
    parts: Mapping[Any, ConfusionMatrix] | None = None,
) -> Summary:
    """Read from `cm` and its slices all that its report shows; without a plan, no intervals."""
    metrics = reported_metrics(cm, requested, options)
    scores = scored(cm, metrics, options, plan)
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
        gridded=cm._gridded,
        rules=cm._options,
        confidence=None if plan is None else plan["confidence"],
        labels=cm.labels,
        true_rows=true_rows,
        predicted_rows=predicted_rows,
        counts=cm.to_numpy() if len(cm.labels) <= _MOST_DENSE_LABELS else None,
        support=support if cm._weighted else true_rows[:n_classes],
        class_scores={
            metric: _class_scores(cm, metric, zero_division, plan) for metric in CLASS_METRICS
        },
        averaged=cm._view.averaged(pack_score_options(**options)),
        scores=scores,
        requested=tuple(map(metric_name, requested)),
        # As the class is spelled: True rather than 1.
        positive=next((label for label in classes[:2] if label == positive), positive),
        top_confusions=cm.top_confusions(),
        renaming=cm._view.likely_renaming(),
        slices=[
            Slice(
                value,
                part.n_rows,
                scored_slice(part, metrics, options, plan) | undefined_in(part, metrics, options),
            )
            for value, part in (parts or {}).items()
        ],
    )


def scored(
    cm: ConfusionMatrix, metrics: Sequence[Any], options: Mapping[str, Any], plan: Plan | None
) -> dict[str, Score]:
    """Each metric's score. The intervals, if there is a plan, share one set of replicates."""
    if plan is None:
        return {name: Score(value) for name, value in cm.scores(metrics, **options).items()}
    found = zip(metrics, intervals(cm, metrics, **plan, **options), strict=True)
    return {metric_name(metric): Score(i.estimate, i.low, i.high) for metric, i in found}


def scored_slice(
    part: ConfusionMatrix, metrics: Sequence[Any], options: Mapping[str, Any], plan: Plan | None
) -> dict[str, Score]:
    """As much of `scored` as the slice has the rows for."""
    # The options passed on the whole matrix, so a slice fails only for want of rows or groups.
    for attempt in (plan, None):
        with suppress(InputError):
            return scored(part, metrics, options, attempt)
    return {metric_name(metric): Score(math.nan) for metric in metrics}


def undefined_in(
    part: ConfusionMatrix, metrics: Sequence[Any], options: Mapping[str, Any]
) -> dict[str, Score]:
    """The metrics that are 0/0 in a slice. A stand-in of 0 would rank it worst, for no fault."""
    undefined: dict[str, Score] = {}
    # Unless the user chose the stand-in.
    if not options.get("zero_division"):
        for name in (metric for metric in metrics if isinstance(metric, str)):
            with suppress(InputError):
                if math.isnan(part.score(name, **{**options, "zero_division": math.nan})):
                    undefined[name] = Score(math.nan)
    return undefined


def _class_scores(
    cm: ConfusionMatrix, metric: str, zero_division: float, plan: Plan | None
) -> NDArray[np.float64]:
    n_classes = cm._view.n_classes
    scores = np.full((n_classes, 3), np.nan)
    scores[:, 0] = cm.per_class(metric, zero_division=zero_division)[:n_classes]
    if plan is not None:
        low, high = cm._class_intervals(metric, plan["confidence"])
        scores[:, 1], scores[:, 2] = low[:n_classes], high[:n_classes]
    return scores


def score_dicts(scores: Mapping[str, Score]) -> dict[str, Any]:
    return {name: score.to_dict() for name, score in scores.items()}
