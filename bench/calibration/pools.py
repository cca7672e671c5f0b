"""Large sets of rows that stand for populations. A test set draws from one with replacement."""

from __future__ import annotations

import csv
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special

from bench import DATA
from bench.calibration import real
from bench.calibration.populations import zipf
from bench.data import Column

_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Pool:
    task: str
    truth: Any
    better: Column
    worse: Column
    options: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.better)


def _labels(shares: Column, accuracy: float, seed: int) -> Pool:
    """Some rows are hard for both systems. Mistakes go to common classes more often."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), _ROWS, p=shares)
    ease, guess = rng.normal(size=_ROWS), rng.choice(len(shares), (2, _ROWS), p=shares)
    noise = (ease + rng.normal(size=(2, _ROWS)) / 2) / 1.25**0.5
    is_known = noise < special.ndtri(accuracy) - np.array([[0], [0.6]])
    return Pool("labels", truth, *np.where(is_known, truth, guess))


def _binary_scores(share: float, seed: int) -> Pool:
    rng = np.random.default_rng(seed)
    truth, shared = rng.random(_ROWS) < share, rng.normal(size=_ROWS)
    noise = 0.8 * shared + 0.6 * rng.normal(size=(2, _ROWS))
    logits = 2 * (noise + np.array([[1.8], [1.0]]) * (truth - 0.5)) + special.logit(share)
    return Pool("probabilities", truth, *special.expit(logits))


def _class_scores(seed: int) -> Pool:
    rng = np.random.default_rng(seed)
    truth, shared = rng.choice(6, _ROWS, p=zipf(6, 0.7)), rng.normal(size=(_ROWS, 6))
    noise = 0.8 * shared + 0.6 * rng.normal(size=(2, _ROWS, 6))
    logits = 2 * (noise + np.array([2.2, 1.5])[:, None, None] * np.eye(6)[truth])
    return Pool("probabilities", truth, *logits, {"logits": True})


def _label_scores(seed: int) -> Pool:
    rng, shares = np.random.default_rng(seed), np.linspace(0.4, 0.08, 6)
    truth, hardness = rng.random((_ROWS, 6)) < shares, rng.uniform(0.5, 1.5, (_ROWS, 1))
    noise = hardness * (0.8 * rng.normal(size=truth.shape) + 0.6 * rng.normal(size=(2, _ROWS, 6)))
    logits = 2 * (noise + np.array([2.0, 1.5])[:, None, None] * (truth - 0.5)) + special.logit(
        shares
    )
    return Pool("probabilities", truth, *special.expit(logits), {"multilabel": True})


@cache
def topics(n_labels: int, skew: float) -> Pool:
    """Shares fall from 0.4 as a power of the rank. Some rows are harder than others."""
    rng, shape = np.random.default_rng(n_labels), (_ROWS, n_labels)
    shares = 0.4 / np.arange(1, n_labels + 1) ** skew
    truth, hardness = rng.random(shape) < shares, rng.beta(1, 4, (_ROWS, 1))
    wrong = np.where(truth, hardness, hardness * shares)
    return Pool("multilabel", truth, *(truth ^ (rng.random(shape) < by * wrong) for by in (1, 1.6)))


def _entities(seed: int) -> Pool:
    rng, shape = np.random.default_rng(seed), (_ROWS, 8)
    truth, *guesses = rng.choice(4, (3, *shape), p=[0.8, 0.1, 0.07, 0.03])
    hardness = rng.beta(1, 4, (_ROWS, 1))
    preds = [
        np.where(rng.random(shape) < by * hardness, g, truth)
        for by, g in zip((1, 1.7), guesses, strict=True)
    ]
    return Pool("spans", truth, *preds, {"tags": ["O", "B-PER", "B-ORG", "B-LOC"]})


def _values(shape: Callable[[Column], Column], seed: int) -> Pool:
    rng = np.random.default_rng(seed)
    noise = 0.8 * rng.normal(size=_ROWS) + 0.6 * rng.normal(size=(2, _ROWS))
    return Pool("values", None, *shape(noise - np.array([[0], [0.5]])))


def _tacred() -> Pool:
    truth, worse, _ = real.tacred(DATA / "predictions")
    better = (DATA / "predictions/tacred/spanbert_tacred_test.txt").read_text().split()
    codes = np.unique([truth, better, worse], return_inverse=True)[1].reshape(3, -1)
    return Pool("labels", *codes)


def _columns(path: str, *names: str) -> list[Column]:
    with open(DATA / path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [np.array([row[name] for row in rows]) for name in names]


def _fake_news() -> Pool:
    labels = _columns(
        "predictions/fnc1/fnc_summary.csv", "Stance", "Athene mlp hardvoting", "Talos"
    )
    return Pool("labels", *np.unique(labels, return_inverse=True)[1].reshape(3, -1))


@cache
def detectors() -> Pool:
    path = "probabilities/detect-gpt/xsum_gpt-4.csv"
    truth, *scores = _columns(path, "label", "fast_detectgpt", "likelihood")
    # On one scale, so that a row's two scores can change places.
    better, worse = (own.astype(float).argsort().argsort() * 1.0 for own in scores)
    return Pool("probabilities", truth == "1", better, worse)


def _cifar() -> Pool:
    table = np.loadtxt(DATA / "probabilities/cifar10/resnet-20.csv.gz", delimiter=",", skiprows=1)
    noisy = table[:, 1:] + np.random.default_rng(0).normal(0, 3, (len(table), 10))
    return Pool("probabilities", table[:, 0].astype(int), table[:, 1:], noisy, {"logits": True})


@cache
def ecg() -> Pool:
    folder, names = DATA / "multilabel/ecg", ("gold_standard", "dnn", "medical_students")
    read = partial(np.loadtxt, delimiter=",", skiprows=1, dtype=int)
    return Pool("multilabel", *(read(folder / f"{name}.csv")[:, -6:] for name in names))


@cache
def wnut() -> Pool:
    def sentences(name: str) -> Column:
        blocks = (DATA / "spans/wnut17" / name).read_text().strip().split("\n\n")
        tags = ([line.split()[-1] for line in block.splitlines()] for block in blocks)
        return np.fromiter(tags, object)

    names = ("emerging.test.annotated", "submissions/uh_ritual", "submissions/drexel_cci")
    return Pool("spans", *map(sentences, names))


def _swe_bench() -> Pool:
    names = ("20240721_amazon-q-developer-agent-20240719-dev", "20240402_sweagent_gpt4")
    return Pool(
        "values", None, *(own == "1" for own in _columns("values/swebench/resolved.csv", *names))
    )


def every_pool(seed: int) -> dict[str, Callable[[], Pool]]:
    """The synthetic ones depend on the seed."""
    synthetic: dict[str, Callable[[], Pool]] = {
        "labels, 2 classes": partial(_labels, np.array([0.8, 0.2]), 0.7, seed),
        "labels, 8 classes": partial(_labels, zipf(8, 1), 0.75, seed),
        "scores, 30% positive": partial(_binary_scores, 0.3, seed),
        "scores, 6 classes": partial(_class_scores, seed),
        "scores, 6 labels": partial(_label_scores, seed),
        "multilabel, 8 labels": partial(topics, 8, 0.7),
        "spans, 3 types": partial(_entities, seed),
        "values, 0 or 1": partial(_values, lambda z: z > -0.8, seed),
        "values, normal": partial(_values, lambda z: 10 + z, seed),
        "values, skewed in 0 to 1": partial(_values, lambda z: special.expit(2 + z), seed),
    }
    public = {
        "labels, TACRED": _tacred,
        "labels, Fake News": _fake_news,
        "scores, DetectGPT": detectors,
        "scores, CIFAR-10": _cifar,
        "multilabel, ECG": ecg,
        "spans, WNUT": wnut,
        "values, SWE-bench": _swe_bench,
    }
    return synthetic | (public if DATA.is_dir() else {})
