"""The functions of hitmiss.metrics that take scores, against scikit-learn 1.9 or newer."""

import inspect
import math
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from hitmiss import metrics

CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
AREAS = ["roc_auc_score", "average_precision_score"]
NUMBERS = [*AREAS, "log_loss", "brier_score_loss", "top_k_accuracy_score"]
OPTIONS = {
    "average": [None, "micro", "macro", "weighted", "samples"],
    "drop_intermediate": [False, True],
    "k": [1, 1, 2, 3],
    "max_fpr": [None, None, 1, 0.5, 0.13],
    "normalize": [False, True],
    "scale_by_half": ["auto", False, True],
}
ALPHABETS = [[0, 1, 2, 3], [0, 1, 2, 3], [-1, 1, 5, 9], [-2.0, 0.0, 3.0, 4.0], list("abcd")]
ERRORS = (ValueError, TypeError, ZeroDivisionError, NotImplementedError, IndexError)


def outcome(module, name, rows, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = getattr(module, name)(*rows, **options)
        except ERRORS as error:
            return error, None
    return result, {warning.category for warning in caught} - {RuntimeWarning}


def check(name, *rows, rtol=1e-11, **options):
    ours, our_warnings = outcome(metrics, name, rows, options)
    theirs, their_warnings = outcome(reference, name, rows, options)
    case = f"{rows} {options}: {ours!r}, {theirs!r}"
    if name == "roc_auc_score" and (isinstance(theirs, IndexError) or "2 points" in str(theirs)):
        # scikit-learn fails on a partial area when the negative rows all weigh 0.
        assert math.isnan(ours), case
        return
    if isinstance(theirs, Exception):
        assert isinstance(ours, tuple(k for k in ERRORS if isinstance(theirs, k))), case
        return
    assert our_warnings == their_warnings, case
    for a, b in zip(ours, theirs, strict=True) if name in CURVES else [(ours, theirs)]:
        assert (np.shape(a), np.asarray(a).dtype) == (np.shape(b), np.asarray(b).dtype), case
        np.testing.assert_allclose(a, b, rtol=rtol, atol=1e-14, err_msg=case)


def random_options(rng, name, n_rows, **more):
    weights = [rng.choice([0, 0.5, 1, 3]) for _ in range(n_rows - 1)] + [2]
    choices = {**OPTIONS, "sample_weight": [None, weights], **more}
    taken = inspect.signature(getattr(reference, name)).parameters
    return {key: rng.choice(each) for key, each in choices.items() if key in taken}


@pytest.mark.parametrize("name", CURVES + NUMBERS)
def test_one_score_per_row(name):
    rng = random.Random(name)
    for _ in range(120):
        classes, n_rows = rng.choice([*ALPHABETS, [False, True]])[:2], rng.choice([1, 2, 9, 70])
        truth = rng.choices(rng.choice([classes] * 5 + [classes[:1], classes[1:]]), k=n_rows)
        scores = [round(rng.random(), rng.choice([0, 1, 9])) for _ in truth]
        more = {"pos_label": [None, 1, *classes], "labels": [None, classes]}
        container = rng.choice([list, np.array, pd.Series])
        check(
            name, container(truth), container(scores), **random_options(rng, name, n_rows, **more)
        )


@pytest.mark.parametrize("name", NUMBERS)
def test_a_column_for_each_class(name):
    rng, numbers = random.Random(name), np.random.default_rng(0)
    for _ in range(100):
        classes, n_rows = rng.choice(ALPHABETS)[: rng.choice([2, 3, 4])], rng.choice([5, 30])
        scores = numbers.integers(1, 5, (n_rows, len(classes)))
        more = {"labels": [None, classes, classes, classes[::-1]], "multi_class": ["ovr", "ovo"]}
        options = random_options(rng, name, n_rows, max_fpr=[None], **more)
        check(name, rng.choices(classes, k=n_rows), scores / scores.sum(1)[:, None], **options)


@pytest.mark.parametrize("name", NUMBERS)
def test_indicator_matrices(name):
    rng, numbers = random.Random(name), np.random.default_rng(0)
    for _ in range(40):
        shape = rng.choice([3, 12]), rng.choice([2, 7])
        truth = (numbers.random(shape) < rng.choice([0, 0.5, 0.5])).astype(rng.choice("?ld"))
        check(name, truth, numbers.random(shape).round(1), **random_options(rng, name, shape[0]))


@pytest.mark.parametrize("name", CURVES + NUMBERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_strided_rows(name, dtype):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(2, size=300_002)[::2], rng.normal(size=300_002).astype(dtype)[::2]
    if name.endswith("loss"):
        scores = scores.clip(0, 1)
    rtol = 1e-5 if dtype is np.float32 else 1e-11
    check(name, truth, scores, rtol=rtol)
    check(name, truth, scores, rtol=rtol, sample_weight=rng.integers(4, size=len(truth)))


@pytest.mark.parametrize("name", CURVES + NUMBERS)
def test_odd_rows(name):
    for truth, scores in [
        ([0, 1], [0.5]),
        ([0, 1], [0.5, np.nan]),
        ([0, 1], [0.5, np.inf]),
        ([0, 0.5], [0.5, 0.2]),
        ([0, np.nan], [0.5, 0.2]),
        ([0, 1, 2], [0.5, 0.2, 0.1]),
        ([0, 1, 1], [0.0, -0.0, 0.5]),
        ([0, 1, 1], [3, -2, 7]),
        ([[0], [1]], [[0.2], [0.7]]),
    ]:
        check(name, np.array(truth), np.array(scores))
    with pytest.raises(ValueError, match="one or more rows"):
        getattr(metrics, name)([], [])
    for weights in [[0, 0, 0], [1], [3, -1, 2], [3, 2, -1]]:
        if any(weights) or name != "top_k_accuracy_score":
            check(name, [0, 1, 0], [0.1, 0.4, 0.6], sample_weight=weights)


def test_the_logarithm_is_right_to_the_last_digits():
    for p in [*np.geomspace(1e-15, 0.999, 300), 1 - 1e-12]:
        assert metrics.log_loss([1], [p], labels=[0, 1]) == pytest.approx(-math.log(p), 1e-15, 0)


def test_the_former_name_of_y_proba():
    with pytest.warns(FutureWarning, match="y_proba="):
        assert metrics.log_loss([0, 1], y_pred=[0.5, 0.5]) == pytest.approx(math.log(2))


def test_auc():
    for x in [[0, 1, 3], [3, 1, 1], [0, 2, 1], [0, 1], [0, np.nan, 1]]:
        check("auc", x, [0.5, 2, 1])
    check("auc", [1], [1])


@pytest.mark.parametrize("name", CURVES + NUMBERS)
def test_errors_name_the_row(name):
    with pytest.raises(ValueError, match=r"y_(score|proba), row 1: nan"):
        getattr(metrics, name)([0, 1], [0.5, np.nan])
