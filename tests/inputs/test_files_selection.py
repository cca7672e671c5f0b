"""Which rows and columns of a file count, and that the report accounts for every row."""

import json
import random
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitmiss as hm
from commands import as_json, run
from tables import FORMATS, accuracies, cells, put, refusal, report, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

RANDOM = random.Random(0)
HEADER = ["doc", "epoch", "lang", "label", "pred"]
ROWS = [
    (doc, epoch, *map(RANDOM.choice, (["en", "ko", "fr"], "abc", "abc")))
    for doc in range(40)
    for epoch in range(3)
]


def pairs(keep):
    return Counter(row[3:] for row in ROWS if keep(*row[:3]))


def left_out(content):
    counts = (re.search(r"left out ([\d,]+) ", note) for note in content["notes"])
    return sum(int(count[1].replace(",", "")) for count in counts if count)


@pytest.mark.parametrize("extension", FORMATS)
def test_where_keeps_the_rows_that_match_every_column(extension):
    path = table(f"rows.{extension}", HEADER, ROWS)
    expected = pairs(lambda _, epoch, lang: lang != "fr" and epoch == 1)
    assert cells(path, "--where", "lang=en", "--where", "epoch=1", "--where", "lang=ko") == expected
    cm = hm.ConfusionMatrix.from_files(path, where={"lang": ["en", "ko"], "epoch": 1})
    content = cm.report(intervals=False).to_dict()
    assert (cm.cells(), cm.n_skipped, cm.n_rows + left_out(content)) == (expected, 0, len(ROWS))
    assert "where:" in content["signature"]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_rows_that_where_leaves_out_may_hold_anything(extension):
    rows = [("test", 1, [0.2, 0.8], 2.0), ("train", None, None, -1.0), ("test", 1, [0.6, 0.4], 1.0)]
    path = table(f"rows.{extension}", ["split", "label", "pred", "w"], rows)
    cm = hm.ConfusionMatrix.from_files(path, where={"split": "test"}, sample_weight="w")
    assert cm.cells() == {(1, 1): 2, (1, 0): 1}


def test_an_error_among_kept_rows_names_their_line():
    put("rows.csv", "split,label,pred\n" + "train,,\ntest,a,a\n" * 3 + "test,a,\n")
    assert "line 8, column 'pred'" in refusal("report", "rows.csv", "--where", "split=test")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("size=1", "no column 'size'; give --where one of"),
        ("lang=de", "no row of"),
        ("lang", "COL=VALUE"),
    ],
)
def test_a_condition_that_cannot_match_is_refused(flag, message):
    assert message in refusal("report", table("rows.csv", HEADER, ROWS), "--where", flag)


def test_ids_of_several_columns_and_where_before_ids():
    table("true.csv", ["doc", "epoch", "lang", "label"], [row[:4] for row in ROWS])
    shuffled = RANDOM.sample([(*row[:2], row[4]) for row in ROWS], len(ROWS))
    sources = table("pred.jsonl", ["doc", "epoch", "pred"], shuffled), "--true-file", "true.csv"
    assert "duplicate ids" in refusal("report", *sources, "--id", "doc")
    assert cells(*sources, "--id", "doc,epoch") == pairs(lambda *_: True)
    assert cells(*sources, "--id", "doc", "--where", "epoch=2") == pairs(
        lambda _, epoch, __: epoch == 2
    )
    only_in_truth = [*sources, "--id", "doc,epoch", "--where", "lang=en"]
    assert cells(*only_in_truth) == pairs(lambda *row: row[2] == "en")
    assert left_out(report(*only_in_truth)) == 2 * sum(row[2] != "en" for row in ROWS)


def test_the_parts_of_an_id_do_not_run_together():
    table("true.csv", ["a", "b", "label"], [(1, 11, "x"), (11, 1, "y")])
    table("pred.csv", ["a", "b", "pred"], [(11, 1, "y"), (1, 11, "x")])
    cm = hm.ConfusionMatrix.from_files("pred.csv", true_file="true.csv", id="a,b")
    assert cm.score("accuracy") == 1


def test_no_id_pairs_by_position():
    table("true.csv", ["id", "label"], [(1, "a"), (2, "b")])
    table("pred.csv", ["id", "pred"], [(2, "a"), (1, "b")])
    assert (
        hm.ConfusionMatrix.from_files("pred.csv", true_file="true.csv", id=False).score("accuracy")
        == 1
    )
    assert cells("pred.csv", "--true-file", "true.csv") == {("a", "b"): 1, ("b", "a"): 1}


