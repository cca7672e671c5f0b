"""One table has one result, however it arrives, and labels that look alike are refused alike."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitmiss as hm
from cases import EXTRAS, Table
from commands import run
from tables import refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CONTAINERS = [list, pd.Series, pl.Series, pa.array, tuple]
LOOKALIKES = [("News", "news"), ("2.5", "2.50"), ("ＡＢ", "AB"), ("yes", "yes."), ("a b", "ab")]


def pieces(rng, rows):
    """Shuffled, and cut into a few batches, of which some have a row or two."""
    order = rng.permutation(len(rows))
    return [
        rows[part]
        for part in np.split(order, [1, 3, *sorted(rng.integers(4, 200, 3))])
        if len(part)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_every_container_order_and_cut_gives_one_result(case, seed):
    rng, rows = np.random.default_rng(seed), Table.seeded(case, 200, EXTRAS)
    wanted, total = rows.count("good"), rows.empty("good")
    for part, convert in zip(pieces(rng, rows), rng.permutation(CONTAINERS * 2), strict=False):
        part.but(**{name: convert(own) for name, own in part.lists().items()}).add_to(total, "good")
    assert total == wanted
    paths = []
    for at, part in enumerate(pieces(rng, rows)):
        shuffled = Table(
            case, {name: part.columns[name] for name in rng.permutation([*part.columns])}
        )
        paths.append(shuffled.write(f"{at}.{rng.choice(case.formats)}"))
    read = case.kind.from_files(paths, pred="good", **rows.names, **case.options)
    assert read.scores(case.metrics) == pytest.approx(wanted.scores(case.metrics))


@pytest.fixture
def labelled(case):
    if case.labelled is None:
        pytest.skip("the task has no labels")
    return case.labelled


@pytest.mark.parametrize("pair", LOOKALIKES, ids=str)
def test_labels_that_look_alike(case, labelled, pair):
    rows = labelled(list(pair))
    with pytest.raises(hm.InputError, match=r"differ only in.*labels="):
        case.kind(*rows)
    first = case.kind(*labelled([pair[0]]))
    for add in (
        lambda: first.update(*labelled([pair[1]])),
        lambda: first + case.kind(*labelled([pair[1]])),
    ):
        with pytest.raises(hm.InputError, match="differ only in"):
            add()
    assert first == case.kind(*labelled([pair[0]]))
    assert case.kind(*rows, label_map={pair[1]: pair[0]}).score("f1_micro") == 1
    assert case.kind(*rows, labels=pair).score("f1_micro") == 0.5
    path = table("rows.jsonl", ["label", "pred"], list(zip(*rows, strict=True)))
    for command in ("report", "errors"):
        assert "differ only in" in run(command, path, "--task", case.task).stderr


def test_a_late_spelling_stops_the_list_of_errors(case, labelled):
    early, late = (list(zip(*labelled([label]), strict=True)) for label in ("news", "News"))
    path = table("rows.jsonl", ["label", "pred"], early * 150_000 + late)
    result = run("errors", path, "--task", case.task)
    assert (result.exit_code, "--fold-case" in result.stderr) == (2, True)


def test_ids_against_names(case, labelled):
    rows = zip(labelled(["0", "1"])[0], labelled(["cat", "dog"])[0], strict=True)
    command = ["report", table("rows.jsonl", ["label", "pred"], list(rows)), "--task", case.task]
    command += ["--indicators", "no"] * (case.task == "multilabel")
    assert "--label-map" in refusal(*command)
    assert "1.0000" in run(*command, "--label-map", "0=cat", "--label-map", "1=dog").stdout


def test_errors_lists_what_a_report_counts_as_wrong(case):
    rows = Table.seeded(case, 120).lists()
    rows["good"][::7] = [None] * len(rows["good"][::7])
    path = table("rows.jsonl", list(rows), list(zip(*rows.values(), strict=True)))
    options = {"pred": ["good", "poor"], "task": case.task, "missing": "wrong", **case.options}
    test = hm.Comparison.from_files(path, **options).report().to_dict()["tests"][0]
    changes = [row["change"] for row in hm.find_errors(path, **options)]
    assert sorted(map(changes.count, ["fixed", "broken"])) == sorted(
        [test["fixed"], test["broken"]]
    )


@pytest.mark.parametrize("first", [True, False])
def test_a_batch_with_no_scores_at_all(first):
    rows = [([0, 1, 2], np.eye(3).tolist()), ([0, 1], [None, None])]
    total = hm.Probabilities(missing="drop")
    for batch in rows if first else rows[::-1]:
        total.update(*batch)
    assert (total.n_rows, total.n_skipped, total.score("accuracy")) == (3, 2, 1)


def test_a_later_batch_in_another_case():
    total = hm.Probabilities(["Ham", "spam"], [0.1, 0.9], pos_label="spam", fold_case=True)
    assert total.update(["ham", "SPAM"], [0.2, 0.8]).score("roc_auc") == 1


def test_a_batch_whose_labels_are_only_0_and_1():
    total = hm.Multilabel().update([[0], [1]], [[0], [0]])
    with pytest.raises(hm.InputError, match="indicators="):
        total.score("f1_micro")
    assert total.update([[2]], [[2]]) == hm.Multilabel([[0], [1], [2]], [[0], [0], [2]])
    assert total.score("f1_micro") == pytest.approx(2 / 3)


def test_a_saved_tally_keeps_the_name_of_its_slices(case):
    rows = Table.seeded(case, 60, ["slices"])
    path = rows.write(f"rows.{case.formats[0]}")
    assert run("count", path, *rows.flags(), "--pred", "good", "-o", "a.hm").exit_code == 0
    loaded = hm.load("a.hm")
    assert {own["column"] for own in (loaded + loaded).report().to_dict()["slices"]} == {"slices"}
