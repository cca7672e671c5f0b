"""How long Ctrl-C can take to stop each long call.

A timer asks for a signal handler every few milliseconds. The longest stretch in which Python could
not run it is the delay of a Ctrl-C at the worst moment. A call that lasts is then interrupted, and
the time that it takes to unwind counts too.
"""

import functools
import os
import signal
import time

import numpy as np
import polars as pl
import pytest

import hitmiss as hm
from hitmiss.metrics import f1_score
from hitmiss.text import LogisticClassifier, NaiveBayes, TokenIds, Tokenizer, UnigramModel

pytestmark = [
    pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer"),
    pytest.mark.filterwarnings("ignore::hitmiss.HitmissWarning"),
]

TARGET_MS = 200
TICK_SECONDS = 0.005
PATIENCE_SECONDS = 0.8
NAMES = np.array([f"class_{i}" for i in range(77)])


def longest_delay(call):
    """In seconds: wall time, or the process's CPU time where other processes made that less."""

    def now():
        return time.perf_counter(), time.process_time()

    marks, armed = [now()], True

    def tick(*_):
        nonlocal armed
        if armed:
            marks.append(now())
            if min(np.subtract(marks[-1], marks[0])) > PATIENCE_SECONDS:
                armed = False
                raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        # Held, since freeing the result is no part of the call.
        _result = call()
        armed = False
    except KeyboardInterrupt:
        if armed:
            raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    marks.append(now())
    return np.diff(marks, axis=0).min(axis=1).max()


@pytest.fixture
def measure(table):
    def record(workload, function, *arguments, **options):
        delay = longest_delay(functools.partial(function, *arguments, **options))
        table.figure(workload, 1000 * delay, "ms", under=TARGET_MS)

    return record


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_counting(measure, scaled, rng):
    codes = rng.integers(len(NAMES), size=scaled(10_000_000))
    objects, weights = NAMES.astype(object)[codes], rng.random(len(codes))
    columns = {
        "integers": codes,
        "numpy strings": NAMES[codes],
        "objects": objects,
        "strings in a list": objects.tolist(),
        "strings in polars": pl.Series(NAMES).gather(codes),
    }
    for kind, column in columns.items():
        measure(f"Count 10 million {kind}", hm.ConfusionMatrix, column, column)
    for kind, given in {"an array": weights, "a list": weights.tolist()}.items():
        workload = f"Count 10 million rows, weights in {kind}"
        measure(workload, hm.ConfusionMatrix, codes, codes, sample_weight=given)
    texts = columns["strings in a list"]
    workload = "`metrics.f1_score` of 10 million strings in a list"
    measure(workload, f1_score, texts, texts, average="macro")


def test_a_million_labels(measure, scaled, rng, tmp_path):
    truth, pred = rng.permutation(scaled(1_000_000)), rng.permutation(scaled(1_000_000))
    cm = hm.ConfusionMatrix(truth, pred)
    measure("A million labels: count", hm.ConfusionMatrix, truth, pred)
    measure("A million labels: `+`", sum, [cm, cm])
    measure("A million labels: `scores`", cm.scores)
    measure("A million labels: `cells`", cm.cells)
    measure("A million labels: `interval`", cm.interval, "f1_macro")
    measure("A million labels: `save`", cm.save, tmp_path / "saved")
    cm.save(tmp_path / "saved")
    measure("A million labels: `load`", hm.load, tmp_path / "saved")


def test_resampling(measure, scaled, rng):
    truth, a, b = rng.integers(1000, size=(3, scaled(500_000)))
    both = hm.Comparison(truth, {"a": a, "b": b})
    grouped = hm.ConfusionMatrix(truth, a, groups=np.arange(len(a)) // 10)
    measure("1,000 classes: `report`", both["a"].report)
    measure("1,000 classes: `bootstrap` of groups", grouped.bootstrap, "f1_macro")
    for method in ("bootstrap", "permutation"):
        measure(f"1,000 classes: {method} test", both.test, "a", "b", "f1_macro", method=method)


def test_files(measure, scaled, rng, tmp_path):
    rows = scaled(3_000_000)
    label, pred = (pl.Series(NAMES).gather(c) for c in rng.integers(len(NAMES), size=(2, rows)))
    frame = pl.DataFrame({"id": rng.permutation(rows), "label": label, "pred": pred})
    writers = {
        "csv": frame.write_csv,
        "jsonl": frame.write_ndjson,
        "json": frame.write_json,
        "parquet": frame.write_parquet,
        "arrow": frame.write_ipc,
    }
    read = hm.ConfusionMatrix.from_files
    for extension, write in writers.items():
        write(path := tmp_path / f"rows.{extension}")
        measure(f"Read 3 million rows of .{extension}", read, path)
    frame.select("id", "label").reverse().write_csv(truth := tmp_path / "truth.csv")
    measure("Join 3 million rows by id", read, tmp_path / "rows.csv", true_file=truth)


def test_a_silent_pipe(table):
    def interrupt(*_):
        raise KeyboardInterrupt

    reader, writer = os.pipe()
    before, start = signal.signal(signal.SIGALRM, interrupt), time.perf_counter()
    with open(reader), open(writer, "w"), pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)
        hm.ConfusionMatrix.from_files(f"/dev/fd/{reader}")
    delay = time.perf_counter() - start - PATIENCE_SECONDS
    signal.signal(signal.SIGALRM, before)
    table.figure("Wait on a silent pipe", 1000 * delay, "ms", under=TARGET_MS)


def test_text(measure, scaled, rng, tmp_path):
    ids = rng.integers(500_000, size=(scaled(100_000) + 20, 30))
    words = np.array([f"w{i:x}" for i in range(500_000)], object)
    docs, y = [" ".join(row) for row in words[ids].tolist()], np.arange(len(ids)) % 10
    bayes, logistic = NaiveBayes().fit(docs, y), LogisticClassifier().fit(docs[:20], y[:20])
    bayes.save(path := tmp_path / "model")
    whole = " ".join(docs)
    many, one = "20 MB, 500,000 word types", "One document of 20 MB"
    measure(f"{many}: unigram `fit`", UnigramModel().fit, docs)
    measure(f"{many}: `fit` to ids", UnigramModel().fit, TokenIds(ids.ravel(), [0, ids.size]))
    measure(f"{many}: naive Bayes `fit`", NaiveBayes().fit, docs, y)
    measure(f"{many}: naive Bayes `predict`", bayes.predict, docs)
    measure(f"{many}: logistic `fit`", LogisticClassifier().fit, docs, y)
    measure(f"{many}: logistic `predict`", logistic.predict, docs)
    measure(f"{many}: `save`", bayes.save, tmp_path / "copy")
    measure(f"{many}: `load`", hm.load, path)
    measure(f"{one}: tokenise", Tokenizer(), whole)
    measure(f"{one}: naive Bayes `predict`", bayes.predict, [whole])
    measure(f"{one}: logistic `predict`", logistic.predict, [whole])
