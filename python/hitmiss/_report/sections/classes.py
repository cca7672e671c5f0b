"""The scores of each class. Reads the fact "true_rows", and without it prints nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from hitmiss._render.elements import Block, Cell, Heading, Score, Table, down_column, of_class
from hitmiss._render.figures import CaptionedTable
from hitmiss._render.spelling import counted, named
from hitmiss._report.captioned import MOST_ROWS, Editor, scored_keys
from hitmiss._report.document import Document, Medium, room_in, score, wording


def blocks(document: Document, medium: Medium) -> Iterator[Block]:
    if (true_rows := document.facts.get("true_rows")) is None:
        return
    scores = dict(document.data["classes"])
    labels, support = scores.pop("label"), np.asarray(scores.pop("support"))
    scores = {metric: np.reshape(values, (-1, 3)) for metric, values in scores.items()}
    title, candidates, n_shown = "Classes, worst first", np.arange(len(labels)), None
    if len(labels) > (room := room_in(medium)).longest:
        # Classes with no true rows would crowd out the rest, and have a note of their own.
        candidates, n_shown = np.flatnonzero(true_rows), room.worst
        title = f"Worst {min(n_shown, len(candidates))} of {counted(len(labels), 'class')}"
    *_, main = scores.values()
    order = np.lexsort((-support[candidates].astype(float), main[candidates, 0]))
    shown = candidates[order[:n_shown]]
    rows: list[list[Cell]] = [
        [named(labels[i]), *(Score(*own[i].tolist()) for own in scores.values()), support[i].item()]
        for i in shown
    ]
    if rows:
        topics = down_column(of_class(labels[i]) for i in shown)
        yield Heading(title)
        header = [*map(wording(medium), ("class", *scores, "support"))]
        yield Table(header, rows, len(scores), sortable=True, topics=topics)


def captioned(paper: Editor) -> Iterator[CaptionedTable]:
    found, key = paper.data["classes"], ""
    metrics = scored_keys(found[0]) if found else []
    if len(found) > MOST_ROWS:
        key = f"These are the {MOST_ROWS} largest of {counted(len(found), 'class')}."
        found = sorted(found, key=lambda own: -own["support"])[:MOST_ROWS]
    rows: list[Sequence[Cell]] = [
        (named(own["label"]), *(score(own[metric]) for metric in metrics), own["support"])
        for own in found
    ]
    header = ("Class", *map(paper.metric, metrics), "Support")
    yield paper.captioned("classes", "Scores of each class", header, rows, key)
