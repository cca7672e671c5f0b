"""A comparison's systems, best first, and their training runs.

Reads the facts "metrics", "baseline" and "size"; "marks", which says of each system and
metric whether it is the best and whether it is starred; and "sizes", if those differ.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hitmiss._render.elements import Block, Cell, Entry, Heading, Runs, Score, Sentence, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, named, quoted, with_level
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, score, wording

_MOST_SYSTEMS = 60
_METRICS_PER_TABLE = 3


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    found, facts = document.data["systems"], document.facts
    shown = found[:_MOST_SYSTEMS] if medium == "text" else found
    title = f"Best {len(shown)} of " * (len(shown) < len(found)) + counted(len(found), "system")
    yield Heading(with_level(f"{title} on {facts['size']}, best first", document.level))
    sized = ["rows"] * bool(facts["sizes"])
    if medium == "text":
        for start in range(0, len(facts["metrics"]), _METRICS_PER_TABLE):
            metrics = facts["metrics"][start : start + _METRICS_PER_TABLE]
            ranked = ["rank"] * ("rank" in found[0] and start == 0)
            rows = [
                [
                    named(own["name"]),
                    *_cells(facts, own, metrics, False),
                    *(_span(**own[key]) for key in ranked),
                ]
                for own in shown
            ]
            yield Table(("system", *metrics, *sized, *ranked), rows, main=1)
    else:
        rows = [[named(own["name"]), *_cells(facts, own, facts["metrics"], True)] for own in found]
        header = [*map(wording(medium), ("system", *facts["metrics"], *sized))]
        yield Table(header, rows, sortable=True)
        yield Sentence(_key(facts["baseline"], quoted if medium == "page" else named))
    if "runs" in found[0]:
        rows = [
            [named(own["name"]), len(own["runs"]), *(_spread(own, m) for m in facts["metrics"])]
            for own in found
        ]
        yield Heading("Training runs, mean ± sd")
        yield Table([*map(wording(medium), ("system", "runs", *facts["metrics"]))], rows)


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    found, facts = paper.data["systems"], paper.facts
    header = ["System", *map(paper.metric, facts["metrics"]), *["Rows"] * bool(facts["sizes"])]
    listed = paper.document.data["systems"]
    rows = [
        [paper.system(own["name"]), *_cells(facts, own, facts["metrics"], True)] for own in listed
    ]
    key = [_key(facts["baseline"], paper.system)]
    if (over := facts.get("mean_over")) not in (None, "groups"):
        first = facts["metrics"][0]
        slices = [part for part in paper.data["slices"] if over in ("slices", part["column"])]
        mean = "Mean " + header[1].removeprefix("Mean")
        header[1:2] = [*(named(part["slice"]) for part in slices), mean.strip()]
        by_name = [
            {own["name"]: own["scores"][first] for own in part["systems"]} for part in slices
        ]
        for system, row in zip(found, rows, strict=True):
            row[1:1] = [Score(score(scores[system["name"]]).estimate) for scores in by_name]
    if "runs" in found[0]:
        key.insert(0, "Each score is the mean over training runs.")
        header.append("Runs")
        rows = [[*row, len(own["runs"])] for own, row in zip(found, rows, strict=True)]
    title = f"Scores of {counted(len(rows), 'system')}, best first,"
    yield paper.captioned("systems", title, header, rows, *key, facts["legends"][0])


def _cells(facts: Record, system: Record, metrics: Sequence[str], marked: bool) -> Iterator[Cell]:
    for metric in metrics:
        found = score(system["scores"][metric])
        yield Entry(found, *facts["marks"][metric][system["name"]]) if marked else found
    if facts["sizes"]:
        yield facts["sizes"][system["name"]]


def _key(baseline: str | None, spell: Callable[[str], str]) -> str:
    rival = "that best" if baseline is None else f"the baseline, {spell(baseline)}"
    return f"The best of each column is bold, and a starred score differs from {rival}."


def _span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def _spread(recipe: Record, metric: str) -> Cell:
    scores = [run["scores"][metric]["estimate"] for run in recipe["runs"]]
    mean = float(np.mean(scores))
    return Runs(mean, float(np.std(scores, ddof=1))) if len(scores) > 1 else Score(mean)
