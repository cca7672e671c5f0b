"""What the commands must get right for the tasks other than labels."""

from pathlib import Path

import numpy as np
import pytest

import hitmiss as hm
from commands import as_json, run
from hitmiss.text import LogisticClassifier

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each picture that a command would have saved."""
    pyplot, axes = pytest.importorskip("matplotlib.pyplot"), []
    pyplot.switch_backend("agg")
    monkeypatch.setattr("hitmiss._cli.plot.save", lambda _, draw: axes.append(draw()))
    yield axes
    pyplot.close("all")


@pytest.mark.parametrize(
    ("name", "text", "flag"),
    [
        ("sets.jsonl", '{"label": ["a", "b"], "pred": ["a"]}\n', "--task multilabel"),
        ("scores.csv", "label,pred\n0,0.25\n1,0.75\n", "--task probabilities"),
    ],
)
def test_a_message_names_the_flag_of_a_task_and_not_its_class(name, text, flag):
    message = run("report", write(name, text)).stderr
    assert flag in message
    assert "hm." not in message


def test_a_message_about_an_array_names_no_class():
    np.save("rows.npy", np.zeros(2, [("label", int, 3), ("pred", int, 3)]))
    assert run("report", "rows.npy").stderr.endswith("or --task multilabel\n")


def test_the_library_still_names_the_class():
    with pytest.raises(hm.InputError, match=r"\(hm.Multilabel\)"):
        hm.ConfusionMatrix.from_files(write("t.jsonl", '{"label": ["a", "b"], "pred": ["a"]}\n'))


@pytest.mark.parametrize("kind", [hm.Values, hm.Probabilities, hm.Multilabel, hm.Spans])
def test_no_saved_tally_is_taken_for_a_model(kind):
    kind().save("tally.hm")
    result = run("predict", "tally.hm", write("t.txt", "some text\n"))
    assert result.exit_code == 2
    assert "is a saved tally" in result.stderr


def test_the_help_gives_the_default_character_ngrams():
    low, high = LogisticClassifier().set_params(tokenizer__lowercase=True).tokenizer.char_ngrams
    text = " ".join(run("train", "--help").stdout.split())
    assert f"character n-grams (default {low},{high} for logistic" in text


def test_unpaired_systems_take_a_threshold_for_each_label():
    rows = "label,p_a,p_b\n" + "a,0.3,0.6\nb,0.1,0.9\n" * 5
    flags = ["--task", "multilabel", "--pred", "p_*", "--threshold=a=0.2", "--threshold=b=0.8"]
    found = as_json("compare", write("x.csv", rows), write("y.csv", rows), "--unpaired", *flags)
    assert [system["scores"]["f1_micro"]["estimate"] for system in found["systems"]] == [1, 1]


@pytest.mark.parametrize("flags", [["--task", "probabilities"], ["--value", "pred"]])
def test_a_picture_has_the_level_of_its_report(drawn, flags):
    table = write("t.csv", "label,pred\n" + "0,0.2\n1,0.7\n0,0.8\n" * 5)
    as_json("report", table, *flags, "--confidence", 0.8, "--plot", "p.png")
    assert drawn[0].get_title().endswith("[80% interval]")


def test_a_curve_is_of_the_class_that_its_report_is_about(drawn):
    scores = [[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.1, 0.5, 0.4]]
    hm.Probabilities(["a", "b", "c"], scores, labels=["a", "b", "c"]).save("t.hm")
    found = as_json("report", "t.hm", "--pos-label", "c", "--plot", "p.png")
    keys = [text.get_text() for text in drawn[0].get_legend().get_texts()]
    assert keys == [f"ROC AUC {found['scores']['roc_auc']['estimate']:.3f}"]
