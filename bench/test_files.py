"""Files: CSV, JSON Lines, Parquet and a join, beside polars and DuckDB, and their memory."""

import filecmp
import gzip
import math
import os
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import hitmiss as hm
from bench import THREADS, data
from bench.harness import Peer, peak_megabytes
from hitmiss._cli import main

N_CLASSES = 60
MEMORY_LIMIT = 250


def rows(n_rows):
    """Columns id, label, pred and score."""
    names = pl.Series(data.label_names(N_CLASSES))
    truth, pred = data.predictions(n_rows, N_CLASSES, np.uint8)
    scores = np.random.default_rng(1).integers(10_000, size=n_rows, dtype=np.int16)
    return pl.LazyFrame({"label": truth, "pred": pred, "score": scores}).select(
        pl.int_range(pl.len()).alias("id"),
        *(pl.lit(names).gather(pl.col(name)).alias(name) for name in ("label", "pred")),
        (pl.col("score") / 10_000).round(4),
    )


@pytest.fixture(scope="module")
def folder():
    # Not tmp_path, which pytest keeps after the run: these files take gigabytes.
    with tempfile.TemporaryDirectory(prefix="hitmiss-bench-") as name:
        yield Path(name)


def flushed(path):
    """The path, once the disk has its bytes, so that writing does not slow what is timed."""
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())
    return path


@pytest.fixture(scope="module")
def csv_file(folder, scaled):
    rows(scaled(30_000_000)).sink_csv(folder / "rows.csv")
    return flushed(folder / "rows.csv")


@pytest.fixture(scope="module")
def parquet_file(folder, scaled):
    rows(scaled(30_000_000)).sink_parquet(folder / "rows.parquet")
    return flushed(folder / "rows.parquet")


@pytest.fixture(scope="module")
def gzip_file(folder, scaled):
    text = rows(scaled(5_000_000)).collect().write_csv().encode()
    (folder / "rows.csv.gz").write_bytes(gzip.compress(text, compresslevel=4))
    return flushed(folder / "rows.csv.gz")


@pytest.fixture(scope="module")
def joined_files(folder, scaled):
    """The truth, the predictions in the same order, and the predictions shuffled."""
    frame = rows(scaled(10_000_000)).collect()
    preds = frame.drop("label")
    parts = {
        "truth.csv": frame.select("id", "label"),
        "ordered.csv": preds,
        "shuffled.csv": preds.sample(fraction=1, shuffle=True, seed=0),
    }
    for name, part in parts.items():
        part.write_csv(folder / name)
    return [flushed(folder / name) for name in parts]


def size(*paths):
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def peers(scan, source):
    """polars on a lazy frame, and DuckDB on what follows FROM."""

    def with_polars():
        return scan().group_by("label", "pred").len().collect(engine="streaming").rows()

    def with_duckdb():
        return database.sql(f"SELECT label, pred, count(*) FROM {source} GROUP BY ALL").fetchall()

    def agrees(cm, counts):
        return cm.cells() == {(true, pred): n for true, pred, n in counts}

    database = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
    database.sql("SET enable_progress_bar = false")
    return [Peer("polars", with_polars, agrees), Peer("DuckDB", with_duckdb, agrees)]


def race(table, workload, path, scan, target):
    table.race(
        f"{workload}, {size(path)}",
        lambda: hm.ConfusionMatrix.from_files(path),
        peers(lambda: scan(path), f"'{path}'"),
        target=target,
    )


def test_csv(table, scaled, csv_file):
    race(table, f"CSV, {scaled(30_000_000):,} rows", csv_file, pl.scan_csv, 3.5)


def test_json_lines(table, scaled, folder):
    n_rows, path = scaled(10_000_000), folder / "rows.jsonl"
    rows(n_rows).sink_ndjson(path)
    race(table, f"JSON Lines, {n_rows:,} rows", flushed(path), pl.scan_ndjson, 2)
    path.unlink()


def test_parquet(table, scaled, parquet_file):
    race(table, f"Parquet, {scaled(30_000_000):,} rows", parquet_file, pl.scan_parquet, 1.5)


def test_join(table, scaled, joined_files):
    truth, _, preds = joined_files
    table.race(
        f"Two CSVs of {scaled(10_000_000):,} rows, joined by shuffled ids",
        lambda: hm.ConfusionMatrix.from_files(preds, true_file=truth),
        peers(
            lambda: pl.scan_csv(preds).join(pl.scan_csv(truth), on="id"),
            f"'{preds}' AS p JOIN '{truth}' AS t USING (id)",
        ),
        target=1,
    )


def test_quoted_text(table, scaled, folder):
    text = 'He said, "it is a long, long review",\nand went on. ' * 20
    frame = rows(scaled(500_000)).select("id", pl.lit(text).alias("text"), "label", "pred")
    frame.sink_csv(path := folder / "quoted.csv")
    target = 1.5 if hm.build_info()["simd"] == "avx512" else 1
    race(table, "CSV with 1 kB of quoted text a row", flushed(path), pl.scan_csv, target)
    path.unlink()


