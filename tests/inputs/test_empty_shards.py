"""A shard with no rows is stated and left out, wherever it stands among the others."""

import gzip

import pytest

import hitmiss as hm

read = hm.ConfusionMatrix.from_files

CSV = b"id,label,pred\n%d,a,a\n%d,b,a\n"
LINES = b'{"id": %d, "label": "a", "pred": "a"}\n{"id": %d, "label": "b", "pred": "a"}\n'
CELLS = {("a", "a"): 2, ("b", "a"): 2}
EMPTY = {
    "zero bytes": ("csv", CSV, b""),
    "gzip": ("csv.gz", CSV, gzip.compress(b"")),
    "zstd": ("json.zst", LINES, b"\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00"),
    "list": ("json", LINES, b"[]"),
    "header": ("csv", CSV, b"id,label,pred\n"),
    "line end": ("csv", CSV, b"\n"),
}


@pytest.fixture(params=[0, 1, 2], ids=["first", "middle", "last"])
def place(request):
    return request.param


@pytest.fixture(params=EMPTY.values(), ids=EMPTY)
def folder(request, place, tmp_path):
    suffix, rows, empty = request.param
    parts = [rows % (1, 2), rows % (3, 4)]
    parts.insert(place, empty)
    (tmp_path / "out").mkdir()
    for number, part in enumerate(parts):
        (tmp_path / "out" / f"part-{number}.{suffix}").write_bytes(part)
    return tmp_path / "out"


def cells_and_one_warning(place, count, *args, **options):
    with pytest.warns(hm.HitmissWarning, match=rf"part-{place}\S+ is empty") as caught:
        cells = count(*args, **options).cells()
    assert len(caught) == 1
    return cells


def test_in_one_table(folder, place):
    assert cells_and_one_warning(place, read, folder) == CELLS


def test_in_a_join(folder, place, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("id,label,pred\n4,b,a\n3,a,a\n2,b,a\n1,a,a\n")
    assert cells_and_one_warning(place, read, folder, true_file=other) == CELLS
    assert cells_and_one_warning(place, read, other, true_file=folder) == CELLS


def test_with_dask(folder, place):
    pytest.importorskip("dask")
    from hitmiss.dask import count_files

    assert cells_and_one_warning(place, count_files, folder) == CELLS


@pytest.mark.parametrize("kind", EMPTY)
def test_a_table_needs_some_rows(tmp_path, kind):
    suffix, _, empty = EMPTY[kind]
    for number in range(2):
        (tmp_path / f"part-{number}.{suffix}").write_bytes(empty)
    with pytest.raises(hm.InputError) as caught:
        read(tmp_path)
    assert caught.value.kind == "no_rows"


def test_a_shard_of_broken_rows_is_not_taken_for_empty(tmp_path):
    (tmp_path / "0.csv").write_bytes(CSV % (1, 2))
    (tmp_path / "1.csv").write_text("id,label,pred\n3,a\n")
    with pytest.raises(hm.InputError, match=r"1\.csv"):
        read(tmp_path)
