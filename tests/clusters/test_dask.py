"""hitmiss.dask on two worker processes gives what one machine gives."""

import os
import sys

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss.text import LogisticClassifier, NaiveBayes, UnigramModel

EXTRAS = {"sample_weight": "weight", "groups": "user", "slices": "language"}
pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 600
    return pd.DataFrame(
        {name: rng.choice(["cat", "dog", "새"], n) for name in ("label", "new", "old")}
        | {"user": rng.integers(0, 40, n), "language": rng.choice(["en", "ko"], n)}
        # Sums of eighths are exact in any order.
        | {"weight": rng.integers(0, 20, n) / 8}
    )


def extras(frame):
    return {option: frame[name] for option, name in EXTRAS.items()}


def assert_same(found, expected):
    assert found == expected
    assert found.by_slice() == expected.by_slice()
    assert found.report(n_resamples=200).to_dict() == expected.report(n_resamples=200).to_dict()


def test_a_dict_gives_a_comparison_even_after_a_shuffle(table):
    frame = dd.from_pandas(table, npartitions=3).shuffle("user")
    found = hm.dask.count(frame.label, {"a": frame.new, "b": frame.old}, **extras(frame))
    assert_same(
        found, hm.Comparison(table.label, {"a": table.new, "b": table.old}, **extras(table))
    )


@pytest.mark.parametrize("chunks", [(100, 0, 500), (7, 593)])
def test_a_series_pairs_with_other_partitions_by_position(table, chunks):
    truth = dd.from_pandas(table.label, npartitions=3)
    pred = da.from_array(table.new.to_numpy(str), chunks=(chunks,))
    assert hm.dask.count(truth, pred) == hm.ConfusionMatrix(table.label, table.new)


@pytest.mark.parametrize(
    ("shape", "scores", "axis"),
    [((9,), (9, 5), None), ((9,), (5, 9), 0), ((9, 1), (9, 5), None), ((5, 6, 3), (5, 5, 6, 3), 1)],
)
def test_scores_in_unequal_chunks(shape, scores, axis):
    rng = np.random.default_rng(1)
    truth, pred, weight = rng.integers(0, 5, shape), rng.random(scores), np.arange(shape[0]) / 2
    found = hm.dask.count(
        da.from_array(truth, chunks=4),
        da.from_array(pred, chunks=3),
        sample_weight=da.from_array(weight, chunks=2),
        class_axis=axis,
    )
    assert found == hm.ConfusionMatrix(truth, pred, sample_weight=weight, class_axis=axis)


def test_arrays_of_unknown_length_and_no_rows():
    numbers = da.arange(20, chunks=5)
    late = numbers[numbers > 11]
    found = hm.dask.count(late % 2, late / 20, threshold=0.8)
    assert found.cells() == {(0, 0): 2, (0, 1): 2, (1, 0): 2, (1, 1): 2}
    assert hm.dask.count(numbers[:0], numbers[:0]).n_rows == 0


def test_bad_input_is_named(table):
    numbers = da.arange(10, chunks=5)
    for pred, options, message in [
        (numbers[:9], {}, r"y_pred has shape \(9,\)"),
        (dd.from_pandas(table.user, npartitions=2), {}, "10 rows but y_pred has 600"),
        ([0] * 10, {}, "y_pred is a list"),
        ({1: numbers}, {}, "name each system"),
        (numbers, {"labels": range(7)}, "partition 1: y_true, row 2"),
    ]:
        with pytest.raises(hm.InputError, match=message):
            hm.dask.count(numbers, pred, **options)


def test_a_column_of_ids_is_noticed_in_the_whole():
    ids = da.arange(1200, chunks=400)
    with pytest.warns(hm.HitmissWarning, match="1,200 distinct labels"):
        hm.dask.count(ids, ids)


