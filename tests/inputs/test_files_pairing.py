"""Shards of one table, and the rows of several sources paired by id or by position."""

import random
from collections import Counter

import pytest

import hitmiss as hm
from tables import FORMATS, accuracies, cells, put, refusal, report, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HEADER = ["label", "pred"]
IDS = [f"img_{i:03}.png" for i in range(60)]
TRUTH = list(zip(IDS, random.Random(0).choices("abc", k=60), strict=True))
PREDS = list(zip(IDS, random.Random(1).choices("abc", k=60), strict=True))
SHUFFLED = random.Random(2).sample(PREDS, 60)
PAIRS = [(true, pred) for (_, true), (_, pred) in zip(TRUTH, PREDS, strict=True)]


def sources(preds, truth=TRUTH, key="id"):
    truth_file = table("truth.csv", [key, "label"], truth)
    return table("preds.csv", [key, "pred"], preds), "--true-file", truth_file


def lines(name, rows, end="\n"):
    return put(name, "".join(label + end for _, label in rows))


@pytest.mark.parametrize("extension", FORMATS)
def test_ids_pair_rows_in_any_order_and_format(extension):
    preds = table(f"preds.{extension}", ["id", "pred"], SHUFFLED)
    assert cells(preds, "--true-file", table("truth.csv", ["id", "label"], TRUTH)) == Counter(PAIRS)


def test_the_truth_may_name_its_id_differently():
    preds = table("preds.csv", ["file", "guess"], SHUFFLED)
    truth = table("truth.tsv", ["image", "animal"], TRUTH)
    flags = ["--id", "file", "--true-id", "image"]
    assert cells(preds, "--true-file", truth, *flags) == Counter(PAIRS)


def test_a_number_and_its_text_are_one_id():
    preds = table("preds.jsonl", ["id", "pred"], [(2, "b"), (1, "a")])
    truth = put("truth.csv", "id,label\r\n1,a\r\n2,b\r\n")
    assert cells(preds, "--true-file", truth) == {("a", "a"): 1, ("b", "b"): 1}


def test_a_join_of_many_chunks():
    rng = random.Random(3)
    rows = [(f"row{i}", rng.choice("abcde"), rng.choice("abcde")) for i in range(60_000)]
    preds = [(key, pred) for key, _, pred in rows]
    expected = Counter(row[1:] for row in rows)
    for order in (preds, preds[:40_000] + preds[:39_999:-1], rng.sample(preds, len(preds))):
        assert cells(*sources(order, [row[:2] for row in rows])) == expected


@pytest.mark.parametrize(
    ("preds", "truth", "shown"),
    [
        ([*SHUFFLED, PREDS[7]], TRUTH, IDS[7]),
        (SHUFFLED, [*TRUTH, TRUTH[7]], IDS[7]),
        ([*PREDS, PREDS[7]], [*TRUTH, TRUTH[7]], IDS[7]),
        ([*SHUFFLED, ("stranger", "a")], TRUTH, "stranger"),
        (PREDS[:7] + PREDS[8:], TRUTH, IDS[7]),
    ],
    ids=["predicted twice", "true twice", "twice in both", "not in the truth", "not predicted"],
)
def test_a_bad_id_is_shown(preds, truth, shown):
    assert shown in refusal("report", *sources(preds, truth))


def test_missing_applies_to_an_id_with_no_prediction():
    arguments = sources(PREDS[:9:-1])
    assert "--missing" in refusal("report", *arguments)
    assert cells(*arguments, "--missing", "drop") == Counter(PAIRS[10:])
    accuracy = report(*arguments, "--missing", "wrong")["scores"]["accuracy"]["estimate"]
    assert accuracy == pytest.approx(sum(true == pred for true, pred in PAIRS[10:]) / 60)


def test_file_names_in_another_order_are_never_paired_by_position():
    assert cells(*sources(PREDS, key="picture"), "--pred", "pred") == Counter(PAIRS)
    assert "--id" in refusal("report", *sources(SHUFFLED, key="picture"))
    assert cells(*sources(SHUFFLED, key="picture"), "--id", "picture") == Counter(PAIRS)


def test_one_label_per_line_pairs_by_position():
    truth = lines("truth.txt", TRUTH, "\r\n")
    assert cells(lines("preds.txt", PREDS), "--true-file", truth) == Counter(PAIRS)


