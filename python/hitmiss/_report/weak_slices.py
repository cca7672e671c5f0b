"""Whether a slice of one system's rows is really worse than the rest.

The worst of many equal slices looks bad by luck, and its own interval then misses the truth.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

from hitmiss._errors import InputError
from hitmiss._render.elements import Score
from hitmiss._render.spelling import counted, quoted
from hitmiss._stats.resampling import Tester
from hitmiss._stats.results import p_clause
from hitmiss._stats.rows import Rows
from hitmiss._stats.significance import is_significant
from hitmiss._stats.slices import column_and_value

_MOST_NAMED = 3


def weak_slices(
    tester: Tester,
    parts: Mapping[Any, Rows],
    scores: Mapping[Any, Score],
    whole: float,
    sign: float,
) -> Iterator[str]:
    """Test the slices that lie furthest below `whole`, until one could be luck.

    Each is worded with its distance from the other rows, and its p-value after Bonferroni's
    correction for all the slices. `sign` is -1 if lower scores are better.
    """

    def distance(value: Any) -> float:
        estimate, low, high = scores[value]
        reach = high - estimate if sign > 0 else estimate - low
        return sign * (whole - estimate) / reach if reach > 0 else math.nan

    columns = defaultdict(list)
    for value in parts:
        columns[column_and_value(value, None)[0]].append(value)
    below = [value for value in parts if distance(value) > 0]
    for value in sorted(below, key=distance, reverse=True)[:_MOST_NAMED]:
        column, _ = column_and_value(value, None)
        others = [parts[other].state for other in columns[column] if other is not value]
        p_adjusted = math.nan
        # The rest may lack a class that the options name.
        with suppress(InputError):
            if others:
                rest = Rows(reduce(lambda total, part: total.merge(part), others))
                (gap,) = tester.unpaired(parts[value], rest)
                p_adjusted = gap.p_value * len(parts) if sign * gap.estimate < 0 else 1.0
        if not is_significant(p_adjusted, tester.plan.confidence):
            return
        yield f"{quoted(value)} by {abs(gap.estimate):.4f} (adjusted {p_clause(p_adjusted)})"


def slice_verdict(weak: list[str], metric: str, n_slices: int) -> str:
    allowing = f"allowing for {counted(n_slices, 'slice')}"
    if not weak:
        return f"No slice is clearly worse than the rest in {metric}, {allowing}."
    more = " There may be more." * (len(weak) == _MOST_NAMED)
    return f"Clearly worse than the rest in {metric}, {allowing}: {'; '.join(weak)}.{more}"
