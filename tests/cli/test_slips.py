"""A newcomer's slips get the cause and a remedy that works, and reports explain themselves."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from commands import as_json, run
from tables import table

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_grade_is_not_taken_for_a_label():
    log = table("log.jsonl", ["target", "exact_match"], [[0, 1], [1, 1], [1, 0], [0, 1]])
    assert "give --value exact_match for its mean" in run("report", log).stderr
    assert as_json("report", log, "--pred", "exact_match")["n_rows"] == 4
    graded = run("report", log, "--value", "exact_match")
    assert "columns: value 'exact_match'" in graded.stderr
    assert "0.7500" in graded.stdout and "named like" not in graded.stdout


def test_a_frame_is_no_path():
    frame = pd.DataFrame({"label": [0, 1], "pred": [0, 0]})
    with pytest.raises(hm.InputError, match="must name files, but is a DataFrame"):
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


@pytest.mark.parametrize("labels", [[], ["--labels", "0,1,2"]])
def test_columns_with_a_prefix_get_their_pattern(labels):
    rows = [[i % 3, *(np.eye(3)[i % 3] * 2).tolist()] for i in range(9)]
    command = ["report", table("s.csv", ["label", "logit_0", "logit_1", "logit_2"], rows), *labels]
    command += ["--task", "probabilities", "--logits", "--pred"]
    assert "give --pred 'logit_*' for a file" in run(*command, "*").stderr
    assert as_json(*command, "logit_*")["scores"]["accuracy"]["estimate"] == 1


def test_an_index_column_among_flags_is_named():
    truth = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1]})
    with pytest.raises(hm.InputError, match="holds 2 in column 'index'.*is an index, leave it out"):
        hm.Multilabel(truth, truth.reset_index())


@pytest.mark.parametrize("option", [{"include": []}, {"exclude": [0, 1, 2]}])
def test_an_average_of_probabilities_needs_a_class(option):
    with pytest.raises(hm.InputError, match=next(iter(option))):
        hm.Probabilities([0, 1, 2], np.eye(3)).score("roc_auc_macro", **option)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_clear_move_has_no_interval_across_zero(order):
    truth = np.tile([0] * 19 + [1], 60)
    preds = {"a": truth, "b": truth ^ np.isin(np.arange(1200), range(0, 240, 20))}
    both = hm.Comparison(truth, preds, groups=np.arange(1200) // 20)
    changes = both.report(baseline=order[1]).to_dict()["changes"]
    assert len(changes) == 2
    for change in changes:
        assert change["p_value"] < 0.05
        assert not change["low"] < 0 < change["high"]
