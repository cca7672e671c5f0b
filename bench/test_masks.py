"""Folders of PNG masks, against the loop that people write, and means over groups."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import polars as pl
import pytest
from PIL import Image

import hitmiss as hm
from bench import DATA, THREADS
from bench.harness import Peer

CLASSES, REGION = 19, 24


@pytest.mark.parametrize(("n_images", "height", "width"), [(400, 360, 480), (40, 1024, 2048)])
def test_png(table, scaled, tmp_path, n_images, height, width):
    rng = np.random.default_rng(0)
    names = [f"{image}.png" for image in range(max(2, scaled(n_images)))]
    rows, columns = np.indices((height, width))
    for name in names:
        regions = rng.integers(CLASSES, size=(REGION + 2, REGION + 2), dtype=np.uint8)
        for side, shift in (("truth", 0), ("pred", 0.1)):
            bend = (1 + np.sin(columns / 40)) / 2 + shift
            pixels = regions[(rows * REGION / height + bend).astype(int), columns * REGION // width]
            (tmp_path / side).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / side / name)

    race(table, tmp_path, f"{n_images} pairs of PNG masks, {width} by {height}", height > 1000)


@pytest.mark.parametrize("size", [(480, 360), (1920, 1440)], ids=["small", "large"])
def test_camvid(table, scaled, tmp_path, size):
    """Each frame is the prediction for the next."""
    if not (frames := sorted((DATA / "masks/camvid").glob("*.png"))):
        pytest.skip("needs the public data")
    frames = frames[: max(3, scaled(len(frames)))]
    for side, own in (("truth", frames[1:]), ("pred", frames[:-1])):
        (tmp_path / side).mkdir()
        for at, frame in enumerate(own):
            Image.open(frame).resize(size, Image.NEAREST).save(tmp_path / side / f"{at}.png")
    race(table, tmp_path, f"100 pairs of CamVid masks, {size[0]} by {size[1]}", size[1] > 1000)


def race(table, folder, workload, are_large):
    names = [path.name for path in (folder / "truth").iterdir()]

    def from_files():
        cm = hm.ConfusionMatrix.from_files(folder / "pred", true_file=folder / "truth")
        cm.score("miou")
        return cm

    def count(read, name):
        truth, pred = (np.asarray(read(folder / side / name)) for side in ("truth", "pred"))
        return np.bincount((truth.astype(int) * CLASSES + pred).ravel(), minlength=CLASSES**2)

    def on_threads():
        with ThreadPoolExecutor(THREADS) as pool:
            return sum(pool.map(partial(count, partial(cv2.imread, flags=-1)), names))

    def agrees(cm, cells):
        return np.array_equal(cm.to_numpy(), cells.reshape(CLASSES, -1)[np.ix_(*[cm.labels] * 2)])

    peers = [
        Peer("Pillow", lambda: sum(count(Image.open, name) for name in names), agrees),
        Peer("OpenCV on threads", on_threads, agrees),
    ]
    table.race(workload, from_files, peers, against=["Pillow"], target=10 if are_large else 5)


def test_mean_dice(table, scaled):
    count = scaled(5000)
    across, down = np.random.default_rng(0).integers(10, 60, (2, count, 1, 1))
    rows, columns = np.indices((128, 128))
    truth, pred = ((abs(rows - down) < r) & (abs(columns - across) < 50 - r) for r in (25, 28))

    def plain():
        return np.mean(2 * (truth & pred).sum((1, 2)) / (truth.sum((1, 2)) + pred.sum((1, 2))))

    def ours():
        cm = hm.ConfusionMatrix(truth, pred, groups=np.arange(count))
        return cm.score("dice", mean_over="groups")

    table.race("Mean Dice of 5,000 masks", ours, [Peer("numpy", plain, np.isclose)], target=5)


def test_mean_auc(table, scaled):
    rng, rows = np.random.default_rng(0), scaled(3_000_000)
    user, truth = rng.integers(rows // 30, size=rows), (rng.random(rows) < 0.3).astype(int)
    frame = pl.DataFrame({"user": user, "y": truth, "s": (scores := rng.normal(truth))})
    hits = pl.col("y").sum()
    wins = (pl.col("s").rank() * pl.col("y")).sum() - hits * (hits + 1) / 2
    auc = (wins / (hits * (pl.len() - hits))).alias("auc")
    table.race(
        "Mean AUC of 100,000 users",
        lambda: hm.Probabilities(truth, scores, groups=user).score("roc_auc", mean_over="groups"),
        [
            Peer(
                "polars",
                lambda: frame.group_by("user").agg(auc)["auc"].drop_nans().mean(),
                np.isclose,
            )
        ],
        target=2,
    )
