"""Reports, pictures and commands on scores."""

import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import hitmiss as hm
from commands import as_json, run

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=20_000)
LOGITS = RNG.normal(2 * TRUTH - 1)


def drawings(report):
    return list(map(ElementTree.fromstring, re.findall("<svg.*?</svg>", report.to_html())))


def test_the_page_draws_three_thinned_curves():
    report = pickle.loads(pickle.dumps(hm.Probabilities(TRUTH, LOGITS, logits=True).report()))
    titles = [svg.get("aria-label") for svg in drawings(report)]
    assert titles == ["ROC", "Precision and recall", "Reliability"]
    assert all(svg.find("polygon") is not None for svg in drawings(report))
    assert len(report.to_html()) < 100_000
    assert list(report.to_dict()["scores"])[:2] == ["roc_auc", "average_precision"]


def test_many_classes_draw_the_worst_ten():
    labels = [f"<{i}>" for i in range(12)]
    truth = np.arange(600) % 12
    logits = np.random.default_rng(0).normal(np.eye(12)[truth] * np.arange(12) / 3)
    scored = hm.Probabilities(np.take(labels, truth), logits, labels=labels, logits=True)
    report = scored.report()
    assert len(drawings(report)[0].findall("polyline")) == 10
    found = [entry["roc_auc"]["estimate"] for entry in report.to_dict()["classes"]]
    assert found == scored.per_class("roc_auc").tolist()


def test_without_curves_the_losses_remain():
    scored = hm.Probabilities(TRUTH, LOGITS, logits=True, curves=False)
    content = scored.report().to_dict()
    assert "curves=True" in content["notes"][0]
    expected = np.logaddexp(0, (1 - 2 * TRUTH) * LOGITS).mean()
    assert content["scores"]["log_loss"]["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("curve", ["roc", "pr", "reliability"])
def test_each_system_has_a_curve_and_a_band(curve):
    systems = {"_new": LOGITS, "old": LOGITS / 2}
    both = hm.Comparison(TRUTH, systems, task="probabilities", logits=True)
    ax = both.plot(curve, ax=Figure().add_subplot())
    assert [text.get_text().split(":")[0] for text in ax.get_legend().get_texts()] == list(systems)
    assert len(ax.collections) == 2
    assert len(both["old"].plot(curve, ax=Figure().add_subplot()).collections) == 1


def test_labels_have_no_curves():
    with pytest.raises(hm.InputError, match=r"report\(\).plot"):
        hm.Comparison([0, 1], {"a": [0, 1], "b": [1, 1]}).plot("roc")


def test_the_command_chooses_a_threshold(tmp_path):
    path, picture = tmp_path / "scores.csv", tmp_path / "pr.svg"
    path.write_text("label,score\nham,0.1\nham,0.4\nspam,0.35\nspam,0.8\n")
    command = ["report", path, "--pred", "score", "--choose-threshold", "f1"]
    assert "--task probabilities" in run(*command).stderr
    command += ["--task", "probabilities"]
    assert "--pos-label" in run(*command).stderr
    content = as_json(*command, "--pos-label", "spam", "--plot", picture, "--curve", "pr")
    assert content["scores"]["roc_auc"]["estimate"] == 0.75
    assert content["threshold"]["value"] == 0.35
    assert content["threshold"]["scores"]["recall"]["estimate"] == 1
    assert "Precision" in picture.read_text()
