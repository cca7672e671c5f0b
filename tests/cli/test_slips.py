"""A newcomer's slips get the cause and a remedy that works, and reports explain themselves."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from commands import as_json, run
from tables import table

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_grade_that_is_read_as_a_label_gets_a_note():
    log = table("log.jsonl", ["target", "exact_match"], [[0, 1], [1, 1], [1, 0], [0, 1]])
    notes = as_json("report", log, "--pred", "exact_match")["notes"]
    assert any("named like a grade" in note for note in notes)
    assert "--value exact_match gives" in run("report", log, "--pred", "exact_match").stdout
    graded = run("report", log, "--value", "exact_match")
    assert "columns: value 'exact_match'" in graded.stderr
    assert "0.7500" in graded.stdout and "named like" not in graded.stdout


def test_a_frame_is_no_path():
    frame = pd.DataFrame({"label": [0, 1], "pred": [0, 0]})
    with pytest.raises(hm.InputError, match="must name files, but is a DataFrame"):
        list(hm.find_errors(frame))
    with pytest.raises(hm.InputError, match="must name files"):
        hm.ConfusionMatrix.from_files(frame)


def test_a_pattern_is_not_several_systems():
    result = run("compare", table("t.csv", ["run1", "run2"], [[0, 1]]), "--value", "run*")
    assert result.exit_code == 2
    assert "--value A --value B; a pattern stands for one" in result.stderr


def test_compare_draws_each_systems_curve():
    rows = [[i % 2, i % 2 / 2 + i / 100, i / 50] for i in range(40)]
    command = ["compare", table("s.csv", ["label", "new", "old"], rows), "--curve", "pr"]
    command += ["--pred", "new", "--pred", "old"]
    assert "add --plot" in run(*command, "--task", "probabilities").stderr
    assert "--task probabilities" in run(*command, "--plot", "curves.svg").stderr
    assert run(*command, "--task", "probabilities", "--plot", "curves.svg").exit_code == 0
    with open("curves.svg") as picture:
        assert "Precision" in picture.read()


def test_a_rank_that_is_bolder_than_the_verdict_is_explained():
    truth = np.arange(400) % 2
    wrong = {"a": range(10), "b": range(10, 34), "c": range(10, 110)}
    preds = {name: truth ^ np.isin(np.arange(400), rows) for name, rows in wrong.items()}
    report = hm.Comparison(truth, preds).report(metrics=["accuracy", "f1_macro", "mcc", "kappa"])
    assert "cannot tell them apart" in str(report).splitlines()[0]
    assert report.to_dict()["systems"][0]["rank"] == {"low": 1, "high": 1}
    assert "The rank of 'a' is corrected only for its own tests" in str(report)


def test_empty_rows_are_mentioned_only_beside_an_average_over_samples():
    truth, preds = [["a"], [], ["b"]] * 9, {"x": [["a"], [], []] * 9, "y": [[], [], ["b"]] * 9}
    both = hm.Comparison(truth, preds, task="multilabel")
    assert "over samples" not in str(both.report())
    assert "over samples" in str(both.report(metrics="f1_samples"))
