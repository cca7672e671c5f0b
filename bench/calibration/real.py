"""Real test sets as populations, from the folder that `HITMISS_DATA` names."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bench.calibration.populations import Sample
from bench.data import Column


@dataclass(frozen=True)
class RealPopulation:
    """Draws `size` of a system's rows, or of its groups, with replacement."""

    folder: Path
    name: str
    size: int
    stratified: bool = field(default=False, init=False)

    def draw(self, rng: np.random.Generator) -> Sample:
        truth, pred, groups = _rows(self.folder, self.name)
        if not groups:
            rows, numbers = rng.integers(len(truth), size=self.size), None
        else:
            drawn = [groups[i] for i in rng.integers(len(groups), size=self.size)]
            rows = np.concatenate(drawn)
            numbers = np.repeat(np.arange(self.size), [len(group) for group in drawn])
        return Sample(rows, truth[rows], pred[None, rows], None, numbers)

    def true_value(self, metric: str, sample: Sample) -> float:
        """The population's average over the classes that the test set's own average takes in."""
        by_truth = metric == "balanced_accuracy"
        seen = np.unique(sample.truth if by_truth else np.r_[sample.truth, sample.preds[0]])
        return float(_class_scores(self.folder, self.name, metric)[seen].mean())


@cache
def _class_scores(folder: Path, name: str, metric: str) -> Column:
    truth, pred, _ = _rows(folder, name)
    n_classes = max(truth.max(), pred.max()) + 1
    hits, true, predicted = (
        np.bincount(labels, minlength=n_classes) for labels in (truth[truth == pred], truth, pred)
    )
    below = {
        "f1_macro": (true + predicted) / 2,
        "jaccard_macro": true + predicted - hits,
        "precision_macro": predicted,
        "recall_macro": true,
        "balanced_accuracy": true,
    }[metric]
    return np.divide(hits, below, out=np.zeros(n_classes), where=below > 0)


@cache
def _rows(folder: Path, name: str) -> tuple[Column, Column, list[Column]]:
    """The truths and predictions as codes, and each group's rows."""
    truth, pred, groups = _READERS[name](folder / "predictions")
    codes = np.unique(np.r_[truth, pred], return_inverse=True)[1].reshape(2, -1)
    rows = [np.flatnonzero(np.equal(groups, group)) for group in np.unique(groups)]
    return codes[0], codes[1], rows


_Columns = tuple[Sequence[Any], Sequence[Any], Sequence[int]]


def tacred(folder: Path) -> _Columns:
    lines = (folder / "tacred" / "cnn_wo_discr_masked_test.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    return [row["label_true"] for row in rows], [row["label_pred"] for row in rows], []


def _semeval(folder: Path) -> _Columns:
    paths = (folder / "semeval2010" / name for name in ("test_answer_keys.txt", "proposed_ans.txt"))
    truth, pred = (dict(map(str.split, path.read_text().splitlines())) for path in paths)
    return list(truth.values()), [pred[key] for key in truth], []


def _imagenet(folder: Path) -> _Columns:
    names = ("original_labels", "pyx_argmax_predicted_labels")
    truth, pred = (np.load(folder / "label-errors" / f"imagenet_val_set_{n}.npy") for n in names)
    return truth, pred, []


def _fake_news(folder: Path) -> _Columns:
    with open(folder / "fnc1" / "fnc_summary.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    truth, pred = ([row[name] for row in rows] for name in ("Stance", "Athene mlp hardvoting"))
    return truth, pred, [int(row["Body ID"]) for row in rows]


_READERS = {"TACRED": tacred, "SemEval": _semeval, "ImageNet": _imagenet, "Fake News": _fake_news}
