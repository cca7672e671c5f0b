"""Inputs beside the main workloads. On none should the plain numpy or polars way be faster."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitmiss as hm
from bench import data
from bench.harness import Peer

ROWS = 10_000_000


def bincount(truth, pred, n_classes, weights=None):
    keys = truth.astype(np.int64, copy=False).ravel() * n_classes
    keys += pred.astype(np.int64, copy=False).ravel()
    return np.bincount(keys, weights, minlength=n_classes**2).reshape(n_classes, n_classes)


def same_cells(cm, cells):
    ours = cm.cells()
    return ours.keys() == cells.keys() and np.allclose(
        list(ours.values()), [cells[cell] for cell in ours]
    )


def with_numpy(count):
    """`count` gives a matrix indexed by label, or a stack of them."""

    def run():
        counts = count()
        counts = counts.sum(0) if counts.ndim > 2 else counts
        with np.errstate(invalid="ignore"):
            return counts, np.nanmean(2 * counts.diagonal() / (counts.sum(0) + counts.sum(1)))

    def agrees(cm, answer):
        counts, score = answer
        cells = {(t, p): counts[t, p] for t, p in np.argwhere(counts).tolist()}
        return same_cells(cm, cells) and np.isclose(cm.score("f1_macro"), score)

    return Peer("numpy", run, agrees)


def with_polars(truth, pred, *, keep=True, weight=None, **keys):
    """A group-by, on a frame that is built beforehand. It is spared the score."""
    frame = pl.DataFrame({"truth": truth, "pred": pred, "weight": weight, **keys})
    total = (pl.len() if weight is None else pl.sum("weight")).alias("n")

    def agrees(cm, counts):
        flat = counts.group_by("truth", "pred").agg(pl.sum("n"))
        return same_cells(cm, {(t, p): n for t, p, n in flat.iter_rows()})

    query = frame.lazy().filter(keep).group_by(*keys, "truth", "pred").agg(total)
    return Peer("polars", query.collect, agrees)


def race(table, workload, truth, pred, peers, target=1, **options):
    def count():
        cm = hm.ConfusionMatrix(truth, pred, **options)
        cm.score("f1_macro")
        return cm

    table.race(workload, count, peers, target=target)


def skewed(n_rows, n_classes):
    rare = np.random.default_rng(1).random(n_rows) < 0.01
    return [column * rare for column in data.predictions(n_rows, n_classes)]


def in_order(n_rows, n_classes):
    truth, pred = data.predictions(n_rows, n_classes)
    order = np.argsort(truth.astype(np.int16), kind="stable")
    return truth[order], pred[order]


def of_types(*dtypes):
    return lambda *size: map(np.ndarray.astype, data.predictions(*size), dtypes)


def strided(n_rows, n_classes):
    return np.stack(data.predictions(n_rows, n_classes), axis=1).T


def constant(n_rows, n_classes):
    return data.predictions(n_rows, n_classes)[0], np.broadcast_to(np.int64(3), n_rows)


def crosswise(n_rows, n_classes):
    truth, pred = (c.reshape(-1, 1000) for c in data.predictions(n_rows // 1000 * 1000, n_classes))
    return truth, np.asfortranarray(pred)


LAYOUTS = {
    "skewed": ("99% of the rows in one cell", skewed, 20),
    "sorted": ("Sorted by truth, 1,000 classes", in_order, 1000),
    "wide": ("5,000 classes", data.predictions, 5000),
    "mixed": ("uint8 against int64", of_types(np.uint8, np.int64), 20),
    "float64": ("float64 labels", of_types(np.float64, np.float64), 20),
    "float32": ("float32 against int64", of_types(np.float32, np.int64), 20),
    "float16": ("float16 labels", of_types(np.float16, np.float16), 20),
    "swapped": ("Big-endian int32", of_types(">i4", ">i4"), 20),
    "strided": ("Two columns of one 2-D array", strided, 20),
    "constant": ("A constant prediction, broadcast", constant, 20),
    "crosswise": ("C order against Fortran order", crosswise, 20),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(table, scaled, layout):
    workload, make, n_classes = LAYOUTS[layout]
    truth, pred = make(scaled(ROWS), n_classes)
    packed = (column.astype(np.int64).ravel() for column in (truth, pred))
    peers = [with_numpy(lambda: bincount(truth, pred, n_classes)), with_polars(*packed)]
    race(table, workload, truth, pred, peers)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(100_000, 1000), (1_000_000, 1000)])
def test_few_rows(table, scaled, n_rows, n_classes):
    truth, pred = data.predictions(scaled(n_rows), n_classes)
    peers = [with_numpy(lambda: bincount(truth, pred, n_classes)), with_polars(truth, pred)]
    race(table, f"Only {n_rows:,} rows, {n_classes:,} classes", truth, pred, peers, 1.5)


@pytest.mark.parametrize("n_classes", [100, 1_000_000])
def test_huge_values(table, scaled, n_classes):
    n_classes = min(n_classes, scaled(ROWS) // 10)
    values = np.random.default_rng(1).integers(2**62, size=n_classes)
    truth, pred = (values[column] for column in data.predictions(scaled(ROWS), n_classes))
    race(table, f"{n_classes:,} labels of 62 bits", truth, pred, [with_polars(truth, pred)], 1.2)


@pytest.mark.parametrize("n_classes", [20, 1000])
def test_weights(table, scaled, n_classes):
    truth, pred = data.predictions(scaled(ROWS), n_classes)
    weights = np.random.default_rng(1).random(len(truth))
    peers = [
        with_numpy(lambda: bincount(truth, pred, n_classes, weights)),
        with_polars(truth, pred, weight=weights),
    ]
    workload = f"10 million rows with weights, {n_classes:,} classes"
    race(table, workload, truth, pred, peers, 3 if n_classes < 100 else 1.5, sample_weight=weights)


@pytest.mark.parametrize(
    ("dtype", "ignored", "n_classes"),
    [("int64", -100, 20), ("uint8", 255, 20), ("int64", -100, 50_000)],
)
def test_ignore_true(table, scaled, dtype, ignored, n_classes):
    truth, pred = data.predictions(scaled(ROWS), n_classes, dtype)
    truth[np.random.default_rng(1).random(len(truth)) < 0.3] = ignored

    def masked():
        keep = truth != ignored
        return bincount(truth[keep], pred[keep], n_classes)

    peers = [with_polars(truth, pred, keep=pl.col("truth") != ignored)]
    if n_classes < 1000:
        peers.insert(0, with_numpy(masked))
    workload = f"`ignore_true={ignored}`, {dtype}, {n_classes:,} classes"
    race(table, workload, truth, pred, peers, ignore_true=ignored)


@pytest.mark.parametrize(
    ("option", "n_values", "shuffled"),
    [("slices", 10, True), ("groups", 10_000, True), ("groups", 1_000_000, False)],
)
def test_groups_and_slices(table, scaled, option, n_values, shuffled):
    truth, pred = data.predictions(scaled(ROWS), 10)
    n_values = min(n_values, len(truth) // 10)
    keys = np.arange(len(truth)) * n_values // len(truth)
    if shuffled:
        np.random.default_rng(1).shuffle(keys)

    def stacked():
        cells = (keys * 10 + truth) * 10 + pred
        return np.bincount(cells, minlength=n_values * 100).reshape(-1, 10, 10)

    peers = [with_numpy(stacked), with_polars(truth, pred, key=keys)]
    workload = f"{n_values:,} {option}, {'shuffled' if shuffled else 'in order'}, 10 classes"
    race(table, workload, truth, pred, peers, 1.5 if shuffled else 1, **{option: keys})


def test_masks_by_image(table, scaled):
    n_images = scaled(400)
    truth, pred = (c.reshape(-1, 512, 512) for c in data.masks(n_images * 512 * 512, 20))
    by_image = with_numpy(
        lambda: np.array([bincount(*pair, 20) for pair in zip(truth, pred, strict=True)])
    )
    workload = "400 masks of 512 × 512, a group for each"
    race(table, workload, truth, pred, [by_image], groups=np.arange(n_images))


@pytest.mark.parametrize("n_classes", [2, 10, 1000])
def test_scores(table, scaled, n_classes):
    rng = np.random.default_rng(0)
    scores = rng.random((scaled(5 * ROWS) // n_classes, n_classes), np.float32)
    truth = rng.integers(n_classes, size=len(scores))
    peer = with_numpy(lambda: bincount(truth, scores.argmax(1), n_classes))
    race(table, f"50 million float32 scores, {n_classes:,} a row", truth, scores, [peer])


def test_threshold(table, scaled):
    truth, _ = data.predictions(scaled(ROWS), 2)
    scores = np.random.default_rng(1).random(len(truth), np.float32)
    peer = with_numpy(lambda: bincount(truth, scores >= 0.5, 2))
    race(table, "`threshold=` on float32 scores", truth, scores, [peer], 8, threshold=0.5)


def test_nulls(table, scaled):
    truth, pred = map(pl.Series, data.predictions(scaled(ROWS), 20))
    pred = pred.scatter(np.flatnonzero(np.random.default_rng(1).random(len(pred)) < 0.1), None)
    peer = with_polars(truth, pred, keep=pl.col("pred").is_not_null())
    race(table, "A tenth of the predictions null", truth, pred, [peer], missing="drop")


def test_categoricals(table, scaled):
    codes = data.predictions(scaled(ROWS), 77)
    truth, pred = (pd.Series(pd.Categorical.from_codes(column, range(77))) for column in codes)
    by_codes = with_numpy(lambda: bincount(truth.array.codes, pred.array.codes, 77))
    race(table, "pandas categoricals, 77 classes", truth, pred, [by_codes])


def test_non_ascii_labels(table, scaled):
    names = pl.Series([f"{'分類ラベル'[: 1 + code % 5] * 3}{code}" for code in range(77)])
    truth, pred = (names.gather(codes) for codes in data.predictions(scaled(ROWS), 77))
    race(table, "Japanese labels of 10 to 47 bytes", truth, pred, [with_polars(truth, pred)])


def test_lists(table, scaled):
    truth, pred = (column.tolist() for column in data.predictions(scaled(ROWS), 1000))
    peer = with_numpy(lambda: bincount(np.array(truth), np.array(pred), 1000))
    race(table, "Python lists of int, 1,000 classes", truth, pred, [peer])


@pytest.mark.parametrize("n_classes", [10, 1000])
def test_small_updates(table, scaled, n_classes):
    n_updates = scaled(10_000)
    batches = list(
        zip(
            *(np.split(c, n_updates) for c in data.predictions(256 * n_updates, n_classes)),
            strict=True,
        )
    )

    def update():
        cm = hm.ConfusionMatrix()
        for batch in batches:
            cm.update(*batch)
        cm.score("f1_macro")
        return cm

    def add_at():
        counts = np.zeros((n_classes, n_classes), np.int64)
        for batch in batches:
            np.add.at(counts, batch, 1)
        return counts

    workload = f"10,000 updates of 256 rows, {n_classes:,} classes"
    table.race(workload, update, [with_numpy(add_at)], target=1)


def test_ten_systems(table, scaled):
    truth, _ = data.predictions(scaled(ROWS), 20)
    rng = np.random.default_rng(1)
    preds = {
        name: np.where(rng.random(len(truth)) < 0.85, truth, rng.integers(20, size=len(truth)))
        for name in "abcdefghij"
    }

    def each_pair():
        """Paired tests need the joint counts of the truth and each two systems."""
        return [
            np.bincount((truth * 20 + a) * 20 + b, minlength=20**3).reshape(20, 20, 20)
            for a, b in itertools.combinations(preds.values(), 2)
        ]

    peer = Peer(
        "numpy", each_pair, lambda ours, pairs: (ours["a"].to_numpy() == pairs[0].sum(2)).all()
    )
    table.race("Ten systems, 20 classes", lambda: hm.Comparison(truth, preds), [peer], target=1)
