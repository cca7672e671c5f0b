"""One table, written in every container, gives one tally."""

import datetime
import random
import uuid
from collections import Counter
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hitmiss import ConfusionMatrix
from tables import table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

N_ROWS = 60
FAMILIES = {
    "small": [0, 1, 2, 10, 100],
    "large": [-1, 0, 2**53, 2**53 + 1, 2**62],
    "flags": [False, True],
    "text": ["cat", "고양이", "NA", "01", 'a "b", c', "a label that is longer than sixteen bytes"],
}
UUIDS = [str(uuid.UUID(int=random.Random(i).getrandbits(128))) for i in range(N_ROWS)]


def cast_to(kind):
    return lambda values: pa.array(values).cast(kind)


def decimals(kind):
    return lambda values: pa.array([v if v is None else Decimal(str(v)) for v in values], kind)


def coded(values):
    return pa.array(values).dictionary_encode()


def runs(values):
    """Cut from a longer array, so that it starts inside a run."""
    longer = pa.array([values[0]] * 3 + values)
    return pa.RunEndEncodedArray.from_arrays(
        list(range(4, len(longer) + 1)), longer[3:], pa.run_end_encoded(pa.int32(), longer.type)
    )[3:]


def extension(name, convert):
    """A column of an extension type, as a file holds it whichever types pyarrow knows."""
    return lambda values: (convert(values), {"ARROW:extension:name": name})


DECIMALS = [decimals(pa.decimal128(38, 9)), decimals(pa.decimal256(60, 30))]
ARROW_TYPES = {
    "small": [
        *map(cast_to, ["int8", "uint16", "int32", "uint64", "f4", "f8", "string"]),
        *DECIMALS,
    ],
    "large": [cast_to("string"), decimals(pa.decimal128(20, 0)), *DECIMALS],
    "flags": [
        extension("arrow.bool8", lambda v: pa.array([x and 2 * x for x in map(int, v)], "i1"))
    ],
    "text": [cast_to("large_string"), cast_to("binary")],
    "uuids": [
        extension("arrow.uuid", lambda v: pa.array([uuid.UUID(x).bytes for x in v], pa.binary(16)))
    ],
    "dates": [cast_to("date32")],
    "fractions": [cast_to("f4"), cast_to("string"), *DECIMALS],
    "lists": [
        cast_to(pa.list_(pa.float32())),
        cast_to(pa.large_list(pa.float64())),
        lambda v: pa.array(v, pa.list_(pa.float32(), 3)),
        lambda v: pa.array(
            [[Decimal(str(x)) for x in r] for r in v], pa.list_(pa.decimal128(9, 4))
        ),
        lambda v: pa.array(list(map(str, v))),
        lambda v: coded(list(map(str, v))),
    ],
}


def write_arrow(name, convert, columns, varied, **how):
    fields, arrays = [], []
    for key, values in columns.items():
        array = convert(values) if key in varied else pa.array(values)
        array, metadata = array if isinstance(array, tuple) else (array, None)
        fields.append(pa.field(key, array.type, metadata=metadata))
        arrays.append(array)
    rows = pa.table(arrays, schema=pa.schema(fields))
    if name.endswith("parquet"):
        pq.write_table(rows, name, row_group_size=25, **how)
    else:
        new = pa.ipc.new_stream if name.endswith("arrows") else pa.ipc.new_file
        with new(name, rows.schema, options=pa.ipc.IpcWriteOptions(**how)) as writer:
            writer.write_table(rows, 25)
    return name


def write_npy(columns):
    arrays = {key: np.array(values) for key, values in columns.items()}
    rows = np.zeros(N_ROWS, [(key, a.dtype, a.shape[1:]) for key, a in arrays.items()])
    for key, array in arrays.items():
        rows[key] = array
    np.save("rows.npy", rows)
    return "rows.npy"


