"""The tokeniser, against a plain reference and CountVectorizer."""

import random
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import texts
from hitmiss import InputError
from hitmiss.text import Tokenizer, UnigramModel

ASSIGNED = st.characters(exclude_categories=["Cn", "Cs", "So"])
TRICKY = st.sampled_from(
    texts.EMOJI
    + texts.PLAIN_SYMBOLS
    + "  \n\x1c\x85\xa0\u3000_-'[]aZ9éİΣßǅ\u212b猫かカーกั\u0301\u0323\u3099कि्가\u1100\u1161\u11a8"
    + "\u200c\u200d\u200d\ufe0f\U0001f3fd\U000e0067\uf900"
)
UNICODE = st.lists(ASSIGNED | TRICKY | TRICKY, max_size=50).map("".join)
ASCII = st.lists(
    st.text("abXY0_", max_size=70) | st.characters(max_codepoint=127), max_size=20
).map("".join)
SIZES = st.tuples(st.integers(1, 3), st.integers(1, 4)).map(lambda pair: tuple(sorted(pair)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किताब पानी", ["किताब", "पानी"]),
        ("தமிழ் மொழி", ["தமிழ்", "மொழி"]),
        ("我 爱 猫", ["我", "爱", "猫"]),
        ("猫が好き", ["猫", "猫が", "が", "が好", "好", "好き", "き"]),
        ("Caf\u00e9, cafe\u0301!", ["caf\u00e9"] * 2),
        ("I ❤\ufe0f it👩\u200d💻🇯🇵🇰🇷", ["i", "❤\ufe0f", "it", "👩\u200d💻", "🇯🇵", "🇰🇷"]),
        ("a \ud800 b", ["a", "b"]),
        (" ...\0", []),
        ("", []),
    ],
)
def test_words(text, expected):
    assert Tokenizer()(text) == expected


@pytest.mark.parametrize("split", ["words", "whitespace", "sklearn"])
@settings(max_examples=120)
@given(UNICODE | ASCII, st.booleans(), st.none() | SIZES, st.none() | SIZES)
def test_every_back_end_gives_the_reference_tokens(split, text, lowercase, ngrams, char_ngrams):
    options = {"split": split, "lowercase": lowercase, "char_ngrams": char_ngrams}
    options["ngrams"] = ngrams if char_ngrams else ngrams or (1, 1)
    found = texts.everywhere(lambda: Tokenizer(**options)(text))
    assert Counter(found) == Counter(texts.tokens(text, **options))


@pytest.mark.parametrize("split", ["words", "whitespace", "sklearn"])
def test_every_assigned_character_plays_its_part(split):
    points = (chr(point) for point in range(0x20100))
    known = [c for c in points if unicodedata.category(c) not in ("Cn", "Cs", "Co", "So")]
    text = " ".join(f"a{c}b" for c in known)
    assert Counter(Tokenizer(split=split)(text)) == Counter(texts.tokens(text, split))


@pytest.mark.parametrize("split", ["words", "whitespace", "sklearn"])
def test_a_long_text_of_ascii_and_other_scripts(split):
    rng = random.Random(0)
    common = ["The ", "QUICK", " fox, ", "jumps_5 ", " ", "." * 70, "ÉTÉ", "“Жук” ", "猫が"]
    rare = ["ΟΔΟΣ", "e\u0301", "İ", "😀", "か\u3099"]
    text = "".join(rng.choices(common, k=4000) + rng.choices(common + rare, k=4000))
    found = texts.everywhere(lambda: Tokenizer(split=split, ngrams=(1, 2))(text))
    assert Counter(found) == Counter(texts.tokens(text, split, ngrams=(1, 2)))


@given(UNICODE | ASCII | st.text(ASSIGNED | st.characters(categories=["So"])), st.booleans(), SIZES)
def test_the_sklearn_split_gives_count_vectorizers_tokens(text, lowercase, ngrams):
    expected = CountVectorizer(lowercase=lowercase, ngram_range=ngrams).build_analyzer()(text)
    assert Tokenizer(split="sklearn", lowercase=lowercase, ngrams=ngrams)(text) == expected


@given(st.lists(UNICODE | ASCII, max_size=5))
def test_a_model_learns_the_tokens_that_the_tokenizer_shows(docs):
    tokenizer, docs = Tokenizer(ngrams=(1, 2), char_ngrams=(1, 3)), [*docs, "word"]
    expected = sorted({token for doc in docs for token in tokenizer(doc)})
    vocabulary = UnigramModel(tokenizer=tokenizer).fit(docs).vocabulary_
    assert vocabulary == {token: position for position, token in enumerate(expected)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "letters"}, "whitespace"),
        ({"ngrams": None}, "both None"),
        ({"ngrams": 2}, r"ngrams=.*\(1, 2\)"),
        ({"ngrams": (0, 1)}, "first size in ngrams="),
        ({"ngrams": (3, 2)}, "second size in ngrams="),
        ({"char_ngrams": (1, 10**9)}, "second size in char_ngrams="),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Tokenizer(**options)


@pytest.mark.parametrize("text", [None, b"bytes", ["a"]])
def test_only_a_str_is_split(text):
    with pytest.raises(InputError, match="give one str"):
        Tokenizer()(text)
