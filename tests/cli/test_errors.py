"""`hitmiss errors` and `find_errors` list the rows that the counts are made of."""

import csv
import io
import json
import threading
import time

import numpy as np
import pytest

import hitmiss as hm
from commands import run
from tables import put, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HOSTILE = ["=1+1", "</script>", 'a "b", c', "two\nlines", "007", "1.0", " x", "새\u2028"]
ANIMALS = np.array(["cat", "Cat", "dog", "fox", "skip", None], object)


def rows_of(*arguments):
    result = run("errors", *arguments)
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout, newline="")))


def animals(n=400):
    rng = np.random.default_rng(0)
    truth = rng.choice(ANIMALS, n)
    new, old = (np.where(rng.random(n) < p, rng.choice(ANIMALS, n), truth) for p in (0.3, 0.5))
    return truth, new, old


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    "options",
    [
        {"missing": "drop"},
        {"missing": "wrong"},
        {"missing": "wrong", "fold_case": True},
        {"missing": "drop", "label_map": {"fox": "dog"}},
        {"missing": "wrong", "ignore_true": "skip"},
        {"missing": "wrong", "unknown": "wrong", "fold_case": True, "ignore_true": ["skip", "fox"]},
    ],
    ids=str,
)
def test_the_rows_are_those_off_the_diagonal(suffix, options):
    if "fold_case" not in options:
        options = options | {"label_map": {"Cat": "lynx", **options.get("label_map", {})}}
    path = table(
        f"t.{suffix}", ["n", "label", "new", "old"], list(zip(range(400), *animals(), strict=True))
    )
    cm = hm.ConfusionMatrix.from_files(path, pred="new", **options)
    wrong = {cell: n for cell, n in cm.cells().items() if cell[0] != cell[1]}
    found = list(hm.find_errors(path, pred="new", keep="n", **options))
    assert len(found) == sum(wrong.values())
    assert all(row["row"] == int(row["n"]) + 1 for row in found)
    for cell, n in cm.cells().items():
        assert len(list(hm.find_errors(path, pred="new", confusion=cell, **options))) == n
    both = hm.Comparison.from_files(path, pred=["new", "old"], **options)
    test = both.test("new", "old", "accuracy")
    changes = [row["change"] for row in hm.find_errors(path, pred=["new", "old"], **options)]
    assert changes.count("fixed") - changes.count("broken") == round(test.estimate * test.n_rows)


@pytest.mark.parametrize("joined", [False, True])
def test_long_shards_keep_their_order_and_their_numbers(joined):
    rng, n = np.random.default_rng(1), 600_000
    truth, pred, part = rng.integers(3, size=(3, n))
    lines = [f"{i},{part[i]},{truth[i]},{pred[i]},text {i}\n" for i in range(n)]
    for name, rows in (("a", slice(400_000)), ("b", slice(400_000, None))):
        put(f"{name}.csv", "id,part,label,pred,text\n" + "".join(lines[rows]))
    options = {"where": {"part": [0, 1]}, "keep": "text"}
    if joined:
        order = rng.permutation(np.flatnonzero(part < 2))
        put("pred.csv", "id,pred\n" + "".join(f"{row},{pred[row]}\n" for row in order))
        found = list(hm.find_errors("pred.csv", true_file=["a.csv", "b.csv"], **options))
    else:
        found = list(hm.find_errors(["a.csv", "b.csv"], **options))
    expected = np.flatnonzero((truth != pred) & (part < 2)).tolist()
    assert [row["row"] - 1 for row in found] == [row["id"] for row in found] == expected
    assert [row["text"] for row in found] == [f"text {row}" for row in expected]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("apart", [False, True])
def test_kept_text_stays_text(suffix, apart):
    gold = table(
        f"gold.{suffix}", ["id", "label", "text"], [[i, "a", t] for i, t in enumerate(HOSTILE)]
    )
    pred = table("pred.csv", ["id", "pred"], [[i, "b"] for i in reversed(range(len(HOSTILE)))])
    whole = table(f"all.{suffix}", ["label", "pred", "text"], [["a", "b", t] for t in HOSTILE])
    arguments = [pred, "--true-file", gold] if apart else [whole]
    assert run("errors", *arguments, "--keep", "*", "-o", "out.jsonl").exit_code == 0
    with open("out.jsonl", encoding="utf-8") as file:
        assert [json.loads(line)["text"] for line in file] == HOSTILE
    assert [row["text"] for row in rows_of(*arguments, "--keep", "text")] == [" =1+1", *HOSTILE[1:]]


