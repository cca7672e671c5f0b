"""The default interval of a macro average, and that one number has one interval."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import beta

import hitmiss as hm

# What a hit, a false positive and a false negative weigh below the line.
RATIOS = {"f1": (2, 1, 1), "precision": (1, 1, 0), "recall": (1, 0, 1), "jaccard": (1, 1, 1)}


def class_scores(truth, pred, ratio, n_classes):
    """Each class's score, NaN for 0/0, and how many rows bear on it."""
    hit, false, missed = RATIOS[ratio]
    wrong = truth != pred
    tp, fp, fn = (
        np.bincount(x, minlength=n_classes) for x in (truth[~wrong], pred[wrong], truth[wrong])
    )
    with np.errstate(invalid="ignore"):
        return hit * tp / (hit * tp + false * fp + missed * fn), tp + false * fp + missed * fn


def by_the_manual(truth, pred, ratio):
    """The steps in docs/methods.md, with one plain trial for the unseen row."""
    codes = np.unique([truth, pred], return_inverse=True)[1].reshape(2, -1)
    k, n = codes.max() + 1, len(truth)
    score, m = class_scores(*codes, ratio, k)
    shifts, deviations = np.zeros((2, n))
    for row in range(n):
        without, left = class_scores(*np.delete(codes, row, 1), ratio, k)
        moved = np.nan_to_num(without - score)
        shifts[row] = (moved * (m - 1) / np.maximum(m, 1)).sum() / k
        emptied = (m == 1) & (left == 0)
        deviations[row] = (moved.sum() + sum(score[m == 1].mean() - s for s in score[emptied])) / k
    u = deviations.mean() - deviations
    estimate, cost = np.nansum(score) / k, 0.5 if ratio == "f1" else 1
    centre = estimate - shifts.sum() * (n - 1) / n
    trials = centre * (1 - centre) / ((u**2).sum() * (n - 1) / n)
    hits, misses = centre * trials, (1 - centre) * trials

    def quantile(level):
        def excess(x):
            return (beta.cdf(x, hits, misses + 1) + beta.cdf(x, hits + 1, misses)) / 2 - level

        return brentq(excess, 0, 1)

    extra = (m == 1).sum() * (1 - cost**0.5) / (1 + cost**0.5) + (m == 0).sum()
    return min(quantile(0.025), estimate), min(1, max(quantile(0.975) + extra / k, estimate))


def long_tail(rng, n_rows, n_classes=60):
    shares = 1 / np.arange(1, n_classes + 1)
    truth = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    return truth, np.where(rng.random(n_rows) < 0.7, truth, rng.integers(n_classes, size=n_rows))


@pytest.mark.parametrize("ratio", RATIOS)
@pytest.mark.parametrize("seed", range(4))
def test_the_interval_follows_the_manual(ratio, seed):
    truth, pred = long_tail(np.random.default_rng(seed), 150)
    found = hm.ConfusionMatrix(truth, pred).interval(f"{ratio}_macro")
    low, high = by_the_manual(truth, pred, ratio)
    # An unseen row of a small class is worth more than one trial, and lengthens its own side.
    assert low - 0.015 < found.low <= low + 0.002
    assert high - 0.002 <= found.high < high + 0.015


def coverage(truth, pred, n_rows, ratio):
    k, rng, held = max(truth.max(), pred.max()) + 1, np.random.default_rng(0), []
    scores = np.nan_to_num(class_scores(truth, pred, ratio, k)[0])
    for _ in range(300):
        rows = rng.integers(len(truth), size=n_rows)
        cm = hm.ConfusionMatrix(truth[rows], pred[rows])
        found = cm.interval(f"{ratio}_macro")
        held.append(found.low <= scores[list(cm.labels)].mean() <= found.high)
    return np.mean(held)


@pytest.mark.parametrize("ratio", RATIOS)
def test_coverage_on_a_long_tail(ratio):
    assert coverage(*long_tail(np.random.default_rng(1), 100_000, 300), 600, ratio) > 0.93


@pytest.mark.parametrize("ratio", RATIOS)
def test_coverage_on_imagenet(data_dir, ratio):
    folder, names = (
        data_dir / "predictions/label-errors",
        ("original_labels", "pyx_argmax_predicted_labels"),
    )
    assert (
        coverage(*(np.load(folder / f"imagenet_val_set_{n}.npy") for n in names), 1000, ratio)
        > 0.93
    )


def test_one_single_row_class_does_not_open_the_interval(data_dir):
    folder = data_dir / "predictions" / "semeval2010"
    cm = hm.ConfusionMatrix.from_files(
        folder / "proposed_ans.txt", true_file=folder / "test_answer_keys.txt"
    )
    found = cm.interval("f1_macro", exclude=["Other"])
    assert 0.74 < found.low < found.estimate < found.high < 0.85


def test_a_declared_class_with_no_rows_could_score_anything():
    rows = [0, 1] * 500
    seen = hm.ConfusionMatrix(rows, rows).interval("f1_macro")
    declared = hm.ConfusionMatrix(rows, rows, labels=[0, 1, 2])
    assert declared.interval("f1_macro").low == pytest.approx(seen.low)
    declared = declared.interval("f1_macro", zero_division=0)
    assert (declared.low, declared.high) == pytest.approx((seen.low * 2 / 3, 1), abs=1e-3)


@pytest.mark.parametrize("extra", [None, "groups", "sample_weight"])
def test_one_number_has_one_interval(extra):
    rng = np.random.default_rng(2)
    truth = rng.random(400) < 0.2
    pred = truth ^ (rng.random(400) < 0.15)
    options = {extra: rng.integers(1, 40, 400)} if extra else {}
    cm = hm.ConfusionMatrix(truth, pred, **options)
    content = cm.report(metrics=["specificity", "npv"], n_resamples=300, seed=5).to_dict()
    scores, (negative, positive) = content["scores"], content["classes"]
    for name in ("precision", "recall", "f1"):
        assert scores[name] == positive[name]
    assert scores["specificity"] == pytest.approx(negative["recall"])
    assert scores["npv"] == pytest.approx(negative["precision"])
    assert scores["balanced_accuracy"] == scores["recall_macro"]
    for name in ("precision_micro", "recall_micro", "f1_micro", "recall_weighted"):
        assert scores[name] == pytest.approx(scores["accuracy"], abs=1e-9)
    both = hm.Comparison(truth, {"a": pred, "b": truth}, **options).report(metrics=list(scores))
    assert both.to_dict()["systems"][1]["scores"] == scores
    for name, score in scores.items():
        found = cm.interval(name)
        assert (found.low, found.high) == (score["low"], score["high"])
