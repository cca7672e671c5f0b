"""Finding shards, reading pipes, and the formats that come through Python."""

import collections
import datetime
import decimal
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitmiss as hm
from hitmiss._inputs.options import Dialect
from hitmiss._inputs.sources import parquet, progress, workbook
from hitmiss._inputs.sources.options import read_options
from hitmiss._inputs.sources.paths import find_shards
from processes import posix_only

read = hm.ConfusionMatrix.from_files

RANDOM = np.random.default_rng(0)
TRUTH, PRED = (RANDOM.choice(["cat", "dog", "고양이"], 1000).tolist() for _ in range(2))
CELLS = collections.Counter(zip(TRUTH, PRED, strict=True))
TABLE = pa.table({"text": ["x"] * 1000, "label": TRUTH, "pred": PRED})


def save(table, path, kind="parquet"):
    if kind == "parquet":
        pq.write_table(table, path, row_group_size=300)
    else:
        options = pa.ipc.IpcWriteOptions(compression="zstd" if kind == "zstd" else None)
        new = pa.ipc.new_stream if kind == "stream" else pa.ipc.new_file
        with new(str(path), table.schema, options=options) as writer:
            writer.write_table(table, 300)
    return path


@pytest.fixture(params=["parquet", "file", "stream", "zstd"])
def saved(request, tmp_path):
    return lambda columns: save(pa.table(columns), tmp_path / "table", request.param)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("a")


def found(paths, input_format=None):
    return [os.path.basename(shard.name) for shard in find_shards(paths, input_format)]


def test_folders_and_globs_give_data_files_in_natural_order(tmp_path):
    parts = ["part-2.csv", "part-10.csv", "z/part-1.csv"]
    touch(tmp_path, *parts, "_SUCCESS", ".x.crc", "README.md", "LICENSE", "SHA256SUMS", ".git/a")
    for paths in (tmp_path, tmp_path / "*", tmp_path / "**", set(tmp_path.rglob("*.csv"))):
        assert found(paths) == ["part-2.csv", "part-10.csv", "part-1.csv"]
    assert found([tmp_path / parts[1], tmp_path / parts[0]]) == ["part-10.csv", "part-2.csv"]


def test_a_format_picks_its_files_from_a_folder(tmp_path):
    touch(tmp_path, "config.json", "a.csv.gz", "b.csv")
    assert found(tmp_path, "csv") == ["a.csv.gz", "b.csv"]


def test_an_existing_name_wins_over_a_glob(tmp_path):
    touch(tmp_path, "a[1].csv", "a1.csv")
    [shard] = find_shards(tmp_path / "a[1].csv")
    assert (os.path.basename(shard.name), shard.size) == ("a[1].csv", 1)


def test_bad_paths_are_refused(tmp_path):
    touch(tmp_path, "a.csv", "empty/README")
    for paths, message in [
        ([], "empty"),
        (3, "not int"),
        (["-", "-"], "twice"),
        ([tmp_path, tmp_path / "empty/../a.csv"], "twice"),
        (tmp_path / "empty", "no data files"),
        (tmp_path / "*.tsv", "matches"),
        ("s3://bucket/a.csv", "not a local file"),
    ]:
        with pytest.raises(hm.InputError, match=message):
            find_shards(paths)
    with pytest.raises(FileNotFoundError):
        find_shards(tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("option", "value"),
    [("input_format", "xml"), ("delimiter", ""), ("header", 0), ("skip_rows", -1), ("encoding", 8)],
)
def test_bad_options_are_named(option, value):
    with pytest.raises(hm.InputError, match=f"{option}="):
        read_options(Dialect(**{option: value}))


@posix_only
@pytest.mark.parametrize("kind", ["csv", "parquet", "stream"])
def test_a_named_pipe_is_read(tmp_path, kind):
    if kind == "csv":
        rows = "".join(f"{t},{p}\n" for t, p in zip(TRUTH, PRED, strict=True))
        data = ("label,pred\n" + rows * 200).encode()
    else:
        data = save(pa.concat_tables([TABLE] * 200), tmp_path / "table", kind).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True).start()
    assert read(tmp_path / "pipe").cells() == {cell: 200 * n for cell, n in CELLS.items()}


@posix_only
@pytest.mark.parametrize("rows", [0, 1_000_000, 1_070_000])
def test_ctrl_c_stops_the_wait_for_a_silent_pipe(rows):
    script = "import hitmiss as hm; print(flush=True); hm.ConfusionMatrix.from_files('-')"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    script = "import signal; signal.signal(2, signal.default_int_handler); " + script
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        child.stdout.readline()
        child.stdin.write(b"label,pred\n" + b"a,b\n" * rows)
        child.stdin.flush()
        time.sleep(0.2)
        child.send_signal(signal.SIGINT)
        child.wait(30)
        assert b"KeyboardInterrupt" in child.stderr.read()


def test_the_bar_is_drawn_only_for_slow_work(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    touch(tmp_path, "a.csv")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 600)
    with progress.progress_bar(find_shards(tmp_path), True):
        pass
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.progress_bar(find_shards(tmp_path), True):
        time.sleep(0.2)
    assert "0/1 bytes" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary("int8", "string")])
