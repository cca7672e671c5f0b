"""`hitmiss predict --proba`."""

import csv
from importlib import import_module

import hitmiss as hm
from commands import as_json, run
from hitmiss.text import NaiveBayes, UnigramModel

DOCUMENTS, LABELS = ["win cash", "at noon", "cash at ten"], ["spam", "ham", "a, b"]


def test_each_class_has_a_column_beside_the_usual_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(import_module("hitmiss._cli.predict"), "_CELLS_AT_A_TIME", 6)
    model = NaiveBayes().fit(DOCUMENTS, LABELS)
    model.save("model.hm")
    with open("test.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(DOCUMENTS, LABELS, strict=True)])
    plain = list(csv.reader(run("predict", "model.hm", "test.csv").stdout.splitlines()))
    assert run("predict", "model.hm", "test.csv", "--proba", "-o", "out.csv").exit_code == 0
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[0] == ["label", "prediction", "probability", "p_a, b", "p_ham", "p_spam"]
    assert [row[:3] for row in rows] == plain
    written = [list(map(float, row[3:])) for row in rows[1:]]
    assert written == model.predict_proba(DOCUMENTS).tolist()
    assert as_json("report", "out.csv")["n_rows"] == 3
    from_scores = hm.ConfusionMatrix.from_files("out.csv", pred="p_*")
    assert from_scores == hm.ConfusionMatrix.from_files("out.csv")


def test_a_model_without_classes_is_refused(tmp_path):
    UnigramModel().fit(DOCUMENTS).save(tmp_path / "model.hm")
    (tmp_path / "test.txt").write_text("win cash\n")
    result = run("predict", tmp_path / "model.hm", tmp_path / "test.txt", "--proba")
    assert result.exit_code == 2
    assert "leave out --proba" in result.stderr
