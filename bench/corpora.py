"""Public labelled texts, and corpora made large enough to time."""

import csv
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pytest

from bench import DATA


class Corpus(NamedTuple):
    docs: list[str]
    labels: list[str]

    def part(self, rows: slice) -> "Corpus":
        return Corpus(self.docs[rows], self.labels[rows])

    def size(self) -> int:
        return sum(len(doc.encode()) for doc in self.docs)


def _lines(name: str) -> list[str]:
    path = DATA / "text" / name
    if not path.is_file():
        pytest.skip(f"no {path}; set HITMISS_DATA to the folder of public data sets")
    with path.open(encoding="utf-8") as stream:
        return list(stream)


def _table(name: str, text: str, label: str) -> Corpus:
    rows = list(csv.DictReader(_lines(name), delimiter="\t" if name.endswith(".tsv") else ","))
    return Corpus([row[text] for row in rows], [row[label] for row in rows])


def _label_first(name: str, separator: str) -> Corpus:
    rows = [line.rstrip("\n").split(separator, 1) for line in _lines(name)]
    return Corpus([text for _, text in rows], [label for label, _ in rows])


def _hold_out(corpus: Corpus) -> list[Corpus]:
    """For a set with no split of its own: the last quarter is the test set."""
    cut = len(corpus.docs) * 3 // 4
    return [corpus.part(slice(cut)), corpus.part(slice(cut, None))]


def news() -> Corpus:
    rows = list(csv.reader(_lines("ag-news/test.csv")))
    return Corpus([f"{title} {text}" for _, title, text in rows], [row[0] for row in rows])


def japanese(part: str = "train") -> Corpus:
    return _table(f"amcd-japanese/JP_{part}.tsv", "sentence", "is_counterfactual")


SPLITS = {
    "SST, 3 classes": lambda: [_label_first(f"sst3/{p}.txt", " ||| ") for p in ("train", "test")],
    "Banking77": lambda: [
        _table(f"banking77/{p}.csv", "text", "category") for p in ("train", "test")
    ],
    "AMCD Japanese": lambda: [japanese("train"), japanese("test")],
    "Korean hate speech (dev)": lambda: [
        _table(f"korean-hate/{p}.tsv", "comments", "hate") for p in ("train", "dev")
    ],
    "SMS spam": lambda: _hold_out(_label_first("sms-spam/SMSSpamCollection", "\t")),
    "AG News": lambda: _hold_out(news()),
}


def repeated(corpus: Corpus, size: int) -> Corpus:
    """About ``size`` bytes. Each document is a new object, or the cache would hold them all."""
    count = max(len(corpus.docs), len(corpus.docs) * size // corpus.size())
    docs = [doc.encode().decode() for doc in islice(cycle(corpus.docs), count)]
    return Corpus(docs, list(islice(cycle(corpus.labels), count)))


def many_types(n_types: int) -> Corpus:
    """Words of seven letters in four classes: each type once, and 5.25 uniform draws for each."""
    rng = np.random.default_rng(0)
    numbers = rng.choice(26**7, n_types, replace=False)
    letters = np.full((n_types, 8), ord(" "), np.uint8)
    letters[:, :7] = numbers[:, None] // 26 ** np.arange(7) % 26 + ord("a")
    ids = np.concatenate([np.arange(n_types), rng.integers(n_types, size=n_types * 21 // 4)])
    text = letters[rng.permutation(ids)].tobytes().decode()
    docs = [text[start : start + 320] for start in range(0, len(text), 320)]
    return Corpus(docs, rng.choice(list("abcd"), len(docs)).tolist())
