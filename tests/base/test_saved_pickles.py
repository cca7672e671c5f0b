"""What the first release pickled still opens. Beside each sample is what that release gave."""

import json
import pickle
import pickletools
import re

import numpy as np
import pytest

import hitmiss as hm
from places import TESTS

FOLDER = TESTS / "saved" / "pickles_v1"
MATRICES = ["matrix", "matrix_without_intervals", "matrix_with_extras", "matrix_of_many_classes"]
REPORTS = [*MATRICES, "comparison", "comparison_with_extras", "comparison_unpaired"]
FORMS = (str, hm.Report.to_dict, hm.Report.to_markdown, hm.Report.to_latex, hm.Report.to_html)


def sample(name):
    given = json.loads((FOLDER / f"{name}.json").read_bytes())
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes()), given


def cut_to(new, old):
    """`new` without the keys that it has gained."""
    if isinstance(old, dict):
        return {key: cut_to(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [cut_to(*pair) for pair in zip(new, old, strict=True)]
    return new


def numbers(text):
    return set(re.findall(r"\d\.\d{4}\b", text))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_gives_what_it_gave(name):
    report, given = sample(name)
    report.to_dict()["scores"].clear()
    assert report.to_dict()["scores"]
    assert cut_to(report.to_dict(), given["data"]) == given["data"]
    assert str(report) == given["text"]
    assert report.to_markdown() == given["markdown"]
    assert numbers(report.to_latex()) >= numbers(given["latex"]) != set()
    assert numbers(report.to_html()) >= numbers(given["html"]) != set()
    assert ("<svg" in report._repr_html_()) == (name in MATRICES)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_has_the_later_methods(name):
    pytest.importorskip("pandas")
    figure = pytest.importorskip("matplotlib.figure")
    report, given = sample(name)
    table = "classes" if name in MATRICES else "tests"
    assert len(report.to_pandas(table)) == len(given["data"][table])
    assert "Right" in report.to_markdown(names={"accuracy": "Right"})
    assert "first" in report.plot(figure.Figure().subplots()).get_title()


def test_a_caption_keeps_the_size_the_baseline_and_the_test():
    latex = sample("comparison_with_extras")[0].to_latex()
    assert "on 90 weighted rows in 30 groups" in latex
    assert "the baseline, old" in latex
    assert "two-sided paired bootstrap test, after Holm's correction for 4 tests" in latex
    assert "differs from that best" in sample("comparison")[0].to_latex()


def test_results_errors_tallies_and_models_open():
    (printed, matrix, comparison, models), given = sample("objects")
    assert list(map(str, printed)) == given["text"]
    assert [each.to_numpy().tolist() for each in (matrix, comparison["old"])] == given["counts"]
    found = [model.predict_proba(["good fun", "dull plot", "good plot"]) for model in models]
    np.testing.assert_allclose(found, given["probabilities"], rtol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: sample("matrix_with_extras")[0],
        lambda: sample("comparison_with_extras")[0],
        lambda: hm.ConfusionMatrix([0, 1, 1], [0, 1, 0], slices=list("aab")).report(),
        lambda: hm.Comparison([0, 1, 1], {"a": [0, 1, 0], "b": [0, 1, 1]}).report(),
        lambda: hm.Probabilities([0, 1, 1, 0], [0.1, 0.8, 0.4, 0.5]).report(),
        lambda: hm.Values([1.0, 2.0, 4.0]).report(),
    ],
)
def test_a_new_pickle_holds_only_builtins(make):
    report = make()
    again = pickle.loads(pickle.dumps(report))
    assert [form(again) for form in FORMS] == [form(report) for form in FORMS]
    codes = pickletools.genops(pickle.dumps(report, 2))
    modules = {name.split()[0] for code, name, _ in codes if code.name == "GLOBAL"}
    assert modules <= {"hitmiss", "__builtin__", "copy_reg", "_codecs"}
