"""Probabilities: AUC, its interval and test, replicates, logits and memory."""

import numpy as np
import pytest
import rapidstats
import scors
from scipy import special, stats
from sklearn import metrics

import hitmiss as hm
from bench.harness import Peer, peak_megabytes


def scored(n_rows, dtype, seed=0):
    """Three rows in ten are positive, and their logits are 1.5 higher."""
    truth = np.random.default_rng(0).random(n_rows) < 0.3
    logits = np.random.default_rng(seed + 1).normal(size=n_rows) + 1.5 * truth
    return truth, special.expit(logits).astype(dtype)


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-4)


def sorting_auc(truth, scores):
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    beaten = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return beaten / (2 * len(positives) * len(negatives))


@pytest.mark.parametrize(("dtype", "target"), [("float32", 7), ("float64", 4)])
def test_auc(table, scaled, dtype, target):
    truth, scores = scored(scaled(10_000_000), dtype)
    part = slice(len(truth) // 10)
    peers = [
        Peer("numpy", lambda: sorting_auc(truth, scores), close),
        Peer("scors", lambda: scors.roc_auc(truth, scores), close),
        Peer("rapidstats", lambda: rapidstats.metrics.roc_auc(truth, scores), close),
        Peer(
            "scikit-learn",
            lambda: metrics.roc_auc_score(truth[part], scores[part]),
            lambda ours, theirs: abs(ours - theirs) < 0.02,
            share=0.1,
        ),
    ]
    table.race(
        f"Exact AUC, 10 million {dtype}",
        lambda: hm.Probabilities(truth, scores).score("roc_auc"),
        peers,
        target=target,
    )


def test_intervals(table, scaled):
    truth, scores = scored(scaled(10_000_000), "float32")
    alone = table.seconds(lambda: hm.Probabilities(truth, scores).score("roc_auc"))
    for metric in ("roc_auc", "average_precision"):
        seconds = table.seconds(lambda m=metric: hm.Probabilities(truth, scores).interval(m))
        table.figure(f"`{metric}` with its interval, against AUC", seconds / alone, "×", under=2.5)


def test_delong(table, scaled):
    (truth, a), (_, b) = (scored(scaled(10_000_000), "float32", seed) for seed in (0, 1))

    def with_ranks():
        gaps = []
        pooled = stats.rankdata(a) - stats.rankdata(b)
        for side in (truth, ~truth):
            own = stats.rankdata(a[side]) - stats.rankdata(b[side])
            gaps.append((pooled[side] - own) / (~side).sum())
        error = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
        return 2 * stats.norm.sf(abs(gaps[0].mean()) / error)

    def ours():
        both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities")
        return both.test("a", "b", "roc_auc", method="delong").p_value

    table.race(
        "Paired DeLong test, 10 million rows", ours, [Peer("numpy", with_ranks, close)], target=8
    )


def test_replicates(table, scaled):
    truth, scores = scored(scaled(100_000), "float64")
    peer = Peer(
        "rapidstats",
        lambda: rapidstats.Bootstrap(100, seed=0).roc_auc(truth, scores),
        lambda ours, theirs: theirs[0] < ours.mean() < theirs[2],
        share=0.1,
    )
    table.race(
        "1,000 replicates of AUC, 100,000 rows",
        lambda: hm.Probabilities(truth, scores).bootstrap("roc_auc", n_resamples=1000),
        [peer],
        target=40,
    )


def test_logits(table, scaled):
    rng, rows = np.random.default_rng(0), np.arange(scaled(50_000))
    truth, logits = rng.integers(1000, size=len(rows)), rng.standard_normal((len(rows), 1000), "f4")
    logits[rows, truth] += 4

    def plain():
        logs = special.log_softmax(logits, axis=1)
        rank, top = (logits > logits[rows, truth, None]).sum(1), np.exp(logs.max(1))
        gaps = np.bincount(np.ceil(top * 15).astype(int), (rank == 0) - top)
        return [
            np.mean(rank < 1),
            np.mean(rank < 5),
            -logs[rows, truth].mean(),
            abs(gaps).sum() / len(rows),
        ]

    def ours():
        names = ["accuracy", "top5_accuracy", "log_loss", "ece"]
        return list(hm.Probabilities(truth, logits, logits=True).scores(names).values())

    table.race(
        "Accuracy, top-5, log loss and ECE of 50,000 × 1,000 logits",
        ours,
        [Peer("numpy", plain, close)],
        target=5,
    )


@pytest.mark.parametrize(("most", "limit"), [(None, 800), (100_000, 64)])
def test_memory(table, scaled, most, limit):
    setup = f"""
        import numpy as np

        import hitmiss

        rng = np.random.default_rng(0)
        truth = rng.random({scaled(100_000_000)}, "f4") < 0.3
        scores = 1 / (1 + np.exp(-rng.standard_normal(len(truth), "f4") - truth * np.float32(1.5)))
    """
    work = f"hitmiss.Probabilities(truth, scores, max_thresholds={most}).interval('roc_auc')"
    before, peak = peak_megabytes(setup, work)
    name = f"Memory beyond 100 million float32, `max_thresholds={most}`"
    table.figure(name, peak - before, "MB", under=limit)
