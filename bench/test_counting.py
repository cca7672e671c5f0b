"""Counting: integer and string labels, small calls, memory and import time."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

from bench import THREADS, data
from bench.harness import Peer, in_new_process, peak_megabytes
from hitmiss import ConfusionMatrix

SKLEARN_SHARE = 0.05


def on_threads(kernel, truth, pred, *arguments):
    """The sum of a kernel's results on equal parts of the rows.

    numba's own pool would do, but its idle threads spin and slow whatever is timed next.
    """
    parts = zip(np.array_split(truth, THREADS), np.array_split(pred, THREADS), strict=True)
    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(lambda part: kernel(*part, *arguments), parts))


@numba.njit(nogil=True)
def numba_count(truth, pred, n_classes):
    counts = np.zeros(n_classes * n_classes, np.int64)
    for row in range(len(truth)):
        counts[np.uint64(truth[row] * n_classes + pred[row])] += 1
    return counts


@numba.njit(nogil=True)
def numba_read(truth, pred):
    total = np.uint64(0)
    for word in range(len(truth)):
        total += truth[word] ^ pred[word]
    return total


def as_words(column):
    """The same memory as 64-bit words, so that reading it costs no widening."""
    return np.frombuffer(column, np.uint64, count=column.nbytes // 8)


def same_counts(cm, counts):
    return np.array_equal(cm.to_numpy().ravel(), counts.ravel())


def race_on_integers(table, workload, truth, pred, n_classes, target):
    def bincount():
        cells = truth.astype(np.int64, copy=False) * n_classes + pred
        return np.bincount(cells, minlength=n_classes**2)

    n_few = math.ceil(len(truth) * SKLEARN_SHARE)
    few = truth[:n_few], pred[:n_few]
    peers = [
        Peer("numpy", bincount, same_counts),
        Peer("numba", lambda: on_threads(numba_count, truth, pred, n_classes), same_counts),
        Peer(
            "scikit-learn",
            lambda: metrics.confusion_matrix(*few),
            lambda _, counts: same_counts(ConfusionMatrix(*few), counts),
            share=n_few / len(truth),
        ),
    ]
    table.race(
        workload,
        lambda: ConfusionMatrix(truth, pred),
        peers,
        against=["numpy"],
        target=target,
        read_only=lambda: on_threads(numba_read, as_words(truth), as_words(pred)),
    )


INTEGERS = {
    ("int64", 10): 6,
    ("int64", 1000): 2.5,
    ("int32", 100): 8,
    ("uint8", 2): 40,
    ("bool", 2): 40,
    ("uint8", 20): 22,
}


@pytest.mark.parametrize(("dtype", "n_classes"), INTEGERS)
def test_integers(table, scaled, dtype, n_classes):
    truth, pred = data.predictions(scaled(100_000_000), n_classes, dtype)
    workload = f"100 million {dtype}, {n_classes:,} classes"
    race_on_integers(table, workload, truth, pred, n_classes, INTEGERS[dtype, n_classes])


def test_mostly_wrong(table, scaled):
    truth, _ = data.predictions(scaled(100_000_000), 20, np.uint8)
    workload = "100 million uint8, 20 classes, predicted by chance"
    race_on_integers(table, workload, truth, np.roll(truth, 1), 20, 11)


def test_masks(table, scaled):
    truth, pred = data.masks(scaled(100_000_000), 20)
    race_on_integers(table, "100 million uint8, 20 classes in runs of 200", truth, pred, 20, 35)


def test_polars_strings(table, scaled):
    names = pl.Series(data.label_names(77))
    truth, pred = (names.gather(codes) for codes in data.predictions(scaled(10_000_000), 77))
    frame = pl.DataFrame({"truth": truth, "pred": pred})
    group_by = Peer(
        "polars",
        lambda: frame.group_by("truth", "pred").len(),
        lambda cm, cells: cm.cells() == {(t, p): n for t, p, n in cells.iter_rows()},
    )
    workload = "10 million strings, 77 classes, polars Series"
    table.race(workload, lambda: ConfusionMatrix(truth, pred), [group_by], target=3)


def same_as_factorized(cm, factorized):
    (truth, true_names), (pred, pred_names) = factorized
    counts = np.bincount(truth * len(pred_names) + pred)
    return cm.cells() == {
        (true_names[cell // len(pred_names)], pred_names[cell % len(pred_names)]): counts[cell]
        for cell in np.flatnonzero(counts)
    }


@pytest.mark.parametrize("objects", ["shared", "separate"])
def test_object_strings(table, scaled, objects):
    """Indexing a list of names shares 77 objects; a parser makes a separate one for each row."""
    names = np.array(data.label_names(77), object if objects == "shared" else str)
    codes = data.predictions(scaled(10_000_000), 77)
    truth, pred = (names[column].astype(object, copy=False) for column in codes)
    table.race(
        f"10 million strings, 77 classes, numpy arrays of {objects} objects",
        lambda: ConfusionMatrix(truth, pred),
        [Peer("pandas", lambda: (pd.factorize(truth), pd.factorize(pred)), same_as_factorized)],
        target=5,
    )


def test_small_call(table):
    truth, pred = data.predictions(1000, 10)
    table.race(
        "1,000 int64, 10 classes, with macro F1",
        lambda: ConfusionMatrix(truth, pred).score("f1_macro"),
        [
            Peer(
                "scikit-learn", lambda: metrics.f1_score(truth, pred, average="macro"), math.isclose
            )
        ],
        target=100,
    )


def megabytes_to_score(n_rows, make_columns):
    setup = f"""
        import warnings
        import numpy as np, hitmiss
        from bench import data

        warnings.simplefilter("ignore", hitmiss.HitmissWarning)
        truth, pred = {make_columns}
    """
    work = f"""
        cm = hitmiss.ConfusionMatrix(truth, pred)
        assert cm.n_rows == {n_rows} and cm.score("f1_macro") > 0.8
    """
    before, peak = peak_megabytes(setup, work)
    return peak - before


def test_memory_for_many_rows(table, scaled):
    n_rows = scaled(1_000_000_000)
    columns = f"(np.resize(column, {n_rows}) for column in data.predictions(10**5, 20, np.uint8))"
    megabytes = megabytes_to_score(n_rows, columns)
    table.figure("Memory beyond the inputs, a billion uint8, 20 classes", megabytes, "MB", under=64)


@pytest.mark.parametrize("n_classes", [100, 10_000])
def test_ten_times_the_rows(table, scaled, n_classes):
    """The rows repeat, so the cells do not grow with them."""
    seconds, megabytes = [], []
    for n_rows in (scaled(30_000_000), scaled(300_000_000)):
        block = data.predictions(10**5, n_classes, np.int32)
        seconds.append(
            table.seconds(partial(ConfusionMatrix, *(np.resize(c, n_rows) for c in block)))
        )
        columns = (
            f"(np.resize(c, {n_rows}) for c in data.predictions(10**5, {n_classes}, np.int32))"
        )
        megabytes.append(megabytes_to_score(n_rows, columns))
    workload = f"300 million int32 against 30 million, {n_classes:,} classes"
    table.figure(f"{workload}: time", seconds[1] / seconds[0], "×", under=12)
    table.figure(f"{workload}: more memory", max(0, megabytes[1] - megabytes[0]), "MB")


def test_memory_for_many_classes(table, scaled):
    """In proportion to the cells, four times the classes cost four times as much; dense, 16."""
    quarter, whole = (
        megabytes_to_score(n_classes, f"np.arange({n_classes}), np.arange({n_classes})")
        for n_classes in (scaled(250_000), scaled(1_000_000))
    )
    table.figure("Memory beyond the inputs, 250,000 classes of one cell each", quarter, "MB")
    table.figure("The same, a million classes", whole, "MB")


def test_import_time(table, tmp_path):
    script = """
        import time, numpy

        start = time.perf_counter()
        import hitmiss

        print(time.perf_counter() - start)
    """
    # An installed package has compiled bytecode; the first run writes it.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path)}
    seconds = min(in_new_process(script, bytecode) for _ in range(10))
    table.figure("`import hitmiss` after `import numpy`", seconds * 1e3, "ms", under=30)
