"""The public names, signatures, flags and JSON keys are those in surface.txt.

Programs depend on every line of that listing. After adding to the interface on purpose, run

    python tests/helpers/surface.py > tests/surface.txt
"""

import ast
import difflib
import doctest
import inspect
import sys
from functools import cached_property
from pathlib import Path

import pytest

import hitmiss as hm
from hitmiss._cli import main
from places import TESTS
from surface import CLASSES, MODULES, PROTOCOLS, full_name, members, public, surface

LISTING = TESTS / "surface.txt"


def test_the_surface_is_the_listed_one():
    listed, found = LISTING.read_text(encoding="utf-8"), "\n".join(surface())
    changes = difflib.unified_diff(
        listed.splitlines(), found.splitlines(), LISTING.name, "the package", lineterm=""
    )
    if diff := "\n".join(changes):
        pytest.fail(f"the public interface has changed:\n{diff}", pytrace=False)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_module_shows_only_what_it_exports(module):
    subpackages = ["dask", "metrics", "spark", "text"] if module is hm else []
    assert public(dir(module)) == sorted([*module.__all__, *subpackages])
    assert {getattr(module, name).__module__ for name in module.__all__} == {module.__name__}


@pytest.mark.parametrize("kind", CLASSES, ids=full_name)
def test_each_method_has_an_example_that_runs(kind, monkeypatch):
    # --doctest-modules passes over a method whose class names another module as its home.
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name, member in members(kind).items():
        if name in PROTOCOLS:
            continue
        assert member.__doc__, name
        if not isinstance(member, property | cached_property):
            names = dict(vars(sys.modules[kind.__module__]))
            test = doctest.DocTestParser().get_doctest(member.__doc__, names, name, None, None)
            failed, attempted = doctest.DocTestRunner().run(test)
            assert attempted and not failed, name
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def test_each_keyword_has_its_flag():
    def keywords(*functions):
        found = (p for f in functions for p in inspect.signature(f).parameters.values())
        return {p.name for p in found if p.kind is p.KEYWORD_ONLY}

    matrix, both, text = hm.ConfusionMatrix, hm.Comparison, hm.text
    shown = keywords(matrix.score, hm.Report.to_markdown)
    wanted = {
        "count": keywords(matrix, matrix.from_files),
        "report": keywords(matrix, matrix.from_files, matrix.report, matrix.plot) | shown,
        "compare": keywords(both, both.from_files, both.report) | shown,
        "train": keywords(text.Tokenizer, text.UnigramModel, text.NaiveBayes)
        | keywords(text.LogisticClassifier)
        | {"sample_weight"},
    }
    # These take objects, or an axis that no table has.
    flagless = {"ax", "tokenizer", "class_axis"}
    for name, expected in wanted.items():
        assert expected - {p.name for p in main.commands[name].params} <= flagless, name


def test_the_commands_reach_private_attributes_in_one_module_only():
    for path in Path(hm.__file__).with_name("_cli").glob("*.py"):
        reached = [
            ast.unparse(node)
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.Attribute)
            and node.attr.startswith("_")
            and not node.attr.endswith("__")
            and ast.unparse(node.value) != "self"
        ]
        assert path.name == "internals.py" or not reached, path.name


def test_only_the_commands_import_the_package_itself():
    # import-linter must overlook such imports, as it takes `from hitmiss import _native` for one.
    package = Path(hm.__file__).parent
    for path in {*package.rglob("*.py")} - {*package.glob("_cli/*.py")}:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                assert "hitmiss" not in [each.name for each in node.names], path
            elif isinstance(node, ast.ImportFrom) and node.module == "hitmiss":
                assert [each.name for each in node.names] == ["_native"], path