def files(family, columns, varied):
    """Writes each file in turn, with the `varied` columns in each type that can hold them."""
    has_nulls = any(None in values for values in columns.values())
    for kind in ["csv", "tsv", "json", "jsonl", "xlsx"]:
        # A workbook's numbers are floats, and its cells hold no lists.
        as_text = kind == "xlsx" and family in ("large", "lists")
        cells = [
            [v if v is None else str(v) for v in values] if as_text else values
            for values in columns.values()
        ]
        yield kind, table(f"rows.{kind}", list(columns), list(zip(*cells, strict=True)))
    if not has_nulls:
        yield "npy", write_npy(columns)
    pl.DataFrame(columns).write_parquet("rows.parquet")
    yield "polars' Parquet", "rows.parquet"
    pl.DataFrame(columns).write_ipc("rows.arrow")
    yield "polars' Arrow", "rows.arrow"
    plain = [pa.array] if family == "lists" else [pa.array, coded]
    for number, convert in enumerate(plain + ARROW_TYPES[family]):
        write = partial(write_arrow, convert=convert, columns=columns, varied=varied)
        yield f"Parquet {number}", write("rows.parquet")
        yield f"plain Parquet {number}", write("rows.parquet", use_dictionary=False)
        yield f"Parquet pages {number}", write("rows.parquet", data_page_version="2.0")
        yield f"Arrow {number}", write("rows.arrow", compression="zstd")
        yield f"Arrow stream {number}", write("rows.arrows")
    if family != "lists":
        yield "Arrow runs", write_arrow("rows.arrows", runs, columns, varied)


def in_memory(family, has_nulls=False):
    yield from [list, pa.array, pl.Series, lambda v: pd.Series(v, dtype=object)]
    if not has_nulls:
        yield from [np.array, pd.Series, lambda v: pl.Series(np.array(v))]
    if family == "lists":
        yield from ARROW_TYPES[family][:4]
        yield lambda v: pa.array(v, pa.list_view(pa.float64()))
        yield lambda v: pa.chunked_array([pa.array(v)[:7], pa.array(v)[7:]])
        yield lambda v: pd.DataFrame(v, dtype="Float64")
        yield lambda v: pd.DataFrame(v, dtype="float32[pyarrow]")
        yield lambda v: pl.DataFrame(v, orient="row")
        return
    yield from [coded, runs, pd.array]
    yield lambda v: pd.Series(pd.array(v)).astype("category")
    yield lambda v: pd.DataFrame({"a": pd.array(v)})
    yield lambda v: pl.DataFrame({"a": v})
    yield lambda v: pa.table({"a": v})
    if family in ("small", "large", "fractions"):
        yield from DECIMALS
        yield lambda v: DECIMALS[0](v).to_pylist()
        yield lambda v: pl.Series(DECIMALS[0](v))
    if family in ("small", "large"):
        yield lambda v: pl.Series(v, dtype=pl.Int128)
    if family == "text":
        yield lambda v: pl.Series(v, dtype=pl.Categorical)
        yield lambda v: pl.Series(v, dtype=pl.Enum(FAMILIES["text"]))
    if family == "uuids":
        yield lambda v: list(map(uuid.UUID, v))


def tally(cm):
    parts = cm.by_slice() if cm._view.sliced else {}
    by_slice = {str(name): part.cells() for name, part in parts.items()}
    return cm.cells(), cm._view.n_groups, by_slice


def check(family, columns, varied, expected, **options):
    """The keys of `columns` other than the first two are the names of options."""
    extras, found = list(columns)[2:], {}
    for container, name in files(family, columns, varied):
        cm = ConfusionMatrix.from_files(name, **{key: key for key in extras}, **options)
        found[container] = tally(cm)
    has_nulls = any(None in values for values in columns.values())
    for number, convert in enumerate(in_memory(family, has_nulls)):
        given = {key: convert(v) if key in varied else v for key, v in columns.items()}
        cm = ConfusionMatrix(given.pop("label"), given.pop("pred"), **given, **options)
        found[f"in memory {number}"] = tally(cm)
    assert [container for container in found if found[container] != expected] == []


