"""scikit-learn's functions, on many integer labels and on few."""

import inspect
import math
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as reference

from bench import data
from bench.harness import Peer
from hitmiss import metrics

OF_LABELS = [
    name
    for name in metrics.__all__
    if list(inspect.signature(getattr(metrics, name)).parameters)[1] in ("y_pred", "y2")
]
N_CLASSES = 10
SKLEARN_SHARE = 0.02
MACRO = {"average": "macro"}
OPTIONS = {
    "f1_score": MACRO,
    "fbeta_score": {**MACRO, "beta": 2},
    "jaccard_score": MACRO,
    "precision_score": MACRO,
    "recall_score": MACRO,
}


@pytest.fixture(scope="module")
def many(scaled):
    return data.predictions(scaled(10_000_000), N_CLASSES)


@pytest.fixture
def table(table):
    """Thirty races must fit in the time that other topics give to a few."""
    table.budget /= 5
    return table


def race(table, name, truth, pred, n_shared, target):
    ours, theirs = (
        partial(getattr(module, name), **OPTIONS.get(name, {})) for module in (metrics, reference)
    )
    shared = truth[:n_shared], pred[:n_shared]

    def agrees(_, answer):
        mine = ours(*shared)
        return mine == answer if isinstance(answer, str) else np.allclose(mine, answer)

    peer = Peer("scikit-learn", lambda: theirs(*shared), agrees, share=n_shared / len(truth))
    table.race(f"`{name}`, {len(truth):,} rows", lambda: ours(truth, pred), [peer], target=target)


@pytest.mark.parametrize("name", OF_LABELS)
def test_many_rows(table, many, name):
    n_rows = len(many[0])
    race(table, name, *many, max(math.ceil(n_rows * SKLEARN_SHARE), min(n_rows, 1000)), target=50)


@pytest.mark.parametrize("name", OF_LABELS)
def test_few_rows(table, name):
    race(table, name, *data.predictions(1000, N_CLASSES), 1000, target=30)


def test_log_loss(table, scaled):
    rng, n_rows = np.random.default_rng(0), scaled(10_000_000)
    proba = rng.random(n_rows)
    truth = (rng.random(n_rows) < proba).astype(np.int64)
    n_shared = max(math.ceil(n_rows * SKLEARN_SHARE), min(n_rows, 1000))
    shared = truth[:n_shared], proba[:n_shared]
    peers = [
        Peer("numpy", lambda: -np.log(np.where(truth, proba, 1 - proba)).mean(), math.isclose),
        Peer(
            "scikit-learn",
            lambda: reference.log_loss(*shared),
            lambda _, answer: math.isclose(metrics.log_loss(*shared), answer),
            share=n_shared / n_rows,
        ),
    ]
    ours = partial(metrics.log_loss, truth, proba)
    table.race(f"`log_loss`, {n_rows:,} rows", ours, peers, against=["numpy"], target=3)
