"""Each way of adding up coded rows (array, log, a grid for each image), against polars."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import hitmiss as hm
from reference import predictions


def by_slice(cm):
    return {
        (value, *cell): count
        for value, part in cm.by_slice().items()
        for cell, count in part.cells().items()
    }


def grouped(weight=None, **columns):
    frame = pl.DataFrame({**columns, "weight": 1 if weight is None else weight})
    sums = frame.group_by(*columns).agg(pl.sum("weight"))
    return {row[:-1]: row[-1] for row in sums.iter_rows()}


@pytest.fixture(params=[1, 3])
def threads(request):
    before = hm.get_num_threads()
    hm.set_num_threads(request.param)
    yield
    hm.set_num_threads(before)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("n_classes", "n_slices", "in_order"), [(3, 900, False), (40, 300, True), (3000, 5, False)]
)
def test_slices(n_classes, n_slices, in_order, weighted):
    rng = np.random.default_rng(0)
    truth, pred = predictions(200_003, n_classes, "int64")
    slices = rng.integers(n_slices, size=len(truth))
    slices = np.sort(slices) if in_order else slices
    weight = rng.integers(1, 9, size=len(truth)) / 4 if weighted else None
    cm = hm.ConfusionMatrix(truth, pred, slices=slices, sample_weight=weight)
    assert by_slice(cm) == grouped(weight, slice=slices, truth=truth, pred=pred)
    assert cm.cells() == grouped(weight, truth=truth, pred=pred)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("weighted", [False, True])
def test_a_log_that_fills_up_more_than_once(weighted):
    rng = np.random.default_rng(0)
    truth = rng.integers(6000, size=3_500_000, dtype=np.int32)
    pred = truth + rng.integers(9, size=len(truth), dtype=np.int32)
    weight = rng.integers(9, size=len(truth)) / 4 if weighted else None
    cm = hm.ConfusionMatrix(truth, pred, sample_weight=weight)
    assert cm.cells() == grouped(weight, truth=truth, pred=pred)


@pytest.mark.usefixtures("threads")
def test_codes_too_wide_for_one_key():
    """Three labels and a group of 17 bits each take 68."""
    rng = np.random.default_rng(0)
    truth, a, b, groups = np.tile(rng.integers(150_000, size=(4, 120_000)), 3)
    both = hm.Comparison(truth, {"a": a, "b": b}, groups=groups)
    assert both["a"].cells() == grouped(truth=truth, pred=a)
    assert both["b"] == hm.ConfusionMatrix(truth, b, groups=groups)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_many_huge_values_some_of_them_under_a_mask(dtype):
    rng = np.random.default_rng(0)
    values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 9000, dtype)
    values[:3000] = np.arange(3000) * 70
    truth, pred = (values[codes] for codes in predictions(300_000, len(values), "int64"))
    hidden = rng.random(len(pred)) < 0.1
    cm = hm.ConfusionMatrix(truth, np.ma.array(pred, mask=hidden), missing="drop")
    assert cm.cells() == grouped(truth=truth[~hidden], pred=pred[~hidden])


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("odd_label", [3, 255, 10**9])
def test_images_with_a_group_and_a_slice_each(odd_label):
    truth, pred = (c.reshape(30, 101, 99) for c in predictions(30 * 101 * 99, 5, "int64"))
    truth[7:, 50, 50] = odd_label
    names, places = [f"image {i % 20}" for i in range(30)], np.arange(30) % 4
    cm = hm.ConfusionMatrix(truth, pred, groups=names, slices=places)
    flat = {"truth": truth.ravel(), "pred": pred.ravel()}
    assert by_slice(cm) == grouped(slice=places.repeat(101 * 99), **flat)
    each = {"groups": np.repeat(names, 101 * 99), "slices": places.repeat(101 * 99)}
    assert cm == hm.ConfusionMatrix(*flat.values(), **each)


def test_an_undeclared_label_in_an_image_is_traced_to_its_pixel():
    truth = np.zeros((3, 80, 80), np.uint8)
    truth[2, 5, 6] = 9
    with pytest.raises(hm.InputError, match=r"\[2, 5, 6\].*9 is not in labels="):
        hm.ConfusionMatrix(truth, truth, groups=[1, 2, 3], labels=[0, 1])


def test_weights_are_squared_in_every_path():
    """The spread of the weights shows only in the interval, so compare an array with a log."""
    truth, pred = predictions(40_000, 30, "int64")
    weight = np.random.default_rng(0).integers(1, 9, size=len(truth))
    logged = sum(
        hm.ConfusionMatrix(*rows, sample_weight=some)
        for *rows, some in zip(*(np.split(c, 40) for c in (truth, pred, weight)), strict=True)
    )
    whole = hm.ConfusionMatrix(truth, pred, sample_weight=weight)
    assert logged.bootstrap("accuracy", n_resamples=50) == approx(
        whole.bootstrap("accuracy", n_resamples=50)
    )
