"""Answers that are known by hand, and the mistakes that must be refused."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hitmiss as hm

TRUTH, SCORES = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
RANKING = ["roc_auc", "average_precision"]


def notes(scored, **options):
    return " ".join(scored.report(**options).to_dict()["notes"])


@pytest.mark.parametrize(
    ("truth", "scores", "expected"),
    [
        (TRUTH, SCORES, [0.75, 5 / 6]),
        ([0, 0, 0, 1], [0.3] * 4, [0.5, 0.25]),
        ([0, 1], [-0.0, 0.0], [0.5, 0.5]),
        ([0, 1], [0.5, 0.5 + 1e-12], [1, 1]),
    ],
)
def test_ranking(truth, scores, expected):
    assert list(hm.Probabilities(truth, scores).scores(RANKING).values()) == approx(expected)


def test_nan_is_missing():
    with pytest.raises(hm.InputError, match=r"y_score, row 4.*missing="):
        hm.Probabilities([*TRUTH, 1], [*SCORES, math.nan])
    scored = hm.Probabilities([*TRUTH, 1], [*SCORES, math.nan], missing="drop")
    assert (scored.n_skipped, scored.score("roc_auc")) == (1, 0.75)


def test_only_a_masked_logit_may_be_infinite():
    masked = [[0, -math.inf], [0, 0]]
    for scores, logits in (([0, math.inf], False), ([-math.inf, 0], True), (masked, False)):
        with pytest.raises(hm.InputError, match="row"):
            hm.Probabilities([0, 1], scores, logits=logits)
    assert hm.Probabilities([0, 1], masked, logits=True).score("log_loss") == approx(
        math.log(2) / 2
    )


@pytest.mark.parametrize("classes", [(1, 2), ("ham", "spam")])
def test_the_positive_class_is_never_guessed(classes):
    truth = [classes[i] for i in TRUTH]
    with pytest.raises(hm.InputError, match="pos_label") as error:
        hm.Probabilities(truth, SCORES).score("roc_auc")
    assert all(str(label) in str(error.value) for label in classes)
    found = [hm.Probabilities(truth, SCORES, pos_label=c).score("roc_auc") for c in classes]
    assert found == [0.25, 0.75]


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_is_undefined(label):
    scored = hm.Probabilities([label] * 4, SCORES)
    assert np.isnan(list(scored.scores(RANKING).values())).all()
    assert "undefined" in notes(scored)
    assert "Reliability" in scored.report().to_html()


def test_a_class_with_no_rows_is_left_out_of_averages():
    scored = hm.Probabilities([0, 1], [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1]])
    np.testing.assert_array_equal(scored.per_class("roc_auc"), [1, 1, np.nan])
    assert scored.score("roc_auc_macro") == 1
    assert "Class 2 had no true row" in notes(scored)


def test_logits_do_not_saturate():
    scored = hm.Probabilities([0, 1], [40, 50], logits=True)
    assert scored.scores(["roc_auc", "log_loss"]) == approx({"roc_auc": 1, "log_loss": 20})


def test_logits_are_not_judged_by_the_batch():
    batched = hm.Probabilities(TRUTH, SCORES, logits=True).update([0, 1], [-3, 2])
    whole = hm.Probabilities([*TRUTH, 0, 1], [*SCORES, -3, 2], logits=True)
    assert batched == whole
    assert batched.scores() == approx(whole.scores())
    raw = hm.Probabilities(TRUTH, SCORES).update([0, 1], [-3, 2])
    with pytest.raises(hm.InputError, match="logits=True"):
        raw.score("log_loss")
    assert "logits=True" in notes(raw)
    assert "log_loss" not in raw.scores()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_certain_mistake_costs_the_same_in_any_type(dtype):
    scored = hm.Probabilities([0, 1], np.array([1, 0], dtype))
    assert scored.score("log_loss") == approx(36.04, abs=0.005)


def test_bins_are_closed_on_the_right():
    assert hm.Probabilities([0, 1], [0.5, 0.25]).score("ece", bins=2) == approx(0.125)
    assert hm.Probabilities([0, 1], [1.0, 0.75]).score("ece", bins=2) == approx(0.375)


def test_perfect_separation_is_not_certain():
    found = hm.Probabilities([0] * 90 + [1] * 10, np.arange(100)).interval("roc_auc")
    assert found.low < found.estimate == found.high == 1


def test_the_same_ranking_is_no_difference():
    scores = np.random.default_rng(0).random(200)
    systems = {"a": scores, "same": scores, "squared": scores**2}
    all_three = hm.Comparison([0, 1] * 100, systems, task="probabilities")
    for other in ("same", "squared"):
        assert all_three.test("a", other, "roc_auc", method="delong").p_value == 1


def test_more_pairs_than_32_bits_hold():
    n = 100_000
    scored = hm.Probabilities(np.arange(2 * n) % 2, np.arange(2 * n))
    found = scored.interval("roc_auc", method="delong")
    assert found.estimate == approx((n + 1) / (2 * n), abs=1e-15)
    assert found.high - found.low == approx(2 * 1.959964 / math.sqrt(6 * n), rel=1e-4)


def test_a_level_that_no_threshold_reaches():
    scored, metric = hm.Probabilities([1, 0, 1, 0], [0.1, 0.2, 0.3, 0.4]), "recall@precision0.99"
    assert scored.score(metric) == 0
    assert metric in notes(scored, metrics=metric)
    with pytest.raises(hm.InputError, match="threshold"):
        scored.choose_threshold(metric)


def test_columns_are_matched_by_name(tmp_path):
    frame = pd.DataFrame({"p_dog": [0.9, 0.2, 0.4], "p_cat": [0.1, 0.8, 0.6]})
    truth = ["dog", "cat", "cat"]
    frame.assign(label=truth).to_csv(tmp_path / "scores.csv", index=False)
    for scored in (
        hm.Probabilities.from_files(tmp_path / "scores.csv"),
        hm.Probabilities(truth, frame),
        hm.Probabilities(truth, frame.set_axis(["dog", "cat"], axis=1)),
        hm.Probabilities(truth, frame.to_numpy(), labels=["dog", "cat"]),
    ):
        assert scored.score("log_loss") == approx(-math.log(0.9 * 0.8 * 0.6) / 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: hm.Probabilities(np.eye(2), np.eye(2)), "argmax"),
        (lambda _: hm.Probabilities([0, 1], np.ones((2, 2, 2))), "reshape"),
        (lambda _: hm.Probabilities([0, 1], [0.5]), "same rows"),
        (lambda _: hm.Probabilities(max_thresholds=1), "max_thresholds="),
        (lambda scored: scored.score("ece", bins=0), "bins="),
        (lambda scored: scored.curve("det"), "'reliability'"),
        (lambda scored: scored.at(math.nan), "NaN"),
        (lambda scored: scored.per_class("roc_auc"), "column for each class"),
        (lambda scored: scored.choose_threshold(), "cost="),
        (lambda scored: scored.choose_threshold(cost={"fp": 1}), "each kind"),
        (lambda scored: scored.choose_threshold(cost={"fp": -1, "fn": 2}), "negative"),
    ],
)
def test_mistakes_name_a_remedy(call, words):
    with pytest.raises(hm.InputError, match=words):
        call(hm.Probabilities(TRUTH, SCORES))
