"""Finds the slices in which a system fails, or is worse than another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, option, without_warnings
from hitmiss._inputs.options import Paths, label_list
from hitmiss._report.report import Report
from hitmiss._stats.plan import Plan
from hitmiss._tasks.listing import (
    as_source,
    listing_reader,
    refuse_positive,
    samples_in,
    take_positive,
)


class Scope(NamedTuple):
    """What a search covers, as `find_slices` takes it."""

    columns: Iterable[str] | str | None
    text: str | None
    depth: int
    min_rows: int
    confidence: float


def find_slices(
    data: Paths | Mapping[str, Paths],
    *,
    columns: Iterable[str] | str | None = None,
    text: str | None = None,
    depth: int = 2,
    min_rows: int = 20,
    confidence: float = 0.95,
    title: str | None = None,
    **options: Any,
) -> Report:
    """Report where one system is wrong most often, or where the first of two got worse.

    Parameters
    ----------
    data : path, list of paths, frame, or dict
        As for `find_errors`.
    columns : name or list of names, optional
        By default, every column with no other part, but for ids, predictions and scores.
    text : str, optional
        The column whose words are conditions. A usual name such as "text" is found unaided.
    depth : {1, 2}
        With 2, pairs of conditions are searched too.
    min_rows : int
        The fewest rows in a slice.
    confidence : float
        The chance that nothing is reported if the mistakes fall at random.
    **options
        As for `find_errors`, such as `task`, `true_file`, `where` and `groups`.

    Examples
    --------
    >>> import hitmiss as hm, pandas as pd
    >>> rows = {"label": [0, 1] * 50, "pred": [0, 1] * 35 + [1, 0] * 15}
    >>> frame = pd.DataFrame(rows | {"source": ["web"] * 70 + ["fax"] * 30})
    >>> hm.find_slices(frame).to_dict()["findings"][0]["conditions"]
    [{'column': 'source', 'op': '==', 'value': 'fax'}]
    """
    return search(data, Scope(columns, text, depth, min_rows, confidence), title, options)


def search(
    data: Any,
    scope: Scope,
    title: str | None,
    options: dict[str, Any],
    examples: tuple[int | None, Sequence[str]] = (None, ()),
) -> Report:
    """For `examples`, a number of rows and the columns to keep, it reads a third time."""
    from hitmiss._inputs.sources.paths import refuse_streams, resolved_once
    from hitmiss._report.findings import findings_report

    columns, text = None if scope.columns is None else label_list(scope.columns), scope.text
    depth = whole_number(option("depth"), scope.depth, 1, 2)
    min_rows = whole_number(option("min_rows"), scope.min_rows, 1, 2**32 - 1)
    confidence = Plan.at(scope.confidence).confidence
    asked = {"depth": depth, "min_rows": min_rows, "confidence": confidence}
    if not all(isinstance(name, str) for name in [*(columns or ()), text or ""]):
        fault = f"{option('columns')} and {option('text')} take names, not positions"
        raise InputError(fault, "write a name that is a number as text, such as '0'")
    for name in ("sample_weight", "frequency", "slices"):
        if options.get(name) is not None:
            fault = f"the search takes rows that count alike, and no {option(name)}"
            remedy = "repeat each row that often" if name == "frequency" else "leave it out"
            raise InputError(fault, remedy)
    data, truth = as_source(data), as_source(options.get("true_file"))
    sources = [*data.values()] if isinstance(data, Mapping) else [data]
    positive = take_positive(options)
    task, read = listing_reader(data, options | {"true_file": truth})
    has_classes = task.name in ("labels", "probabilities") and not options.get("multilabel")
    census = _native.Census(columns, text, has_classes, depth == 2, min_rows, 1 - confidence)
    lines: list[bytes] = []

    def listing(limit: int | None = None, keep: Sequence[str] = (), found: int = 0) -> Any:
        return _native.Listing((), (), limit, keep, True, (range(found), 0), (lines.append, census))

    with resolved_once():
        refuse_streams([*sources, truth], "the search")
        state, reading = read(listing())
        if reading.are_masks:
            if "groups" in reading.columns:
                # Each image needs its own counts, which groups= has pooled.
                with without_warnings():
                    state = listing_reader(data, options | {"groups": None})[1](None)[0]
            scope = scope._replace(columns=columns)
            groups = options.get("groups")
            report = _of_images(state, (sources, truth), scope, groups, positive, examples)
            return report._titled(title, reading.files)
        refuse_positive(positive)
        with without_warnings():
            read(listing())
            report = findings_report(task.name, state, reading, census, asked)
            if examples[0] and (found := report._document.data["findings"]):
                read(listing(*examples, len(found)))
                topics = ({"kind": "finding", "conditions": own["conditions"]} for own in found)
                report._add_examples(samples_in(lines, topics))
    return report._titled(title, reading.files)


def _of_images(
    state: _native.State,
    files: tuple[Any, Any],
    scope: Scope,
    groups: Any,
    positive: Any,
    examples: tuple[int | None, Sequence[str]],
) -> Report:
    """Search a table of the images' scores, as values."""
    from tempfile import TemporaryDirectory

    from hitmiss._report.findings import FOR_A_LOSS
    from hitmiss._tasks.labels.images import image_table

    assert isinstance(state, _native.LabelState)
    table, metric = image_table(state, files, positive)
    values: dict[str, Any]
    values = {"task": "values", "value": list(state.systems) or metric, "missing": "drop"}
    with TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "images.csv"), "w", encoding="utf-8") as file:
            file.write(table)
        values |= {"groups": groups, "id": "image", "header": True}
        report = search(path, scope, None, values, examples)
    notes = report._document.data["notes"]
    notes[:] = [
        f"A row is an image, and its value is its {metric}.",
        *filter(FOR_A_LOSS.__ne__, notes),
    ]
    return report
