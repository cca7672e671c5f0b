"""A comparison as a paper's table: a row for each system and a column for each metric."""

from hitmiss._render.blocks import Cell, Entry, Table
from hitmiss._render.spelling import named
from hitmiss._report.standings import Design, Field, Standings, best_first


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
    best = best_first(design, whole.systems, metric)[0]
    reference = best if design.baseline is None else design.baseline
    apart = {
        test.b if test.a == reference else test.a
        for test in whole.tests
        if test.metric == metric and test.significant and reference in (test.a, test.b)
    }
    top = whole.systems[best][metric].estimate
    return {
        name: Entry(scores[metric], scores[metric].estimate == top, name in apart)
        for name, scores in whole.systems.items()
    }
