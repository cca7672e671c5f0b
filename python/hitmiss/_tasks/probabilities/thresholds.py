"""Chooses a threshold, and corrects its score for having been chosen on the same rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hitmiss import _native
from hitmiss._base.checks import real_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Label
from hitmiss._stats.plan import Plan
from hitmiss._stats.resampling import intervals
from hitmiss._stats.results import Interval
from hitmiss._stats.rows import Rows
from hitmiss._stats.sizes import positive
from hitmiss._tasks.labels.scoring import LabelScoring
from hitmiss._tasks.probabilities.results import Threshold
from hitmiss._tasks.probabilities.scoring import ProbabilityScoring

_RATES = ("recall", "specificity", "precision", "npv", "f1")


def choose(
    rows: Rows, metric: Any, cost: Any, label: Label, plan: Plan, guarantee: float | None
) -> Threshold:
    if (metric is None) == (cost is None) or not isinstance(metric, str | None):
        remedy = f"give a name such as 'f1', or else {option('cost')} as {{'fp': 1, 'fn': 20}}"
        raise InputError("a threshold is chosen for one metric or for one pair of costs", remedy)
    view, costs = rows.view, None if cost is None else _costs(cost)
    guarantee = None if guarantee is None else positive("guarantee", guarantee, 1)
    value, optimism = view.choose_threshold(metric, costs, label, guarantee)
    matrix, scoring = _cut(rows, value, label)
    scores = dict(zip(_RATES, intervals(matrix, _RATES, scoring, plan), strict=True))
    rate = "cost" if metric is None else metric.partition("@")[0]
    if costs is None:
        plain = scores.pop(rate, None) or intervals(matrix, [rate], scoring, plan)[0]
        own = _corrected(plain, optimism, matrix.lower_is_better(rate), matrix.range(rate))
    else:
        estimate, low, high = view.cost_interval(value, costs, label, plan.confidence)
        plain = Interval(estimate, low, high, plan.confidence, "auto")
        own = _corrected(plain, optimism, True, [0, max(costs)])
    if metric is not None and metric != rate:
        # The best rate at any threshold that keeps the condition is another thing than this one's.
        of_scores = ProbabilityScoring.checked({"pos_label": label})
        (scores[metric],) = intervals(view, [metric], of_scores, plan)
    return Threshold(value, {rate: own, **scores}, guarantee)


def _cut(rows: Rows, value: float, label: Label) -> tuple[_native.View, LabelScoring]:
    view = rows.view
    positive = view.positive if label is None else label
    if view.is_multilabel or len(view.labels()) != 2 or None in view.labels():
        positive = True
    matrix = _native.matrix_at(rows.state, value, label).view()
    return matrix, LabelScoring.of({"pos_label": positive})


def points_on_curves(rows: Rows, value: float, label: Label) -> dict[str, tuple[float, float]]:
    matrix, scoring = _cut(rows, value, label)
    fpr, recall, precision = (scoring.estimate(matrix, m) for m in ("fpr", "recall", "precision"))
    return {"roc": (fpr, recall), "pr": (recall, precision)}


def for_each_label(threshold: Any, labels: Sequence[Label]) -> list[tuple[Label, float]]:
    """Pairs of a label and its threshold, from one number, a sequence or a mapping."""
    if isinstance(threshold, Mapping) or hasattr(threshold, "to_dict"):
        pairs = list(threshold.items())
    elif isinstance(threshold, Sequence) or np.ndim(threshold):
        if len(threshold) != len(labels):
            fault = f"there are {len(threshold):,} thresholds for {len(labels):,} labels"
            raise InputError(fault, "give one number, or one for each label")
        pairs = list(zip(labels, threshold, strict=True))
    else:
        pairs = [(label, threshold) for label in labels]
    return [(label, real_number("the threshold", value)) for label, value in pairs]


def _corrected(
    plain: Interval, optimism: float, lower_is_better: bool, ends: list[float]
) -> Interval:
    figures = (plain.estimate, plain.low, plain.high)
    estimate, low, high = _native.less_optimism(figures, optimism, ends, lower_is_better)
    return replace(plain, estimate=estimate, low=low, high=high)


def _costs(given: Any) -> tuple[float, float]:
    remedy = "give the cost of each kind of mistake, such as {'fp': 1, 'fn': 20}"
    if not isinstance(given, Mapping) or set(given) != {"fp", "fn"}:
        raise InputError(f"{option('cost')} is {given!r}", remedy)
    fp, fn = (real_number(f"{kind!r} in {option('cost')}", given[kind]) for kind in ("fp", "fn"))
    if not (0 <= fp < math.inf and 0 <= fn < math.inf and fp + fn > 0):
        remedy = "give finite costs that are not negative, and not both 0"
        raise InputError(f"{option('cost')} is {given!r}", remedy)
    return fp, fn
