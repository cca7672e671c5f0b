"""A damaged file, or one past a limit, gives exit status 2, its name and line, and no score."""

import gzip
import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest

from commands import run
from tables import cells, encoded, put, refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HEADER = ["label", "pred"]
RECORD = b'{"label": "a", "pred": "b"}\n'


@pytest.mark.parametrize("n_good", [3, 150_000])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("short.csv", b"a\na,b\n"),
        ("long.csv", b"a,b,c\na,b\n"),
        ("open_quote.csv", b'a,"b\na,b\n'),
        ("bad_byte.csv", b"a,\xff\na,b\n"),
        ("half_written.jsonl", b'{"label": "a", "pre'),
        ("unclosed.jsonl", b'{"label": "a", "pred": "b"\n' + RECORD),
        ("no_record.jsonl", b"Traceback\n" + RECORD),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_has_the_file_and_the_line(name, damage, n_good):
    good = RECORD * n_good if name.endswith("jsonl") else b"label,pred\n" + b"a,b\n" * (n_good - 1)
    message = refusal("report", put(name, good + damage))
    assert name in message
    assert re.search(rf"line {n_good + 1}\b", message.replace(",", ""))


@pytest.mark.parametrize("extension", ["csv.gz", "jsonl.zst", "json", "parquet", "arrow", "xlsx"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_file_that_was_cut_off(extension, kept):
    whole = encoded(extension.split("."), HEADER, [(f"a{i % 7}", f"a{i % 9}") for i in range(300)])
    name = put(f"cut.{extension}", whole[: int(len(whole) * kept)])
    assert name in refusal("report", name)


def test_cut_off_gzip_names_a_line():
    whole = gzip.compress(b"label,pred\n" + b"a,b\n" * 200_000)
    assert "line" in refusal("report", put("cut.csv.gz", whole[:-20]))


def test_an_array_that_was_cut_off_or_would_run_code():
    np.save("truth.npy", np.arange(100) % 3)
    put("cut.npy", Path("truth.npy").read_bytes()[:-8])
    np.save("pickled.npy", np.array([{}] * 100))
    for name in ("cut.npy", "pickled.npy"):
        assert name in refusal("report", name, "--true-file", "truth.npy")


@pytest.mark.parametrize("command", ["report", "count"])
def test_one_bad_shard_leaves_the_output_as_it_was(command):
    table("run/a.csv", HEADER, [("a", "a")])
    put("run/b.csv", "label,pred\na,a\nb\n")
    assert "b.csv" in refusal(command, "run", "-o", put("result", "earlier"))
    assert Path("result").read_text() == "earlier"
    assert sorted(os.listdir()) == ["result", "run"]


@pytest.mark.parametrize(
    ("name", "start"),
    [("rows.csv.gz", b"label,pred\na,b\na,"), ("rows.jsonl.gz", RECORD + b'{"label": "')],
    ids=["csv", "jsonl"],
)
def test_a_line_past_256_megabytes(name, start):
    put(name, gzip.compress(start) + gzip.compress(b"x" * 2**20) * 300)
    assert "256 MB" in refusal("report", name)


def test_json_past_2_gigabytes():
    put("rows.json", b"[" + (RECORD + b",") * 100_000)
    os.truncate("rows.json", 3 * 2**30)
    message = refusal("report", "rows.json")
    assert "2 GB" in message
    assert "JSON Lines" in message


def test_a_workbook_past_2_gigabytes_unpacked():
    book = bytearray(encoded(["xlsx"], HEADER, [("a", "a")]))
    # The sheet's entry in the zip directory: its name is at byte 46, its unpacked size at 24.
    struct.pack_into("<I", book, book.rindex(b"xl/worksheets/sheet1.xml") - 46 + 24, 3 * 2**30)
    message = refusal("report", put("rows.xlsx", book))
    assert "2 GB" in message
    assert "CSV" in message


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_json_nested_past_200_levels(name):
    def nested(depth):
        record = '{"label": "a", "pred": "b", "x": ' + "[" * depth + "]" * depth + "}"
        return put(name, record if name.endswith("jsonl") else f"[{record}]")

    assert cells(nested(190)) == {("a", "b"): 1}
    for depth in (210, 100_000):
        assert "200" in refusal("report", nested(depth))


def test_a_column_of_ids_is_refused():
    name = table("rows.csv", HEADER, [(i, i % 3) for i in range(2000)])
    assert "column of ids" in run("report", name, "--no-intervals").stderr
