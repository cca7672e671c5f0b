"""One system's scores, and those at a chosen threshold.

Reads the facts "grid", which has a row of precision, recall and F1 for each title; "titles", which
renames metrics and puts them first; "scores_heading"; and "threshold_text".
"""

import math
from collections.abc import Iterator

from hitmiss._render.elements import Block, Cell, Heading, Sentence, Table
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import percent, with_level
from hitmiss._report.captioned import Editor
from hitmiss._report.document import Document, Medium, Record, score, wording
from hitmiss._stats.classes import RATIOS


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    (data, facts), say = document, wording(medium)
    scores = {name: score(own) for name, own in data["scores"].items()}
    grid, titles = facts.get("grid", {}), facts.get("titles", {})
    others = [name for name in scores if not any(name in row for row in grid.values())]
    listed = dict.fromkeys([*facts["requested"], *titles, *others])
    if titles and "sensitivity" in listed and "recall" not in facts["requested"]:
        del listed["recall"]
    if means := data.get("group_means"):
        yield Heading(with_level("Overlap", document.level))
        header = ("", "all pixels", f"mean over {facts['group_nouns'][0]}s")
        yield Table(header, [(say(m), scores[m], score(own)) for m, own in means.items()], main=2)
        listed = {name: None for name in listed if name not in means}
    yield Heading(with_level("Scores", document.level) + facts.get("scores_heading", ""))
    if listed:
        yield Table((), [(say(titles.get(name, name)), scores[name]) for name in listed])
    if grid:
        rows: list[list[Cell]]
        rows = [[say(title), *(scores[name] for name in row)] for title, row in grid.items()]
        yield Table(("", *map(say, RATIOS)), rows, main=len(RATIOS))
    if math.isfinite(error := data.get("std_error", math.nan)):
        how = "" if data["n_groups"] is None else ", clustered by group"
        yield Sentence(f"The standard error of the mean is {error:.4g}{how}.")
    if chosen := data.get("threshold"):
        yield Heading(with_level(f"Threshold for the best {say(chosen['metric'])}", document.level))
        yield Sentence(facts["threshold_text"])
        yield Table((), [(say(name), score(own)) for name, own in chosen["scores"].items()])


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    def listed(name: str, title: str, scores: Record, *key: str) -> CaptionedTable:
        rows = [(paper.metric(metric), score(own)) for metric, own in scores.items()]
        return paper.captioned(name, title, ("Metric", "Score"), rows, *key)

    yield listed("scores", "Scores", paper.data["scores"])
    if means := paper.data.get("group_means"):
        yield listed("group-means", "Means of each image's own score", means)
    if chosen := paper.data.get("threshold"):
        title = f"Scores at the threshold {chosen['value']}"
        key = f"{paper.metric(chosen['metric'])} chose the threshold on these rows"
        if guarantee := chosen.get("guarantee"):
            key += f", so as to keep its condition with a probability of {percent(guarantee)}."
        else:
            key += ", and only the first score is corrected for that."
        yield listed("threshold", title, chosen["scores"], key)
