"""An option is applied or refused, in every task and for every metric."""

import math

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

import hitmiss as hm

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(4, 300, p=[0.4, 0.3, 0.2, 0.1])
# Class 3 is never predicted, and class 4 is never true, so both ratios have a 0/0.
PRED = np.where(RNG.random(300) < 0.6, TRUTH, RNG.choice(5, 300))
PRED[PRED == 3] = 4
MARKS, CHANCES = RNG.random((300, 4)) < 0.4, RNG.dirichlet(np.ones(4), 300)
SETS = [np.eye(5, dtype=int)[side] * (RNG.random((300, 1)) < 0.9) for side in (TRUTH, PRED)]
COUNTED = {
    "labels": hm.ConfusionMatrix(TRUTH, PRED),
    "multilabel": hm.Multilabel(*SETS),
    "spans": hm.Spans(*([[(0, 1, int(label))] for label in side] for side in (TRUTH, PRED))),
    "one score": hm.Probabilities(TRUTH > 1, CHANCES[:, 0]),
    "class scores": hm.Probabilities([RNG.choice(4, p=row) for row in CHANCES], CHANCES),
    "label scores": hm.Probabilities(MARKS, CHANCES, multilabel=True),
    "values": hm.Values(CHANCES[:, 0]),
}
OPTIONS = {"pos_label": 0, "include": [0, 2], "exclude": [1], "zero_division": 1, "bins": 3}
#: Their ratios have no 0/0 in these rows: F1, and recall weighted by the support.
NO_STAND_IN = ("f1_macro", "f1_weighted", "_micro", "recall_weighted", "roc_auc")


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("task", COUNTED)
def test_a_score_option_changes_the_score_or_is_refused(task, option):
    counted, given = COUNTED[task], {option: OPTIONS[option]}
    for metric, plain in counted.scores().items():
        try:
            changed = counted.score(metric, **given)
        except (hm.InputError, TypeError):
            with pytest.raises((hm.InputError, TypeError)):
                counted.interval(metric, **given)
            continue
        assert changed != approx(plain) or (
            option == "zero_division" and metric.endswith(NO_STAND_IN)
        ), metric
        assert counted.interval(metric, **given).estimate == approx(changed)


ROWS = {
    hm.ConfusionMatrix: (["a", "b", "b"], ["a", "b", "a"]),
    hm.Multilabel: ([["a"], ["b"], ["a", "b"]], [["a"], ["b"], ["a"]]),
    hm.Spans: (
        [["B-a", "O"], ["B-b", "I-b"], ["B-b", "O"]],
        [["B-a", "O"], ["B-b", "O"], ["B-a", "O"]],
    ),
    hm.Probabilities: (["a", "b", "b"], [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]]),
}
COUNTING = {
    "sample_weight": [1, 1, 2.5],
    "frequency": [1, 1, 3],
    "label_map": {"b": "a"},
    "ignore_true": "b",
    "labels": ["b", "c"],
    "threshold": 0.5,
    "scheme": "IO",
    "match": "overlap",
    "logits": True,
    "indicators": True,
    "multilabel": True,
    "confidence_in": ["a", "b", "a"],
}


@pytest.mark.parametrize("option", COUNTING)
@pytest.mark.parametrize("kind", ROWS)
def test_a_counting_option_changes_the_scores_or_is_refused(kind, option):
    usual = {"labels": ["a", "b"]} if kind is hm.Probabilities else {}
    plain = kind(*ROWS[kind], **usual).report(intervals=False).to_dict()
    try:
        changed = kind(*ROWS[kind], **usual | {option: COUNTING[option]}).report(intervals=False)
    except (hm.InputError, TypeError):
        return
    is_same = changed.to_dict()["scores"] == plain["scores"]
    # These only say how tags and lists of numbers are written.
    assert not is_same or option in ("scheme", "indicators")


