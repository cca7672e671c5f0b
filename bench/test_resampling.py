"""Resampling: replicates of macro F1, paired tests, groups, threads, reports and memory."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import hitmiss as hm
from bench import DATA, THREADS, data, plain
from bench.harness import Peer, peak_megabytes

N_RESAMPLES = 10_000
# Replicates that numpy draws and scores at once: more would only leave the cache.
BLOCK = 100


def alike(ours, theirs):
    """Whether two sets of replicates have the same mean, within five standard errors."""
    return abs(ours.mean() - theirs.mean()) < 5 * ours.std() * math.sqrt(2 / len(theirs))


def peer(name, replicates, n_resamples, agrees=alike):
    return Peer(name, lambda: replicates(n_resamples), agrees, share=n_resamples / N_RESAMPLES)


def macro_f1(draws, units):
    return plain.score("f1_macro", plain.totals_of_draws(draws, units))


def multinomial(truth, preds, n_classes, n_resamples):
    """Each system's replicates, from `rng.multinomial` over the non-zero cells."""
    shape = (n_classes,) * (1 + len(preds))
    keys = truth
    for pred in preds:
        keys = keys * n_classes + pred
    counts = np.bincount(keys)
    cells = np.flatnonzero(counts)
    true, *predicted = np.unravel_index(cells, shape)
    each, once = np.arange(len(cells)), np.ones(len(cells))
    systems = [plain.totals_of_units(true, pred, n_classes, each, once) for pred in predicted]
    rng, shares = np.random.default_rng(0), counts[cells] / len(truth)
    blocks = (rng.multinomial(len(truth), shares, BLOCK) for _ in range(n_resamples // BLOCK))
    return np.hstack([[macro_f1(draws, units) for units in systems] for draws in blocks])


def row_loop(truth, pred, n_classes, n_resamples):
    rng, keys = np.random.default_rng(0), truth * n_classes + pred

    def replicate():
        rows = rng.integers(len(keys), size=len(keys))
        counts = np.bincount(keys[rows], minlength=n_classes**2).reshape(n_classes, n_classes)
        return plain.score("f1_macro", np.array([counts.diagonal(), counts.sum(1), counts.sum(0)]))

    return np.array([replicate() for _ in range(n_resamples)])


def scipy_with_sklearn(truth, pred, n_resamples):
    return stats.bootstrap(
        (truth, pred),
        lambda truth, pred: metrics.f1_score(truth, pred, average="macro"),
        paired=True,
        vectorized=False,
        method="percentile",
        n_resamples=n_resamples,
        rng=0,
    ).bootstrap_distribution


def bootstrap(truth, pred, **columns):
    return hm.ConfusionMatrix(truth, pred, **columns).bootstrap("f1_macro", n_resamples=N_RESAMPLES)


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "n_multinomial", "target"),
    [(1_000_000, 10, N_RESAMPLES, 4), (1_000_000, 100, 500, 25), (50_000, 1000, 1000, 25)],
)
def test_replicates(table, scaled, n_rows, n_classes, n_multinomial, target):
    truth, pred = data.predictions(scaled(n_rows), n_classes)
    peers = [
        peer("scipy + scikit-learn", lambda n: scipy_with_sklearn(truth, pred, n), 3),
        peer("row loop", lambda n: row_loop(truth, pred, n_classes, n), 30),
        peer("multinomial", lambda n: multinomial(truth, [pred], n_classes, n)[0], n_multinomial),
    ]
    workload = f"10,000 replicates of macro F1, {n_rows:,} rows, {n_classes:,} classes"
    table.race(
        workload, lambda: bootstrap(truth, pred), peers, against=["multinomial"], target=target
    )


