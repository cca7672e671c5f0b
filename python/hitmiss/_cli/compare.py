"""`hitmiss compare`."""

from typing import Any

import click

import hitmiss as hm
from hitmiss._cli import gates, options
from hitmiss._cli.console import enforce, say_columns, show


@click.command(short_help="Test whether one system's predictions beat another's.")
@click.argument("file")
@click.option("--true", metavar="COL", help="Column of true labels.")
@click.option(
    "--pred",
    multiple=True,
    metavar="COL",
    help="Column of one system's predictions. Give it twice or more.",
)
@options.format_option
@options.metric_option(
    "A metric to compare on (default f1_macro and accuracy); the first ranks. Repeatable."
)
@click.option("--baseline", metavar="NAME", help="Test each system against this one only.")
@click.option(
    "--method",
    type=click.Choice(["bootstrap", "permutation", "mcnemar"]),
    help="The test (default bootstrap); mcnemar is for accuracy alone.",
)
@click.option(
    "--alternative",
    type=click.Choice(["two-sided", "greater", "less"]),
    help="With greater, ask only whether a system scores higher than a later one or the baseline.",
)
@click.option(
    "--correction",
    type=click.Choice(["holm", "none"]),
    help="How p-values allow for the number of tests (default holm).",
)
@click.option("--unpaired", is_flag=True, help="Test as if each system had rows of its own.")
@options.scoring_options
@options.resampling_options
@gates.max_drop_option
@gates.fail_under_option("Exit with 1 if a system but the baseline scores below X. Repeatable.")
@gates.min_rows_option
@options.counting_options
def compare(
    file: str,
    metrics: tuple[str, ...],
    output_format: str,
    max_drop: gates.Limits,
    fail_under: gates.Limits,
    min_rows: int | None,
    **flags: Any,
) -> None:
    """Compare the systems whose predictions are columns of FILE, a CSV or TSV with a header.

    \b
    Examples:
      hitmiss compare results.csv --true label --pred new --pred old
      hitmiss compare results.csv --pred new --pred old --groups document --slices language
      hitmiss compare results.csv --pred new --pred old --baseline old --max-drop f1_macro=0.01
    """
    if len(flags["pred"]) < 2:
        raise click.UsageError("name two columns or more to compare: --pred A --pred B")
    gates.check_max_drop(max_drop, flags["baseline"], flags["alternative"])
    counting, reporting = options.split_keywords(flags)
    comparison = hm.Comparison.from_files(file, **counting)
    say_columns(comparison._columns)
    usual = ("accuracy",) if flags["method"] == "mcnemar" else ("f1_macro", "accuracy")
    result = comparison.report(metrics=[*(metrics or usual), *max_drop, *fail_under], **reporting)
    show(result, output_format)
    content = result.to_dict()
    failures: list[str] = []
    for system in content["systems"]:
        name = system["name"]
        failures += gates.too_few_rows(min_rows, comparison[name].n_rows, name)
        if name != flags["baseline"]:
            failures += gates.under(fail_under, system["scores"], name)
    enforce([*failures, *gates.dropped(max_drop, content, reporting.get("confidence", 0.95))])
