"""Seeded scores against scikit-learn and the textbook, and public ones against their papers."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats
from sklearn import metrics

import hitmiss as hm

seeded = pytest.mark.parametrize("seed", range(6))


def binary(seed, n=300):
    """Odd seeds have weights, and every third has many ties."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(n) < 0.3).astype(int)
    scores = special.expit(rng.normal(1.5 * truth - 1)).round(9 if seed % 3 else 2)
    return truth, scores, rng.random(n) + 0.1 if seed % 2 else None


@seeded
def test_one_column(seed):
    truth, scores, weights = binary(seed)
    scored, given = hm.Probabilities(truth, scores, sample_weight=weights), (truth, scores)
    fpr, tpr, cuts = metrics.roc_curve(*given, sample_weight=weights, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(*given, sample_weight=weights)
    expected = {
        "roc_auc": metrics.roc_auc_score(*given, sample_weight=weights),
        "average_precision": metrics.average_precision_score(*given, sample_weight=weights),
        "log_loss": metrics.log_loss(*given, sample_weight=weights),
        "brier": metrics.brier_score_loss(*given, sample_weight=weights),
        "recall@fpr0.13": tpr[fpr <= 0.13].max(),
        "precision@recall0.83": precision[recall >= 0.83].max(),
    }
    assert scored.scores(list(expected)) == approx(expected, abs=1e-12)
    roc = scored.curve("roc")
    kept = np.isin(cuts, roc.thresholds)
    np.testing.assert_allclose([roc.x, roc.y], [fpr[kept], tpr[kept]], atol=1e-12)
    assert metrics.auc(roc.x, roc.y) == approx(expected["roc_auc"], abs=1e-12)
    assert (roc.low <= roc.y + 1e-12).all()
    assert (roc.y <= roc.high + 1e-12).all()


@seeded
def test_a_column_for_each_class(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(4, size=300)
    hot = np.eye(4)[truth]
    logits = rng.normal(hot)
    p = special.softmax(logits, axis=1)
    expected = {
        "roc_auc_ovo": metrics.roc_auc_score(truth, p, multi_class="ovo"),
        "log_loss": metrics.log_loss(truth, p),
        "brier": ((p - hot) ** 2).sum(axis=1).mean(),
        "accuracy": metrics.accuracy_score(truth, p.argmax(axis=1)),
        "top2_accuracy": metrics.top_k_accuracy_score(truth, p, k=2),
    }
    for way in ("macro", "weighted", "micro"):
        expected[f"roc_auc_{way}"] = metrics.roc_auc_score(hot, p, average=way)
        expected[f"average_precision_{way}"] = metrics.average_precision_score(hot, p, average=way)
    scored = hm.Probabilities(truth, logits if seed % 2 else p, logits=seed % 2)
    assert scored.scores(list(expected)) == approx(expected, abs=1e-12)
    assert scored.per_class("roc_auc") == approx(metrics.roc_auc_score(hot, p, average=None))


def wins(truth, scores):
    return (np.sign(scores[truth == 1, None] - scores[truth == 0]) + 1) / 2


def delong(pairs):
    """The mean over pairs of a positive and a negative row, and its standard error."""
    variance = sum(pairs.mean(axis=1 - i).var(ddof=1) / pairs.shape[i] for i in (0, 1))
    return pairs.mean(), np.sqrt(variance)


@seeded
def test_delong_is_the_textbooks(seed):
    truth, a, _ = binary(seed)
    b = (a + np.random.default_rng(seed).normal(0, 0.2, len(a))).round(2)
    both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities")
    found = both["a"].interval("roc_auc", method="delong")
    assert (found.low, found.high) == approx(
        stats.norm.interval(0.95, *delong(wins(truth, a))), abs=1e-9
    )
    gap, error = delong(wins(truth, a) - wins(truth, b))
    found = both.test("a", "b", "roc_auc", method="delong")
    expected = (*stats.norm.interval(0.95, gap, error), 2 * stats.norm.sf(abs(gap) / error))
    assert (found.low, found.high, found.p_value) == approx(expected, abs=1e-9)


@seeded
def test_a_threshold_gives_the_same_matrix(seed):
    truth, scores, weights = binary(seed)
    extras = {"sample_weight": weights, "groups": np.arange(300) // 4, "slices": np.arange(300) % 3}
    found = hm.Probabilities(truth, scores, **extras).at(scores[0])
    assert found == hm.ConfusionMatrix(truth, scores, threshold=scores[0], **extras)


@seeded
def test_a_chosen_threshold_is_the_best_and_is_corrected(seed):
    truth, scores, weights = binary(seed)
    scored = hm.Probabilities(truth, scores, sample_weight=weights)
    precision, recall, _ = metrics.precision_recall_curve(truth, scores, sample_weight=weights)
    best = (2 * precision * recall / (precision + recall + 1e-300)).max()
    chosen = scored.choose_threshold("f1")
    plain, corrected = scored.at(chosen.value).interval("f1"), chosen.scores["f1"]
    assert plain.estimate == approx(best)
    assert corrected.low < corrected.estimate < best < corrected.high == plain.high
    assert "corrected" in str(chosen)

    def cost(at):
        return np.average(np.where(truth, 5 * (scores < at), scores >= at), weights=weights)

    cheapest = scored.choose_threshold(cost={"fp": 1, "fn": 5})
    assert cost(cheapest.value) == approx(min(map(cost, scores)))
    assert cheapest.scores["cost"].estimate > cost(cheapest.value)


def test_merged_scores_stay_within_the_bound():
    truth, scores, _ = binary(2, 5000)
    merged = hm.Probabilities(truth, scores, max_thresholds=64)
    batched = hm.Probabilities(truth[900:], scores[900:], max_thresholds=64)
    assert batched.update(truth[:900], scores[:900]) == merged
    (note,) = (note for note in merged.report().to_dict()["notes"] if "max_thresholds=" in note)
    error = abs(merged.score("roc_auc") - metrics.roc_auc_score(truth, scores))
    assert 0 < error <= float(note.split("at most ")[1].split(",")[0])


def test_published_detectors(data_dir):
    aucs = {"fast_detectgpt": 0.906667, "likelihood": 0.798044, "roberta_base": 0.677822}
    path = data_dir / "probabilities/detect-gpt/xsum_gpt-4.csv"
    found = hm.Comparison.from_files(path, task="probabilities", true="label", pred=list(aucs))
    assert {name: found[name].score("roc_auc") for name in found} == approx(aucs, abs=1e-6)
    assert found["fast_detectgpt"].score("average_precision") == approx(0.911417, abs=1e-6)
    test = found.test("fast_detectgpt", "likelihood", "roc_auc", method="delong")
    z = stats.norm.isf(test.p_value / 2)
    assert (z, test.low, test.high) == approx((4.428622, 0.060550, 0.156695), abs=1e-6)


def test_published_logits(data_dir):
    table = np.loadtxt(
        data_dir / "probabilities/cifar10/resnet-20.csv.gz", delimiter=",", skiprows=1
    )
    expected = {"accuracy": 0.926, "top2_accuracy": 0.9766, "log_loss": 0.281522}
    expected |= {"ece": 0.038959, "brier": 0.118698, "roc_auc_macro": 0.996063}
    scored = hm.Probabilities(table[:, 0].astype(int), table[:, 1:], logits=True)
    assert scored.scores(list(expected)) == approx(expected, abs=1e-6)
