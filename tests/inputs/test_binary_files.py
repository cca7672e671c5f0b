"""Parquet, Arrow, npy and xlsx files that are joined, cut, or hold more than plain columns."""

import io
import os
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import python_calamine

import hitmiss as hm
from processes import posix_only
from tables import put, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

read = hm.ConfusionMatrix.from_files

RIGHT = pa.table({"label": ["a", "b"] * 50, "pred": ["a", "b"] * 50})
WRONG = pa.table({"label": ["a", "b"] * 50, "pred": ["b", "a"] * 50})


def written(rows, kind):
    content = io.BytesIO()
    if kind == "polars parquet":
        pl.from_arrow(rows).write_parquet(content)
    elif kind == "polars file":
        pl.from_arrow(rows).write_ipc(content)
    elif kind.endswith("parquet"):
        pq.write_table(rows, content, 30, write_page_index=kind == "indexed parquet")
    else:
        new = pa.ipc.new_stream if kind == "stream" else pa.ipc.new_file
        with new(content, rows.schema) as writer:
            writer.write_table(rows, 30)
    return content.getvalue()


@pytest.mark.parametrize("last", [RIGHT, WRONG, WRONG[:10], WRONG[:0]], ids=len)
@pytest.mark.parametrize(
    "kind", ["parquet", "indexed parquet", "polars parquet", "file", "polars file"]
)
def test_joined_files_are_refused(kind, last):
    parts = [written(rows, kind) for rows in (RIGHT, last)]
    with pytest.raises(hm.InputError, match="joined end to end.*the files themselves"):
        read(put("joined", b"".join(parts)))
    assert read([put("a", parts[0]), put("b", parts[1])]).n_rows == 100 + len(last)


def test_the_mark_of_parquet_may_be_a_label():
    rows = pa.table({"label": ["PAR1PAR1"] * 900, "pred": ["PAR1PAR1"] * 900})
    pq.write_table(rows, "a.parquet", 30, compression="none", write_page_index=True)
    assert read("a.parquet").cells() == {("PAR1PAR1", "PAR1PAR1"): 900}


def test_joined_streams_are_all_read():
    parts = [written(rows, "stream") for rows in (RIGHT[:0], RIGHT, WRONG[:60])]
    cm = read(put("joined", b"".join(parts)))
    assert (cm.n_rows, cm.score("accuracy")) == (160, 100 / 160)
    with pytest.raises(hm.InputError, match="columns differ"):
        read(put("joined", parts[1] + written(WRONG.select(["pred", "label"]), "stream")))
    with pytest.raises(hm.InputError, match="cannot be read"):
        read(put("joined", parts[1] + written(WRONG, "file")))


def test_two_arrays_in_one_file_are_refused():
    parts, truth = [[0, 1], [1, 1]], put("truth.txt", "0\n1\n0\n1\n")
    with open("pred.npy", "wb") as file:
        for part in parts:
            np.save(file, part)
    with pytest.raises(hm.InputError, match="np.concatenate"):
        read("pred.npy", true_file=truth)
    np.save("pred.npy", np.concatenate(parts))
    assert read("pred.npy", true_file=truth).score("accuracy") == 0.75


CUT_WHILE_READ = """
import os, sys, hitmiss as hm
from hitmiss._inputs.sources.table import Table

decode = Table._decode
Table._decode = lambda *given: os.truncate(sys.argv[1], 200) or decode(*given)
try:
    hm.ConfusionMatrix.from_files(sys.argv[1], true=0, pred=1)
except hm.InputError:
    sys.exit(2)
"""


@posix_only
@pytest.mark.parametrize("kind", ["file", "stream", "parquet", "npy"])
def test_a_file_that_is_cut_while_it_is_read(kind):
    if kind == "npy":
        np.save("rows.npy", np.zeros((10_000, 2), int))
        os.rename("rows.npy", "rows")
    else:
        put("rows", written(pa.concat_tables([RIGHT] * 50), kind))
    assert subprocess.run([sys.executable, "-c", CUT_WHILE_READ, "rows"]).returncode == 2


@pytest.mark.parametrize("ids", [range(100), range(500, 300, -2)], ids=str)
@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_ids_that_pandas_keeps_in_the_metadata(kind, ids):
    labels = np.random.default_rng(0).integers(2, size=100)
    truth = pa.table(pd.DataFrame({"label": labels}, pd.RangeIndex(ids, name="id")))
    assert truth.column_names == ["label"]
    pred = table("pred.csv", ["id", "pred"], sorted(zip(ids, labels, strict=True), key=str))
    assert read(pred, true_file=put("truth", written(truth, kind))).score("accuracy") == 1
    with pytest.raises(hm.InputError, match="no column"):
        read(pred, true_file=put("truth", written(truth[1:], kind)), id="id")


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
@pytest.mark.parametrize("ordered", ["label", "pred"])
def test_an_ordered_categorical_keeps_its_order(kind, ordered):
    frame = pd.DataFrame({"label": ["high", "low", "mid"], "pred": ["mid", "low", "high"]})
    frame[ordered] = pd.Categorical(frame[ordered], ["low", "mid", "high"], ordered=True)
    in_memory = hm.ConfusionMatrix(frame["label"], frame["pred"])
    name = put("rows", written(pa.table(frame), kind))
    assert read(name).labels == in_memory.labels == ("low", "mid", "high")
    assert read(name, true_file=name, true="label", pred="pred").labels == in_memory.labels


