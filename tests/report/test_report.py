"""The report of one matrix: its data, its notes and how it prints."""

import json
import math
import re

import numpy as np
import pytest
from rich.cells import cell_len
from scipy import stats
from sklearn import metrics as sk

import hitmiss as hm


def report(y_true, y_pred, **options):
    return hm.ConfusionMatrix(list(y_true), list(y_pred), **options).report()


def noisy(n_classes, n_rows):
    rng = np.random.default_rng(0)
    y_true = rng.integers(n_classes, size=n_rows)
    return y_true, np.where(rng.random(n_rows) < 0.7, y_true, rng.integers(n_classes, size=n_rows))


def section(report, heading):
    """The lines under the heading that starts with these words."""
    (found,) = [part for part in str(report).split("\n\n") if part.startswith(heading)]
    return found.splitlines()[1:]


def notes(report, words):
    return [note for note in report.to_dict()["notes"] if words in note]


def test_the_data_agrees_with_scikit_learn():
    y_true, y_pred = noisy(5, 400)
    content = hm.ConfusionMatrix(y_true, y_pred).report(intervals=False).to_dict()
    assert list(content) == [
        *("task", "n_rows", "n_skipped", "n_groups", "labels", "counts", "scores", "classes"),
        *("top_confusions", "slices", "slice_verdict", "notes", "signature", "warnings", "gates"),
        "title",
    ]
    expected = {
        "accuracy": sk.accuracy_score(y_true, y_pred),
        "balanced_accuracy": sk.balanced_accuracy_score(y_true, y_pred),
        "mcc": sk.matthews_corrcoef(y_true, y_pred),
        "kappa": sk.cohen_kappa_score(y_true, y_pred),
    }
    for average in ("macro", "micro", "weighted"):
        values = sk.precision_recall_fscore_support(y_true, y_pred, average=average)
        for name, value in zip(("precision", "recall", "f1"), values, strict=False):
            expected[f"{name}_{average}"] = value
    assert content["scores"] == {
        name: {"estimate": pytest.approx(value), "low": None, "high": None}
        for name, value in expected.items()
    }
    counts = sk.confusion_matrix(y_true, y_pred)
    assert content["counts"] == counts.tolist()
    *ratios, support = sk.precision_recall_fscore_support(y_true, y_pred)
    assert [entry["support"] for entry in content["classes"]] == support.tolist()
    for name, values in zip(("precision", "recall", "f1"), ratios, strict=True):
        assert [entry[name]["estimate"] for entry in content["classes"]] == pytest.approx(values)
    top = content["top_confusions"][0]
    assert top["count"] == counts[top["true"], top["pred"]] == counts[~np.eye(5, dtype=bool)].max()
    assert top["share"] == pytest.approx(top["count"] / support[top["true"]])


def test_every_score_has_its_interval():
    y_true, y_pred = noisy(5, 400)
    cm = hm.ConfusionMatrix(y_true, y_pred, slices=np.arange(400) % 2)
    result = cm.report(confidence=0.9, seed=5)
    content = result.to_dict()
    for matrix, scores in (
        (cm, content["scores"]),
        (cm.by_slice()[1], content["slices"][1]["scores"]),
    ):
        for name, score in scores.items():
            alone = matrix.interval(name, confidence=0.9, seed=5)
            assert (score["low"], score["high"]) == pytest.approx((alone.low, alone.high))
    for entry, hits in zip(content["classes"], np.diag(content["counts"]), strict=True):
        wilson = stats.binomtest(hits, entry["support"]).proportion_ci(0.9, "wilson")
        assert (entry["recall"]["low"], entry["recall"]["high"]) == pytest.approx(tuple(wilson))
    low, high = (f"{content['scores']['mcc'][end]:.4f}"[1:] for end in ("low", "high"))
    assert section(result, "Scores [90% interval]")[2].endswith(f" [{low}, {high}]")


def test_a_costly_report_draws_fewer_replicates_and_says_so():
    def drawn(cm, **options):
        return int(
            re.search(r"n_resamples:(\d+)", str(cm.report(metrics=[np.trace], **options)))[1]
        )

    assert drawn(hm.ConfusionMatrix(*noisy(5, 400))) == 10_000
    costly = hm.ConfusionMatrix(*noisy(1000, 5000))
    assert 200 <= drawn(costly) < 10_000
    assert drawn(costly, n_resamples=300) == 300


def test_beside_long_labels_only_f1_shows_its_interval():
    labels = ["a" * 30, "b" * 30]
    assert section(report(labels, labels), "Classes")[1].count("[") == 1
    assert section(report("ab", "ab"), "Classes")[1].count("[") == 3


def test_an_undefined_score_is_null():
    undefined = hm.ConfusionMatrix(list("aabc"), list("aabb")).report(
        zero_division=math.nan, intervals=False
    )
    content = json.loads(json.dumps(undefined.to_dict(), allow_nan=False))
    assert content["classes"][2]["precision"]["estimate"] is None
    assert section(undefined, "Classes")[1].split() == ["c", "n/a", "0.0000", "0.0000", "1"]


