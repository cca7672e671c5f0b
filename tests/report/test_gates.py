"""Gates, and verdicts that must not depend on what else a report shows."""

import json

import numpy as np
import pytest

import hitmiss as hm
from commands import run
from places import TESTS
from tables import put, refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SYSTEMS = ["--pred", "new", "--pred", "old", "--baseline", "old"]
DROP = ["compare", TESTS / "awkward" / "gate" / "drop.csv", *SYSTEMS]


def gates(*arguments):
    result = run(*arguments, "--format", "json")
    found = json.loads(result.stdout)["gates"]
    codes = {3 if gate["inconclusive"] else 1 for gate in found if not gate["passed"]}
    assert result.exit_code == min(codes, default=0)
    return found


def disagreeing(lost, won, same=100):
    rows = [(1, 0, 1)] * lost + [(1, 1, 0)] * won + [(0, 0, 0)] * same
    return ["compare", table("rows.csv", ["label", "new", "old"], rows), *SYSTEMS]


def test_a_gate_does_not_depend_on_what_is_displayed():
    shown = [
        [],
        ["--metric", "accuracy"],
        ["--metric", "mcc", "--metric", "kappa", "--no-intervals"],
    ]
    first, *others = (gates(*DROP, "--max-drop", "accuracy=0.01", *flags) for flags in shown)
    assert [gate["passed"] for gate in first] == [False]
    assert others == [first, first]


@pytest.mark.parametrize(
    ("n_slices", "flags"),
    [(1300, []), (30, ["--confidence", 0.999]), (30, ["--n-resamples", 1000])],
)
def test_one_broken_slice_among_many_trips_the_gate(n_slices, flags):
    part = np.repeat(np.arange(n_slices), 200)
    truth = np.arange(len(part)) % 2
    old = np.where(np.random.default_rng(0).random(len(part)) < 0.9, truth, 1 - truth)
    new = np.where(part == 7, 1 - truth, old)
    hm.Comparison(truth, {"new": new, "old": old}, slices=part).save("both.hm")
    (gate,) = gates(
        "compare",
        "both.hm",
        "--baseline",
        "old",
        "--max-drop",
        "accuracy=0.05",
        "--metric",
        "accuracy",
        *flags,
    )
    assert not gate["passed"]
    assert "in slice 7" in gate["message"]


def test_a_clear_leader_among_many_systems_is_significant():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=10_000)
    rates = [0.95] + [0.56] * 50
    preds = {
        f"s{i}": np.where(rng.random(10_000) < r, truth, 1 - truth) for i, r in enumerate(rates)
    }
    report = hm.Comparison(truth, preds).report(metrics=["accuracy"], n_resamples=200)
    assert "It is clearly ahead of each of the 50 others" in str(report)


def test_a_drop_that_could_be_luck_is_inconclusive():
    command = [*disagreeing(8, 4), "--max-drop", "accuracy=0.01"]
    (gate,) = gates(*command)
    assert (gate["passed"], gate["inconclusive"]) == (False, True)
    assert gate["message"].startswith("'new' is worse than 'old' by 0.0357")
    assert "rows would tell" in gate["message"]
    assert run(*command, "--fail-under", "accuracy=0.99").exit_code == 1
    assert run(*disagreeing(4, 4), "--max-drop", "accuracy=0.01").exit_code == 0


@pytest.mark.parametrize(
    ("lost", "won", "same", "is_shown"),
    [(10, 10, 2000, True), (2, 2, 50, False), (80, 10, 2000, False), (0, 40, 200, True)],
)
def test_non_inferiority_must_be_shown(lost, won, same, is_shown):
    (gate,) = gates(*disagreeing(lost, won, same), "--non-inferior", "accuracy=0.02")
    assert (gate["passed"], gate["inconclusive"]) == (is_shown, False)


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        ((0, 0, 4), ["--max-drop", "accuracy=0.1"], "no drop is significant on 4 rows"),
        ((50, 0), ["--max-drop", "accuracy=5"], "not that much accuracy to lose"),
        ((50, 0), ["--fail-over", "error_rate=5"], "error_rate is at most 1"),
        (
            (50, 0),
            ["--max-drop", "accuracy=0.1", "--method", "permutation", "--n-resamples", 10],
            "give --n-resamples 40",
        ),
    ],
)
def test_a_gate_that_cannot_trip_is_an_error(rows, flags, cause):
    message = refusal(*disagreeing(*rows), *flags)
    assert "cannot trip" in message
    assert cause in message


def test_enough_permutations_trip_the_gate():
    flags = ["--max-drop", "accuracy=0.1", "--method", "permutation", "--n-resamples", 40]
    assert not gates(*disagreeing(50, 0), *flags)[0]["passed"]


@pytest.mark.parametrize(("limit", "passed"), [(0.2, False), (0.25, True)])
def test_fail_over(limit, passed):
    command = ["report", put("rows.csv", "label,pred\n0,0\n0,1\n1,1\n1,1\n")]
    (gate,) = gates(*command, "--fail-over", f"error_rate={limit}")
    assert (gate["gate"], gate["passed"]) == (f"--fail-over error_rate={limit}", passed)
    assert "--fail-under" in run(*command, "--fail-over", "accuracy=0.9").stderr


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "html"])
def test_every_format_shows_the_gates(form):
    flags = ["--fail-under", "accuracy=0.99", "--min-rows", 5, "--format", form]
    for command in (disagreeing(50, 0), ["report", "rows.csv", "--pred", "new"]):
        text = run(*command, *flags).stdout
        assert "FAILED" in text
        assert "number 150" in text


def test_a_slice_with_no_positives_is_undefined_and_not_the_worst():
    truth, pred, part = (
        [0, 0, 1, 1, 1, 1],
        [0, 0, 1, 0, 1, 1],
        ["none"] * 2 + ["half"] * 2 + ["all"] * 2,
    )
    report = hm.ConfusionMatrix(truth, pred, slices=part).report(metrics=["recall"])
    recalls = {s["slice"]: s["scores"]["recall"]["estimate"] for s in report.to_dict()["slices"]}
    assert recalls == {"none": None, "half": 0.5, "all": 1}
    lines = str(report).split("Slices, worst recall first\n")[1].splitlines()[1:4]
    assert [line.split()[0] for line in lines] == ["half", "all", "none"]
    assert "n/a" in lines[2]
    both = hm.Comparison(truth, {"a": pred, "b": truth}, slices=part).report(metrics=["recall"])
    (empty,) = (s for s in both.to_dict()["slices"] if s["slice"] == "none")
    assert empty["tests"][0]["estimate"] is None


@pytest.mark.parametrize(
    ("metric", "worst"), [("accuracy", "even"), ("error_rate", "even"), ("f1_macro", "skewed")]
)
def test_slices_are_ranked_by_the_metric_asked_for(metric, worst):
    truth = [0] * 9 + [1] + [0, 1] * 5
    pred = [0] * 10 + [0, 1] * 4 + [1, 0]
    cm = hm.ConfusionMatrix(truth, pred, slices=["skewed"] * 10 + ["even"] * 10)
    lines = str(cm.report(metrics=[metric])).split(f"Slices, worst {metric} first\n")[1]
    assert lines.splitlines()[1].split()[0] == worst
