"""`hitmiss slices`."""

from typing import Any

import click

from hitmiss._cli import examples, exports, options, plot
from hitmiss._cli.console import show
from hitmiss._cli.errors import listed_sources
from hitmiss._cli.repeats import Command
from hitmiss._cli.systems import split_name
from hitmiss._tasks.finding import Scope, search


@click.command(cls=Command, short_help="Find where a system fails, or where it got worse.")
@options.paths_argument("[NAME=]PATH...")
@options.true_option
@options.preds_option("Column of predictions. With one PATH, give it twice for two systems.")
@click.option(
    "--column",
    "--columns",
    multiple=True,
    metavar="COL",
    help="Search only this, and the true class. Repeatable.",
)
@options.column("--text", "Column whose words are searched.")
@click.option("--depth", default=2, metavar="N", help="1 for single conditions (default 2).")
@click.option("--min-rows", default=20, metavar="N", help="The smallest slice (default 20).")
@click.option("--confidence", default=0.95, metavar="X", help="The search's level (default 0.95).")
@options.reading_options
@options.output_options
@plot.option("Draw the findings")
@examples.flags
@options.pos_label_option
@options.counting_options
def slices(
    paths: tuple[str, ...], column: tuple[str, ...], picture: str | None, **flags: Any
) -> None:
    """Find the rows on which one system fails, or on which the first of two got worse.

    Paths and columns are given as to `hitmiss errors`.

    \b
    Examples:
      hitmiss slices results.csv --text review
      hitmiss slices results.csv --column source --column age --depth 1
      hitmiss slices new.csv old.csv --true-file test.csv --examples 20 -o where.html
    """
    export = exports.Export.take(flags)
    wanted = examples.Examples.take(flags, [])
    scope = Scope(column or None, *map(flags.pop, ("text", "depth", "min_rows", "confidence")))
    counting, reporting = options.split_keywords(flags)
    if "pos_label" in reporting:
        counting["pos_label"] = reporting["pos_label"]
    sources = listed_sources(paths, export.path, counting)
    plot.guard(picture, export.path, [split_name(own)[1] for own in paths], counting)
    counting["progress"] = options.shows_progress()
    with options.strictness():
        found = search(sources, scope, reporting.get("title"), counting, wanted)
    plot.save(picture, found.plot)
    show(found, export)
