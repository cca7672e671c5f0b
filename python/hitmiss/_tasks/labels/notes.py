"""Short sentences on what could mislead the reader of a report, each with the option that helps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from hitmiss._errors import option
from hitmiss._native import View
from hitmiss._render.spelling import counted, quoted, some
from hitmiss._report.leaderboard import Design, Systems
from hitmiss._report.notes import FEW_ROWS, MOST_SPELLINGS, lookalikes, per_system, some_of
from hitmiss._stats.classes import count_of, label_rows
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring

_BIO_TAG = re.compile(r"([BIESLU])(?:[-_].+)?")
_SEPARATOR = re.compile(r"[,;|+]")
_LIST = re.compile(r"\[.*,.*\]|\{.*,.*\}")
_ROW_METRICS = ("accuracy", "error_rate")


class LabelFacts:
    """One system's labels, classes first, and how many rows each has."""

    def __init__(self, rows: Rows, scoring: Scoring) -> None:
        view: View = rows.view
        self.labels, self.n_classes = view.labels(), view.n_classes
        self.true_rows, self.predicted_rows = label_rows(view)
        self.declared = "labels" in rows.state.rules()
        #: A predicted label's position, its better name's, and the share of rows then right.
        self.renaming = view.likely_renaming()
        self.accuracy = scoring.estimate(view, "accuracy")
        # These two have an entry for each class.
        self.support = count_of(view, "support")[: self.n_classes]
        self.averaged = view.averaged(scoring.packed)
        #: Whether a class that is neither true nor predicted stays in the macro averages.
        self.keeps_absent = "zero_division" in scoring.given


def label_notes(facts: LabelFacts) -> list[str]:
    """The notes on what the labels are and how they were predicted."""
    labels = _commonest_labels(facts)
    return [
        *lookalikes(labels),
        *_permuted(facts),
        *_several_in_a_cell(labels),
        *_only_predicted(facts),
        *_baseline(facts),
        *_unpredicted_classes(facts),
        *_bio_tags(labels),
    ]


def _commonest_labels(facts: LabelFacts) -> list[Any]:
    if len(facts.labels) <= MOST_SPELLINGS:
        return [label for label in facts.labels if label is not None]
    rows = np.maximum(facts.true_rows, facts.predicted_rows)
    commonest = np.sort(np.argsort(rows, kind="stable")[-MOST_SPELLINGS:])
    return [facts.labels[i] for i in commonest if facts.labels[i] is not None]


def _permuted(facts: LabelFacts) -> Iterator[str]:
    if facts.renaming is None:
        return
    (old, new), share = facts.renaming
    remedy = (
        # The map would rename the truth along with the predictions.
        "check the order of the model's classes, or give the truth as names and name the "
        f"predicted ids with {option('label_map')}"
        if facts.true_rows[old]
        else f"{option('label_map')} renames them"
    )
    yield (
        f"{share:.0%} of the rows would be right if the predicted labels were renamed, such as "
        f"{quoted(facts.labels[old])} to {quoted(facts.labels[new])}; {remedy}."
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
                f"class; {option('label_map')} can give it a single label, and "
                f"{option('task', 'multilabel')} scores sets of labels."
            )
            return


def _bio_tags(labels: Sequence[Any]) -> Iterator[str]:
    tags = [_BIO_TAG.fullmatch(str(label)) for label in labels if label != "O"]
    prefixes = {tag[1] if tag else None for tag in tags}
    if None not in prefixes and ({"B", "I"} <= prefixes or ("O" in labels and prefixes & {*"BI"})):
        remedy = f"; {option('exclude')} can leave 'O' out of the averages" if "O" in labels else ""
        yield (
            "The labels look like BIO tags: these are token scores, not entity scores, which "
            f"{option('task', 'spans')} gives{remedy}."
        )


def _only_predicted(facts: LabelFacts) -> Iterator[str]:
    predicted = (facts.true_rows == 0) & (facts.predicted_rows > 0)
    classes = predicted[: facts.n_classes] & facts.averaged
    if classes.any():
        remedy = option("exclude") if facts.declared else option("unknown", "wrong")
        yield (
            f"{some_of(facts.labels, classes, 'label', 'occurs/occur')} only in the predictions; "
            f"{remedy} keeps such labels out of the averages."
        )
    predicted[: facts.n_classes] = False
    if predicted.any():
        rows = counted(int(facts.predicted_rows[predicted].sum()), "row")
        only_missing = predicted.sum() == 1 and facts.labels[predicted.argmax()] is None
        remedy = (
            f"{option('missing', 'drop')} skips such rows"
            if only_missing
            else f"{option('label_map')} renames labels"
        )
        yield (
            f"{some_of(facts.labels, predicted, 'prediction', 'is/are')} outside the classes and "
            f"counted as wrong ({rows}); {remedy}."
        )


