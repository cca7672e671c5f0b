"""The subword model of unknown words, and the rate of such words."""

import math
import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest

import hitmiss as hm
from hitmiss import InputError
from hitmiss.text import TokenIds, UnigramModel

SYMBOLS = 0x110000 - 0x800 + 1
STEMS = ["walk", "talk", "look", "cook", "über", "한국어"]
WORDS = [stem + ending for stem in STEMS for ending in ("", "s", "ed", "ing")]


def speller(words):
    return UnigramModel(unk_weight=1, unk_model="subwords").fit([words])


def cuts(word, pieces):
    if not word:
        yield []
    for size in range(1, len(word) + 1):
        if size == 1 or word[:size] in pieces:
            yield from ([word[:size], *rest] for rest in cuts(word[size:], pieces))


def learned_counts(words):
    """The manual's recipe, with every cut written out."""
    counts = Counter(
        w[i : i + n] for w in words for n in range(1, 9) for i in range(len(w) - n + 1)
    )
    counts = {piece: count for piece, count in counts.items() if len(piece) == 1 or count >= 3}
    for _ in range(8):
        total, uses = sum(counts.values()) + len(words), dict.fromkeys(counts, 0.0)
        for word in words:
            each = [(c, math.prod(counts[p] / total for p in c)) for c in cuts(word, counts)]
            whole = sum(chance for _, chance in each)
            for cut, chance in each:
                for piece in cut:
                    uses[piece] += chance / whole
        counts = {
            p: n + 1 if len(p) == 1 else n - 1 for p, n in uses.items() if len(p) == 1 or n > 1
        }
    return counts


def test_a_word_has_the_sum_over_its_cuts():
    counts = learned_counts(WORDS)
    assert "ing" in counts
    total = sum(counts.values()) + len(WORDS) + 1

    def chance(piece):
        return (counts.get(piece, 0) + (len(piece) == 1) / SYMBOLS) / total

    words = [*WORDS, "", "booking", "walktalked", "alking", "한국인s", "😀ing😀", "ingooküb"]
    end = (len(WORDS) + 1 / SYMBOLS) / total
    expected = [end * sum(math.prod(map(chance, c)) for c in cuts(w, counts)) for w in words]
    found = speller(WORDS).log_prob([[word] for word in words])
    np.testing.assert_allclose(found, np.log(expected), rtol=1e-10)


def test_all_strings_sum_to_one():
    words = ["", "a", "b", "ab", "abab", "aab", "abb", "bab", "ababab"]
    counts = learned_counts(words)
    assert "ab" in counts
    model = speller(words)
    by_length = [
        np.exp(model.log_prob([["".join(word)] for word in product("ab", repeat=n)])).sum()
        for n in range(17)
    ]
    # The sums shrink by a steady ratio, which gives that of all longer strings.
    ratio = by_length[-1] / by_length[-2]
    seen = sum(by_length) + by_length[-1] * ratio / (1 - ratio)
    # Any other string is one of those, an unseen character, and then any string at all.
    empty, stranger = np.exp(model.log_prob([[""], ["z"]]))
    assert seen + seen / empty * stranger / empty * (SYMBOLS - 3) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("part", ["walking?", "😀"])
def test_a_very_long_word_keeps_its_probability(part):
    model = speller([*WORDS, "x" * 5_000])
    none, one, many = model.log_prob([[""], [part], [part * 100_000]])
    assert many == pytest.approx(none + 100_000 * (one - none), rel=1e-9)


def test_pieces_beat_characters_on_new_forms():
    characters, subwords = (
        UnigramModel(unk_model=kind).fit([WORDS]).perplexity([["booking", "stalked"]])
        for kind in ("characters", "subwords")
    )
    assert subwords < characters


def test_the_pieces_depend_only_on_the_words(tmp_path):
    def new():
        return UnigramModel(unk_model="subwords")

    whole, batched = new().fit(WORDS), new().fit(WORDS[9:])
    batched.log_prob(["booking"])
    whole.save(tmp_path / "model")
    for model in (
        batched.partial_fit(WORDS[:9]),
        new().fit(WORDS[5:]) + new().fit(WORDS[:5]),
        pickle.loads(pickle.dumps(whole)),
        hm.load(tmp_path / "model"),
    ):
        assert model.log_prob(["booking walks"]) == whole.log_prob(["booking walks"])


def test_a_large_vocabulary_is_sampled_but_keeps_its_characters():
    model = speller([*map(str, range(70_001)), "é"])
    seen, unseen = model.log_prob([["é"], ["è"]])
    assert seen - unseen == pytest.approx(math.log(SYMBOLS + 1))


@pytest.mark.parametrize("kind", ["uniform", "characters", "subwords"])
def test_the_unknown_rate_counts_tokens(kind):
    model = UnigramModel(unk_model=kind).fit(["a b"])
    assert model.unknown_rate(iter(["a z z", "", "b " + "long" * 9] * 40)) == 0.6
    with pytest.raises(InputError, match="no tokens"):
        model.unknown_rate([""])


def test_ids_have_an_unknown_rate_but_no_pieces():
    assert UnigramModel().fit([[1, 2]]).unknown_rate(TokenIds([1, 7, 2, 2], [0, 4])) == 0.25
    with pytest.raises(InputError, match="no characters"):
        speller([1, 2]).log_prob([[1]])
