"""Counting several systems on the same rows: streaming, merging, slices and saving."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hitmiss import Comparison, ConfusionMatrix, InputError
from reference import rivals

N_ROWS = 600
TRUTH, SYSTEMS = rivals(N_ROWS, 5, (0.2, 0.3, 0.4))
# Whole weights add up exactly in any order.
COLUMNS = {
    "sample_weight": np.arange(N_ROWS) % 4 + 1.0,
    "groups": np.arange(N_ROWS) // 7,
    "slices": np.array(["de", "en", "ja"])[np.arange(N_ROWS) % 3],
}
with_columns = pytest.mark.parametrize("names", [(), *zip(COLUMNS), tuple(COLUMNS)], ids=str)


def batch(rows=slice(None), names=()):
    systems = {name: pred[rows] for name, pred in SYSTEMS.items()}
    return {"y_true": TRUTH[rows], "y_preds": systems, **{n: COLUMNS[n][rows] for n in names}}


def verdict(both, a="a", b="b"):
    found = both.test(a, b, "f1_macro", n_resamples=200)
    return found.estimate, found.low, found.high, found.p_value, found.n_rows


@given(
    rows=st.lists(
        st.tuples(st.sampled_from("abcC"), *[st.sampled_from([*"abcCxy", None])] * 2), max_size=20
    ),
    options=st.fixed_dictionaries(
        {"missing": st.sampled_from(["drop", "wrong"])},
        optional={
            "unknown": st.just("wrong"),
            "ignore_true": st.just("b"),
            "fold_case": st.just(True),
            "label_map": st.just({"x": "a"}),
        },
    ),
)
def test_one_systems_labels_and_gaps_do_not_reach_another(rows, options):
    truth, a, b = map(list, zip(("a", "a", "a"), *rows, strict=True))
    if "fold_case" not in options:
        options["label_map"] = {"C": "d", **options.get("label_map", {})}
    both = Comparison(truth, {"a": a, "b": b}, **options)
    for name, pred in {"a": a, "b": b}.items():
        alone = ConfusionMatrix(truth, pred, **options)
        assert both[name] == alone
        assert (both[name].labels, both[name].n_skipped) == (alone.labels, alone.n_skipped)
    if options["missing"] == "wrong":
        assert verdict(both)[0] == approx(both["a"].score("f1_macro") - both["b"].score("f1_macro"))


@pytest.mark.parametrize("n_classes", [2, 20, 3000])
def test_many_rows_keep_their_pairing(n_classes):
    truth, systems = rivals(300_007, n_classes, (0.2, 0.2))
    rows = np.random.default_rng(0).permutation(len(truth))
    both = Comparison(truth, systems)
    assert both == Comparison(truth[rows], {name: pred[rows] for name, pred in systems.items()})
    assert both["b"] == ConfusionMatrix(truth, systems["b"])
    right = Comparison(np.ones(len(truth), bool), {n: p == truth for n, p in systems.items()})
    ours, theirs = (
        x.test("a", "b", "accuracy", method="mcnemar", n_resamples=20) for x in (both, right)
    )
    assert ours.p_value == theirs.p_value


def test_systems_may_come_in_different_kinds_of_column():
    scores = np.eye(5)[SYSTEMS["c"]] * 0.5 + 0.1
    systems = {"a": pl.Series(SYSTEMS["a"]), "b": pd.Categorical(SYSTEMS["b"]), "c": scores}
    assert Comparison(TRUTH.tolist(), systems) == Comparison(TRUTH, SYSTEMS)


def test_equality_sees_the_pairing():
    together = Comparison([1, 1], {"a": [1, 0], "b": [1, 0]})
    apart = Comparison([1, 1], {"a": [1, 0], "b": [0, 1]})
    assert together["b"] == apart["b"] and together != apart
    assert together != together["a"]


def test_a_third_system_does_not_change_a_test():
    two = Comparison(TRUTH, {"b": SYSTEMS["b"], "c": SYSTEMS["c"]})
    assert verdict(Comparison(TRUTH, SYSTEMS), "b", "c") == verdict(two, "b", "c")


def test_several_threads_update_one_comparison():
    both = Comparison()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: both.update(**batch(rows)), np.split(np.arange(N_ROWS), 100)))
    assert both == Comparison(TRUTH, SYSTEMS)


def test_updating_a_systems_matrix_leaves_the_comparison_alone():
    both = Comparison(TRUTH, SYSTEMS)
    both["a"].update([0], [1])
    assert both == Comparison(TRUTH, SYSTEMS)


def test_with_missing_dropped_a_test_uses_the_rows_that_both_predicted():
    rows = np.arange(N_ROWS)
    gaps = {"a": rows % 5 == 0, "b": rows % 7 == 0, "c": rows % 2 == 0}
    systems = {name: np.where(gaps[name], None, pred) for name, pred in SYSTEMS.items()}
    both = Comparison(TRUTH, systems, missing="drop")
    assert [both[name].n_skipped for name in gaps] == [gap.sum() for gap in gaps.values()]
    shared = ~gaps["a"] & ~gaps["b"]
    assert verdict(both) == verdict(Comparison(**batch(shared)))
    assert verdict(both)[-1] == shared.sum()


def test_systems_that_share_no_row_cannot_be_tested():
    both = Comparison([0, 1], {"a": [0, None], "b": [None, 1]}, missing="drop")
    with pytest.raises(InputError, match="row"):
        both.test("a", "b", "accuracy")


def test_an_unknown_system_gets_the_list_of_systems():
    both = Comparison([0, 1], {"new": [0, 1], "old": [1, 1]})
    with pytest.raises(InputError, match="(?s)nwe.*new.*old"):
        both.test("nwe", "old", "accuracy")
    with pytest.raises(InputError, match="(?s)nwe.*new.*old"):
        both["nwe"]


@pytest.mark.parametrize(
    ("y_preds", "message"),
    [
        ({"new": [0, 1]}, "old"),
        ({"new": [0, 1], "old": [0, 1], "third": [0, 1]}, "third"),
        ({"new": [0, 1], "old": [0]}, "old"),
        ({"new": [0, 1], "old": [0, None]}, "(?s)old.*missing="),
        ({"new": [0, 1], "old": ["0", "1"]}, "str|text"),
        ([[0, 1], [0, 1]], "y_preds"),
        ({}, "y_preds"),
    ],
)
def test_a_bad_update_names_the_cause_and_changes_nothing(y_preds, message):
    both, before = (Comparison([0, 1], {"new": [0, 1], "old": [1, 1]}) for _ in range(2))
    with pytest.raises(InputError, match=message):
        both.update([0, 1], y_preds)
    assert both == before


def test_comparisons_of_different_systems_do_not_add_up():
    both = Comparison([0], {"new": [0], "old": [1]})
    with pytest.raises(InputError, match="other"):
        both + Comparison([0], {"new": [0], "other": [1]})


def test_a_default_that_was_read_at_run_time_is_no_option_of_another_task():
    unknown = b"auto".decode()
    assert Comparison(None, {"a": [1], "b": [0]}, task="values", unknown=unknown).n_rows == 1
