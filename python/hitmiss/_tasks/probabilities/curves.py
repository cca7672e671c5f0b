"""Which curves a picture shows."""

import math
from collections.abc import Mapping

from hitmiss._base.checks import check_choice
from hitmiss._native import ScoresView
from hitmiss._render.curves import AXES, Chart, Line
from hitmiss._render.metric_names import plain
from hitmiss._render.spelling import named
from hitmiss._tasks.probabilities.scoring import BINS, ProbabilityScoring

_MOST_POINTS = 400
_MOST_CLASSES = 10
_AREAS = {"roc": "roc_auc", "pr": "average_precision", "reliability": "ece"}


def system_chart(
    view: ScoresView, kind: str, scoring: ProbabilityScoring, confidence: float
) -> Chart:
    """The positive class's curve, or with no such class those of the worst few."""
    check_choice("curve=", kind, AXES)
    if kind == "reliability" or scoring.is_binary(view):
        return Chart(kind, [_line("", view, kind, scoring, confidence)])
    each = {label: scoring.changed(pos_label=label) for label in view.labels()}
    areas = {label: own.estimate(view, _AREAS[kind]) for label, own in each.items()}
    worst = sorted((c for c in each if not math.isnan(areas[c])), key=areas.__getitem__)
    lines = [_line(named(c), view, kind, each[c], confidence) for c in worst[:_MOST_CLASSES]]
    cut = len(worst) > _MOST_CLASSES
    return Chart(kind, lines, f", worst {_MOST_CLASSES} of {len(each):,} classes" * cut)


def comparison_chart(
    views: Mapping[str, ScoresView], kind: str, scoring: ProbabilityScoring, confidence: float
) -> Chart:
    check_choice("curve=", kind, AXES)
    return Chart(kind, [_line(n, view, kind, scoring, confidence) for n, view in views.items()])


def _line(
    name: str, view: ScoresView, kind: str, scoring: ProbabilityScoring, confidence: float
) -> Line:
    label, bins = scoring.given.get("pos_label"), scoring.given.get("bins", BINS)
    x, y, _, low, high = view.curve(kind, label, confidence, bins, _MOST_POINTS)
    area = f"{plain(_AREAS[kind])} {scoring.estimate(view, _AREAS[kind]):.3f}"
    return Line(name, area, x, y, low, high)
