"""The scores of each class and the commonest confusions, for the tasks that count hits by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitmiss._native import ClassView
from hitmiss._stats.classes import RATIOS, count_of, label_rows, top_confusions
from hitmiss._stats.plan import Plan
from hitmiss._stats.scoring import Scoring

_MOST_CONFUSIONS = 10


def class_data(
    view: ClassView, labels: Sequence[Any], scoring: Scoring, plan: Plan | None
) -> dict[str, Any]:
    """Each metric's column has an estimate, a low and a high. The last one ranks the classes."""
    n = view.n_classes
    classes = {"label": list(labels[:n]), "support": count_of(view, "support")[:n]}
    scores = np.full((len(RATIOS), n, 3), np.nan)
    for ratio, column in zip(RATIOS, scores, strict=True):
        column[:, 0] = view.per_class(ratio, scoring.given.get("zero_division", 0.0))[:n]
        classes[ratio] = column
    if plan is not None:
        bounds = view.class_intervals(RATIOS, plan.confidence, plan.stratify)
        scores[:, :, 1:] = bounds.reshape(len(RATIOS), n, 2)
    confusions = [each._asdict() for each in top_confusions(view, labels, _MOST_CONFUSIONS)]
    return {"classes": classes, "top_confusions": confusions}


def class_facts(view: ClassView, unit: str) -> dict[str, Any]:
    true_rows = label_rows(view)[0][: view.n_classes]
    return {"true_rows": true_rows, "unit": "weight" if view.weighted else unit}
