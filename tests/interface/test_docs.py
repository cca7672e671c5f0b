"""The manual's examples run, its links lead somewhere, and its reference is true to the code.

A page's fenced blocks run in order, in a temporary folder:

- ``python`` is executed, or compared with its output if it is a doctest;
- in ``sh``, each command must succeed;
- ``console`` has commands after ``$``, whose output is compared, with ``...`` for any text;
- ``text`` is a formula, a diagram, or a command that cannot run here.

Any other kind of block is an error.
"""

import doctest
import importlib
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from functools import cache
from itertools import pairwise

import matplotlib.pyplot as plt
import pytest
from markdown_it import MarkdownIt
from sklearn.datasets import load_breast_cancer

import surface
from api_page import reference
from commands import run
from places import ROOT
from readers_files import write_the_readers_files

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(read(page))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def torch_names(request):
    torch = pytest.importorskip("torch")
    loopback = socket.if_nameindex()[0][1]
    request.getfixturevalue("monkeypatch").setenv("GLOO_SOCKET_IFNAME", loopback)
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    request.addfinalizer(torch.distributed.destroy_process_group)
    dataset = [(torch.rand(1, 4, 4), torch.randint(3, (4, 4)), i) for i in range(20)]
    return {"model": torch.nn.Conv2d(1, 3, 1), "dataset": dataset, "n_classes": 3}


def transformers_names(request):
    library = pytest.importorskip("transformers")
    tags = dict(enumerate(["O", "B-PER", "I-PER"]))
    config = library.BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1, id2label=tags)
    return {
        "model": library.BertForTokenClassification(config),
        "args": library.TrainingArguments("trainer", report_to="none", use_cpu=True),
        "dataset": [{"input_ids": [1, 2, 3], "labels": [-100, 0, i % 3]} for i in range(6)],
    }


def lightgbm_names(request):
    library = pytest.importorskip("lightgbm")
    rows, labels = load_breast_cancer(return_X_y=True)
    train, valid = (library.Dataset(rows[at::2], labels[at::2]) for at in (0, 1))
    return {"train": train, "valid": valid}


def mlflow_names(request):
    request.getfixturevalue("monkeypatch").setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    library = pytest.importorskip("mlflow")
    library.set_tracking_uri(f"sqlite:///{os.path.abspath('runs.db')}")
    with library.start_run(), pytest.raises(library.MlflowException):
        library.log_metric("recall@fpr0.01", 1)
    return {}


def pyspark_names(request):
    # The example's getOrCreate() finds this local session.
    request.getfixturevalue("spark")
    return {}


# A block that imports one of these is a test of its own, so that skipping it skips nothing else.
# Each gives the names that the block takes to be the reader's.
SETUPS = {
    "torch": torch_names,
    "transformers": transformers_names,
    "pyspark": pyspark_names,
    "lightgbm": lightgbm_names,
    "mlflow": mlflow_names,
}


def examples():
    for page in PAGES:
        by_package = defaultdict(list)
        for block in tokens(page):
            if block.type in ("fence", "code_block") and block.info != "text":
                imported = re.findall(r"^(?:import|from) (\w+)", block.content, re.MULTILINE)
                by_package[next((name for name in imported if name in SETUPS), "")].append(block)
        for package, blocks in by_package.items():
            yield pytest.param(page, package, blocks, id=f"{name_of(page)} {package}".strip())


def run_python(source, names, page, line):
    if not source.startswith(">>>"):
        exec(compile("\n" * line + source, page, "exec"), names)
        return
    # A blank line would end the expected output.
    source = source.replace("\n\n", "\n<BLANKLINE>\n")
    test = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), line)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, clear_globs=False).failed
    names.update(test.globs)


