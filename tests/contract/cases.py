"""How to make seeded rows for each task. The tests in this folder run once for each case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any
from unittest.mock import ANY

import numpy as np
from pytest import approx

import hitmiss as hm
from tables import table

EXTRAS = ("sample_weight", "groups", "slices")


@dataclass(frozen=True)
class Case:
    """Columns are numpy arrays whose first axis runs over the rows. Use objects for lists."""

    task: str
    kind: type
    #: Each must take weights. The first lies between 0 and 1, and is better when higher.
    metrics: Sequence[str]
    #: From a generator and a number of rows. None if the task has no truth.
    truth: Callable[[np.random.Generator, int], np.ndarray] | None
    #: From a generator, the truth, and whether each row is to be predicted badly.
    predict: Callable[[np.random.Generator, Any, np.ndarray], np.ndarray]
    #: A prediction for one row that counting must refuse.
    refused: Any
    #: The truth and predictions of rows that have these labels. None if the task has no labels.
    labelled: Callable[[list[str]], tuple[Any, Any]] | None = None
    formats: Sequence[str] = ("csv", "jsonl", "parquet")
    #: Each constructor is given these, and each command `flags`.
    options: dict[str, Any] = field(default_factory=dict)
    flags: Sequence[str] = ()


_ANIMALS = np.array(["cat", "dog", "fox", "새"])
_SETS = np.fromiter(
    (list(some) for size in range(4) for some in combinations(_ANIMALS.tolist(), size)), object
)
_SENTENCES = np.fromiter(map(list, product(["O", "B-PER", "I-PER", "B-곳"], repeat=3)), object)


def _label_scores(rng, truth, bad):
    marks = np.array([[label in own for label in range(3)] for own in truth])
    marks = np.where(bad[:, None], rng.integers(2, size=marks.shape), marks)
    return ((marks + rng.random(marks.shape)) * 0.48 + 0.02).round(2)


CASES = [
    Case(
        "labels",
        hm.ConfusionMatrix,
        ["f1_macro", "accuracy", "mcc", "error_rate"],
        truth=lambda rng, n: rng.choice(_ANIMALS, n),
        predict=lambda rng, truth, bad: np.where(bad, rng.choice(_ANIMALS, len(bad)), truth),
        refused=None,
        labelled=lambda labels: (labels * 2, labels + labels[::-1]),
    ),
    Case(
        "values",
        hm.Values,
        ["mean"],
        truth=None,
        predict=lambda rng, _, bad: np.where(bad, rng.random(len(bad)).round(2) / 2, 1.0),
        refused=np.inf,
    ),
    Case(
        "probabilities",
        hm.Probabilities,
        ["roc_auc", "average_precision", "log_loss", "brier"],
        truth=lambda rng, n: rng.integers(2, size=n),
        predict=lambda rng, truth, bad: (
            (np.where(bad, rng.integers(2, size=len(bad)), truth) + rng.random(len(bad))) * 0.48
            + 0.02
        ).round(2),
        refused=np.inf,
    ),
    Case(
        "multilabel",
        hm.Multilabel,
        ["f1_micro", "f1_macro", "f1_samples", "subset_accuracy", "hamming_loss"],
        truth=lambda rng, n: rng.choice(_SETS, n),
        predict=lambda rng, truth, bad: np.where(bad, rng.choice(_SETS, len(bad)), truth),
        refused=None,
        labelled=lambda labels: (
            [[label] for label in labels * 2],
            [[label] for label in labels + labels[::-1]],
        ),
    ),
    Case(
        "spans",
        hm.Spans,
        ["f1_micro", "f1_macro", "recall_weighted"],
        truth=lambda rng, n: rng.choice(_SENTENCES, n),
        predict=lambda rng, truth, bad: np.where(bad, rng.choice(_SENTENCES, len(bad)), truth),
        refused=["O", "PER", "O"],
        labelled=lambda labels: (
            [[(0, 1, label)] for label in labels * 2],
            [[(0, 1, label)] for label in labels + labels[::-1]],
        ),
    ),
    Case(
        "probabilities",
        hm.Probabilities,
        ["roc_auc_macro", "average_precision_micro", "precision@2", "recall@1", "log_loss"],
        truth=lambda rng, n: np.array(
            [np.flatnonzero(row).tolist() for row in rng.random((n, 3)) < 0.4], object
        ),
        predict=_label_scores,
        refused=[0.5, np.inf, 0.5],
        formats=("jsonl", "parquet"),
        options={"multilabel": True, "indicators": False},
        flags=["--multilabel", "--indicators", "no"],
    ),
]


@dataclass(frozen=True)
class Table:
    """A case's columns: `true` if it has one, the systems `good` and `poor`, and some extras."""

    case: Case
    columns: dict[str, Any]

    @classmethod
    def seeded(cls, case, n_rows=600, extras=()):
        rng = np.random.default_rng(0)
        columns = {"true": case.truth(rng, n_rows)} if case.truth else {}
        for name, share in (("good", 0.1), ("poor", 0.6)):
            columns[name] = case.predict(rng, columns.get("true"), rng.random(n_rows) < share)
        known = {
            "sample_weight": rng.integers(1, 4, n_rows),
            "groups": rng.integers(n_rows // 5, size=n_rows),
            "slices": rng.choice(["de", "en", "ko"], n_rows),
        }
        return cls(case, columns | {name: known[name] for name in extras})

    def __len__(self):
        return len(self.columns["good"])

    def __getitem__(self, rows):
        return Table(self.case, {name: values[rows] for name, values in self.columns.items()})

    def but(self, **columns):
        return Table(self.case, self.columns | columns)

    @property
    def extras(self):
        return {name: self.columns[name] for name in EXTRAS if name in self.columns}

    @property
    def names(self):
        """The keywords that name its columns in a file or a frame, but for `pred`."""
        return {name: name for name in ("true", *EXTRAS) if name in self.columns}

    def arguments(self, pred):
        """Those of a constructor or an update. `pred` names a system, or lists several."""
        truth = self.columns.get("true")
        if isinstance(pred, list):
            return truth, {name: self.columns[name] for name in pred}
        return (self.columns[pred],) if truth is None else (truth, self.columns[pred])

    def holder(self, pred):
        """The class that counts `pred`, and its options."""
        if isinstance(pred, list):
            return hm.Comparison, {"task": self.case.task, **self.case.options}
        return self.case.kind, self.case.options

    def empty(self, pred):
        kind, options = self.holder(pred)
        return kind(**options)

    def count(self, pred):
        kind, options = self.holder(pred)
        return kind(*self.arguments(pred), **self.extras, **options)

    def add_to(self, counted, pred):
        return counted.update(*self.arguments(pred), **self.extras)

    def lists(self):
        return {name: values.tolist() for name, values in self.columns.items()}

    def write(self, name):
        return table(name, list(self.columns), list(zip(*self.lists().values(), strict=True)))

    def flags(self):
        """What a command needs in order to read the written table, but for --pred."""
        columns = [word for name in self.names for word in (f"--{name}".replace("_", "-"), name)]
        return ["--task", self.case.task, *columns, *self.case.flags]


def nearly(content):
    """Equals a report's JSON, whatever the rounding of sums and the names of its columns."""
    if isinstance(content, dict):
        return {
            key: ANY if key in ("signature", "column", "title") else nearly(part)
            for key, part in content.items()
        }
    if isinstance(content, list):
        return list(map(nearly, content))
    return approx(content, rel=1e-9, abs=1e-12) if isinstance(content, float) else content


def assert_same(found, expected, case):
    """Equal, and alike in every figure of a report but for the rounding of sums."""
    assert type(found) is type(expected)
    assert found == expected
    ours, theirs = (
        each.report(metrics=case.metrics, n_resamples=200).to_dict() for each in (found, expected)
    )
    assert ours == nearly(theirs)
