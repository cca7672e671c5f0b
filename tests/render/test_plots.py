"""Heat maps, score plots and --plot."""

import io
import sys
import tracemalloc
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, f1_score

import hitmiss as hm
from hitmiss._cli import main

pytestmark = pytest.mark.filterwarnings("error:Glyph")

TRUE, PRED = list("aaaabbbccc"), list("aaabbbacca")


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def run(in_tmp_path):
    Path("rows.csv").write_text("label,new,old\na,a,b\nb,b,b\na,a,a\nb,a,a\n")
    return lambda command: CliRunner().invoke(main, command.split(), catch_exceptions=False)


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def render(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)


@pytest.mark.parametrize("normalize", ["true", "pred", "all", None])
def test_the_heat_map_holds_scikit_learns_matrix(ax, normalize):
    weights = np.arange(1.0, 11)
    cm = hm.ConfusionMatrix(TRUE, PRED, sample_weight=weights)
    assert cm.plot(normalize=normalize, ax=ax) is ax
    expected = confusion_matrix(TRUE, PRED, normalize=normalize, sample_weight=weights)
    np.testing.assert_allclose(ax.images[0].get_array().filled(0), expected)
    assert len(ax.texts) == np.count_nonzero(expected)


def test_rounding_hides_no_mistake(ax):
    hm.ConfusionMatrix.from_counts([[9999, 1], [0, 5]]).plot(ax=ax)
    assert [text.get_text() for text in ax.texts] == [">99%", "<1%", "100%"]


def test_a_prediction_that_is_no_class_has_a_column_but_no_row(ax):
    hm.ConfusionMatrix(["a", "b"], ["a", None], missing="wrong").plot(ax=ax)
    assert names(ax) == ["a", "b"]
    assert ax.get_xticklabels()[-1].get_text() == "(missing)"


def test_a_lone_confusion_shows_among_too_many_classes_for_a_dense_matrix(ax):
    true = np.arange(30_000).repeat(10)
    cm = hm.ConfusionMatrix(true, np.where(true == 0, true[-1], true))
    tracemalloc.start()
    cm.plot(ax=ax)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert ax.images[0].get_array()[0, -1] == 1
    assert "largest of" in ax.get_title()
    assert len(names(ax)) <= 25


def test_a_new_figure_names_each_of_100_classes():
    pyplot.switch_backend("agg")
    labels = [f"{i:036}" for i in range(100)]
    ax = hm.ConfusionMatrix(labels, labels).plot()
    pyplot.close(ax.figure)
    assert names(ax) == labels


@pytest.mark.parametrize("of_report", [False, True])
def test_labels_stay_text(ax, of_report):
    plain = ["$x$", r"$\broken{$", "<script>", "[bold]", "a|b", "50%_x"]
    labels = [*plain, "\x1b[31m", "a\nb", "\U0010fffd"]
    cm = hm.ConfusionMatrix(labels, labels)
    (cm.report(intervals=False) if of_report else cm).plot(ax=ax)
    render(ax)
    assert set(names(ax)) == {*plain, r"\x1b[31m", r"a\nb", r"\U0010fffd"}


def test_korean_labels_find_a_font_and_change_no_setting(ax):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no CJK font is installed")
    before = matplotlib.rcParams.copy()
    hm.ConfusionMatrix(["경제", "정치"], ["경제", "경제"]).plot(ax=ax)
    render(ax)
    assert names(ax) == ["경제", "정치"]
    assert matplotlib.rcParams["font.family"] == before["font.family"]
    assert matplotlib.rcParams["font.sans-serif"] == before["font.sans-serif"]


def test_classes_are_drawn_worst_first(ax):
    hm.ConfusionMatrix(TRUE, PRED).report(confidence=0.9).plot(ax)
    expected = f1_score(TRUE, PRED, average=None, labels=names(ax))
    np.testing.assert_allclose(ax.lines[-1].get_xdata(), expected)
    assert list(expected) == sorted(expected)
    assert "90%" in ax.get_title()


def test_many_classes_become_a_curve(ax):
    true = np.arange(600) % 200
    pred = np.where(np.arange(600) < 50, 0, true)
    hm.ConfusionMatrix(true, pred).report(intervals=False).plot(ax)
    expected = np.sort(f1_score(true, pred, average=None))
    np.testing.assert_allclose(ax.lines[0].get_xdata(), expected)
    assert "interval" not in ax.get_title()


def test_systems_are_drawn_with_the_reports_intervals(ax):
    report = hm.Comparison(TRUE, {"old": PRED, "new": TRUE}).report(metrics=["accuracy"])
    report.plot(ax)
    assert names(ax) == ["new", "old"]
    scores = [system["scores"]["accuracy"] for system in report.to_dict()["systems"]]
    drawn = [line[:, 0].tolist() for line in ax.collections[0].get_segments()]
    assert drawn == [[score["low"], score["high"]] for score in scores]


def test_bad_arguments_are_refused(ax):
    cm = hm.ConfusionMatrix(TRUE, PRED)
    with pytest.raises(hm.InputError, match="normalize="):
        cm.plot(normalize="rows", ax=ax)
    with pytest.raises(hm.InputError, match="ax="):
        cm.plot(ax=ax.figure)
    with pytest.raises(hm.InputError, match="no rows"):
        hm.ConfusionMatrix().plot(ax=ax)


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"hitmiss\[plot\]"):
        hm.ConfusionMatrix(TRUE, PRED).plot()


@pytest.mark.parametrize(
    ("command", "file", "start"),
    [
        ("report rows.csv --pred new", "p.PNG", b"\x89PNG"),
        ("compare rows.csv --pred new --pred old", "p.svg", b"<?xml"),
    ],
)
def test_the_commands_write_a_picture_beside_the_report(run, command, file, start):
    result = run(f"{command} --plot {file}")
    assert result.exit_code == 0
    assert "accuracy" in result.stdout
    assert Path(file).read_bytes().startswith(start)


@pytest.mark.parametrize("flags", ["p.txt", "absent/p.png", "p.png -o p.png"])
def test_a_bad_picture_path_is_refused_before_counting(run, flags):
    result = run(f"report rows.csv --pred new --plot {flags}")
    assert result.exit_code == 2
    assert "--plot" in result.stderr
    assert "columns:" not in result.stderr


def test_a_failed_write_keeps_the_old_picture(run, monkeypatch):
    def fail(_, stream, **__):
        stream.write(b"half")
        raise OSError("the disk is full")

    monkeypatch.setattr("matplotlib.backend_bases.FigureCanvasBase.print_figure", fail)
    Path("p.png").write_bytes(b"old")
    assert run("report rows.csv --pred new --plot p.png").exit_code == 2
    assert Path("p.png").read_bytes() == b"old"


def test_normalize_reaches_the_heat_map(run):
    assert run("report rows.csv --pred new --plot p.svg --normalize pred").exit_code == 0
    assert "share of the predicted class" in Path("p.svg").read_text(encoding="utf-8")
    assert run("report rows.csv --pred new --plot p.svg --normalize none").exit_code == 0
    assert "share of" not in Path("p.svg").read_text(encoding="utf-8")
    assert "add --plot" in run("report rows.csv --pred new --normalize pred").stderr