@pytest.mark.parametrize(("n_preds", "n_true"), [(59, 60), (60, 59)])
def test_unequal_lengths_are_refused(n_preds, n_true):
    preds, truth = lines("preds.txt", PREDS[:n_preds]), lines("truth.txt", TRUTH[:n_true])
    message = refusal("report", preds, "--true-file", truth)
    assert all(word in message for word in (preds, truth, "59"))


def test_an_empty_line_never_shifts_the_rows():
    preds = lines("preds.txt", [*PREDS[:4], ("", ""), *PREDS[5:]])
    arguments = [preds, "--true-file", lines("truth.txt", TRUTH)]
    assert "line 5" in refusal("report", *arguments)
    assert cells(*arguments, "--missing", "drop") == Counter(PAIRS[:4] + PAIRS[5:])
    lines("preds.txt", [*PREDS[:4], ("", ""), *PREDS[4:]])
    assert preds in refusal("report", *arguments, "--missing", "drop")


def test_compared_files_equal_the_arrays():
    paths = {"new": table("a.jsonl", ["id", "pred"], SHUFFLED), "old": sources(TRUTH[::-1])[0]}
    truth, new = zip(*PAIRS, strict=True)
    expected = hm.Comparison(truth, {"new": new, "old": truth})
    assert hm.Comparison.from_files(paths, true_file="truth.csv") == expected


def test_compared_files_must_agree_on_the_truth():
    table("new.csv", HEADER, [("a", "a"), ("b", "b"), ("b", "a")])
    table("old.csv", HEADER, [("a", "a"), ("a", "b"), ("b", "a")])
    message = refusal("compare", "new.csv", "old.csv")
    assert "new.csv" in message
    assert "old.csv" in message
    found = accuracies("new.csv", "old.csv", "--unpaired")
    assert found == pytest.approx({"new": 2 / 3, "old": 1 / 3})


@pytest.mark.parametrize("extension", ["csv", "jsonl.zst", "parquet"])
def test_shards_as_a_list_a_glob_or_a_folder(extension):
    names = [table(f"run/part-{i}.{extension}", HEADER, PAIRS[i::3]) for i in range(3)]
    put("run/_SUCCESS", "")
    put("run/.part-0.crc", b"\0\1")
    for paths in (names, ["run/part-*"], ["run"]):
        assert cells(*paths) == Counter(PAIRS)


def test_shards_may_order_their_columns_differently():
    table("a.csv", HEADER, PAIRS[:30])
    table("b.csv", HEADER[::-1], [pair[::-1] for pair in PAIRS[30:]])
    assert cells("a.csv", "b.csv") == Counter(PAIRS)


def test_a_shard_of_numbers_adds_up_with_one_of_words():
    numbers, words = [("0", "1"), ("1", "1")], [("0", "unsure"), ("1", "1")]
    shards = table("a.csv", HEADER, numbers), table("b.csv", HEADER, words)
    assert cells(*shards) == cells(table("all.csv", HEADER, numbers + words))
    assert sum(map(hm.ConfusionMatrix.from_files, shards)) == hm.ConfusionMatrix.from_files(shards)


def test_numbered_shards_pair_by_position_in_their_natural_order():
    for i in range(12):
        lines(f"run/part-{i}.txt", PREDS[5 * i : 5 * i + 5])
    assert cells("run", "--true-file", lines("truth.txt", TRUTH)) == Counter(PAIRS)


@pytest.mark.parametrize("path", ["absent.csv", "absent/*.csv", "empty"])
def test_a_path_with_no_files_is_refused(tmp_path, path):
    (tmp_path / "empty").mkdir()
    assert path in refusal("report", table("a.csv", HEADER, PAIRS), path)


def test_likely_ids_of_two_names_are_not_passed_over():
    table("gold.csv", ["image_path", "label"], TRUTH)
    files = (table("pred.csv", ["file", "pred"], TRUTH[::-1]), "--true-file", "gold.csv")
    assert "--id" in refusal("report", *files)
    found = cells(*files, "--id", "file", "--true-id", "image_path")
    assert all(true == pred for true, pred in found)
    table("pred.csv", ["file", "pred"], TRUTH)
    assert cells(*files) == found


@pytest.mark.parametrize("ids", [range(1, 61), [f"call-{i}" for i in range(60)]])
def test_unrelated_ids_do_not_stop_pairing_by_position(ids):
    table("gold.csv", ["question_id", "label"], TRUTH)
    table(
        "pred.csv", ["request_id", "pred"], [(i, row[1]) for i, row in zip(ids, TRUTH, strict=True)]
    )
    assert all(true == pred for true, pred in cells("pred.csv", "--true-file", "gold.csv"))