def test_arrow_labels(saved, kind):
    assert read(saved({"label": pa.array(TRUTH, kind), "pred": PRED})).cells() == CELLS


def test_a_large_row_group_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 0)
    monkeypatch.setattr(parquet, "_STREAMED_BYTES", 500)
    assert read(save(TABLE, tmp_path / "a.parquet")).cells() == CELLS


def test_struct_fields_have_dotted_names(saved):
    out = [{"tokens": [1], "best": {"class": pred}} for pred in PRED]
    assert read(saved({"out": out, "label": TRUTH}), pred="out.best.class").cells() == CELLS


def test_a_null_is_reported_with_its_row(saved):
    path = saved({"label": TRUTH, "out": [{"a": "cat"}] * 700 + [None] * 300})
    with pytest.raises(hm.InputError, match="row 700"):
        read(path, pred="out.a")


@pytest.mark.parametrize("kind", [pa.list_(pa.float64()), pa.list_(pa.float32(), 3)])
def test_lists_of_floats_are_scores(saved, kind):
    truth, scores = np.arange(1000) % 3, np.random.default_rng(1).random((1000, 3))
    path = saved({"label": truth, "pred": pa.array(scores.tolist(), kind)})
    assert read(path).cells() == collections.Counter(zip(truth, scores.argmax(1), strict=True))


def test_null_scores_are_missing(saved):
    path = saved({"label": [1, 1, 1, 0], "pred": [[0.1, 0.9], None, [None, 0.5], [0.2, 0.7]]})
    assert read(path, missing="drop").cells() == {(1, 1): 1, (0, 1): 1}


@pytest.mark.parametrize(
    ("pred", "message"),
    [([[1], [2]], "multilabel"), ([["a"], []], "multilabel"), ([[0.5], [0.1, 0.9]], "1 and 2")],
)
def test_other_lists_are_refused(saved, pred, message):
    with pytest.raises(hm.InputError, match=message):
        read(saved({"label": [0, 1], "pred": pred}))


@pytest.mark.parametrize("value", [datetime.date(2024, 2, 29), decimal.Decimal("2.25")])
def test_dates_and_decimals_are_text(saved, value):
    path = saved({"label": [value], "pred": [str(value)]})
    assert read(path).cells() == {(str(value), str(value)): 1}


def test_a_cut_off_file_is_named(saved):
    path = saved(TABLE)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(hm.InputError, match="table cannot be read"):
        read(path)


def test_ctrl_c_inside_pyarrow_stays_ctrl_c(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(parquet.Parquet, "convert", interrupt)
    with pytest.raises(KeyboardInterrupt):
        read(save(TABLE, tmp_path / "a.parquet"))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    path = save(TABLE, tmp_path / "a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install 'hitmiss\[parquet\]'") as caught:
        read(path)
    assert isinstance(caught.value, hm.InputError)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["u1", ">i4", "<U2", ">U2", "S2"])
def test_npy_columns(tmp_path, dtype, order):
    np.save(tmp_path / "a.npy", np.array([[1, 7, 2], [3, 7, 3], [1, 7, 2]], dtype, order=order))
    assert read(tmp_path / "a.npy", true=0, pred=2).cells() == {(1, 2): 2, (3, 3): 1}


def test_a_structured_array_has_named_columns(tmp_path):
    rows = np.zeros(400_000, [("label", "i1"), ("pred", ">f4", 3)])
    rows["label"], rows["pred"] = 1, np.random.default_rng(1).random((len(rows), 3))
    np.save(tmp_path / "a.npy", rows)
    expected = {(1, j): n for j, n in enumerate(np.bincount(rows["pred"].argmax(1)))}
    assert read(tmp_path / "a.npy").cells() == expected


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array(["a", None]), "pickled"),
        (np.zeros((2, 2, 2)), "reshape"),
        (np.array(1), "shape"),
        (np.zeros(2, complex), "complex"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(hm.InputError, match=message):
        read(tmp_path / "a.npy", true=0, pred=0)


def test_pickles_and_archives_are_refused(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(TRUTH))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "label,pred")
    for name, message in [("a.pkl", "a pickle"), ("a.zip", "unpack it")]:
        with pytest.raises(hm.InputError, match=message):
            read(tmp_path / name)


def sheet(path, rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.create_sheet("empty")
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


def test_a_workbook_reads_as_its_csv(tmp_path):
    rows = [["label", "pred"], [1, "1"], [], ['a,"b', "#N/A"]]
    assert read(sheet(tmp_path, rows)).cells() == {("1", "1"): 1, ('a,"b', "#N/A"): 1}


def test_lines_are_the_rows_of_the_sheet(tmp_path):
    with pytest.raises(hm.InputError, match="line 5"):
        read(sheet(tmp_path, [[], ["label", "pred"], ["a", "a"], [], ["b", None]]))


def test_a_workbook_past_the_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(hm.InputError, match="stray cells"):
        read(sheet(tmp_path, [["label", "pred"]], XFD1048576="x"))
    monkeypatch.setattr(workbook, "_MOST_BYTES", 100)
    with pytest.raises(hm.InputError, match="2 GB unpacked; save it as CSV"):
        read(sheet(tmp_path, [["label", "pred"]]))