def test_a_report_says_where_the_check_for_duplicates_stopped():
    ids = pa.array(np.arange(2_500_000) % 2_499_999)
    zeros = pa.array(np.zeros(len(ids), np.int8))
    pa.parquet.write_table(pa.table({"id": ids, "label": zeros}), "true.parquet", 100_000)
    pa.parquet.write_table(pa.table({"id": ids, "pred": zeros}), "pred.parquet", 100_000)
    notes = report("pred.parquet", "--true-file", "true.parquet")["notes"]
    assert any("check for duplicate ids stopped" in note for note in notes)


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("pred", ["p_*", "*", "p_dog,p_cat"])
def test_a_column_for_each_class(extension, pred):
    rows = [(0, "cat", 0.25, 0.75), (1, "dog", 0.5, 0.25), (2, "dog", 0.125, 0.5)]
    path = table(f"rows.{extension}", ["id", "label", "p_dog", "p_cat"], rows)
    names = None if pred == "p_*" else {"p_dog": "dog", "p_cat": "cat"}
    cm = hm.ConfusionMatrix.from_files(path, pred=pred, label_map=names)
    assert cm.cells() == {("cat", "cat"): 1, ("dog", "dog"): 1, ("dog", "cat"): 1}


def test_a_star_matches_every_key_of_a_nested_object():
    rows = [(f"c{i}", {f"c{j}": float(i == j) / 2 for j in range(60)}) for i in range(60)]
    path = table("rows.jsonl", ["label", "probs"], rows)
    assert hm.ConfusionMatrix.from_files(path, pred="probs.*").score("accuracy") == 1


def test_columns_of_two_sources_match_by_class():
    put("true.csv", ",cat,dog\n0,1,0\n1,0,1\n2,0,1\n")
    put("pred.csv", "dog,cat\n0.1,0.9\n0.8,0.2\n0.3,0.7\n")
    found = cells("pred.csv", "--true-file", "true.csv", "--true", "*", "--pred", "*")
    assert found == {("cat", "cat"): 1, ("dog", "dog"): 1, ("dog", "cat"): 1}


def test_each_system_may_have_columns_for_its_classes():
    put("rows.csv", "label,a_0,a_1,b_0,b_1\n0,.9,.1,.2,.8\n1,.3,.7,.4,.6\n")
    assert accuracies("rows.csv", "--pred", "a_*", "--pred", "b_*") == {"a_*": 1, "b_*": 0.5}


def test_an_exact_name_wins_over_a_list_or_a_star():
    table("rows.csv", ["a,b", "a", "b", "p*", "p1"], [("x", "y", "y", "x", "y")])
    assert cells("rows.csv", "--true", "a,b", "--pred", "p*") == {("x", "x"): 1}


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (
            "t_a,t_b,pred\n1,0,a\n1,1,a\n",
            ["--true", "t_*"],
            "line 3, column 't_a': the row is not one-hot",
        ),
        (
            "label,p_a,p_b\na,1,0\na,0,0\n",
            ["--pred", "p_*"],
            "line 3, column 'p_a': the row is not one-hot",
        ),
        (
            "label,p_a,p_b\na,1,high\n",
            ["--pred", "p_*"],
            "line 2, column 'p_b': 'high' is not a number",
        ),
        ("label,p_a,p_b\nx,.6,.4\n", ["--pred", "p_*"], "the columns stand for 'a', 'b'"),
        ("label,p_a,p_b\na,.6,.4\n", ["--pred", "q_*"], "no spare column that matches 'q_*'"),
        ("label,p_a,p_b\na,.6,.4\n", ["--pred", "p_a,P_A"], "names two columns for 'p_a'"),
    ],
)
def test_columns_that_name_no_class_are_refused(content, flags, message):
    assert message in refusal("report", put("rows.csv", content), *flags)


@pytest.mark.parametrize("extension", ["jsonl", "parquet", "csv"])
def test_a_truth_is_argmaxed_only_if_it_names_one_class(extension):
    def read(truths):
        rows = zip(truths, [[0.0, 1.0, 0.0], [0.9, 0.1, 0.0]], strict=True)
        return hm.ConfusionMatrix.from_files(
            table(f"a.{extension}", ["label", "pred"], rows), labels=list("xyz")
        )

    assert read([[0.0, 1.0, 0.0], [0.33, 0.33, 0.35]]).cells() == {("y", "y"): 1, ("z", "x"): 1}
    with pytest.raises(hm.InputError, match="names no single class"):
        read([[0.0, 1.0, 1.0], [1.0, 0.0, 1.0]])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_threshold_is_compared_in_the_width_of_the_scores(dtype):
    np.save("scores.npy", np.array([0.7, 0.7, 0.1], dtype))
    cm = hm.ConfusionMatrix.from_files(
        "scores.npy", true_file=put("true.txt", "1\n1\n0\n"), threshold=0.7
    )
    assert cm.score("accuracy") == 1


