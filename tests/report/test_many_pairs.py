"""A report tests all pairs together, and must find what `Comparison.test` finds for each."""

import numpy as np
import pytest

import hitmiss as hm

N_ROWS = 240
METRICS = ["f1_macro", "accuracy", "mcc", "balanced_accuracy", "npv_weighted", "kappa_linear"]
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(4, size=N_ROWS)
# Each later system predicts a class that the earlier ones do not.
PREDS = {
    f"s{i}": np.where(RNG.random(N_ROWS) < 0.7, TRUTH, RNG.integers(4 + i, size=N_ROWS))
    for i in range(4)
}
PREDS["copy"] = PREDS["s0"]
GAPPED = PREDS | {"s1": np.where(RNG.random(N_ROWS) < 0.1, np.nan, PREDS["s1"])}
WEIGHTS = RNG.random(N_ROWS)
GROUPS, SLICES = RNG.integers(30, size=N_ROWS), RNG.integers(2, size=N_ROWS)


def assert_as_alone(many, tests, **how):
    assert tests
    for found in tests:
        alone = many.test(found["a"], found["b"], found["metric"], **how)
        for name in ("estimate", "low", "high", "p_value"):
            figure = getattr(alone, name)
            expected = pytest.approx(figure, rel=1e-8, abs=1e-12) if np.isfinite(figure) else None
            assert found[name] == expected, found


@pytest.mark.parametrize(
    ("preds", "options"),
    [
        (PREDS, {}),
        (PREDS, {"sample_weight": WEIGHTS}),
        (PREDS, {"groups": GROUPS}),
        (PREDS, {"slices": SLICES}),
        (PREDS, {"groups": GROUPS, "slices": SLICES, "sample_weight": WEIGHTS}),
        (PREDS, {"labels": [3, 9, 1, 2, 0], "unknown": "wrong"}),
        (PREDS, {"unknown": "wrong"}),
        (PREDS, {"ignore_true": 0, "label_map": {5: 1}, "labels": [*range(5), *range(6, 10)]}),
        (GAPPED, {"missing": "wrong"}),
        (GAPPED, {"missing": "drop"}),
    ],
)
def test_whatever_was_counted(preds, options):
    many = hm.Comparison(TRUTH, preds, **options)
    report = many.report(metrics=METRICS).to_dict()
    assert_as_alone(many, report["tests"], n_resamples=2)
    assert many == hm.Comparison(
        TRUTH[::-1],
        {name: preds[name][::-1] for name in reversed(preds)},
        **{k: v[::-1] if isinstance(v, np.ndarray) else v for k, v in options.items()},
    )


@pytest.mark.parametrize(
    ("metric", "how"),
    [
        ("f1_macro", {"stratify": True}),
        ("f1_macro", {"alternative": "greater", "confidence": 0.9}),
        ("f1_macro", {"exclude": [1, 6]}),
        ("f1_macro", {"method": "permutation"}),
        ("precision_macro", {"zero_division": 1}),
        ("recall", {"pos_label": 2}),
        ("accuracy", {"method": "mcnemar"}),
    ],
)
def test_however_it_is_asked(metric, how):
    many, how = hm.Comparison(TRUTH, PREDS, slices=SLICES), how | {"n_resamples": 500}
    assert_as_alone(many, many.report(metrics=metric, **how).to_dict()["tests"], **how)


def test_in_each_slice():
    many = hm.Comparison(TRUTH, PREDS, groups=GROUPS, slices=SLICES)
    shown = many.report().to_dict()["slices"]
    for part, found in zip(many.by_slice().values(), shown, strict=True):
        assert_as_alone(part, found["tests"], n_resamples=2)
