"""Scores whose right answers are known, and the options of score, scores and per_class."""

import json
import math

import numpy as np
import pytest
from pytest import approx

import hitmiss as hm
from hitmiss import ConfusionMatrix


def letters(truth, pred, **options):
    return ConfusionMatrix(list(truth), list(pred), **options)


def test_textbook_matrix_with_predictions_as_rows():
    cm = ConfusionMatrix.from_counts([[5, 1, 1], [2, 6, 3], [1, 2, 6]], rows="pred")
    assert cm.per_class("precision") == approx([5 / 7, 6 / 11, 6 / 9])
    assert cm.per_class("recall") == approx([5 / 8, 6 / 9, 6 / 10])
    macro = {"precision_macro": 0.642136, "recall_macro": 0.630556, "f1_macro": 0.632749}
    assert cm.scores(list(macro)) == approx(macro, abs=1e-6)
    for metric in ["accuracy", "precision_micro", "recall_micro", "f1_micro"]:
        assert cm.score(metric) == approx(17 / 27)


@pytest.mark.parametrize(("rows", "metric"), [("true", "recall"), ("pred", "precision")])
def test_equally_large_classes_make_the_macro_average_equal_accuracy(rows, metric):
    counts = np.random.default_rng(0).multinomial(50, [0.1, 0.2, 0.3, 0.4], size=4)
    cm = ConfusionMatrix.from_counts(counts, rows=rows)
    assert cm.score(f"{metric}_macro") == approx(np.trace(counts) / 200)


def test_the_other_positive_label_swaps_the_outcomes():
    cm = ConfusionMatrix.from_counts([[7, 2], [3, 11]])
    outcomes = {name: cm.per_class(name).tolist() for name in ["tp", "fp", "fn", "tn", "support"]}
    assert outcomes == {
        "tp": [7, 11],
        "fp": [3, 2],
        "fn": [2, 3],
        "tn": [11, 7],
        "support": [9, 14],
    }
    assert cm.score("f1", pos_label=0) == approx(14 / 19)
    assert cm.score("f1") == approx(22 / 27)


def test_f1_equals_accuracy_when_tp_equals_tn():
    cm = ConfusionMatrix.from_counts([[7, 2], [3, 7]])
    assert cm.score("f1", pos_label=0) == approx(14 / 19) == cm.score("accuracy")


def test_always_predicting_the_commonest_class():
    cm = ConfusionMatrix(["ham"] * 990 + ["spam"] * 10, ["ham"] * 1000)
    assert cm.score("accuracy") == approx(0.99)
    assert cm.score("f1", pos_label="spam") == 0
    assert any("always predicting" in note for note in cm.report().to_dict()["notes"])


def test_f1_is_defined_when_precision_and_recall_are_zero():
    assert ConfusionMatrix([1, 1, 0, 0, 0], [0, 0, 1, 0, 0]).score("f1", zero_division=1) == 0


@pytest.mark.parametrize(("stand_in", "precision"), [(0, 1 / 2), (1, 5 / 6), (math.nan, 3 / 4)])
def test_zero_division(stand_in, precision):
    cm = letters("aabc", "aabb")
    assert cm.score("precision_macro", zero_division=stand_in) == approx(precision)
    assert cm.score("f1_macro", zero_division=stand_in) == approx(5 / 9)
    per_class = cm.per_class("precision", zero_division=stand_in)
    assert per_class == approx([1, 0.5, stand_in], nan_ok=True)


def test_confusions_with_an_excluded_class_are_still_errors():
    cm = letters("OOOPPLP", "OPOPOLO")
    expected = {"precision_micro": 2 / 3, "recall_micro": 1 / 2, "f1_micro": 4 / 7}
    assert cm.scores(list(expected), exclude=["O"]) == approx(expected)
    assert cm.scores(list(expected), include=["P", "L"]) == approx(expected)


def test_absent_classes_count_in_the_average_only_with_zero_division():
    cm = ConfusionMatrix([0, 1, 1], [0, 1, 1], labels=range(5))
    assert cm.score("f1_macro") == cm.score("iou_macro") == 1
    assert cm.score("f1_macro", zero_division=0) == approx(0.4)


