"""What a file means does not depend on where its batches start, or on its format."""

import json
from functools import partial

import pandas as pd
import pytest

import hitmiss as hm
from tables import put

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# Several batches' worth.
N = 60_000


@pytest.mark.parametrize("paired", [False, True])
def test_lists_are_scores_though_a_batch_starts_with_a_missing_one(paired):
    rows = ("0\t\n" * 9 + "1\t[0.1, 0.9]\n") * (N // 10)
    truth = {"true_file": put("truth.tsv", "label\tpred\n" + rows)} if paired else {}
    path = put("run.tsv", "label\tpred\n" + rows)
    matrix = hm.ConfusionMatrix.from_files(path, missing="drop", **truth)
    assert matrix.cells() == {(1, 1): N // 10}


@pytest.mark.parametrize("answer", ["[0.2, 0.8]", "[1, 2]"])
def test_a_column_that_starts_with_a_label_holds_labels_throughout(answer):
    path = put("run.tsv", "label\tpred\na\ta\n" + f"a\t{answer}\n" * N)
    assert hm.ConfusionMatrix.from_files(path).cells() == {("a", "a"): 1, ("a", answer): N}


def test_a_label_among_lists_of_scores_is_refused_with_its_line():
    path = put("run.tsv", "label\tpred\n\t\n1\t[0.2, 0.8]\n" + "1\t1\n" * N)
    with pytest.raises(hm.InputError, match="line 4.*not a list of 2 scores"):
        hm.ConfusionMatrix.from_files(path)


def test_declared_fractions_are_labels_however_many():
    labels = ["1", *(f"{i}.5" for i in range(200))]
    path = put("run.csv", "label,pred\n" + "".join(f"1,{pred}\n" for pred in labels))
    matrix = hm.ConfusionMatrix.from_files(path, labels=labels)
    assert matrix.cells() == {("1", pred): 1 for pred in labels}


@pytest.mark.parametrize("first", ['{"label": "a", "pred": "a"}', "Loading the model"])
@pytest.mark.parametrize("input_format", [None, "jsonl"])
def test_skip_rows_applies_to_json_lines(first, input_format):
    text = first + '\n{"label": "a", "pred": "b"}\n'
    options = {"skip_rows": 1, "input_format": input_format}
    assert hm.ConfusionMatrix.from_files(put("run", text), **options).cells() == {("a", "b"): 1}
    with pytest.raises(hm.InputError, match="line 3"):
        hm.ConfusionMatrix.from_files(put("cut", text + '{"label'), **options)


def test_a_null_id_is_missing_and_not_the_word():
    truth = put("truth.jsonl", json.dumps({"id": None, "label": "a"}))
    with pytest.raises(hm.InputError, match="line 1: the id is missing"):
        hm.ConfusionMatrix.from_files(put("run.csv", "id,pred\nnull,a\n"), true_file=truth)


@pytest.mark.parametrize("suffix", ["jsonl", "tsv", "parquet"])
@pytest.mark.parametrize("widths", [(2, 3), (3, 2)])
def test_shards_with_unequal_lists_of_scores_are_refused_in_either_order(suffix, widths):
    for number, width in enumerate(widths):
        frame = pd.DataFrame({"label": [0, 1], "pred": [[0.5] + [0.25] * (width - 1)] * 2})
        write = {
            "jsonl": partial(frame.to_json, orient="records", lines=True),
            "tsv": partial(frame.to_csv, sep="\t", index=False),
            "parquet": frame.to_parquet,
        }
        write[suffix](f"part-{number}.{suffix}")
    with pytest.raises(hm.InputError, match=r"part-\d.*has (2 scores and others 3|3 .* others 2)"):
        hm.ConfusionMatrix.from_files(f"part-*.{suffix}")
