"""The report of a comparison: its data, its verdict, its notes and how it prints."""

import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import hitmiss as hm
from hitmiss._native import holm
from hitmiss._tasks.compared import SeparateSets


def systems(n_rows=600, n_classes=4, **skills):
    """The truth, and predictions that copy it with each system's probability."""
    rng = np.random.default_rng(0)
    y_true = rng.integers(n_classes, size=n_rows)
    return y_true, {
        name: np.where(rng.random(n_rows) < skill, y_true, rng.integers(n_classes, size=n_rows))
        for name, skill in skills.items()
    }


def disagreeing(a_only, b_only, both=100):
    """Systems a and b, with this many rows that only a, only b, and both get right."""
    y_true = np.arange(a_only + b_only + both) % 2
    a, b = y_true.copy(), y_true.copy()
    b[:a_only] ^= 1
    a[a_only : a_only + b_only] ^= 1
    return hm.Comparison(y_true, {"a": a, "b": b})


def slow_holm(p_values):
    ordered = sorted(p_values)
    steps = [(q, (len(ordered) - rank) * q) for rank, q in enumerate(ordered)]
    return [min(1, max(scaled for q, scaled in steps if q <= p)) for p in p_values]


def column(tests, key):
    return [test[key] for test in tests]


def notes(report, words):
    return [note for note in report.to_dict()["notes"] if words in note]


def test_the_data_agrees_with_scikit_learn_and_with_single_tests():
    y_true, y_preds = systems(weak=0.5, strong=0.8, fair=0.75)
    cmp = hm.Comparison(y_true, y_preds)
    content = json.loads(json.dumps(cmp.report(seed=3).to_dict(), allow_nan=False))
    assert list(content) == [
        *("task", "n_rows", "n_skipped", "n_groups", "scores", "systems", "tests", "changes"),
        *("slices", "notes", "signature", "warnings", "gates", "title"),
    ]
    assert column(content["systems"], "name") == ["strong", "fair", "weak"]
    for system in content["systems"]:
        score = system["scores"]["f1_macro"]
        f1 = sk.f1_score(y_true, y_preds[system["name"]], average="macro")
        assert score["low"] < score["estimate"] == pytest.approx(f1)
    assert len(content["tests"]) == 6
    for test in content["tests"]:
        assert list(test) == [
            "a",
            "b",
            "metric",
            "estimate",
            "low",
            "high",
            "p_value",
            "p_adjusted",
            "fixed",
            "broken",
            "method",
        ]
        alone = cmp.test(test["a"], test["b"], test["metric"], seed=3).to_dict()
        for key in ("estimate", "low", "high", "p_value"):
            assert test[key] == pytest.approx(alone[key])


def test_holm_on_a_worked_example():
    found = holm([0.01, 0.04, math.nan, 0.03, 0.005])
    assert found == pytest.approx([0.03, 0.06, math.nan, 0.06, 0.02], nan_ok=True)


def test_the_whole_is_one_family_and_the_slices_another():
    cmp = hm.Comparison(*systems(a=0.7, b=0.75, c=0.6), slices=np.arange(600) % 3)
    content = cmp.report().to_dict()
    for tests in (content["tests"], [t for part in content["slices"] for t in part["tests"]]):
        assert column(tests, "p_adjusted") == pytest.approx(slow_holm(column(tests, "p_value")))
    for correction in (None, "none"):
        tests = cmp.report(correction=correction).to_dict()["tests"]
        assert column(tests, "p_adjusted") == column(tests, "p_value")


def test_slices_are_compared_on_their_own_rows():
    y_true, y_preds = systems(a=0.7, b=0.8)
    slices = np.arange(600) % 3
    report = hm.Comparison(y_true, y_preds, slices=slices).report(metrics="accuracy", baseline="b")
    for part in report.to_dict()["slices"]:
        assert list(part) == ["column", "slice", "n_rows", "systems", "tests"]
        rows = slices == part["slice"]
        a, b = (sk.accuracy_score(y_true[rows], y_preds[name][rows]) for name in "ab")
        assert (part["n_rows"], part["tests"][0]["estimate"]) == (200, pytest.approx(a - b))
    assert "Slices, a minus b" in str(report)


