"""Hints about labels that are counted as given, but probably not as meant."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss.metrics import cohen_kappa_score


def notes(truth, pred, **options):
    report = hm.ConfusionMatrix(truth, pred, **options).report(intervals=False)
    return "\n".join(report.to_dict()["notes"])


@pytest.mark.parametrize(
    ("odd", "difference"),
    [
        ("negative.", "punctuation"),
        ('"negative"', "punctuation"),
        ("**Negative**!", "punctuation"),
        ("ｎｅｇａｔｉｖｅ", "Unicode form"),
        ("nega\u200btive", "spacing"),
    ],
)
def test_another_spelling_is_refused_with_a_remedy_that_works(odd, difference):
    rows = ["negative", "negative", "positive"], ["negative", odd, "positive"]
    with pytest.raises(hm.InputError, match=f"differ only in {difference};.*label_map="):
        hm.ConfusionMatrix(*rows)
    assert hm.ConfusionMatrix(*rows, label_map={odd: "negative"}).score("accuracy") == 1


@pytest.mark.parametrize(
    "labels", [["C", "C++", "C#"], ["A", "A-", "A*"], [".", ",", ":"], ["-1", "1", "1.07", "1.7"]]
)
def test_signs_tell_labels_apart(labels):
    assert "differ in" not in notes(labels, labels)


def test_permuted_ids_get_a_note_whose_remedy_works():
    truth = np.arange(300) % 3
    pred = (np.where(np.arange(300) < 30, truth + 1, truth) + 1) % 3
    found = notes(truth, pred)
    assert "90% of the rows would be right" in found
    assert "give the truth as names and name the predicted ids with label_map=" in found
    names, label_map = np.array(["a", "b", "c"])[truth], {1: "a", 2: "b", 0: "c"}
    assert hm.ConfusionMatrix(names, pred, label_map=label_map).score("accuracy") == 0.9


def test_predictions_under_other_names_get_a_note():
    found = notes(["cat", "dog"] * 10 + ["cat"], ["LABEL_0", "LABEL_1"] * 10 + ["cat"])
    assert "such as 'LABEL_1' to 'dog'; label_map= renames them" in found


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ([0] * 90 + [1] * 10, [1] * 100),
        (range(100), range(1, 101)),
        ([0, 1], [1, 0]),
        np.random.default_rng(0).integers(0, 2, (2, 500)),
        ([0, 1] * 50, [0, 1] * 50),
    ],
    ids=["constant", "ids", "tiny", "random", "right"],
)
def test_a_fluke_is_not_taken_for_a_permutation(truth, pred):
    assert "would be right" not in notes(list(truth), list(pred))


TRUTH, PRED = np.array([0, 1, 2, 2, 1, 0] * 5), np.array([0, 2, 2, 1, 1, 1] * 5)
USES = {
    "score": lambda both: both["a"].score("kappa_linear"),
    "interval": lambda both: both["a"].interval("kappa_quadratic", n_resamples=50),
    "test": lambda both: both.test("a", "b", "kappa_quadratic", n_resamples=50),
    "report": lambda both: both["a"].report(metrics="kappa_linear", intervals=False),
    "comparison": lambda both: both.report(metrics="kappa_linear", n_resamples=50),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("steps", [["low", "mid", "high"], [1, 2, 4]])
def test_weighted_kappa_refuses_a_guessed_scale(steps, use):
    truth, pred = np.array(steps)[TRUTH], np.array(steps)[PRED]
    with pytest.raises(hm.InputError, match="labels="):
        USES[use](hm.Comparison(truth, {"a": pred, "b": truth}))
    USES[use](hm.Comparison(truth, {"a": pred, "b": truth}, labels=steps))


def test_a_declared_scale_counts_its_absent_step():
    rows = np.array([1, 2, 4])[TRUTH], np.array([1, 2, 4])[PRED]
    found = hm.ConfusionMatrix(*rows, labels=[1, 2, 3, 4]).score("kappa_linear")
    # The mean distance is 5/6, and by chance it would be 23/18.
    assert found == pytest.approx(1 - (5 / 6) / (23 / 18))
    assert cohen_kappa_score(*rows, weights="linear") == pytest.approx(0.4)


def test_an_evident_scale_needs_no_warning():
    expected = hm.ConfusionMatrix(TRUTH, PRED).score("kappa_linear")
    assert hm.ConfusionMatrix(10 * TRUTH, 10 * PRED).score("kappa_linear") == expected
    steps = ["low", "mid", "high"]
    rows = [pd.Categorical.from_codes(codes, steps, ordered=True) for codes in (TRUTH, PRED)]
    assert hm.ConfusionMatrix(*rows).score("kappa_linear") == expected
    assert hm.ConfusionMatrix(["a", "b"], ["a", "b"]).score("kappa_linear") == 1


@pytest.mark.parametrize("hidden", ["\u202e", "\u2066", "\u200b", "\ufeff", "\u2028", "\x1b"])
def test_an_error_spells_out_invisible_characters(hidden):
    with pytest.raises(hm.InputError) as caught:
        hm.ConfusionMatrix([f"a{hidden}b"], ["a"], labels=["a"])
    assert f"a\\u{{{ord(hidden):x}}}b" in str(caught.value)
