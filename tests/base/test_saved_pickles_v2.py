"""What 0.2 pickled still opens, for every task. Beside each sample is what 0.2 gave."""

import json
import pickle
import re

import numpy as np
import pytest

import hitmiss as hm
from places import TESTS

FOLDER = TESTS / "saved" / "pickles_v2"
TASKS = ["labels", "probabilities", "multilabel", "spans", "values"]
KINDS = ["report", "comparison", "ranking"]
REPORTS = [*(f"{task}_{kind}" for task in TASKS for kind in KINDS), "values_runs"]


def sample(name):
    given = json.loads((FOLDER / f"{name}.json").read_bytes())
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes()), given


def holds(new, old):
    """Whether `new` is `old`, but for keys that it has gained."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def numbers(text):
    return set(re.findall(r"\d\.\d{4}\b", text))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_gives_what_it_gave(name):
    for report, given in [sample(name), pickle.loads(pickle.dumps(sample(name)))]:
        assert holds(report.to_dict(), given["data"])
        assert str(report) == given["text"]
        assert report.to_markdown() == given["markdown"]
        assert numbers(report.to_latex()) >= numbers(given["latex"]) != set()
        assert numbers(report.to_html()) >= numbers(given["markdown"])


@pytest.mark.parametrize("task", TASKS)
def test_counted_rows_and_results_open(task):
    (objects, results), given = sample(f"{task}_objects")
    for name, counted in objects.items():
        if isinstance(counted, hm.Comparison):
            for system, scores in given["scores"][name].items():
                assert counted[system].scores() == pytest.approx(scores)
        else:
            assert counted.scores() == pytest.approx(given["scores"][name])
        assert (counted + counted).n_rows == 120
        assert counted.report().to_dict()["task"] == task
    for result, text in zip(results, given["text"], strict=True):
        assert numbers(str(result)) == numbers(text)
    assert list(map(str, results[:2])) == given["text"][:2]


def test_models_curves_and_errors_open():
    (classifiers, unigram, curve, error), given = sample("others")
    docs = ["good fun", "dull plot", "good plot"]
    found = [model.predict_proba(docs) for model in classifiers]
    np.testing.assert_allclose(found, given["probabilities"], rtol=1e-6)
    np.testing.assert_allclose(unigram.log_prob(docs), given["log_prob"], rtol=1e-6)
    assert curve.y.tolist() == given["curve"]
    assert (type(error), str(error)) == (hm.InputError, given["error"])
