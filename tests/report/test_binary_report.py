"""The names and the report that two classes have."""

import pytest

import hitmiss as hm

CM = hm.ConfusionMatrix.from_counts([[60, 15], [5, 20]])


@pytest.mark.parametrize(
    ("alias", "name"), [("sensitivity", "recall"), ("tpr", "recall"), ("ppv", "precision")]
)
def test_aliases(alias, name):
    assert CM.score(alias) == CM.score(name)
    assert CM.score(f"{alias}_macro") == CM.score(f"{name}_macro")
    assert CM.per_class(alias).tolist() == CM.per_class(name).tolist()
    assert CM.interval(alias).low == CM.interval(name).low


def first_scores(report):
    lines = str(report).splitlines()
    start = next(i for i, line in enumerate(lines) if line.startswith("Scores"))
    return lines[start], [line.split()[0] for line in lines[start + 1 : start + 5]]


def test_a_binary_report_leads_with_the_four_rates():
    report = CM.report()
    heading, names = first_scores(report)
    assert "class 1 is positive" in heading
    assert names == ["sensitivity", "specificity", "precision", "npv"]
    scores = {name: each["estimate"] for name, each in report.to_dict()["scores"].items()}
    assert scores == CM.scores()
    assert (scores["specificity"], scores["npv"]) == (60 / 75, 60 / 65)
    assert {"recall", "f1", "f1_macro", "f1_micro", "f1_weighted", "kappa"} <= scores.keys()


def test_words_need_a_positive_label_and_three_classes_are_not_binary():
    words = hm.ConfusionMatrix(["ham", "spam"], ["ham", "ham"])
    assert first_scores(words.report(pos_label="spam"))[1][0] == "sensitivity"
    assert first_scores(words.report())[1][0] == "accuracy"
    three = hm.ConfusionMatrix([0, 1, 2], [0, 1, 1])
    assert first_scores(three.report(pos_label=1))[1][0] == "accuracy"