def test_a_positive_label_adds_bare_scores():
    assert report([0, 1, 1], [0, 1, 0]).to_dict()["scores"]["recall"]["estimate"] == 0.5
    cm = hm.ConfusionMatrix(list("abb"), list("aba"))
    assert "recall" not in cm.report().to_dict()["scores"]
    assert cm.report(pos_label="a").to_dict()["scores"]["precision"]["estimate"] == 0.5


def test_requested_metrics_come_first():
    def errors(matrix):
        return float(matrix.sum() - matrix.trace())

    cm = hm.ConfusionMatrix(list("aabb"), list("abbb"))
    lines = section(cm.report(metrics=["error_rate", errors]), "Scores")
    assert [line.split()[:2] for line in lines[:2]] == [
        ["error_rate", "0.2500"],
        ["errors", "1.0000"],
    ]


def test_a_class_named_accuracy_keeps_its_row():
    named = report(["accuracy", "b"], ["accuracy", "accuracy"])
    assert [entry["label"] for entry in named.to_dict()["classes"]] == ["accuracy", "b"]
    assert [line.split()[0] for line in section(named, "Classes")[1:]] == ["b", "accuracy"]


def test_a_report_does_not_follow_later_updates():
    cm = hm.ConfusionMatrix([0, 1], [0, 1])
    before = cm.report()
    cm.update([2], [1])
    assert before.to_dict() == report([0, 1], [0, 1]).to_dict()


def test_weights_are_the_support():
    weighted = report([0, 1, 1], [0, 1, 0], sample_weight=[0.5, 1, 8], groups=list("xxy"))
    assert [entry["support"] for entry in weighted.to_dict()["classes"]] == [0.5, 9]
    assert str(weighted).startswith("3 weighted rows in 2 groups, 2 classes\n")


def test_slices_are_scored_on_their_own_rows():
    y_true, y_pred = noisy(4, 600)
    slices = np.arange(600) % 30
    sliced = hm.ConfusionMatrix(y_true, y_pred, slices=slices).report()
    expected = {
        value: sk.f1_score(y_true[slices == value], y_pred[slices == value], average="macro")
        for value in range(30)
    }
    found = {s["slice"]: s["scores"]["f1_macro"]["estimate"] for s in sliced.to_dict()["slices"]}
    assert found == pytest.approx(expected)
    shown = [int(line.split()[0]) for line in section(sliced, "Worst 10 of 30 slices")[1:]]
    assert [expected[value] for value in shown] == pytest.approx(sorted(expected.values())[:10])


@pytest.mark.parametrize(
    ("options", "metric", "expected"),
    [
        ({"exclude": ["c"]}, "recall_macro", [0.75, None]),
        ({"exclude": ["a", "b"]}, "recall_macro", [None, 0.5]),
        ({"include": ["b", "c"]}, "recall_macro", [1.0, 0.5]),
        ({"pos_label": "c"}, "recall", [None, 0.5]),
    ],
)
def test_a_slice_may_lack_a_class_that_an_option_names(options, metric, expected):
    cm = hm.ConfusionMatrix(list("aabcc"), list("abbca"), slices=list("xxxyy"))
    slices = cm.report(**options).to_dict()["slices"]
    assert [part["scores"][metric]["estimate"] for part in slices] == expected
    assert [part["scores"]["accuracy"]["estimate"] for part in slices] == pytest.approx(
        [2 / 3, 0.5]
    )


@pytest.mark.parametrize("n_classes", [1, 2, 12, 15, 16, 100, 101, 50_000])
def test_any_class_count_fits_two_screens(n_classes):
    y_true, y_pred = noisy(n_classes, 100_000)
    many = hm.ConfusionMatrix(y_true, y_pred, labels=range(n_classes)).report(n_resamples=200)
    lines = str(many).splitlines()
    assert len(lines) <= 60
    assert all(len(line) <= 100 for line in lines if line.startswith(" "))
    assert ("Top confusions" in lines) == (n_classes > 12)
    assert (many.to_dict()["counts"] is None) == (n_classes > 100)
    assert repr(many) == str(many)


def test_the_worst_classes_are_listed():
    y_true, y_pred = noisy(77, 5000)
    lines = section(hm.ConfusionMatrix(y_true, y_pred).report(), "Worst 10 of 77 classes")[1:]
    f1 = sk.f1_score(y_true, y_pred, average=None)
    assert [f1[int(line.split()[0])] for line in lines] == pytest.approx(np.sort(f1)[:10])


def test_long_labels_are_cut_and_numbered():
    labels = [f"{'long ' * 100}{end}" for end in "abc"]
    header, *rows = section(report(labels, labels), "Confusion matrix")
    assert header.split() == ["#1", "#2", "#3"]
    assert rows[1].split()[0] == "#2"
    assert rows[1].split()[-4:] == ["b", "0", "1", "0"]
    assert len(rows[1]) < 60


