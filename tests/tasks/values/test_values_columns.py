"""What is said when the column of values cannot be found."""

import json

import pytest

import hitmiss as hm

ROW = {"doc_id": 0, "question": "why", "filter": "none", "exact_match": 1.0, "passed": True}


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_the_error_lists_the_numeric_columns(name, tmp_path):
    table = ",".join(ROW) + "\n" + ",".join(map(str, ROW.values()))
    (path := tmp_path / name).write_text(table if name.endswith("csv") else json.dumps(ROW))
    listed = "value=. The numeric columns are .exact_match., .passed.$"
    with pytest.raises(hm.InputError, match=listed):
        hm.Values.from_files(path)
    with pytest.raises(hm.InputError, match=listed):
        hm.Comparison.from_files({"a": path, "b": path}, task="values")
    assert hm.Values.from_files(path, value="exact_match").score("mean") == 1
    for wrong in ("absent", 1.5):
        with pytest.raises(hm.InputError, match="value="):
            hm.Values.from_files(path, value=wrong)
    with pytest.raises(hm.InputError, match="value= must list"):
        hm.Comparison.from_files(path, task="values")


def test_without_numeric_columns_all_are_listed(tmp_path):
    (path := tmp_path / "rows.csv").write_text("id,question,verdict\n1,why,good\n")
    with pytest.raises(hm.InputError, match="The columns are .id., .question., .verdict."):
        hm.Values.from_files(path)
