"""The flags that choose a report's format, and which of its tables to write."""

import os
from typing import Any, NamedTuple, Self

import click

from hitmiss._cli.tasks import renamings
from hitmiss._report.choices import TABLES, Choices

FORMATS = ("text", "json", "markdown", "latex", "html", "csv")

_SUFFIXES = {"md": "markdown", "tex": "latex", "htm": "html"}
_TAKEN_BY = {
    "tables": ("latex", "markdown", "csv"),
    "names": ("latex", "markdown"),
    "caption": ("latex",),
    "label": ("latex",),
}


OPTIONS = (
    click.option(
        "--table",
        "tables",
        type=click.Choice(TABLES),
        multiple=True,
        help="The table to write as CSV. For LaTeX or Markdown, repeat it for several.",
    ),
    click.option(
        "--names",
        multiple=True,
        metavar="OLD=NEW",
        callback=renamings,
        help="Rename a metric or a system in LaTeX or Markdown. Repeatable.",
    ),
    click.option("--caption", metavar="TEXT", help="LaTeX that opens the table's caption."),
    click.option("--label", metavar="KEY", help="The LaTeX table's label, such as tab:results."),
)


class Export(NamedTuple):
    """Where a report goes, in which format, and what it is to hold."""

    path: str | None
    form: str
    digits: int | None
    percent: bool
    choices: Choices

    @classmethod
    def take(cls, flags: dict[str, Any]) -> Self:
        """Remove these from a command's flags. One that the format has no use for is refused."""
        path, form = flags.pop("output"), flags.pop("output_format")
        suffix = os.path.splitext(path or "")[1][1:].lower()
        form = form or _SUFFIXES.get(suffix, suffix if suffix in FORMATS else "text")
        given = {name: flags.pop(name) for name in _TAKEN_BY}
        given["tables"] = given["tables"] or None
        for name, forms in _TAKEN_BY.items():
            if given[name] is not None and form not in forms:
                flag = "--table" if name == "tables" else f"--{name}"
                remedy = f"give --format {' or '.join(forms)}, or leave it out"
                raise click.UsageError(f"{flag} does not apply to {form}; {remedy}")
        if form == "csv" and len(set(given["tables"] or ())) > 1:
            raise click.UsageError("a CSV file holds one table; give --table once")
        intervals = flags.get("intervals", True) or form not in _TAKEN_BY["names"]
        choices = Choices(**given, intervals=intervals)
        return cls(path, form, flags.pop("digits"), flags.pop("percent"), choices)
