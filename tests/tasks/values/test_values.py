"""Values, held to numpy, scipy and answers worked by hand."""

import json
import math
import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import hitmiss as hm


def both(a, b, **options):
    return hm.Comparison(None, {"a": a, "b": b}, task="values", **options)


def test_ten_zeros_have_no_standard_error_but_a_wide_interval():
    zeros = hm.Values([0] * 10)
    assert (zeros.score("mean"), zeros.std_error()) == (0, 0)
    assert zeros.interval("mean").high >= 0.25


@pytest.mark.parametrize("cut", range(4))
def test_a_large_offset_costs_no_precision(cut):
    x = 1e9 + np.arange(3)
    found = hm.Values(x[:cut]).update(x[cut:])
    assert found.std_error() == approx(1 / math.sqrt(3), abs=1e-9)
    assert found.interval("mean").low - 1e9 == approx(hm.Values(x - 1e9).interval("mean").low)


def test_negative_sums_stay_negative():
    found = hm.Values([-3, 1, -2]).interval("mean")
    mirrored = hm.Values([3, -1, 2]).interval("mean")
    assert found.estimate == approx(-4 / 3)
    assert (found.low, found.high) == approx((-mirrored.high, -mirrored.low))


def test_pairing_shows_a_small_steady_gain():
    b = np.arange(0, 120, 10)
    assert both(b + 1, b).test("a", "b", "mean").p_value < 0.001
    for method in ("bootstrap", "permutation"):
        assert hm.unpaired_test(hm.Values(b + 1), hm.Values(b), "mean", method=method).p_value > 0.9


@pytest.mark.parametrize("x", [[0, 1, 1, 0.5], [3, -8, 1e6]])
def test_one_system_under_two_names(x):
    found = both(x, x).test("a", "b", "mean")
    assert (found.estimate, found.p_value) == (0, 1)


def test_pass_at_k():
    question = hm.Values([1, 0, 0, 1, 0], groups=[7] * 5)
    assert question.scores(["pass@2", "pass^2"]) == approx({"pass@2": 0.7, "pass^2": 0.1})
    with pytest.raises(hm.InputError, match="at most 5"):
        question.score("pass@6")
    with pytest.raises(hm.InputError, match="groups="):
        hm.Values([1, 0]).score("pass@1")
    with pytest.raises(hm.InputError, match="0 and 1"):
        hm.Values([1, 0.5], groups=[0, 0]).score("pass@1")


def test_groups():
    found = hm.Values([1, 1, 1, 0], groups=list("aaab"))
    assert (*found.scores().values(), found.std_error()) == approx((0.75, 0.5, 0.375))
    assert found.report().to_dict()["std_error"] == approx(0.375)


@pytest.mark.parametrize("seed", range(20))
def test_estimates_equal_numpy(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 6000))
    x = rng.normal(size=n).round(rng.integers(4)).astype(rng.choice(["f4", "f8", "i2"]))
    w, groups, exact = rng.random(n), rng.integers(9, size=n), x.astype(float)
    assert hm.Values(x).score("mean") == approx(exact.mean(), abs=1e-12)
    assert hm.Values(x).std_error() == approx(stats.sem(exact))
    mean, weighted = np.average(exact, weights=w), hm.Values(x, sample_weight=w)
    assert weighted.score("mean") == approx(mean, abs=1e-12)
    assert weighted.std_error() ** 2 == approx(
        np.sum((w * (exact - mean)) ** 2) * n / (n - 1) / w.sum() ** 2
    )
    means = [exact[groups == group].mean() for group in set(groups)]
    assert hm.Values(x, groups=groups).score("mean_macro") == approx(np.mean(means), abs=1e-12)


def test_a_paired_test_of_normal_values_is_close_to_students():
    rng = np.random.default_rng(0)
    a = rng.normal(size=80)
    b = a + rng.normal(0.1, 0.5, 80)
    found, textbook = both(a, b).test("a", "b", "mean"), stats.ttest_rel(a, b)
    assert found.p_value == approx(textbook.pvalue, rel=0.02)
    low, high = textbook.confidence_interval()
    assert low - 0.02 < found.low <= low
    assert high <= found.high < high + 0.02


def test_zeros_and_ones_take_the_exact_methods():
    a, b = [1] * 30 + [0] * 10, [1] * 18 + [0] * 19 + [1] * 3
    found = both(a, b).test("a", "b", "mean", method="mcnemar")
    assert found.p_value == approx(stats.binomtest(12, 15).pvalue)
    exact = hm.Values(a).interval("mean", method="exact")
    assert (exact.low, exact.high) == approx(tuple(stats.binomtest(30, 40).proportion_ci()))


def test_replicates_have_the_spread_of_the_mean():
    x = np.random.default_rng(0).exponential(size=500)
    replicates = hm.Values(x).bootstrap("mean", n_resamples=4000)
    assert (replicates.mean(), replicates.std()) == approx((x.mean(), stats.sem(x)), rel=0.04)


