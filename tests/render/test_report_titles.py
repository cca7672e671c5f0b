"""The title of a report, given or taken from its files."""

import json

import pytest
from click.testing import CliRunner

import hitmiss as hm
from hitmiss._cli import main

ROWS = "label,pred\n0,0\n1,1\n1,0\n"


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / name / "test.csv" for name in "abcd"]
    for path in paths:
        path.parent.mkdir()
        path.write_text(ROWS)
    return paths


@pytest.mark.parametrize(
    "counted",
    [
        hm.ConfusionMatrix([0, 1], [0, 1]),
        hm.Probabilities([0, 1], [0.2, 0.9]),
        hm.Values([0.2, 0.9]),
        hm.Comparison([0, 1], {"a": [0, 1], "b": [1, 1]}),
    ],
)
def test_a_given_title_heads_the_report(counted):
    report = counted.report(title="Q3 <run>")
    assert str(report) == f"Q3 <run>\n\n{counted.report()}"
    assert report.to_markdown().startswith("## Q3 &lt;run&gt;\n\n")
    assert "<title>Q3 &lt;run&gt;</title>" in report.to_html()
    assert "<h1>Q3 &lt;run&gt;</h1>" in report.to_html()
    assert report.to_dict()["title"] == "Q3 <run>"
    assert counted.report().to_dict()["title"] is None


def test_a_report_of_a_file_is_titled_after_it_but_not_in_print(files):
    counted = hm.ConfusionMatrix.from_files(files[0])
    assert counted.report().to_markdown().startswith("## test.csv\n")
    assert str(counted.report()).startswith("3 rows")
    assert counted.report(title="").to_dict()["title"] is None


def test_several_files_lose_the_folders_that_they_share(files):
    both = hm.Comparison.from_files({"new": files[0], "old": files[1]})
    assert both.report().to_dict()["title"] == "a/test.csv, b/test.csv"
    title = hm.ConfusionMatrix.from_files(files).report().to_dict()["title"]
    assert title == "a/test.csv, b/test.csv and 2 more files"


def test_a_title_is_text():
    with pytest.raises(hm.InputError, match="title="):
        hm.Values([1.0]).report(title=3)


@pytest.mark.parametrize("command", ["report", "compare"])
def test_the_commands_take_a_title(files, command):
    arguments = [command, *map(str, files[:2]), "--title", "Nightly", "--format", "json"]
    assert json.loads(CliRunner().invoke(main, arguments).stdout)["title"] == "Nightly"
