"""Which files of a folder or a glob are read, and partition folders as columns."""

import json
import warnings
from pathlib import Path

import pandas as pd
import pytest

import hitmiss as hm

read = hm.ConfusionMatrix.from_files

DATA = [
    "part-0.csv",
    "notice.csv",
    "license-plate.csv",
    "readme-tasks.csv",
    "checksum.csv",
    "license/part.csv",
    "ext=a.md/part.csv",
    "_col=1/part.csv",
]
QUIET = [
    "_SUCCESS",
    "_temporary/0/part.csv",
    "_tmp.part.csv",
    "_spark_metadata/0",
    "_committed_123",
    ".part-0.csv.crc",
    "__MACOSX/part.csv",
    "~$book.csv",
    ".DS_Store",
    ".ipynb_checkpoints/part-checkpoint.csv",
    "README.md",
    "LICENSE.txt",
    "NOTICE",
    "SHA256SUMS",
]
STATED = ["_part1.csv", "part-1.csv._COPYING_", "_old/part.csv"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def put(tmp_path):
    def write(name, text="label,pred\na,a\n"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return name

    return write


def read_and_warnings(*args, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return read(*args, **options), [str(warning.message) for warning in caught]


@pytest.mark.parametrize("source", ["out", "out/", "out/*", "out/**", "out/**/*", "o*t", "*/"])
def test_every_file_is_counted_or_refused_or_a_marker(put, source):
    for name in DATA + QUIET:
        put(f"out/{name}", f"label,pred\n{name},{name}\n")
    put("out/empty.csv", "")
    matrix, said = read_and_warnings(source)
    assert matrix.cells() == {(name, name): 1 for name in DATA}
    assert [message.split()[0] for message in said] == ["out/empty.csv"]
    for name in STATED:
        put(f"out/{name}", f"label,pred\n{name},{name}\n")
        with pytest.raises(hm.InputError, match="is named as hidden or unfinished"):
            read(source)
        Path("out", name.split("/")[0]).rename(name.replace("/", "-").strip("._") + ".moved")


def test_a_glob_does_not_reach_into_skipped_folders(put):
    put("out/_temporary/0/part.csv")
    with pytest.raises(hm.InputError, match="no file"):
        read("out/**/*.csv")
    put("out/a/part.csv")
    assert read("out/**/*.csv").n_rows == 1


def test_a_skipped_name_is_read_when_it_is_asked_for(put):
    for name in ("out/_a.csv", "out/b.csv", "runs/x/_eval/c.csv", "_top/d.csv"):
        put(name)
    put("out/_SUCCESS", "")
    for source, rows in [(["out", "out/_a.csv"], 2), ("out/_*", 1), ("runs/*/_eval/*", 1)]:
        assert read_and_warnings(source)[1] == []
        assert read(source).n_rows == rows
    assert read("_top").n_rows == read("_top/*.csv").n_rows == 1


def test_a_folder_of_hidden_files_says_so(put):
    put("out/_a.csv")
    with pytest.raises(hm.InputError, match=r"_a\.csv is named as hidden"):
        read("out")


def test_a_file_of_another_format_is_stated(put):
    put("out/a.csv")
    put("out/b.jsonl", '{"label": "a", "pred": "b"}\n')
    with pytest.warns(hm.HitmissWarning, match=r"b\.jsonl was left out.*leave out input_format="):
        assert read("out", input_format="csv").n_rows == 1
    assert read("out").n_rows == 2


@pytest.mark.parametrize(
    ("kind", "mark"),
    [
        ("Delta", "_delta_log/00000000000000000000.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Iceberg", "metadata/00001-9441e604-b3c2-498a-a45a-6320e8ab9006.metadata.json"),
    ],
)
def test_a_table_that_keeps_deleted_files_is_refused(put, kind, mark):
    put(f"lake/t/{mark}", "{}")
    file = put("lake/t/data/k=1/part.csv")
    for source in ("lake", "lake/t", "lake/t/data/k=1", "lake/**/*.csv", "lake/t/data/*/*.csv"):
        with pytest.raises(hm.InputError, match=f"{kind} table"):
            read(source)
    assert read(file).n_rows == 1


def test_a_partitioned_truth_is_not_mistaken_for_another_column(tmp_path):
    frame = pd.DataFrame({"label": [0, 1] * 4, "pred": [0, 1] * 4, "fold": [0, 0, 1, 1] * 2})
    frame.to_parquet("out", partition_cols=["label"])
    for source in ("out", "out/*/*.parquet", list(tmp_path.rglob("*.parquet"))):
        assert read(source).cells() == {(0, 0): 4, (1, 1): 4}
    frame[["label", "pred"]].to_parquet("bare", partition_cols=["label"])
    assert read("bare").score("accuracy") == 1
    both = hm.Comparison.from_files({"new": "bare", "old": "out"})
    assert both["new"].score("accuracy") == 1


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "feather", "xlsx"])
def test_partitions_are_columns_in_every_format(tmp_path, suffix):
    write = {
        "csv": lambda frame, path: frame.to_csv(path, index=False),
        "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
        "parquet": pd.DataFrame.to_parquet,
        "feather": pd.DataFrame.to_feather,
        "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    }[suffix]
    for value, pred in [("en", "a"), ("pt%2FBR+%C3%A9", "b")]:
        folder = tmp_path / "out" / f"lang={value}" / "w=2"
        folder.mkdir(parents=True)
        write(pd.DataFrame({"label": ["a", "a"], "pred": ["a", pred]}), folder / f"p.{suffix}")
    slices = read("out", slices="lang", sample_weight="w").by_slice()
    assert {name: part.cells() for name, part in slices.items()} == {
        "en": {("a", "a"): 4},
        "pt/BR+é": {("a", "a"): 2, ("a", "b"): 2},
    }


def test_a_partition_may_be_missing(put):
    for folder in ("label=a/", "label=__HIVE_DEFAULT_PARTITION__/", ""):
        put(f"out/{folder}part.csv", "pred\na\n")
    matrix = read("out", missing="drop")
    assert (matrix.n_rows, matrix.n_skipped) == (1, 2)


def test_a_stored_column_wins(put):
    put("same/label=x/part.csv")
    put("usual/target=x/part.csv")
    put("left/lang=x/part.csv", "answer,pred\na,a\n")
    for source in ("same", "usual"):
        assert read(source).cells() == {("a", "a"): 1}
    with pytest.raises(hm.InputError, match="'lang' could too"):
        read("left")
    assert read("left", true="answer").cells() == {("a", "a"): 1}


def test_only_folders_from_the_source_down_count(put):
    file = put("lang=en/fold=1/part.csv")
    for source in ("lang=en", "lang=*/*/*.csv"):
        assert list(read(source, slices="lang").by_slice()) == ["en"]
    for source in (file, "lang=en/fold=1", "lang=en/*/*.csv"):
        with pytest.raises(hm.InputError, match="no column 'lang'"):
            read(source, slices="lang")


@pytest.mark.parametrize("header", ["", "answer\n"])
@pytest.mark.parametrize("source", ["runs", "runs/lr=0.1", "runs/*/pred.txt"])
def test_a_file_of_one_column_still_needs_no_help(put, source, header):
    put("runs/lr=0.1/pred.txt", header + "0\n1\n2\n")
    put("key/target=x/gold.txt", "0\n1\n1\n")
    options = {"true_file": "key"}
    if header:
        options = {"true_file": put("gold.csv", "label\n0\n1\n1\n"), "header": True}
    assert read(source, **options).score("accuracy") == 2 / 3
    assert list(read(source, slices="lr", **options).by_slice()) == ["0.1"]


def test_positions_count_only_stored_columns(put):
    put("out/k=1/a.csv", "x,0,0\ny,1,0\n")
    put("out/k=2/a.csv", "z,1,1\n")
    put("named/k=1/a.jsonl", json.dumps({"a": 0, "b": 1}))
    assert read("out", true=-2, pred=-1).score("accuracy") == 2 / 3
    assert read("out", true=-2, pred=-1, slices="k").by_slice()[2].cells() == {(1, 1): 1}
    assert read("named", true=-2, pred=-1).cells() == {(0, 1): 1}


def test_partitions_reach_joins_and_dask(put):
    put("key/label=a/p.csv", "id\n2\n3\n")
    put("key/label=b/p.csv", "id\n1\n")
    preds = put("preds.csv", "id,pred\n1,b\n2,a\n3,b\n")
    assert read(preds, true_file="key").score("accuracy") == 2 / 3
    pytest.importorskip("dask")
    from hitmiss.dask import count_files

    put("out/label=a/pred=b/p.csv", "id\n1\n2\n")
    assert count_files("out").cells() == {("a", "b"): 2}
