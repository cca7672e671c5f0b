"""The files that the manual's examples name but the repository does not hold."""

import re

import numpy as np

from tables import put, table


def write_the_readers_files():
    _labels_and_text()
    _scores_and_sets()
    _entities()


def _labels_and_text():
    rows = []
    for i in range(600):
        label, other = ("yes", "no") if i % 2 else ("no", "yes")
        new, old = (other if i % 50 == 0 else label), (other if i % 5 == 0 else label)
        text = f"they said {old} {i % 7} times"
        rows.append(
            {"image": i, "label": label, "pred": new, "new": new, "old": old, "text": text}
            | {"body": text, "stars": 1 + 4 * (i % 2), "language": "ko" if i % 3 else "en"}
            | {"doc": {"gold": label}, "resps": [new], "doc_id": i, "filter": "strict-match"}
            | {"exact_match": int(new == label)}
        )
    columns = {
        "results.csv monday.csv tuesday.csv 2024.csv 2025.csv": "label pred new old language",
        "shards/0.parquet shards/1.parquet": "label pred new old language",
        "submission.csv": "image pred",
        "answers.jsonl": "image label",
        "new.jsonl": "label new doc_id exact_match",
        "old.jsonl": "label old doc_id exact_match",
        "samples.jsonl": "doc resps exact_match",
        "new/samples.jsonl old/samples.jsonl": "doc_id filter exact_match",
        "runs/new/1.csv runs/new/2.csv": "label new",
        "runs/old/1.csv runs/old/2.csv": "label old",
        "train.csv test.csv new.parquet": "text label language",
        "reviews.jsonl": "body stars",
        "reviews/0.parquet": "text stars",
    }
    for names, wanted in columns.items():
        keys = wanted.split()
        header = keys if "pred" in keys else [re.sub("new|old", "pred", key) for key in keys]
        for name in names.split():
            table(name, header, [[row[key] for key in keys] for row in rows])
    lines = {"new": "new a", "old": "old b", "label": "answers", "text": "corpus"}
    for key, stems in lines.items():
        for stem in stems.split():
            put(f"{stem}.txt", "".join(f"{row[key]}\n" for row in rows))


def _scores_and_sets():
    rng = np.random.default_rng(0)
    truth = (rng.random((200, 3)) < 0.4).astype(int)
    scores = 0.3 * truth + 0.7 * rng.random((200, 3))
    pairs = zip(truth[:, 0].tolist(), scores.tolist(), strict=True)
    table("scores.csv", ["label", "score", "new", "old"], [[y, *row] for y, row in pairs])
    names, pred = ["art", "news", "sport"], (scores > 0.5).astype(int)
    for name, matrix in {"gold.csv": truth, "pred.csv": pred, "tag_scores.csv": scores}.items():
        table(name, names, matrix.tolist())
    sets = [[np.compress(row, names).tolist() for row in side] for side in (truth, pred)]
    table("tags.jsonl", ["label", "pred"], list(zip(*sets, strict=True)))


def _entities():
    gold, found, missed = ["B-LOC", "O", "B-ORG"], ["B-LOC", "O", "B-LOC"], ["O", "O", "B-ORG"]
    files = {"gold": [gold], "a": [found], "b": [missed], "tagged": [gold, found]}
    for stem, columns in files.items():
        lines = map(" ".join, zip(["Oslo", "hosts", "NATO"], *columns, strict=True))
        start = "-DOCSTART-" + " O" * len(columns)
        put(f"{stem}.conll", (f"{start}\n\n" + "\n".join(lines) + "\n\n") * 20)
