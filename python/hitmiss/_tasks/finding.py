"""Finds the slices in which a system fails, or is worse than another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, option
from hitmiss._inputs.options import Extras, Paths, label_list
from hitmiss._report.report import Report
from hitmiss._stats.plan import Plan
from hitmiss._tasks.listing import as_source, listing_reader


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
        As for `find_errors`, such as `task`, `true_file` and `where`.

    Examples
    --------
    >>> import hitmiss as hm, pandas as pd
    >>> rows = {"label": [0, 1] * 50, "pred": [0, 1] * 35 + [1, 0] * 15}
    >>> frame = pd.DataFrame(rows | {"source": ["web"] * 70 + ["fax"] * 30})
    >>> hm.find_slices(frame).to_dict()["findings"][0]["conditions"]
    [{'column': 'source', 'op': '==', 'value': 'fax'}]
    """
    from hitmiss._inputs.sources import Shard, find_shards
    from hitmiss._report.findings import findings_report

    has_pairs = whole_number(option("depth"), depth, 1, 2) == 2
    min_rows = whole_number(option("min_rows"), min_rows, 1, 2**32)
    confidence = Plan.at(confidence).confidence
    named = [] if columns is None else label_list(columns)
    if not all(isinstance(name, str) for name in [*named, text or ""]):
        raise InputError(f"{option('columns')} and {option('text')} take names", "give no position")
    for name in Extras._fields:
        if options.get(name) is not None:
            fault = f"the search takes independent rows that count alike, and no {option(name)}"
            raise InputError(fault, f"pick one row of each kind with {option('where')}")
    data, options["true_file"] = as_source(data), as_source(options.get("true_file"))
    for source in [*(data.values() if isinstance(data, Mapping) else [data]), options["true_file"]]:
        if not isinstance(source, Shard | None) and any(
            s.size is None for s in find_shards(source)
        ):
            raise InputError("the search reads its rows twice", "save the stream as a file first")
    task, read = listing_reader(data, options)
    state, reading = read(None)
    if reading.are_masks:
        raise InputError("masks have no columns to search", "a report lists the worst images")
    if any(state.view(at, at).n_skipped for at in range(len(state.systems) or 1)):
        fault = "some rows are skipped, and the search would take them for right"
        raise InputError(fault, f"leave them out with {option('where')}")
    truth = reading.columns.get("true") if task.name in ("labels", "probabilities") else None
    truth = None if truth is None or ", " in truth else truth
    keep = [*(["*"] if columns is None else named), *filter(None, [text, truth])]
    census = _native.Census(named, text, truth)
    read(_native.Listing((), (), None, keep, True, ((), 0), (len, census)))
    found = census.search(has_pairs, min_rows, 1 - confidence, len(state.systems) == 2)
    asked = {"depth": depth, "min_rows": min_rows, "confidence": confidence}
    return findings_report(task.name, state, reading, found, asked)._titled(title, reading.files)
