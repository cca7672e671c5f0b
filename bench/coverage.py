"""The latest error rates that `bench.calibration` measured, kept as JSON, and their tables."""

import json
from statistics import median

from bench import markdown
from bench.results import FOLDER

PATH = FOLDER / "coverage.json"
GRID = "The grid"

#: A table's cells by their headers. The first two name the population and the metric.
Row = dict[str, str]
Rates = dict[str, list[Row]]

#: The manual's rows, as the task, the population and the metric.
INTERVALS = [
    ("Labels", "3 classes, z = 0, accuracy 0.8, 200 rows", "accuracy"),
    ("Labels", "100 classes, z = 1, accuracy 0.7, 2,000 rows", "f1_macro"),
    ("Labels", "TACRED, 2,000 rows", "f1_macro"),
    ("Labels", "Fake News, 100 groups", "f1_macro"),
    ("Probabilities", "300 positives of 1,000, AUC 0.85", "roc_auc"),
    ("Probabilities", "10 positives of 200, AUC 0.9", "average_precision"),
    ("Multilabel", "ECG diagnoses, 827 rows", "f1_macro"),
    ("Spans", "WNUT entities, 1,287 sentences", "f1_micro"),
    ("Values", "0 or 1, mean 0.7, 1,000 rows", "mean"),
]
TESTS = [
    ("Labels", "30 equal groups", "f1_macro"),
    ("Probabilities", "300 positives of 1,000, AUC 0.85", "roc_auc"),
    ("Spans", "WNUT entities, 1,287 sentences", "f1_micro"),
    ("Values", "0 or 1, about 4 differences in 500 rows", "mean"),
]
#: The manual lists every row that is past these.
LEAST_COVERAGE, MOST_FALSE_POSITIVES = 0.93, 0.06


def load() -> Rates:
    return json.loads(PATH.read_text(encoding="utf-8")) if PATH.exists() else {}


def update(title: str, rows: list[Row], *, is_whole: bool) -> None:
    """Replaces the rows that were measured again, or the whole table."""
    rates = load()
    kept = [] if is_whole else rates.get(title, [])
    rates[title] = list({_key(row): row for row in kept + rows}.values())
    one_row_a_line = json.dumps(rates, ensure_ascii=False).replace('{"', '\n{"').lstrip()
    PATH.write_text(one_row_a_line + "\n", encoding="utf-8")


def full_tables(rates: Rates) -> str:
    head = (
        "# Coverage, false positives and power\n\nMade from `coverage.json`. "
        "[The manual](../../docs/statistics.md#how-often-they-are-right) gives the method. "
        "A verdict allows two standard errors.\n"
    )
    return "\n".join([head, *(f"## {t}\n\n{markdown.grid(rows)}\n" for t, rows in rates.items())])


def manual_tables(rates: Rates) -> dict[str, str]:
    covered, rejected = (
        {_key(row): row for title, rows in rates.items() if title.startswith(kind) for row in rows}
        for kind in ("Coverage", "False positives")
    )
    intervals = {"auto": "Coverage", "Width": "Width", "percentile": "Percentile"}
    tests = {"default": "False positives", "percentile bootstrap": "Percentile"}
    shortfalls = [
        _shown(key, row, {"auto": "Coverage"})
        for key, row in covered.items()
        if float(row["auto"]) < LEAST_COVERAGE
    ] + [
        _shown(key, row, {"default": "False positives"})
        for key, row in rejected.items()
        if float(row["default"]) > MOST_FALSE_POSITIVES
    ]
    return {
        "coverage": _picked(covered, INTERVALS, intervals),
        "false_positives": _picked(rejected, TESTS, tests),
        "shortfalls": markdown.grid(shortfalls) if shortfalls else "There were none.",
        "grid": _grid_summary(rates[GRID]),
    }


def _grid_summary(cells: list[Row]) -> str:
    """For each rate, its median and its worst cell."""
    rows = []
    for rate, worst in (("Coverage", min), ("False positives", max), ("At the margin", max)):
        measured = [(float(cell[rate]), _key(cell)) for cell in cells if cell[rate]]
        value, (population, metric) = worst(measured)
        rows.append(
            {
                "Rate": rate,
                "Cells": f"{len(measured):,}",
                "Median": f"{median(value for value, _ in measured):.3f}",
                "Worst": f"{value:.3f}",
                "In": f"{population}; `{metric}`",
            }
        )
    return markdown.grid(rows)


def _key(row: Row) -> tuple[str, str]:
    population, metric, *_ = row.values()
    return population, metric.strip("`")


def _shown(key: tuple[str, str], row: Row, headers: Row) -> Row:
    cells = {header: row.get(name, "") for name, header in headers.items()}
    return {"Population": key[0], "Metric": f"`{key[1]}`", **cells}


def _picked(
    rows: dict[tuple[str, str], Row], wanted: list[tuple[str, str, str]], headers: Row
) -> str:
    return markdown.grid(
        [
            {"Task": task} | _shown((name, metric), rows[name, metric], headers)
            for task, name, metric in wanted
        ]
    )
