"""Training runs, ranges of ranks, and sample sizes."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import stats

import hitmiss as hm
from hitmiss._cli import main

RUNS = {"new": ["n0", "n1", "n2"], "old": ["o0", "o1", "o2"]}
NAMES = [*RUNS["new"], *RUNS["old"]]


def compared(columns):
    return hm.Comparison(None, dict(columns), task="values")


def test_identical_runs_give_the_plain_test():
    rng = np.random.default_rng(0)
    truth, a, b = rng.integers(3, size=(3, 600))
    a = np.where(rng.random(600) < 0.2, truth, a)
    every = hm.Comparison(truth, dict(zip(NAMES, [a] * 3 + [b] * 3, strict=True)))
    runs, plain = every.test(*RUNS.values(), "f1_macro"), every.test("n0", "o0", "f1_macro")
    assert (runs.low, runs.high) == approx((plain.low, plain.high), abs=1e-3)


def test_the_interval_equals_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6, 400)) + rng.normal(size=(6, 1)) / 5
    x[:3] += rng.normal(size=400)
    found = compared(zip(NAMES, x, strict=True)).test(*RUNS.values(), "mean")
    rows, runs = (x[:3].mean(0) - x[3:].mean(0)).var(ddof=1) / 400, 0
    for side in (x[:3], x[3:]):
        residuals = side - side.mean(0) - side.mean(1, keepdims=True) + side.mean()
        rows -= (residuals**2).sum() / (2 * 399) / (400 * 3)
        runs += side.mean(1).var(ddof=1) / 3
    variance = rows + runs
    margin = stats.t.ppf(0.975, 2 * (variance / runs) ** 2) * np.sqrt(variance)
    assert found.high - found.estimate == approx(margin, rel=0.005)
    welch = stats.ttest_ind(x[:3].mean(1), x[3:].mean(1), equal_var=False).confidence_interval()
    assert found.high - found.low >= welch.high - welch.low
    edge = compared(zip(NAMES, x, strict=True)).test(
        *RUNS.values(), "mean", confidence=1 - found.p_value
    )
    assert min(abs(edge.low), abs(edge.high)) < 1e-6


def test_the_command_takes_each_file_for_a_run(tmp_path):
    hits = np.random.default_rng(0).random((4, 200)) < 0.7
    for name, own in zip(["new1", "new2", "new3", "old1"], hits, strict=True):
        (tmp_path / f"{name}.csv").write_text("value\n" + "\n".join(map(str, own * 1)))
    paths = [f"{name}={tmp_path}/{name}*.csv" for name in ("new", "old")]
    result = CliRunner().invoke(
        main, ["compare", "--runs", *paths, "--task", "values", "--format", "json"]
    )
    report = json.loads(result.stdout)
    new = next(system for system in report["systems"] if system["name"] == "new")
    assert [run["name"] for run in new["runs"]] == ["new/new1", "new/new2", "new/new3"]
    assert new["scores"]["mean"]["estimate"] == approx(hits[:3].mean())
    assert any("'old': one run" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("runs", "words"),
    [({"a": ["n0"], "b": ["n0"]}, "twice"), ({"a": []}, "empty"), ({"a": ["x"]}, "no system")],
)
def test_bad_runs(runs, words):
    with pytest.raises(hm.InputError, match=words):
        compared(dict.fromkeys(NAMES, (0, 1))).report(runs=runs)


@pytest.mark.parametrize("options", [{}, {"baseline": "d"}])
def test_ranks(options):
    noise = np.random.default_rng(0).normal(size=(3, 500))
    every = compared({"a": noise[0] + 2, "b": noise[0] + 2, "c": noise[1] + 1, "d": noise[2]})
    ranks = [tuple(each["rank"].values()) for each in every.report(**options).to_dict()["systems"]]
    assert ranks == [(1, 2), (1, 2), (3, 3), (4, 4)]


def test_test_sets_of_the_needed_size_have_the_power():
    rng = np.random.default_rng(0)

    def draw(n):
        return compared({"a": rng.random(n) < 0.8, "b": rng.random(n) < 0.7})

    needed = draw(50_000).rows_needed("a", "b", "mean", difference=0.1)
    tests = [draw(needed).test("a", "b", "mean", n_resamples=2) for _ in range(500)]
    assert np.mean([test.p_value < 0.05 for test in tests]) == approx(0.8, abs=0.05)


def test_a_tie_says_what_could_have_been_shown():
    x = np.random.default_rng(0).normal(size=(2, 400))
    reach = 2.81 * stats.sem(x[0] - x[1])
    said = re.search(
        r"differ by about (\S+) in mean", str(compared(zip("ab", x, strict=True)).report())
    )
    assert float(said[1]) == approx(reach, abs=0.01)
