"""scikit-learn's functions, on many integer labels and on few."""

import math
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as reference

from bench import data
from bench.harness import Peer
from hitmiss import metrics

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


@pytest.mark.parametrize("name", metrics.__all__)
def test_many_rows(table, many, name):
    n_rows = len(many[0])
    race(table, name, *many, max(math.ceil(n_rows * SKLEARN_SHARE), min(n_rows, 1000)), target=50)


@pytest.mark.parametrize("name", metrics.__all__)
def test_few_rows(table, name):
    race(table, name, *data.predictions(1000, N_CLASSES), 1000, target=30)
