"""A row with a frequency counts as that many rows, in every task."""

import numpy as np
import pytest

import hitmiss as hm
from cases import Table, assert_same, nearly
from commands import as_json

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TIMES = np.random.default_rng(1).integers(4, size=200)


@pytest.fixture(params=[(), ("sample_weight",), ("groups", "slices")], ids="+".join)
def rows(case, request):
    return Table.seeded(case, len(TIMES), request.param)


def repeated(rows):
    return rows[np.repeat(np.arange(len(rows)), TIMES)]


@pytest.mark.parametrize("pred", ["good", ["good", "poor"]], ids=["one", "two"])
def test_in_memory(rows, pred):
    kind, options = rows.holder(pred)
    counted = kind(*rows.arguments(pred), **rows.extras, **options, frequency=TIMES)
    assert_same(counted, repeated(rows).count(pred), rows.case)
    updated = rows.empty(pred)
    for part in (slice(70), slice(70, None)):
        updated.update(*rows[part].arguments(pred), **rows[part].extras, frequency=TIMES[part])
    assert_same(updated, counted, rows.case)


def test_from_a_file(rows):
    suffix = rows.case.formats[0]
    flags = [*rows.flags(), "--pred", "good", "--pred", "poor"]
    tallied = rows.but(n=TIMES).write(f"tallied.{suffix}")
    whole = repeated(rows).write(f"whole.{suffix}")
    found = as_json("compare", tallied, *flags, "--frequency", "n")
    assert found == nearly(as_json("compare", whole, *flags))


@pytest.mark.parametrize("bad", [-1, 1.5, np.nan, np.inf])
def test_only_whole_numbers_from_zero_are_taken(case, bad):
    rows, times = Table.seeded(case, 20), np.ones(20)
    times[7] = bad
    counted = rows.count("good")
    with pytest.raises(hm.InputError, match="frequency"):
        counted.update(*rows.arguments("good"), frequency=times)
    assert counted == rows.count("good")
