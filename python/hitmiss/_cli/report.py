"""`hitmiss report`."""

from typing import Any

import click

import hitmiss as hm
from hitmiss._cli import examples, exports, gates, inputs, options, plot, tasks
from hitmiss._cli.console import enforce, show
from hitmiss._cli.internals import gated_report
from hitmiss._cli.repeats import Command
from hitmiss._cli.wording import flag


@click.command(cls=Command, short_help="Score one system's predictions.")
@options.paths_argument("PATH...")
@options.true_option
@options.preds_option("Column of predictions.")
@options.reading_options
@options.output_options
@plot.option("Draw the heat map, or the task's own picture,")
@options.plotting_options
@options.metric_option("Add a metric, such as f2_macro, and show it first. Repeatable.")
@examples.flags
@options.scoring_options
@options.reporting_options
@options.resampling_options
@gates.level_options("the system")
@options.counting_options
def report(
    paths: tuple[str, ...], metrics: tuple[str, ...], picture: str | None, **flags: Any
) -> None:
    """Score the predictions in each PATH, taken as shards of one table.

    A PATH is a file, a folder, a quoted glob, a saved tally, or - for standard input. The format,
    delimiter, header and usual column names are found unaided.

    \b
    Examples:
      hitmiss report results.csv --true label --pred prediction
      hitmiss report submission.csv --true-file answers.csv --id image
      hitmiss report 'shards/*.parquet' -o report.json
      cat answers.jsonl | hitmiss report - --true doc.gold --pred resps.0
      hitmiss report tags.tsv --true gold --pred tag --exclude O --slices language
      hitmiss report results.csv --metric f2_macro --format json
      hitmiss report scores.csv --task probabilities --choose-threshold f1
      hitmiss report results.csv --fail-under f1_macro=0.8 --min-rows 1000
    """
    # Refuses a wrong flag before the rows are counted.
    export = exports.Export.take(flags)
    limits, wanted = gates.take_gates(flags), examples.Examples.take(flags, paths)
    counting, reporting = options.split_keywords(flags)
    if isinstance(counting.get("pred"), list):
        raise click.UsageError("report scores one --pred; for several, use `hitmiss compare`")
    drawing = {name: counting.pop(name) for name in tasks.PLOTTING if name in counting}
    if drawing and picture is None:
        fault = f"{flag(next(iter(drawing)))} shapes the picture"
        raise click.UsageError(f"{fault}; add --plot FILE, or leave it out")
    inputs.guard_output(export.path, paths, counting)
    plot.guard(picture, export.path, paths, counting)
    tally = inputs.add_up(paths, counting)
    if isinstance(tally, hm.Comparison):
        raise hm.InputError(f"{paths[0]!r} is a saved comparison; read it with `hitmiss compare`")
    result = gated_report(tally, limits, metrics=metrics, **reporting)
    wanted.add_to_report(result, tally, paths, counting)
    plot.save(picture, plot.of_system(tally, result, drawing, reporting))
    show(result, export)
    enforce(result)
