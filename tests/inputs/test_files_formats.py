"""Every format, saved in the ways that people save it, gives the clean file's counts."""

import json
from collections import Counter

import numpy as np
import pytest

from commands import run
from tables import FORMATS, cells, encoded, put, refusal, report, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HEADER = ["label", "pred"]
ROWS = [("cat", "cat"), ("cat", "café"), ("café", "café"), ("dog", "cat"), ("dog", "dog")] * 3
BODY = "".join(f"{true},{pred}\n" for true, pred in ROWS)
CLEAN = "label,pred\n" + BODY
LINES = encoded(["jsonl"], HEADER, ROWS).decode()

SAVED_AS = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "triple bars": CLEAN.replace(",", " ||| "),
    "runs of spaces": CLEAN.replace(",", "   "),
    "tab in the header only": "label \t pred\n" + BODY.replace(",", " , "),
    "padded": CLEAN.replace(",", " ,  "),
    "header in capitals": "LABEL,Pred\n" + BODY,
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "title": "Results of the second run\n\n" + CLEAN,
    "no last newline": CLEAN.rstrip(),
    "decomposed": CLEAN.replace("é", "e\u0301", 2),
    "header repeated": "label,pred\n" + BODY.replace("dog,dog\n", "dog,dog\nlabel,pred\n", 2),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_each_format(extension):
    assert cells(table(f"rows.{extension}", HEADER, ROWS)) == Counter(ROWS)


@pytest.mark.parametrize("way", SAVED_AS)
def test_ways_of_saving_a_csv(way):
    assert cells(put("rows.csv", SAVED_AS[way])) == Counter(ROWS)


@pytest.mark.parametrize(
    "content",
    [LINES.encode("utf-8-sig"), LINES.encode("utf-16"), LINES.replace("\n", "\r\n\r\n")],
    ids=["BOM", "UTF-16", "blank lines"],
)
def test_ways_of_saving_json_lines(content):
    assert cells(put("rows.jsonl", content)) == Counter(ROWS)


def test_nested_records_under_one_key():
    records = [{"doc": {"gold": true}, "resps": [pred, "x"]} for true, pred in ROWS]
    name = put("rows.json", json.dumps({"model": "m", "samples": records}))
    assert cells(name, "--true", "doc.gold", "--pred", "resps.0") == Counter(ROWS)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (BODY, "--no-header --true 0 --pred -1"),
        ("a,b\n" + BODY, "--header --true 0 --pred 1"),
        ("1,0\n" + BODY, "--header --true 1 --pred 0"),
        ("label,pred\nx,y\n" + CLEAN, "--skip-rows 2"),
        (CLEAN.replace(",", ":"), "--delimiter :"),
        (CLEAN.replace(",", "\t"), r"--delimiter \t"),
        (LINES, "--input-format jsonl"),
    ],
    ids=lambda value: value if value.startswith("--") else "",
)
def test_flags_that_describe_a_file(content, flags):
    assert cells(put("rows.csv", content), *flags.split()) == Counter(ROWS)


@pytest.mark.parametrize(
    ("encoding", "label"), [("cp1252", "café"), ("shift_jis", "肯定"), ("euc-kr", "긍정")]
)
def test_other_encodings_are_never_garbled(encoding, label):
    name = put("rows.csv", f"label,pred\n{label},{label}\nx,{label}\n".encode(encoding))
    assert "--encoding" in refusal("report", name)
    assert cells(name, "--encoding", encoding) == {(label, label): 1, ("x", label): 1}


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "accuracy"),
    [
        ([("NA", "NA"), ("None", "EU")], 0.5),
        ([("01", "1"), ("1", "1")], 0.5),
        ([("1", "1.0"), ("True", "TRUE"), (" x", "x ")], 1),
        ([(1, "1"), (2, "2.0")], 1),
    ],
)
def test_labels_are_text_as_written(extension, rows, accuracy):
    content = report(table(f"rows.{extension}", HEADER, rows), "--unknown", "wrong")
    assert content["scores"]["accuracy"]["estimate"] == accuracy


