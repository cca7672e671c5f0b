"""The options that change a report's numbers, as sentences for a caption."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hitmiss._inputs.options import Reading
from hitmiss._render.spelling import counted, named, shortened
from hitmiss._stats.plan import Plan
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring

_MOST_LISTED = 6
_LONGEST_QUOTE = 40
# These say only how the input was spelled, or are told in another way.
_SILENT = ("tags", "separator", "indicators", "multilabel", "curves", "pos_label")
_SENTENCES = {
    "exclude": "Averages exclude {}.",
    "include": "Averages cover only {}.",
    "labels": "The classes are fixed as {}.",
    "label_map": "Labels are mapped: {}.",
    "fold_case": "Labels that differ only in case are merged.",
    "ignore_true": "True labels of {} are ignored.",
    "zero_division": "An undefined ratio is taken as {}.",
    "threshold": "The threshold is {}.",
    "logits": "Scores are read as logits.",
    "bins": "Calibration error uses {} bins.",
    "max_thresholds": "Scores are merged to at most {} thresholds.",
    "scheme": "Tags follow the scheme {}.",
    "strict_tags": "Entities whose tags break the scheme are dropped.",
    "bounds": "Values are bounded by {}.",
    "lower_is_better": "Lower values are better.",
}
_CHOICES = {
    ("match", "exact"): "An entity matches if its tokens and its type are the same.",
    ("match", "boundary"): "An entity matches if its tokens are the same, whatever its type.",
    ("match", "overlap"): "An entity matches if it has the same type and overlaps by a token.",
    ("mean_over", "slices"): "Each score is the mean of the slices' own.",
    ("mean_over", "groups"): "Each score is the mean of the groups' own.",
    ("unknown", "wrong"): "A predicted label that is not a class counts as wrong.",
    ("missing", "wrong"): "A missing prediction counts as wrong.",
    ("missing", "drop"): "Rows with a missing value are left out.",
}


def conditions(task: str, rows: Rows, scoring: Scoring, reading: Reading, plan: Plan) -> list[str]:
    options = {"match": "exact"} if task == "spans" else {}
    found = list(_of_options(options | {**scoring.given, **rows.state.rules()}))
    for column, values in reading.where.items():
        found.append(f"Only rows whose {cited(column)} is {_listed(values, 'or')} are scored.")
    if rows.n_skipped:
        found.append(f"The scores leave out {counted(rows.n_skipped, 'row')}.")
    if "sample_weight" in reading.columns:
        found.append(f"Rows are weighted{_by(reading, 'sample_weight')}.")
    if rows.view.n_groups is not None:
        found.append(f"Rows are grouped{_by(reading, 'groups')}, and groups count as independent.")
    if plan.stratify:
        found.append("Resampling is within each true class.")
    return found


def cited(label: Any) -> str:
    """A user's text in typographic quotes. A number needs none."""
    if isinstance(label, str):
        return f"\u201c{shortened(label, _LONGEST_QUOTE)}\u201d"
    return named(label)


def _of_options(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name in _SILENT:
            continue
        chosen = _CHOICES.get((name, value)) if isinstance(value, str) else None
        usual = _SENTENCES.get(name, f"The rule for {name.replace('_', ' ')} is {{}}.")
        yield chosen or usual.format(_listed(value))


def _by(reading: Reading, role: str) -> str:
    return f" by {cited(reading.columns[role])}" if role in reading.columns else ""


def _listed(value: Any, last: str = "and") -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return cited(value)
    if isinstance(value, Mapping):
        items = [f"{cited(key)} as {cited(own)}" for key, own in value.items()]
    else:
        items = list(map(cited, value))
    if len(items) > _MOST_LISTED + 1:
        items[_MOST_LISTED:] = [f"{len(items) - _MOST_LISTED:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]])) or "nothing"
