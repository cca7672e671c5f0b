"""`hitmiss compare`, and the gates of both commands."""

import csv
import json

import pytest
from sklearn.metrics import f1_score

from commands import as_json, run
from places import DIGITS

EXAMPLE = ["compare", DIGITS, "--true", "digit", "--pred", "naive_bayes", "--pred", "logistic"]


@pytest.fixture
def table(tmp_path):
    """The arguments for a file where new beats old in 'en', loses in 'ko', and ties overall."""
    kinds = [("en", 0, 0, 60), ("en", 0, 1, 40), ("ko", 0, 0, 60), ("ko", 1, 0, 40)]
    rows = [
        f"{i % 2},{i % 2 ^ new_wrong},{i % 2 ^ old_wrong},{language}"
        for language, new_wrong, old_wrong, n_rows in kinds
        for i in range(n_rows)
    ]
    path = tmp_path / "rows.csv"
    path.write_text("\n".join(["t,new,old,language", *rows]))
    return [path, "--true", "t", "--pred", "new"]


def failures(result):
    found = [line for line in result.stderr.splitlines() if line.startswith("failed: ")]
    assert result.exit_code == bool(found), result.stderr
    assert result.stdout
    return found


def test_the_example_compares_as_in_scikit_learn():
    rows = list(csv.DictReader(DIGITS.read_text().splitlines()))
    logistic, bayes = (
        f1_score([row["digit"] for row in rows], [row[name] for row in rows], average="macro")
        for name in ("logistic", "naive_bayes")
    )
    assert run(*EXAMPLE).stdout.startswith(
        f"In f1_macro, 'logistic' is ahead of 'naive_bayes' by {logistic - bayes:.4f}, "
        "and the data can tell them apart"
    )


def test_a_published_difference_vanishes_with_groups(data_dir):
    path = data_dir / "predictions" / "fnc1" / "fnc_summary.csv"
    command = ["compare", path, "--true", "Stance", "--pred", "Athene mlp hardvoting"]
    command += ["--pred", "Talos"]
    (test,) = as_json(*command, "--method", "mcnemar")["tests"]
    assert test["p_value"] == pytest.approx(0.006091, abs=5e-7)
    (test,) = as_json(*command, "--metric", "accuracy", "--groups", "Body ID")["tests"]
    assert (test["low"], test["high"]) == pytest.approx((-0.002, 0.012), abs=0.001)


@pytest.mark.parametrize(
    ("flags", "field"),
    [
        ("--method permutation", "test:paired permutation"),
        ("--unpaired", "test:unpaired MOVER"),
        ("--correction none", "correction:none"),
        ("--alternative less", "alternative:'less'"),
        ("--baseline logistic", "baseline:'logistic'"),
        ("--confidence 0.9", "confidence:0.9"),
        ("--method bootstrap --n-resamples 500", "n_resamples:500"),
        ("--stratify", "stratify:True"),
        ("--method bootstrap --seed 4", "seed:4"),
        ("--exclude 8", "exclude:['8']"),
    ],
)
def test_each_flag_reaches_the_report(flags, field):
    assert field in as_json(*EXAMPLE, *flags.split())["signature"].split(" | ")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--fail-under accuracy=0.8 --min-rows 200", []),
        ("--fail-under accuracy=0.81", ["--fail-under accuracy=0.81: accuracy is 0.8000"]),
        ("--fail-under f2_macro=0.9", ["--fail-under f2_macro=0.9: f2_macro is 0.8000"]),
        ("--min-rows 201", ["--min-rows 201: the rows counted number only 200"]),
        (
            "--labels 0,1,2 --include 2 --zero-division nan --fail-under f1_macro=0",
            ["--fail-under f1_macro=0.0: f1_macro is undefined"],
        ),
    ],
)
def test_the_gates_of_report(table, flags, expected):
    assert failures(run("report", *table, *flags.split())) == [f"failed: {e}" for e in expected]


def test_a_floor_on_an_error_rate_is_doubted(table):
    assert "a lower error_rate" in run("report", *table, "--fail-under", "error_rate=0.1").stderr


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--max-drop accuracy=0", []),
        ("--max-drop accuracy=0.4 --slices language", []),
        ("--max-drop accuracy=0.3 --slices language", ["by 0.4000 in slice 'ko'"]),
        ("--max-drop error_rate=0.3 --slices language", ["by 0.4000 in slice 'ko'"]),
        ("--fail-under mcc=0.7", ["mcc of 'new' is 0.6000"]),
        ("--min-rows 201", ["of 'new' number only 200", "of 'old' number only 200"]),
        (
            "--labels 0,1,2 --include 2 --zero-division nan --max-drop f1_macro=0.1",
            ["of 'new' from 'old' is undefined"],
        ),
    ],
)
def test_the_gates_of_compare(table, flags, expected):
    found = failures(run("compare", *table, "--pred", "old", "--baseline", "old", *flags.split()))
    assert len(found) == len(expected)
    assert all(words in line for words, line in zip(expected, found, strict=True))


def test_only_a_significant_drop_fails_and_a_gain_never_trips(tmp_path):
    assert not failures(run(*EXAMPLE, "--baseline", "naive_bayes", "--max-drop", "accuracy=0"))
    result = run(*EXAMPLE, "--baseline", "logistic", "--max-drop", "accuracy=0", "--format", "json")
    assert "'naive_bayes' is worse than 'logistic'" in failures(result)[0]
    assert json.loads(result.stdout)["n_rows"] == 899
    path = tmp_path / "few.csv"
    path.write_text("t,new,old\n0,1,0\n1,1,1\n0,0,0\n" + "1,1,1\n" * 5)
    flags = ["--true", "t", "--pred", "new", "--pred", "old", "--baseline", "old"]
    assert run("compare", path, *flags, "--max-drop", "accuracy=0.1").exit_code == 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--pred A --pred B"),
        ("--pred nowhere", "nowhere"),
        ("--pred new", "new"),
        ("--pred old --baseline other", "--baseline is 'other'"),
        ("--pred old --max-drop accuracy=0.1", "needs --baseline"),
        ("--pred old --baseline old --max-drop accuracy=-0.1", "0 or more"),
        ("--pred old --baseline old --max-drop accuracy=0 --alternative greater", "never trip"),
        ("--pred old --fail-under accuracy", "METRIC=X"),
        ("--pred old --fail-under accuracy=nan", "METRIC=X"),
        ("--pred old --fail-under acuracy=0.5", "acuracy"),
        ("--pred old --method mcnemar --groups language", "--method"),
    ],
)
def test_bad_usage_exits_with_2(table, flags, words):
    result = run("compare", *table, *flags.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr.splitlines()[-1]
