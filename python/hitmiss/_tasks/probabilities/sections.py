"""What the report of one system's scores holds."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from hitmiss._errors import option
from hitmiss._native import ScoresView
from hitmiss._render.curves import chart_blocks
from hitmiss._render.elements import Block, Score
from hitmiss._render.spelling import counted, quoted, some
from hitmiss._report.summaries import Sections, Summary, score_dicts, scored
from hitmiss._stats.plan import Plan
from hitmiss._stats.rows import Rows
from hitmiss._tasks.probabilities.curves import system_chart
from hitmiss._tasks.probabilities.results import explained
from hitmiss._tasks.probabilities.scoring import (
    RANKING,
    ProbabilityScoring,
    has_calibration,
    is_at_level,
)
from hitmiss._tasks.probabilities.thresholds import choose, points_on_curves


def sections(
    rows: Rows,
    scoring: ProbabilityScoring,
    summary: Summary,
    choose_for: str | None,
    guarantee: float | None,
) -> Sections:
    view = rows.view
    chosen: dict[str, Any] | None = None
    marks: dict[str, tuple[float, float]] = {}
    classes, level = _classes(view, scoring, summary), summary.plan and summary.plan.confidence
    facts: dict[str, Any] = {"figures": partial(_curves, view, scoring, level, marks)}
    if view.keeps_scores and view.n_columns > (1 if view.is_multilabel else 2):
        facts["true_rows"] = classes["support"]
    if choose_for is not None:
        plan = summary.plan or Plan.at(0.95)
        threshold = choose(rows, choose_for, None, scoring.given.get("pos_label"), plan, guarantee)
        scores = {
            name: Score(own.estimate, own.low, own.high) if summary.plan else Score(own.estimate)
            for name, own in threshold.scores.items()
        }
        chosen = {"metric": choose_for, "value": threshold.value, "guarantee": guarantee}
        chosen["scores"] = score_dicts(scores)
        marks |= points_on_curves(rows, threshold.value, scoring.given.get("pos_label"))
        facts["threshold_text"] = explained(threshold)
    data = {"labels": list(view.labels()), "pos_label": view.positive}
    data |= {"classes": classes, "threshold": chosen}
    size = _size(view, scoring)
    return Sections(data, facts, size, [*_reversed(summary), *notes(view, scoring, summary.scores)])


def notes(view: ScoresView, scoring: ProbabilityScoring, metrics: Iterable[str]) -> Iterator[str]:
    labels, supports = view.labels(), view.supports()
    absent = [label for label, n_rows in zip(labels, supports, strict=True) if not n_rows]
    metrics = list(metrics)
    if view.is_multilabel:
        yield from _set_notes(view, metrics)
    elif view.keeps_scores and np.count_nonzero(supports) < 2:
        yield "All the rows are of one class, so AUC and average precision are undefined."
    elif view.keeps_scores and absent:
        yield (
            f"{some(absent, len(absent), 'class')} had no true row, and so an undefined AUC and "
            "average precision, which the averages leave out."
        )
    if not view.are_probabilities:
        yield (
            "The scores are not probabilities, so there is no log loss, Brier score or "
            f"calibration error; if they are logits, give {option('logits', True)}."
        )
    if not view.keeps_scores:
        lost = "AUC, average precision" + ", calibration error" * view.is_multilabel
        yield (
            f"No scores were kept, so there is no {lost} or curve; "
            f"{option('curves', True)} keeps them."
        )
    for metric in filter(is_at_level, metrics):
        defined = not math.isnan(scoring.estimate(view, metric))
        if defined and not view.reaches(metric, scoring.packed):
            yield f"No threshold meets the condition of {metric}, so it has its worst value."
    if (error := view.merging_error()) is not None:
        yield (
            f"{option('max_thresholds')} merged close scores, which moves the AUC by at most "
            f"{error:.2g}, and leaves no log loss, Brier score or calibration error."
        )
    if view.n_columns == 1 and view.are_hard():
        yield "Every score is 0 or 1, so they are predicted labels, and their curve has one corner."


def _reversed(summary: Summary) -> Iterator[str]:
    for name in ("roc_auc", "roc_auc_macro"):
        if (auc := summary.scores.get(name)) and auc.estimate < 0.5 and not auc.high >= 0.5:
            yield (
                "The AUC is under 0.5, which is worse than chance; check that the scores are the "
                f"positive class's ({option('pos_label')}), and not the confidence in the "
                f"predicted label ({option('confidence_in')})."
            )
            return


def _set_notes(view: ScoresView, metrics: Sequence[str]) -> Iterator[str]:
    undefined = [
        label for label, varies in zip(view.labels(), _vary(view), strict=True) if not varies
    ]
    if view.keeps_scores and undefined:
        yield (
            f"{some(undefined, len(undefined), 'label')} had no true row or no other, and so an "
            "undefined AUC and average precision, which the macro and weighted averages leave out."
        )
    recalls = [name for name in metrics if name.startswith("recall@") and not is_at_level(name)]
    if recalls and (n_rows := view.unlabelled_rows()):
        yield f"{counted(n_rows, 'row')} had no true label, and so a {' and '.join(recalls)} of 0."


def _vary(view: ScoresView) -> list[bool]:
    """For each class, whether there are rows that have it and rows that do not."""
    return [0 < support < view.n_rows for support in view.supports()]


def _size(view: ScoresView, scoring: ProbabilityScoring) -> str:
    labels = view.labels()
    positive = scoring.given.get("pos_label", view.positive)
    if view.is_multilabel:
        return f", {counted(len(labels), 'label')}"
    if len(labels) > 2 or positive is None or positive not in labels:
        return f", {counted(len(labels), 'class')}"
    n_rows = view.supports()[labels.index(positive)]
    return f", {n_rows:,} ({n_rows / view.n_rows:.1%}) of the positive class {quoted(positive)}"


def _classes(view: ScoresView, scoring: ProbabilityScoring, summary: Summary) -> dict[str, Any]:
    """The figures of each class that has a column."""
    if not view.keeps_scores:
        return {"label": [], "support": []}
    labels, supports = view.labels(), np.array(view.supports())
    if view.n_columns == 1 and not view.is_multilabel:
        labels, supports, found = labels[-1:], supports[-1:], [summary.scores]
    else:
        found = [scored(view, RANKING, scoring.changed(pos_label=c), summary.plan) for c in labels]
    scores = {metric: np.array([own[metric] for own in found]) for metric in RANKING}
    return {"label": list(labels), "support": supports, **scores}


def _curves(
    view: ScoresView,
    scoring: ProbabilityScoring,
    confidence: float | None,
    marks: Mapping[str, Any],
) -> list[Block]:
    kinds = ["roc", "pr"] if view.keeps_scores and any(_vary(view)) else []
    if view.are_probabilities and has_calibration(view) and not view.is_merged:
        kinds.append("reliability")
    charts = [system_chart(view, kind, scoring, confidence or 0.95) for kind in kinds]
    return chart_blocks([own._replace(mark=marks.get(own.kind)) for own in charts], confidence)
