"""The `hitmiss` command."""

import csv
import json
import os
import subprocess
import sys
import warnings

import pytest
from sklearn.metrics import f1_score

import hitmiss as hm
from commands import as_json, run
from hitmiss._cli import main
from hitmiss._cli.wording import with_flags
from hitmiss._errors import option
from places import DIGITS


@pytest.fixture
def table(tmp_path):
    """Write rows under the header `t,p,x`, and return the command that reports on them."""

    def write(rows):
        path = tmp_path / "rows.csv"
        path.write_text("t,p,x\n" + rows.replace(" ", "\n") + "\n", encoding="utf-8")
        return ["report", str(path), "--true", "t", "--pred", "p"]

    return write


def process(arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "hitmiss", *arguments]
    env = os.environ | environment
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=env, check=False)


@pytest.mark.parametrize("system", ["logistic", "naive_bayes"])
def test_the_example_scores_as_in_scikit_learn(system):
    rows = list(csv.DictReader(DIGITS.read_text().splitlines()))
    f1 = f1_score([row["digit"] for row in rows], [row[system] for row in rows], average="macro")
    command = ["report", DIGITS, "--true", "digit", "--pred", system]
    assert as_json(*command)["scores"]["f1_macro"]["estimate"] == pytest.approx(f1)
    result = run(*command)
    assert f"{f1:.4f}" in result.stdout
    assert result.stderr == f"columns: true 'digit', pred '{system}'\n"


def test_a_published_score(data_dir):
    path = data_dir / "predictions" / "fnc1" / "fnc_summary.csv"
    content = as_json("report", path, "--true", "Stance", "--pred", "Talos", "--groups", "Body ID")
    assert (content["n_rows"], content["n_groups"]) == (25_413, 904)
    assert content["scores"]["f1_macro"]["estimate"] == pytest.approx(0.576362, abs=5e-7)


@pytest.mark.parametrize(
    ("rows", "flags", "metric", "expected"),
    [
        ("a,a, a,b, b,b,", "--metric error_rate --metric f2_macro", "error_rate", 1 / 3),
        ("0,0, 0,1, 1,1,", "--pos-label 0", "recall", 1 / 2),
        ("a,a, a,a, b,b, b,z,", "--include a --include b", "f1_macro", 5 / 6),
        ("0,1, 0,2, 1,1, 1,0, 2,2, 2,2,", "--exclude 0", "f1_micro", 2 / 3),
        ("0,1, 0,2, 1,1, 1,0, 2,2, 2,2,", "--ignore-true 0", "f1_micro", 6 / 7),
        ("-100,1, 1,1,", "--ignore-true -100", "accuracy", 1),
        ("a,a, a,a, b,b, c,b,", "--zero-division nan", "precision_macro", 3 / 4),
        ("0,0, 1,1,", "--labels 0,1,2,3,4 --zero-division 0", "f1_macro", 0.4),
        ('"a,b","a,b",', "--labels a,b --labels c --zero-division 0", "f1_macro", 0.5),
        ("no,0, yes,1,", "--label-map 0=no --label-map 1=yes", "accuracy", 1),
        ("<=5,low,", '--label-map {"<=5":"low"}', "accuracy", 1),
        ("Spam,spam,", "--fold-case", "accuracy", 1),
        ("a,a, b,, b,b,", "--missing wrong", "accuracy", 2 / 3),
        ("a,a, a,a, b,b, b,z,", "--unknown wrong", "f1_macro", 5 / 6),
        ("0,0.2, 1,0.9, 1,0.4,", "--threshold 0.5", "accuracy", 2 / 3),
        ("0,0,1 1,1,1 1,0,8", "--sample-weight x", "accuracy", 0.2),
    ],
)
def test_each_flag_reaches_the_score(table, rows, flags, metric, expected):
    scores = as_json(*table(rows), *flags.split())["scores"]
    assert scores[metric]["estimate"] == pytest.approx(expected)


def test_the_resampling_flags(table):
    command = table("a,a, a,b, b,b,")
    assert as_json(*command, "--no-intervals")["scores"]["mcc"]["low"] is None
    flags = ["--confidence", 0.9, "--n-resamples", 300, "--stratify", "--seed", 2]
    signature = as_json(*command, *flags)["signature"]
    assert "confidence:0.9 | stratify:True" in signature
    assert "seed" not in signature


def test_slices(table):
    slices = as_json(*table("a,a,en a,b,ja b,b,ja"), "--slices", "x")["slices"]
    found = [(s["slice"], s["n_rows"], s["scores"]["accuracy"]["estimate"]) for s in slices]
    assert found == [("en", 1, 1), ("ja", 2, 0.5)]


