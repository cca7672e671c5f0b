"""Short sentences on what could mislead the reader of a report, each with the option that helps."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitmiss._errors import option
from hitmiss._native import View
from hitmiss._report.spelling import counted, quoted
from hitmiss._report.summary import Summary

FEW_ROWS = 5
_MOST_NAMED = 3
# Spelling is checked label by label, so only for this many of the commonest.
_MOST_SPELLINGS = 10_000
_BIO_TAG = re.compile(r"([BIESLU])(?:[-_].+)?")
_SEPARATOR = re.compile(r"[,;|+]")
_LIST = re.compile(r"\[.*,.*\]|\{.*,.*\}")


def matrix_notes(summary: Summary) -> list[str]:
    """Return the notes that apply, those that most often mean a wrong score first."""
    return [
        *label_notes(summary),
        *few_rows(summary, "too few for a steady score"),
        *(ungrouped_grid(summary) if summary.confidence is not None else ()),
        *skipped(summary),
        *_micro_is_accuracy(summary),
    ]


def label_notes(summary: Summary) -> list[str]:
    """The notes on what the labels are and how they were predicted."""
    labels = _commonest_labels(summary)
    return [
        *_lookalikes(labels),
        *_permuted(summary),
        *_several_in_a_cell(labels),
        *_only_predicted(summary),
        *_baseline(summary),
        *_unpredicted_classes(summary),
        *_bio_tags(labels),
    ]


def _commonest_labels(summary: Summary) -> list[Any]:
    if len(summary.labels) <= _MOST_SPELLINGS:
        return [label for label in summary.labels if label is not None]
    rows = np.maximum(summary.true_rows, summary.predicted_rows)
    commonest = np.sort(np.argsort(rows, kind="stable")[-_MOST_SPELLINGS:])
    return [summary.labels[i] for i in commonest if summary.labels[i] is not None]


def some(first: Sequence[Any], total: int, noun: str, *, capital: bool = True) -> str:
    """Write `Class 'a'` or `4 classes ('a', 'b', 'c', ...)`."""
    names = [quoted(value) for value in first[:_MOST_NAMED]]
    if total == 1:
        return f"{noun.capitalize() if capital else noun} {names[0]}"
    return f"{counted(total, noun)} ({', '.join(names)}{', ...' if total > len(names) else ''})"


def _some(summary: Summary, chosen: NDArray[np.bool_], noun: str, verbs: str) -> str:
    """Name the chosen labels and add a verb, given as `is/are`."""
    found = np.flatnonzero(chosen)
    first = [summary.labels[i] for i in found[:_MOST_NAMED]]
    return f"{some(first, len(found), noun)} {verbs.split('/')[len(found) > 1]}"


def _lookalikes(labels: Sequence[Any]) -> Iterator[str]:
    if not any(isinstance(label, str) for label in labels):
        return
    for difference, example, pairs in View.lookalikes(labels):
        a, b = (quoted(labels[position]) for position in example)
        more = f" (and {counted(pairs - 1, 'more pair')})" if pairs > 1 else ""
        remedy = option("fold_case", True) if difference == "case" else option("label_map")
        yield f"Labels {a} and {b}{more} differ in {difference}; {remedy} merges them."


def _permuted(summary: Summary) -> Iterator[str]:
    if summary.renaming is None:
        return
    (old, new), share = summary.renaming
    remedy = (
        # The map would rename the truth along with the predictions.
        "check the order of the model's classes, or give the truth as names and name the "
        f"predicted ids with {option('label_map')}"
        if summary.true_rows[old]
        else f"{option('label_map')} renames them"
    )
    yield (
        f"{share:.0%} of the rows would be right if the predicted labels were renamed, such as "
        f"{quoted(summary.labels[old])} to {quoted(summary.labels[new])}; {remedy}."
    )


def _several_in_a_cell(labels: Sequence[Any]) -> Iterator[str]:
    known = set(map(str, labels))
    for label in labels:
        if not isinstance(label, str):
            continue
        parts = [part.strip() for part in _SEPARATOR.split(label)]
        # 'tench, Tinca tinca' is one name; 'cat, dog' is two only if they also occur alone.
        joined = len(parts) > 1 and all(parts) and not known.isdisjoint(parts)
        if joined or _LIST.fullmatch(label):
            yield (
                f"Label {quoted(label)} looks like several labels in one cell, but counts as one "
                f"class; {option('label_map')} can give it a single label."
            )
            return


def _bio_tags(labels: Sequence[Any]) -> Iterator[str]:
    tags = [_BIO_TAG.fullmatch(str(label)) for label in labels if label != "O"]
    prefixes = {tag[1] if tag else None for tag in tags}
    if None not in prefixes and ({"B", "I"} <= prefixes or ("O" in labels and prefixes & {*"BI"})):
        remedy = f"; {option('exclude')} can leave 'O' out of the averages" if "O" in labels else ""
        yield f"The labels look like BIO tags: these are token scores, not entity scores{remedy}."


def _only_predicted(summary: Summary) -> Iterator[str]:
    predicted = (summary.true_rows == 0) & (summary.predicted_rows > 0)
    classes = predicted[: summary.n_classes] & summary.averaged
    if classes.any():
        remedy = option("exclude") if "labels" in summary.rules else option("unknown", "wrong")
        yield (
            f"{_some(summary, classes, 'label', 'occurs/occur')} only in the predictions; "
            f"{remedy} keeps such labels out of the averages."
        )
    predicted[: summary.n_classes] = False
    if predicted.any():
        rows = counted(int(summary.predicted_rows[predicted].sum()), "row")
        only_missing = predicted.sum() == 1 and summary.labels[predicted.argmax()] is None
        remedy = (
            f"{option('missing', 'drop')} skips such rows"
            if only_missing
            else f"{option('label_map')} renames labels"
        )
        yield (
            f"{_some(summary, predicted, 'prediction', 'is/are')} outside the classes and "
            f"counted as wrong ({rows}); {remedy}."
        )


def _baseline(summary: Summary) -> Iterator[str]:
    commonest = int(summary.support.argmax())
    total = float(summary.support.sum(dtype=float))
    share = float(summary.support[commonest]) / total if total else 0.0
    # Sums of weights taken in different orders differ by rounding.
    if summary.scores["accuracy"].estimate <= share * (1 + 1e-12):
        yield (
            "Accuracy is no better than the majority baseline: always predicting "
            f"{quoted(summary.labels[commonest])} scores {share:.4f}; see balanced_accuracy."
        )


def _unpredicted_classes(summary: Summary) -> Iterator[str]:
    occurs = summary.true_rows[: summary.n_classes] > 0
    unpredicted = (summary.predicted_rows[: summary.n_classes] == 0) & summary.averaged
    if (chosen := unpredicted & occurs).any():
        subject = _some(summary, chosen, "class", "is/are")
        yield f"{subject} never predicted; {option('zero_division')} sets the precision."
    if "labels" in summary.rules and (chosen := unpredicted & ~occurs).any():
        subject = _some(summary, chosen, "class", "is/are")
        yield (
            f"{subject} declared but absent; {option('exclude')} leaves such classes out of the "
            "averages."
        )


def few_rows(summary: Summary, consequence: str) -> Iterator[str]:
    true = summary.true_rows[: summary.n_classes]
    if (chosen := (true > 0) & (true < FEW_ROWS) & summary.averaged).any():
        yield (
            f"{_some(summary, chosen, 'class', 'has/have')} under {FEW_ROWS} rows, "
            f"{consequence}; {option('label_map')} merges classes and {option('exclude')} leaves "
            "them out."
        )


def ungrouped_grid(summary: Summary) -> Iterator[str]:
    if summary.gridded and summary.n_groups is None:
        yield (
            f"Pixels or tokens count as independent rows; {option('groups')} names the item each "
            "belongs to."
        )


def skipping_rules(summary: Summary) -> str:
    causes = [option("ignore_true")] if "ignore_true" in summary.rules else []
    causes += [option("missing", summary.rules["missing"])] if "missing" in summary.rules else []
    return " or ".join(causes)


def skipped(summary: Summary) -> Iterator[str]:
    if summary.n_skipped:
        verb = "was" if summary.n_skipped == 1 else "were"
        yield f"{counted(summary.n_skipped, 'row')} {verb} skipped by {skipping_rules(summary)}."


def _micro_is_accuracy(summary: Summary) -> Iterator[str]:
    if summary.averaged.all() and not summary.predicted_rows[summary.n_classes :].any():
        yield (
            "Micro precision, recall and F1 equal accuracy here, by definition; "
            f"{option('exclude')} leaves out a background class."
        )
