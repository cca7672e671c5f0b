"""Spans' answers to small cases, and the remedies that its errors give."""

import numpy as np
import pytest
from pytest import approx

import hitmiss as hm
from tables import put

STRICT = {"strict_tags": True, "scheme": "IOB2"}
TAGS = ["O", "B-PER", "I-PER", "B-LOC"]
TRUE, PRED = [["B-PER", "I-PER", "O"], ["B-LOC"]], [["B-PER", "I-PER", "O"], ["O"]]
IDS = {"y_true": [[1, 2, 0], [3]], "y_pred": [[1, 2, 0], [0]]}


def one(true, pred, **options):
    return hm.Spans([true.split()], [pred.split()], **options)


def notes(counted):
    return " ".join(counted.report(n_resamples=50).to_dict()["notes"])


@pytest.mark.parametrize(
    ("true", "pred", "options", "f1"),
    [
        ("B-PER I-PER", "I-PER I-PER", {}, 1),
        ("B-PER I-PER", "I-PER I-PER", STRICT, 0),
        ("B-PER B-LOC", "B-PER I-LOC", {}, 1),
        ("B-PER B-LOC", "B-PER I-LOC", STRICT, 2 / 3),
        ("B-PER L-PER U-PER", "B-PER I-PER L-PER", {}, 0),
        ("B-PER L-PER U-PER", "B-PER E-PER S-PER", {}, 1),
        ("B-PER I-PER O", "B-PER O O", {}, 0),
        ("B-PER I-PER O", "B-PER O O", {"match": "overlap"}, 1),
        ("B-PER I-PER O", "B-PER B-PER O", {"match": "overlap"}, 2 / 3),
        ("B-PER I-PER O", "B-LOC I-LOC O", {"match": "overlap"}, 0),
        ("B-PER I-PER O", "B-LOC I-LOC O", {"match": "boundary"}, 1),
        ("PER PER O LOC", "PER PER O O", {"scheme": "IO"}, 2 / 3),
        ("B-PER I-PER O", "b-per i-Per o", {"fold_case": True}, 1),
        ("B-PER I-PER", "B-PERSON I-PER", {"label_map": {"PERSON": "PER"}}, 1),
        ("B I O B", "B I O O", {}, 2 / 3),
    ],
)
def test_one_sentence(true, pred, options, f1):
    assert one(true, pred, **options).score("f1_micro") == approx(f1)


@pytest.mark.parametrize("options", [{}, {"scheme": "IOB2"}, STRICT])
def test_a_note_counts_malformed_entities(options):
    assert "1 predicted and 0 true" in notes(one("B-PER I-PER", "I-PER I-PER", **options))
    assert "malformed" not in notes(one("B-PER I-PER", "B-PER O", **options))


def test_an_entity_ends_with_its_sentence():
    tags = [["O", "B-PER"], ["I-PER", "O"]]
    assert hm.Spans(tags, tags).per_class("tp").tolist() == [2]


def test_each_kind_of_mistake():
    sp = one("B-A B-A B-A I-A B-A O", "B-A B-B B-A O O B-B")
    kinds = ["correct", "wrong_type", "wrong_boundary", "missed", "spurious"]
    assert sp.errors() == dict.fromkeys(kinds, 1)
    assert [(own.true, own.pred, own.count) for own in sp.top_confusions()] == [("A", "B", 1)]
    assert one("B-PER I-PER O", "B-PER O O").errors()["wrong_boundary"] == 1


def test_a_type_may_have_hyphens():
    assert one("B-creative-work", "O").labels == ("creative-work",)


@pytest.mark.parametrize("tag", ["PER", "B_PER", "B-", "X-PER", "O-PER", ""])
def test_a_tag_needs_a_prefix(tag):
    with pytest.raises(hm.InputError, match="y_pred, row 0"):
        hm.Spans([["B-PER"]], [[tag]])


def test_a_word_piece_does_not_part_an_entity():
    for pred in (np.array([[1, 0, 2]]), np.eye(4)[[[1, 3, 2]]]):
        sp = hm.Spans(np.array([[1, -100, 2]]), pred, tags=TAGS, ignore_true=-100)
        assert (sp.labels, sp.errors()["correct"], sp.score("f1_micro")) == (("PER",), 1, 1)


def test_neighbours_do_not_overlap():
    assert hm.Spans([[(0, 3, "X")]], [[(3, 5, "X")]], match="overlap").score("f1_micro") == 0
    assert hm.Spans([[(0, 3, "X")]], [[(2, 5, "X")]], match="overlap").score("f1_micro") == 1


def test_tags_equal_their_spans():
    spans = [[(0, 2, "PER")], [(0, 1, "LOC")]], [[(0, 2, "PER")], []]
    for true in (TRUE, spans[0]):
        for pred in (PRED, spans[1]):
            assert hm.Spans(true, pred) == hm.Spans(TRUE, PRED)


@pytest.mark.parametrize("zero_division", [0, 1])
def test_no_entity_at_all(zero_division):
    sp = one("O O", "O O")
    assert set(sp.scores(zero_division=zero_division).values()) == {zero_division}
    assert "zero_division=" in notes(sp)


