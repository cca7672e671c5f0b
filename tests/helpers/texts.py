"""Seeded documents, and slow references for the text models."""

import itertools
import math
import re
import unicodedata
from collections import Counter

import numpy as np

import hitmiss as hm
from hitmiss import _native

# unicodedata does not say which symbols are emoji, so tests draw symbols only from these.
FLAG_HALVES = "🇯🇵🇰"
EMOJI = "😀👩💻❤©" + FLAG_HALVES
PLAIN_SYMBOLS = "°№─\ufffd"
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    "\uff66-\uff9f\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
ATTACHED = re.compile("[\u200c\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")


def labelled(n_docs, n_classes, n_words=60, seed=0):
    """Documents of up to 11 words, half of which lean toward the class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_docs) % n_classes)
    docs = []
    for label in y:
        words = rng.integers(n_words, size=rng.integers(12))
        leaning = (label * 7 + words % 9) % n_words
        docs.append(" ".join(f"w{w}" for w in np.where(words % 2, words, leaning)))
    return docs, y


def everywhere(compute):
    """The answer, once every back end and thread count has given the same one."""
    before, answers = hm.build_info(), {}
    try:
        for backend, threads in itertools.product(_native.simd_backends(), (1, 3)):
            _native.set_simd(backend)
            hm.set_num_threads(threads)
            answers[backend, threads] = compute()
    finally:
        _native.set_simd(before["simd"])
        hm.set_num_threads(before["threads"])
    first = next(iter(answers.values()))
    assert [setting for setting, answer in answers.items() if answer != first] == []
    return first


def _role(character):
    """Word, unspaced, mark, joiner, flag half, emoji, or a space for anything else."""
    group = unicodedata.category(character)[0]
    if group in "LN" or character == "_":
        return "u" if UNSPACED.match(character) else "w"
    if group == "M" or ATTACHED.match(character):
        return "m"
    if character in EMOJI:
        return "f" if character in FLAG_HALVES else "e"
    return "j" if character == "\u200d" else " "


def tokens(text, split="words", lowercase=True, ngrams=(1, 1), char_ngrams=None):
    text, pairs = text.lower() if lowercase else text, []
    if split == "words":
        text = unicodedata.normalize("NFC", text)
        roles = "".join(map(_role, text))
        found = list(re.finditer("w[wmj]*|u[mj]*|(ff|f|e)(j[ef]|[mj])*", roles))
        words = [text[slice(*word.span())] for word in found]
        pairs = [
            text[a.start() : b.end()]
            for a, b in itertools.pairwise(found)
            if a[0][0] == b[0][0] == "u" and a.end() == b.start()
        ]
    else:
        words = text.split() if split == "whitespace" else re.findall(r"\w\w+", text)
    result = pairs if ngrams and ngrams[0] == 1 else []
    result += [" ".join(run) for run in _runs(words, ngrams)]
    for word in text.split():
        pieces = [run for run in _runs(f" {word} ", char_ngrams) if run != " "]
        result += [f"[{piece}]" for piece in pieces] if ngrams else pieces
    return result


def _runs(items, sizes):
    lengths = range(sizes[0], sizes[1] + 1) if sizes else ()
    return [items[at : at + n] for n in lengths for at in range(len(items) - n + 1)]


def log(chance):
    return math.log(chance) if chance else -math.inf


def joint_log_proba(docs, y, weights, queries, alpha, unk_weight, vocab_size):
    """Naive Bayes on words between spaces: a row for each query, a column for each class."""
    counts, masses = {label: Counter() for label in sorted(y)}, Counter()
    for doc, label, weight in zip(docs, y, weights, strict=True):
        masses[label] += weight
        for word in doc.split():
            counts[label][word] += weight
    known = set().union(*counts.values())

    def word_score(word, own):
        if word not in known:
            return log(unk_weight / vocab_size) if unk_weight else 0
        smoothed = (own[word] + alpha) / (own.total() + alpha * len(known))
        return log((1 - unk_weight) * smoothed + unk_weight / vocab_size)

    return [
        [
            log(masses[label] / masses.total()) + sum(word_score(w, own) for w in query.split())
            for label, own in counts.items()
        ]
        for query in queries
    ]


def scores(model, docs):
    return model.log_prob(docs) if hasattr(model, "log_prob") else model.predict_log_proba(docs)
