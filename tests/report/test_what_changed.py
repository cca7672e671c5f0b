"""The rows that a system fixed and broke, the classes that moved, and what ranks the systems."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score

import hitmiss as hm

N = 400


def noisy(rng, truth, share, classes=5):
    return np.where(rng.random(truth.shape) < share, rng.integers(0, classes, truth.shape), truth)


def labelled(systems=2, classes=5, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, N)
    shares = np.linspace(0.2, 0.6, systems)
    return rng, truth, {f"s{i}": noisy(rng, truth, s, classes) for i, s in enumerate(shares)}


def check_rows(tests, merit):
    """`merit` is higher where a system did better, and NaN where it predicted nothing."""
    assert tests
    for test in tests:
        a, b = merit[test["a"]], merit[test["b"]]
        assert (test["fixed"], test["broken"]) == ((a > b).sum(), (a < b).sum())


def rows_of(comparison, **options):
    return {(t["fixed"], t["broken"]) for t in comparison.report(**options).to_dict()["tests"]}


@pytest.mark.parametrize("systems", [2, 3, 12])
@pytest.mark.parametrize("extra", [None, "sample_weight", "groups"])
def test_rows_of_labels_in_every_pair_and_slice(systems, extra):
    rng, truth, preds = labelled(systems)
    slices, more = rng.integers(0, 2, N), {extra: rng.integers(1, 40, N)} if extra else {}
    found = hm.Comparison(truth, preds, slices=slices, **more).report().to_dict()
    check_rows(found["tests"], {name: own == truth for name, own in preds.items()})
    for part in found["slices"]:
        kept = slices == part["slice"]
        check_rows(part["tests"], {name: (own == truth)[kept] for name, own in preds.items()})


@pytest.mark.parametrize("systems", [2, 4])
@pytest.mark.parametrize("missing", ["drop", "wrong"])
def test_rows_follow_the_label_rules(systems, missing):
    rng, truth, preds = labelled(systems)
    preds = {name: np.where(rng.random(N) < 0.1, np.nan, own) for name, own in preds.items()}
    both = hm.Comparison(truth, preds, missing=missing, label_map={1: 0}, ignore_true=[4])
    merit = {}
    for name, own in preds.items():
        right = (own == truth) | ((own <= 1) & (truth <= 1))
        merit[name] = np.where((truth == 4) | (np.isnan(own) & (missing == "drop")), np.nan, right)
    check_rows(both.report(baseline="s1").to_dict()["tests"], merit)


def test_unpaired_tests_and_runs_have_no_rows_or_classes():
    _, truth, preds = labelled(4)
    both = hm.Comparison(truth, preds)
    for options in ({"unpaired": True}, {"runs": {"x": ["s0", "s1"], "y": ["s2", "s3"]}}):
        assert rows_of(both, **options) == {(None, None)}
        assert both.report(**options).to_dict()["changes"] == []
        assert "fixed" not in str(both.report(**options))


@pytest.mark.parametrize("lower", [False, True])
def test_rows_of_values(lower):
    rng = np.random.default_rng(0)
    values = {name: rng.choice([1, 2, 3, np.nan], N) for name in "abc"}
    options = {"task": "values", "missing": "drop", "lower_is_better": lower}
    report = hm.Comparison(None, values, **options).report()
    check_rows(report.to_dict()["tests"], {n: -v if lower else v for n, v in values.items()})
    assert "did better on" in str(report)
    grouped = hm.Comparison(None, values, groups=np.arange(N) // 4, **options)
    assert rows_of(grouped) == {(None, None)}


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("columns", [1, 4])
def test_rows_of_probabilities(curves, logits, columns):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, max(columns, 2), N)
    if columns == 1:
        scores = {name: rng.integers(0, 5, N) / 4 - logits / 2 for name in "abc"}
        merit = {name: (own >= (0 if logits else 0.5)) == truth for name, own in scores.items()}
    else:
        scores = {name: rng.dirichlet(np.ones(columns), N) - logits for name in "abc"}
        merit = {name: own.argmax(axis=1) == truth for name, own in scores.items()}
    both = hm.Comparison(truth, scores, task="probabilities", logits=logits, curves=curves)
    found = both.report().to_dict()
    check_rows(found["tests"], merit)
    assert len(found["changes"]) == (4 if curves and columns == 4 else 0)
    for change in found["changes"] * (not logits):
        for side in "ab":
            own = scores[change[side]][:, change["label"]]
            wanted = roc_auc_score(truth == change["label"], own)
            assert change[f"score_{side}"] == pytest.approx(wanted)


def test_raw_scores_have_no_cut():
    scores = {"a": [-3, 2, 5, 1.0], "b": [0.1, 0.2, 0.7, 0.9]}
    assert rows_of(hm.Comparison([0, 1, 1, 0], scores, task="probabilities")) == {(None, None)}


def test_a_class_with_no_rows_has_no_auc_to_move():
    rng = np.random.default_rng(0)
    scores = {name: rng.dirichlet(np.ones(4), N) for name in "ab"}
    both = hm.Comparison(rng.integers(0, 3, N), scores, task="probabilities")
    assert {change["label"] for change in both.report().to_dict()["changes"]} == {0, 1, 2}


def test_sets_of_labels():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, (N, 3))
    preds = {name: noisy(rng, truth, 0.3, 2) for name in "abc"}
    merit = {name: (own == truth).all(axis=1) for name, own in preds.items()}
    found = hm.Comparison(truth, preds, task="multilabel").report().to_dict()
    check_rows(found["tests"], merit)
    assert len(found["changes"]) == 3
    for change in found["changes"]:
        for side in "ab":
            wanted = f1_score(truth, preds[change[side]], average=None)[change["label"]]
            assert change[f"score_{side}"] == pytest.approx(wanted)
    scores = {name: 0.2 + 0.6 * own for name, own in preds.items()}
    both = hm.Comparison(truth, scores, task="probabilities", multilabel=True)
    check_rows(both.report().to_dict()["tests"], merit)


def test_spans():
    truth = [["B-PER", "O", "B-LOC"]] * 8 + [["O", "O", "O"]] * 2
    old = [["B-PER", "O", "O"]] * 8 + [["O", "O", "O"]] * 2
    new = [*truth[:9], ["B-PER", "O", "O"]]
    both = hm.Comparison(truth, {"old": old, "new": new}, task="spans")
    assert rows_of(both) == {(8, 1)}
    place, person = both.report().to_dict()["changes"]
    assert (place["label"], place["support"], place["estimate"]) == ("LOC", 8, 1)
    assert place["p_value"] == pytest.approx(binomtest(8, 8).pvalue / 2)  # mid-p
    assert (person["label"], person["estimate"]) == ("PER", pytest.approx(-1 / 17))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_classes_against_a_reference(weighted, grouped):
    rng, truth, preds = labelled()
    weights = rng.random(N) + 0.5 if weighted else np.ones(N)
    units = rng.integers(0, 50, N) if grouped else np.arange(N)
    extras = {"sample_weight": weights if weighted else None, "groups": units if grouped else None}
    both = hm.Comparison(truth, preds, **extras)
    changes = both.report().to_dict()["changes"]
    sizes = [abs(change["estimate"]) for change in changes]
    assert len(sizes) == 5
    assert sizes == sorted(sizes, reverse=True)
    for change in changes:
        true = truth == change["label"]
        said = [preds[change[side]] == change["label"] for side in "ab"]
        scores = [f1_score(true, own, sample_weight=weights) for own in said]
        assert [change["score_a"], change["score_b"]] == pytest.approx(scores)
        assert change["support"] == pytest.approx(weights[true].sum())
        assert change["low"] < change["estimate"] < change["high"]
        alone = both.test(change["a"], change["b"], "f1_macro", include=[change["label"]])
        assert [change["low"], change["high"]] == pytest.approx([alone.low, alone.high], abs=0.005)
        assert np.log(change["p_value"]) == pytest.approx(np.log(alone.p_value), rel=0.1, abs=0.05)
    ordered = sorted(changes, key=lambda change: change["p_value"])
    holm = np.maximum.accumulate([c["p_value"] * (5 - i) for i, c in enumerate(ordered)])
    assert [change["p_adjusted"] for change in ordered] == pytest.approx(holm.clip(max=1))


def test_equal_systems_rarely_have_a_class_that_moved():
    rng, rejected, missed = np.random.default_rng(0), [], []
    for _ in range(100):
        truth = rng.integers(0, 8, 200)
        preds = {name: noisy(rng, truth, 0.3, 8) for name in "ab"}
        for change in hm.Comparison(truth, preds).report(intervals=False).to_dict()["changes"]:
            rejected.append(change["p_value"] < 0.05)
            missed.append(not change["low"] <= 0 <= change["high"])
    assert np.mean(rejected) < 0.06
    assert 0.01 < np.mean(missed) < 0.07


def test_tiny_classes_do_not_crowd_out_a_clear_move():
    tiny = [f"tiny{i}" for i in range(30)]
    truth = tiny + ["big"] * 200 + ["other"] * 200
    new = ["other"] * 30 + ["big"] * 150 + ["other"] * 250
    changes = hm.Comparison(truth, {"old": truth, "new": new}).report().to_dict()["changes"]
    assert len(changes) == 10
    assert {change["label"] for change in changes[-2:]} == {"big", "other"}
    big = next(change for change in changes if change["label"] == "big")
    assert big["p_adjusted"] == pytest.approx(31 * big["p_value"], rel=1e-6, abs=0)


def test_a_class_that_collapsed_is_named_at_the_top():
    truth = ["rare"] * 20 + ["cat"] * 300 + ["dog"] * 300
    old = ["rare"] * 20 + ["cat"] * 100 + ["dog"] * 500
    new = ["cat"] * 320 + ["dog"] * 300
    both = hm.Comparison(truth, {"old": old, "new": new})
    top, rest = str(both.report(baseline="old")).split("2 systems on")
    assert "Against 'old', 'new' fixed 200 rows and broke 20." in top
    assert "Class 'rare' has f1 0.0000 in 'new', down from 1.0000 in 'old'" in top
    assert "Classes that moved most in f1, new minus old" in rest
    assert "Class 'rare' has f1 1.0000 in 'old', up from 0.0000 in 'new'" in str(both.report())


def test_sort_by_ranks_and_gives_the_top_scores(tmp_path):
    truth, preds = [0] * 8 + [1] * 2, {"lazy": [0] * 10, "eager": [0] * 5 + [1] * 5}
    both = hm.Comparison(truth, preds)
    for metric, best in [(None, "eager"), ("accuracy", "lazy"), ("error_rate", "lazy")]:
        found = both.report(sort_by=metric).to_dict()
        assert found["systems"][0]["name"] == best
        assert found["scores"] == found["systems"][0]["scores"]
        assert set(found["scores"]) == {"f1_macro", "accuracy", metric or "accuracy"}
    path = tmp_path / "rows.csv"
    table = np.column_stack([truth, *preds.values()])
    np.savetxt(path, table, "%d", ",", header="label,lazy,eager", comments="")
    flags = ["--pred", "lazy", "--pred", "eager", "--sort-by", "accuracy", "--format", "json"]
    command = [sys.executable, "-m", "hitmiss", "compare", str(path), *flags]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed)["systems"][0]["name"] == "lazy"


def test_published_counts(data_dir):
    paths = {name: data_dir / f"values/truthfulqa/{name}.jsonl.gz" for name in ("70b", "13b")}
    both = hm.Comparison.from_files(paths, value="bleu_acc")
    assert "Against '13b', '70b' fixed 154 rows and broke 97." in str(both.report())
    path = data_dir / "values/swebench/resolved.csv"
    systems = path.read_text().splitlines()[0].split(",")[-13:]
    first = hm.Comparison.from_files(path, value=systems).report().to_dict()["tests"][0]
    assert (first["fixed"], first["broken"]) == (55, 53)
