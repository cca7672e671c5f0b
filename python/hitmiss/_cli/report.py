"""`hitmiss report`."""

from typing import Any

import click

import hitmiss as hm
from hitmiss._cli import gates, options
from hitmiss._cli.console import enforce, say_columns, show


@click.command(short_help="Score the predictions in a file.")
@click.argument("file")
@click.option("--true", metavar="COL", help="Column of true labels.")
@click.option("--pred", metavar="COL", help="Column of predictions.")
@options.format_option
@options.metric_option("Add a metric, such as f2_macro, and show it first. Repeatable.")
@options.scoring_options
@options.resampling_options
@gates.fail_under_option("Exit with 1 if this score is below X. Repeatable.")
@gates.min_rows_option
@options.counting_options
def report(
    file: str,
    metrics: tuple[str, ...],
    output_format: str,
    fail_under: gates.Limits,
    min_rows: int | None,
    **flags: Any,
) -> None:
    """Score the predictions in FILE, a CSV or TSV with a header.

    \b
    Examples:
      hitmiss report results.csv --true label --pred prediction
      hitmiss report tags.tsv --true gold --pred tag --exclude O --slices language
      hitmiss report results.csv --metric f2_macro --format json
      hitmiss report results.csv --fail-under f1_macro=0.8 --min-rows 1000
    """
    counting, reporting = options.split_keywords(flags)
    cm = hm.ConfusionMatrix.from_files(file, **counting)
    say_columns(cm._columns)
    result = cm.report(metrics=[*metrics, *fail_under], **reporting)
    show(result, output_format)
    scores = result.to_dict()["scores"] if fail_under else {}
    enforce([*gates.too_few_rows(min_rows, cm.n_rows), *gates.under(fail_under, scores)])
