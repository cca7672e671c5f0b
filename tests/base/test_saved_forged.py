"""A saved file whose checksum is right is still refused if hitmiss could not have written it."""

import math
import struct
import zlib

import pytest

import hitmiss as hm
from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer

# The slice, the group, the truth, three predictions and the count.
LAST_ROW = b"\0\0\1\1\1\1\1"
# Three marks (a missed, b hit and c spurious), then the group and the number of rows.
MARKS = b"\3\2\3\7\0\1"
# The system, the kind of mistake, the true and the predicted type, and the count.
REMARK = b"\0\1\0\1\1" + struct.pack("<d", 1.0)


def double(value):
    return struct.pack("<d", value)


def comparison():
    return hm.Comparison([0, 1], {"aa": [0, 1], "bb": [0, 1], "cc": [0, 1]})


def tables_of_pairs():
    truth = [0] * 40_000 + [1]
    return hm.Comparison(truth, {"aa": truth, "bb": truth, "cc": truth})


def weighted_comparison():
    return hm.Comparison([0], {"aa": [0], "bb": [0], "cc": [0]}, sample_weight=[3.0])


def weighted():
    return hm.ConfusionMatrix([0], [0.9], sample_weight=[3.0], threshold=0.25)


def multilabel():
    return hm.Multilabel([["a", "b"]], [["b", "c"]], sample_weight=[3.0])


def values():
    return hm.Values([0.5], sample_weight=[3.0])


def scores():
    return hm.Probabilities([1], [0.5], sample_weight=[3.0])


def spans():
    return hm.Spans([["B-a"]], [["B-b"]], scheme="IOB2", strict_tags=True)


def assert_refused(path, original, forge):
    original.save(path)
    body = path.read_bytes()[:-4]
    for content in (body, forge(body)):
        path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))
        if content is body:
            assert type(hm.load(path)) is type(original)
    with pytest.raises(hm.InputError, match="damaged"):
        hm.load(path)


@pytest.mark.parametrize(
    ("make", "old", "new"),
    [
        pytest.param(comparison, b"bb", b"aa", id="two systems of one name"),
        pytest.param(tables_of_pairs, b"\0\0\1\1\1\1", b"\0\0\0\1\1\1", id="other truths"),
        pytest.param(comparison, LAST_ROW, b"\0\0\1\1\1\2\1", id="an unlisted label"),
        pytest.param(comparison, LAST_ROW, b"\0\1\1\1\1\1\1", id="an unlisted group"),
        pytest.param(comparison, LAST_ROW, b"\1\0\1\1\1\1\1", id="an unlisted slice"),
        pytest.param(comparison, LAST_ROW, b"\0\0\0\0\0\0\1", id="a joint row twice"),
        pytest.param(comparison, LAST_ROW, b"\0\0\1\1\1\1\0", id="a joint row of no rows"),
        pytest.param(comparison, b"\3\2aa", b"\4\2dd\2aa", id="a system without predictions"),
        pytest.param(comparison, b"HITMISS\2\5", b"HITMISS\2\2", id="joint rows as tables"),
        pytest.param(weighted_comparison, double(3.0), double(-3.0), id="a negative weight"),
        pytest.param(weighted_comparison, double(9.0), double(1e300), id="too large a square"),
        pytest.param(weighted, b"HITMISS\2\1", b"HITMISS\2\2", id="a comparison of nothing"),
        pytest.param(weighted, double(3.0), double(1e300), id="a weight past the limit"),
        pytest.param(weighted, double(0.25), double(math.nan), id="a NaN threshold"),
        pytest.param(values, double(3.0), double(1e300), id="a value past the weight limit"),
        pytest.param(values, double(9.0), double(-9.0), id="a value with a negative square"),
        pytest.param(scores, double(3.0), double(1e300), id="a score past the weight limit"),
        pytest.param(scores, double(9.0), double(1e300), id="a score with too large a square"),
        pytest.param(multilabel, MARKS, b"\3\2\3\11\0\1", id="a mark of an unlisted label"),
        pytest.param(multilabel, MARKS, b"\3\2\3\4\0\1", id="a label twice in a row"),
        pytest.param(multilabel, MARKS, b"\3\3\2\7\0\1", id="marks out of order"),
        pytest.param(multilabel, MARKS, b"\3\2\3\7\0\2", id="more sets than rows"),
        pytest.param(multilabel, MARKS, b"\3\2\3\7\0\0", id="a set of no rows"),
        pytest.param(multilabel, b"\0" + MARKS, b"\3" + MARKS, id="both skipped and wrong"),
        pytest.param(multilabel, b"\5\1c", b"\5\1b", id="two labels of one name"),
        pytest.param(multilabel, double(3.0), double(-3.0), id="a set of negative weight"),
        pytest.param(multilabel, double(3.0), double(1e300), id="a set past the weight limit"),
        pytest.param(multilabel, double(9.0), double(1e300), id="a set with too large a square"),
        pytest.param(spans, b"\0\1\1\1\0", b"\0\1\7\1\0", id="an unknown scheme"),
        pytest.param(spans, b"\0\1\1\1\0", b"\0\1\1\1\3", id="an unknown match"),
        pytest.param(spans, REMARK, b"\1" + REMARK[1:], id="a mistake of an unlisted system"),
        pytest.param(spans, REMARK, b"\0\7" + REMARK[2:], id="an unknown kind of mistake"),
        pytest.param(spans, REMARK, b"\0\1\2" + REMARK[3:], id="a mistake of an unlisted type"),
        pytest.param(spans, REMARK, REMARK[:5] + double(-1.0), id="a mistake of negative weight"),
    ],
)
def test_impossible_counts(tmp_path, make, old, new):
    assert_refused(tmp_path / "saved", make(), lambda body: body.replace(old, new, 1))


def test_ngram_sizes_that_fall(tmp_path):
    model = NaiveBayes(tokenizer=Tokenizer(ngrams=(2, 3))).fit(["a b", "c d"], [0, 1])
    assert_refused(tmp_path / "saved", model, lambda body: body.replace(b"\1\2\3", b"\1\3\2", 1))


def test_a_nan_weight(tmp_path):
    model = LogisticClassifier().fit(["a b", "c d"], [0, 1])
    assert_refused(tmp_path / "saved", model, lambda body: body[:-4] + struct.pack("<f", math.nan))


def test_slices_that_keep_different_things(tmp_path):
    def saved(name, **options):
        hm.Probabilities([1], [0.5], slices=[name], **options).save(tmp_path / name)
        return (tmp_path / name).read_bytes()[:-4].partition(b"\5\1" + name.encode())[2]

    both = hm.Probabilities([1, 1], [0.5, 0.5], slices=["x", "y"])
    kept, summed = saved("y"), saved("y", curves=False)
    assert_refused(tmp_path / "saved", both, lambda body: body.removesuffix(kept) + summed)
