"""The flags that choose a report's format, and which of its tables to write."""

import os
from typing import Any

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


def _keep(ctx: click.Context, parameter: click.Parameter, typed: Any) -> None:
    value = renamings(ctx, parameter, typed) if parameter.name == "names" else typed
    ctx.meta[f"hitmiss.{parameter.name}"] = None if value == () else value


def _option(name: str, text: str, **settings: Any) -> Any:
    keyword = "tables" if name == "--table" else name.removeprefix("--")
    return click.option(name, keyword, help=text, expose_value=False, callback=_keep, **settings)


OPTIONS = (
    _option(
        "--table",
        "The table to write as CSV. For LaTeX or Markdown, repeat it for several.",
        type=click.Choice(TABLES),
        multiple=True,
    ),
    _option(
        "--names",
        "Rename a metric or a system in LaTeX or Markdown. Repeatable.",
        metavar="OLD=NEW",
        multiple=True,
    ),
    _option("--caption", "LaTeX that opens the table's caption.", metavar="TEXT"),
    _option("--label", "The LaTeX table's label, such as tab:results.", metavar="KEY"),
)


def chosen(output_format: str | None, output: str | None) -> tuple[str, Choices]:
    """The format and what it is to hold. A flag that this format has no use for is refused."""
    ctx, suffix = click.get_current_context(), os.path.splitext(output or "")[1][1:].lower()
    form = output_format or _SUFFIXES.get(suffix, suffix if suffix in FORMATS else "text")
    given = {name: ctx.meta[f"hitmiss.{name}"] for name in _TAKEN_BY}
    flags = {parameter.name: parameter.opts[0] for parameter in ctx.command.params}
    for name, forms in _TAKEN_BY.items():
        if given[name] is not None and form not in forms:
            remedy = f"give --format {' or '.join(forms)}, or leave it out"
            raise click.UsageError(f"{flags[name]} does not apply to {form}; {remedy}")
    tables = given.pop("tables")
    if form == "csv" and len(set(tables or ())) > 1:
        raise click.UsageError("a CSV file holds one table; give --table once")
    intervals = ctx.params.get("intervals", True) or form not in _TAKEN_BY["names"]
    return form, Choices(tables, **given, intervals=intervals)