def test_notes_name_flags_and_leave_labels_alone(table):
    command = table("labels=,labels=, labels=,z,")
    text = run(*command).stdout
    assert "--unknown wrong" in text
    assert "Class 'labels=' has" in text
    assert "\n  labels=  " in text
    assert all(f"- {note}\n" in text for note in as_json(*command)["notes"])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f"pass {option('pos_label')}.", "pass --pos-label."),
        (option("missing", "drop"), "--missing drop"),
        (option("fold_case", True), "--fold-case"),
        (option("header", False), "--no-header"),
        (option("threshold", 0.5), "--threshold 0.5"),
        (option("delimiter", ";"), "--delimiter ';'"),
        (f"the label pred= needs {option('pred')}", "the label pred= needs --pred"),
        (f"{option('class_axis')} has no flag", "class_axis= has no flag"),
    ],
)
def test_keywords_become_flags(message, expected):
    assert with_flags(message, main.commands["report"]) == expected


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        ("a,a, b,,", "", "--missing"),
        ("a,a,", "--groups nowhere", "nowhere"),
        ("a,a,", "--metric f1_marco", "f1_marco"),
        ("a,b,", "--metric f1", "--pos-label"),
        ("a,a,", "--zero-division 2", "--zero-division"),
        ("a,a,", "--label-map a", "OLD=NEW"),
        ("a,a,", "--label-map {a", "JSON"),
        ("a,a,", "--label-map a=b --label-map a=c", "two different names"),
    ],
)
def test_bad_input_exits_with_2(table, rows, flags, words):
    result = run(*table(rows), *flags.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr.splitlines()[-1]


def test_a_missing_file_is_one_line(tmp_path):
    result = process(["report", str(tmp_path / "absent.csv")])
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 2
    assert line.startswith("error: ")
    assert "absent.csv" in line


def test_a_warning_is_one_line(table, monkeypatch):
    from_files = hm.ConfusionMatrix.from_files

    def doubtful(*arguments, **options):
        warnings.warn(f"a\nb; see {option('fold_case')}", hm.HitmissWarning, stacklevel=2)
        return from_files(*arguments, **options)

    monkeypatch.setattr(hm.ConfusionMatrix, "from_files", doubtful)
    result = run(*table("a,a,"))
    assert result.exit_code == 0
    assert result.stderr.splitlines()[0] == r"warning: a\nb; see --fold-case"


def test_a_closed_pipe_is_quiet(table):
    reader, writer = os.pipe()
    os.close(reader)
    result = process(table("a,a,"), stdout=writer)
    os.close(writer)
    assert result.returncode == 0
    assert result.stderr.decode().splitlines() == ["columns: true 't', pred 'p'"]


def test_a_terminal_that_is_not_utf8(table):
    command = table("猫,猫,")
    assert rb"\u732b" in process(command, PYTHONIOENCODING="ascii").stdout
    result = process([*command, "--format", "json"], PYTHONIOENCODING="latin-1")
    assert json.loads(result.stdout)["labels"] == ["猫"]


def test_version():
    assert run("--version").stdout == f"hitmiss {hm.build_info()['version']}\n"


def test_the_library_imports_neither_click_nor_rich():
    code = (
        "import sys, hitmiss; str(hitmiss.ConfusionMatrix([0], [0]).report()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"click", "rich"} & set(modules)


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "html"])
@pytest.mark.parametrize("command", [["report"], ["compare", "--pred", "x"]])
def test_digits_and_percent_shape_the_scores(table, command, form):
    arguments = [*command, *table("a,a,a a,a,b b,a,a")[1:], "--format", form]
    assert "0.666667" in run(*arguments, "--digits", 6).stdout
    assert "66.67%" in run(*arguments, "--percent").stdout.replace("\\%", "%")
    assert "66.7%" in run(*arguments, "--percent", "--digits", 1).stdout.replace("\\%", "%")


def test_json_is_never_rounded(table):
    content = as_json(*table("a,a,a a,a,b b,a,a"), "--digits", 1, "--percent")
    assert content["scores"]["accuracy"]["estimate"] == 2 / 3


@pytest.mark.parametrize(
    ("flags", "shown"), [([], False), (["--progress"], True), (["--no-progress"], False)]
)
def test_progress_can_be_asked_for_off_a_terminal(table, monkeypatch, flags, shown):
    drawn = []
    monkeypatch.setattr("hitmiss._inputs.sources.progress._draw", lambda *_: drawn.append(True))
    assert run(*table("a,a,a b,a,a"), *flags).exit_code == 0
    assert bool(drawn) == shown
