"""Replicates have the distribution of rows, or groups, drawn with replacement."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import hitmiss as hm
from hitmiss import ConfusionMatrix, _native
from reference import METRICS, predictions

# Everything is seeded; this only has to be rare enough for a new random stream to pass too.
UNLIKELY = 1e-5


def matrices(cm, n_resamples, **options):
    """The replicates' dense matrices, as a metric of one's own sees them."""
    seen = []

    def number(matrix):
        seen.append(np.array(matrix))
        return len(seen) - 1

    order = cm.bootstrap(number, n_resamples=n_resamples, **options)
    return np.array(seen)[order.astype(int)]


def assert_fits(observed, probabilities):
    """A chi-squared test, with the outcomes that are expected under five times pooled."""
    observed, expected = np.array(observed), np.array(probabilities) * sum(observed)
    rare = expected < 5
    if rare.any():
        pool = rare | (np.arange(len(rare)) == np.where(rare, np.inf, expected).argmin())
        observed, expected = (np.append(x[~pool], x[pool].sum()) for x in (observed, expected))
    assert stats.chisquare(observed, expected).pvalue > UNLIKELY


def assert_binomial(draws, n, share):
    distribution = stats.binom(n, share)
    edges = np.unique(distribution.ppf([0.003, *np.linspace(0.02, 0.98, 17), 0.997]))
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    assert_fits(observed, np.diff([0, *distribution.cdf(edges), 1]))


def assert_multinomial(draws, counts):
    """The total, the means, Pearson's statistic, some single cells and some sums of cells."""
    draws, counts = draws.reshape(len(draws), -1), counts.ravel()
    assert not draws[:, counts == 0].any()
    draws, counts = draws[:, counts > 0], counts[counts > 0]
    n, k = int(counts.sum()), len(counts)
    assert (draws.sum(1) == n).all()
    assert stats.chisquare(draws.sum(0), counts * len(draws)).pvalue > UNLIKELY
    pearson = ((draws - counts.astype(float)) ** 2 / counts).sum(1)
    assert stats.ttest_1samp(pearson, k - 1).pvalue > UNLIKELY
    by_size = np.argsort(counts)
    subsets = [[0], [k - 1], by_size[:1], by_size[-1:], by_size[: k // 2], range(0, k, 2)]
    for cells in map(list, subsets):
        assert_binomial(draws[:, cells].sum(1), n, counts[cells].sum() / n)


def assert_same_as_enumerated(replicates, equally_likely):
    expected = Counter(tuple(np.ravel(matrix).tolist()) for matrix in equally_likely)
    observed = Counter(tuple(matrix.ravel().tolist()) for matrix in replicates)
    assert set(observed) <= set(expected)
    assert_fits([observed[m] for m in expected], [n / expected.total() for n in expected.values()])


def random_counts(low, high, n_classes):
    return np.random.default_rng(0).integers(low, high, (n_classes, n_classes))


COUNTS = {
    "a handful of rows": np.array([[4, 1, 0], [2, 3, 1], [0, 1, 5]]),
    "a few dozen rows": random_counts(0, 6, 5),
    "many small cells": random_counts(0, 4, 30),
    "a heavy diagonal": random_counts(0, 25, 30) + np.diag(np.arange(30) * 40 + 300),
    "a few cells in the thousands": random_counts(1000, 9000, 3),
    "many cells in the thousands": random_counts(1000, 9000, 12),
    "millions beside small cells": random_counts(0, 5, 20) + np.diag(np.arange(20) * 10**6),
    "above 32 bits": np.array([[10**12, 3], [10**10, 1]]),
    "one cell nearly full": np.array([[5000, 1], [1, 2]]),
}


@pytest.mark.parametrize("counts", COUNTS.values(), ids=COUNTS)
def test_replicates_are_multinomial(counts):
    assert_multinomial(matrices(ConfusionMatrix.from_counts(counts), 4000), counts)


@pytest.mark.parametrize("counts", COUNTS.values(), ids=COUNTS)
def test_the_tails_of_a_built_in_metric_are_binomial(counts):
    n = counts.sum()
    accuracy = ConfusionMatrix.from_counts(counts).bootstrap("accuracy", n_resamples=50_000)
    assert_binomial(np.round(accuracy * n), n, counts.trace() / n)


@pytest.mark.parametrize("name", list(COUNTS)[:-2])
def test_each_stratum_is_multinomial(name):
    counts = COUNTS[name]
    draws = matrices(ConfusionMatrix.from_counts(counts), 3000, stratify=True)
    assert (draws.sum(2) == counts.sum(1)).all()
    for label in (0, 1, -1):
        assert_multinomial(draws[:, label], counts[label])
    assert stats.pearsonr(draws[:, 1].max(1), draws[:, -1].max(1)).pvalue > UNLIKELY


@pytest.mark.parametrize("cells", [[0, 3], [0, 0, 1, 3], [0, 0, 1, 2, 3, 3]])
def test_every_outcome_of_a_few_rows_has_its_probability(cells):
    cm = ConfusionMatrix(*np.divmod(cells, 2))
    samples = itertools.product(cells, repeat=len(cells))
    assert_same_as_enumerated(matrices(cm, 10_000), (np.bincount(s, minlength=4) for s in samples))


@pytest.mark.parametrize("weights", [None, np.array([1, 2, 0.5, 4, 1, 8, 3, 1, 2, 0.25])])
def test_every_outcome_of_a_few_groups_has_its_probability(weights):
    # Groups 0 and 1 hold the same cells.
    cells = np.array([0, 1, 0, 1, 3, 2, 2, 3, 0, 3])
    groups = np.array([0, 0, 1, 1, 2, 3, 3, 3, 3, 4])
    cm = ConfusionMatrix(*np.divmod(cells, 2), groups=groups, sample_weight=weights)
    own = np.bincount(groups * 4 + cells, weights).reshape(5, 4)
    samples = itertools.product(own, repeat=5)
    assert_same_as_enumerated(matrices(cm, 10_000), map(sum, samples))


@pytest.mark.parametrize("copies", [1, 7])
def test_many_groups_are_multinomial(copies):
    """Each cell is filled by `copies` groups of its own, of one to three rows each."""
    sizes = random_counts(1, 4, 25)
    cell_of_group = np.tile(np.arange(sizes.size), copies)
    groups = np.repeat(np.arange(len(cell_of_group)), sizes.ravel()[cell_of_group])
    cm = ConfusionMatrix(*np.divmod(cell_of_group[groups], 25), groups=groups)
    draws, left_over = np.divmod(matrices(cm, 3000), sizes)
    assert not left_over.any()
    assert_multinomial(draws, np.full(sizes.shape, copies))


def test_a_group_that_spans_slices_is_drawn_whole():
    truth, pred = predictions(600, 4)
    rows = np.arange(600)
    sliced = ConfusionMatrix(truth, pred, groups=rows // 10, slices=rows % 3)
    whole = ConfusionMatrix(truth, pred, groups=rows // 10)
    assert np.array_equal(sliced.bootstrap("f1_macro"), whole.bootstrap("f1_macro"))


def assert_distributed_as_score(truth, pred, metrics, counting=None, **scoring):
    """Rows are few and class 4 has one, so that it is often absent from a replicate."""
    rng, counting = np.random.default_rng(0), counting or {}
    samples = rng.integers(len(truth), size=(1500, len(truth)))
    resampled = [ConfusionMatrix(truth[rows], pred[rows], **counting) for rows in samples]
    cm = ConfusionMatrix(truth, pred, **counting)
    for metric in metrics:
        ours = cm.bootstrap(metric, n_resamples=3000, **scoring).round(10)
        theirs = np.round([each.score(metric, **scoring) for each in resampled], 10)
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > UNLIKELY, metric


def with_a_rare_class():
    truth, pred = predictions(60, 4)
    truth[0], pred[:3] = 4, [4, 3, 0]
    return truth, pred


def test_every_metric_is_distributed_as_its_score_on_resampled_rows():
    assert_distributed_as_score(*with_a_rare_class(), METRICS)


def test_weighted_kappa_closes_the_gap_that_an_absent_class_leaves():
    truth, pred = (np.array([0, 1, 3, 4, 2])[column] for column in with_a_rare_class())
    cm = ConfusionMatrix(truth, pred)
    draws = matrices(cm, 200)
    for metric in ("kappa_linear", "kappa_quadratic"):
        rows = (np.divmod(np.repeat(np.arange(25), m.ravel().astype(int)), 5) for m in draws)
        scores = [ConfusionMatrix(*each, labels=np.unique(each)).score(metric) for each in rows]
        assert cm.bootstrap(metric, n_resamples=200) == approx(scores)


@pytest.mark.parametrize(
    ("metrics", "counting", "scoring"),
    [
        (["f1_macro", "fpr_macro"], {"labels": range(6)}, {}),
        (["precision_macro"], {"labels": range(6)}, {"zero_division": 1.0}),
        (["recall_macro"], {"labels": range(6)}, {"zero_division": math.nan}),
        (["f1_micro", "f1_macro"], {}, {"exclude": [0]}),
        (["f1_weighted"], {}, {"include": [1, 2]}),
        (["f1", "specificity"], {}, {"pos_label": 2}),
        (["f1_macro", "mcc"], {"labels": range(4), "unknown": "wrong", "ignore_true": 4}, {}),
        ([lambda matrix: matrix[0, 0] / matrix.sum()], {}, {}),
    ],
)
def test_options_apply_to_each_replicate(metrics, counting, scoring):
    assert_distributed_as_score(*with_a_rare_class(), metrics, counting, **scoring)


def test_an_undefined_replicate_is_nan():
    cm = ConfusionMatrix([0] * 9 + [1], [0] * 9 + [1])
    undefined = np.isnan(cm.bootstrap("recall", zero_division=math.nan))
    assert stats.binomtest(undefined.sum(), len(undefined), 0.9**10).pvalue > UNLIKELY


@pytest.mark.parametrize("n_rows", [40, 20_000])
def test_weighted_cells_have_the_mean_and_variance_of_resampled_rows(n_rows):
    truth, pred = predictions(n_rows, 2)
    weights = np.random.default_rng(1).lognormal(truth, 0.8)
    draws = matrices(ConfusionMatrix(truth, pred, sample_weight=weights), 8000).reshape(-1, 4)
    added = weights * (truth * 2 + pred == np.arange(4)[:, None])
    mean, variance = added.sum(1), n_rows * added.var(1)
    assert (draws >= 0).all()
    assert (abs(draws.mean(0) - mean) <= 4.5 * np.sqrt(variance / len(draws))).all()
    assert draws.var(0) == approx(variance, rel=0.1)


def test_equal_weights_are_as_none():
    truth, pred = predictions(200, 3)
    cm = ConfusionMatrix(truth, pred, sample_weight=np.full(200, 0.1))
    right = cm.bootstrap("accuracy") * 200
    assert right == approx(right.round(), abs=1e-4)
    assert_binomial(right.round(), 200, np.mean(truth == pred))


def test_seeds_and_neighbours_are_unrelated():
    cm = ConfusionMatrix(*predictions(5000, 10))
    one, two = (cm.bootstrap("mcc", n_resamples=2000, seed=seed) for seed in (1, 2))
    assert len(np.intersect1d(one, two)) < 20
    for a, b in [(one, two), (one[1:], two[:-1]), (one[:-1], two[1:]), (one[1:], one[:-1])]:
        assert stats.pearsonr(a, b).pvalue > UNLIKELY


def results(both):
    """Everything random that can be asked of two systems, weighted or not."""
    cm, options = both["a"], {"n_resamples": 300, "seed": 7}
    intervals = [cm.interval("f1_macro", method=m, **options) for m in ("auto", "bca")]
    tests = [
        both.test("a", "b", "mcc", **options),
        hm.unpaired_test(cm, both["b"], "mcc", **options),
    ]
    ends = [end for found in intervals + tests for end in (found.low, found.high)]
    return [*cm.bootstrap("f1_macro", **options), *ends, *(test.p_value for test in tests)]


@pytest.mark.parametrize("n_classes", [3, 60])
@pytest.mark.parametrize("extra", [None, "groups", "sample_weight"])
def test_one_seed_gives_one_result_however_the_work_is_done(n_classes, extra):
    rng = np.random.default_rng(0)
    truth, a = (column.astype(str) for column in predictions(20_000, n_classes))
    b = np.where(rng.random(len(a)) < 0.2, rng.permutation(truth), truth)
    extras = {
        "groups": rng.integers(500, size=len(a)).astype(str),
        "sample_weight": rng.random(len(a)),
    }

    def compare(rows):
        columns = {extra: extras[extra][rows]} if extra else {}
        return hm.Comparison(truth[rows], {"a": a[rows], "b": b[rows]}, **columns)

    def outcome(both):
        if extra == "sample_weight":
            return results(both)
        return [*results(both), both.test("a", "b", "mcc", method="permutation", n_resamples=300)]

    both, shuffled = compare(slice(None)), rng.permutation(len(a))
    expected = approx(outcome(both), rel=1e-9) if extra == "sample_weight" else outcome(both)
    assert outcome(compare(shuffled)) == expected
    assert outcome(sum(map(compare, np.split(shuffled, [3, 50, 9000])))) == expected
    before = hm.build_info()
    try:
        for backend, threads in itertools.product(_native.simd_backends(), (1, 3)):
            _native.set_simd(backend)
            hm.set_num_threads(threads)
            assert outcome(both) == expected, (backend, threads)
    finally:
        _native.set_simd(before["simd"])
        hm.set_num_threads(before["threads"])
