"""The HTML page reads without the manual."""

import re

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner
from nbclient import NotebookClient

import hitmiss as hm
from hitmiss._cli import main

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=400)
NEW, OLD = (TRUTH ^ (RNG.random(400) < rate) for rate in (0.1, 0.3))
SIDES = {
    "labels": lambda own: own,
    "probabilities": lambda own: 0.5 * own + 0.5 * RNG.random(400),
    "multilabel": lambda own: [["k", "pq"[v]] for v in own],
    "spans": lambda own: [["O", "B-" + "pq"[v]] for v in own],
    "values": lambda own: own == TRUTH,
}


def words(page):
    """What stands above the notes."""
    body = re.sub(r"(?s)<(style|script)>.*?</\1>", "", page).partition("How to read this")[0]
    return re.sub(r"<[^>]*>", "|", body)


@pytest.mark.parametrize("task", SIDES)
def test_no_task_shows_a_keyword(task):
    truth = {"values": None, "probabilities": TRUTH}.get(task, SIDES[task](TRUTH))
    preds = {"new": SIDES[task](NEW), "old": SIDES[task](OLD)}
    both = hm.Comparison(truth, preds, task=task, slices=np.arange(400) % 2)
    for report in (both.report(), both["new"].report()):
        assert not re.findall(r"\w+[_@]\w+|\w=|--\w|\|[ab]\|", words(report.to_html()))


def test_users_names_stay_and_digits_follow_the_interval():
    page = words(hm.Comparison(TRUTH, {"f1_macro": NEW, "0.1234": OLD}).report().to_html())
    assert re.search(
        r"In macro F1, &#x27;f1_macro&#x27; is ahead of &#x27;0.1234&#x27; by 0.\d{3},", page
    )
    many = hm.ConfusionMatrix.from_counts([[900_000, 100_000], [100_000, 900_000]])
    assert "|0.90000 |" in words(many.report().to_html())


def test_a_gate_is_told_in_words(tmp_path):
    (path := tmp_path / "rows.csv").write_text("label,pred\n" + "a,a\nb,a\n" * 9)
    flags = ["report", str(path), "--fail-under", "f1_macro=0.9", "--format", "html"]
    assert (
        "FAILED (Macro F1 of at least 0.9): macro F1 is" in CliRunner().invoke(main, flags).stdout
    )


def test_the_threshold_is_marked_where_it_lies_on_the_curve():
    scored = hm.Probabilities(TRUTH, SIDES["probabilities"](NEW))
    at = scored.at(scored.choose_threshold("f1").value)
    marks = re.findall(
        r'cx="([\d.]+)" cy="([\d.]+)" r="5"', scored.report(choose_threshold="f1").to_html()
    )
    fpr, recall, precision = at.scores(["fpr", "recall", "precision"]).values()
    assert np.array(marks, float) / 280 == pytest.approx(
        np.array([[fpr, 1 - recall], [recall, 1 - precision]]), abs=1e-3
    )


def test_a_jupyter_kernel_displays_it():
    source = "import hitmiss as hm\nhm.ConfusionMatrix([0, 1, 1], [0, 1, 0]).report()"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    (output,) = NotebookClient(notebook, timeout=120).execute().cells[0].outputs
    assert "Macro F1" in output.data["text/html"] and "f1_macro" not in words(
        output.data["text/html"]
    )
