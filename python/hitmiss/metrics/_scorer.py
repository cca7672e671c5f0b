"""Ratios of outcomes, under scikit-learn's rules for 0/0 and for averages."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from hitmiss.metrics._checks import Array, warn_undefined
from hitmiss.metrics._counts import Outcomes

WARN_FOR = ("precision", "recall", "f-score")
_NEVER = {"precision": "predicted", "recall": "true"}


class Scorer:
    """Each score is a float, or an array when `average` is None."""

    def __init__(
        self,
        outcomes: Outcomes,
        average: str | None,
        sample_weight: Array | None,
        zero_division: str | float,
        warn_for: Collection[str] = WARN_FOR,
    ) -> None:
        tp, fp, fn, _ = outcomes
        if average == "micro":
            tp, fp, fn = np.add.reduce((tp, fp, fn), axis=1, keepdims=True)
        self._tp, self._fp = tp, fp
        self.support = tp + fn
        self._average = average
        self._weights = sample_weight if average == "samples" else None
        if average == "weighted":
            self._weights = self.support
        self._warn_for = warn_for if isinstance(zero_division, str) else ()
        self._undefined = 0.0 if isinstance(zero_division, str) else float(zero_division)

    def precision(self, quiet: bool = False) -> Any:
        return self._ratio("precision", self._tp, self._tp + self._fp, quiet)

    def recall(self, quiet: bool = False) -> Any:
        return self._ratio("recall", self._tp, self.support, quiet)

    def f_score(self, beta: float) -> Any:
        if beta == 0:
            return self.precision(quiet=True)
        if beta == math.inf:
            return self.recall(quiet=True)
        square = float(beta) ** 2
        whole = square * self.support + (self._tp + self._fp)
        return self._ratio("f-score", (1 + square) * self._tp, whole)

    def jaccard(self) -> Any:
        return self._ratio("jaccard", self._tp, self.support + self._fp)

    def _ratio(self, metric: str, part: Array, whole: Array, quiet: bool = False) -> Any:
        weights = self._weights
        n_undefined = len(whole) - np.count_nonzero(whole)
        if not n_undefined:
            scores = part / whole
        else:
            defined = whole != 0
            scores = np.divide(part, whole, out=np.full(len(whole), self._undefined), where=defined)
            if metric in self._warn_for and not quiet:
                self._warn(metric, int(n_undefined))
            if self._average is not None and math.isnan(self._undefined):
                scores, weights = scores[defined], None if weights is None else weights[defined]
        if self._average is None:
            return scores
        if weights is not None and (total := weights.sum()):
            return float((scores * weights).sum() / total)
        return float(np.add.reduce(scores)) / len(scores) if len(scores) else math.nan

    def _warn(self, metric: str, count: int) -> None:
        unit, member = ("sample", "label") if self._average == "samples" else ("label", "sample")
        warn_undefined(
            f"{metric.capitalize()} is ill-defined for {count:,} {unit}{'s' * (count > 1)} with no "
            f"{_NEVER.get(metric, 'true or predicted')} {member}s, and counts as 0; "
            "choose the value with zero_division="
        )
