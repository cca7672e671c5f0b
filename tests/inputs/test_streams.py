"""Compressed streams, the names of encodings, and files that change while they are read."""

import gzip
import os

import pandas as pd
import pytest

import hitmiss as hm
from hitmiss._inputs.sources.shard import Shard

read = hm.ConfusionMatrix.from_files

TEXT = b"label,pred\na,a\nb,a\n"


@pytest.mark.parametrize("zeros", [1, 512, 100_000])
def test_zeros_after_gzip_are_padding(tmp_path, zeros):
    path, padded = tmp_path / "a.csv.gz", gzip.compress(TEXT) + bytes(zeros)
    path.write_bytes(padded)
    assert read(path).n_rows == 2
    path.write_bytes(padded + gzip.compress(b"c,c\n") + bytes(zeros))
    assert read(path).n_rows == 3
    for garbage in (b"x", b"more than a header of garbage"):
        path.write_bytes(padded + garbage)
        with pytest.raises(hm.InputError, match="gzip data is"):
            read(path)


def test_zstd_with_the_longest_window(tmp_path):
    # A frame that declares a window of 2**31 bytes, and its only block, which is stored raw.
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])
    block = (len(TEXT) << 3 | 1).to_bytes(3, "little") + TEXT
    (tmp_path / "a.csv.zst").write_bytes(frame + block)
    assert read(tmp_path / "a.csv.zst").score("accuracy") == 0.5


@pytest.mark.parametrize(
    ("label", "codec", "names"),
    [
        ("é", "utf-8", "u8 cp65001 utf-8-sig utf8sig ascii us_ascii"),
        ("é", "utf-16-be", "utf_16_be utf16be utf-16 U16"),
        ("€", "cp1252", "latin latin_1 L1 windows-1252 1252 x-cp1252 ANSI_X3.4-1968"),
        ("€", "iso8859-15", "latin9 latin-9 l9"),
        ("ș", "iso8859-16", "iso-8859-16 latin10"),
        ("猫", "cp932", "cp932 shiftjis ms_kanji x-sjis windows-31j"),
        ("猫", "euc_jp", "eucjp ujis"),
        ("猫", "iso2022_jp", "iso2022jp csiso2022jp"),
        ("개", "cp949", "cp949 ms-949 uhc euckr windows-949"),
        ("猫", "gbk", "cp936 ms936 euc_cn gb18030"),
        ("貓", "big5", "cp950 ms950 big5hkscs"),
        ("ก", "cp874", "cp874 tis-620 windows-874"),
        ("é", "mac-roman", "macroman macintosh"),
        ("ж", "mac-cyrillic", "maccyrillic x-mac-cyrillic"),
    ],
)
def test_names_of_encodings(tmp_path, label, codec, names):
    (tmp_path / "a.csv").write_bytes(f"label,pred\n{label},{label}\n".encode(codec))
    for name in names.split():
        assert read(tmp_path / "a.csv", encoding=name).cells() == {(label, label): 1}, name


def cut(path):
    os.truncate(path, path.stat().st_size // 2 // 4 * 4 + 3)


def rewrite(path):
    before = path.stat()
    path.write_bytes(path.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))


def replace(path):
    before, other = path.stat(), path.with_suffix(".new")
    other.write_bytes(path.read_bytes())
    os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    other.replace(path)


@pytest.mark.skipif(os.name != "posix", reason="elsewhere an open file cannot be replaced")
@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("change", [cut, rewrite, replace])
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "parquet", "feather", "xlsx"])
def test_a_file_that_changes_is_an_error(tmp_path, monkeypatch, suffix, change, joined):
    path, frame = tmp_path / f"a.{suffix}", pd.DataFrame({"label": [0, 1] * 50, "pred": 1})
    frame.to_csv(tmp_path / "truth.csv", index=False)
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        writer = suffix.removesuffix(".gz").replace("xlsx", "excel")
        getattr(frame, f"to_{writer}")(path, **({} if suffix == "feather" else {"index": False}))
    truth = {"true_file": tmp_path / "truth.csv"} if joined else {}
    assert read(path, **truth).n_rows == 100
    tell_format = Shard.binary_format

    def change_once_open(shard, found):
        if shard.path == str(path):
            change(path)
        return tell_format(shard, found)

    monkeypatch.setattr(Shard, "binary_format", change_once_open)
    with pytest.raises(hm.InputError, match="changed while it was read"):
        read(path, **truth)
