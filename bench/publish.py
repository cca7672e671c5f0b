"""Makes the manual's tables, the README's chart and the full tables from the saved results."""

import re
from pathlib import Path

from bench import chart, coverage, markdown, results
from bench.grid.tables import manual_tables as grid_tables
from bench.results import Results
from bench.rows import Race

ROOT = Path(__file__).resolve().parents[1]
#: The manual has a column for each of these that was measured. The chart is of the first such.
BACKENDS = {"avx2": "AVX2", "avx512": "AVX-512", "neon": "NEON"}

#: The manual's rows: a topic and a benchmark, and the caption of its bar if the chart has one.
HEADLINES: dict[tuple[str, str], str | None] = {
    ("counting", "test_integers[int64-10]"): "Count int64 labels",
    ("counting", "test_masks"): "Count image masks",
    ("awkward", "test_weights[20]"): None,
    ("training", "test_logits[False]"): None,
    ("resampling", "test_paired"): "Paired bootstrap test",
    ("slices", "test_columns"): "Search for slices",
    ("masks", "test_camvid[large]"): None,
    ("files", "test_csv"): "Score a CSV file",
    ("files", "test_join"): "Join two CSV files by id",
    ("probabilities", "test_auc[float32-7]"): "Exact AUC",
    ("items", "test_multilabel"): "Multilabel F1",
    ("items", "test_entities"): "Entity F1",
    ("values", "test_mean_and_interval[float64]"): "Mean and interval",
    ("text", "test_logistic_fit"): "Fit a logistic baseline",
}


def races(measured: Results) -> dict[tuple[str, str], Race]:
    return {
        (topic, name): row
        for topic, tests in measured.items()
        for name, test in tests.items()
        for row in test.rows
        if isinstance(row, Race)
    }


def table(keys: list[tuple[str, str]], runs: dict[str, dict[tuple[str, str], Race]]) -> str:
    """For each back end, hitmiss's time and its ratio to the peer."""
    rows = []
    for key in keys:
        found = {title: run[key] for title, run in runs.items() if key in run}
        cells = {title: markdown.against_rival(race) for title, race in found.items()}
        rows.append({"Workload": next(iter(found.values())).workload, **cells})
    return markdown.grid(rows) if rows else "None was."


def speed_tables(measured: dict[str, Results]) -> dict[str, str]:
    runs = {title: races(measured[name]) for name, title in BACKENDS.items() if name in measured}
    lost = [key for run in runs.values() for key, race in run.items() if race.lost]
    fastest = {
        title: {key: race.against_fastest() for key, race in run.items()}
        for title, run in runs.items()
    }
    return {
        "headlines": table(list(HEADLINES), runs),
        "losses": table(list(dict.fromkeys(lost)), fastest),
    }


def filled(page: Path, tables: dict[str, str]) -> str:
    """The page, with what stands between each pair of marks made anew."""
    marked = re.compile(r"(<!-- bench: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda m: f"{m[1]}{tables[m[2]]}\n{m[3]}", page.read_text(encoding="utf-8"))


def bars(measured: dict[str, Results]) -> list[chart.Bar]:
    run = next(races(measured[name]) for name in BACKENDS if name in measured)
    return [
        chart.Bar(caption, run[key].ratio, run[key].rival)
        for key, caption in HEADLINES.items()
        if caption
    ]


def load() -> dict[str, Results]:
    return {name: topics for name in [*BACKENDS, "portable"] if (topics := results.load(name))}


def pages(measured: dict[str, Results]) -> dict[Path, str]:
    rates = coverage.load()
    manual = {
        "performance": speed_tables(measured) | grid_tables(),
        "statistics": coverage.manual_tables(rates),
    }
    paths = {ROOT / f"docs/{name}.md": tables for name, tables in manual.items()}
    made = {path: filled(path, tables) for path, tables in paths.items()}
    made[results.FOLDER / "coverage.md"] = coverage.full_tables(rates)
    for backend, topics in measured.items():
        title = f"# Results with the {backend} back end\n\nMade from `{backend}.json`.\n"
        sections = [markdown.section(topic, tests.values()) for topic, tests in topics.items()]
        made[results.FOLDER / f"{backend}.md"] = "\n".join([title, *sections])
    return made


def main() -> None:
    measured = load()
    for path, text in pages(measured).items():
        path.write_text(text, encoding="utf-8")
    chart.save(bars(measured), ROOT / "docs/speed.svg")


if __name__ == "__main__":
    main()
