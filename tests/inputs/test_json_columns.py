"""One JSON object of columns, the layouts of pandas, and single records that look like them."""

import json

import pandas as pd
import pytest

import hitmiss as hm

read = hm.ConfusionMatrix.from_files

COLUMNS = {"label": [0, 1, 1], "pred": [0, 1, 0]}
CELLS = {(0, 0): 1, (1, 1): 1, (1, 0): 1}
ONE_HOT = {"label": [0.0, 1.0], "pred": [0.0, 1.0]}


@pytest.fixture
def put(tmp_path):
    def write(value, name="a.json", **layout):
        (tmp_path / name).write_text(json.dumps(value, **layout) + "\n")
        return tmp_path / name

    return write


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "columns",
    [
        COLUMNS,
        {"label": [0.0, 1.0, 1.0], "pred": [0, 1, 0]},
        {"id": ["a", "b", "c"], "label": [0, 1, 1], "pred": [[0.9, 0.1], [0, 1], [0.6, 0.4]]},
        COLUMNS | {"meta": [{"n": 1}, {"n": 2}, {"n": 3}]},
    ],
)
def test_lists_are_columns(put, columns, indent):
    assert read(put(columns, indent=indent)).cells() == CELLS


def test_long_columns_and_a_column_of_its_own(put):
    long = {name: values * 50_000 for name, values in COLUMNS.items()}
    assert read(put(long)).cells() == dict.fromkeys(CELLS, 50_000)
    truth = put({"answers": COLUMNS["label"]}, "truth.json")
    assert read(put({"predictions": COLUMNS["pred"]}), true_file=truth).cells() == CELLS


def test_errors_name_the_column_or_the_row(put):
    with pytest.raises(hm.InputError, match="'pred' has 2 values but 'label' has 3"):
        read(put({"label": [0, 1, 1], "pred": [0, 1]}))
    with pytest.raises(hm.InputError, match="row 2, column 'pred'"):
        read(put({"label": [0, 1, 1], "pred": [0, 1, None]}))
    with pytest.raises(hm.InputError, match="does not have the keys of 'label'"):
        read(put({"label": {"0": 0, "1": 1}, "pred": {"1": 1, "0": 0}}))
    for empty in ({"label": [], "pred": []}, {"label": {}, "pred": {}}, {}):
        with pytest.raises(hm.InputError, match="no records"):
            read(put(empty))


@pytest.mark.parametrize("index", [None, [7, 3, 5], ["x", "y", "z"]])
@pytest.mark.parametrize("orient", [None, "records", "table", "split", "index"])
def test_each_layout_of_pandas_is_read_or_named(tmp_path, orient, index):
    pd.DataFrame(COLUMNS, index).to_json(tmp_path / "a.json", orient=orient)
    if orient in ("split", "index"):
        with pytest.raises(hm.InputError, match=f'orient="{orient}".*orient="records"'):
            read(tmp_path / "a.json")
    else:
        assert read(tmp_path / "a.json").cells() == CELLS


def test_the_index_of_pandas_is_kept(tmp_path):
    truth, preds = tmp_path / "truth.json", tmp_path / "preds.json"
    frame = pd.DataFrame(COLUMNS, ["x", "y", "z"])
    frame[["label"]].to_json(truth)
    frame[["pred"]][::-1].to_json(preds)
    assert read(preds, true_file=truth).cells() == CELLS
    frame = pd.DataFrame(COLUMNS)
    frame[["label"]].to_json(truth)
    frame[["pred"]][::-1].to_json(preds)
    with pytest.raises(hm.InputError, match="index"):
        read(preds, true_file=truth)
    assert read(preds, true_file=truth, id="index").cells() == CELLS


def test_a_line_that_could_be_either_is_refused(put):
    assert read(put(ONE_HOT, "a.jsonl")).n_rows == 1
    path = put(ONE_HOT, "a.json")
    with pytest.raises(hm.InputError, match="input_format="):
        read(path)
    assert read(path, input_format="jsonl").cells() == {(1, 1): 1}
    assert read(path, input_format="json").cells() == {(0, 0): 1, (1, 1): 1}


def test_columns_in_a_file_named_as_lines_need_the_format(put):
    path = put(COLUMNS, "a.jsonl")
    with pytest.raises(hm.InputError, match='input_format="json"'):
        read(path)
    assert read(path, input_format="json").cells() == CELLS


def test_columns_beside_other_values(put):
    run = {"id": "run", "model": "x"} | COLUMNS
    with pytest.raises(hm.InputError, match='input_format="jsonl"'):
        read(put(run))
    assert read(put(run), input_format="json").cells() == CELLS
    assert read(put(run, indent=1)).cells() == CELLS


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_one_record_stays_one(put, name):
    for record, columns in [
        ({"label": 1, "pred": [0.2, 0.8], "tokens": ["a", "b"]}, {}),
        ({"label": [1], "pred": [1, 0]}, {"true": "label.0", "pred": "pred.0"}),
        ({"doc": {"gold": 1}, "out": {"pred": 1}}, {"true": "doc.gold", "pred": "out.pred"}),
    ]:
        assert read(put(record, name), **columns).cells() == {(1, 1): 1}


def test_half_a_surrogate_pair_matters_only_where_it_is_read(put):
    path = put([{"label": "😀\n/", "pred": "é", "text": "cut \ud83d"}])
    assert read(path).cells() == {("😀\n/", "é"): 1}
    with pytest.raises(hm.InputError, match="lone surrogate"):
        read(path, pred="text")


def test_a_number_is_one_label_however_it_is_written(tmp_path):
    spellings = {
        100_000: ["1e5", "1E+05", "100000.0", '"1e+05"'],
        10_000_001: ["1.0000001E7"],
        0: ["0E-9", "-0.0"],
        10**16: ["1e16", "1e+16"],
    }
    lines = [f'{{"label": {n}, "pred": {s}}}\n' for n, each in spellings.items() for s in each]
    (tmp_path / "a.jsonl").write_text("".join(lines))
    assert read(tmp_path / "a.jsonl").cells() == {(n, n): len(s) for n, s in spellings.items()}
