"""A saved file whose checksum is right is still refused if hitmiss could not have written it."""

import math
import struct
import zlib

import pytest

import hitmiss as hm
from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer


def double(value):
    return struct.pack("<d", value)


def comparison():
    return hm.Comparison([0, 1], {"aa": [0, 1], "bb": [0, 1], "cc": [0, 1]})


def weighted():
    return hm.ConfusionMatrix([0], [0.9], sample_weight=[3.0], threshold=0.25)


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
        pytest.param(comparison, b"\0\0\1\1\1\1", b"\0\0\0\1\1\1", id="pairs with other truths"),
        pytest.param(weighted, b"HITMISS\1\1", b"HITMISS\1\2", id="a comparison of nothing"),
        pytest.param(weighted, double(3.0), double(1e300), id="a weight past the limit"),
        pytest.param(weighted, double(0.25), double(math.nan), id="a NaN threshold"),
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
