"""The same sentences give the same counts in every container and file format."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitmiss as hm
from tables import FORMATS, refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TAGS = ["O", "B-PER", "I-PER", "B-LOC"]
TRUE = [["O"], ["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-LOC"], ["B-PER", "O", "O"]]
PRED = [["O"], ["B-PER", "O", "O", "B-LOC"], ["O", "B-LOC"], ["O", "O", "O"]]
TRUE_SPANS = [[], [(0, 2, "PER"), (3, 4, "LOC")], [(1, 2, "LOC")], [(0, 1, "PER")]]
PRED_SPANS = [[], [(0, 1, "PER"), (3, 4, "LOC")], [(1, 2, "LOC")], []]
#: Two of four true entities are among three predicted ones.
F1 = 4 / 7
PADDED = {"tags": TAGS, "ignore_true": -100}


def check(found):
    assert (found.n_rows, found.score("f1_micro")) == (4, pytest.approx(F1))
    assert found.errors() == hm.Spans(TRUE, PRED).errors()


def ids(sentences):
    return [list(map(TAGS.index, tags)) for tags in sentences]


def padded(sentences, padding):
    return np.array([row + [padding] * (4 - len(row)) for row in ids(sentences)])


def logits(sentences):
    return np.eye(len(TAGS), dtype=np.float32)[padded(sentences, 0)]


def records(sentences, key="type"):
    return [[{key: kind, "end": b, "start": a} for a, b, kind in row] for row in sentences]


def stored(extension, rows):
    return list(map(str, rows)) if extension in ("csv", "tsv", "xlsx", "csv.gz") else rows


@pytest.mark.parametrize(
    "hold",
    [
        iter,
        pd.Series,
        pa.array,
        pl.Series,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: list(map(np.array, rows)),
        lambda rows: [["".join(tag) for tag in row] for row in rows],
        lambda rows: pa.array(rows).to_pandas(),
        lambda rows: pa.chunked_array([rows[:1], rows[1:]]),
        lambda rows: pd.Series(map(str, rows)),
    ],
)
def test_containers_of_tags(hold):
    found = hm.Spans(hold(TRUE), hold(PRED))
    check(found)
    assert found == hm.Spans(TRUE, PRED)


@pytest.mark.parametrize(
    "hold",
    [
        pd.Series,
        records,
        lambda rows: [set(row) for row in rows],
        lambda rows: [list(map(list, row)) for row in rows],
        lambda rows: records(rows, "entity_group"),
        lambda rows: pa.array(records(rows, "label")),
        lambda rows: pa.array(records([[(7, 9, "X")], *rows]))[1:],
        lambda rows: pl.Series(records(rows)),
        lambda rows: list(map(str, rows)),
    ],
)
def test_containers_of_spans(hold):
    found = hm.Spans(hold(TRUE_SPANS), hold(PRED_SPANS))
    check(found)
    assert found == hm.Spans(TRUE_SPANS, PRED_SPANS)


@pytest.mark.parametrize(
    "pred",
    [
        padded(PRED, 0),
        np.asfortranarray(padded(PRED, 0)),
        padded(PRED, 0).tolist(),
        logits(PRED),
        np.asfortranarray(logits(PRED)),
        list(logits(PRED)),
    ],
)
def test_a_trainers_ids_and_logits(pred):
    check(hm.Spans(padded(TRUE, -100), pred, **PADDED))


def test_a_table_of_tags():
    true, pred = (np.array(TAGS)[padded(rows, 0)] for rows in (TRUE, PRED))
    check(hm.Spans(true, pred))
    check(hm.Spans(true.astype(object), pd.DataFrame(pred)))


def test_long_sentences_with_many_types():
    tags = [f"B-{number % 300}" for number in range(1000)]
    found = hm.Spans([tags], [[*tags[:-1], "O"]])
    assert found.score("recall_micro") == pytest.approx(0.999)


@pytest.mark.parametrize("flat", [TRUE[1], np.array(TRUE[1]), pa.array(TRUE[1]), TRUE_SPANS[1]])
def test_one_sentence_must_be_wrapped(flat):
    with pytest.raises(hm.InputError, match=r"give \[y_true\]"):
        hm.Spans(flat, flat)
    assert hm.Spans([flat], [flat]).score("f1_micro") == 1


@pytest.mark.parametrize("hold", [list, pa.array])
def test_a_record_without_a_type_is_refused(hold):
    with pytest.raises(hm.InputError, match="lacks 'type' or 'label'"):
        hm.Spans(hold(records(TRUE_SPANS, "kind")), PRED_SPANS)


@pytest.mark.parametrize("extension", FORMATS)
def test_files_of_tags(extension):
    rows = list(zip(stored(extension, TRUE), stored(extension, PRED), strict=True))
    found = hm.Spans.from_files(table(f"rows.{extension}", ["label", "pred"], rows))
    assert found == hm.Spans(TRUE, PRED)


@pytest.mark.parametrize(
    ("extension", "hold"),
    [("csv", list), ("jsonl", list), ("jsonl", records), ("parquet", records), ("arrow", records)],
)
@pytest.mark.parametrize("by_id", [False, True])
def test_files_of_spans_through_joins_and_conditions(extension, hold, by_id):
    def write(name, sentences, step):
        extra, *rows = stored(extension, hold([[(7, 9, "X")], *sentences]))
        kept = [(i, "test", row) for i, row in enumerate(rows)][::step]
        return table(f"{name}.{extension}", ["id", "split", name], [(9, "train", extra), *kept])

    true, pred = write("label", TRUE_SPANS, 1), write("pred", PRED_SPANS, -1 if by_id else 1)
    options = {"where": {"split": "test"}, "id": "id" if by_id else False}
    found = hm.Spans.from_files(pred, true_file=true, **options)
    assert found == hm.Spans(TRUE_SPANS, PRED_SPANS)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("pred", [padded(PRED, 0), logits(PRED)])
def test_npy_ids_and_logits(pred, order):
    np.save("true.npy", np.asarray(padded(TRUE, -100), order=order))
    np.save("pred.npy", np.asarray(pred, order=order))
    check(hm.Spans.from_files("pred.npy", true_file="true.npy", **PADDED))


def test_labels_name_the_task_for_sentences():
    with pytest.raises(hm.InputError, match=r"hm\.Spans"):
        hm.ConfusionMatrix(TRUE, PRED)
    name = table("rows.jsonl", ["label", "pred"], zip(TRUE, PRED, strict=True))
    assert "--task spans" in refusal("report", name)
    check(hm.Spans.from_files(name))