def test_a_label_that_is_only_predicted():
    assert letters("aabb", "aabz").score("f1_macro") == approx(5 / 9)
    assert letters("aabb", "aabz").score("f1_macro", include=["a", "b"]) == approx(5 / 6)
    assert letters("aabb", "aabz", unknown="wrong").score("f1_macro") == approx(5 / 6)


def test_macro_f1_is_the_mean_of_the_classes_f1():
    assert letters("aaaab", "abbbb").score("f1_macro") == approx(0.4)


def test_ignoring_a_true_label_differs_from_excluding_it():
    rows = [0, 0, 1, 1, 2, 2], [1, 2, 1, 0, 2, 2]
    ignoring = ConfusionMatrix(*rows, ignore_true=0)
    assert ignoring.score("recall_macro") == approx(0.75)
    assert ignoring.score("f1_micro") == approx(6 / 7)
    assert ConfusionMatrix(*rows).score("f1_micro", exclude=[0]) == approx(2 / 3)


def test_a_class_named_accuracy_keeps_its_row():
    report = ConfusionMatrix(["accuracy", "b", "b"], ["accuracy", "b", "accuracy"]).report()
    supports = {row["label"]: row["support"] for row in report.to_dict()["classes"]}
    assert supports == {"accuracy": 1, "b": 2}
    assert report.to_dict()["scores"]["accuracy"]["estimate"] == approx(2 / 3)


def test_mcc_and_kappa_do_not_overflow():
    cm = ConfusionMatrix.from_counts(np.array([[80_000, 20_000], [20_000, 80_000]]) * 50_000)
    for metric in ["mcc", "kappa", "kappa_linear", "kappa_quadratic"]:
        assert cm.score(metric) == approx(0.6, abs=1e-12)


def test_one_huge_cell_does_not_swallow_the_small_ones():
    cm = ConfusionMatrix.from_counts([[10**15, 1], [1, 3]])
    assert cm.scores(["mcc", "kappa"]) == approx({"mcc": 0.75, "kappa": 0.75}, abs=1e-9)
    assert cm.score("specificity", pos_label=0) == approx(0.75, abs=1e-9)


def test_mcc_and_kappa_of_a_single_class():
    assert letters("aa", "aa").score("mcc") == 0
    assert math.isnan(letters("aa", "aa").score("kappa"))


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (-1, 1), (False, True), (0.0, 1.0)])
def test_the_positive_label_defaults_to_one(no, yes):
    assert ConfusionMatrix([no, yes, yes, yes], [no, no, no, yes]).score("recall") == approx(1 / 3)


@pytest.mark.parametrize("labels", [["ham", "spam"], [1, 2], [0, 1, 2], ["0", "1"]])
def test_other_labels_have_no_default_and_the_error_lists_them(labels):
    with pytest.raises(hm.InputError, match="pos_label=") as error:
        ConfusionMatrix(labels, labels).score("f1")
    assert all(str(label) in str(error.value) for label in labels)


@pytest.mark.parametrize(("alias", "name"), [("iou", "jaccard"), ("dice", "f1"), ("f1.0", "f1")])
def test_aliases(alias, name):
    cm = letters("aabbbc", "abbbcc")
    assert cm.score(f"{alias}_macro") == cm.score(f"{name}_macro")
    assert cm.per_class(alias).tolist() == cm.per_class(name).tolist()


def test_a_metric_of_your_own_gets_the_dense_matrix():
    cm = letters("aabbb", "abaab")
    score = cm.score(lambda counts: 10 * counts[1, 0] + counts[0, 1])
    assert score == 21
    assert type(score) is float


def test_scores_are_flat_floats_for_a_logger():
    cm = letters("aabbbc", "abbbcc")
    scores = cm.scores()
    assert {"accuracy", "balanced_accuracy", "mcc", "kappa", "f1_macro"} <= set(scores)
    assert all(type(value) is float and value == cm.score(name) for name, value in scores.items())
    assert json.loads(json.dumps(scores)) == scores