@pytest.mark.parametrize("options", [{"exclude": ["c"]}, {"pos_label": "c"}])
def test_a_slice_may_lack_a_class_that_an_option_names(options):
    cmp = hm.Comparison(list("aabc"), {"x": list("aabc"), "y": list("abbc")}, slices=list("sstt"))
    part = cmp.report(**options).to_dict()["slices"][0]
    assert [system["scores"]["accuracy"]["estimate"] for system in part["systems"]] == [1, 0.5]


def test_a_slice_without_rows_is_undefined():
    y_preds = {"a": [0, 1, 1], "b": [0, 0, 1]}
    cmp = hm.Comparison([0, 1, -100], y_preds, slices=list("xxy"), ignore_true=-100)
    empty = cmp.report().to_dict()["slices"][1]
    assert column(empty["tests"], "estimate") == column(empty["tests"], "p_adjusted") == [None] * 2


def test_each_system_meets_only_the_baseline():
    report = hm.Comparison(*systems(old=0.7, new=0.9, bad=0.3)).report(baseline="old")
    pairs = {(test["a"], test["b"]) for test in report.to_dict()["tests"]}
    assert pairs == {("new", "old"), ("bad", "old")}
    verdict = str(report).splitlines()[0]
    assert "'new' is ahead of the baseline 'old'" in verdict
    assert verdict.endswith("Of 2 systems, the data put 1 ahead of it and 1 behind.")


@pytest.mark.parametrize(
    ("a_only", "b_only", "words"),
    [
        (20, 5, "'a' is ahead of 'b' by 0.1200, and the data can tell them apart"),
        (5, 20, "'b' is ahead of 'a' by 0.1200, and the data can tell them apart"),
        (13, 12, "'a' is ahead of 'b' by 0.0080, but the data cannot tell them apart"),
        (5, 5, "'a' is level with 'b', and the data cannot tell them apart"),
    ],
)
def test_the_verdict_comes_first(a_only, b_only, words):
    report = disagreeing(a_only, b_only).report(metrics=["accuracy"], method="mcnemar")
    p = stats.binomtest(a_only, a_only + b_only).pvalue
    assert str(report).splitlines()[0] == f"In accuracy, {words} (p = {p:.4f})."


def test_a_lower_error_rate_is_ahead():
    report = disagreeing(5, 20).report(metrics=["error_rate"])
    assert column(report.to_dict()["systems"], "name") == ["b", "a"]
    assert str(report).startswith("In error_rate, 'b' is ahead of 'a' by 0.1200")


def test_a_one_sided_test_keeps_the_given_order():
    report = disagreeing(5, 20).report(metrics=["accuracy"], alternative="greater")
    (test,) = report.to_dict()["tests"]
    assert (test["a"], test["high"]) == ("a", None)
    assert test["p_value"] > 0.9
    assert "the data do not show that 'a' scores higher" in str(report)


def test_without_intervals_only_the_differences_have_them():
    content = disagreeing(20, 5).report(intervals=False).to_dict()
    assert content["systems"][0]["scores"]["accuracy"]["low"] is None
    assert content["tests"][0]["low"] > 0


def test_different_test_sets_are_not_paired():
    y_true, y_preds = systems(a=0.8, b=0.6)
    a = hm.ConfusionMatrix(y_true, y_preds["a"], slices=np.arange(600) % 3)
    b = hm.ConfusionMatrix(y_true[:400], y_preds["b"][:400], slices=np.arange(400) % 2)
    report = SeparateSets({"a": a, "b": b}).report(metrics=["accuracy"])
    content = report.to_dict()
    assert content["n_rows"] == 400
    assert content["tests"][0]["low"] == hm.unpaired_test(a, b, "accuracy").low
    assert [part["tests"][0]["p_value"] is None for part in content["slices"]] == [
        False,
        False,
        True,
    ]
    assert "test:unpaired MOVER" in content["signature"]
    assert not notes(report, "share their rows")