def test_non_ascii(table, scaled, folder):
    frame = rows(scaled(5_000_000)).with_columns(
        pl.col("label", "pred").str.replace("card|refund|transfer", "カードの払い戻し"),
        text=pl.lit("配送が早くて助かりました。 정말 좋아요"),
    )
    frame.sink_csv(path := folder / "non-ascii.csv")
    race(table, "CSV of Japanese and Korean", flushed(path), pl.scan_csv, 1)
    path.unlink()


def test_gzip(table, gzip_file):
    race(table, "gzip, 5,000,000 rows", gzip_file, pl.scan_csv, 1)


@pytest.mark.parametrize(
    ("suffix", "write", "scan"),
    [
        ("csv", pl.DataFrame.write_csv, pl.scan_csv),
        ("jsonl", pl.DataFrame.write_ndjson, pl.scan_ndjson),
        ("parquet", pl.DataFrame.write_parquet, pl.scan_parquet),
    ],
    ids=["csv", "jsonl", "parquet"],
)
def test_shards(table, scaled, folder, suffix, write, scan):
    for number, part in enumerate(rows(400 * scaled(2500)).collect().iter_slices(scaled(2500))):
        write(part, folder / f"shard-{number:03}.{suffix}")
    pattern = str(folder / f"shard-*.{suffix}")
    table.race(
        f"400 `.{suffix}` shards of 2,500 rows",
        lambda: hm.ConfusionMatrix.from_files(pattern),
        peers(lambda: scan(pattern), f"'{pattern}'"),
        target=1,
    )


def test_ten_times_the_rows(table, scaled, folder, csv_file):
    rows(scaled(3_000_000)).sink_csv(tenth := folder / "tenth.csv")
    small, large = (
        table.seconds(partial(hm.ConfusionMatrix.from_files, path))
        for path in (flushed(tenth), csv_file)
    )
    table.figure("Time for ten times the rows: CSV", large / small, "×", under=12)
    memory(table, f"CSV, {size(tenth)}", scaled(3_000_000), tenth)


def memory(table, workload, n_rows, path, setup="", **options):
    """Records the peak of a whole process that counts `path`, once it has seen every row."""
    work = f"assert hm.ConfusionMatrix.from_files({str(path)!r}, **{options}).n_rows == {n_rows}"
    _, peak = peak_megabytes(f"import hitmiss as hm\n{setup}", work)
    table.figure(f"Peak memory of the process: {workload}", peak, "MB", under=MEMORY_LIMIT)


def test_errors(table, scaled, csv_file, folder):
    ours, theirs = folder / "errors.csv", folder / "filtered.csv"
    command = ["errors", str(csv_file), "-o", str(ours), "--no-progress"]

    def with_polars():
        numbered = pl.scan_csv(csv_file).with_row_index("row", 1)
        numbered.filter(pl.col("label") != pl.col("pred")).drop("score").sink_csv(theirs)
        flushed(theirs)

    table.race(
        f"`hitmiss errors` on a CSV of {scaled(30_000_000):,} rows, to a file",
        lambda: main(command, standalone_mode=False),
        [Peer("polars", with_polars, lambda *_: filecmp.cmp(ours, theirs, shallow=False))],
        target=1.5,
    )
    work = f"main({command!r}, standalone_mode=False)"
    _, peak = peak_megabytes("from hitmiss._cli import main", work)
    table.figure("Peak memory of `hitmiss errors` on that file", peak, "MB", under=MEMORY_LIMIT)


def test_memory_csv(table, scaled, csv_file):
    memory(table, f"CSV, {size(csv_file)}", scaled(30_000_000), csv_file)


def test_memory_gzip(table, scaled, gzip_file):
    memory(table, "gzip, 5,000,000 rows", scaled(5_000_000), gzip_file)


def test_memory_pipe(table, scaled, folder):
    n_rows, block = scaled(1_000_000), folder / "block.csv"
    rows(n_rows).sink_csv(block, include_header=False)
    repeats = math.ceil(scaled(10**10) / block.stat().st_size)
    command = ["cat", str(folder / "header.csv"), *[str(block)] * repeats]
    (folder / "header.csv").write_text("id,label,pred,score\n")
    setup = (
        "import os, subprocess\n"
        f"writer = subprocess.Popen({command}, stdout=subprocess.PIPE)\n"
        "os.dup2(writer.stdout.fileno(), 0)"
    )
    memory(
        table, f"{size(*[block] * repeats)} through a pipe", n_rows * repeats, "-", setup, id=False
    )


def test_memory_parquet(table, scaled, parquet_file):
    n_rows = scaled(30_000_000)
    memory(table, f"Parquet, {n_rows:,} rows", n_rows, parquet_file)


def test_memory_join(table, scaled, joined_files):
    n_rows, (truth, preds, _) = scaled(10_000_000), joined_files
    workload = f"two CSVs of {n_rows:,} rows, joined by ids in the same order"
    memory(table, workload, n_rows, preds, true_file=str(truth))
