"""The search for the slices in which one system is worse than another."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import hitmiss as hm
from hitmiss._cli import main
from searches import first, planted, predicted, table


def test_a_regression_is_found_in_a_better_system():
    rng, frame = table(2)
    frame["new"] = predicted(rng, frame, np.where(frame.c == "z", 0.35, 0.05))
    frame["old"] = predicted(rng, frame, 0.2)
    conditions, finding = first(frame, pred=["new", "old"])
    inside = frame[frame.c == "z"]
    assert conditions == [("c", "==", "z")]
    assert finding["broken"] == ((inside.new != inside.label) & (inside.old == inside.label)).sum()


@pytest.mark.parametrize("groups", [None, "doc"])
@pytest.mark.parametrize("n_fixed", [0, 4])
def test_a_regression_is_found_though_hardly_anything_was_fixed(n_fixed, groups):
    rng, frame = table(13, 900)
    frame["new"] = predicted(rng, frame, np.where(frame.c == "z", 0.35, 0))
    frame["old"] = frame.label ^ ((frame.index < n_fixed) & (frame.new == frame.label))
    conditions, finding = first(
        frame.assign(doc=frame.index // 3), pred=["new", "old"], groups=groups
    )
    assert (conditions, finding["broken"]) == ([("c", "==", "z")], (frame.new != frame.label).sum())


def test_a_system_that_is_worse_everywhere_alike_seldom_gives_a_finding():
    reports = []
    for seed in range(60):
        rng, frame = table(seed, 600)
        frame = frame.assign(new=predicted(rng, frame, 0.2), old=predicted(rng, frame, 0.01))
        reports.append(str(hm.find_slices(frame, pred=["new", "old"])))
    assert sum("A slice of 60 rows would show if" in report for report in reports) >= 57


@pytest.mark.parametrize("broken", [600, 601, 700])
def test_the_slice_that_lost_more_is_found_and_not_the_one_that_broke_more(broken):
    kinds = {"z": (250, 170, 580), "rest": (broken, 0, 4000 - broken)}
    changes = [(0, 1), (1, 0), (1, 1)]
    rows = [
        (kind, 1, *change)
        for kind, counts in kinds.items()
        for change, count in zip(changes, counts, strict=True)
        for _ in range(count)
    ]
    frame = pd.DataFrame(rows, columns=["c", "label", "new", "old"])
    found = hm.find_slices(frame, pred=["new", "old"]).to_dict()["findings"]
    assert [own["conditions"][0]["value"] for own in found] == ["rest"]


def test_a_picture_of_named_systems_can_be_drawn_again(tmp_path):
    frame = planted()
    frame.to_csv(new := tmp_path / "a.csv", index=False)
    frame.assign(pred=frame.label).to_csv(old := tmp_path / "b.csv", index=False)
    (picture := tmp_path / "found.svg").write_text("earlier")
    result = CliRunner().invoke(
        main, ["slices", f"new={new}", f"old={old}", "--plot", str(picture)]
    )
    assert result.exit_code == 0 and "<svg" in picture.read_text()
