"""Lists and draws the images that masks get wrong."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitmiss._inputs.masks.pairs import pair
from hitmiss._inputs.masks.pictures import pictures_of
from hitmiss._inputs.options import Reading
from hitmiss._native import LabelState
from hitmiss._render.elements import finite
from hitmiss._report.tables import as_csv
from hitmiss._tasks.labels.scoring import LabelScoring


def wrong_images(
    state: LabelState, limit: int | None, is_json: bool, pos_label: Any
) -> tuple[bytes, int]:
    """A line for each image with a wrong pixel, worst first, and how many those are."""
    scoring = LabelScoring.checked({"pos_label": pos_label})
    records: list[dict[str, Any]] = []
    for at, system in enumerate(state.systems or [None]):
        view = state.view(at, at)
        metrics = scoring.overlaps(view)
        names, sizes, shares = view.group_scores("accuracy", scoring.packed)
        scores = [view.group_scores(metric, scoring.packed)[2] for metric in metrics]
        for name, size, share, *own in zip(names, sizes, shares, *scores, strict=True):
            if share < 1:
                counts = {"image": name, "n_pixels": size, "n_wrong": round(size * (1 - share))}
                defined = dict(zip(metrics, map(finite, own), strict=True))
                records.append(({} if system is None else {"system": system}) | counts | defined)
    records = sorted(records, key=lambda record: [*record.values()][-1] or 0)[:limit]
    if is_json or not records:
        return "".join(json.dumps(record) + "\n" for record in records).encode(), len(records)
    table = as_csv({key: [record[key] for record in records] for key in records[0]})
    return f"{table}\n".encode(), len(records)


def pictures(
    state: LabelState,
    reading: Reading,
    files: tuple[Any, Any],
    names: Sequence[str],
    pos_label: Any,
) -> list[tuple[str, list[str]]]:
    """Read these images again, from each system's and the truth's `files`."""
    scoring = LabelScoring.checked({"pos_label": pos_label})
    how = (reading.sides_in_colour, scoring.packed, scoring.is_binary(state.view()))
    systems: Sequence[str | None] = state.systems or (None,)
    images = {own.name: own for own in pair(*files, "drop")[0]}
    return [
        (name if system is None else f"{name}: {system}", lines)
        for name in filter(images.__contains__, map(str, names))
        for system, lines in zip(systems, pictures_of(state, images[name], *how), strict=True)
    ]


def image_table(state: LabelState, files: tuple[Any, Any], pos_label: Any) -> tuple[str, str]:
    """As CSV, each image's folders, size and score in each system, and that score's name."""
    scoring = LabelScoring.checked({"pos_label": pos_label})
    metric = scoring.overlaps(state.view())[-1]
    images = pair(*files, state.rules().get("missing", "error"))[0]
    table: dict[str, list[Any]]
    table = {key: [own.partitions[key] for own in images] for key in images[0].partitions}
    table["image"] = [own.name for own in images]
    table.setdefault("folder", [own.name.rpartition("/")[0] for own in images])
    for at, system in enumerate(state.systems or [metric]):
        names, sizes, scores = state.view(at, at).group_scores(metric, scoring.packed)
        # An empty image that is predicted to be empty is right.
        scores = np.nan_to_num(scores, nan=1).tolist()
        for key, values in (("pixels", sizes), (system, scores)):
            table[key] = [*map(dict(zip(map(str, names), values, strict=True)).get, table["image"])]
    return as_csv(table), metric
