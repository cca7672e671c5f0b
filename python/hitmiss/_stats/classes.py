"""What the tasks share that count TP, FP and FN for each class."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from hitmiss._errors import InputError
from hitmiss._inputs.options import Label
from hitmiss._stats.scoring import Metric, Moves, Scoring, packed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import ClassView, State
    from hitmiss._stats.plan import Plan

OUTCOMES = ("tp", "fp", "fn", "tn")
RATIOS = ("precision", "recall", "f1")
AVERAGES = {way: [f"{ratio}_{way}" for ratio in RATIOS] for way in ("macro", "micro", "weighted")}
_KAPPAS = ("kappa", "kappa_linear", "kappa_quadratic")
#: The metrics that are no ratio of one class, and no average of such.
_OF_ALL_ROWS = ("accuracy", "error_rate", "balanced_accuracy", "mcc", *_KAPPAS)
_OF_SOME_CLASSES = ("subset_accuracy", "hamming_loss")
#: A column's name, such as `prob_0`, that says which class its scores are for.
SCORE_OF = re.compile(r"(?i)\W*(?:p|pred\w*?|prob\w*?|score|logit)(?:[\W_]+|(?=\d))(.+?)\W*")


class Confusion(NamedTuple):
    """A true class, the one that was predicted in its place, and their share of the first."""

    true: Label
    pred: Label
    count: float  # type: ignore[assignment]
    share: float


# The name that it has in pickles.
Confusion.__module__ = "hitmiss._scored"


class ClassScoring(Scoring):
    keywords = ("pos_label", "include", "exclude", "zero_division")
    uses: ClassVar = {
        "pos_label": "a score of one class, such as 'f1'",
        "include": "an average over classes, such as 'f1_macro'",
        "exclude": "an average over classes, such as 'f1_macro'",
        "zero_division": "a ratio, such as 'precision_macro'",
    }

    def bears(self, keyword: str, metric: str, view: ClassView) -> bool:
        if metric in _OF_ALL_ROWS:
            return False
        if metric in _OF_SOME_CLASSES:
            return keyword in ("include", "exclude")
        is_average = metric.endswith(("_macro", "_micro", "_weighted", "_samples"))
        return keyword == "zero_division" or is_average != (keyword == "pos_label")

    def among(self, view: ClassView, views: Iterable[ClassView]) -> Self:
        own, others = dict(self.given), list(views)
        for name in own.keys() & {"include", "exclude"}:
            if not _has_classes(view, own[name]):
                # A class that no system has stays, for scoring to refuse it.
                own[name] = [
                    label
                    for label in own[name]
                    if _has_classes(view, [label])
                    or not any(_has_classes(other, [label]) for other in others)
                ]
        return self.of(own)

    def undefined(self, view: ClassView, metrics: Sequence[Metric]) -> list[str]:
        found = []
        # Unless the user chose the stand-in for 0/0.
        if not self.given.get("zero_division"):
            options = packed(**{**self.given, "zero_division": math.nan})
            for name in (metric for metric in metrics if isinstance(metric, str)):
                with suppress(InputError):
                    if math.isnan(view.score(name, options)):
                        found.append(name)
        return found

    def moves(self, state: State, a: int, b: int, plan: Plan) -> Moves:
        view = state.view(a, b)
        figures = view.moves(plan.confidence).reshape(-1, 6)[:, 1:]
        if self.given.keys() & {"include", "exclude"}:
            figures[~(view.averaged(self.packed) | state.view(b, a).averaged(self.packed))] = np.nan
        return Moves("f1", view.labels(), count_of(view, "support"), figures)


def _has_classes(view: ClassView, labels: Sequence[Any]) -> bool:
    # Asked of the view, which knows how a label may be spelled.
    try:
        view.averaged(packed(include=labels))
    except InputError:
        return False
    return True


def top_confusions(view: ClassView, labels: Sequence[Label], n: int) -> list[Confusion]:
    truths, preds, amounts = view.top_confusions(min(n, 1 << 48))
    shares = amounts / count_of(view, "support")[truths]
    found = zip(truths, preds, amounts.tolist(), shares.tolist(), strict=True)
    return [Confusion(labels[t], labels[p], count, share) for t, p, count, share in found]


def label_rows(view: ClassView) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many rows have each label as their truth, and as their prediction."""
    tp, fp, fn, _ = view.row_outcomes()
    return tp + fn, tp + fp


def count_of(view: ClassView, name: str) -> NDArray[Any]:
    """One outcome, or the support, of each label."""
    outcomes: list[NDArray[Any]] = view.mass_outcomes() if view.weighted else view.row_outcomes()
    tp, _, fn, _ = outcomes
    return tp + fn if name == "support" else outcomes[OUTCOMES.index(name)]
