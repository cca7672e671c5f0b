"""The search for slices, against the counting that it takes."""

import itertools

import numpy as np
import polars as pl
from sliceline import Slicefinder

import hitmiss as hm
import hitmiss.text
from bench.harness import Peer, peak_megabytes


def columns_of(rows):
    rng = np.random.default_rng(0)
    columns = {f"c{at}": rng.integers(8, size=rows) for at in range(20)}
    wrong = rng.random(rows) < np.where((columns["c3"] == 1) & (columns["c9"] == 5), 0.6, 0.1)
    label = rng.integers(2, size=rows)
    return columns, wrong, pl.DataFrame(columns | {"label": label, "pred": label ^ wrong})


def test_columns(table, scaled):
    columns, wrong, frame = columns_of(max(scaled(1_000_000), 5000))

    def bincounts():
        """One for each pair of columns."""
        pairs = itertools.combinations(columns.values(), 2)
        counts = np.concatenate([np.bincount((8 * a + b) * 2 + wrong, None, 128) for a, b in pairs])
        right, bad = counts.reshape(-1, 2).T
        return bad[np.argmax(bad / (right + bad))]

    peer = Peer(
        "numpy",
        bincounts,
        lambda report, bad: report.to_dict()["findings"][0]["n_wrong"] == bad,
    )
    workload = "Weak slices of a million rows, 20 columns of 8 values"
    table.race(workload, lambda: hm.find_slices(frame), [peer], target=4)


def test_sliceline(table, scaled):
    columns, wrong, frame = columns_of(max(scaled(50_000), 5000))
    features = np.column_stack(list(columns.values()))

    def sliceline():
        finder = Slicefinder(alpha=0.95, max_l=2, min_sup=20, verbose=False)
        return finder.fit(features, wrong.astype(float)).top_slices_[0]

    def agrees(report, values):
        found = {c["column"]: c["value"] for c in report.to_dict()["findings"][0]["conditions"]}
        return found == {f"c{at}": own for at, own in enumerate(values) if own is not None}

    workload = "Weak slices of 50,000 rows, 20 columns of 8 values"
    peers = [Peer("sliceline", sliceline, agrees)]
    table.race(workload, lambda: hm.find_slices(frame), peers, target=100)


def test_words(table, scaled):
    rng, rows = np.random.default_rng(0), scaled(1_000_000)
    words = pl.Series([f"w{own}" for own in range(50_000)])
    places = rng.zipf(1.2, (30, rows)) % len(words)
    label = rng.integers(4, size=rows)
    wrong = rng.random(rows) < np.where((places == 40).any(axis=0), 0.5, 0.1)
    text = pl.select(pl.concat_str([words.gather(own) for own in places], separator=" "))[:, 0]
    frame = pl.DataFrame({"text": text, "label": label, "pred": label ^ wrong})
    peer = Peer(
        "NaiveBayes.fit",
        lambda: hm.text.NaiveBayes().fit(text, label),
        lambda report, _: report.to_dict()["findings"][0]["conditions"][0]["value"] == "w40",
    )
    workload = "Weak slices by the words of a million documents"
    table.race(workload, lambda: hm.find_slices(frame), [peer], target=0.25)


def test_memory_of_a_file(table, scaled, tmp_path):
    columns_of(scaled(10_000_000))[2].write_csv(path := tmp_path / "rows.csv")
    _, peak = peak_megabytes("import hitmiss", f"hitmiss.find_slices({str(path)!r})")
    table.figure("Peak memory, weak slices of 10 million rows in a CSV file", peak, "MB", under=250)
