"""Testing many pairs at once gives what testing each alone does."""

import numpy as np
import pytest
from pytest import approx

import hitmiss as hm


@pytest.mark.parametrize("extra", [None, "sample_weight", "groups"])
@pytest.mark.parametrize("metric", ["accuracy", "f1_macro"])
def test_a_report_agrees_with_single_tests(backend, extra, metric):
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=600)
    preds = {n: np.where(rng.random(600) < 0.7, truth, rng.integers(4, size=600)) for n in "abc"}
    preds["twin"] = preds["a"]
    options = {extra: rng.integers(1, 50, size=600)} if extra else {}
    many = hm.Comparison(truth, preds, **options)
    tests = many.report(metrics=metric, correction="none").to_dict()["tests"]
    assert len(tests) == 6
    for found in tests:
        alone = many.test(found["a"], found["b"], metric, n_resamples=2)
        assert [found["low"], found["high"], found["p_value"]] == approx(
            [alone.low, alone.high, alone.p_value], rel=1e-9, abs=0
        )