def test_columns_line_up_in_any_script():
    labels = ["猫", "ニュース", "혐오 발언", "cafe\u0301", "plain", "ｆｕｌｌ"]
    mixed = report(labels, labels[1:] + labels[:1])
    for heading in ("Classes", "Confusion matrix"):
        assert len({cell_len(line) for line in section(mixed, heading)}) == 1


@pytest.mark.parametrize("label", ["\x1b[31mred", "a\nb", "a\rb", "\x9b2J", "\u202eba", "a\u2028b"])
def test_control_characters_are_spelled_out(label):
    odd = report([label, "z"], ["z", "z"], slices=[label, label], labels=[label, "z"])
    assert str(odd).replace("\n", "").isprintable()
    assert section(odd, "Classes")[1].split()[0] == ascii(label)[1:-1]
    assert odd.to_dict()["labels"][0] == label


@pytest.mark.parametrize(
    ("y_true", "y_pred", "options", "words"),
    [
        ("ab", "ab", {}, "equal accuracy"),
        (["ham"] * 990 + ["spam"] * 10, ["ham"] * 1000, {}, "predicting 'ham' scores 0.9900"),
        ("ab", "aa", {}, "Class 'b' is never predicted"),
        ("aaaaabbbb", "aaaaabbbb", {}, "Class 'b' has under 5 rows"),
        ("ab", "ab", {"labels": list("abcd")}, "2 classes ('c', 'd') are declared but absent"),
        ("aabb", "aabz", {}, "'z' occurs only in the predictions; unknown="),
        ("aabb", "aabz", {"unknown": "wrong"}, "'z' is outside the classes"),
        ("ab", ["a", None], {"missing": "wrong"}, "(missing) is outside the classes"),
        (["spam"], ["Spam"], {"unknown": "wrong"}, "differ in case"),
        (["a b"], ["a  b"], {"unknown": "wrong"}, "differ in spacing"),
        (["01"], ["1"], {"unknown": "wrong"}, "differ in leading zeros"),
        (["B-PER", "I-PER", "O"], ["O"] * 3, {}, "token scores"),
        (["cat", "cat;dog"], ["cat"] * 2, {}, "'cat;dog' looks like several labels"),
        (["[1, 2]"], ["[1]"], {}, "looks like several labels"),
        ([0, 1, -100], [0, 1, 1], {"ignore_true": -100}, "1 row was skipped by ignore_true="),
        ("abb", ["a", None, None], {"missing": "drop"}, '2 rows were skipped by missing="drop"'),
    ],
)
def test_a_note_appears(y_true, y_pred, options, words):
    noted = report(y_true, y_pred, **options)
    (note,) = notes(noted, words)
    assert f"- {note}" in section(noted, "Notes")


@pytest.mark.parametrize(
    "labels",
    [
        ["A", "B", "C", "I", "O"],
        ["A", "B", "AB", "O"],
        ["tench, Tinca tinca", "Cause-Effect(e1,e2)", "C", "C++"],
        ["1.5", "1.05", "10", "100"],
    ],
)
def test_ordinary_labels_raise_no_doubts(labels):
    (note,) = report(labels * 5, labels * 5).to_dict()["notes"]
    assert "equal accuracy" in note


def test_notes_follow_the_averages():
    cm = hm.ConfusionMatrix(list("aaaaabbbbbc"), list("aaaaabbbbza"))
    assert len(cm.report().to_dict()["notes"]) == 4
    assert cm.report(include=["a", "b"]).to_dict()["notes"] == []
    assert cm.report(exclude=["c", "z"]).to_dict()["notes"] == []
    assert not notes(report("aabb", "aabz", unknown="wrong"), "equal accuracy")


def test_masks_are_noted_until_they_have_groups():
    masks = np.arange(24).reshape(2, 3, 4) % 2
    assert notes(hm.ConfusionMatrix(masks, masks).report(), "groups=")
    assert not notes(hm.ConfusionMatrix(masks, masks, groups=[1, 2]).report(), "groups=")


def test_the_signature_names_the_options():
    cm = hm.ConfusionMatrix(list("abc"), list("abb"), fold_case=True)
    signature = cm.report(metrics=["f1_macro", np.trace], exclude=["c"], seed=7).to_dict()[
        "signature"
    ]
    fields = set(signature.split(" | "))
    assert {f"hitmiss {hm.build_info()['version']}", "seed:7", "exclude:['c']"} < fields
    assert "fold_case:True" in fields


def test_the_signature_tells_long_lists_apart():
    a, b = (report([5], [5], labels=range(n, n + 999)).to_dict()["signature"] for n in (0, 1))
    assert a != b
    assert len(a) < 140


@pytest.mark.parametrize(
    ("options", "words"),
    [({"confidence": 95}, "confidence="), ({"metrics": ["f1_marco"]}, "f1_marco")],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(hm.InputError, match=words):
        hm.ConfusionMatrix([0, 1], [0, 1]).report(**options)


def test_no_rows_is_an_error():
    with pytest.raises(hm.InputError, match="no rows"):
        hm.ConfusionMatrix().report()
