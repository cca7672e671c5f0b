"""Rows that are not independent never get an interval that takes them to be."""

import numpy as np
import pytest

import hitmiss as hm
from cases import Table
from commands import as_json
from tables import refusal

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_repeated_id_is_refused_and_each_remedy_works(case):
    rows = Table.seeded(case, 60).but(id=np.arange(60) % 30, epoch=np.arange(60) // 30)
    command = ["report", rows.write(f"rows.{case.formats[0]}"), *rows.flags(), "--pred", "good"]
    message = refusal(*command)
    assert all(remedy in message for remedy in ("--groups", "--where", "--no-id"))
    assert as_json(*command, "--groups", "id")["n_groups"] == 30
    assert as_json(*command, "--where", "epoch=1")["n_rows"] == 30
    assert as_json(*command, "--no-id")["n_rows"] == 60


def test_another_repeating_id_column_gets_a_note(case):
    rows = Table.seeded(case, 60).but(patient_id=np.arange(60) // 3)
    command = ["report", rows.write(f"rows.{case.formats[0]}"), *rows.flags(), "--pred", "good"]
    assert any("'patient_id'" in note and "--groups" in note for note in as_json(*command)["notes"])
    assert "patient_id" not in str(as_json(*command, "--groups", "patient_id")["notes"])


def test_one_group_gives_the_whole_range(case):
    counted = Table.seeded(case, 50).but(groups=np.zeros(50, int)).count("poor")
    found = counted.interval(case.metrics[0])
    assert (found.low, found.high) == (0, 1)


def test_one_sentence_gives_the_whole_range():
    spans = hm.Spans([["B-PER", "O", "B-LOC", "B-ORG"]], [["B-PER", "O", "O", "B-ORG"]])
    found = spans.interval("f1_macro")
    assert (found.low, found.high) == (0, 1)


def test_grids_need_groups():
    truth, a, b = np.random.default_rng(0).integers(2, size=(3, 6, 8, 8))
    both = hm.Comparison(truth, {"a": a, "b": b})
    for ask in (lambda: both["a"].interval("f1"), lambda: both.test("a", "b", "f1")):
        with pytest.raises(hm.InputError, match=r"groups=.*\.ravel\(\)"):
            ask()
    content = both["a"].report().to_dict()
    assert content["scores"]["f1"]["low"] is None
    assert "groups=" in str(content["notes"])
    grouped = hm.ConfusionMatrix(truth, a, groups=np.arange(6))
    flat = hm.ConfusionMatrix(truth.ravel(), a.ravel())
    assert grouped.interval("f1").estimate == flat.interval("f1").estimate


def test_counts_that_were_added_up_need_frequency():
    truth, pred, counts = [0, 0, 1, 1], [0, 1, 0, 1], [7000, 500, 300, 2200]
    with pytest.raises(hm.InputError, match="frequency="):
        hm.ConfusionMatrix(truth, pred, sample_weight=counts).interval("accuracy")
    found = hm.ConfusionMatrix(truth, pred, frequency=counts).interval("accuracy")
    assert (found.low, found.high) == pytest.approx((0.9145, 0.9252), abs=1e-4)
