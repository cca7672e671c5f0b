"""The search for slices, where a row is an image."""

import itertools

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from searches import first


def test_of_masks_a_row_is_an_image(tmp_path):
    rng = np.random.default_rng(9)
    for image in range(120):
        truth = rng.random((12, 12)) < 0.5
        flips = rng.random(truth.shape) < (0.3 if image < 25 else 0.05)
        for side, mask in (("truth", truth), ("pred", truth ^ flips)):
            (folder := tmp_path / side / f"site={'ab'[image >= 25]}").mkdir(0o777, True, True)
            np.save(folder / f"{image}.npy", mask)
    conditions, finding = first(tmp_path / "pred", true_file=tmp_path / "truth")
    assert (conditions, finding["n_rows"]) == ([("site", "==", "a")], 25)


def test_masks_take_the_words_of_their_names_as_text(tmp_path):
    for image, side in itertools.product(range(120), ("truth", "pred")):
        (folder := tmp_path / side).mkdir(exist_ok=True)
        mask = np.eye(4, k=int(image < 24 and side == "pred"), dtype=bool)
        np.save(folder / f"{'night' if image < 24 else 'day'} {image}.npy", mask)
    files = {"data": tmp_path / "pred", "true_file": tmp_path / "truth"}
    found = hm.find_slices(**files, text="image").to_dict()["findings"]
    assert [{"column": "image", "op": "has", "value": "night"}] in [f["conditions"] for f in found]
    with pytest.raises(hm.InputError, match="review"):
        hm.find_slices(**files, text="review")


def test_a_blob_on_an_empty_image_is_broken(tmp_path):
    for image, side in itertools.product(range(90), ("truth", "new", "old")):
        mask = np.eye(4, dtype=bool) & (image >= 30 or side == "new")
        mask[0, 1] = image >= 30 and side == "old"
        (folder := tmp_path / side / f"site={'ab'[image >= 30]}").mkdir(0o777, True, True)
        np.save(folder / f"{image}.npy", mask)
    files = {name: tmp_path / name for name in ("new", "old")}
    conditions, finding = first(files, true_file=tmp_path / "truth")
    assert (conditions, finding["broken"]) == ([("site", "==", "a")], 30)
    both = hm.Comparison.from_files(files, true_file=tmp_path / "truth")
    text = str(both.report(mean_over="groups"))
    assert "'old': The mean of dice leaves out 30 groups" in text
    assert "fixed 120 pixels and broke 60. Whatever the metric, this counts pixels right" in text


def test_pos_label_picks_the_class_that_masks_are_scored_by(tmp_path):
    # Two wrong pixels are much of site a's object, and much of site b's background.
    for image in range(150):
        truth = np.arange(100).reshape(10, 10) < (4 if image < 25 else 96 if image < 50 else 50)
        pred = truth.copy()
        pred[0, 0], pred[-1, -1] = False, True
        for side, mask in (("truth", truth), ("pred", pred)):
            (folder := tmp_path / side / f"site={'abc'[min(image // 25, 2)]}").mkdir(
                0o777, True, True
            )
            np.save(folder / f"{image}.npy", mask.astype(np.uint8))
    options = {"true_file": tmp_path / "truth", "columns": "site"}
    assert first(tmp_path / "pred", **options)[0] == [("site", "==", "a")]
    assert first(tmp_path / "pred", pos_label=0, **options)[0] == [("site", "==", "b")]
    with pytest.raises(hm.InputError, match="no bearing"):
        hm.find_slices(pd.DataFrame({"label": [0, 1], "pred": [0, 0]}), pos_label=0)
    del options["columns"]
    worst = [next(hm.find_errors(tmp_path / "pred", pos_label=c, **options)) for c in (1, 0)]
    assert [own["image"][:6] for own in worst] == ["site=a", "site=b"]
    notes = hm.find_slices(tmp_path / "pred", **options).to_dict()["notes"]
    assert not any("losses" in note for note in notes)
    with pytest.raises(hm.InputError, match="no bearing"):
        next(hm.find_errors(pd.DataFrame({"label": [0, 1], "pred": [0, 0]}), pos_label=0))
