"""Markdown, LaTeX and HTML reports, read back by parsers where there is one."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import hitmiss as hm
from hitmiss._cli import main
from pages import HOSTILE, Page

FORMATS = ["markdown", "latex", "html"]


def report_of(labels):
    return hm.ConfusionMatrix(labels * 2, labels + labels[::-1]).report(intervals=False)


def comparison(**options):
    true = np.arange(200) % 2
    wrong = {"old": 60, "new": 10, "near": 11}
    preds = {name: np.where(np.arange(200) < n, 1 - true, true) for name, n in wrong.items()}
    return hm.Comparison(true, preds).report(metrics=["accuracy", "error_rate"], **options)


def test_labels_stay_text_in_html():
    page = Page(report_of([*HOSTILE, "\x1b[31m"]).to_html())
    for tag in ("td", "text"):
        assert {*HOSTILE, "\\x1b[31m"} <= set(page.texts[tag])
    assert page.tags.count("script") == 1
    assert not page.attributes & {"src", "href"}


@pytest.mark.parametrize(
    ("label", "escaped"),
    [
        ("50%_x", r"50\%\_x"),
        ("$x$", r"\$x\$"),
        ("[bold]", "{[}bold{]}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("<script>", r"\textless{}script\textgreater{}"),
        ("a|b", r"a\textbar{}b"),
        ("a--b", r"a-\kern0pt-b"),
    ],
)
def test_labels_stay_text_in_latex(label, escaped):
    assert f"\n{escaped} & " in report_of([label, "other"]).to_latex()


@pytest.mark.parametrize(("baseline", "starred"), [(None, {"old"}), ("old", {"new", "near"})])
def test_the_paper_table_marks_the_best_and_the_significant(baseline, starred):
    report = comparison(baseline=baseline, intervals=False)
    rows = dict(re.findall(r"^(new|near|old) & (.*)", report.to_latex(), re.MULTILINE))
    assert re.findall(r"textbf\{(.*?)\}", "".join(rows.values())) == ["0.9500", "0.0500"]
    assert {name for name, row in rows.items() if "*" in row} == starred
    assert Page(report.to_html(digits=4)).texts["b"] == ["0.9500", "0.0500"]
    assert "**0.9500**" in report.to_markdown()


@pytest.mark.parametrize("form", FORMATS)
def test_digits_and_percent(form):
    write = getattr(hm.ConfusionMatrix([0, 1, 1], [0, 1, 0]).report(), f"to_{form}")
    assert "0.6667" in write()
    assert "0.666667" in write(digits=6)
    assert "66.67%" in write(percent=True).replace("\\", "")
    with pytest.raises(hm.InputError, match="digits"):
        write(digits=-1)


@pytest.mark.parametrize("n_classes", [80, 20_000])
def test_the_page_stays_small(n_classes):
    true, pred = np.random.default_rng(0).integers(n_classes, size=(2, 50_000))
    assert len(hm.ConfusionMatrix(true, pred).report(intervals=False).to_html()) < 500_000


def test_a_large_heat_map_shows_the_largest_confusion_as_a_share_of_its_whole_row():
    cm = hm.ConfusionMatrix([*range(500), *[400] * 3], [*range(500), *[450] * 3])
    assert "400 \u2192 450: 3 (75.0%)" in Page(cm._repr_html_()).texts["title"]


def test_notebooks_get_a_fragment():
    for shown in (report_of(HOSTILE), comparison(), hm.ConfusionMatrix()):
        tags = Page(shown._repr_html_()).tags
        assert tags[0] == "div"
        assert not {"html", "meta", "main"} & set(tags)


@pytest.mark.parametrize(
    ("form", "suffix", "mark"),
    [("markdown", "md", "### Scores"), ("latex", "tex", r"\toprule"), ("html", "HTML", "<svg")],
)
def test_the_command_writes_each_format(tmp_path, form, suffix, mark):
    source, output = tmp_path / "rows.csv", tmp_path / f"report.{suffix}"
    source.write_text("true,pred\na,a\nb,a\nb,b\n")
    printed = CliRunner().invoke(main, ["report", str(source), "--format", form]).stdout
    CliRunner().invoke(main, ["report", str(source), "-o", str(output)])
    assert output.read_text(encoding="utf-8") == printed
    assert mark in printed
    assert "--exclude" in printed.replace(r"\kern0pt", "")


def test_labels_stay_text_on_a_terminal():
    first_words = {line.split()[0] for line in str(report_of(HOSTILE)).splitlines() if line}
    assert set(HOSTILE) <= first_words