def test_paired(table, scaled):
    truth, a = data.predictions(scaled(1_000_000), 20)
    rng = np.random.default_rng(1)
    b = np.where(rng.random(len(truth)) < 0.85, truth, rng.integers(20, size=len(truth)))

    def differences(n_resamples):
        return np.subtract(*multinomial(truth, [a, b], 20, n_resamples))

    def same_interval(test, replicates):
        ends = np.quantile(replicates, [0.025, 0.975])
        return np.allclose([test.low, test.high], ends, rtol=0, atol=replicates.std() / 2)

    table.race(
        "Paired test, 1,000,000 rows, 20 classes",
        lambda: hm.Comparison(truth, {"a": a, "b": b}).test(
            "a", "b", "f1_macro", method="bootstrap"
        ),
        [peer("multinomial", differences, 1000, same_interval)],
        target=15,
    )


def test_groups(table, scaled):
    n_groups = scaled(10_000)
    truth, pred = data.predictions(10 * n_groups, 10)
    groups = np.arange(len(truth)) // 10

    def by_matrix_product(n_resamples):
        """Counts of drawn groups times their totals, which float32 holds exactly."""
        units = plain.totals_of_units(truth, pred, 10, groups, np.ones(len(truth)))
        units, rng = units.toarray().astype(np.float32), np.random.default_rng(0)
        draws, scores = np.empty((BLOCK, n_groups), np.float32), []
        for _ in range(n_resamples // BLOCK):
            for line in draws:
                line[:] = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
            scores.append(macro_f1(draws, units))
        return np.concatenate(scores)

    table.race(
        "10,000 replicates, 10,000 groups of 10 rows, 10 classes",
        lambda: bootstrap(truth, pred, groups=groups),
        [peer("bincount + matrix product", by_matrix_product, 2000)],
        target=3,
    )


@pytest.mark.parametrize(("n_rows", "n_classes"), [(1_000_000, 100), (50_000, 1000)])
def test_second_thread(table, scaled, n_rows, n_classes):
    truth, pred = data.predictions(scaled(n_rows), n_classes)
    seconds = {}
    try:
        for threads in (1, 2):
            hm.set_num_threads(threads)
            seconds[threads] = table.seconds(lambda: bootstrap(truth, pred))
    finally:
        hm.set_num_threads(THREADS)
    workload = f"Two threads against one, {n_rows:,} rows, {n_classes:,} classes"
    table.figure(workload, seconds[1] / seconds[2], "×", at_least=1.7)


def test_imagenet_report(table):
    folder = DATA / "predictions" / "label-errors"
    if not folder.is_dir():
        pytest.skip(f"no ImageNet predictions in {folder}; set HITMISS_DATA")
    truth = np.load(folder / "imagenet_val_set_original_labels.npy")
    pred = np.load(folder / "imagenet_val_set_pyx_argmax_predicted_labels.npy")

    def report():
        return hm.ConfusionMatrix(truth, pred).report().to_dict()

    score = report()["scores"]["f1_macro"]
    assert score["low"] < 0.720482 < score["high"]
    synthetic = data.predictions(50_000, 1000)
    seconds, yardstick = table.seconds(report), table.seconds(lambda: bootstrap(*synthetic))
    table.figure("ImageNet report with every interval", seconds * 1e3, "ms")
    workload = "The same, against replicates of 50,000 rows and 1,000 classes"
    table.figure(workload, seconds / yardstick, "×", under=3)


@pytest.mark.parametrize(
    ("n_rows", "n_resamples"), [(100_000, 10_000), (10_000_000, 10_000), (10_000_000, 100_000)]
)
def test_memory(table, scaled, n_rows, n_resamples):
    setup = f"""
        import hitmiss
        from bench import DATA, data

        truth, pred = data.predictions({scaled(n_rows)}, 100)
    """
    work = f"""
        cm = hitmiss.ConfusionMatrix(truth, pred)
        assert cm.interval("f1_macro", n_resamples={scaled(n_resamples)}).high > 0.8
    """
    before, peak = peak_megabytes(setup, work)
    workload = f"Memory beyond the inputs, {n_rows:,} rows, 100 classes, {n_resamples:,} resamples"
    table.figure(workload, peak - before, "MB", under=64)
