"""What the captioned tables say, and how a report's tables and intervals are handed on."""

import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hitmiss as hm
from commands import run
from hitmiss._inputs.sources import progress
from hitmiss._render.metric_names import readable

TRUE = np.resize(["O", "PER", "LOC"], 300)
PREDS = {name: np.where(np.arange(300) < n, "O", TRUE) for name, n in (("new", 9), ("old", 90))}


@pytest.fixture
def report():
    return hm.Comparison(TRUE, PREDS).report(metrics=["precision_micro"], baseline="old")


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("true,new,old\n" + "a,a,a\n=1+1,=1+1,a\n" * 20)
    return "rows.csv"


def typeset(latex):
    return "\n".join(line for line in latex.splitlines() if not line.startswith("%"))


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("precision_micro", "Micro precision"),
        ("f0.5_macro", "Macro F0.5"),
        ("roc_auc", "ROC AUC"),
        ("recall@fpr0.01", "Recall at 1% FPR"),
        ("top5_accuracy", "Top-5 accuracy"),
        ("pass@5", "Pass@5"),
        ("my_cost_macro", "my_cost_macro"),
    ],
)
def test_metrics_have_readable_names(metric, name):
    assert readable(metric) == name


def test_the_caption_states_what_changes_the_numbers():
    extras = {"groups": np.arange(300) // 3, "sample_weight": np.full(300, 2)}
    latex = hm.Comparison(TRUE, PREDS, **extras).report(exclude=["O"]).to_latex()
    (caption,) = re.findall(r"\\caption\{(.*)\}", latex)
    for told in (r"exclude \textquotedblleft{}O", "300 weighted rows in 100 groups", r"95\% conf"):
        assert told in caption
    spans = hm.Spans([["B-X", "I-X"]], [["B-X", "O"]], match="overlap")
    assert "overlaps by a token" in typeset(spans.report().to_latex(tables="scores"))


def test_notes_and_the_signature_are_comments_that_no_label_escapes():
    report = hm.ConfusionMatrix(["a", "b"], ["a", "x\r\n\\evil"]).report()
    latex, data = report.to_latex(), report.to_dict()
    assert data["notes"]
    assert all(f"% {remark}\n" in latex for remark in [*data["notes"], data["signature"]])
    assert not re.search(r"\\evil|hitmiss|=\W", typeset(latex))


def test_names_rename_metrics_and_systems(report):
    names = {"old": "BERT_base", "precision_micro": "P"}
    latex = typeset(report.to_latex(names=names, tables=["systems", "tests"], label="tab:x"))
    assert "System & P " in latex
    assert r"the baseline, BERT\_base." in latex
    assert not re.search(r"\bold\b", latex)
    assert re.findall(r"\\label\{(.*)\}", latex) == ["tab:x", "tab:x-tests"]
    assert re.search(r"\| BERT_base +\|", report.to_markdown(names=names))
    with pytest.warns(hm.HitmissWarning, match="'odl', which is no metric or system"):
        report.to_latex(names={"odl": "BERT"})


def test_the_caption_is_the_authors_latex(report):
    assert r"\caption{F$_1$ in \%. Brackets" in report.to_latex(caption=r"F$_1$ in \%.")
    for wrong in ({"caption": "5% off"}, {"caption": "a} {b"}, {"label": "a}"}):
        with pytest.raises(hm.InputError, match=next(iter(wrong))):
            report.to_latex(**wrong)


def test_intervals_can_be_left_out(report):
    for write in (report.to_latex, report.to_markdown):
        assert re.search(r"\[\.\d+, ", write())
        assert not re.search(r"\[\.\d+, |Brackets|interval\\\]", write(intervals=False))


def test_frames_hold_the_numbers_of_the_json(report):
    first, score = report.to_pandas().iloc[0], report.to_dict()["systems"][0]["scores"]
    assert (first["name"], first["precision_micro"]) == ("new", 294 / 300)
    assert first["precision_micro_low"] == score["precision_micro"]["low"]
    assert report.to_pandas("tests")["estimate"].tolist() == pytest.approx([54 / 300])
    with pytest.raises(hm.InputError, match="no table 'slices'; choose from 'systems', 'tests'"):
        report.to_markdown(tables="slices")
    perfect = hm.ConfusionMatrix([0, 1], [0, 1]).report().to_pandas("top_confusions")
    assert (len(perfect), list(perfect)) == (0, ["true", "pred", "count", "share"])


def test_csv_needs_no_pandas_and_holds_no_formula(report, rows, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        report.to_pandas()
    run("report", rows, "--pred", "old", "-o", "x.csv")
    assert Path("x.csv").read_text().startswith("metric,estimate,low,high\naccuracy,0.5,")
    run("report", rows, "--pred", "old", "-o", "x.csv", "--table", "top_confusions")
    assert Path("x.csv").read_text() == 'true,pred,count,share\n" =1+1",a,20,1.0\n'


def test_each_keyword_has_its_flag(rows):
    command = ["compare", rows, "--pred", "new", "--pred", "old", "--no-intervals"]
    flags = ["--table", "tests", "--names", "new=Ours", "--caption", "Gains.", "--label", "t"]
    latex = run(*command, *flags, "--format", "latex").stdout
    assert r"\caption{Gains. $^{*}$ marks" in latex
    assert r"\label{t}" in latex
    assert "Ours minus old" in run(*command, *flags[:4], "--format", "markdown").stdout
    assert "give --format latex or markdown or csv" in run(*command, *flags).stderr
    twice = ["--table", "tests", "--table", "systems", "--format", "csv"]
    assert "give --table once" in run(*command, *twice).stderr


def test_results_take_a_format_and_print_in_a_notebook():
    interval = hm.Interval(0.8, 0.7512, 0.8431, 0.95, "auto")
    gap = hm.Difference(0.02, 0.004, 0.036, 0.95, "bootstrap", 0.0143, 50, 0.9)
    assert f"{interval:.1%}" == "80.0% (95% interval 75.1% to 84.3%)"
    assert f"{gap:+.1%}".startswith("+2.0% (95% interval +0.4% to +3.6%), p = 0.0143")
    for result in (interval, gap, hm.Threshold(0.5, {"f1": interval})):
        shown = []
        vars(type(result))["_repr_pretty_"](result, SimpleNamespace(text=shown.append), False)
        assert shown == [str(result)] == [f"{result}"]
        assert repr(result).startswith(f"{type(result).__name__}(")


def test_a_long_fit_shows_its_pass_and_the_time(rows, monkeypatch, capsys):
    seen = []
    monkeypatch.setattr(progress, "_draw", lambda counter, *_: seen.append(counter))
    flags = ["--text", "new", "--label", "true", "-o", "m.hitmiss", "--progress"]
    assert run("train", rows, *flags).exit_code == 0
    assert seen[-1].count == hm.load("m.hitmiss").n_iter_ > 0
    monkeypatch.undo()
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress._native, "Progress", lambda: seen[-1])
    with progress.passes_line(True):
        time.sleep(0.2)
    assert re.search(rf"pass {seen[-1].count}, 0:00:\d\d elapsed", capsys.readouterr().err)