@pytest.mark.parametrize("kind", ["parquet", "file"])
def test_periods_have_their_names(kind):
    months = pd.PeriodIndex(["2020-01", "2020-02", None], freq="M")
    frame = pd.DataFrame({"label": [0, 1, 1], "pred": [0, 1, 0], "month": months})
    name, expected = put("rows", written(pa.table(frame), kind)), {"2020-01", "2020-02", None}
    assert set(read(name, slices="month").by_slice()) == expected
    for slices in (months, frame["month"].astype("category"), pa.array(frame["month"])):
        assert set(hm.ConfusionMatrix([0] * 3, [0] * 3, slices=slices).by_slice()) == expected
    # Until pandas has written a period, pyarrow does not know the type.
    command = [sys.executable, "-m", "hitmiss", "report", "rows", "--slices", "month"]
    assert b"2020-01" in subprocess.check_output(command)


def test_uuids_with_no_arrow_schema():
    if not hasattr(pa, "uuid") or int(pa.__version__.split(".")[0]) < 21:
        pytest.skip("this pyarrow cannot write Parquet's UUID type")
    ids = pa.array([b"\xff" * 16, b"0123456789abcdef"], pa.uuid())
    pq.write_table(pa.table({"id": ids, "pred": [0, 1]}), "pred.parquet", store_schema=False)
    key = "id,label\n30313233-3435-3637-3839-616263646566,1\n"
    key += "ffffffff-ffff-ffff-ffff-ffffffffffff,0\n"
    assert read("pred.parquet", true_file=put("key.csv", key)).score("accuracy") == 1


@pytest.mark.parametrize(
    ("scale", "texts"),
    [(9, ["0", "0.000000001", "-0.05", "100", "-10.5"]), (-2, ["0", "-100", "1200"])],
)
def test_a_decimal_is_written_as_its_value(scale, texts):
    values = pa.array(map(Decimal, texts), pa.decimal128(30, scale))
    rows = pa.table({"label": [0] * len(texts), "pred": [0] * len(texts), "part": values})
    parts = read(put("rows", written(rows, "file")), slices="part").by_slice()
    assert set(map(str, parts)) == set(texts)


@pytest.mark.parametrize("name", ["rows.feather", "rows"])
def test_the_first_format_of_feather_is_named(name):
    with pytest.raises(hm.InputError, match="version=2"):
        read(put(name, b"FEA1" + bytes(60) + b"FEA1"))


def workbook(cell, settings=""):
    """Two rows, whose third column ends with `cell`."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["label", "old", "new"], [1, 0, 1], [1, 1, 7]]:
        book.active.append(row)
    book.save(content)
    with zipfile.ZipFile(content) as before, zipfile.ZipFile("rows.xlsx", "w") as after:
        for member in before.namelist():
            xml = before.read(member).decode().replace('<c r="C3" t="n"><v>7</v></c>', cell)
            after.writestr(member, xml.replace('fullCalcOnLoad="1"', settings))
    return "rows.xlsx"


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        ('<c r="C3"><f>A3</f><v>0</v></c>', 'fullCalcOnLoad="1"'),
        ('<c r="C3"><f>A3</f><v></v></c>', ""),
        ('<c r="C3"><f>A3</f><v/></c>', ""),
        ('<c r="C3" t="str"><f t="shared" si="0"/></c>', ""),
    ],
)
def test_a_formula_that_was_never_computed(cell, settings):
    name = workbook(cell, settings)
    with pytest.raises(hm.InputError, match="cell C3 was never computed; recalculate"):
        read(name, pred="new", missing="drop")
    assert read(name, pred="old").score("accuracy") == 0.5


def test_a_formula_that_was_computed():
    assert read(workbook('<c r="C3"><f>A3</f><v>1</v></c>'), pred="new").cells() == {(1, 1): 2}
    name = workbook('<c r="C3" t="str"><f>""</f><v></v></c>')
    assert read(name, pred="new", missing="drop").n_skipped == 1


def test_a_panic_in_the_reader_of_workbooks(monkeypatch):
    def load(_):
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    monkeypatch.setattr(python_calamine, "load_workbook", load)
    with pytest.raises(hm.InputError, match="rows.xlsx cannot be read.*write it again"):
        read(Path(workbook("")))
