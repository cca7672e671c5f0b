"""Scores for rows that have any number of true labels."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy import sparse, special
from sklearn import metrics

import hitmiss as hm
from commands import as_json, run
from tables import put

NAMES = ["news", "art", "sport", "food"]


def seeded(n_rows=300, n_labels=4, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random((n_rows, n_labels)) < 0.3).astype(int)
    return truth, special.expit(rng.normal(2 * truth - 1)).round(2).clip(0.01, 0.99)


TRUTH, SCORES = seeded()
LISTS = [[NAMES[i] for i in np.flatnonzero(row)] for row in TRUTH]
FRAME = pd.DataFrame(SCORES, columns=NAMES)
EXTRAS = {
    "sample_weight": np.arange(300) % 3 + 0.5,
    "groups": [f"g{row // 4}" for row in range(300)],
    "slices": np.arange(300) % 2,
}


def scored(truth=TRUTH, scores=SCORES, **options):
    return hm.Probabilities(truth, scores, multilabel=True, **options)


@pytest.mark.parametrize("n_labels", [2, 4, 70])
@pytest.mark.parametrize("weights", [None, EXTRAS["sample_weight"]], ids=["plain", "weighted"])
def test_metrics_equal_scikit_learns(n_labels, weights):
    truth, scores = seeded(n_labels=n_labels)
    found = scored(truth, scores, sample_weight=weights)
    for name in ("roc_auc", "average_precision"):
        reference = getattr(metrics, f"{name}_score")
        for average in ("macro", "weighted", "micro", None):
            own = found.score(f"{name}_{average}") if average else found.per_class(name)
            assert own == approx(reference(truth, scores, average=average, sample_weight=weights))
    each = None if weights is None else weights.repeat(n_labels)
    cells = hm.Probabilities(truth.ravel(), scores.ravel(), sample_weight=each)
    names = ["log_loss", "brier", "ece"]
    assert found.scores(names) == approx(cells.scores(names))
    assert found.curve("reliability").y == approx(cells.curve("reliability").y)


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("k", [1, 3, 53, 54, 110, 200])
def test_the_top_labels_take_the_first_of_tied_scores(curves, k):
    truth, scores = seeded(n_labels=120)
    truth[:5] = 0
    hits = np.take_along_axis(truth, np.argsort(-scores, kind="stable")[:, :k], 1).sum(1)
    found = pickle.loads(pickle.dumps(scored(truth, scores, curves=curves)))
    assert found.score(f"precision@{k}") == approx(hits.mean() / k)
    assert found.score(f"recall@{k}") == approx((hits / truth.sum(1).clip(1)).mean())
    assert found.score("brier") == approx(((truth - scores) ** 2).mean())
    assert "5 rows had no true label" in str(found.report(metrics=f"recall@{k}", intervals=False))


def test_each_logit_has_its_own_sigmoid():
    names = ["roc_auc_micro", "log_loss", "brier", "precision@2"]
    from_logits = scored(scores=special.logit(SCORES), logits=True)
    assert from_logits.scores(names) == approx(scored().scores(names))
    assert from_logits.at(0) == scored().at(0.5)
    assert scored(np.eye(2), [[50, 40], [40, 50]], logits=True).score("roc_auc_micro") == 1
    with pytest.raises(hm.InputError, match="logits=True"):
        scored(scores=special.logit(SCORES)).score("log_loss")


@pytest.mark.parametrize(
    ("truth", "scores", "options"),
    [
        (LISTS, FRAME, {}),
        (list(map(set, LISTS)), FRAME.add_prefix("p_"), {}),
        (pa.array(LISTS), SCORES, {"labels": NAMES}),
        (list(map(";".join, LISTS)), FRAME, {"separator": ";"}),
        (TRUTH, FRAME, {}),
        (TRUTH.tolist(), FRAME, {"indicators": True}),
        (sparse.csr_array(TRUTH), FRAME, {}),
        (pd.DataFrame(TRUTH, columns=NAMES), SCORES, {}),
        (pd.DataFrame(TRUTH, columns=NAMES)[NAMES[::-1]], FRAME, {}),
        ([[name.upper() for name in row] for row in LISTS], FRAME, {"fold_case": True}),
    ],
)
def test_every_form_of_the_truth_gives_the_same(truth, scores, options):
    found = scored(truth, scores, **options)
    assert found.labels == tuple(NAMES)
    assert found == scored(labels=NAMES)


def test_columns_in_another_order_are_matched_by_name():
    turned = FRAME[NAMES[::-1]]
    first, second = scored(LISTS[:99], FRAME[:99]), scored(LISTS[99:], turned[99:])
    assert first + second == second + first == scored(LISTS, FRAME)
    sliced = scored(LISTS[:99], FRAME[:99], slices=[0] * 99)
    sliced.update(LISTS[99:], turned[99:], slices=[1] * 201)
    thresholds = dict(zip(NAMES, [0.2, 0.4, 0.6, 0.8], strict=True))
    whole = scored(LISTS, FRAME, slices=[0] * 99 + [1] * 201)
    assert sliced.at(thresholds) == whole.at(thresholds)
    both = hm.Comparison(LISTS, {"a": FRAME, "b": turned}, task="probabilities", multilabel=True)
    assert both["a"] == both["b"]
    with pytest.raises(hm.InputError, match="same columns"):
        first + scored(TRUTH, FRAME.add_suffix("s"))


def test_one_label_scores_as_it_would_alone():
    found, alone = scored(LISTS, FRAME), hm.Probabilities(TRUTH[:, 1] == 1, SCORES[:, 1])
    for name in ("roc_auc", "recall@fpr0.1"):
        own, expected = found.interval(name, pos_label="art"), alone.interval(name)
        assert (own.low, own.high) == approx((expected.low, expected.high))
    assert found.per_class("recall@fpr0.1")[1] == approx(alone.score("recall@fpr0.1"))
    for kind in ("roc", "pr", "reliability"):
        assert found.curve(kind, label="art").high == approx(alone.curve(kind).high)
    assert found.choose_threshold("f1", label="art").value == alone.choose_threshold("f1").value
    assert found.at(0.4, label="art") == alone.at(0.4)
    column = scored([["art"] * ("art" in row) for row in LISTS], FRAME[["art"]])
    assert column.labels == ("art",)
    assert column.report().to_dict()["scores"]["roc_auc"]["estimate"] == alone.score("roc_auc")


@pytest.mark.parametrize(
    "name", ["roc_auc_micro", "roc_auc_macro", "average_precision_micro", "brier"]
)
def test_copies_of_a_label_do_not_narrow_an_interval(name):
    one, ten = (scored(TRUTH[:, [0] * n], SCORES[:, [0] * n]).interval(name) for n in (1, 10))
    assert ten.high - ten.low == approx(one.high - one.low, rel=0.15)


def test_the_calibration_error_takes_a_row_as_one_unit():
    # The least variance that a bin is given is that of independent labels, and fades with copies.
    few, many = (scored(TRUTH[:, [0] * n], SCORES[:, [0] * n]).interval("ece") for n in (10, 100))
    assert many.high - many.low == approx(few.high - few.low, rel=0.02)


@pytest.mark.parametrize("name", ["roc_auc_weighted", "average_precision_micro", "precision@2"])
def test_the_default_interval_is_as_wide_as_a_bootstrap_of_rows(name):
    interval, drawn = scored().interval(name), scored().bootstrap(name, n_resamples=1000)
    assert interval.high - interval.low == approx(2 * 1.96 * np.std(drawn), rel=0.15)


@pytest.mark.parametrize("extras", [{}, EXTRAS], ids=["plain", "extras"])
def test_thresholds_give_a_multilabel(extras):
    found, each = scored(LISTS, FRAME, **extras), [0.2, 0.4, 0.6, 0.8]
    named = dict(zip(NAMES[::-1], each[::-1], strict=True))
    for given, cuts in [(0.3, 0.3), (each, each), (np.array(each), each), (named, each)]:
        expected = hm.Multilabel(TRUTH, np.greater_equal(SCORES, cuts), labels=NAMES, **extras)
        assert found.at(given) == expected
    for wrong in ([0.5], {"art": 0.5}, named | {"law": 0.5}, np.nan, "high"):
        with pytest.raises(hm.InputError, match="threshold"):
            found.at(wrong)


def test_missing_rows_are_refused_dropped_or_wrong():
    truth, scores = [[0], None, [0, 1], []], [[0.9, 0.2], [0.5, 0.5], [np.nan, 0.4], [0.1, 0.6]]
    with pytest.raises(hm.InputError, match=r"row 1.*missing="):
        scored(truth, scores)
    dropped, wrong = (scored(truth, scores, missing=rule) for rule in ("drop", "wrong"))
    assert (dropped.n_rows, dropped.n_skipped, wrong.n_rows, wrong.n_skipped) == (2, 2, 3, 1)
    assert (dropped.at(0.5).n_rows, dropped.at(0.5).n_skipped) == (2, 2)
    assert wrong.score("brier") == approx((0.01 + 0.04 + 2 + 0.01 + 0.36) / 6)
    assert wrong.at(0.5).score("hamming_loss") == approx(3 / 6)


def test_merged_scores_keep_their_rows():
    found = scored(max_thresholds=4, **EXTRAS)
    assert found.at(0).n_rows == 300
    assert found.at(0).score("precision_micro") == approx(
        np.average(TRUTH.mean(1), weights=EXTRAS["sample_weight"])
    )


def test_a_label_that_every_row_or_none_has_is_left_out_with_a_note():
    truth = np.column_stack([TRUTH[:, :2], np.zeros(300), np.ones(300)])
    found = scored(truth, FRAME)
    assert np.isnan(found.per_class("roc_auc")).tolist() == [False, False, True, True]
    assert found.score("roc_auc_macro") == approx(scored().per_class("roc_auc")[:2].mean())
    assert any("sport" in note and "food" in note for note in found.report().to_dict()["notes"])


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: scored().score("accuracy"), "precision@1"),
        (lambda: scored().score("top3_accuracy"), "recall@3"),
        (lambda: scored().score("roc_auc_ovo"), "roc_auc_macro"),
        (lambda: scored(TRUTH[:, :2], SCORES[:, :2]).score("roc_auc"), "roc_auc_macro"),
        (lambda: scored().per_class("precision@2"), "roc_auc"),
        (lambda: scored(curves=False).score("ece"), "curves=True"),
        (lambda: scored().interval("brier", stratify=True), "leave it out"),
        (lambda: scored(ignore_true=0), "exclude="),
        (lambda: scored(LISTS, SCORES), "labels="),
        (lambda: scored(TRUTH[:, :3]), "3 columns"),
        (lambda: scored(sparse.csr_array(TRUTH[:, :3])), "3 columns"),
        (lambda: scored(pd.DataFrame(TRUTH, columns=list("abcd")), FRAME), "no column"),
        (lambda: hm.Probabilities([0, 1], np.eye(2)).score("precision@5"), "multilabel=True"),
        (lambda: hm.Probabilities(TRUTH, SCORES), "multilabel=True"),
        (lambda: hm.Probabilities(sparse.csr_array(TRUTH), SCORES), "multilabel=True"),
        (lambda: hm.Probabilities(LISTS, FRAME), "multilabel=True"),
        (lambda: hm.Probabilities(pa.array(LISTS), FRAME), "multilabel=True"),
        (lambda: hm.Probabilities(list(map(set, LISTS)), FRAME), "multilabel=True"),
        (lambda: hm.Probabilities(["art;news"], FRAME[:1]), "multilabel=True"),
        (lambda: hm.Probabilities(separator=";"), "multilabel=True"),
        (lambda: hm.Probabilities([0], SCORES[:1]) + scored(), "multilabel="),
    ],
)
def test_an_error_names_the_remedy(call, remedy):
    with pytest.raises(hm.InputError, match=remedy):
        call()


@pytest.mark.parametrize("curves", [True, False])
def test_reports_list_and_draw_the_labels(curves):
    found = scored(LISTS, FRAME, curves=curves, **EXTRAS)
    report = found.report()
    assert "4 labels" in str(report)
    assert report.to_html().count("<polyline") == (9 if curves else 0)
    assert [entry["support"] for entry in report.to_dict()["classes"]] == (
        TRUTH.sum(0).tolist() if curves else []
    )


def test_plots_draw_each_label_or_each_system():
    assert len(scored().plot("pr", ax=Figure().subplots()).get_legend().get_texts()) == 4
    systems = {"a": SCORES, "b": seeded(seed=1)[1]}
    both = hm.Comparison(TRUTH, systems, task="probabilities", multilabel=True)
    assert len(both.plot("roc", label=2, ax=Figure().subplots()).get_legend().get_texts()) == 2
    assert both.test("a", "b", "roc_auc", pos_label=2, method="delong").p_value < 0.001


def test_the_command_reads_cells_and_names_the_flag(in_tmp_path):
    put("tags.csv", "label,p_a,p_b\na;b,0.9,0.6\nb,0.7,0.8\n,0.1,0.7\n")
    put("tags.jsonl", '{"label": ["a", "b"], "p_a": 0.9, "p_b": 0.6}\n')
    put("marks.csv", "y_a,y_b,p_a,p_b\n1,1,0.9,0.6\n")
    for given in (["tags.csv"], ["tags.jsonl"], ["marks.csv", "--true", "y_*"]):
        assert "--multilabel" in run("report", *given, "--task", "probabilities").stderr
    flags = ["--task", "probabilities", "--multilabel", "--separator", ";"]
    assert as_json("report", "tags.csv", *flags)["scores"]["roc_auc_macro"]["estimate"] == 0.75


def test_the_published_ecg_figures(data_dir):
    folder = data_dir / "multilabel" / "ecg"
    scores, gold = folder / "seeds" / "model_1.csv", folder / "gold_standard.csv"
    flags = ["--true", "*", "--pred", "*", "--task", "probabilities", "--multilabel"]
    found = as_json("report", scores, "--true-file", gold, *flags)["scores"]
    assert found["roc_auc_macro"]["estimate"] == approx(0.998188, abs=5e-7)
    assert found["average_precision_micro"]["estimate"] == approx(0.953809, abs=5e-7)
    columns = {"true_file": gold, "true": "*", "pred": "*"}
    run_1 = hm.Probabilities.from_files(scores, multilabel=True, **columns)
    decided = run_1.at([0.124, 0.07, 0.05, 0.278, 0.39, 0.174])
    assert decided == hm.Multilabel.from_files(folder / "dnn.csv", **columns)
    assert decided.score("f1_micro") == approx(0.937888, abs=5e-7)