@pytest.mark.parametrize(
    ("option", "values"), [("slices", "xy"), ("groups", "xy"), ("sample_weight", "12")]
)
def test_compared_files_that_disagree_are_refused(option, values):
    for name, value in zip(["new", "old"], values, strict=True):
        put(f"{name}.csv", f"label,pred,part\na,a,{values[0]}\nb,a,{value}\n")
    with pytest.raises(
        hm.InputError, match="old.csv, line 3, column 'part': the value is .* in new.csv"
    ):
        hm.Comparison.from_files({"new": "new.csv", "old": "old.csv"}, **{option: "part"})
    hm.Comparison.from_files({"new": "new.csv", "same": "new.csv"}, **{option: "part"})


@given(st.lists(st.text('a\\", \n', max_size=5).map("<{}>".format), min_size=1, max_size=30))
def test_quotes_escaped_as_spark_does_are_read_back(tmp_path_factory, labels):
    def field(text):
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}"' if set(text) & set('",\n') else text

    path = tmp_path_factory.getbasetemp() / "spark.csv"
    put(
        path, "label,pred\n" + "".join(f"{field(label)},{field(label)}\n" for label in labels) * 300
    )
    cm = hm.ConfusionMatrix.from_files(path, escape="\\", labels=sorted(set(labels)))
    assert cm.cells() == Counter((label, label) for label in labels * 300)


@pytest.mark.parametrize("seed", range(8))
def test_every_line_is_counted_or_stated(seed):
    rng = random.Random(seed)
    kinds = [
        "test,a,b",
        "test,b,b",
        "train,a,a",
        "test,skip,a",
        "test,a,",
        ",,",
        "split,label,pred",
    ]
    lines = rng.choices(kinds, [50, 50, 20, 5, 5, 2, 2], k=rng.choice([60, 40_000]))
    titles = ["Results of a run"] * rng.randrange(3)
    put("rows.csv", "\n".join([*titles, "split,label,pred", *lines]))
    content = report(
        "rows.csv",
        "--where",
        "split=test",
        "--ignore-true",
        "skip",
        "--missing",
        "drop",
        "--strict",
    )
    assert content["n_rows"] == lines.count("test,a,b") + lines.count("test,b,b")
    assert content["n_rows"] + content["n_skipped"] + left_out(content) == len(titles) + len(lines)


def test_warnings_reach_the_json_and_strict_makes_them_errors():
    paths = [put("rows.csv", "label,pred\nspam,spam\nham,ham\n"), put("empty.csv", "")]
    (warning,) = as_json("report", *paths)["warnings"]
    assert warning.endswith("is empty, and was left out")
    assert refusal("report", *paths, "--strict") == f"error: {warning}"
    assert as_json("report", "rows.csv", "--strict")["warnings"] == []
    with pytest.warns(hm.HitmissWarning) as issued:
        cm = hm.ConfusionMatrix.from_files(paths)
    content = json.loads(json.dumps((cm + cm).report().to_dict()))
    assert set(content["warnings"]) == {str(issued[0].message)}
    assert hm.ConfusionMatrix([0], [0]).report().to_dict()["warnings"] == []


def test_train_and_predict_take_where():
    put("docs.csv", "split,label,text\ntrain,a,good fun\ntrain,b,bad mess\ntest,a,fun\n")
    assert (
        run(
            "train", "docs.csv", "--where", "split=train", "--model", "naive-bayes", "-o", "m.hm"
        ).exit_code
        == 0
    )
    result = run("predict", "m.hm", "docs.csv", "--where", "split=test")
    assert [line[:3] for line in result.stdout.splitlines()[1:]] == ["a,a"]
    assert "left out 2 rows that did not match --where" in result.stderr


def test_the_only_column_left_is_doubted_beside_a_partition():
    put("run/answer=a/part.csv", "fold,pred\nb,a\n")
    assert "the folders' 'answer' could too" in refusal("report", "run", "--strict")
    assert cells("run", "--true", "answer", "--strict") == {("a", "a"): 1}
