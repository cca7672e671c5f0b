"""Parquet shards of every type and writer, sound and damaged."""

import datetime
import decimal
import random
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitmiss as hm

PLAIN = {
    "text": pa.array(["a", "é", None, "a long label, which a view cannot hold"]),
    "large text": pa.array(["1", "2", "", "1.0"], pa.large_string()),
    "categories": pa.array(["x", None, "y", "x"]).dictionary_encode(),
    "int8": pa.array([-1, 2, None, 2], pa.int8()),
    "uint64": pa.array([2**64 - 1, 0, 1, 1], pa.uint64()),
    "float32": pa.array([2, float("nan"), 1, None], pa.float32()),
    "bool": pa.array([True, False, None, True]),
}
OTHER = {
    "dates": pa.array([datetime.date(2020, 1, day) for day in (1, 2, 2, 3)]),
    "durations": pa.array([1, 2, 2, 3], pa.duration("s")),
    "decimals": pa.array([decimal.Decimal(text) for text in ("1.50", "2.00", "2.00", "3.25")]),
    "bytes": pa.array([uuid.UUID(int=n).hex.encode() for n in (1, 2, 2, 3)]),
}


def twice(folder, write):
    paths = [folder / "a.parquet", folder / "b.parquet"]
    for path in paths:
        write(path)
    return paths


def assert_read_alike(paths, **options):
    alone = [hm.ConfusionMatrix.from_files(path, **options) for path in paths]
    assert hm.ConfusionMatrix.from_files(paths, **options) == sum(alone)


@pytest.mark.filterwarnings("ignore::hitmiss.HitmissWarning")
@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip"])
@pytest.mark.parametrize("kind", PLAIN | OTHER)
def test_shards_of_every_type_add_up(tmp_path, kind, compression):
    values = (PLAIN | OTHER)[kind]
    table = pa.table({"pred": values[::-1], "scores": [[0.5]] * 4, "label": values})
    paths = twice(tmp_path, lambda p: pq.write_table(table, p, 3, compression=compression))
    options = {"true": "label", "pred": "pred", "missing": "drop"}
    assert_read_alike(paths, **options)


FRAME = {"label": ["a", "b", "b"], "pred": ["a", "b", "a"]}
WRITERS = {
    "polars": pl.DataFrame(FRAME).write_parquet,
    "polars enums": pl.DataFrame(FRAME).cast(pl.Enum(["b", "a"])).write_parquet,
    "pandas": pd.DataFrame(FRAME).to_parquet,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_usual_writers(tmp_path, writer):
    cm = hm.ConfusionMatrix.from_files(twice(tmp_path, WRITERS[writer]))
    assert cm.cells() == {("a", "a"): 2, ("b", "b"): 2, ("b", "a"): 2}


def test_a_named_range_index_stays_a_column(tmp_path):
    paths = twice(tmp_path, pd.DataFrame(FRAME).rename_axis("doc").to_parquet)
    assert_read_alike(paths, groups="doc")


def test_a_bad_value_is_placed_in_its_shard(tmp_path):
    paths = twice(tmp_path, WRITERS["polars"])
    pl.DataFrame(FRAME | {"pred": ["a", "b", None]}).write_parquet(paths[1])
    with pytest.raises(hm.InputError, match="b.parquet, row 2, column 'pred'"):
        hm.ConfusionMatrix.from_files(paths)


def test_joined_files_are_refused(tmp_path):
    paths = twice(tmp_path, WRITERS["polars"])
    paths[1].write_bytes(paths[1].read_bytes() * 2)
    with pytest.raises(hm.InputError, match="joined end to end"):
        hm.ConfusionMatrix.from_files(paths)


@pytest.mark.filterwarnings("ignore::hitmiss.HitmissWarning")
@pytest.mark.parametrize("compression", ["none", "snappy"])
def test_damage_gives_an_error_or_the_same_counts(tmp_path, capfd, monkeypatch, compression):
    # As for a large file, whose footer is asked about its chunks.
    monkeypatch.setattr("hitmiss._inputs.sources.parquet._FEW_ROWS", 0)
    monkeypatch.setattr("hitmiss._inputs.sources.parquet._SEARCHED_BYTES", 64)
    table = pa.table({name: values * 20 for name, values in FRAME.items()})
    settings = {"compression": compression, "write_page_checksum": True}
    paths = twice(tmp_path, lambda path: pq.write_table(table, path, **settings))
    whole, sound = paths[1].read_bytes(), hm.ConfusionMatrix.from_files(paths)
    rng, refused = random.Random(0), 0
    for place in range(len(whole)):
        paths[1].write_bytes(whole[:place] + rng.randbytes(1) + whole[place + 1 :])
        try:
            assert hm.ConfusionMatrix.from_files(paths) == sound, place
        except hm.InputError:
            refused += 1
    assert refused > 100
    assert capfd.readouterr().err == ""
