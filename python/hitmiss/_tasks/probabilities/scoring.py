"""The metrics of scores, and their options."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hitmiss._inputs.options import Label
from hitmiss._stats.resampling import Tester
from hitmiss._stats.scoring import Moves, Scoring

if TYPE_CHECKING:
    from hitmiss._native import ScoresView, State
    from hitmiss._stats.plan import Plan

RANKING = ("average_precision", "roc_auc")
BINS = 15
_LOSSES = ("log_loss", "brier")
_CALIBRATION = ("ece", "ece_debiased")
_OPERATING_POINTS = ("recall@fpr0.01", "precision@recall0.9")
_TOP = 5


def has_calibration(view: ScoresView) -> bool:
    """Whether enough was kept for it. With sets of labels it reads every score."""
    return view.keeps_scores or not view.is_multilabel


def _top_labels(view: ScoresView) -> list[str]:
    if view.n_columns > _TOP:
        return ["precision@1", f"precision@{_TOP}", f"recall@{_TOP}"]
    return ["precision@1"] * (view.n_columns > 1 or not view.keeps_scores)


def is_at_level(metric: str) -> bool:
    """Whether it is a name such as "recall@fpr0.01", and not one such as "recall@5"."""
    return re.search("@[a-z]", metric) is not None


class ProbabilityScoring(Scoring):
    keywords = ("pos_label", "include", "exclude", "bins")
    uses: ClassVar = {
        "pos_label": "a score of one class, such as 'roc_auc'",
        "include": "an average over several columns, such as 'roc_auc_macro'",
        "exclude": "an average over several columns, such as 'roc_auc_macro'",
        "bins": "'ece'",
    }

    def bears(self, keyword: str, metric: str, view: ScoresView) -> bool:
        is_of_one = metric in RANKING or is_at_level(metric)
        if keyword == "pos_label":
            # It may only repeat what the rows were counted with.
            return is_of_one or str(self.given[keyword]) == str(view.positive)
        if keyword == "bins":
            return metric in _CALIBRATION
        is_average = metric.startswith(RANKING) or view.is_multilabel
        return is_average and not is_of_one and view.n_columns > 1

    def is_binary(self, view: ScoresView) -> bool:
        """Whether a bare name such as "roc_auc" is about one class."""
        return view.n_columns <= 1 or view.positive is not None or "pos_label" in self.given

    def draws(self, metric: str) -> bool:
        return metric in _CALIBRATION or is_at_level(metric)

    def what_is_right(self, view: ScoresView) -> str:
        if view.n_columns > 1 and not view.is_multilabel:
            return "right and wrong by their likeliest class"
        return "right and wrong, with a cut at a probability of 0.5"

    def moves(self, state: State, a: int, b: int, plan: Plan) -> Moves | None:
        view = state.view(a, b)
        # Two classes have the same AUC, which the report has already.
        if not view.keeps_scores or (view.n_columns < 3 and not view.is_multilabel):
            return None
        labels, figures = view.labels(), []
        for label in labels:
            if not self._takes_in(label):
                figures.append((np.nan,) * 5)
                continue
            own = self.changed(pos_label=label)
            tester = Tester(["roc_auc"], own, plan, "auto", "two-sided")
            ((gap,),), score = tester.pairs(state, [(a, b)]), own.estimate(view, "roc_auc")
            figures.append((score, score - gap.estimate, gap.low, gap.high, gap.p_value))
        return Moves("roc_auc", labels, np.array(view.supports()), np.array(figures))

    def _takes_in(self, label: Label) -> bool:
        named = map(str, self.given.get("include", self.given.get("exclude", ())))
        return (str(label) in named) == ("include" in self.given)

    def usual_metrics(self, view: ScoresView) -> list[str]:
        names = self.main_metrics(view) if view.keeps_scores else []
        if view.keeps_scores and self.is_binary(view):
            names += _OPERATING_POINTS
        elif view.keeps_scores and view.is_multilabel:
            names += ["roc_auc_micro", "average_precision_micro"]
        if view.is_multilabel:
            names += _top_labels(view)
        elif view.n_columns > 1:
            names += ["accuracy", *[f"top{_TOP}_accuracy"] * (view.n_columns > _TOP)]
        losses = (*_LOSSES, *_CALIBRATION) if has_calibration(view) else _LOSSES
        has_losses = view.are_probabilities and not view.is_merged
        # With nothing else to give, the losses' own error names the remedy.
        return [*names, *losses] if has_losses or not names else names

    def main_metrics(self, view: ScoresView, method: str = "auto") -> list[str]:
        if method == "delong":
            return ["roc_auc"]
        if not view.keeps_scores and view.is_multilabel:
            return ["precision@1"]
        if not view.keeps_scores:
            return ["accuracy"] if view.n_columns > 1 else ["log_loss"]
        ending = "" if self.is_binary(view) else "_macro"
        return [f"roc_auc{ending}", f"average_precision{ending}"]
