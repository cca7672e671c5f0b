"""Files saved in every format version still open whole. The samples are never regenerated."""

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.text import LogisticClassifier, NaiveBayes, UnigramModel
from places import TESTS

FOLDER = TESTS / "saved"
TRUTH, NEW, OLD = ["a", "b", "고", "skip"], ["a", "B", None, "a"], ["b", "b", "고", "a"]
OPTIONS = {
    "sample_weight": [1.0, 2.5, 0.5, 1.0],
    "groups": [1, 1, 2, 3],
    "slices": ["x", "y", "y", "x"],
    "labels": ["b", "a", "고"],
    "label_map": {"c": "a"},
    "fold_case": True,
    "ignore_true": "skip",
    "missing": "wrong",
}
THREE = {"new": NEW, "old": OLD, "other": ["고", "b", "a", "b"]}
EXTRAS = {name: OPTIONS[name] for name in ("sample_weight", "slices")} | {"groups": list("aab고")}
GRADES = {"new": ["C", "I", None, 0.5], "old": [2, 1, 0, "C"]}
GRADING = {"bounds": (0, 2), "label_map": {"C": 2, "I": 0}, "missing": "drop"}
SCORES = {"new": [0.1, 0.8, 0.4, 0.4], "old": [0.5, 0.25, 1.0, 0.0]}
SETS = {"new": [["a", "B"], [], None, ["고"]], "old": [["b"], ["a"], ["a", "고"], ["c"]]}
TAGGED = {
    "new": [["B-a", "I-a"], ["I-B"], None, ["O", "B-고"]],
    "old": [["B-a", "O"], ["B-c"], [], ["B-b", "B-고"]],
}
RULES = {name: OPTIONS[name] for name in ("labels", "label_map", "fold_case", "missing")}
DOCS, CLASSES = ["good fun", "dull plot", "good plot"], ["yes", "no", "yes"]
MODELS = ("unigram", "unigram_subwords", "naive_bayes", "logistic")
SAMPLES = {
    "matrix": lambda: hm.ConfusionMatrix(TRUTH, NEW, **OPTIONS),
    "comparison": lambda: hm.Comparison(TRUTH, {"new": NEW, "old": OLD}, **OPTIONS),
    "three_in_tables": lambda: hm.Comparison(TRUTH, THREE, **OPTIONS),
    "three_in_joint_rows": lambda: hm.Comparison(TRUTH, THREE, **OPTIONS),
    "values": lambda: hm.Comparison(None, GRADES, task="values", **GRADING, **EXTRAS),
    "values_as_moments": lambda: hm.Values(np.sqrt(np.arange(1_000_001))),
    "distinct_values": lambda: hm.Values([-1.5, 2, 2], lower_is_better=True),
    "probabilities": lambda: hm.Comparison(
        ["a", "b", "b", "a"], SCORES, task="probabilities", pos_label="b", **EXTRAS
    ),
    "logits": lambda: hm.Probabilities([0, 2], [[1.5, 0, -1], [0, 40, 50]], logits=True),
    "multilabel": lambda: hm.Comparison(
        ["a;b", "", "고", "b;고"], SETS, task="multilabel", separator=";", **RULES, **EXTRAS
    ),
    "multilabel_scores": lambda: hm.Multilabel(
        [[1, 0], [1, 1]], [[0.9, 0.3], [0.2, 0.1]], threshold={0: 0.5, 1: 0.25}, indicators=True
    ),
    "spans": lambda: hm.Comparison(
        [["B-a", "I-a"], ["B-b"], [], ["O", "I-고"]], TAGGED, task="spans", **RULES, **EXTRAS
    ),
    "spans_of_ids": lambda: hm.Spans(
        [[1, -100, 2, 0]],
        [[1, 0, 0, 2]],
        tags=["O", "B-a", "I-a"],
        ignore_true=-100,
        scheme="IOB2",
        strict_tags=True,
        match="overlap",
    ),
    "label_scores": lambda: hm.Probabilities(
        ["a;b", "", "b", "a"],
        [[0.5, 0.9], [0.25, 0.1], [0.7, 0.7], [0.0, 1.0]],
        multilabel=True,
        separator=";",
        labels=["b", "a"],
        **EXTRAS,
    ),
    "label_ranks": lambda: hm.Probabilities(
        [[0, 2], []], [[1.5, 0, -1], [0, 40, 50]], multilabel=True, logits=True, curves=False
    ),
    "unigram": lambda: UnigramModel(unk_model="characters").fit(DOCS),
    "unigram_subwords": lambda: UnigramModel(unk_model="subwords").fit(
        [*DOCS, "newer newest newt newly"]
    ),
    "naive_bayes": lambda: NaiveBayes(alpha=0.5).fit(DOCS, CLASSES),
    "logistic": lambda: LogisticClassifier(tol=1e-6).fit(DOCS, CLASSES),
}


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_holds_what_was_saved(name, version):
    loaded, fresh = hm.load(FOLDER / version / f"{name}.hitmiss"), SAMPLES[name]()
    assert type(loaded) is type(fresh)
    if name not in MODELS:
        assert loaded == fresh
        assert loaded + fresh == fresh + fresh
    else:
        assert loaded.get_params() == fresh.get_params()
        scores = "log_prob" if name.startswith("unigram") else "predict_proba"
        found, expected = (getattr(m, scores)(["good dull news"]) for m in (loaded, fresh))
        np.testing.assert_allclose(found, expected, rtol=1e-2)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_goes_to_one_reader(name, monkeypatch):
    is_tally = name not in MODELS
    monkeypatch.delattr(f"hitmiss._native.{'load_text' if is_tally else 'load_state'}")
    assert hasattr(hm.load(FOLDER / "v1" / f"{name}.hitmiss"), "n_rows") == is_tally


def test_version_2_keeps_the_name_of_the_slice_column():
    report = hm.load(FOLDER / "v2" / "slice_column.hitmiss").report()
    assert {part["column"] for part in report.to_dict()["slices"]} == {"channel"}
