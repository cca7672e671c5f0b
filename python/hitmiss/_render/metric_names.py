"""Metrics' names as a paper writes them, and a page's other words."""

import re

from hitmiss._render.spelling import percent

_PLAIN = "accuracy balanced_accuracy subset_accuracy error_rate precision recall sensitivity"
_PLAIN += " specificity average_precision log_loss mean support"
_CAPITALS = "mcc ppv npv tpr fpr fnr tp fp fn tn roc_auc ece"
_NAMES = {
    **{name: name.replace("_", " ") for name in _PLAIN.split()},
    **{name: name.replace("_", " ").upper() for name in _CAPITALS.split()},
    "miou": "mean IoU",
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
_WORDS = "class slice system rows runs true predicted difference metric fixed broken macro micro"
_WORDS += " weighted samples image group pixels kind meaning cost"
_AVERAGES = {"macro": "macro", "micro": "micro", "weighted": "weighted", "samples": "per-sample"}
_HEADINGS = {
    **{own: own.capitalize() for own in _WORDS.split()},
    "support": "True count",
    "of true": "Share of true",
    "adjusted p": "Adjusted p",
    "sensitivity (recall)": "Sensitivity (recall)",
    "mcc": "Matthews correlation",
    "npv": "Negative predictive value",
    "ece": "Calibration error",
    "ece_debiased": "Calibration error, debiased",
    "a": "System",
    "b": "Compared with",
}
_PIECE = re.compile(
    r"""(?<!\w)'(?:\\.|[^'\\])*'|(?:p [=<]|above) -?[\d.]+|(?P<score>\b\d+\.\d{4}\b)"""
    r"|(?P<word>\b[a-z][\w@^]*(?:\.\d\w*)?)"
)


def readable(metric: str) -> str:
    """Write `Macro F1` for `f1_macro`. The name of a user's function stays as it is."""
    words = _words(metric)
    return metric if words is None else words[0].upper() + words[1:]


def plain(word: str) -> str:
    """A metric, or a column's heading, for a reader who has not seen the manual."""
    return _HEADINGS.get(word) or readable(word)


def plain_sentence(text: str, digits: int) -> str:
    """With readable metrics and rounded scores. Quotes, p-values and thresholds are kept."""

    def rewritten(found: re.Match[str]) -> str:
        if found["score"]:
            # Rounding a last 5 again could differ from the tables.
            is_lost = digits > 4 or found[0][-1] == "5" or not round(float(found[0]), digits)
            return found[0] if is_lost else f"{float(found[0]):.{digits}f}"
        return (found["word"] and _words(found[0])) or found[0]

    return _PIECE.sub(rewritten, text)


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
