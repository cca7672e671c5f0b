"""A file that could mean two things is refused, and the message's advice gives the right number."""

import shlex

import pytest

from commands import as_json
from places import TESTS
from tables import refusal

P, M, S = (f"--task {task}" for task in ("probabilities", "multilabel", "spans"))
AUC, F1 = ("roc_auc", 34 / 35), ("f1_micro", 10 / 17)
TAGS, ENTITIES = ["B-LOC", "I-LOC", "B-ORG", "I-ORG"], ("f1_micro", 1 / 3)


def renamed(form):
    return " ".join(f"--label-map {form.format(*tag.split('-'))}={tag}" for tag in TAGS)


def score(folder, line, metric, monkeypatch):
    monkeypatch.chdir(TESTS / "faults" / folder)
    return as_json("report", *shlex.split(line))["scores"][metric]["estimate"]


@pytest.mark.parametrize(
    ("folder", "line", "remedy", "expected"),
    [
        ("top-confidence", f"probability.csv {P}", "--confidence-in prediction", AUC),
        ("top-confidence", f"score.csv {P}", "--confidence-in pred", AUC),
        ("top-confidence", f"hf.jsonl --true-file gold.txt {P}", "--confidence-in label", AUC),
        (
            "top-confidence",
            f"pycaret.csv --pred prediction_score {P}",
            "--confidence-in prediction_label",
            AUC,
        ),
        ("top-confidence", f"score.csv {P}", "--no-confidence-in", ("roc_auc", 27 / 70)),
        ("other-class", f"p0only.csv {P}", "--pos-label 0", AUC),
        ("packed-flags", f"commas.csv {M}", "--indicators yes", F1),
        ("packed-flags", f"spaces.csv {M}", "--indicators yes", F1),
        ("packed-flags", f"bits.csv {M}", "--indicators yes", F1),
        ("packed-flags", f"lists.csv {M}", "--indicators yes", F1),
        ("sheets", "two.xlsx", "--sheet test", ("accuracy", 0.5)),
        ("harness", "oai.jsonl --value data.correct", "--where type=match", ("mean", 0.75)),
        ("class-columns", f"h2o.csv {P}", "--pred 'p*'", AUC),
        ("class-columns", f"both.csv {P}", "--pred prob_1", AUC),
        ("class-columns", f"ids.csv {P}", "--pred prob_bad", AUC),
        (
            "class-columns",
            f"ids.csv {P} --pred prob_*",
            "--label-map 0=ok --label-map 1=bad",
            ("roc_auc_macro", AUC[1]),
        ),
        (
            "class-columns",
            f"tidy.csv --true churn --no-id {P}",
            "--pred '.pred_*'",
            ("roc_auc_macro", AUC[1]),
        ),
        ("no-route", "nested.json --value success", "--records results.results", ("mean", 0.75)),
        ("no-route", "keyed.json --value resolved", "--records a", ("mean", 0.75)),
        ("no-route", "keyed.json --value resolved", "--records b", ("mean", 0.5)),
        ("no-route", f"tok.csv {S}", "--sentence sentence_id", ENTITIES),
        ("tags", f"suffix.conll {S}", renamed("{1}-{0}"), ENTITIES),
        ("tags", f"underscore.conll {S}", renamed("{0}_{1}"), ENTITIES),
    ],
)
def test_following_the_advice(folder, line, remedy, expected, monkeypatch):
    monkeypatch.chdir(TESTS / "faults" / folder)
    assert remedy.split()[0] in refusal("report", *shlex.split(line))
    metric, value = expected
    assert score(folder, f"{line} {remedy}", metric, monkeypatch) == pytest.approx(value)


@pytest.mark.parametrize(
    ("folder", "line", "advice", "mended", "expected"),
    [
        (
            "orange",
            "orange.csv --true churn --pred Tree",
            "--skip-rows 3 and --no-header",
            "orange.csv --skip-rows 3 --no-header --true 0 --pred 1",
            ("accuracy", 10 / 12),
        ),
        (
            "other-class",
            f"tidy.csv --true churn --no-id {P} --pred .pred_no --pos-label yes",
            "--pos-label no",
            f"tidy.csv --true churn --no-id {P} --pred .pred_no --pos-label no",
            AUC,
        ),
        (
            "harness",
            "mcc.jsonl --value f1",
            "--true f1.0 and --pred f1.1",
            "mcc.jsonl --true f1.0 --pred f1.1",
            ("accuracy", 10 / 12),
        ),
        ("harness", "mcc.jsonl", "--value", "mcc.jsonl --value acc", ("mean", 10 / 12)),
    ],
)
def test_advice_that_replaces_an_option(folder, line, advice, mended, expected, monkeypatch):
    monkeypatch.chdir(TESTS / "faults" / folder)
    assert advice in refusal("report", *shlex.split(line))
    assert score(folder, mended, expected[0], monkeypatch) == pytest.approx(expected[1])


@pytest.mark.parametrize(
    ("folder", "line", "expected"),
    [
        ("paths", "pred.csv --true-file gold.csv --true species --strict", ("accuracy", 1)),
        ("tags", f"bmes.conll {S}", ENTITIES),
        ("tags", f"iobes.conll {S}", ENTITIES),
        ("no-route", "p.conllu --true-file g.conllu --true 3 --pred 3", ("accuracy", 0.8)),
        ("no-route", "p.conllu --true-file g.conllu --true upos --pred upos", ("accuracy", 0.8)),
        (
            "no-route",
            f"offsets.jsonl --true-file offsets.jsonl --pred entities {S}",
            ("f1_micro", 1),
        ),
    ],
)
def test_what_needs_no_advice(folder, line, expected, monkeypatch):
    assert score(folder, line, expected[0], monkeypatch) == pytest.approx(expected[1])


@pytest.mark.parametrize(
    ("folder", "line", "cause"),
    [
        ("plus-minus", f"pm.csv {M}", "no set of labels"),
        ("plus-minus", f"pm.jsonl {M}", "no set of labels"),
        ("plus-minus", f"pm.csv {M} --indicators yes", "should have 0 or 1"),
        ("packed-flags", f"rc.csv {M}", "--separator"),
        ("tags", f"suffix.conll {S} --scheme IO", "--label-map"),
        ("harness", "mcc.jsonl --value perplexity", "log-likelihoods"),
        ("harness", "ifeval.jsonl --value inst_level_strict_acc", "a row of its own"),
        ("harness", "he.jsonl --value passed", "--groups"),
        ("no-route", f"label_lists.json --true-file label_lists.json --pred label {S}", "'start'"),
        ("paths", "pred.csv --true-file gold.csv --true species --sheet a", ".xlsx"),
        ("paths", "pred.csv --true-file gold.csv --true species --records a", ".json"),
        ("no-route", "tok.csv --sentence sentence_id", "--task spans"),
        ("top-confidence", "score.csv --confidence-in pred", "--task probabilities"),
    ],
)
def test_what_is_refused(folder, line, cause, monkeypatch):
    monkeypatch.chdir(TESTS / "faults" / folder)
    assert cause in refusal("report", *shlex.split(line))