def test_shards(table, in_tmp_path):
    for i in range(10):
        table[60 * i : 60 * i + 60].to_csv(f"part-{i}.csv", index=False)
    table[:0].to_csv("part-10.csv", index=False)
    for kind, pred in [(hm.ConfusionMatrix, "new"), (hm.Comparison, ["new", "old"])]:
        with pytest.warns(hm.HitmissWarning, match="part-10.csv is empty"):
            found = hm.dask.count_files("part-*.csv", pred=pred, **EXTRAS)
        with pytest.warns(hm.HitmissWarning, match="part-10.csv is empty"):
            expected = kind.from_files("part-*.csv", pred=pred, **EXTRAS)
        assert_same(found, expected)
    for pairing in [{"true_file": "part-1.csv"}, {"id": "doc"}, {"id": 0}]:
        with pytest.raises(hm.InputError, match="use from_files"):
            hm.dask.count_files("part-0.csv", **pairing)


def test_a_worker_s_warning_reaches_the_client(tmp_path):
    (tmp_path / "0.csv").write_text("label,pred\na,a\n")
    (tmp_path / "1.csv").write_text("label,pred\n")
    with pytest.warns(hm.HitmissWarning, match="1.csv"):
        hm.dask.count_files(tmp_path)


def test_fit(table):
    table = table.assign(text=table.new + " " + table.label + " " + table.language)
    table = table.sort_values("label", ignore_index=True)
    table.loc[380:, "text"] = ""
    frame = dd.from_pandas(table, npartitions=10)
    frame, kept = frame[frame.label != "cat"], table[table.label != "cat"]
    model = NaiveBayes(alpha=0.5).fit(["forgotten", "words"], ["x", "y"])
    assert hm.dask.fit(model, frame.text, frame.label) is model
    alone = NaiveBayes(alpha=0.5).fit(kept.text, kept.label)
    np.testing.assert_allclose(model.predict_proba(table.text), alone.predict_proba(table.text))

    unigram = hm.dask.fit(UnigramModel(), db.from_sequence(table.text, npartitions=3))
    alone = UnigramModel().fit(table.text)
    np.testing.assert_allclose(unigram.log_prob(table.text), alone.log_prob(table.text))

    with pytest.raises(hm.InputError, match="at least two classes"):
        hm.dask.fit(model, frame.text, frame.user * 0)
    assert model.classes_.tolist() == ["dog", "새"]
    with pytest.raises(hm.InputError, match="counts add up"):
        hm.dask.fit(LogisticClassifier(), frame.text, frame.label)


def test_a_missing_extra_is_named(monkeypatch):
    module = hm.dask
    with monkeypatch.context() as patch, pytest.raises(ImportError, match=r"hitmiss\[dask\]"):
        patch.setitem(sys.modules, "dask", None)
        module.count([0], [0])


def test_a_worker_dies_mid_run(table, tmp_path, client):
    died = tmp_path / "died"

    def die_once(part):
        if 300 in part.index and not died.exists():
            died.touch()
            os._exit(1)
        return part

    frame = dd.from_pandas(table, npartitions=20)
    frame = frame.map_partitions(die_once, meta=frame._meta)
    found = hm.dask.count(frame.label, frame.new, **extras(frame))
    assert died.exists()
    assert_same(found, hm.ConfusionMatrix(table.label, table.new, **extras(table)))
    client.wait_for_workers(2, timeout=60)


def test_only_the_constructors_options_are_taken():
    with pytest.raises(TypeError, match="'from_file'.* label_map"):
        hm.dask.count(da.arange(2), da.arange(2), from_file=True)


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
def test_arrays_of_a_shuffled_frame_are_refused_and_its_series_count(table):
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        frame = dd.from_pandas(table, npartitions=3).assign(copy=lambda rows: rows.label)
        shuffled, by_user = frame.shuffle("user"), frame.sort_values("user")
        for pred in (shuffled["copy"].values, shuffled["copy"]):
            with pytest.raises(hm.InputError, match="shuffled separately.*Series of one frame"):
                hm.dask.count(shuffled.label.values, pred)
        with pytest.raises(hm.InputError, match="sorted separately"):
            hm.dask.count(by_user.label.values, by_user["copy"].values)
        for rows in (shuffled, by_user):
            assert hm.dask.count(rows.label, rows["copy"]).score("accuracy") == 1