def test_scores_follow_later_updates():
    cm = letters("ab", "ab")
    assert cm.score("accuracy") == 1
    assert cm.update(["c", "c"], ["a", "b"]).score("accuracy") == 0.5
    assert cm.per_class("support").tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("metric", "options", "named"),
    [
        ("f1_marco", {}, "f1_marco"),
        ("accuracy_macro", {}, "accuracy_macro"),
        ("f-1_macro", {}, "f-1_macro"),
        ("fnan_macro", {}, "fnan_macro"),
        ("support", {"pos_label": "a"}, "support"),
        ("f1", {"pos_label": "zebra"}, "zebra"),
        ("f1_macro", {"include": ["zebra"]}, "zebra"),
        ("f1_macro", {"exclude": ["zebra"]}, "zebra"),
        ("f1_macro", {"include": []}, "include="),
        ("f1_macro", {"exclude": ["a", "b"]}, "exclude="),
        ("f1_macro", {"zero_division": 0.5}, "zero_division="),
    ],
)
def test_a_bad_metric_or_option_is_named(metric, options, named):
    with pytest.raises(hm.InputError, match=named):
        letters("aab", "abb").score(metric, **options)


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "nonsense"])
def test_per_class_refuses_other_metrics(metric):
    with pytest.raises(hm.InputError, match=metric):
        letters("aab", "abb").per_class(metric)


@pytest.mark.parametrize("options", [{}, {"labels": [0, 1]}])
def test_scoring_no_rows_is_an_error(options):
    for cm in [
        ConfusionMatrix(**options),
        ConfusionMatrix([], [], **options),
        ConfusionMatrix([-100], [1], ignore_true=-100, **options),
    ]:
        with pytest.raises(hm.InputError, match="rows"):
            cm.score("accuracy")


def test_imagenet(data_dir):
    folder = data_dir / "predictions" / "label-errors"
    cm = ConfusionMatrix(
        np.load(folder / "imagenet_val_set_original_labels.npy"),
        np.load(folder / "imagenet_val_set_pyx_argmax_predicted_labels.npy"),
    )
    expected = {"accuracy": 0.72732, "f1_macro": 0.720482, "mcc": 0.727073}
    assert cm.scores(list(expected)) == approx(expected, abs=1e-6)
    assert cm.labels == tuple(range(1000))


def test_cifar10_from_probabilities(data_dir):
    folder = data_dir / "predictions" / "label-errors"
    cm = ConfusionMatrix(
        np.load(folder / "cifar10_test_set_original_labels.npy"),
        np.load(folder / "cifar10_test_set_pyx.npy", mmap_mode="r"),
    )
    expected = {"accuracy": 0.9294, "f1_macro": 0.929491}
    assert cm.scores(list(expected)) == approx(expected, abs=1e-6)


@pytest.mark.parametrize("option", ["include", "exclude"])
def test_classes_given_by_a_generator_hold_for_every_score(option):
    cm = letters("aabc", "aabb")
    assert cm.scores(**{option: iter("ab")}) == cm.scores(**{option: ["a", "b"]})


@pytest.mark.parametrize("value", [np.array([0, 1]), 10**400], ids=["array", "huge"])
def test_an_option_that_is_no_single_float_is_refused(value):
    with pytest.raises(hm.InputError, match="zero_division= .* must be a number"):
        letters("ab", "ab").score("f1_macro", zero_division=value)


def test_an_unknown_keyword_is_named_with_the_known_ones():
    cm, both = letters("ab", "ab"), hm.Comparison([0, 1], {"a": [0, 1], "b": [1, 1]})
    for call in [
        lambda **given: cm.scores([], **given),
        lambda **given: cm.interval("accuracy", **given),
        lambda **given: cm.bootstrap("accuracy", **given),
        lambda **given: both.test("a", "b", "accuracy", **given),
        cm.report,
        both.report,
    ]:
        with pytest.raises(TypeError, match="^unexpected keyword argument 'exlude'.* exclude"):
            call(exlude=None)
