import numpy as np
import pytest
from click.testing import CliRunner
from sklearn import metrics

import hitmiss as hm
from hitmiss._cli import main

RNG = np.random.default_rng(1)
N = 600
PARTS = RNG.choice(12, N, p=np.arange(5, 17) / 126)
TRUTH, SCORES = RNG.integers(0, 2, N), RNG.random(N)
PRED, OTHER = (np.where(RNG.random(N) < share, TRUTH, 1 - TRUTH) for share in (0.85, 0.6))
SETS, GUESSES = RNG.integers(0, 2, (2, N, 4))

CASES = {
    "f1": (hm.ConfusionMatrix, (TRUTH, PRED), metrics.f1_score),
    "mcc": (hm.ConfusionMatrix, (TRUTH, PRED), metrics.matthews_corrcoef),
    "roc_auc": (hm.Probabilities, (TRUTH, SCORES), metrics.roc_auc_score),
    "log_loss": (hm.Probabilities, (TRUTH, SCORES), metrics.log_loss),
    "hamming_loss": (hm.Multilabel, (SETS, GUESSES), metrics.hamming_loss),
    "mean": (hm.Values, (SCORES,), np.mean),
}


@pytest.mark.parametrize("over", ["groups", "slices"])
@pytest.mark.parametrize("metric", CASES)
def test_it_is_the_mean_of_each_parts_own_score(metric, over):
    kind, columns, reference = CASES[metric]
    expected = np.mean([reference(*(c[part == PARTS] for c in columns)) for part in range(12)])
    counted = kind(*columns, **{over: PARTS})
    assert counted.score(metric, mean_over=over) == pytest.approx(expected)
    interval = counted.interval(metric, mean_over=over)
    assert interval.low < interval.estimate == pytest.approx(expected)
    assert interval.estimate < interval.high
    reported = counted.report(metrics=metric, mean_over=over).to_dict()["scores"][metric]
    assert reported["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("over", ["groups", "slices"])
def test_spans(over):
    truth, pred = [["B-X", "O"]] * 4, [["B-X", "O"]] * 3 + [["O", "B-X"]]
    assert hm.Spans(truth, pred, **{over: list("aaab")}).score("f1_micro", mean_over=over) == 0.5


def test_an_undefined_group_is_left_out_and_counted():
    truth, pred = [1, 1, 1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0]
    cm = hm.ConfusionMatrix(truth, pred, groups=list("aaaabbcc"))
    assert cm.score("dice") == pytest.approx(8 / 9)
    assert cm.score("dice", mean_over="groups") == 0.5
    report = cm.report(metrics="dice", mean_over="groups")
    assert "dice leaves out 1 group of 3" in str(report)
    assert list(report.to_pandas("groups")["group"]) == ["b", "a", "c"]


def test_a_small_slice_gives_half_of_its_width():
    pred = [1] * 5 + [0] * 5 + [1] * 900 + [0] * 100
    cm = hm.ConfusionMatrix([1] * 1010, pred, slices=["small"] * 10 + ["large"] * 1000)
    mean, small = (
        cm.interval("accuracy", mean_over="slices"),
        cm.by_slice()["small"].interval("accuracy"),
    )
    assert mean.estimate == pytest.approx(0.7)
    assert (mean.high - mean.low) / (small.high - small.low) == pytest.approx(0.5, abs=0.05)


def test_the_mean_of_values_over_groups_is_their_macro_mean():
    values = hm.Values(SCORES, groups=PARTS)
    assert values.score("mean", mean_over="groups") == pytest.approx(values.score("mean_macro"))


@pytest.mark.parametrize("over", ["groups", "slices"])
def test_a_paired_test_is_of_the_same_mean(over):
    both = hm.Comparison(TRUTH, {"new": PRED, "old": OTHER}, **{over: PARTS})
    new, old = (both[name].score("f1", mean_over=over) for name in both.systems)
    test = both.test("new", "old", "f1", mean_over=over)
    assert test.estimate == pytest.approx(new - old)
    assert test.p_value < 0.01
    assert f"{new:.4f}" in both.report(metrics="f1", mean_over=over).to_latex()


@pytest.mark.parametrize("over", ["groups", "slices", "site"])
def test_rows_without_such_parts_are_refused(over):
    with pytest.raises(hm.InputError, match=r"groups|slices"):
        hm.ConfusionMatrix(TRUTH, PRED).score("f1", mean_over=over)


@pytest.mark.parametrize("over", ["groups", "slices"])
def test_training_runs_average_their_means(over):
    preds = {"a1": PRED, "a2": PRED, "b1": OTHER, "b2": PRED}
    both = hm.Comparison(TRUTH, preds, **{over: PARTS})
    good, bad = (both[name].score("f1", mean_over=over) for name in ("a1", "b1"))
    runs = {"a": ["a1", "a2"], "b": ["b1", "b2"]}
    test = both.report(metrics="f1", runs=runs, mean_over=over).to_dict()["tests"][0]
    assert test["estimate"] == pytest.approx((good - bad) / 2)


def test_a_gate_holds_the_mean(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("label,pred,user\n" + "1,1,a\n" * 18 + "1,0,b\n0,1,b\n")
    gated = ["report", str(path), "--groups", "user", "--fail-under", "accuracy=0.8"]
    assert CliRunner().invoke(main, gated).exit_code == 0
    assert CliRunner().invoke(main, [*gated, "--mean-over", "groups"]).exit_code == 1


@pytest.mark.parametrize("over", ["groups", "slices"])
def test_each_class_has_the_mean_of_its_scores_in_the_parts(over):
    rng = np.random.default_rng(0)
    truth, scores, part = rng.integers(3, size=300), rng.dirichlet([1] * 3, 300), np.arange(300) % 4
    each = [(truth[part == own], scores[part == own]) for own in range(4)]
    f1 = np.mean(
        [metrics.f1_score(true, own.argmax(1), average=None) for true, own in each], axis=0
    )
    auc = np.mean(
        [metrics.roc_auc_score(np.eye(3)[true], own, average=None) for true, own in each], axis=0
    )
    labels, ranked = (
        kind(truth, scores, **{over: part}) for kind in (hm.ConfusionMatrix, hm.Probabilities)
    )
    assert labels.per_class("f1", mean_over=over) == pytest.approx(f1)
    assert ranked.per_class("roc_auc", mean_over=over) == pytest.approx(auc)