def _baseline(facts: LabelFacts) -> Iterator[str]:
    commonest = int(facts.support.argmax())
    total = float(facts.support.sum(dtype=float))
    share = float(facts.support[commonest]) / total if total else 0.0
    # Sums of weights taken in different orders differ by rounding.
    if facts.accuracy <= share * (1 + 1e-12):
        yield (
            "Accuracy is no better than the majority baseline: always predicting "
            f"{quoted(facts.labels[commonest])} scores {share:.4f}; see balanced_accuracy."
        )


def _unpredicted_classes(facts: LabelFacts) -> Iterator[str]:
    occurs = facts.true_rows[: facts.n_classes] > 0
    unpredicted = (facts.predicted_rows[: facts.n_classes] == 0) & facts.averaged
    if (chosen := unpredicted & occurs).any():
        subject = some_of(facts.labels, chosen, "class", "is/are")
        yield f"{subject} never predicted; {option('zero_division')} sets the precision."
    if facts.declared and (chosen := unpredicted & ~occurs).any():
        subject = some_of(facts.labels, chosen, "class", "is/are")
        yield (
            f"{subject} declared but absent; {option('exclude')} leaves such classes out of the "
            "averages."
            if facts.keeps_absent
            else f"{subject} declared but absent, and so left out of the macro averages; "
            f"{option('zero_division')} counts such classes."
        )


def few_rows(facts: LabelFacts, consequence: str) -> Iterator[str]:
    true = facts.true_rows[: facts.n_classes]
    if (chosen := (true > 0) & (true < FEW_ROWS) & facts.averaged).any():
        yield (
            f"{some_of(facts.labels, chosen, 'class', 'has/have')} under {FEW_ROWS} rows, "
            f"{consequence}; {option('label_map')} merges classes and {option('exclude')} leaves "
            "them out."
        )


def micro_is_accuracy(facts: LabelFacts) -> Iterator[str]:
    if facts.averaged.all() and not facts.predicted_rows[facts.n_classes :].any():
        yield (
            "Micro precision, recall and F1 equal accuracy here, by definition; "
            f"{option('exclude')} leaves out a background class."
        )


def comparison_notes(design: Design, field: Systems, parts: Mapping[Any, Systems]) -> Iterator[str]:
    """Give the notes that apply, those that most often mean a wrong verdict first."""
    systems = {
        name: LabelFacts(rows, field.scoring_of(name, design.scoring))
        for name, rows in field.systems.items()
    }
    by_class = any(name not in _ROW_METRICS for name in design.names)
    if by_class:
        yield from _different_classes(systems)
    yield from per_system({name: label_notes(each) for name, each in systems.items()})
    if by_class:
        yield from _few_rows_compared(systems, parts)


def _different_classes(systems: Mapping[str, LabelFacts]) -> Iterator[str]:
    def classes(each: LabelFacts) -> set[Any]:
        occurs = (each.true_rows + each.predicted_rows)[: each.n_classes] > 0
        return set(compress(each.labels, (each.averaged & (occurs | each.keeps_absent)).tolist()))

    averaged = list(map(classes, systems.values()))
    odd = sorted(set.union(*averaged) - set.intersection(*averaged), key=str)
    if odd:
        yield (
            "The systems are averaged over different classes: only some have "
            f"{some(odd, len(odd), 'class', capital=False)}; {option('unknown', 'wrong')}, or "
            f"{option('labels')} with {option('zero_division', 0)}, gives them the same."
        )


def _few_rows_compared(
    systems: Mapping[str, LabelFacts], parts: Mapping[Any, Systems]
) -> Iterator[str]:
    risk = "so the tests' error rate is not assured"
    found = {name: list(few_rows(each, risk)) for name, each in systems.items()}
    yield from per_system(found)
    if any(found.values()):
        return
    thin = [value for value, part in parts.items() if _has_thin_class(part)]
    if thin:
        yield (
            f"In {some(thin, len(thin), 'slice', capital=False)} a class has under "
            f"{FEW_ROWS} rows, {risk} there; {option('label_map')} merges classes."
        )


def _has_thin_class(part: Systems) -> bool:
    true_rows = (label_rows(each.view)[0] for each in part.systems.values())
    return any(((rows > 0) & (rows < FEW_ROWS)).any() for rows in true_rows)
