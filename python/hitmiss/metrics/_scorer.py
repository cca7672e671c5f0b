"""Ratios of outcomes, under scikit-learn's rules for 0/0 and for averages."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss.metrics._checks import Array, warn_undefined
from hitmiss.metrics._counts import Outcomes, Tally
from hitmiss.metrics._indicators import Indicators

WARN_FOR = ("precision", "recall", "f-score")
_NEVER = {"precision": "predicted", "recall": "true"}
# Above this the kernels take F-beta for recall, which is 0/0 for other classes.
_LARGEST_BETA = 1e49


class Scorer:
    """Each score is a float, or an array when `average` is None."""

    def __init__(
        self,
        targets: Tally | Indicators,
        labels: Array | None,
        average: str | None,
        zero_division: str | float,
        warn_for: Collection[str] = WARN_FOR,
        outcomes: Outcomes | None = None,
    ) -> None:
        """`outcomes` saves counting those of `labels` again."""
        self._targets, self._labels, self._average = targets, labels, average
        self._outcomes = outcomes
        self._warn_for = warn_for if isinstance(zero_division, str) else ()
        self._undefined = 0.0 if isinstance(zero_division, str) else float(zero_division)

    def outcomes(self) -> Outcomes:
        if self._outcomes is None:
            self._outcomes = self._targets.outcomes(self._labels, self._average == "samples")
        return self._outcomes

    def support(self) -> Array:
        tp, _, fn, _ = self.outcomes()
        return tp + fn

    def ratio(self, metric: str, quiet: bool = False) -> Any:
        return self._averaged(metric, self._ratios(metric), quiet)

    def f_score(self, beta: float) -> Any:
        if beta in (0, math.inf):
            return self.ratio("recall" if beta else "precision", quiet=True)
        return self._averaged("f-score", self._ratios(f"f{min(float(beta), _LARGEST_BETA)}"))

    def precision_recall_f(self, beta: float = 1) -> tuple[Any, Any, Any]:
        return self.ratio("precision"), self.ratio("recall"), self.f_score(beta)

    def _ratios(self, metric: str) -> Array:
        """What is to be averaged, with NaN for 0/0."""
        targets, pooled = self._targets, self._average == "micro"
        if isinstance(targets, Tally) and self._average != "samples":
            found = targets.ratios(metric, self._labels, pooled=pooled)
            if found is not None:
                return found
        outcomes = np.array(self.outcomes(), np.float64)
        return _native.ratios(metric, outcomes.sum(axis=1, keepdims=True) if pooled else outcomes)

    def _averaged(self, metric: str, scores: Array, quiet: bool = False) -> Any:
        weights = self._targets.weights if self._average == "samples" else None
        if self._average == "weighted":
            weights = self.support()
        undefined = np.isnan(scores)
        if n_undefined := np.count_nonzero(undefined):
            scores[undefined] = self._undefined
            if metric in self._warn_for and not quiet:
                self._warn(metric, int(n_undefined))
            if self._average is not None and math.isnan(self._undefined):
                scores = scores[~undefined]
                weights = None if weights is None else weights[~undefined]
        if self._average is None:
            return scores
        if weights is not None and (total := weights.sum()):
            return float((scores * weights).sum() / total)
        if len(scores) == 1:
            return float(scores[0])
        return float(np.add.reduce(scores)) / len(scores) if len(scores) else math.nan

    def _warn(self, metric: str, count: int) -> None:
        unit, member = ("sample", "label") if self._average == "samples" else ("label", "sample")
        warn_undefined(
            f"{metric.capitalize()} is ill-defined for {count:,} {unit}{'s' * (count > 1)} with no "
            f"{_NEVER.get(metric, 'true or predicted')} {member}s, and counts as 0; "
            "choose the value with zero_division="
        )
