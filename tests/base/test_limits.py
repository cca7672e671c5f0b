"""The documented limits, in a process that has little memory to spare."""

import gzip
import textwrap

import pyarrow as pa
import pytest

from processes import linux_only, run
from tables import put

pytestmark = [linux_only, pytest.mark.usefixtures("in_tmp_path")]

MEGABYTE = 2**20
RECORD = b'{"label": "a", "pred": "b"}\n'


def outcome(expression, megabytes):
    """The value or the error of an expression that may claim only so much more memory."""
    script = """
        import json, resource
        import numpy as np, hitmiss as hm
        from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer, UnigramModel

        def diagonal(n_classes):
            return hm.ConfusionMatrix(*[np.arange(2 * n_classes) // 2] * 2)

        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + {spare},) * 2)
        try:
            print(json.dumps({expression}))
        except (hm.InputError, MemoryError) as error:
            print(json.dumps(f"{{type(error).__name__}}: {{error}}"))
    """
    script = textwrap.dedent(script).format(spare=megabytes * MEGABYTE, expression=expression)
    return run(script, HITMISS_NUM_THREADS="2")


def inflating(name, start, filler, megabytes, end=b""):
    """Write a small file that unpacks to many megabytes of `filler`, and say how to count it."""

    def pack(text):
        return (
            gzip.compress(text) if name.endswith("gz") else pa.compress(text, "zstd", asbytes=True)
        )

    put(name, pack(start) + pack(filler * (MEGABYTE // len(filler))) * megabytes + pack(end))
    return f"hm.ConfusionMatrix.from_files({name!r}).n_rows"


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("rows.csv.gz", b"label,pred,text\na,b,c\na,b,", b"\n"),
        ("rows.jsonl.zst", RECORD + RECORD[:-2] + b', "text": "', b'"}\n'),
    ],
    ids=["csv", "jsonl"],
)
def test_a_line_just_under_256_megabytes_is_read(name, start, end):
    assert outcome(inflating(name, start, b"x", 255, end), 2000) == 2


@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [
        (b"label,pred\na,b\na,", b",", "line 3: the row has over a million fields"),
        (b"", b"a,", "line 1: the row is past the limit of a million columns"),
    ],
)
def test_a_row_of_very_many_fields_is_refused(start, filler, message):
    assert message in outcome(inflating("rows.csv.zst", start, filler, 30, b"\n"), 600)


def test_a_quote_left_open_is_refused_before_the_file_is_unpacked():
    message = outcome(inflating("rows.csv.zst", b'label,pred\na,b\na,"', b"x", 20_000), 1000)
    assert message.startswith("InputError: rows.csv.zst, line 3")
    assert "256 MB" in message


@pytest.mark.parametrize("call", ["Tokenizer()({})", "UnigramModel().fit([{}])"])
def test_a_document_just_past_256_megabytes_is_refused(call):
    assert "256 MB" in outcome(call.format("'a' * (2**28 + 1)"), 400)


@pytest.mark.parametrize("call", ["to_numpy()", "score(np.trace)", "interval(np.trace)"])
def test_a_dense_matrix_past_20_000_classes_is_refused_before_it_is_made(call):
    message = outcome(f"diagonal(20_001).{call}", 400)
    assert message.startswith("InputError")
    assert "cells()" in message


def test_a_dense_matrix_that_does_not_fit_is_a_memory_error():
    assert outcome("diagonal(20_000).to_numpy().shape", 400).startswith("MemoryError")


def test_replicates_that_do_not_fit_are_a_memory_error():
    replicates = "len(diagonal(2).bootstrap('accuracy', n_resamples=10**7))"
    assert outcome(replicates, 60).startswith("MemoryError")


def test_a_report_of_many_classes_needs_no_dense_matrix():
    report = "diagonal(30_000).report(n_resamples=16).to_dict()['n_rows']"
    assert outcome(report, 400) == 60_000


def test_ten_million_resamples_are_allowed_and_no_more():
    replicates = "len(diagonal(2).bootstrap('accuracy', n_resamples={}))"
    assert outcome(replicates.format(10**7), 400) == 10**7
    assert "n_resamples=" in outcome(replicates.format(10**7 + 1), 400)