def test_losses_of_some_labels():
    scored, kept = COUNTED["label scores"], [0, 2]
    alone = hm.Probabilities(MARKS[:, kept], CHANCES[:, kept], multilabel=True)
    names = ["log_loss", "brier", "ece", "precision@1"]
    assert scored.scores(names, include=kept) == approx(alone.scores(names))
    wanted = metrics.accuracy_score(*(side[:, kept] for side in SETS))
    assert COUNTED["multilabel"].score("subset_accuracy", include=kept) == approx(wanted)


def test_what_changed_leaves_out_what_the_scores_do():
    truth, old, new = ([[1, 1]] * 30 for _ in range(3))
    old = [[1, 0]] * 20 + [[0, 1]] * 10
    both = hm.Comparison(
        np.array(truth), {"new": np.array(new), "old": np.array(old)}, task="multilabel"
    )
    content = both.report(exclude=[1]).to_dict()
    assert content["tests"][0]["fixed"] == 10
    assert [change["label"] for change in content["changes"]] == [0]


def test_a_type_of_entity_is_dropped_or_refused():
    rows = [["B-PER", "B-MISC"]], [["B-PER", "O"]]
    assert hm.Spans(*rows, label_map={"MISC": "O"}).labels == ("PER",)
    with pytest.raises(hm.InputError, match=r"exclude=.*label_map="):
        hm.Spans(*rows, ignore_true="MISC")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (hm.Spans, {"match": "overlap"}),
        (hm.ConfusionMatrix, {"ignore_true": "b"}),
        (hm.ConfusionMatrix, {"unknown": "wrong"}),
    ],
)
def test_two_test_sets_must_measure_one_thing(kind, options):
    with pytest.raises(hm.InputError, match=f"different {next(iter(options))}="):
        hm.unpaired_test(kind(*ROWS[kind]), kind(*ROWS[kind], **options), "f1_micro")


def test_a_row_of_weight_zero_changes_nothing():
    values, weights = [0.2, 0.9, 0.4, 0.6], [1, 1.5, 1, 1]
    extra = hm.Values([*values, 7], sample_weight=[*weights, 0]).interval("mean")
    assert extra.high == approx(
        hm.Values(values, sample_weight=weights).interval("mean").high, abs=0.02
    )
    scored = hm.Probabilities([0, 1, 0, 1, 1], [*values, 7], sample_weight=[*weights, 0])
    assert math.isfinite(scored.score("log_loss"))


def test_a_bin_does_not_depend_on_the_type():
    scores = np.repeat([0.3, 0.35, 0.7], 10)
    found = [
        hm.Probabilities(np.arange(30) % 10 < np.repeat([9, 0, 5], 10), scores.astype(dtype)).score(
            "ece", bins=10
        )
        for dtype in ("f2", "f4", "f8")
    ]
    assert found == approx([found[-1]] * 3, abs=1e-3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", ["f1", "recall@fpr0.01", "precision@recall0.95"])
def test_merged_scores_are_exact_or_refused(dtype, metric):
    rng = np.random.default_rng(0)
    scores = rng.random(20_000).astype(dtype)
    truth = rng.random(20_000) < scores
    merged = hm.Probabilities(truth, scores, max_thresholds=100)
    for ask in (
        lambda: merged.score("ece"),
        lambda: merged.score("log_loss"),
        lambda: merged.at(0.61),
    ):
        with pytest.raises(hm.InputError, match="max_thresholds="):
            ask()
    cut = merged.choose_threshold(metric).value
    assert merged.at(cut).cells() == hm.ConfusionMatrix(truth, scores, threshold=cut).cells()


def test_the_table_of_runs_takes_the_style():
    hits = {name: RNG.random(50) < 0.5 for name in "abcd"}
    report = hm.Comparison(None, hits, task="values").report(
        runs={"x": ["a", "b"], "y": ["c", "d"]}
    )
    mean = np.mean([hits["a"], hits["b"]])
    assert f"{mean:.1%} ± " in report.to_markdown(digits=1, percent=True)
