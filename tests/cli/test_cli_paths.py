"""The commands' paths: standard input, systems' names, saved tallies and the output file."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import hitmiss as hm
from commands import as_json, run
from hitmiss._cli import main
from processes import posix_only
from tables import accuracies, cells, encoded, put, refusal, report, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HEADER = ["label", "pred"]
ROWS = [("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")] * 5
PERFECT = [(true, true) for true, _ in ROWS]
BOTH = ["--pred", "new", "--pred", "old"]


def process(arguments, **streams):
    command = [sys.executable, "-m", "hitmiss", *arguments.split()]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, check=False, timeout=60, **streams)


def unsigned(*arguments):
    """A report without its signature, which names the columns only when it has read them."""
    return as_json(*arguments) | {"signature": None, "title": None}


def saved(name, *arguments):
    result = run("count", *arguments, "-o", name)
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    return name


@pytest.fixture
def two_systems(in_tmp_path):
    return table("two.csv", ["label", "new", "old"], [(true, true, pred) for true, pred in ROWS])


@pytest.mark.parametrize(
    ("path", "extension"),
    [("-", "csv"), ("-", "jsonl.gz"), pytest.param("/dev/stdin", "tsv", marks=posix_only)],
)
def test_a_pipe_is_read_whole(path, extension):
    content = encoded(extension.split("."), HEADER, ROWS)
    result = process(f"report {path} --format json", input=content)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["counts"] == [[5, 5], [0, 10]]
    assert len(result.stderr.splitlines()) == 1


def test_standard_input_is_read_once():
    assert "only once" in refusal("report", "-", "--true-file", "-")


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("new.csv runs/old.csv.gz", "new old"),
        ("runs/a/test.csv runs/b/test.csv base.csv", "a b base"),
        ("a/1/p.csv a/2/p.csv b/1/p.csv b/2/p.csv", "a/1 a/2 b/1 b/2"),
        ("p.csv old/p.csv", "p old"),
        ("p.csv p.jsonl", "p.csv p.jsonl"),
        ("lr=0.1/p.csv lr=0.2/p.csv", "lr=0.1 lr=0.2"),
        ("a/*.csv b/*.jsonl", "a b"),
        ("new-*.csv old-*.csv", "new old"),
    ],
)
def test_a_system_is_named_by_what_tells_its_path_apart(arguments, names):
    for path in arguments.split():
        table(path.replace("*", "0"), HEADER, ROWS)
    assert sorted(accuracies(*arguments.split())) == sorted(names.split())


def test_systems_can_be_named_and_can_be_folders():
    table("v1.0/a.csv", HEADER, ROWS[:8])
    table("v1.0/b.csv", HEADER, ROWS[8:])
    table("lr=3/p.csv", HEADER, PERFECT)
    assert accuracies("v1.0", "org/best=lr=3/p.csv") == {"org/best": 1, "v1.0": 0.75}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("compare a.csv", "two systems"),
        ("compare a.csv a.csv", "NAME=PATH"),
        ("compare x=a.csv x=two.csv", "NAME=PATH"),
        ("compare a.csv two.csv --pred new --pred old", "not both"),
        ("compare x=two.csv --pred new --pred old", "leave out NAME="),
        ("report two.csv --pred new --pred old", "hitmiss compare"),
        ("count a.csv", "--output"),
        ("count a.csv -o -", "a file"),
        ("count a.csv -o absent/a.hm", "does not exist"),
        ("report both.hm", "hitmiss compare"),
        ("report a.hm ./a.hm", "twice"),
        ("report a.*", "both rows and a saved tally"),
        ("count a.hm both.hm -o sum.hm", "do not add up"),
        ("report a.hm a.csv --ignore-true b", "'a.hm' cannot be added"),
        ("compare a.hm a.csv", "--unpaired"),
        ("compare a.hm both.hm --unpaired", "saved comparison"),
        ("compare both.hm --groups doc", "--groups cannot apply"),
        ("report a.hm --fold-case", "--fold-case cannot apply"),
        ("report a.hm --no-header", "--no-header cannot apply"),
        ("report a.hm --missing error", "--missing cannot apply"),
        ("report a.hm --true-file a.csv", "--true-file cannot apply"),
    ],
)
def test_what_cannot_work_is_refused(two_systems, arguments, words):
    saved("a.hm", table("a.csv", HEADER, ROWS))
    saved("both.hm", two_systems, *BOTH)
    assert words in refusal(*arguments.split())


def test_saved_tallies_add_up_to_the_report_of_their_files():
    a, b = table("a.csv", HEADER, ROWS), table("b.jsonl", HEADER, [("c", "a")])
    os.mkdir("tallies")
    parts = saved("tallies/a.hm", a), saved("tallies/b.hm", b)
    expected = unsigned("report", a, b, "--exclude", "c")
    for paths in (parts, ["tallies"], ["tallies/*"], [saved("sum", *parts)], [parts[0], b]):
        assert unsigned("report", *paths, "--exclude", "c") == expected
    assert hm.load("sum").cells() == Counter([*ROWS, ("c", "a")])


def test_a_damaged_tally_is_refused():
    content = Path(saved("a.hm", table("a.csv", HEADER, ROWS))).read_bytes()
    assert "cut.hm" in refusal("report", put("cut.hm", content[:-3]))


def test_several_columns_save_a_comparison(two_systems):
    parts = saved("a.hm", two_systems, *BOTH), saved("b.hm", two_systems, *BOTH)
    assert unsigned("compare", parts[0]) == unsigned("compare", two_systems, *BOTH)
    assert as_json("compare", *parts)["n_rows"] == 40


def test_different_test_sets_are_compared_unpaired():
    paths = table("new.csv", HEADER, PERFECT[:12]), table("old.csv", HEADER, ROWS)
    new, old = map(hm.ConfusionMatrix.from_files, paths)
    flags = ["--unpaired", "--metric", "accuracy", "--n-resamples", 500]
    content = unsigned("compare", *paths, *flags)
    expected = hm.unpaired_test(new, old, "accuracy", n_resamples=500)
    assert content["tests"][0]["p_value"] == expected.p_value
    tallies = saved("new.hm", paths[0]), saved("old.hm", paths[1])
    assert unsigned("compare", *tallies, *flags) == content
    result = run("compare", *paths, *flags, "--min-rows", 15)
    assert result.exit_code == 1
    assert "'new'" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("output_format", ["text", "json"])
@pytest.mark.parametrize(
    "command", ["report two.csv --pred old", "compare two.csv " + " ".join(BOTH)]
)
def test_the_output_file_holds_what_would_be_printed(two_systems, command, output_format):
    arguments = [*command.split(), "--format", output_format]
    result = run(*arguments, "-o", "out")
    assert (result.exit_code, result.stdout) == (0, "")
    assert Path("out").read_text("utf-8") == run(*arguments, "-o", "-").stdout


def test_a_name_that_ends_in_json_picks_the_format():
    run("report", table("a.csv", HEADER, ROWS), "--no-intervals", "-o", "out.json")
    assert json.loads(Path("out.json").read_text()) == report("a.csv")


@pytest.mark.parametrize(
    "arguments",
    [
        "report run/a.csv -o run/a.csv",
        "report run -o link.csv",
        "count run/*.csv -o run/a.csv",
        "report b.csv --true-file run/a.csv -o run/../run/a.csv",
        "compare x=run y=b.csv -o run/a.csv",
    ],
)
@posix_only
def test_an_input_is_never_the_output(arguments):
    os.symlink(table("run/a.csv", HEADER, ROWS), "link.csv")
    table("b.csv", HEADER, ROWS)
    assert "is also read" in refusal(*arguments.split())
    assert cells("run/a.csv") == Counter(ROWS)


def test_nor_is_a_redirected_stream():
    with open(table("a.csv", HEADER, ROWS), "a+b") as stream:
        assert b"is also read" in process("report a.csv", stdout=stream).stderr
        assert b"is also read" in process("report - -o a.csv", stdin=stream).stderr
    assert cells("a.csv") == Counter(ROWS)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_asked_for_on_a_terminal_only(monkeypatch, terminal):
    asked, from_files = [], hm.ConfusionMatrix.from_files

    def spy(paths, progress, **options):
        asked.append(progress)
        return from_files(paths, **options)

    monkeypatch.setattr(hm.ConfusionMatrix, "from_files", spy)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    main(["report", table("a.csv", HEADER, ROWS)], standalone_mode=False)
    assert asked == [terminal]


@pytest.mark.parametrize("name", main.commands)
def test_the_examples_in_the_help_are_valid(name):
    examples = run(name, "--help").stdout.partition("Examples:")[2].partition("Options:")[0]
    _, *commands = examples.split(f"hitmiss {name} ")
    assert len(commands) >= 3
    for command in commands:
        context = main.commands[name].make_context(name, shlex.split(command.splitlines()[0]))
        assert context.params["paths"]
