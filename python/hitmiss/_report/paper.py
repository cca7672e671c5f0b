"""What a report keeps for a paper: a table of its systems, and what the captions must say."""

from collections.abc import Sequence

from hitmiss._inputs.options import Reading
from hitmiss._render.blocks import Cell, Entry, Table
from hitmiss._render.spelling import named
from hitmiss._report.conditions import conditions
from hitmiss._report.exhibits import Paper
from hitmiss._report.layout import rows_in_groups
from hitmiss._report.options import Options
from hitmiss._report.standings import Design, Field, Standings, best_first
from hitmiss._stats.rows import Rows


def system_paper(
    task: str, rows: Rows, reading: Reading, options: Options, leading: Sequence[str]
) -> Paper:
    told = conditions(task, rows, options.scoring, reading, options.plan)
    positive = options.scoring.positive(rows.view)
    return Paper(rows_in_groups(rows), told, options.plan.confidence, leading, positive)


def comparison_paper(
    task: str,
    field: Field,
    reading: Reading,
    design: Design,
    whole: Standings,
    legends: tuple[str, str],
) -> Paper:
    return Paper(
        "their own test sets" if field.shared is None else rows_in_groups(field.counted),
        conditions(task, field.counted, design.scoring, reading, design.plan),
        design.plan.confidence,
        positive=design.scoring.positive(next(iter(field.systems.values())).view),
        systems=paper_table(design, whole, uneven_sizes(field, whole)),
        baseline=design.baseline,
        legends=legends,
    )


def paper_table(design: Design, whole: Standings, sizes: dict[str, int]) -> Table:
    """`sizes` holds each system's rows, or nothing if those need no column."""
    columns = [_entries(design, whole, metric) for metric in design.names]
    rows: list[list[Cell]] = [
        [named(name), *(column[name] for column in columns), *([sizes[name]] if sizes else [])]
        for name in whole.systems
    ]
    return Table(("system", *design.names, *["rows"] * bool(sizes)), rows, sortable=True)


def uneven_sizes(field: Field, whole: Standings) -> dict[str, int]:
    """Each system's rows, unless all were scored on the same ones."""
    sizes = {name: rows.n_rows for name, rows in field.systems.items()}
    return sizes if field.shared is None or set(sizes.values()) != {whole.n_rows} else {}


def _entries(design: Design, whole: Standings, metric: str) -> dict[str, Entry]:
    best = best_first(design, whole.systems, metric, whole.leads)[0]
    reference = best if design.baseline is None else design.baseline
    apart = {
        test.b if test.a == reference else test.a
        for test in whole.tests_in(metric)
        if test.significant and reference in (test.a, test.b)
    }
    top = whole.systems[best][metric].estimate
    return {
        name: Entry(scores[metric], scores[metric].estimate == top, name in apart)
        for name, scores in whole.systems.items()
    }
