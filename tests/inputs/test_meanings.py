"""Which column is which class, what is a flag, and which rows are data."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import hitmiss as hm
from commands import run
from places import TESTS
from tables import put, refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("classes", [["no", "yes"], [0, 1], [1, 2], [False, True]])
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("declared", [False, True])
def test_a_frames_columns_go_by_name_in_every_task(classes, as_text, declared):
    truth, names = [classes[i] for i in (0, 1, 1)], list(map(str, classes)) if as_text else classes
    scores = pd.DataFrame([[0.1, 0.9], [0.8, 0.2], [0.7, 0.3]], columns=names[::-1])
    options = {"labels": classes} if declared else {}
    for kind in (hm.ConfusionMatrix, hm.Probabilities):
        assert kind(truth, scores, **options).score("accuracy") == 1
    marks = (scores > 0.5).astype(int)
    assert hm.Multilabel(marks, marks.iloc[:, ::-1]).score("f1_micro") == 1


def test_one_is_the_positive_class_in_any_order():
    scored = hm.Probabilities([1, 0, 0, 1], [0.9, 0.1, 0.2, 0.8], labels=[1, 0])
    assert scored.score("roc_auc") == 1


def test_a_true_label_needs_a_column():
    for kind, truth in ((hm.ConfusionMatrix, [1, 2, 3]), (hm.Multilabel, [[1], [2], [3]])):
        with pytest.raises(hm.InputError, match=r"3 has no column.*labels="):
            kind(truth, np.eye(3))
        assert kind(truth, np.eye(3), labels=[1, 2, 3]).score("f1_macro") == 1


def test_logits_and_probabilities_are_told_apart():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=50)
    logits = rng.normal(size=(50, 3)) + np.eye(3)[truth] + rng.normal(size=(50, 1))
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    for columns, labels in ((shares, truth), (shares[:, 1], truth == 1)):
        with pytest.raises(hm.InputError, match="logits=True was given"):
            hm.Probabilities(labels, columns, logits=True)
    unsaid = hm.Probabilities(truth, logits)
    assert unsaid.score("accuracy") == np.mean(logits.argmax(1) == truth)
    with pytest.raises(hm.InputError, match=r"logits=True.*logits=False"):
        unsaid.score("roc_auc_macro")
    soft, raw = (hm.Probabilities(truth, logits, logits=flag) for flag in (True, False))
    wanted = hm.Probabilities(truth, shares).score("roc_auc_macro")
    assert soft.score("roc_auc_macro") == approx(wanted) != raw.score("roc_auc_macro")


@pytest.mark.parametrize("names", [(0, 1), ("ham", "spam")])
def test_the_confidence_in_a_label(names):
    rng, names = np.random.default_rng(0), np.array(names)
    truth, chance = names[rng.integers(2, size=60)], rng.integers(1, 64, 60) / 64
    said, confidence = names[(chance > 0.5) * 1], np.maximum(chance, 1 - chance)
    options = {"pos_label": names[1]}
    wanted = hm.Probabilities(truth, chance, **options)
    assert hm.Probabilities(truth, confidence, confidence_in=said, **options) == wanted
    assert hm.Probabilities(**options).update(truth, confidence, confidence_in=said) == wanted
    with pytest.raises(hm.InputError, match=r"confidence_in, row \d+.*label_map="):
        hm.Probabilities(truth, confidence, confidence_in=["LABEL_0", "LABEL_1"] * 30, **options)


def test_our_own_predictions_are_not_misread():
    folder = TESTS / "faults" / "top-confidence"
    assert run("train", folder / "train.csv", "-o", "m.hm").exit_code == 0
    put("out.csv", run("predict", "m.hm", folder / "test.csv").stdout)
    command = [
        "report",
        "out.csv",
        "--task",
        "probabilities",
        "--pos-label",
        pd.read_csv("out.csv")["label"].max(),
    ]
    assert "--confidence-in prediction" in refusal(*command)
    assert "0.9650" in run(*command, "--confidence-in", "prediction").stdout


def test_scores_of_the_wrong_class_and_hard_labels_get_a_note():
    truth = np.arange(200) % 2
    assert "worse than chance" in str(hm.Probabilities(truth, 0.9 - truth * 0.8).report())
    assert "Every score is 0 or 1" in str(hm.Probabilities(truth, truth * 1.0).report())


@pytest.mark.parametrize("last", [[1, -100, -100], [1, 1]])
def test_lists_of_flags_are_no_sets(last):
    with pytest.raises(hm.InputError, match="indicators=True"):
        hm.Multilabel([[1, 0, 0], last], [[0, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize("convert", [list, pd.Series, pl.Series, pa.array])
def test_whole_floats_are_labels(convert):
    truth, pred = convert([[1.0, 2.0], [1.0]]), convert([[1.0], [1.0]])
    assert hm.Multilabel(truth, pred).score("f1_micro") == 0.8
    truth = convert([[1.0, 0.0], [1.0, 2.0]])
    assert hm.Multilabel(truth, pred, indicators=False).score("f1_micro") == approx(2 / 3)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
def test_whole_floats_in_a_file_are_labels(suffix):
    path = table(f"a.{suffix}", ["label", "pred"], [([1.0, 2.0], [1.0]), ([1.0], [1.0])])
    assert hm.Multilabel.from_files(path, indicators=False).score("f1_micro") == 0.8


def test_one_hot_masks():
    truth, pred = np.eye(3)[np.random.default_rng(0).integers(3, size=(2, 4, 5, 5))]
    with pytest.raises(hm.InputError, match="class_axis=-1"):
        hm.ConfusionMatrix(truth, pred, groups=range(4))
    labelled = hm.ConfusionMatrix(truth.argmax(-1), pred.argmax(-1))
    assert hm.ConfusionMatrix(truth, pred, class_axis=-1) == labelled


def test_a_file_of_truth_alone_is_not_scored_against_its_chunks():
    put("gold.conll", "Norvale NNP B-NP B-LOC\nfroze VBD B-VP O\n\nKitewell NNP B-NP B-ORG\n")
    assert "--true-file" in refusal("report", "gold.conll", "--task", "spans")


def test_conll_files_of_other_sentences():
    put("a.conll", "one B-X\ntwo O\nthree O\n")
    put("b.conll", "uno B-X\ndos O\ntres O\n")
    command = ["report", "a.conll", "--true-file", "b.conll", "--task", "spans"]
    assert "--no-id" in refusal(*command)
    assert run(*command, "--no-id").exit_code == 0


def test_an_id_under_another_name_is_checked():
    table("gold.csv", ["id", "label"], [("a1", "x"), ("a2", "y")])
    table("pred.csv", ["image", "pred"], [("a2", "y"), ("a1", "x")])
    with pytest.raises(hm.InputError, match="id='image' and true_id='id'"):
        hm.ConfusionMatrix.from_files("pred.csv", true_file="gold.csv")
    cm = hm.ConfusionMatrix.from_files("pred.csv", true_file="gold.csv", id="image", true_id="id")
    assert cm.score("accuracy") == 1


def test_logs_of_different_questions_do_not_pair():
    for name, last in (("a", "h2"), ("b", "h3")):
        table(f"{name}.jsonl", ["doc_id", "doc_hash", "acc"], [(0, "h1", 1), (1, last, 0)])
    assert "different questions" in refusal("compare", "a.jsonl", "b.jsonl", "--value", "acc")


def test_ordered_categories_do_not_depend_on_the_order_of_shards():
    steps, rows = (
        ["low", "mid", "high"],
        {"a": (["low", "high"],) * 2, "b": (["mid", "low"], ["high", "mid"])},
    )
    for name, (truth, pred) in rows.items():
        kind = pd.CategoricalDtype([s for s in steps if s in truth + pred], ordered=True)
        pd.DataFrame({"label": truth, "pred": pred}).astype(kind).to_parquet(f"{name}.parquet")
    wanted = hm.ConfusionMatrix.from_files("*.parquet", labels=steps).score("kappa_quadratic")
    for paths in (["a.parquet", "b.parquet"], ["b.parquet", "a.parquet"]):
        assert hm.ConfusionMatrix.from_files(paths).score("kappa_quadratic") == wanted


def test_the_minus_one_of_a_class_label_is_missing():
    about = {"info": {"features": {"label": {"names": ["a", "b"], "_type": "ClassLabel"}}}}
    for name, labels in (("a", [0, 1]), ("b", [1, -1])):
        rows = pa.table({"label": labels, "pred": [0, 1]})
        pq.write_table(
            rows.replace_schema_metadata({"huggingface": json.dumps(about)}), f"{name}.parquet"
        )
    with pytest.raises(hm.InputError, match="missing"):
        hm.ConfusionMatrix.from_files("*.parquet")
    assert hm.ConfusionMatrix.from_files("*.parquet", missing="drop").n_rows == 3


def test_sparse_vectors_are_not_read_without_their_zeros():
    dense = {"type": 1, "size": None, "indices": None, "values": [0.2, 0.8]}
    for name, last in (
        ("dense", dense),
        ("sparse", dense | {"type": 0, "size": 3, "indices": [1, 2]}),
    ):
        pq.write_table(pa.table({"label": [1, 1], "probability": [dense, last]}), f"{name}.parquet")
    assert hm.ConfusionMatrix.from_files("dense.parquet", pred="probability.values").n_rows == 2
    with pytest.raises(hm.InputError, match="vector_to_array"):
        hm.ConfusionMatrix.from_files("sparse.parquet", pred="probability.values")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_total_is_no_row(suffix):
    path = table(f"a.{suffix}", ["question", "score"], [("a", 1), ("b", 1), ("c", 0), ("Total", 2)])
    with pytest.raises(hm.InputError, match=r"line 5.*sum up"):
        hm.Values.from_files(path)
    assert hm.Values.from_files(path, id=False).n_rows == 4


def test_merged_cells_each_have_the_value():
    book = openpyxl.Workbook()
    for row in (["Results"], ["part", "label", "pred"], ["x", "a", "a"], [None, "b", None]):
        book.active.append(row)
    for cells in ("A1:C1", "A3:A4", "B4:C4"):
        book.active.merge_cells(cells)
    book.save("a.xlsx")
    parts = hm.ConfusionMatrix.from_files("a.xlsx", slices="part").by_slice()
    assert {name: own.cells() for name, own in parts.items()} == {
        "x": {("a", "a"): 1, ("b", "b"): 1}
    }


def test_files_that_a_shell_found_may_be_stale():
    Path("delta/_delta_log").mkdir(parents=True)
    rows = pd.DataFrame({"label": [0], "pred": [0]})
    for name in ("a", "b"):
        rows.to_parquet(f"delta/{name}.parquet")
    assert "Delta" in refusal("report", "delta/a.parquet", "delta/b.parquet")
    for name in ("data-0", "cache-1"):
        rows.to_feather(f"{name}.arrow")
    assert "'data-*.arrow'" in refusal("report", "*.arrow")
    assert run("report", "data-*.arrow").exit_code == 0


def test_tokens_make_sentences_across_batches():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 9, 20_000)
    truth, pred = rng.choice(["O", "B-X", "I-X"], (2, lengths.sum()))
    numbers = np.repeat(np.arange(len(lengths)), lengths)
    frame = pd.DataFrame({"s": numbers, "true": truth, "pred": pred, "part": numbers % 3})
    cut = [
        [own.tolist() for own in np.split(side, lengths.cumsum()[:-1])] for side in (truth, pred)
    ]
    wanted = hm.Spans(*cut, slices=np.arange(len(lengths)) % 3)
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet", row_group_size=999)
    for path in ("a.csv", "a.parquet"):
        assert hm.Spans.from_files(path, sentence="s", slices="part") == wanted
    frame.sample(frac=1, random_state=0).to_csv("b.csv")
    with pytest.raises(hm.InputError, match="sort the tokens"):
        hm.Spans.from_files("b.csv", sentence="s")


def test_conllu_is_read_as_spans():
    rows = "# text = x\n1-2\tdel" + "\t_" * 8 + "\n"
    for name, last in (("gold", "I-X"), ("pred", "O")):
        tokens = [f"{i}\tw{i}" + "\t_" * 7 + f"\t{tag}\n" for i, tag in ((1, "B-X"), (2, last))]
        put(f"{name}.conllu", rows + "".join(tokens) + "\n# text = y\n" + tokens[0])
    spans = hm.Spans.from_files("pred.conllu", true_file="gold.conllu")
    assert (spans.n_rows, spans.score("f1_micro")) == (2, 0.5)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_errors_of_a_frame(convert):
    frame = convert({"label": ["a", "b", "b"], "pred": ["a", "a", "b"], "text": ["x", "y", "z"]})
    found = list(hm.find_errors(frame, keep="text"))
    assert found == [{"row": 2, "label": "b", "pred": "a", "text": "y"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"X\n\0\0\0\3\0\4", "an R data file"),
        (b"label,score\n1,0.5\n0,high\n", "'high' is not a number"),
        (b"label,score\n1,0.5\n0,1 234 567\n", "thousands separator"),
    ],
)
def test_messages_name_the_real_cause(content, cause):
    Path("a.csv").write_bytes(content)
    assert cause in refusal("report", "a.csv", "--task", "probabilities")


@pytest.mark.parametrize(
    ("kind", "wrap"),
    [
        (hm.ConfusionMatrix, str),
        (hm.Multilabel, lambda own: [own]),
        (hm.Spans, lambda own: [f"B-{own}"]),
    ],
)
def test_arrays_of_two_vocabularies_are_refused(kind, wrap):
    renamed = {"LABEL_0": "cat", "LABEL_1": "dog"}
    truth, pred = (list(map(wrap, side)) * 10 for side in (renamed.values(), renamed))
    task = kind._task.name
    for count in (
        lambda: kind(truth, pred),
        *(
            lambda n=n: hm.Comparison(
                truth, {**dict.fromkeys("abc"[:n], truth), "z": pred}, task=task
            )
            for n in (1, 3)
        ),
    ):
        with pytest.raises(hm.InputError, match="no predicted label is also a true label"):
            count()
    assert kind(truth, pred, label_map=renamed).score("f1_micro") == 1
    assert kind(truth, pred, labels=[*renamed, *renamed.values()]).score("f1_micro") == 0


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ([1, 2] * 16, [7, 9] * 16),
        (["2"], ["N/A"]),
        (["New York", "Paris"], ["New York City", "London"]),
        (["A", "B"], ["(A)", "C"]),
        (list("abcdefgh") * 2, list("stuvwxyz") * 2),
        (["1", "2", "3"] * 20, ["refused"] * 60),
    ],
)
def test_a_poor_batch_is_counted(truth, pred):
    assert hm.ConfusionMatrix(truth, pred).score("accuracy") == 0
    assert (
        hm.Multilabel(*([[own] for own in side] for side in (truth, pred))).score("f1_micro") == 0
    )


def test_names_are_read_from_any_series():
    assert hm.Values(pd.Series({"rows": 1.0, "columns": 0.0})).score("mean") == 0.5
    assert (
        hm.ConfusionMatrix([], pd.Series([], name="prob_1", dtype=float), threshold=0.5).n_rows == 0
    )


def test_a_lone_column_of_the_negative_class_is_refused_in_a_frame_and_at_a_threshold():
    frame = pd.DataFrame({"label": [0, 1] * 5, "prob_0": [0.8, 0.3] * 5})
    frame.to_csv("rows.csv", index=False)
    for count in (
        lambda: hm.Probabilities(frame.label, frame[["prob_0"]]),
        lambda: hm.Probabilities(frame.label, pa.table(frame[["prob_0"]])),
        lambda: hm.ConfusionMatrix(frame.label, frame.prob_0, threshold=0.5),
        lambda: hm.ConfusionMatrix.from_files("rows.csv", pred="prob_0", threshold=0.5),
    ):
        with pytest.raises(hm.InputError, match="named for the class 0"):
            count()
    assert hm.ConfusionMatrix(frame.label, 1 - frame.prob_0, threshold=0.5).score("accuracy") == 1


@pytest.mark.parametrize(("name", "top"), [("answer", 1), ("pred", 100)])
def test_confidences_beside_answers_or_in_percent_are_doubted(name, top):
    rows = [(0, 0, 0.9 * top), (1, 1, 0.8 * top), (1, 0, 0.6 * top)]
    path = table("rows.csv", ["label", name, "score"], rows)
    assert "--confidence-in" in refusal(
        "report", path, "--task", "probabilities", "--pred", "score"
    )


def test_tags_inside_a_conllu_field_are_no_types():
    tags = [["NER=O", "SpaceAfter=No|NER=B-LOC", "NER=I-LOC"]]
    with pytest.raises(hm.InputError, match="as 'B-LOC' does"):
        hm.Spans(tags, tags, scheme="IO")


def test_a_confidence_in_percent_is_not_subtracted_from_1():
    with pytest.raises(hm.InputError, match="row 0.*divide percentages"):
        hm.Probabilities([0, 1], [90, 60], confidence_in=[0, 1])
