"""`hitmiss report`."""

from typing import Any

import click

import hitmiss as hm
from hitmiss._cli.console import say, show
from hitmiss._cli.options import counting_options, format_option, scoring_options, split_keywords


@click.command(short_help="Score the predictions in a file.")
@click.argument("file")
@click.option("--true", metavar="COL", help="Column of true labels.")
@click.option("--pred", metavar="COL", help="Column of predictions.")
@format_option
@scoring_options
@counting_options
def report(file: str, metrics: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Score the predictions in FILE, a CSV or TSV with a header.

    \b
    Examples:
      hitmiss report results.csv --true label --pred prediction
      hitmiss report tags.tsv --true gold --pred tag --exclude O --slices language
      hitmiss report results.csv --metric f2_macro --format json
    """
    counting, scoring = split_keywords(flags)
    cm = hm.ConfusionMatrix.from_files(file, **counting)
    columns = ", ".join(f"{role} {name!r}" for role, name in cm._columns.items())
    say(f"columns: {columns}")
    show(cm.report(metrics=list(metrics) or None, **scoring), output_format)
