import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import hitmiss as hm
from hitmiss._cli import main


def table(seed, size=3000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(list("wxyz"), size) for name in "abc"})
    return rng, frame.assign(label=rng.integers(0, 2, size))


def predicted(rng, frame, rates):
    return frame.label ^ (rng.random(len(frame)) < rates)


def planted(seed=0):
    rng, frame = table(seed)
    rates = np.where((frame.a == "x") & (frame.b == "y"), 0.5, 0.1)
    return frame.assign(pred=predicted(rng, frame, rates))


def first(data, **options):
    finding = hm.find_slices(data, **options).to_dict()["findings"][0]
    return [tuple(own.values()) for own in finding["conditions"]], finding


def test_the_strongest_finding_is_that_of_a_brute_force_search():
    frame = planted()
    wrong, everything = frame.label != frame.pred, frame.label >= 0
    singles = [frame[name] == v for name in ["a", "b", "c", "label"] for v in set(frame[name])]
    candidates = [(own, [everything]) for own in singles]
    candidates += [(a & b, [a, b, everything]) for a, b in itertools.combinations(singles, 2)]
    p_values = [
        max(
            stats.hypergeom.sf(wrong[own].sum() - 1, p.sum(), wrong[p].sum(), own.sum())
            for p in parents
        )
        for own, parents in candidates
        if own.sum() >= 20
    ]
    conditions, finding = first(frame)
    assert conditions == [("a", "==", "x"), ("b", "==", "y")]
    assert hm.find_slices(frame).to_dict()["n_candidates"] == len(p_values)
    assert finding["p_adjusted"] == pytest.approx(min(p_values) * len(p_values), rel=1e-6, abs=0)
    assert first(frame.sample(frac=1, random_state=1)) == (conditions, finding)


def test_random_mistakes_seldom_give_a_finding():
    reports = []
    for seed in range(60):
        rng, frame = table(seed, 600)
        reports.append(str(hm.find_slices(frame.assign(pred=predicted(rng, frame, 0.05)))))
    assert sum("none is clearly worse" in report for report in reports) >= 57


def test_ranges_and_words():
    rng, frame = table(1)
    frame["age"] = rng.integers(18, 80, len(frame))
    frame["text"] = [
        " ".join(own) for own in rng.choice(["좋다", "Not", *"abcdefgh"], (len(frame), 2))
    ]
    by_age = frame.assign(pred=predicted(rng, frame, np.where(frame.age <= 33, 0.5, 0.1)))
    [(column, op, cut)], finding = first(by_age)
    assert (column, op, finding["n_rows"]) == ("age", "<=", (frame.age <= cut).sum())
    has = frame.text.str.contains("Not")
    conditions, finding = first(frame.assign(pred=predicted(rng, frame, np.where(has, 0.5, 0.1))))
    assert (conditions, finding["n_rows"]) == ([("text", "has", "not")], has.sum())


@pytest.mark.parametrize("task", ["probabilities", "values", "multilabel"])
def test_each_task_has_the_same_mistakes(task):
    frame = planted()
    changed = {
        "probabilities": frame.drop(columns="pred").assign(score=0.2 + 0.6 * frame.pred),
        "values": frame[["a", "b"]].assign(correct=(frame.pred == frame.label).astype(int)),
        "multilabel": frame.assign(
            **{c: [["k", "pq"[v]] for v in frame[c]] for c in ("label", "pred")}
        ),
    }
    assert first(changed[task], task=task)[1]["n_wrong"] == first(frame)[1]["n_wrong"]


def test_a_regression_is_found_in_a_better_system():
    rng, frame = table(2)
    frame["new"] = predicted(rng, frame, np.where(frame.c == "z", 0.35, 0.05))
    frame["old"] = predicted(rng, frame, 0.2)
    conditions, finding = first(frame, pred=["new", "old"])
    inside = frame[frame.c == "z"]
    assert conditions == [("c", "==", "z")]
    assert finding["broken"] == ((inside.new != inside.label) & (inside.old == inside.label)).sum()


def test_every_format_holds_the_finding_as_text(tmp_path):
    planted().replace({"a": {"x": "<i>"}}).to_csv(path := tmp_path / "rows.csv", index=False)
    report = hm.find_slices(path)
    assert "&lt;i&gt;" in report.to_html() and "<i>" not in report.to_html()
    assert "tabular" in report.to_latex() and "wrong in" in report.to_markdown()
    assert report.to_pandas()["conditions"][0] == "a = '<i>' and b = 'y'"
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    printed = CliRunner().invoke(main, ["slices", str(path), "--format", "json"]).stdout
    assert json.loads(printed)["findings"] == report.to_dict()["findings"]


@pytest.mark.parametrize(
    "options", [{"groups": "a"}, {"depth": 3}, {"columns": "absent"}, {"ignore_true": 0}]
)
def test_what_it_cannot_do_is_refused(options):
    with pytest.raises(hm.InputError):
        hm.find_slices(planted(), **options)
