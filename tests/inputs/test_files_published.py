"""Public prediction files give their published scores from the command line, unconverted."""

import pytest

from commands import as_json

TACRED = {
    "bag_of_embeddings_test.jsonl": 0.39439184,
    "cnn_wo_discr_masked_test.jsonl": 0.59544541,
    "tre_tacred_test.txt": 0.67415730,
    "spanbert_tacred_test.txt": 0.70825192,
    "knowbert_wordnet_wiki_tacred_test.txt": 0.71522980,
}
TACRED_METRIC = ["--exclude", "no_relation", "--metric", "f1_micro"]
CS224N = {"sst-dev-output": 586, "finetune-sst-dev-out": 574, "pretrain-sst-dev-out": 450}


@pytest.fixture
def folder(data_dir, monkeypatch):
    return lambda name: monkeypatch.chdir(data_dir / "predictions" / name)


def scores(*arguments):
    content = as_json("report", *arguments, "--no-intervals")
    return {name: score["estimate"] for name, score in content["scores"].items()}


def standings(metric, *arguments):
    content = as_json("compare", *arguments, "--metric", metric, "--n-resamples", 200)
    return {system["name"]: system["scores"][metric]["estimate"] for system in content["systems"]}


@pytest.mark.parametrize(("name", "f1"), TACRED.items())
def test_tacred(folder, name, f1):
    folder("tacred")
    truth = ["--true-file", "bag_of_embeddings_test.jsonl"] if name.endswith(".txt") else []
    assert scores(name, *truth, *TACRED_METRIC)["f1_micro"] == pytest.approx(f1, abs=5e-9)


def test_tacred_systems_take_the_truth_from_the_files_that_have_it(folder):
    folder("tacred")
    expected = {name.partition(".")[0]: f1 for name, f1 in TACRED.items()}
    assert standings("f1_micro", *TACRED, "--exclude", "no_relation") == pytest.approx(expected)


def test_knowbert_against_spanbert_is_not_significant(folder):
    folder("tacred")
    systems = ["knowbert_wordnet_wiki_tacred_test.txt", "spanbert_tacred_test.txt"]
    truth = ["--true-file", "bag_of_embeddings_test.jsonl"]
    (test,) = as_json("compare", *systems, *truth, *TACRED_METRIC)["tests"]
    assert test["estimate"] == pytest.approx(0.00698, abs=5e-6)
    assert (test["low"], test["high"]) == pytest.approx((-0.004, 0.018), abs=0.001)
    assert test["p_value"] == pytest.approx(0.21, abs=0.03)


def test_fake_news_challenge(folder):
    folder("fnc1")
    expected = {"Athene mlp hardvoting": 0.601855, "Talos": 0.576362, "UCL / Riedel": 0.562766}
    preds = [word for name in expected for word in ("--pred", name)]
    found = standings("f1_macro", "fnc_summary.csv", "--true", "Stance", *preds)
    assert found == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("pairing", [[], ["--id", "0"]])
def test_semeval(folder, pairing):
    folder("semeval2010")
    truth = ["--true-file", "test_answer_keys.txt"]
    found = scores("proposed_ans.txt", *truth, *pairing, "--exclude", "Other")
    expected = {"accuracy": 2165 / 2717, "f1_micro": 0.843649, "f1_macro": 0.771168}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-7)


def test_cs224n(folder):
    folder("cs224n")
    truth = ["--true-file", "ids-sst-dev.csv", "--true", "sentiment"]
    expected = {name: right / 1101 for name, right in CS224N.items()}
    alone = {name: scores(f"{name}.csv", *truth)["accuracy"] for name in CS224N}
    assert alone == pytest.approx(expected)
    together = standings("accuracy", *(f"{name}.csv" for name in CS224N), *truth)
    assert together == pytest.approx(expected)


@pytest.mark.parametrize(
    ("stem", "pred", "expected"),
    [
        (
            "imagenet_val_set",
            "pyx_argmax_predicted_labels",
            {"accuracy": 0.72732, "f1_macro": 0.720482, "mcc": 0.727073},
        ),
        ("cifar10_test_set", "pyx", {"accuracy": 0.9294, "f1_macro": 0.929491}),
    ],
)
def test_label_errors(folder, stem, pred, expected):
    folder("label-errors")
    found = scores(f"{stem}_{pred}.npy", "--true-file", f"{stem}_original_labels.npy")
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-7)
