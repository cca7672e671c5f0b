"""What Python's csv and json write is read back, wherever chunks end and at any thread count."""

import csv
import io
import json
import random
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import hitmiss as hm

CHUNK_BYTES = 256 * 1024
# Shrinking a failure would write and read large files for minutes.
UNSHRUNK = [Phase.generate]
AWKWARD = "ab,;|\t\"'\\ \r\n{}[]:é猫😀"

texts = st.text(AWKWARD, max_size=40)
# Letters at both ends, since labels are trimmed and a leading bracket may open a list.
labels = st.text(AWKWARD, max_size=20).map(lambda middle: f"x{middle}y")
tables = st.lists(st.tuples(labels, labels, texts), min_size=1, max_size=8)
orders = st.permutations(["label", "pred", "text"])
sizes = st.sampled_from([0, 3 * CHUNK_BYTES])


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Write rows drawn from a few, up to a size, and compare what is read with what was drawn."""
    folder, before = tmp_path_factory.mktemp("tables"), hm.get_num_threads()

    def run(name, lines, rows, size, seed, start="", between="", end=""):
        n_rows = len(rows) + size * len(lines) // sum(map(len, lines))
        drawn = random.Random(seed).choices(range(len(rows)), k=n_rows)
        path = folder / name
        path.write_bytes((start + between.join(lines[i] for i in drawn) + end).encode())
        expected = Counter(rows[i][:2] for i in drawn)
        # Random labels seldom match the truth, and may look alike.
        labels = sorted(set(sum(expected, ())))
        for threads in (1, 2, 5):
            hm.set_num_threads(threads)
            assert hm.ConfusionMatrix.from_files(path, labels=labels).cells() == expected

    yield run
    hm.set_num_threads(before)


def records(rows, order):
    named = (dict(zip(["label", "pred", "text"], row, strict=True)) for row in rows)
    return [{name: record[name] for name in order} for record in named]


@settings(max_examples=40, phases=UNSHRUNK)
@given(
    tables,
    orders,
    sizes,
    st.integers(0, 99),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_delimited_text(check, rows, order, size, seed, delimiter, quoting, line_end):
    def line(cells):
        text = io.StringIO()
        # With its own terminator, the writer quotes both kinds of line break.
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(cells)
        return text.getvalue().removesuffix("\r\n") + line_end

    lines = [line(record.values()) for record in records(rows, order)]
    check("rows.csv", lines, rows, size, seed, start=line(order))


@settings(max_examples=30, phases=UNSHRUNK)
@given(tables, orders, sizes, st.integers(0, 99), st.booleans(), st.booleans())
def test_json_lines(check, rows, order, size, seed, escaped, compact):
    style = {"ensure_ascii": escaped, "separators": (",", ":") if compact else None}
    decoy = {"meta": {"label": "inner", "list": [1.5, None, {"pred": True}]}}
    lines = [
        json.dumps(decoy | record if i % 2 else record, **style) + "\n"
        for i, record in enumerate(records(rows, order))
    ]
    check("rows.jsonl", lines, rows, size, seed)


@settings(max_examples=20, phases=UNSHRUNK)
@given(tables, orders, sizes, st.integers(0, 99), st.sampled_from([None, 2]), st.booleans())
def test_json(check, rows, order, size, seed, indent, keyed):
    lines = [json.dumps(record, indent=indent) for record in records(rows, order)]
    start, end = ('{"rows": [', "]}") if keyed else ("[", "]")
    check("rows.json", lines, rows, size, seed, start, ",", end)
