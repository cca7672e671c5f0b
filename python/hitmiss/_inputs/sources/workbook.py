"""Turns a workbook's sheet into CSV, so that one reader finds titles and headers."""

import csv
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from hitmiss._base.extras import require
from hitmiss._errors import InputError, option

_MOST_BYTES = 2 << 30
#: calamine keeps every cell of the rectangle that the sheet spans, in 32 bytes each.
_MOST_CELLS = _MOST_BYTES // 32

_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})([0-9]{1,18})["'][^<>/]*>""")
_ERROR = re.compile(
    rb"""(<(?:\w+:)?c\s[^<>]*?\bt=["']e["'][^<>/]*>)(?:(?!</(?:\w+:)?c>).)*?<(?:\w+:)?v>([^<]*)""",
    re.DOTALL,
)
#: The tags of a cell and of its formula, and the rest of the cell.
_FORMULA = re.compile(
    rb"(<(?:\w+:)?c(?:\s[^<>/]*)?>)\s*(<(?:\w+:)?f\b[^<>]*>)(.*?)</(?:\w+:)?c>", re.DOTALL
)
_IS_TEXT = re.compile(rb"""\bt=["'](?:str|inlineStr)["']""")
_VALUE = re.compile(rb"<(?:\w+:)?v(?:\s[^<>/]*)?>[^<]")
_TEXT_VALUE = re.compile(rb"<(?:\w+:)?(?:v|is)\b")
_MERGED = re.compile(
    rb"""<(?:\w+:)?mergeCell\s[^<>]*?\bref=["']([A-Z]{1,3})([0-9]{1,9}):([A-Z]{1,3})([0-9]{1,9})"""
)
#: The last column that an array formula fills.
_SPREAD = re.compile(rb"""\bref=["'][A-Z]+[0-9]+:([A-Z]{1,3})[0-9]""")


def sheet_as_csv(path: str, name: str | None) -> tuple[bytes, list[tuple[int, str]]]:
    """One line for each row of the sheet of this name, or else of the only one with data.

    With it come the columns in which a formula was never computed, each with one such cell.
    """
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is a zip archive but no .xlsx workbook", "unpack it first")
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise InputError("the workbook is past the limit of 2 GB unpacked", "save it as CSV")
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        title, member = _chosen_sheet(archive, book, name)
        # A library that cannot compute formulas saves 0 for each, and asks for this.
        stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
        errors, uncomputed, merged = _survey(archive, member, stale)
    calamine = require("python_calamine", "excel")
    with open(path, "rb") as file:
        sheet = calamine.load_workbook(file).get_sheet_by_name(title, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False)
    for row, column, text in errors:
        rows[row][column] = text
    _fill_merged(rows, merged)
    lines = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    csv.writer(lines).writerows(rows)
    lines.seek(0)
    return lines.buffer.read(), list(uncomputed.items())


def _chosen_sheet(
    archive: zipfile.ZipFile, book: ElementTree.Element, name: str | None
) -> tuple[str, str]:
    """Its title, and the member of the archive that holds it."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {
        link.get("Id"): link.attrib["Target"]
        for link in links
        if link.attrib["Type"].endswith("/worksheet")
    }
    members, visible = {}, []
    for sheet in book.iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if link in targets:
            members[sheet.attrib["name"]] = posixpath.join("/xl", targets[link]).lstrip("/")
            visible += [sheet.attrib["name"]] * (sheet.get("state", "visible") == "visible")
    if name in members:
        return name, members[name]
    filled = [
        own for own in visible if any(map(_TEXT_VALUE.search, _whole_rows(archive, members[own])))
    ]
    if name is not None or len(filled) > 1:
        fault = "several sheets hold data" if name is None else f"no sheet is called {name!r}"
        listed = ", ".join(map(repr, filled or members))
        raise InputError(fault, f"give {option('sheet')} one of {listed}")
    if not visible:
        raise InputError("the workbook has no visible sheet of cells", "save the table as CSV")
    return (title := (filled or visible)[0]), members[title]


def _survey(
    archive: zipfile.ZipFile, member: str, stale: bool
) -> tuple[list[tuple[int, int, str]], dict[int, str], list[tuple[range, range]]]:
    """Checks the sheet's extent, and finds the cells that calamine does not read as they are.

    Those are errors like #N/A, the first uncomputed formula of each column, and the rows and
    columns of merged cells.
    """
    errors, merged, height, width = [], [], 0, 0
    uncomputed: dict[int, str] = {}
    for xml in _whole_rows(archive, member):
        uncomputed = _uncomputed(xml, stale) | uncomputed
        for left, top, right, bottom in _MERGED.findall(xml) if b"mergeCell" in xml else ():
            columns = range(_column_number(left) - 1, _column_number(right))
            merged.append((range(int(top) - 1, int(bottom)), columns))
        if cells := _FILLED.findall(xml):
            letters, numbers = zip(*cells, strict=True)
            height = max(height, *map(int, set(numbers)))
            width = max(width, *map(_column_number, set(letters)))
        if height * width > _MOST_CELLS:
            raise InputError(
                f"the sheet spans {height:,} rows and {width:,} columns, past the limit of 2 GB "
                "unpacked",
                "clear any stray cells, or save it as CSV",
            )
        for tag, value in _ERROR.findall(xml) if b'"e"' in xml or b"'e'" in xml else ():
            text = value.decode()
            if (place := _FILLED.match(tag)) is None:
                raise InputError(f"a cell holds the error {text!r}", "mend it, or save as CSV")
            errors.append((int(place[2]) - 1, _column_number(place[1]) - 1, text))
    return errors, uncomputed, merged


def _fill_merged(rows: list[list[Any]], merged: list[tuple[range, range]]) -> None:
    """Give each merged cell its value, unless it is a title above the table."""
    is_wide = (sum(cell != "" for cell in row) > 1 for row in rows)
    header = next((at for at, wide in enumerate(is_wide) if wide), len(rows))
    for down, across in merged:
        if header <= down.start < len(rows) and across.start < len(first := rows[down.start]):
            for row in rows[down.start : down.stop]:
                cells = slice(across.start, across.stop)
                row[cells] = [first[across.start]] * len(row[cells])


def _uncomputed(xml: bytes, stale: bool) -> dict[int, str]:
    found: dict[int, str] = {}
    for tag, formula, rest in _FORMULA.findall(xml) if b"<f" in xml or b":f" in xml else ():
        # A formula may have computed empty text.
        if not stale and (_TEXT_VALUE if _IS_TEXT.search(tag) else _VALUE).search(rest):
            continue
        if (place := _FILLED.match(tag)) is None:
            raise InputError("a formula was never computed", "save the values as CSV")
        spread = _SPREAD.search(formula) if b"array" in formula else None
        last = _column_number(spread[1] if spread else place[1])
        for column in range(_column_number(place[1]) - 1, last):
            found.setdefault(column, (place[1] + place[2]).decode())
    return found


def _whole_rows(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    held: list[bytes] = []
    with archive.open(member) as file:
        while block := file.read(1 << 20):
            before, end, after = block.rpartition(b"row>")
            if end:
                yield b"".join([*held, before, end])
                held.clear()
            held.append(after)
    yield b"".join(held)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
