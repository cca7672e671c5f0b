"""Paired and unpaired tests, against scipy, full enumeration and published predictions."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from hitmiss import Comparison, ConfusionMatrix, InputError, unpaired_test
from reference import macro_f1, rivals

METHODS = ["auto", "bootstrap", "permutation", "mcnemar"]
ALTERNATIVES = ["two-sided", "greater", "less"]


def disagreeing(only_a, only_b, both=0, **columns):
    """Two systems, from the numbers of rows that only one of them, or both, got right."""
    a, b = np.repeat([[1, 0, 1], [0, 1, 1]], [only_a, only_b, both], axis=1)
    return Comparison(np.ones_like(a), {"a": a, "b": b}, **columns)


def assert_simulates(p_value, exact, n_resamples=10_000):
    error = math.sqrt(exact * (1 - exact) / n_resamples)
    assert p_value == approx(exact, abs=4.5 * error + 1 / n_resamples)


def share_as_extreme(differences, observed, alternative):
    size = {"two-sided": np.abs, "greater": np.positive, "less": np.negative}[alternative]
    return np.mean(size(differences) >= size(observed) - 1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_a_system_against_itself(method, alternative):
    truth, systems = rivals(100, 3)
    both = Comparison(truth, {"a": systems["a"], "twin": systems["a"]})
    for other in ("a", "twin"):
        found = both.test("a", other, "accuracy", method=method, alternative=alternative)
        assert (found.estimate, found.p_value) == (0, 1)
        assert found.low <= 0 <= found.high


def test_five_disagreements_against_none():
    assert disagreeing(5, 0, 20).test("a", "b", "accuracy", method="mcnemar").p_value == approx(
        0.0625
    )


def test_only_a_permutation_p_value_has_a_floor():
    for both in (disagreeing(12, 0), disagreeing(500, 10, 100)):
        found = both.test("a", "b", "accuracy", method="permutation", n_resamples=200)
        assert 1 / 201 <= found.p_value <= 3 / 201
        assert 0 <= both.test("a", "b", "accuracy", n_resamples=200).p_value < 1 / 2000


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("n_rows", [1, 4, 8])
def test_a_difference_without_variance_gets_the_mid_p_sign_test(alternative, n_rows):
    found = disagreeing(n_rows, 0).test("a", "b", "accuracy", alternative=alternative)
    tail = 0.5**n_rows / 2
    expected = {"two-sided": 2 * tail, "greater": tail, "less": 1 - tail}
    assert found.p_value == approx(expected[alternative])


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("wins", [(1, 0), (3, 3), (4, 11), (60, 35), (900, 200), (50_400, 50_000)])
def test_mcnemar_is_the_binomial_test(alternative, wins):
    options = {"method": "mcnemar", "alternative": alternative, "n_resamples": 100}
    found = disagreeing(*wins, both=30).test("a", "b", "accuracy", **options)
    theirs = stats.binomtest(wins[0], sum(wins), alternative=alternative)
    assert found.p_value == approx(theirs.pvalue, rel=1e-7, abs=0)


def test_mcnemar_ignores_rows_that_both_get_wrong_in_different_ways():
    truth, systems = rivals(300, 5, (0.4, 0.5))
    a, b = (pred == truth for pred in systems.values())
    found = Comparison(truth, systems).test("a", "b", "accuracy", method="mcnemar")
    assert found.p_value == approx(stats.binomtest((a & ~b).sum(), (a ^ b).sum()).pvalue)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("n_rows", [150, 600])
def test_permutation_agrees_with_scipy(alternative, n_rows):
    truth, systems = rivals(n_rows, 3, (0.25, 0.3))
    theirs = stats.permutation_test(
        list(systems.values()),
        lambda a, b, axis: macro_f1(truth, a, axis) - macro_f1(truth, b, axis),
        permutation_type="samples",
        alternative=alternative,
        n_resamples=2000,
        rng=0,
    )
    options = {"method": "permutation", "alternative": alternative}
    found = Comparison(truth, systems).test("a", "b", "f1_macro", **options)
    assert found.estimate == approx(theirs.statistic)
    assert_simulates(found.p_value, theirs.pvalue, 1000)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("rows_per_group", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_permutation_agrees_with_full_enumeration(alternative, rows_per_group, seed):
    truth, systems = rivals(10 * rows_per_group, 4, (0.3, 0.5), seed)
    (a, b), groups = systems.values(), np.arange(len(truth)) // rows_per_group
    swaps = np.array(list(itertools.product([False, True], repeat=10)))[:, groups]
    differences = macro_f1(truth, np.where(swaps, b, a)) - macro_f1(truth, np.where(swaps, a, b))
    both = Comparison(truth, systems, groups=groups if rows_per_group > 1 else None)
    found = both.test("a", "b", "f1_macro", method="permutation", alternative=alternative)
    assert_simulates(found.p_value, share_as_extreme(differences, differences[0], alternative))
    assert found.p_value * 10_001 == approx(round(found.p_value * 10_001))


@pytest.mark.parametrize("wins", [(9, 3), (5100, 4950)])
def test_permutation_of_accuracy_counts_ties_as_mcnemar_does(wins):
    found = disagreeing(*wins, both=7).test("a", "b", "accuracy", method="permutation")
    assert_simulates(found.p_value, stats.binomtest(wins[0], sum(wins)).pvalue)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize(
    "table", [[[8, 2], [5, 5]], [[45, 15], [40, 20]], [[8000, 2000], [7930, 2070]]]
)
def test_unpaired_permutation_of_accuracy_is_fishers_exact_test(alternative, table):
    a, b = (ConfusionMatrix.from_counts([line, [0, 0]]) for line in table)
    found = unpaired_test(a, b, "accuracy", method="permutation", alternative=alternative)
    assert_simulates(found.p_value, stats.fisher_exact(table, alternative).pvalue)


@pytest.mark.parametrize("alternative", ["greater", "less"])
def test_unpaired_permutation_keeps_the_sizes_of_the_sets(alternative):
    table = [[12, 3], [130, 70]]
    a, b = (ConfusionMatrix.from_counts([line, [0, 0]]) for line in table)
    found = unpaired_test(a, b, "accuracy", method="permutation", alternative=alternative)
    assert_simulates(found.p_value, stats.fisher_exact(table, alternative).pvalue)


def test_unpaired_permutation_moves_whole_groups_and_matches_classes_by_label():
    truth, systems = rivals(40, 4, (0.4,))
    truth[:16], pred = truth[:16].clip(1), systems["a"]
    pred[:16] = pred[:16].clip(1)
    rows = np.arange(40).reshape(10, 4)
    splits = [[*some, *set(range(10)) - set(some)] for some in itertools.combinations(range(10), 4)]
    first, second = np.split(rows[splits].reshape(-1, 40), [16], axis=1)
    differences = macro_f1(truth[first], pred[first]) - macro_f1(truth[second], pred[second])
    # Both sets name their groups from 0.
    a, b = (
        ConfusionMatrix(truth[r], pred[r], groups=(r - r.min()) // 4) for r in (first[0], second[0])
    )
    found = unpaired_test(a, b, "f1_macro", method="permutation", alternative="greater")
    assert found.estimate == approx(differences[0])
    assert_simulates(found.p_value, share_as_extreme(differences, differences[0], "greater"))


def test_with_plenty_of_rows_the_bootstrap_is_the_t_test():
    truth, systems = rivals(20_000, 4, (0.2, 0.205))
    right = [(pred == truth).astype(float) for pred in systems.values()]
    both = Comparison(truth, systems)
    paired = both.test("a", "b", "accuracy"), stats.ttest_rel(*right)
    unpaired = unpaired_test(both["a"], both["b"], "accuracy"), stats.ttest_ind(*right)
    for ours, theirs in (paired, unpaired):
        assert (ours.low, ours.high) == approx(tuple(theirs.confidence_interval()), abs=3e-4)
        assert ours.p_value == approx(theirs.pvalue, abs=0.02)
        assert ours.win_rate == approx(stats.norm.cdf(theirs.statistic), abs=0.025)


def ways_to_test(design, seed):
    truth, systems = rivals(240, 4, seed=seed)
    columns = {
        "groups": {"groups": np.arange(240) // 12},
        "weights": {"sample_weight": np.arange(240) % 5 + 1},
    }
    both = Comparison(truth, systems, **columns.get(design, {}))
    fixed = {"n_resamples": 2000, "stratify": design == "strata"}
    if design == "unpaired":
        return lambda **options: unpaired_test(both["a"], both["b"], "f1_macro", **fixed, **options)
    return lambda **options: both.test("a", "b", "f1_macro", **fixed, **options)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("design", ["rows", "strata", "groups", "weights", "unpaired"])
def test_the_p_value_and_the_interval_agree(alternative, design):
    for seed in range(4):
        test = ways_to_test(design, seed)
        p_value = test(alternative=alternative).p_value
        levels = [0.01, 0.05, 0.2, *(p_value * k for k in (0.98, 1.02) if 0.001 < p_value < 0.45)]
        for level in levels:
            found = test(alternative=alternative, confidence=1 - level)
            assert found.p_value == p_value
            assert (p_value < level) == (not found.low <= 0 <= found.high)
            assert found.low <= found.estimate <= found.high
            assert (found.low == -math.inf) == (alternative == "less")
            assert (found.high == math.inf) == (alternative == "greater")


@pytest.mark.parametrize("design", ["rows", "groups", "unpaired"])
def test_two_sided_is_twice_the_smaller_one_sided_p(design):
    test = ways_to_test(design, 0)
    both, greater, less = (test(alternative=side).p_value for side in ALTERNATIVES)
    assert both == approx(min(1, 2 * min(greater, less)), abs=1 / 2001)


def test_each_method_is_named_and_only_the_bootstrap_has_its_own_interval():
    both = Comparison(*rivals(200, 3))
    found = [both.test("a", "b", "accuracy", method=method) for method in METHODS]
    assert len({(each.estimate, each.low, each.high) for each in found}) == 2
    assert [each.method for each in found] == ["jackknife sign-flip", *METHODS[1:]]


def test_swapping_the_systems_mirrors_the_result():
    both = Comparison(*rivals(300, 3))
    forth, back = both.test("a", "b", "mcc"), both.test("b", "a", "mcc")
    assert forth.estimate == approx(both["a"].score("mcc") - both["b"].score("mcc"))
    mirrored = -back.estimate, -back.high, -back.low
    assert (forth.estimate, forth.low, forth.high) == approx(mirrored, abs=0.005)


@pytest.mark.parametrize("metric", ["accuracy", "error_rate", "fpr_macro", "fnr_macro", "fnr"])
def test_the_better_system_wins_whichever_way_the_metric_points(metric):
    both = Comparison(*rivals(1000, 2, (0.1, 0.3)))
    found = both.test("a", "b", metric, alternative="greater")
    assert found.win_rate > 0.99
    assert (found.estimate > 0) == (found.p_value < 0.05) == (metric == "accuracy")


@pytest.mark.parametrize("method", ["bootstrap", "permutation"])
def test_a_metric_of_your_own(method):
    both, options = Comparison(*rivals(300, 3)), {"method": method, "n_resamples": 2000}
    own = both.test("a", "b", lambda matrix: matrix.trace() / matrix.sum(), **options)
    named = both.test("a", "b", "accuracy", **options)
    assert (own.low, own.high) == approx((named.low, named.high), abs=0.01)
    assert own.p_value == approx(named.p_value, abs=0.03)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_a_difference_is_frozen_prints_and_is_json(alternative):
    found = disagreeing(30, 10, 40).test("a", "b", "accuracy", alternative=alternative)
    fields = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert set(fields) >= {"estimate", "low", "high", "confidence", "method", "p_value", "win_rate"}
    assert (fields["estimate"], fields["n_rows"]) == (0.25, 80)
    assert "0.25" in str(found)
    with pytest.raises(AttributeError):
        found.p_value = 0


@pytest.mark.parametrize(
    ("column", "metric", "options", "message"),
    [
        (None, "accuracy", {"method": "t-test"}, "bootstrap.*permutation.*mcnemar"),
        (None, "accuracy", {"alternative": "bigger"}, "greater"),
        (None, "accuracy", {"confidence": 95}, "confidence="),
        (None, "accuracy", {"n_resamples": 0}, "n_resamples="),
        (None, "f1_macro", {"method": "mcnemar"}, "permutation|bootstrap"),
        ("groups", "accuracy", {"method": "mcnemar"}, "permutation|bootstrap"),
        ("groups", "accuracy", {"stratify": True}, "stratify="),
        ("sample_weight", "accuracy", {"method": "mcnemar"}, "bootstrap"),
        ("sample_weight", "accuracy", {"method": "permutation"}, "bootstrap"),
    ],
)
def test_a_refusal_names_what_would_work(column, metric, options, message):
    both = disagreeing(5, 3, 2, **({column: np.arange(10) % 4 + 1} if column else {}))
    with pytest.raises(InputError, match=message):
        both.test("a", "b", metric, **options)


def test_what_an_unpaired_test_refuses():
    plain = ConfusionMatrix([0, 1, 1], [0, 1, 0])
    weighted = ConfusionMatrix([0, 1, 1], [0, 1, 0], sample_weight=[1, 2, 3.5])
    with pytest.raises(InputError, match="bootstrap"):
        unpaired_test(plain, plain, "accuracy", method="mcnemar")
    with pytest.raises(InputError, match="bootstrap"):
        unpaired_test(plain, weighted, "accuracy", method="permutation")
    with pytest.raises(InputError, match="rows"):
        unpaired_test(plain, ConfusionMatrix(), "accuracy")
    with pytest.raises(InputError, match="ConfusionMatrix"):
        unpaired_test(plain, [0, 1, 1], "accuracy")


def test_athene_beats_talos_only_if_headlines_of_one_article_are_independent(data_dir):
    frame = pd.read_csv(data_dir / "predictions/fnc1/fnc_summary.csv")
    systems = {"Athene": frame["Athene mlp hardvoting"], "Talos": frame["Talos"]}
    rows = Comparison(frame["Stance"], systems)
    mcnemar = rows.test("Athene", "Talos", "accuracy", method="mcnemar")
    assert (mcnemar.estimate, mcnemar.p_value) == approx((0.00496, 0.006091), abs=3e-6)
    assert rows.test("Athene", "Talos", "accuracy").p_value == approx(0.006, abs=0.002)

    articles = Comparison(frame["Stance"], systems, groups=frame["Body ID"])
    grouped = articles.test("Athene", "Talos", "accuracy")
    assert (grouped.low, grouped.high) == approx((-0.002, 0.012), abs=0.001)
    assert grouped.p_value > 0.05
    assert articles.test("Athene", "Talos", "accuracy", method="permutation").p_value > 0.05


def test_knowbert_against_spanbert_is_not_significant(data_dir):
    folder = data_dir / "predictions/tacred"
    truth = pd.read_json(folder / "cnn_wo_discr_masked_test.jsonl", lines=True)["label_true"]
    files = {
        "KnowBERT": "knowbert_wordnet_wiki_tacred_test.txt",
        "SpanBERT": "spanbert_tacred_test.txt",
    }
    systems = {name: pd.read_csv(folder / file, header=None)[0] for name, file in files.items()}
    found = Comparison(truth, systems).test(*systems, "f1_micro", exclude=["no_relation"])
    assert found.estimate == approx(0.71522980 - 0.70825192, abs=1e-7)
    assert (found.low, found.high) == approx((-0.004, 0.018), abs=0.001)
    assert found.p_value == approx(0.21, abs=0.03)
