"""For every task, several slice columns give what each gives alone."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitmiss as hm
from cases import Table, assert_same, nearly
from commands import as_json

NAMES = ["language", "size"]


@pytest.fixture
def wide(case):
    """Rows with weights, groups, and two columns to slice by."""
    rows, rng = Table.seeded(case, extras=("sample_weight", "groups")), np.random.default_rng(1)
    language = rng.choice(["de", "en", "t2:ko"], len(rows))
    return rows.but(language=language, size=rng.choice([2, 10], len(rows)))


def sliced(rows, names=NAMES, form=dict):
    return rows.but(slices=form({name: rows.columns[name] for name in names}))


def assert_same_parts(found, expected, case):
    assert list(found) == list(expected)
    for value, part in found.items():
        assert_same(part, expected[value], case)


def test_each_column_and_each_combination_has_its_own_rows(case, wide, pred):
    counted = sliced(wide).count(pred)
    for name in NAMES:
        alone = wide.but(slices=wide.columns[name]).count(pred).by_slice()
        assert_same_parts(counted.by_slice(name), alone, case)
        assert sliced(wide, [name]).count(pred).by_slice() == alone
    parts = counted.by_slice()
    assert list(parts) == [(a, b) for a in ("de", "en", "t2:ko") for b in (2, 10)]
    for (language, size), part in parts.items():
        own = (wide.columns["language"] == language) & (wide.columns["size"] == size)
        assert part == wide[own].count(pred)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_equals_a_mapping_unless_it_has_one_column(wide, form):
    assert sliced(wide, form=form).count("good") == sliced(wide).count("good")
    bare = wide.but(slices=wide.columns["size"])
    assert sliced(wide, ["size"], form).count("good") == bare.count("good")


def test_columns_last_through_updates_sums_and_saving(wide, pred, tmp_path):
    whole, first, rest = sliced(wide).count(pred), sliced(wide[:200]), sliced(wide[200:])
    whole.save(tmp_path / "saved.hm")
    for found in (
        rest.add_to(first.count(pred), pred),
        first.count(pred) + rest.count(pred),
        hm.load(tmp_path / "saved.hm"),
        pickle.loads(pickle.dumps(whole)),
    ):
        assert found == whole
        assert found.by_slice("size") == whole.by_slice("size")


def test_values_keep_their_types(plain):
    values = [True, -3, 0.5, "", "1", None]
    parts = plain[:6].but(slices={"a": values, "b": [0] * 6}).count("good").by_slice("a")
    assert repr(list(parts)) == repr([-3, 0.5, True, "", "1", None])


def test_mistakes_are_named(wide, pred):
    counted = sliced(wide).count(pred)
    others = [sliced(wide, NAMES[::-1]), sliced(wide, ["size"])]
    for other in (*others, wide.but(slices=wide.columns["size"])):
        with pytest.raises(hm.InputError, match=r"sliced by .*'language'.* the same columns"):
            other.add_to(counted, pred)
    assert counted.n_rows == len(wide)
    with pytest.raises(hm.InputError, match="choose from 'language', 'size'"):
        counted.by_slice("source")
    with pytest.raises(hm.InputError, match=r"slices\['size'\] has 2"):
        wide.but(slices={"language": wide.columns["language"], "size": [1, 2]}).count(pred)
    with pytest.raises(hm.InputError, match=r"slices\['size'\], row 1"):
        wide[:2].but(slices={"language": ["de", "en"], "size": [1, object()]}).count(pred)
    with pytest.raises(hm.InputError, match="no column"):
        wide.but(slices={}).count(pred)


def test_files_equal_arrays(case, wide, pred, in_tmp_path):
    (kind, options), whole = wide.holder(pred), sliced(wide).count(pred)
    for suffix in case.formats:
        wide.write(f"rows.{suffix}")
        found = kind.from_files(f"rows.{suffix}", pred=pred, slices=NAMES, **wide.names, **options)
        assert found.by_slice() == whole.by_slice()


def test_paired_files_may_each_hold_a_column(case, wide, in_tmp_path):
    for system, other, name in (("good", "poor", "size"), ("poor", "good", "language")):
        own = {key: values for key, values in wide.columns.items() if key not in (other, name)}
        own["guess"] = own.pop(system)
        Table(case, own).write(f"{system}.parquet")
    paths = {system: f"{system}.parquet" for system in ("good", "poor")}
    options = {"task": case.task, **wide.names, **case.options}
    found = hm.Comparison.from_files(paths, pred="guess", slices=NAMES, **options)
    assert found.by_slice() == sliced(wide).count(list(paths)).by_slice()


def test_a_report_has_each_column_s_breakdown(case, wide):
    def report(rows):
        return rows.count("good").report(metrics=case.metrics, n_resamples=200)

    whole, expected = report(sliced(wide)), []
    for name in NAMES:
        parts = report(wide.but(slices=wide.columns[name])).to_dict()["slices"]
        assert {part["column"] for part in parts} == {None}
        expected += [part | {"column": name} for part in parts]
        assert f"Slices by {name}, worst {case.metrics[0]} first" in str(whole)
    assert whole.to_dict()["slices"] == nearly(expected)


def test_the_command_takes_the_flag_once_or_more(wide, in_tmp_path):
    def slices(*words):
        content = as_json(*words, "rows.parquet", *wide.flags())
        return [(part["column"], part["slice"]) for part in content["slices"]]

    wide.write("rows.parquet")
    sizes = [("size", 2), ("size", 10)]
    for command in (["report", "--pred=good"], ["compare", "--pred=good", "--pred=poor"]):
        assert slices(*command, "--slices=size") == sizes
        both = slices(*command, "--slices=size", "--slices=language")
        assert both == [*sizes, *(("language", value) for value in ("de", "en", "t2:ko"))]


def test_dask_files(client, case, wide, tmp_path):
    wide[:250].write(tmp_path / "0.parquet")
    wide[250:].write(tmp_path / "1.parquet")
    options = {"task": case.task, **wide.names, **case.options}
    found = hm.dask.count_files(tmp_path, pred="good", slices=NAMES, **options)
    assert found.by_slice() == sliced(wide).count("good").by_slice()


def test_spark(spark, case, wide):
    frame = spark.createDataFrame(pa.table(wide.lists())).repartition(2)
    options = {"task": case.task, **wide.names, **case.options}
    found = hm.spark.count(frame, pred="good", slices=NAMES, **options)
    assert found.by_slice() == sliced(wide).count("good").by_slice()