@pytest.mark.parametrize("weighted", [False, True])
def test_past_a_million_values_the_moments_give_the_same_answers(backend, weighted):
    rng, n = np.random.default_rng(0), 2_600_000
    a = 1e6 + rng.exponential(size=n)
    b = a + rng.normal(size=n)
    w = rng.random(n) if weighted else None
    b[::1000] = np.nan
    found = pickle.loads(pickle.dumps(both(a, b, sample_weight=w, missing="drop")))
    w, kept = np.ones(n) if w is None else w, ~np.isnan(b)

    def textbook(x, w):
        mean = np.average(x, weights=w)
        return mean, math.sqrt(np.sum((w * (x - mean)) ** 2)) / w.sum()

    assert (found["a"].score("mean"), found["a"].std_error()) == approx(textbook(a, w), rel=1e-6)
    assert found["b"].n_skipped == 2600
    gap, error = textbook((b - a)[kept], w[kept])
    tested = found.test("b", "a", "mean")
    assert (tested.estimate, tested.high) == approx((gap, gap + 1.96 * error), abs=1e-7)
    with pytest.raises(hm.InputError, match="million distinct"):
        found["a"].bootstrap("mean")


def test_the_limit_does_not_depend_on_batches():
    x = np.random.default_rng(0).normal(size=1_000_001)
    assert len(hm.Values(np.tile(x[1:], 3)).bootstrap("mean", n_resamples=2)) == 2
    whole, parts = hm.Values(x), sum(hm.Values(part) for part in np.array_split(x, 7))
    assert whole == parts
    near = hm.Values(x[1:]).interval("mean")
    assert whole.interval("mean").low == approx(near.low, abs=1e-5)


def test_few_distinct_values_are_counted_alike_by_every_back_end(backend):
    x = np.random.default_rng(0).integers(5, size=50_000) / 4
    x[40_000] = 0.1
    assert hm.Values(x) == sum(hm.Values(part) for part in np.array_split(x, 30))
    assert hm.Values(x).score("mean") == approx(x.mean(), abs=1e-14)


def test_grades_and_missing_values():
    grades = {"C": 1, "P": 0.5, "I": 0, "N": None}
    rows = ["C", "P", "I", "N", None, "C"]
    dropped = hm.Values(rows, label_map=grades, missing="drop")
    assert (dropped.score("mean"), dropped.n_rows, dropped.n_skipped) == (0.625, 4, 2)
    assert hm.Values(rows, label_map=grades, missing="wrong").score("mean") == approx(2.5 / 6)
    assert hm.Values([5, None], bounds=(1, 5), missing="wrong").score("mean") == 3
    assert hm.Values([0, None], lower_is_better=True, missing="wrong").score("mean") == 0.5


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        ([1, None], {}, 'row 1.*missing="drop"'),
        ([1, math.inf], {}, "row 1.*finite"),
        (["C"], {}, "label_map="),
        ([[1, 2], [3, 4]], {}, "shape"),
        ([1, 6], {"bounds": (1, 5)}, "row 1.*outside bounds="),
        ([1], {"bounds": (5, 1)}, "least"),
        ([7, None], {"missing": "wrong"}, "bounds="),
        ([], {}, "no rows"),
    ],
)
def test_bad_input_names_its_remedy(values, options, words):
    with pytest.raises(hm.InputError, match=words):
        hm.Values(values, **options).score("mean")


def test_a_slice_has_the_range_of_the_whole():
    found = hm.Values([0, 0, 0, 7, 9], slices=list("aaabb")).by_slice()["a"]
    assert pickle.loads(pickle.dumps(found)).interval("mean").low < 0


def test_lower_is_better_turns_the_ranks_round():
    x = np.random.default_rng(0).exponential(size=200)
    for lower, best in ((False, "b"), (True, "a")):
        report = both(x, 2 * x, lower_is_better=lower).report()
        assert report.to_dict()["systems"][0]["name"] == best


def test_json_lines(tmp_path):
    path = tmp_path / "log.jsonl"
    rows = [{"doc_id": i, "em": x} for i, x in enumerate([True, 0.5, math.nan, 0])]
    path.write_text("\n".join(map(json.dumps, rows)))
    assert hm.Values.from_files(path, value="em", missing="drop").score("mean") == 0.5
    path.write_text('{"em": 1}\n{"em": [1, 0]}')
    with pytest.raises(hm.InputError, match=r"line 2.*list"):
        hm.Values.from_files(path, value="em")


def test_a_third_system_changes_no_pair():
    pair = {"a": [1, 1, 1, 1, 1, 0], "b": [0, 0, 0, 0, 0, None]}
    two, three = (
        hm.Comparison(None, systems, task="values", missing="wrong").test("a", "b", "mean")
        for systems in (pair, pair | {"c": [1, 0, 1, 5, 1, 1]})
    )
    assert two == three


def test_rounding_in_groups_is_no_variance():
    found = hm.Values([7.1] * 30, groups=[0] * 3 + [1] * 7 + [2] * 20).interval("mean")
    assert found.low == -math.inf


def test_groups_in_arrays_keep_their_spelling():
    assert hm.Values([0, 1, 1], groups=["1", "1.0", "2"]).report().to_dict()["n_groups"] == 3