def test_a_short_sentence_is_named_with_its_file_and_line(in_tmp_path):
    put("gold.conll", "a B-X\n\nb O\nc O\n\nd O\n")
    put("short.conll", "a B-X\n\nb O\n\nd O\n")
    with pytest.raises(hm.InputError, match=r"short\.conll.*line 3"):
        hm.Spans.from_files("short.conll", true_file="gold.conll")


def test_awkward_conll_tokens(in_tmp_path):
    put("both.conll", '# B-X B-X\r\n" I-X I-X\r\n\r\n\r\n\r\n, B-Y O\r\n')
    sp = hm.Spans.from_files("both.conll")
    assert (sp.n_rows, sp.per_class("f1").tolist()) == (2, [1, 0])


def test_missing_sentences():
    true, pred = [*TRUE, ["B-PER"], None], [*PRED, None, ["B-ORG"]]
    dropped, wrong = (hm.Spans(true, pred, missing=rule) for rule in ("drop", "wrong"))
    whole = hm.Spans(TRUE, PRED)
    assert (dropped.n_skipped, dropped.scores(), dropped.errors()) == (
        2,
        whole.scores(),
        whole.errors(),
    )
    assert (wrong.n_skipped, wrong.score("recall_micro"), wrong.errors()["missed"]) == (1, 1 / 3, 2)


BARE = [["PER", "PER", "O"], ["LOC"]]
# What the message says, the arguments that earn it, and the change that it asks for.
REMEDIES = [
    ("strict_tags=.*scheme=", {"strict_tags": True}, {"scheme": "IOB2"}),
    ("scheme=.*IOB2", {"scheme": "BIO"}, {"scheme": "IOB2"}),
    ("match=.*overlap", {"match": "partial"}, {"match": "overlap"}),
    ("'PER' is not O.*scheme=.IO", {"y_true": BARE}, {"scheme": "IO"}),
    ("none of IOE2.*scheme=", STRICT | {"scheme": "IOE2"}, {"scheme": "IOB2"}),
    ("leave out strict_tags=", STRICT | {"scheme": "IOE2"}, {"strict_tags": False}),
    ("not a tag.*tags=", IDS, {"tags": TAGS}),
    (
        "no tag for the id 3",
        IDS | {"tags": TAGS[:3]},
        {"tags": dict(zip("0123", TAGS, strict=True))},
    ),
    ("tags= is a set", IDS | {"tags": set(TAGS)}, {"tags": TAGS}),
    ("each id to its tag", IDS | {"tags": {"O": 0}}, {"tags": dict(enumerate(TAGS))}),
    (
        "id -100.*ignore_true=",
        {"y_true": [[1, 2, 0], [3, -100]], "y_pred": [[1, 2, 0], [0, 1]], "tags": TAGS},
        {"ignore_true": -100},
    ),
    ("row 1.*give O", {"y_pred": [PRED[0], [None]]}, {"y_pred": PRED}),
    ("row 1.*2 tags.*truth has 1", {"y_pred": [PRED[0], ["O", "O"]]}, {"y_pred": PRED}),
    ("row 1.*missing=.wrong", {"y_pred": [PRED[0], None]}, {"missing": "wrong"}),
    ("row 1.*only O tags", {"y_pred": [PRED[0], None]}, {"y_pred": PRED}),
    ("row 1.*only O tags", {"y_true": [TRUE[0], None]}, {"y_true": TRUE}),
    ("no spans", {"y_pred": [[(0, 2, "PER")], None]}, {"y_pred": [[(0, 2, "PER")], []]}),
    ("'LOC' is not in labels=", {"labels": ["PER"]}, {"labels": ["PER", "LOC"]}),
    ("start, end, type", {"y_pred": [[(0, 2)], []]}, {"y_pred": [[(0, 2, "PER")], []]}),
    ("from 2 to 2.*excluded", {"y_pred": [[(2, 2, "PER")], []]}, {"y_pred": [[(0, 2, "PER")], []]}),
    ("from -1 to 2", {"y_pred": [[(-1, 2, "PER")], []]}, {"y_pred": [[(0, 2, "PER")], []]}),
]


@pytest.mark.parametrize(("message", "given", "change"), REMEDIES)
def test_a_remedy_gives_the_right_number(message, given, change):
    given = {"y_true": TRUE, "y_pred": PRED} | given
    with pytest.raises(hm.InputError, match=message):
        hm.Spans(**given)
    assert hm.Spans(**given | change).score("f1_micro") == approx(2 / 3)


@pytest.mark.parametrize("metric", ["accuracy", "specificity_macro", "f1_samples", "hamming_loss"])
def test_there_are_no_true_negatives(metric):
    sp = hm.Spans(TRUE, PRED)
    with pytest.raises(hm.InputError, match="not a metric of spans.*f1_micro"):
        sp.score(metric)
    with pytest.raises(hm.InputError, match="not a per-class metric"):
        sp.per_class("tn")


@pytest.mark.parametrize(
    "options", [{"match": "overlap"}, {"scheme": "IOB2"}, {"ignore_true": "X"}]
)
def test_counts_under_unlike_options_do_not_add(options):
    with pytest.raises(hm.InputError, match=f"{next(iter(options))}="):
        hm.Spans(TRUE, PRED) + hm.Spans(TRUE, PRED, **options)
