"""Lists and draws the images that masks get wrong."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hitmiss._inputs.masks.pairs import pair
from hitmiss._inputs.masks.pictures import picture
from hitmiss._inputs.options import Reading
from hitmiss._render.elements import finite
from hitmiss._report.tables import as_csv
from hitmiss._tasks.labels.scoring import LabelScoring

if TYPE_CHECKING:
    from hitmiss._native import LabelState


def wrong_images(state: LabelState, limit: int | None, is_json: bool) -> tuple[bytes, int]:
    """A line for each image with a wrong pixel, worst first, and how many those are."""
    scoring = LabelScoring.checked({})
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
    """Read these images again, from the predictions' and the truth's `files`."""
    view = state.view()
    scoring = LabelScoring.checked({"pos_label": pos_label})
    is_binary = scoring.is_binary(view)
    images = {own.name: own for own in pair([files[0]], files[1], "drop")[0]}
    return [
        (name, picture(state, images[name], reading.sides_in_colour, scoring.packed, is_binary))
        for name in map(str, names)
        if name in images
    ]
