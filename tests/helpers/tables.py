"""Writes tables with other libraries, and runs the command on them in the working folder."""

import csv
import gzip
import io
import json
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from commands import as_json, run

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx", "csv.gz", "jsonl.zst"]


def put(name, content):
    """Write text as UTF-8 or bytes as they are, and return the file's name."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def table(name, header, rows):
    """Write rows in the format that the name's extension says."""
    return put(name, encoded(Path(name).name.split(".")[1:], header, rows))


def encoded(extensions, header, rows):
    *inner, kind = extensions
    if kind == "gz":
        return gzip.compress(encoded(inner, header, rows), 1)
    if kind == "zst":
        return pa.compress(encoded(inner, header, rows), "zstd", asbytes=True)
    if kind in ("csv", "tsv"):
        text = io.StringIO()
        csv.writer(text, delimiter="," if kind == "csv" else "\t").writerows([header, *rows])
        return text.getvalue().encode()
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if kind == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if kind == "json":
        return json.dumps(records, indent=1).encode()
    content = io.BytesIO()
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [header, *rows]:
            book.active.append(row)
        book.save(content)
    else:
        write = pa.parquet.write_table if kind == "parquet" else pa.feather.write_feather
        write(pa.Table.from_pylist(records), content)
    return content.getvalue()


def report(*arguments):
    return as_json("report", *arguments, "--no-intervals")


def cells(*arguments):
    """The non-zero cells that `hitmiss report` finds."""
    content = report(*arguments)
    labels = content["labels"]
    return Counter(
        {
            (true, pred): n
            for true, row in zip(labels, content["counts"], strict=True)
            for pred, n in zip(labels, row, strict=True)
            if n
        }
    )


def accuracies(*arguments):
    """Each system's accuracy, as `hitmiss compare` finds it."""
    systems = as_json("compare", *arguments, "--n-resamples", 200)["systems"]
    return {system["name"]: system["scores"]["accuracy"]["estimate"] for system in systems}


def refusal(*arguments):
    """The message of a command that must exit with 2 and print no result."""
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, ""), result.stderr
    return result.stderr.splitlines()[-1]
