"""A report's words and order say what its numbers do."""

import numpy as np
import pytest

import hitmiss as hm

FORMATS = ["__str__", "to_markdown", "to_html"]


def systems(rng, n_rows, **accuracies):
    truth = rng.integers(2, size=n_rows)
    preds = {name: truth ^ (rng.random(n_rows) > own) for name, own in accuracies.items()}
    return truth, preds


@pytest.mark.parametrize("show", [*FORMATS, "to_latex"])
def test_the_test_is_named_for_what_ran(show):
    both = hm.Comparison(*systems(np.random.default_rng(0), 300, a=0.9, b=0.7))
    default, drawn = (getattr(both.report(**o), show)() for o in ({}, {"method": "bootstrap"}))
    assert "sign-flip" in default
    assert not any(word in default for word in ("bootstrap", "resamples", "seed:"))
    assert "bootstrap" in drawn
    assert "resamples" in drawn


@pytest.mark.parametrize("show", FORMATS)
def test_a_slice_that_fell_is_shown_among_larger_gains(show):
    part = np.repeat([f"s{i:02}" for i in range(30)], 600)
    fell = part == "s17"
    truth, preds = systems(
        np.random.default_rng(0), len(part), new=np.where(fell, 0.6, 0.95), old=0.75
    )
    report = hm.Comparison(truth, preds, slices=part).report(baseline="old", metrics=["accuracy"])
    shown = getattr(report, show)()
    assert min((shown.find(name), name) for name in set(part) if name in shown)[1] == "s17"
    assert "s17" in str(report).split("Systems")[0]


@pytest.mark.parametrize("weak", [0.8, 0.6])
def test_a_report_says_whether_the_worst_slice_differs(weak):
    part = np.arange(10_000) % 50
    truth, preds = systems(np.random.default_rng(0), len(part), a=np.where(part == 7, weak, 0.8))
    report = hm.ConfusionMatrix(truth, preds["a"], slices=part).report(metrics=["accuracy"])
    assert ("No slice" in report.to_dict()["slice_verdict"]) == (weak == 0.8)


@pytest.mark.parametrize("others", [{}, {"c": 0.5}])
def test_skipping_hard_rows_does_not_rank_a_system_first(others):
    hard = np.arange(4000) < 2000
    truth, preds = systems(
        np.random.default_rng(0), 4000, a=np.where(hard, 0.5, 0.95), b=0.85, **others
    )
    preds["b"] = np.where(hard, None, preds["b"])
    report = hm.Comparison(truth, preds, missing="drop").report(metrics=["accuracy"])
    assert [system["name"] for system in report.to_dict()["systems"]][:2] == ["a", "b"]


def test_fixed_and_broken_rows_state_their_cut():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    scores = {name: (truth * gap + rng.random(400)) / 2 for name, gap in (("a", 0.8), ("b", 0.4))}
    shown = " ".join(str(hm.Comparison(truth, scores, task="probabilities").report()).split())
    assert "counts rows right and wrong" in shown
    assert "0.5" in shown.split("counts rows right and wrong")[1][:100]
