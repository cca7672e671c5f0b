"""One table of label sets gives the same counts in every container and file format."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import hitmiss as hm
from tables import FORMATS, put, refusal, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LABELS = ["a", "b", "c"]
TRUE = [[], ["a", "b"], ["b"], [], ["c"], ["a", "c"], []]
PRED = [[], ["a"], ["b", "c"], ["a"], [], ["a", "c"], []]
#: Four hits, two misses and two spurious labels.
F1 = 2 / 3


def marks(rows):
    return np.array([[label in row for label in LABELS] for row in rows], np.int64)


def positions(rows):
    return [[LABELS.index(label) for label in row] for row in rows]


def objects(rows):
    return pd.Series(rows, dtype=object).to_numpy()


def scores(rows):
    return marks(rows) * 0.5 + 0.25


def check(found, names=True):
    sides = (TRUE, PRED) if names else (positions(TRUE), positions(PRED))
    assert found.score("f1_micro") == pytest.approx(F1)
    assert found == hm.Multilabel(*sides)


def check_scored(found):
    assert (found.n_rows, found.score("f1_micro")) == (len(TRUE), pytest.approx(F1))


PRINTED = {
    "list": str,
    "JSON": lambda row: json.dumps(row, separators=(",", ":")),
    "numpy": lambda row: str(np.array(row)),
    "set": lambda row: str(set(row)),
    "tuple": lambda row: str(tuple(row)),
    "Spark": lambda row: f"[{', '.join(row)}]",
    "fastText": lambda row: "".join(f"__label__{label} " for label in row),
}
NAMED = {
    "sets": lambda rows: list(map(set, rows)),
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "generator": lambda rows: (frozenset(row) for row in rows),
    "arrays": lambda rows: list(map(np.array, rows)),
    "single labels beside lists": lambda rows: [row[0] if len(row) == 1 else row for row in rows],
    "object array": objects,
    "Series": pd.Series,
    "Series of arrays": lambda rows: pa.array(rows).to_pandas(),
    "Series in Arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "frame of lists": lambda rows: pd.DataFrame({"labels": rows}),
    "Arrow": pa.array,
    "Arrow chunks": lambda rows: pa.chunked_array([pa.array(rows)[:2], pa.array(rows)[2:]]),
    "polars": pl.Series,
    # Old versions of polars export a list of categories under the wrong type.
    "polars categories": lambda rows: pl.Series(rows).cast(pl.List(pl.Categorical)).to_arrow(),
    "pandas frame": lambda rows: pd.DataFrame(marks(rows), columns=LABELS)[["c", "a", "b"]],
    "mixed frame": lambda rows: pd.DataFrame(marks(rows), columns=LABELS).astype({"a": bool}),
    "nullable frame": lambda rows: pd.DataFrame(marks(rows), columns=LABELS).astype("boolean"),
    "polars frame": lambda rows: pl.DataFrame(marks(rows) > 0, schema=LABELS),
    "Arrow table": lambda rows: pa.table(list(marks(rows).T), names=LABELS),
    **{name: lambda rows, show=show: list(map(show, rows)) for name, show in PRINTED.items()},
}
NUMBERED = {
    "int64": marks,
    "bool": lambda rows: marks(rows) > 0,
    "float16": lambda rows: marks(rows).astype(np.float16),
    "big-endian": lambda rows: marks(rows).astype(">i4"),
    "Fortran": lambda rows: np.asfortranarray(marks(rows)),
    "strided": lambda rows: marks(rows).repeat(2, axis=1)[:, ::2],
    "masked": lambda rows: np.ma.array(marks(rows), mask=False),
    "default frame": lambda rows: pd.DataFrame(marks(rows)),
    "lists of floats": lambda rows: (marks(rows) * 1.0).tolist(),
    "Arrow positions": lambda rows: pa.array(positions(rows)),
    "printed positions": lambda rows: [str(np.array(row)) for row in positions(rows)],
    **{
        kind: lambda rows, kind=kind: sparse.coo_array(marks(rows)).asformat(kind)
        for kind in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    },
}


@pytest.mark.parametrize("form", NAMED)
def test_containers_that_name_the_labels(form):
    check(hm.Multilabel(NAMED[form](TRUE), NAMED[form](PRED)))
    check(hm.Multilabel(TRUE, NAMED[form](PRED)))


@pytest.mark.parametrize("form", NUMBERED)
def test_containers_that_number_the_labels(form):
    check(hm.Multilabel(NUMBERED[form](TRUE), NUMBERED[form](PRED)), names=False)


@pytest.mark.parametrize(
    "hold", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array, objects]
)
def test_text_is_split_at_the_separator(hold):
    true, pred = (hold([" ; ".join(row) + ";" * len(row) for row in rows]) for rows in (TRUE, PRED))
    check_scored(hm.Multilabel(true, pred, separator=";"))


@pytest.mark.parametrize(
    "hold",
    [
        np.array,
        np.ndarray.tolist,
        list,
        pd.DataFrame,
        lambda rows: pd.Series(list(rows)),
        lambda rows: pa.array(rows.tolist()),
        lambda rows: [[0, 0, 0], *rows[1:].tolist()],
        lambda rows: list(map(str, rows)),
    ],
)
def test_scores_take_a_threshold(hold):
    check_scored(hm.Multilabel(marks(TRUE), hold(scores(PRED)), threshold=0.5))


def test_a_list_of_float32_rows_rounds_the_threshold_as_they_are():
    rows = [np.float32([0.7, 0.1])]
    assert hm.Multilabel(np.array([[1, 0]]), rows, threshold=0.7).score("f1_micro") == 1


@pytest.mark.parametrize("show", [str, json.dumps])
def test_quoted_items_keep_their_commas_quotes_and_escapes(show):
    rows = [["a, b", "it's", 'say "x"', "both ' and \"", "[x]"], ["é\t😀", "back\\slash", "\x07"]]
    found = hm.Multilabel(rows, list(map(show, rows)))
    assert found == hm.Multilabel(rows, rows)


def test_text_that_is_no_list_is_one_label():
    cells = ["(other)", "[a] b", "science fiction", "[science fiction]"]
    rows = [["(other)"], ["[a] b"], ["science fiction"], ["science fiction"]]
    assert hm.Multilabel(rows, cells).score("subset_accuracy") == 1


@pytest.mark.parametrize("cell", ["['a', 'b'", "[np.str_('a')]", "tensor([1, 2])", "[0 1 ... 1]"])
def test_a_list_that_was_cut_or_names_types_is_refused(cell):
    with pytest.raises(hm.InputError, match=r"y_pred, row 1: .* list"):
        hm.Multilabel([["a"], ["b"]], ["['a']", cell])


@pytest.mark.parametrize("hold", [list, pd.Series, pa.array])
@pytest.mark.parametrize("rows", [[["a"], None, []], ["a", None, ""]])
def test_a_null_is_missing_and_an_empty_value_has_no_labels(hold, rows):
    with pytest.raises(hm.InputError, match="row 1"):
        hm.Multilabel([["a"]] * 3, hold(rows))
    found = hm.Multilabel([["a"]] * 3, hold(rows), missing="drop")
    assert (found.n_rows, found.n_skipped, found.score("recall_micro")) == (2, 1, 0.5)


def test_a_plain_array_has_one_label_in_each_row():
    assert hm.Multilabel(np.array([3, 5]), [[3], [5, 7]]).score("precision_micro") == 2 / 3


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame, pl.DataFrame, sparse.csr_matrix])
def test_one_column_is_one_label(hold):
    found = hm.Multilabel(hold(np.array([[1], [0], [1]])), hold(np.array([[1], [0], [0]])))
    assert found.score("f1_micro") == pytest.approx(2 / 3)
    assert len(found.per_class("f1")) == 1


def test_a_sparse_matrix_is_read_by_its_values_and_left_as_it_was():
    stored = sparse.csr_array(([0.5, 0, 0.5, 1], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    assert hm.Multilabel([[2], [1]], stored).score("subset_accuracy") == 1
    assert (stored.data.tolist(), stored.indices.tolist()) == ([0.5, 0, 0.5, 1], [2, 0, 2, 1])


def test_sparse_scores_are_compared_with_a_threshold_first():
    pred = sparse.csr_array(marks(PRED) * 0.75)
    with pytest.raises(hm.InputError, match=r"y_pred, row 1: .*y_pred >= 0.5"):
        hm.Multilabel(marks(TRUE), pred)
    check(hm.Multilabel(marks(TRUE), pred >= 0.5), names=False)


def test_a_frame_with_a_column_of_text_is_refused():
    frame = pd.DataFrame(marks(TRUE), columns=LABELS).assign(text="words")
    with pytest.raises(hm.InputError, match="keep only"):
        hm.Multilabel(frame, PRED)
    check(hm.Multilabel(frame[LABELS], PRED))


def stored(extension, rows):
    return list(map(str, rows)) if extension in ("csv", "tsv", "xlsx", "csv.gz") else rows


@pytest.mark.parametrize("extension", FORMATS)
def test_one_file(extension):
    rows = list(zip(stored(extension, TRUE), stored(extension, PRED), strict=True))
    check(hm.Multilabel.from_files(table(f"rows.{extension}", ["label", "pred"], rows)))


@pytest.mark.parametrize("form", PRINTED)
def test_lists_printed_in_cells(form):
    rows = zip(map(PRINTED[form], TRUE), map(PRINTED[form], PRED), strict=True)
    check(hm.Multilabel.from_files(table("rows.csv", ["label", "pred"], rows)))


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
def test_a_row_of_empty_cells_has_no_labels(extension):
    rows = zip(map("|".join, TRUE), map("|".join, PRED), strict=True)
    name = table(f"rows.{extension}", ["label", "pred"], rows)
    check_scored(hm.Multilabel.from_files(name, separator="|"))


def test_an_empty_row_is_padding_where_other_columns_are_empty_too():
    name = put("rows.csv", "text,label,pred\nx,a,a\ny,,\n,,\n")
    assert hm.Multilabel.from_files(name).n_rows == 2


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", [[], ["label"]])
def test_a_blank_line_is_a_row_wherever_it_stands(end, header):
    true, pred = (
        put(name, "".join(line + end for line in [*header, *map(";".join, rows)]))
        for name, rows in (("true.txt", TRUE), ("pred.txt", PRED))
    )
    options = {"separator": ";", "input_format": "lines"}
    check_scored(hm.Multilabel.from_files(pred, true_file=true, **options))


@pytest.mark.parametrize("after", ["", " 0.75", " 1e-05"])
def test_every_label_of_a_fasttext_line_counts(after):
    true = "".join(PRINTED["fastText"](row) + "some, text\n" * bool(row) or "\n" for row in TRUE)
    pred = "".join(" ".join(f"__label__{label}{after}" for label in row) + "\n" for row in PRED)
    check(hm.Multilabel.from_files(put("pred.txt", pred), true_file=put("test.txt", true)))


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("by_id", [False, True])
def test_joins_and_conditions(extension, by_id):
    def write(name, rows, step):
        kept = [(i, "test", row) for i, row in enumerate(stored(extension, rows))][::step]
        extra = (99, "train", stored(extension, [["z"]])[0])
        return table(f"{name}.{extension}", ["id", "split", name], [extra, *kept])

    true, pred = write("label", TRUE, 1), write("pred", PRED, -1 if by_id else 1)
    options = {"where": {"split": "test"}, "id": "id" if by_id else False}
    check(hm.Multilabel.from_files(pred, true_file=true, **options))


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", [int, bool])
def test_a_column_for_each_label(extension, kind):
    def rows(sets, order):
        return [(i, *(kind(label in row) for label in order)) for i, row in enumerate(sets)]

    true = table(f"true.{extension}", ["id", *"abc"], rows(TRUE, "abc"))
    pred = table(f"pred.{extension}", ["id", *"cab"], rows(PRED, "cab")[::-1])
    check(hm.Multilabel.from_files(pred, true_file=true, true="*", pred="*"))
    lists = table("lists.jsonl", ["id", "pred"], list(enumerate(PRED))[::-1])
    check(hm.Multilabel.from_files(lists, true_file=true, true="*"))


def test_a_star_that_matches_one_column_names_one_label():
    name = put("rows.csv", "y_spam,p_spam\n1,1\n0,0\n1,0\n")
    found = hm.Multilabel.from_files(name, true="y_*", pred="p_*")
    assert found == hm.Multilabel([["spam"], [], ["spam"]], [["spam"], [], []])


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", [int, bool])
def test_lists_of_marks(extension, kind):
    true, pred = (stored(extension, marks(rows).astype(kind).tolist()) for rows in (TRUE, PRED))
    name = table(f"rows.{extension}", ["label", "pred"], zip(true, pred, strict=True))
    check_scored(hm.Multilabel.from_files(name, indicators=True))


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_lists_of_scores_through_a_join_with_a_missing_row(extension):
    true = table("true.jsonl", ["id", "label"], enumerate([*positions(TRUE), [2]]))
    rows = list(enumerate(stored(extension, scores(PRED).tolist())))[::-1]
    pred = table(f"pred.{extension}", ["id", "pred"], rows)
    check_scored(hm.Multilabel.from_files(pred, true_file=true, threshold=0.5, missing="drop"))


@pytest.mark.parametrize("form", ["int64", "bool", "float16", "big-endian", "Fortran"])
def test_npy_matrices(form):
    np.save("true.npy", NUMBERED[form](TRUE))
    np.save("pred.npy", NUMBERED[form](PRED))
    check(hm.Multilabel.from_files("pred.npy", true_file="true.npy"), names=False)


def test_two_files_may_list_the_same_truth_in_another_order():
    first = table("a.jsonl", ["label", "pred"], zip(TRUE, PRED, strict=True))
    second = table("b.jsonl", ["label", "pred"], [(row[::-1], row) for row in TRUE])
    found = hm.Comparison.from_files({"a": first, "b": second}, task="multilabel")
    assert [found[name].score("f1_micro") for name in "ab"] == pytest.approx([F1, 1])


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_labels_name_the_task_for_sets(extension):
    rows = zip(stored(extension, TRUE[1:3]), stored(extension, PRED[1:3]), strict=True)
    name = table(f"rows.{extension}", ["label", "pred"], rows)
    assert "--task multilabel" in refusal("report", name)
    assert hm.Multilabel.from_files(name).score("f1_micro") == pytest.approx(2 / 3)


@pytest.mark.parametrize("true", [TRUE, sparse.csr_array(marks(TRUE))])
def test_a_matrix_of_labels_names_the_class_for_sets(true):
    with pytest.raises(hm.InputError, match=r"hm\.Multilabel"):
        hm.ConfusionMatrix(true, true)


def test_scores_given_as_labels_name_their_task():
    with pytest.raises(hm.InputError, match='task="probabilities"'):
        hm.ConfusionMatrix([0, 1], [0.25, 0.75])
    name = put("rows.csv", "label,pred\n0,0.25\n1,0.75\n")
    assert "--task probabilities" in refusal("report", name)
    assert hm.Probabilities.from_files(name).score("roc_auc") == 1


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("are_scores", [False, True])
def test_a_join_of_many_batches_of_which_some_have_no_values(extension, are_scores):
    rng = np.random.default_rng(0)
    true, pred = rng.random((2, 60_000, 3)) < 0.4
    np.save("true.npy", true)
    cells = (pred * 0.9).tolist() if are_scores else [np.flatnonzero(row).tolist() for row in pred]
    # Only JSON and Arrow can tell a missing row from one with no labels, unless it has scores.
    gap = 30_000 if are_scores or extension != "csv" else 0
    cells[1 : 1 + gap] = [None] * gap
    kept = np.array([cell is not None for cell in cells])
    name = f"pred.{extension}"
    if extension == "parquet":
        pa.parquet.write_table(pa.table({"n": range(len(cells)), "pred": cells}), name, 5000)
    else:
        table(name, ["n", "pred"], list(enumerate(cells)))
    options = {"missing": "drop", "threshold": 0.5 if are_scores else None}
    found = hm.Multilabel.from_files(name, true_file="true.npy", **options)
    expected = 2 * (true & pred)[kept].sum() / (true[kept].sum() + pred[kept].sum())
    assert (found.n_skipped, found.score("f1_micro")) == (gap, pytest.approx(expected))


@pytest.mark.parametrize("hold", [list, pd.Series, pl.Series, pa.array])
def test_a_side_with_no_labels_at_all(hold):
    found = hm.Multilabel([["a"], []], hold([[], []]))
    assert found.score("subset_accuracy") == 0.5


@pytest.mark.parametrize("extension", ["csv", "tsv"])
def test_two_numbers_and_a_comma_are_two_labels(extension):
    true, pred = [[0, 2], [0, 45], [0, 700]], [[0, 2], [0, 5], [1, 0]]
    rows = [[",".join(map(str, row)) for row in pair] for pair in zip(true, pred, strict=True)]
    name = table(f"rows.{extension}", ["label", "pred"], rows)
    assert hm.Multilabel.from_files(name, separator=",") == hm.Multilabel(true, pred)


def test_columns_of_scores_may_have_decimal_commas():
    name = put("rows.csv", "y_a;y_b;p_a;p_b\n1;0;0,75;0,125\n0;1;0,625;0,875\n")
    found = hm.Multilabel.from_files(name, true="y_*", pred="p_*", threshold=0.5)
    assert found.score("f1_micro") == pytest.approx(0.8)


@pytest.mark.parametrize("separator", [";", "|", ","])
@pytest.mark.parametrize("last", [["b", "c"], ["c"]])
def test_the_separator_of_labels_is_not_guessed_to_part_columns(separator, last, tmp_path):
    truth, pred = [["a", "b"], ["a", "c"], last], [["a", "c"], ["a", "c"], last]
    for name, rows in (("true.txt", truth), ("pred.txt", pred)):
        (tmp_path / name).write_text("".join(separator.join(row) + "\n" for row in rows))
    found = hm.Multilabel.from_files(
        tmp_path / "pred.txt", true_file=tmp_path / "true.txt", separator=separator
    )
    assert found == hm.Multilabel(truth, pred)


@pytest.mark.parametrize("flags", [(1, -1), ("yes", "no"), ("T", "F"), (1, 0, -100)])
def test_flags_that_never_repeat_in_a_list_are_no_labels(flags):
    on, off, *rest = flags
    rows = [[on, off, *rest], [off, on, *rest]]
    with pytest.raises(hm.InputError, match="indicators="):
        hm.Multilabel(rows, rows[::-1])
    assert hm.Multilabel(rows, rows[::-1], indicators=False).score("f1_micro") == 1


def test_signed_flags_in_one_cell_are_no_label():
    path = table("rows.csv", ["label", "pred"], [["1 -1 -1", "1 1 -1"], ["-1 1 -1", "-1 1 -1"]])
    assert "in one cell" in refusal("report", path, "--task", "multilabel")