def test_unpaired_ignores_the_shared_rows():
    cmp = hm.Comparison(*systems(a=0.8, b=0.6))
    report = cmp.report(metrics=["accuracy"], unpaired=True)
    assert (
        report.to_dict()["tests"][0]["low"] == hm.unpaired_test(cmp["a"], cmp["b"], "accuracy").low
    )
    assert notes(report, "share their rows")


@pytest.mark.parametrize(
    ("a", "b", "options", "words"),
    [
        ("aabb", "aabz", {}, "different classes: only some have class 'z'"),
        ("aabb", "aabz", {}, "System 'y': Label 'z' occurs only in the predictions"),
        ("aabb", "abbb", {}, "under 5 rows, so the tests' error rate is not assured"),
        ("aabb", ["a", None, "b", None], {"missing": "drop"}, "0 for 'x', 2 for 'y'"),
        ("aabb", "abbb", {"ignore_true": "a"}, "2 rows were skipped by ignore_true="),
        ("aabb", "abbb", {}, "not the luck of a training run"),
    ],
)
def test_a_note_appears_once(a, b, options, words):
    report = hm.Comparison(list("aabb"), {"x": list(a), "y": list(b)}, **options).report()
    (note,) = notes(report, words)
    assert f"\n- {note}\n" in str(report)


def test_ordinary_systems_raise_no_doubts():
    (note,) = hm.Comparison(*systems(a=0.8, b=0.6)).report().to_dict()["notes"]
    assert "training run" in note


def test_excluding_one_systems_own_class_evens_the_averages():
    cmp = hm.Comparison(list("aabb"), {"x": list("aabb"), "y": list("aabz")})
    assert not notes(cmp.report(exclude=["z"]), "different classes")
    with pytest.raises(hm.InputError, match="'q'"):
        cmp.report(exclude=["z", "q"])


def test_small_slices_and_masks_are_noted():
    sliced = hm.Comparison(*systems(a=0.8, b=0.6), slices=np.arange(600) < 6)
    assert notes(sliced.report(), "In slice True a class has under 5 rows")
    masks = np.arange(24).reshape(2, 3, 4) % 2
    assert notes(hm.Comparison(masks, {"a": masks, "b": 1 - masks}).report(), "groups=")


def test_a_large_family_gets_the_draws_to_reject():
    y_true = np.arange(6000) % 2
    cmp = hm.Comparison(y_true, {"a": y_true, "b": 1 - y_true}, slices=np.arange(6000) // 20)
    options = {"metrics": ["accuracy"], "method": "permutation", "intervals": False}
    content = cmp.report(**options).to_dict()
    assert "n_resamples:12000" in content["signature"]
    assert all(part["tests"][0]["p_adjusted"] < 0.05 for part in content["slices"])
    assert notes(cmp.report(**options, n_resamples=200), "n_resamples=12000 is enough")


def test_many_systems_fit_two_screens():
    skills = {f"system with a long name {i}": 0.5 + i / 100 for i in range(25)}
    lines = str(hm.Comparison(*systems(**skills)).report(n_resamples=200)).splitlines()
    assert len(lines) <= 70
    assert all(len(line) <= 110 for line in lines if line.startswith(" "))


def test_a_systems_name_stays_text():
    y_true, y_preds = systems(**{"\x1b[31ma": 0.8, "b\nc": 0.6})
    report = hm.Comparison(y_true, y_preds, slices=y_true % 2).report(n_resamples=200)
    assert str(report).replace("\n", "").isprintable()
    assert "b\nc" not in str(report)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"baseline": "c"}, "choose from 'a', 'b'"),
        ({"correction": "bonferroni"}, "'holm'"),
        ({"metrics": []}, "metrics="),
        ({"method": "t-test"}, "permutation"),
        ({"method": "mcnemar", "metrics": ["mcc"]}, "accuracy"),
        ({"n_resamples": 0}, "n_resamples="),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(hm.InputError, match=words):
        disagreeing(5, 5).report(**options)


def test_a_report_survives_pickling():
    report = hm.Comparison([0, 1, 1], {"a": [0, 1, 1], "b": [0, 0, 1]}).report(n_resamples=200)
    copy = pickle.loads(pickle.dumps(report))
    assert (copy.to_dict(), str(copy)) == (report.to_dict(), str(report))
