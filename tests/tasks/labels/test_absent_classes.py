"""Declared classes that no row has are skipped in scoring, and the results stay the same."""

import math

import numpy as np
import pytest

import hitmiss as hm

METRICS = ["accuracy", "balanced_accuracy", "mcc", "kappa", "error_rate"]
METRICS += [
    f"{r}_{way}" for r in ("f1", "precision", "npv") for way in ("macro", "micro", "weighted")
]


@pytest.mark.parametrize("zero_division", [0, 1, math.nan])
@pytest.mark.parametrize("extra", [None, "sample_weight", "groups"])
def test_skipping_absent_classes_changes_no_result(extra, zero_division):
    rng = np.random.default_rng(0)
    truth, *guesses = 50 * rng.integers(0, 12, (3, 80))
    preds = {
        name: np.where(rng.random(80) < 0.7, truth, guess + 1000 * (guess == 0))
        for name, guess in zip("ab", guesses, strict=True)
    }
    extras = {} if extra is None else {extra: rng.integers(1, 20, 80)}
    both = hm.Comparison(truth, preds, labels=range(999, -1, -1), unknown="wrong", **extras)

    def results(metric, **options):
        options |= {"zero_division": zero_division}
        interval = both["a"].interval(metric, n_resamples=64, **options)
        test = both.test("a", "b", metric, n_resamples=64, **options)
        bounds = [interval.low, interval.high, test.low, test.high, test.p_value]
        return [both["a"].score(metric, **options), *bounds]

    for metric in (name for name in METRICS if name.endswith(("macro", "micro", "weighted"))):
        # With exclude= every class is scored one by one.
        assert results(metric) == pytest.approx(results(metric, exclude=[]), abs=1e-9), metric
