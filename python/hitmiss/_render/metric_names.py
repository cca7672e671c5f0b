"""Metrics' names as a paper writes them."""

import re

from hitmiss._render.spelling import percent

_PLAIN = "accuracy balanced_accuracy subset_accuracy error_rate precision recall sensitivity"
_PLAIN += " specificity average_precision log_loss mean support"
_CAPITALS = "mcc ppv npv tpr fpr fnr tp fp fn tn roc_auc ece"
_NAMES = {
    **{name: name.replace("_", " ") for name in _PLAIN.split()},
    **{name: name.replace("_", " ").upper() for name in _CAPITALS.split()},
    "kappa": "Cohen\u2019s kappa",
    "kappa_linear": "linear kappa",
    "kappa_quadratic": "quadratic kappa",
    "dice": "Dice",
    "jaccard": "Jaccard",
    "iou": "IoU",
    "hamming_loss": "Hamming loss",
    "brier": "Brier score",
    "ece_debiased": "debiased ECE",
    "roc_auc_ovo": "one-vs-one ROC AUC",
}
_AVERAGES = {"macro": "macro", "micro": "micro", "weighted": "weighted", "samples": "per-sample"}


def readable(metric: str) -> str:
    """Write `Macro F1` for `f1_macro`. The name of a user's function stays as it is."""
    words = _words(metric)
    return metric if words is None else words[0].upper() + words[1:]


def _words(metric: str) -> str | None:
    base, _, way = metric.rpartition("_")
    if way in _AVERAGES and (own := _words(base)):
        return f"{_AVERAGES[way]} {own}"
    if re.fullmatch(r"f[\d.]+", metric):
        return metric.upper()
    if found := re.fullmatch(r"top(\d+)_accuracy", metric):
        return f"top-{found[1]} accuracy"
    if found := re.fullmatch(r"([a-z]+)@([a-z]+)(\d*\.?\d+)", metric):
        score, held = (_NAMES.get(name, name) for name in found.group(1, 2))
        return f"{score} at {percent(float(found[3]))} {held}"
    if re.fullmatch(r"(precision|recall|pass)[@^]\d+", metric):
        return metric
    return _NAMES.get(metric)
