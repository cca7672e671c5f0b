"""Many systems give what each pair of them gives alone, whichever way their counts are kept."""

import itertools
import pickle

import numpy as np
import pytest

import hitmiss as hm

TABLES, JOINT_ROWS = 2, 5
# Few systems are kept in tables once they have this many rows.
MANY_ROWS = 40_000


def store(comparison):
    return comparison._state.to_bytes()[9]


def rows(n_rows, n_systems=4, n_classes=5, extras=()):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_rows)
    preds = {
        f"s{i}": np.where(rng.random(n_rows) < 0.6, truth, rng.integers(n_classes, size=n_rows))
        for i in range(n_systems)
    }
    columns = {
        "sample_weight": rng.integers(1, 9, size=n_rows) / 4,
        "groups": rng.integers(40, size=n_rows),
        "slices": rng.integers(3, size=n_rows),
    }
    return truth, preds, {name: columns[name] for name in extras}


def count(truth, preds, columns, which=slice(None), names=None, **rules):
    chosen = {name: preds[name][which] for name in names or preds}
    extras = {name: column[which] for name, column in columns.items()}
    return hm.Comparison(truth[which], chosen, **extras, **rules)


EXTRAS = pytest.mark.parametrize(
    "extras", [(), ("sample_weight",), ("groups",), ("sample_weight", "groups", "slices")], ids=str
)


@EXTRAS
@pytest.mark.parametrize(("n_rows", "kind"), [(300, JOINT_ROWS), (MANY_ROWS, TABLES)])
def test_each_pair_and_system_is_as_if_counted_alone(extras, n_rows, kind):
    truth, preds, columns = data = rows(n_rows, extras=extras)
    many = count(*data)
    assert store(many) == kind
    for name, pred in preds.items():
        assert many[name] == hm.ConfusionMatrix(truth, pred, **columns)
    for pair in itertools.permutations(preds, 2):
        found, alone = (
            c.test(*pair, "f1_macro", n_resamples=50) for c in (many, count(*data, names=pair))
        )
        assert found == alone


@EXTRAS
@pytest.mark.parametrize("n_rows", [900, MANY_ROWS])
@pytest.mark.parametrize("cut", [1, 300, -300])
def test_parts_add_up_in_any_order_and_store(extras, n_rows, cut):
    data = rows(n_rows, extras=extras)
    whole, first = count(*data), count(*data, slice(cut))
    second = count(*data, slice(cut, None), names=["s2", "s0", "s3", "s1"])
    for total in (first + second, second + first, pickle.loads(pickle.dumps(first + second))):
        assert total == whole
        assert store(total) == store(whole)
    assert first != whole


def test_rows_with_weights_add_to_rows_without():
    truth, preds, columns = data = rows(200, extras=["sample_weight"])
    columns["sample_weight"][100:] = 1
    assert count(*data, slice(100)) + count(truth, preds, {}, slice(100, None)) == count(*data)


@pytest.mark.parametrize("n_rows", [300, MANY_ROWS])
def test_a_slice_is_as_if_counted_alone(n_rows):
    truth, preds, columns = data = rows(n_rows, extras=["groups", "slices"])
    for value, part in count(*data).by_slice().items():
        alone = count(truth, preds, {"groups": columns["groups"]}, columns["slices"] == value)
        assert part == alone
        assert part.test("s3", "s1", "mcc") == alone.test("s3", "s1", "mcc")


def test_a_system_has_only_its_own_labels():
    many = hm.Comparison(list("ab"), {"x": list("ab"), "y": list("ac"), "z": list("db")})
    assert [many[name].labels for name in many] == [tuple("ab"), tuple("abc"), tuple("abd")]


def test_true_and_1_are_one_slice():
    preds = {"x": [0], "y": [1], "z": [0]}
    both = hm.Comparison([0], preds, slices=[True]) + hm.Comparison([0], preds, slices=[1])
    assert {value: part.n_rows for value, part in both.by_slice().items()} == {1: 2}


def test_equality_looks_at_pairs_and_no_further():
    def of(*preds):
        return hm.Comparison([0] * 4, dict(zip("xyz", preds, strict=True)))

    x, y = [0, 0, 1, 1], [0, 1, 0, 1]
    assert of(x, y, [0, 1, 1, 0]) == of(x, y, [1, 0, 0, 1])
    assert of(x, y, x) != of(x, y, y)


@pytest.mark.parametrize("batch", [200_000, 7_000])
def test_joint_rows_give_way_to_smaller_tables(batch):
    truth, preds, _ = rows(200_000, n_systems=24, n_classes=3)
    many = hm.Comparison()
    for start in range(0, len(truth), batch):
        which = slice(start, start + batch)
        many.update(truth[which], {name: pred[which] for name, pred in preds.items()})
    assert store(many) == TABLES
    alone = count(truth, preds, {}, names=["s23", "s7"])
    assert many.test("s23", "s7", "accuracy") == alone.test("s23", "s7", "accuracy")


def test_joint_rows_stay_while_tables_would_be_larger():
    assert store(count(*rows(60_000, n_systems=40, n_classes=100))) == JOINT_ROWS
