"""hitmiss.metrics against scikit-learn 1.9 or newer."""

import doctest
import inspect
import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics as reference

from hitmiss import metrics

OF_LABELS = [
    name
    for name in metrics.__all__
    if list(inspect.signature(getattr(metrics, name)).parameters)[1] in ("y_pred", "y2")
]
each_function = pytest.mark.parametrize("name", OF_LABELS)

OPTIONS = {
    "adjusted": [False, True],
    "average": [None, "binary", "micro", "macro", "weighted", "samples"],
    "beta": [0, 0.5, 1, 2, np.inf],
    "digits": [0, 2, 4, 15],
    "output_dict": [False, True],
    "replace_undefined_by": [np.nan, 0, -1.0],
    "samplewise": [False, False, True],
    "warn_for": [(), ["recall"], {"precision", "f-score"}],
    "weights": [None, "linear", "quadratic"],
    "zero_division": ["warn", "warn", 0, 1.0, np.nan],
}
ALPHABETS = [
    [0, 1, 2, 3, 4],
    [1, -1, 10**12, 7, 3],
    [0.0, 1.0, 2.0, -5.0, 9.0],
    [False, True],
    ["b", "", "고양이", "a rather long label", "B"],
]
CONTAINERS = [
    list,
    tuple,
    np.array,
    pd.Series,
    pl.Series,
    lambda values: np.array(values)[:, None],
    lambda values: pd.Series(values, dtype="category"),
]
MATRICES = [np.array, np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix, sparse.coo_array]


def parameters(name):
    found = dict(inspect.signature(getattr(reference, name)).parameters)
    if name == "precision_recall_fscore_support":
        # scikit-learn 1.10 warns that this default will change. Here it stays.
        found["average"] = found["average"].replace(default=None)
    return found


def outcome(module, name, targets, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = getattr(module, name)(*targets, **options)
        except (ValueError, TypeError, ZeroDivisionError) as error:
            return error, None
    return result, {warning.category for warning in caught}


def assert_same(ours, theirs):
    if isinstance(theirs, Exception):
        for kind in (ValueError, TypeError, ZeroDivisionError):
            assert isinstance(ours, kind) or not isinstance(theirs, kind)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(tuple(ours.values()), tuple(theirs.values()))
    elif isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, str | None):
        assert ours == theirs
    else:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-12)


def check(name, *targets, **options):
    if name == "fbeta_score":
        options.setdefault("beta", 2)
    ours, our_warnings = outcome(metrics, name, targets, options)
    kept = {"average": None} if name == "precision_recall_fscore_support" else {}
    theirs, their_warnings = outcome(reference, name, targets, kept | options)
    if name == "zero_one_loss" and type(ours) is np.float64 and type(theirs) is float:
        # A sum of weights is numpy's float here and in scikit-learn 1.9, and Python's from 1.10.
        ours = float(ours)
    try:
        assert_same(ours, theirs)
        assert our_warnings == their_warnings
    except AssertionError as error:
        raise AssertionError(f"{targets} {options}: {ours!r} against {theirs!r}") from error


def random_options(rng, name, n_rows, alphabet):
    # Quarters add up exactly, so a sum that cancels is 0 in any order.
    kinds = [[0, 1, 3], [0.0, 0.25, 1.5], [-1.0, 0.5, 2.0], [-1, 2]]
    # Without normalising, scikit-learn's sum of bool weights stops at 1.
    weights = rng.choice(kinds if "normalize" in parameters(name) else [*kinds, [True, False]])
    choices = {
        **OPTIONS,
        "normalize": ["true", "pred", "all"] if name == "confusion_matrix" else [False, True],
        "labels": [None, rng.sample(alphabet, rng.randint(1, len(alphabet)))],
        "pos_label": [1, *alphabet[:2]],
        "sample_weight": [None, rng.choices(weights, k=n_rows)],
        "target_names": [None, None, list("vwxyz"[: rng.randint(2, 5)])],
    }
    return {
        option: rng.choice(choices[option])
        for option in parameters(name)
        if option in choices and rng.random() < 0.85
    }


@pytest.mark.parametrize("name", metrics.__all__)
def test_signature(name):
    def described(found):
        return [(each.name, each.kind, repr(each.default)) for each in found.values()]

    ours = inspect.signature(getattr(metrics, name)).parameters
    assert described(ours) == described(parameters(name))


@pytest.mark.parametrize("name", metrics.__all__)
def test_example_runs(name):
    function = getattr(metrics, name)
    (example,) = doctest.DocTestFinder().find(function, globs={name: function})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@each_function
def test_one_label_per_row(name):
    rng = random.Random(name)
    for _ in range(45):
        alphabet, n_rows = rng.choice(ALPHABETS), rng.choice([1, 2, 5, 12, 40])
        truth, pred = (
            rng.choice(CONTAINERS)(rng.choices(alphabet[: rng.choice([1, 2, 2, 4])], k=n_rows))
            for _ in range(2)
        )
        check(name, truth, pred, **random_options(rng, name, n_rows, alphabet))