def test_two_files_are_two_systems():
    table("new.csv", ["label", "pred"], ["aa", "ab", "ab", "bb"])
    table("old.csv", ["label", "pred"], ["ab", "aa", "ac", "bb"])
    changes = [
        (row["row"], row["new"], row["old"], row["change"]) for row in rows_of("new.csv", "old.csv")
    ]
    assert changes == [
        ("1", "a", "b", "fixed"),
        ("2", "b", "a", "broken"),
        ("3", "b", "c", "changed"),
    ]
    assert [row["row"] for row in rows_of("new.csv", "old.csv", "--only", "broken")] == ["2"]
    assert len(rows_of("new.csv", "old.csv", "--limit", "2")) == 2


def test_with_no_mistake_there_is_only_a_header():
    result = run("errors", table("t.csv", ["label", "pred"], ["aa", "bb"]))
    assert (result.exit_code, result.stdout) == (0, "row,label,pred\n")


def test_scores_list_the_most_confident_mistakes_first():
    rng = np.random.default_rng(2)
    truth, logits = rng.integers(3, size=5000), rng.normal(size=(5000, 3)) * 3
    path = table(
        "t.csv",
        ["label", "p_0", "p_1", "p_2"],
        list(zip(truth.tolist(), *logits.T.tolist(), strict=True)),
    )
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    wrong = np.flatnonzero(logits.argmax(axis=1) != truth)
    options = {"task": "probabilities", "logits": True}
    assert [row["row"] - 1 for row in hm.find_errors(path, **options)] == wrong.tolist()
    worst = wrong[np.argsort(-chances.max(axis=1)[wrong])[:20]]
    found = list(hm.find_errors(path, limit=20, **options))
    assert [row["row"] - 1 for row in found] == worst.tolist()
    assert [row["probability"] for row in found] == pytest.approx(chances.max(axis=1)[worst])
    assert [row["prediction"] for row in found] == logits.argmax(axis=1)[worst].tolist()


def test_one_score_is_cut_at_a_half():
    path = table("t.csv", ["label", "score"], [[1, 0.5], [1, 0.25], [0, 0.875], [0, 0.1]])
    assert list(hm.find_errors(path, task="probabilities", limit=5)) == [
        {"row": 3, "label": 0, "prediction": 1, "probability": 0.875},
        {"row": 2, "label": 1, "prediction": 0, "probability": 0.75},
    ]
    raw = table("raw.csv", ["label", "score"], [[1, -3.5], [0, -1.5]])
    with pytest.raises(hm.InputError, match="logits=True"):
        list(hm.find_errors(raw, task="probabilities"))
    assert len(list(hm.find_errors(raw, task="probabilities", logits=True))) == 1


def test_values_list_the_lowest_and_the_largest_changes():
    path = table("t.csv", ["new", "old"], [[5, 5], [1, 4], [3, 2], [2, 2]])

    def rows(**options):
        return [(row["row"], row.get("change")) for row in hm.find_errors(path, **options)]

    with pytest.raises(hm.InputError, match=r"line 2.*limit="):
        rows(value="new")
    assert rows(value="new", limit=2) == [(2, None), (4, None)]
    assert rows(value="new", limit=1, lower_is_better=True) == [(1, None)]
    assert rows(value="new", bounds=(1, 5)) == [(2, None), (3, None), (4, None)]
    assert rows(value=["old", "new"]) == [(2, "fixed"), (3, "broken")]
    assert rows(value=["new", "old"], limit=1) == [(2, "broken")]


def test_sets_list_what_was_missed_and_what_is_spurious():
    rows = [[["a", "b"], ["a", "c"], [0.9, 0.1, 0.6]], [[], [], [0.1] * 3], [["b"], [], [0.0] * 3]]
    path = table("t.jsonl", ["label", "pred", "scores"], rows)
    found = list(hm.find_errors(path, task="multilabel", pred="pred"))
    assert found == [
        {"row": 1, "label": ["a", "b"], "pred": ["a", "c"], "missed": ["b"], "spurious": ["c"]},
        {"row": 3, "label": ["b"], "pred": [], "missed": ["b"], "spurious": []},
    ]
    assert list(hm.find_errors(path, task="multilabel", confusion=("b", "c"))) == found[:1]
    options = {"task": "probabilities", "multilabel": True, "labels": [*"abc"], "pred": "scores"}
    scored = list(hm.find_errors(path, **options))
    assert [(row["missed"], row["spurious"]) for row in scored] == [(["b"], ["c"]), (["b"], [])]


