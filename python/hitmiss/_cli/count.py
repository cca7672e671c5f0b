"""`hitmiss count`."""

from typing import Any

import click

from hitmiss._cli import inputs, options
from hitmiss._cli.console import say
from hitmiss._cli.repeats import Command


@click.command(cls=Command, short_help="Save the tally of some files, to report on later.")
@options.paths_argument("PATH...")
@options.save_option("tally")
@options.true_option
@options.preds_option("Column of predictions. Give it twice or more to save a comparison.")
@options.reading_options
@options.counting_options
def count(paths: tuple[str, ...], output: str, **flags: Any) -> None:
    """Count the rows in each PATH and save the tally, which report and compare read and add up.

    A PATH is a file, a folder, a quoted glob, a saved tally, or - for standard input.

    \b
    Examples:
      hitmiss count monday.csv -o monday.hm
      hitmiss count 'logs/*.jsonl.gz' --slices language -o week.hm
      hitmiss count results.parquet --pred new --pred old -o both.hm
      hitmiss count monday.hm tuesday.hm -o total.hm
    """
    counting, _ = options.split_keywords(flags)
    inputs.guard_output(output, paths, counting)
    tally = inputs.add_up(paths, counting)
    tally.save(output)
    say(f"saved {tally.n_rows:,} rows to {output!r}")
