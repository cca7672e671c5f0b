"""hitmiss.spark on a local session gives what one machine gives."""

import sys

import numpy as np
import pyarrow as pa
import pytest
from pyspark.ml.functions import array_to_vector

import hitmiss as hm

EXTRAS = {"sample_weight": "weight", "groups": "user", "slices": "language"}
CLASSES = ["cat", "dog", "새"]


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 600
    scores = rng.integers(0, 4, (n, 3)) / 4
    scores[5, 1] = np.nan
    return pa.table(
        {name: rng.choice(CLASSES, n) for name in ("label", "new", "old.v1")}
        | {"user": rng.integers(0, 40, n), "language": rng.choice(["en", "ko"], n)}
        # Sums of eighths are exact in any order.
        | {"weight": rng.integers(0, 20, n) / 8, "scores": scores.tolist()}
        | {"answer": rng.choice(np.array(["Cat", "dog", "?", None]), n)}
        | {"spam": rng.choice([0.0, 1.0, np.nan], n)}
        | {"chance": rng.choice(np.array([0.1, 0.7, 0.9, np.nan], np.float32), n)}
    )


@pytest.fixture(scope="module")
def frame(spark, table):
    return spark.createDataFrame(table).repartition(3).cache()


def assert_same(found, expected):
    assert found == expected
    assert found.by_slice() == expected.by_slice()
    assert found.report(n_resamples=200).to_dict() == expected.report(n_resamples=200).to_dict()


@pytest.mark.parametrize(
    ("true", "pred", "options"),
    [
        ("label", "answer", {"fold_case": True, "unknown": "wrong", "missing": "wrong"}),
        ("label", "new", {"ignore_true": "cat", "label_map": {"새": "bird"}}),
        ("spam", "chance", {"threshold": 0.7, "missing": "drop"}),
    ],
)
def test_options(frame, table, true, pred, options):
    found = hm.spark.count(frame, true=true, pred=pred, **options)
    expected = hm.ConfusionMatrix(table[true], table[pred], **options)
    assert (found, found.n_skipped) == (expected, expected.n_skipped)


def test_arrays_and_vectors_of_scores(frame, table):
    options = {"labels": CLASSES[::-1], "missing": "wrong"}
    expected = hm.ConfusionMatrix(table["label"], np.array(table["scores"].to_pylist()), **options)
    frame = frame.withColumn("vector", array_to_vector("scores"))
    both = hm.spark.count(frame, true="label", pred=["scores", "vector"], **options)
    assert both["scores"] == both["vector"] == expected


def test_a_path_into_a_struct_and_no_rows(frame):
    nested = frame.selectExpr("struct(label, new) as row").limit(0)
    assert hm.spark.count(nested, true="row.label", pred="row.new").n_rows == 0


def test_only_cells_reach_the_driver(spark, monkeypatch):
    frame = spark.range(100_000).selectExpr("id % 2 as y", "id % 3 as p", "(id + 1) / 1e6d as s")
    sizes, to_arrow = [], type(frame).toArrow

    def measured(self):
        cells = to_arrow(self)
        sizes.append(cells.num_rows)
        return cells

    monkeypatch.setattr(type(frame), "toArrow", measured)
    assert hm.spark.count(frame, true="y", pred="p").n_rows == 100_000
    with pytest.raises(hm.InputError, match="column 's': .* give threshold="):
        hm.spark.count(frame, true="y", pred="s")
    assert sizes == [6, 2]


@pytest.mark.parametrize("weight", ["-1", "null", "double('nan')", "double('inf')"])
def test_one_bad_weight_is_refused(spark, weight):
    frame = spark.range(9).selectExpr("0 as y", f"if(id = 4, {weight}, 1d) as w")
    with pytest.raises(hm.InputError, match="column 'w' .* in 1 of its rows"):
        hm.spark.count(frame, true="y", pred="y", sample_weight="w")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pred": "absent"}, "pred= 'absent' is not one column; choose from 'label'"),
        ({"pred": []}, "pred= must name"),
        ({"pred": ["new", "answer"]}, "column 'answer': the prediction is missing"),
        (
            {"pred": "new", "labels": ["cat", "dog"], "unknown": "wrong"},
            "column 'label': '새' is not in labels=",
        ),
        ({"pred": ["new", "language"], "labels": CLASSES}, "column 'language': .* not in labels="),
        ({"pred": "user"}, "column 'user': "),
        ({"pred": "new", "threshold": 0.5}, "column 'new' holds string"),
        ({"pred": "new", "groups": "scores"}, "column 'scores' holds array"),
        ({"pred": "new", "groups": "answer"}, "column 'answer': the group is missing"),
        ({"pred": "ragged"}, "column 'ragged' has rows of length 2 and 3"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    frame = frame.selectExpr("*", "slice(scores, 1, 2 + int(user % 2)) as ragged")
    with pytest.raises(hm.InputError, match=message):
        hm.spark.count(frame, true="label", **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    with pytest.raises(ImportError, match=r"hitmiss\[spark\]"):
        hm.spark.count(None, true="label", pred="new")


def test_strings_are_told_apart_whatever_their_collation(spark):
    rows = [("a", "A", "x"), ("A", "A", "X"), ("a", "a", "x"), ("A", "a", "X")]
    columns = ", ".join(f"{name} string collate UTF8_LCASE" for name in ("t", "p", "s"))
    frame = spark.createDataFrame(rows, "t string, p string, s string").to(
        spark.createDataFrame([], columns).schema
    )
    truth, pred, keys = zip(*rows, strict=True)
    found = hm.spark.count(frame, true="t", pred="p", slices="s", groups="s", labels=["a", "A"])
    assert found == hm.ConfusionMatrix(truth, pred, slices=keys, groups=keys, labels=["a", "A"])


def test_decimals_count_as_their_numbers(spark):
    big = 10**20
    columns = {"t": "id % 2", "p": "id div 2", "w": "id / 4", "s": "0.1 + 0.3 * id"}
    columns["g"] = f"{big} + id"
    typed = [f"cast({value} as decimal(38, 9)) as {name}" for name, value in columns.items()]
    frame = spark.range(4).selectExpr(*typed).selectExpr("*", "array(1 - s, s) as both")
    options = {"sample_weight": [0, 0.25, 0.5, 0.75], "groups": [big + i for i in range(4)]}
    expected = hm.ConfusionMatrix([0, 1, 0, 1], [0, 0, 1, 1], **options)
    for pred in ({"pred": "p"}, {"pred": "s", "threshold": 0.7}, {"pred": "both"}):
        assert hm.spark.count(frame, true="t", sample_weight="w", groups="g", **pred) == expected
    assert hm.spark.count(frame, true="g", pred="g").labels == tuple(options["groups"])
    with pytest.raises(hm.InputError, match="column 's'.*threshold="):
        hm.spark.count(frame, true="t", pred="s")