@pytest.fixture(params=[1, 2])
def draw(request):
    generator = random.Random(request.param)
    return lambda values: generator.choices(values, k=N_ROWS)


def count(*columns):
    return Counter(zip(*columns, strict=True))


@pytest.mark.parametrize("family", FAMILIES)
def test_labels(draw, family):
    truth, pred = draw(FAMILIES[family]), draw(FAMILIES[family])
    expected = count(truth, pred), None, {}
    check(family, {"label": truth, "pred": pred}, ["pred"], expected)


@pytest.mark.parametrize("family", ["small", "large", "text"])
def test_missing_labels(draw, family):
    truth, pred = draw(FAMILIES[family]), draw([*FAMILIES[family], None])
    expected = count(truth, pred), None, {}
    check(family, {"label": truth, "pred": pred}, ["pred"], expected, missing="wrong")


KEYS = FAMILIES | {
    "uuids": UUIDS[:4],
    "dates": [str(datetime.date(2024, 2, day)) for day in (1, 28, 29)],
    "fractions": [0.25, -0.5, 12.125],
}


@pytest.mark.parametrize("family", KEYS)
def test_groups_and_slices(draw, family):
    truth, pred, keys = draw([0, 1]), draw([0, 1]), draw(KEYS[family])
    by_slice = {}
    for (key, *cell), n in count(keys, truth, pred).items():
        by_slice.setdefault(str(key), {})[tuple(cell)] = n
    columns = {"label": truth, "pred": pred, "groups": keys, "slices": keys}
    check(family, columns, ["groups", "slices"], (count(truth, pred), len(set(keys)), by_slice))


@pytest.mark.parametrize(
    ("family", "ids"),
    [
        ("small", list(range(N_ROWS))),
        ("large", [2**53 + i for i in range(N_ROWS)]),
        ("text", [f"문서 {i}.txt" for i in range(N_ROWS)]),
        ("uuids", UUIDS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ids(draw, family, ids):
    truth, pred = draw([0, 1, 2]), draw([0, 1, 2])
    key = table("key.csv", ["id", "label"], reversed(list(zip(ids, truth, strict=True))))
    for container, name in files(family, {"id": ids, "pred": pred}, ["id"]):
        cells = ConfusionMatrix.from_files(name, true_file=key).cells()
        assert cells == count(truth, pred), container


def test_weights(draw):
    truth, pred, weights = draw([0, 1]), draw([0, 1]), draw([0.0, 0.125, 1.0, 2.5, 100.0])
    expected = Counter()
    for (weight, *cell), n in count(weights, truth, pred).items():
        expected[tuple(cell)] += weight * n
    columns = {"label": truth, "pred": pred, "sample_weight": weights}
    check("fractions", columns, ["sample_weight"], (expected, None, {}))


@pytest.mark.parametrize("nulls", [[], [None]], ids=["whole", "with nulls"])
def test_one_score_and_a_threshold(draw, nulls):
    # As a float32, 0.7 is less than it is as a float64.
    truth, scores = draw([0, 1]), draw([0.0, 0.1, 0.7, 0.9, 1.0, *nulls])
    expected = count(truth, [s if s is None else int(s >= 0.7) for s in scores]), None, {}
    columns = {"label": truth, "pred": scores}
    check("fractions", columns, ["pred"], expected, threshold=0.7, missing="wrong")


def test_a_score_for_each_class(draw):
    truth = draw([0, 1, 2])
    scores = [list(row) for row in zip(*(draw([0.0, 0.1, 0.7, -2.5]) for _ in "abc"), strict=True)]
    expected = count(truth, np.argmax(scores, axis=1).tolist()), None, {}
    check("lists", {"label": truth, "pred": scores}, ["pred"], expected)