@each_function
def test_indicator_matrices(name):
    rng, marks = random.Random(name), np.random.default_rng(0)
    for _ in range(15):
        shape = rng.choice([1, 3, 20]), rng.choice([2, 5])
        truth, pred = (
            rng.choice(MATRICES)(
                (marks.random(shape) < rng.choice([0, 0.3, 0.7])).astype(rng.choice("?lBd"))
            )
            for _ in range(2)
        )
        check(name, truth, pred, **random_options(rng, name, shape[0], list(range(shape[1]))))


@each_function
def test_many_rows_with_fractional_weights(name):
    rng = np.random.default_rng(0)
    truth, pred = rng.integers(30, size=(2, 5000))
    options = {"average": "weighted", "output_dict": True}
    options = {key: value for key, value in options.items() if key in parameters(name)}
    check(name, truth, pred, sample_weight=rng.random(5000), **options)


@each_function
def test_odd_targets(name):
    for truth, pred in [
        ([], []),
        ([0, 1], [0]),
        ([0, 1], [0.2, 0.7]),
        ([0, 1], [0, np.nan]),
        ([0, 1], [0, np.inf]),
        ([0, 1], [0, None]),
        (["a", "b"], ["a", None]),
        (["a", "b"], [0, 1]),
        (["a", 1], ["a", "1"]),
        ([0, 1], [0.0, 1.0]),
        ([0, 0], [0.0, 1.0]),
        ([True, False], [1, 1]),
        ([b"a", b"b"], [b"a", b"b"]),
        ([1j, 0], [0, 1]),
        (np.array([0, 1], object), [0, 1]),
        (np.array(["a", "b"], object), ["a", "a"]),
        (pd.Series(["a", "b"], index=[5, 3]), pd.Categorical(["b", "b"], ["b", "a"], True)),
        (range(2), np.array([1, 1], np.float16)),
        ("ab", "ab"),
        (None, None),
        (1, 1),
        ([[0, 1], [1]], [[0, 1], [1]]),
        ([[0, 1], [1, 0]], [0, 1]),
        ([[0, 1], [1, 0]], [[0, 1, 0], [1, 0, 0]]),
        ([[0, 1], [2, 0]], [[0, 1], [1, 0]]),
        ([[0, 1], [1, 0]], [[0.2, 0.8], [0.6, 0.4]]),
        (np.zeros((2, 2, 2)), np.zeros((2, 2, 2))),
        (sparse.csr_array([[1], [0]]), sparse.csr_array([[1], [0]])),
    ]:
        check(name, truth, pred)
    # scikit-learn's report refuses these, though its other functions take them.
    if name != "classification_report":
        check(name, [[-1, 1], [1, 1]], [[1, 1], [1, -1]])


@each_function
def test_odd_options(name):
    odd = {
        "sample_weight": [[1], [0, 0, 0], [1, np.nan, 1], [[1], [1], [1]], 2, [1, -2, 1]],
        "labels": [[], [7], [1, 1, 0], [1.0], 1, "a"],
        "pos_label": [7, "a", None, [1]],
        "beta": [-1, np.nan, "1"],
        "digits": [-1, 1.5],
        "zero_division": [2, "0", None],
        "replace_undefined_by": [2, None],
    }
    for option in list(parameters(name))[2:]:
        for value in odd.get(option, ["other", 3]):
            check(name, [0, 1, 1], [0, 1, 0], **{option: value})


@each_function
def test_errors_name_the_fault(name):
    options = {"beta": 1} if name == "fbeta_score" else {}
    with pytest.raises(ValueError, match=r"(y_pred|y2), row 1: .*0\.5"):
        getattr(metrics, name)([0, 1], [0, 0.5], **options)
    with pytest.raises(ValueError, match="has masked values"):
        getattr(metrics, name)(np.ma.array([0, 1], mask=[True, False]), [1, 1], **options)


def test_without_scikit_learn():
    script = """
import sys, warnings
from hitmiss.metrics import precision_score
assert precision_score([0, 1], [0, 1]) == 1
assert not {"sklearn", "scipy"} & set(sys.modules)
sys.modules["sklearn"] = None
with warnings.catch_warnings(record=True) as caught:
    assert precision_score([0, 1], [0, 0]) == 0
assert [(each.category, each.filename) for each in caught] == [(UserWarning, "<string>")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("beta", [1e-200, 1e-5, 1e17, 1e60])
@pytest.mark.parametrize("average", [None, "micro", "macro"])
def test_extreme_betas(beta, average):
    check("fbeta_score", [0, 0, 1], [0, 2, 1], beta=beta, average=average, zero_division=1)