def test_a_first_row_taken_for_data_is_refused():
    result = run("report", put("rows.csv", "a,b\n" + BODY), "--true", 0, "--pred", 1)
    assert result.exit_code == 2
    assert "--header" in result.stderr


def test_stray_quotes_in_a_tsv_lose_no_row():
    texts = ['"Well', 'a 5" disk', 'he said "no', "plain", '"']
    lines = [f"{texts[i % 5]}\t{true}\t{pred}\n" for i, (true, pred) in enumerate(ROWS)]
    assert cells(put("rows.tsv", "text\tlabel\tpred\n" + "".join(lines))) == Counter(ROWS)


def test_decimal_commas_in_weights():
    name = put("rows.csv", "label;pred;w\na;a;0,5\na;b;1,5\n")
    assert cells(name, "--sample-weight", "w") == {("a", "a"): 0.5, ("a", "b"): 1.5}


@pytest.mark.parametrize("extension", FORMATS)
def test_weights_groups_and_slices_in_each_format(extension):
    rows = [("a", "a", 1.0, "d1", "en"), ("a", "b", 3.0, "d2", "en"), ("b", "b", 4.0, "d2", "ko")]
    name = table(f"rows.{extension}", [*HEADER, "w", "doc", "lang"], rows)
    content = report(name, "--sample-weight", "w", "--groups", "doc", "--slices", "lang")
    by_slice = {s["slice"]: s["scores"]["accuracy"]["estimate"] for s in content["slices"]}
    assert (content["n_groups"], by_slice) == (2, {"en": 0.25, "ko": 1})


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_cell_or_a_null_is_missing(extension):
    name = table(f"rows.{extension}", HEADER, [("a", "a"), ("b", None), ("b", "b")])
    assert "--missing" in refusal("report", name)
    assert cells(name, "--missing", "drop") == {("a", "a"): 1, ("b", "b"): 1}


TRUTH = [0, 1, 2, 2]
SCORES = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.25, 0.5, 0.25], [0.1, 0.3, 0.6]]
WINNERS = Counter(zip(TRUTH, np.argmax(SCORES, axis=1).tolist(), strict=True))


@pytest.mark.parametrize("extension", ["jsonl", "json", "parquet", "arrow", "csv"])
def test_scores_as_a_column_of_lists(extension):
    assert cells(table(f"rows.{extension}", HEADER, zip(TRUTH, SCORES, strict=True))) == WINNERS


@pytest.mark.parametrize("order", "CF")
def test_scores_as_an_array(order):
    np.save("scores.npy", np.array(SCORES, np.float32, order=order))
    np.save("truth.npy", TRUTH)
    assert cells("scores.npy", "--true-file", "truth.npy") == WINNERS


@pytest.mark.parametrize("delimiter", ["\t", ",", " "])
def test_scores_as_a_table_of_fractions(delimiter):
    np.savetxt("scores.txt", SCORES, delimiter=delimiter)
    assert cells("scores.txt", "--true-file", put("truth.txt", "0\n1\n2\n2\n")) == WINNERS


def test_a_column_of_scores_means_the_declared_label():
    name = table("rows.jsonl", HEADER, zip("zyxx", SCORES, strict=True))
    expected = Counter(zip("zyxx", "zyyx", strict=True))
    assert cells(name, "--labels", "z,y,x") == expected


@pytest.mark.parametrize("extension", FORMATS)
def test_one_probability_needs_a_threshold(extension):
    name = table(f"rows.{extension}", HEADER, [(0, 0.2), (1, 0.5), (1, 0.4)])
    assert "--threshold" in refusal("report", name)
    assert cells(name, "--threshold", 0.5) == {(0, 0): 1, (1, 1): 1, (1, 0): 1}


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
@pytest.mark.parametrize("lists", [[[0, 1], [1, 0]], [["a"], ["a", "b"]]])
def test_multilabel_data_is_refused_by_name(extension, lists):
    name = table(f"rows.{extension}", HEADER, zip([0, 1], lists, strict=True))
    message = refusal("report", name)
    assert "--task multilabel" in message
    assert "--task spans" in message