def run_command(command):
    """The exit status, and all that a terminal would show."""
    program, *arguments = shlex.split(command, comments=True)
    if "|" in arguments:
        if os.name != "posix":
            pytest.skip("the page's pipelines need bash")
        function = f'hitmiss() {{ {shlex.quote(sys.executable)} -m hitmiss "$@"; }}'
        script = f"set -o pipefail; {function}; {command}"
        done = subprocess.run(
            ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return done.returncode, done.stdout
    if program == "pip":
        # Installing is CI's job, but what is installed must be this folder.
        assert arguments == ["install", "."], command
        return 0, ""
    if program == "make":
        # Building is CI's job. Of a target's recipe, only the calls of hitmiss run here.
        recipe = re.search(rf"^{arguments[0]}:.*\n((?:\t.*\n)+)", read("Makefile"), re.MULTILINE)
        assert recipe, command
        run_sh("\n".join(re.findall(r"\$\(BIN\)/(hitmiss .*)", recipe[1])))
        return 0, ""
    if program == "python":
        runpy.run_path(*arguments, run_name="__main__")
        return 0, ""
    assert program == "hitmiss", f"no way to run: {command}"
    # In this process, since starting Python for each command would take most of the time.
    result = run(*arguments)
    return result.exit_code, result.output


def run_sh(source):
    for command in source.splitlines():
        status, output = run_command(command)
        assert status == 0, f"{command}\n{output}"


def run_console(source):
    status = 0
    for step in re.split(r"^\$ ", source, flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        if command == "echo $?":
            status, output = 0, f"{status}\n"
        else:
            assert status == 0, f"the command before this one failed: {command}"
            status, output = run_command(command)
        if not doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS):
            assert output == shown, command
    assert status == 0, "the last command failed"


@pytest.mark.parametrize(("page", "package", "blocks"), list(examples()))
def test_the_examples_run(page, package, blocks, in_tmp_path, request):
    shutil.copytree(ROOT / "examples", "examples")
    write_the_readers_files()
    plt.switch_backend("agg")
    request.addfinalizer(lambda: plt.close("all"))
    names = SETUPS[package](request) if package else {}
    for block in blocks:
        line = block.map[0] + 1
        if block.info == "python":
            run_python(block.content, names, page, line)
        else:
            shells = {"sh": run_sh, "console": run_console}
            assert block.info in shells, f"line {line}: no way to run a {block.info!r} block"
            shells[block.info](block.content.replace("\\\n", ""))


def anchors(page):
    """As GitHub makes them."""
    titles = (b.content.lower() for a, b in pairwise(tokens(page)) if a.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in titles}


def links(page):
    parts = (part for token in tokens(page) for part in token.children or [])
    return {link for part in parts if (link := part.attrGet("href") or part.attrGet("src"))}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_resolve(page):
    for link in links(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    assert {name_of(page) for page in ROOT.glob("docs/*.md")} <= links("README.md")


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "api.md"], ids=name_of)
def test_a_page_is_short_enough_to_finish(page):
    assert len(read(page).split()) <= 2000


def test_the_manual_is_short():
    pages = list(ROOT.glob("docs/*.md"))
    assert len(pages) <= 22
    assert sum(len(read(page).split()) for page in pages if page.name != "api.md") <= 22_000


def test_the_reference_is_that_of_the_code():
    assert read("docs/api.md") == reference(), "run make reference"


def test_each_json_key_is_documented():
    objects = surface.samples()
    words = set(re.findall(r'[`"](\w+)[`"]', read("docs/reports.md")))
    for kind in (surface.hm.ConfusionMatrix, surface.hm.Comparison):
        for path in surface.key_paths(objects[kind].report(n_resamples=200).to_dict()):
            # Under "scores", the keys are the names of metrics.
            assert set(re.findall(r"\w+", re.sub(r"(?<=scores)\.\w+", "", path))) <= words, path


def test_the_figures_shown_are_those_measured(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    # Importing the benchmarks sets the number of threads for later processes.
    monkeypatch.setattr(os, "environ", os.environ.copy())
    publish = importlib.import_module("bench.publish")
    measured, chart = publish.load(), read("docs/speed.svg")
    for path, text in publish.pages(measured).items():
        assert read(path) == text, "run python -m bench.publish"
    for bar in publish.bars(measured):
        assert f">{bar.label}<" in chart, "run python -m bench.publish"