def test_spans_list_their_entities():
    path = put("t.conll", "Ann B-PER B-PER\nLee I-PER O\n\nin O O\n\nRome B-LOC B-ORG\n")
    first, second = hm.find_errors(path, task="spans", keep=0)
    assert (first["missed"], first["spurious"]) == ([[0, 2, "PER"]], [[0, 1, "PER"]])
    assert (second["row"], json.loads(second["0"])) == (3, ["Rome"])
    assert [row["row"] for row in hm.find_errors(path, task="spans", match="overlap")] == [3]
    assert [row["row"] for row in hm.find_errors(path, task="spans", confusion="LOC=ORG")] == [3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "fixed"], "give a second one"),
        (["--keep", "nothing"], "--keep"),
        (["--confusion", "a"], "TRUE=PRED"),
        (["--limit", "0"], "--limit"),
        (["--pred", "pred", "--pred", "b", "--pred", "c"], "one system or two"),
        (["--labels", "a"], "line 2"),
        (["-o", "t.csv"], "is also read"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(arguments, message):
    result = run("errors", table("t.csv", ["label", "pred", "b", "c"], ["abab"]), *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_search_that_is_abandoned_stops():
    path, before = put("t.csv", "label,pred\n" + "a,b\n" * 5_000_000), threading.active_count()
    rows = hm.find_errors(path)
    assert next(rows) == {"row": 1, "label": "a", "pred": "b"}
    rows.close()
    deadline = time.monotonic() + 60
    while threading.active_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threading.active_count() == before


def examples_of(*arguments):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout).get("examples")


def test_examples_are_a_repeatable_sample_of_each_number():
    rows = [row for row in zip(range(400), *animals(), strict=True) if not {None, "Cat"} & set(row)]
    path = table("t.csv", ["n", "label", "new", "old"], rows)
    command = ["report", path, "--pred", "new"]
    assert examples_of(*command) is None
    found = examples_of(*command, "--examples", "2", "--keep", "n")
    assert found == examples_of(*command, "--examples", "2", "--keep", "n")
    assert found != examples_of(*command, "--examples", "2", "--keep", "n", "--seed", "1")
    cells = hm.ConfusionMatrix.from_files(path, pred="new").cells()
    confusions = [entry for entry in found if entry["kind"] == "confusion"]
    assert {(e["true"], e["pred"]): e["n_rows"] for e in confusions} == {
        cell: n for cell, n in cells.items() if cell[0] != cell[1]
    }
    for entry in confusions:
        assert len(entry["rows"]) == min(2, entry["n_rows"])
        for row in entry["rows"]:
            assert rows[row["row"] - 1][:3] == (int(row["n"]), entry["true"], entry["pred"])
    command = [
        "compare",
        path,
        "--pred",
        "old",
        "--pred",
        "label",
        "--pred",
        "new",
        "--true",
        "label",
    ]
    (change,) = [e for e in examples_of(*command, "--examples", "1") if e["kind"] == "change"]
    assert (change["a"], change["b"], change["change"]) == ("label", "new", "fixed")
    assert change["n_rows"] == sum(row[1] != row[2] for row in rows)


@pytest.mark.parametrize(("values", "worst"), [([1, 0, 1], 2), ([7, 9, -2.5], 3)])
def test_the_examples_of_values_are_their_mistakes(values, worst):
    path = table("t.csv", ["value"], [[value] for value in values])
    (entry,) = examples_of("report", path, "--task", "values", "--examples", "1")
    assert [row["row"] for row in entry["rows"]] == [worst]


def test_examples_refuse_what_cannot_be_read_again():
    path = table("t.csv", ["label", "pred"], ["ab"])
    hm.ConfusionMatrix(["a"], ["b"]).save("t.hm")
    assert "keeps no rows" in run("report", "t.hm", "--examples", "1").stderr
    assert "twice" in run("report", "-", "--examples", "1").stderr
    assert "--examples" in run("report", path, "--keep", "label").stderr
