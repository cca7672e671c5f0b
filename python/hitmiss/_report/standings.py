"""The figures in the report of a comparison."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss._errors import InputError
from hitmiss._matrix import ConfusionMatrix
from hitmiss._metric_names import lower_is_better, metric_name
from hitmiss._options import pack_score_options
from hitmiss._report.blocks import Score, finite
from hitmiss._report.plan import Plan, affordable_resamples, replicate_cost
from hitmiss._report.significance import holm, is_significant, resamples_to_reject
from hitmiss._report.summary import score_dicts, scored, scored_slice, undefined_in
from hitmiss._resampling import unpaired_tests

if TYPE_CHECKING:
    from hitmiss._comparison import Comparison

# A family that needs more draws than this to reject gets a note instead.
_MOST_RESAMPLES = 100_000


class Field(NamedTuple):
    """The systems' matrices, and the comparison that pairs their rows if they share any."""

    matrices: Mapping[str, ConfusionMatrix]
    shared: Comparison | None

    @classmethod
    def of(cls, source: Comparison | Mapping[str, ConfusionMatrix]) -> Field:
        if isinstance(source, Mapping):
            return cls({name: cm._snapshot() for name, cm in source.items()}, None)
        return cls({name: source[name] for name in source.systems}, source)

    @property
    def counted(self) -> Comparison | ConfusionMatrix:
        """What gives the report its sizes: of different test sets, the smallest."""
        if self.shared is not None:
            return self.shared
        return min(self.matrices.values(), key=lambda cm: cm.n_rows)

    def options_of(self, system: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """The score options, less the classes that only other systems have."""
        cm, own = self.matrices[system], dict(options)
        for option in own.keys() & {"include", "exclude"}:
            if not _has_classes(cm, own[option]):
                # A class that no system has stays, for scoring to refuse it.
                own[option] = [
                    label
                    for label in own[option]
                    if _has_classes(cm, [label])
                    or not any(_has_classes(other, [label]) for other in self.matrices.values())
                ]
        return own

    def by_slice(self) -> dict[Any, Field]:
        if not all(cm._sliced for cm in self.matrices.values()):
            return {}
        shared = {} if self.shared is None else self.shared.by_slice()
        # Sliced from each system's whole matrix, a part knows the classes that it lacks.
        parts = {name: cm.by_slice() for name, cm in self.matrices.items()}
        empty = ConfusionMatrix()
        values = shared or dict.fromkeys(value for own in parts.values() for value in own)
        return {
            value: Field(
                {name: own.get(value, empty) for name, own in parts.items()}, shared.get(value)
            )
            for value in values
        }


def _has_classes(cm: ConfusionMatrix, labels: Sequence[Any]) -> bool:
    # Asked of the view, which knows how a label may be spelled.
    try:
        cm._view.averaged(pack_score_options(include=labels))
    except InputError:
        return False
    return True


@dataclass(frozen=True)
class Design:
    """What a comparison asks, and how it is to be answered."""

    metrics: Sequence[Any]
    options: Mapping[str, Any]
    baseline: str | None
    method: str
    alternative: str
    corrected: bool
    unpaired: bool
    intervals: bool
    plan: Plan
    chooses_resamples: bool

    @property
    def names(self) -> list[str]:
        return [metric_name(metric) for metric in self.metrics]

    def pairs(self, systems: Sequence[str]) -> list[tuple[str, str]]:
        if self.baseline is None:
            return list(combinations(systems, 2))
        return [(name, self.baseline) for name in systems if name != self.baseline]

    def resamples_needed(self, n_systems: int, n_slices: int) -> int:
        """How many draws let a test of the largest family come out significant."""
        # Only a permutation p has a floor.
        if self.method != "permutation":
            return 0
        n_pairs = math.comb(n_systems, 2) if self.baseline is None else n_systems - 1
        family = n_pairs * len(self.metrics) * max(n_slices, 1)
        return resamples_to_reject(family if self.corrected else 1, self.plan["confidence"])


class Test(NamedTuple):
    """One metric's difference, a minus b. What could not be computed is NaN."""

    a: str
    b: str
    metric: str
    difference: Score
    p_value: float
    p_adjusted: float = math.nan
    significant: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            "metric": self.metric,
            **self.difference.to_dict(),
            "p_value": finite(self.p_value),
            "p_adjusted": finite(self.p_adjusted),
        }


class Standings(NamedTuple):
    """The systems, best first, and their tests, on all the rows or on one slice."""

    n_rows: int
    systems: dict[str, dict[str, Score]]
    tests: list[Test]

    def to_dict(self) -> dict[str, Any]:
        return {
            "systems": [
                {"name": name, "scores": score_dicts(scores)}
                for name, scores in self.systems.items()
            ],
            "tests": [test.to_dict() for test in self.tests],
        }


def with_resamples(design: Design, field: Field, parts: Mapping[Any, Field]) -> Design:
    """Unless the user chose, draw what is affordable, but no less than the correction needs."""
    if not design.chooses_resamples:
        return design
    pairs = design.pairs(list(field.matrices))
    cost = 0
    for each in (field, *parts.values()):
        own = {name: cm._view for name, cm in each.matrices.items()}
        views = (
            list(own.values()) if design.intervals and any(map(callable, design.metrics)) else []
        )
        for a, b in pairs:
            if design.unpaired or each.shared is None:
                views += [own[a], own[b]]
            else:
                # Twice, for each of its cells is scored for two systems.
                views += [each.shared._pair(a, b)] * 2
        cost += replicate_cost(views, design.metrics)
    needs = (design.resamples_needed(len(field.matrices), n) for n in (0, len(parts)))
    draws = max([affordable_resamples(cost), *(n for n in needs if n <= _MOST_RESAMPLES)])
    return replace(design, plan=design.plan | {"n_resamples": draws})


def stand(
    design: Design, field: Field, parts: Mapping[Any, Field]
) -> tuple[Standings, dict[Any, Standings]]:
    """Score and test the systems on all the rows, and then on each slice."""
    plan = design.plan if design.intervals else None
    asked = {
        name: (design.metrics, field.options_of(name, design.options), plan)
        for name in field.matrices
    }
    systems = _ranked(
        {name: scored(cm, *asked[name]) for name, cm in field.matrices.items()}, design
    )
    # The direction of a one-sided test must not be chosen by the data.
    pairs = design.pairs(list(systems if design.alternative == "two-sided" else field.matrices))
    tests = [test for a, b in pairs for test in _tests(design, field, a, b)]
    slices = {}
    for value, part in parts.items():
        scores = {name: scored_slice(cm, *asked[name]) for name, cm in part.matrices.items()}
        found = [test for a, b in pairs for test in _slice_tests(design, part, a, b, scores)]
        slices[value] = Standings(part.counted.n_rows, _ranked(scores, design), found)
    # Two families, so that asking for slices does not weaken the verdict on the whole.
    _judge(design, [tests])
    _judge(design, [part.tests for part in slices.values()])
    return Standings(field.counted.n_rows, systems, tests), slices


def without_undefined(design: Design, part: Field, standings: Standings) -> Standings:
    """Show a slice's 0/0 as undefined, and so the difference of two such scores."""
    undefined = {
        name: undefined_in(cm, design.metrics, design.options) for name, cm in part.matrices.items()
    }
    if not any(undefined.values()):
        return standings
    systems = {name: scores | undefined[name] for name, scores in standings.systems.items()}
    tests = [
        Test(t.a, t.b, t.metric, Score(math.nan), math.nan)
        if t.metric in undefined[t.a] and t.metric in undefined[t.b]
        else t
        for t in standings.tests
    ]
    return Standings(standings.n_rows, _ranked(systems, design), tests)


def gain(metric: str, value: float) -> float:
    """A score or a difference, signed so that more is better."""
    return -value if lower_is_better(metric) else value


def best_first(systems: Mapping[str, Mapping[str, Score]], metric: str) -> list[str]:
    def rank(name: str) -> float:
        estimate = systems[name][metric].estimate
        return math.inf if math.isnan(estimate) else -gain(metric, estimate)

    return sorted(systems, key=rank)


def _ranked(systems: dict[str, dict[str, Score]], design: Design) -> dict[str, dict[str, Score]]:
    return {name: systems[name] for name in best_first(systems, design.names[0])}


def _tests(design: Design, field: Field, a: str, b: str) -> list[Test]:
    options: dict[str, Any] = {"method": design.method, "alternative": design.alternative}
    options |= {**design.plan, **design.options}
    if design.unpaired or field.shared is None:
        found = unpaired_tests(field.matrices[a], field.matrices[b], design.metrics, **options)
    else:
        found = field.shared._tests(a, b, design.metrics, **options)
    return [
        Test(a, b, name, Score(each.estimate, each.low, each.high), each.p_value)
        for name, each in zip(design.names, found, strict=True)
    ]


def _slice_tests(
    design: Design, part: Field, a: str, b: str, scores: Mapping[str, Mapping[str, Score]]
) -> list[Test]:
    # The options passed on all the rows, so a test fails here only for want of rows or groups.
    with suppress(InputError):
        return _tests(design, part, a, b)
    return [
        Test(a, b, name, Score(scores[a][name].estimate - scores[b][name].estimate), math.nan)
        for name in design.names
    ]


def _judge(design: Design, family: Sequence[list[Test]]) -> None:
    """Fill in the adjusted p-values of all these tests, taken as one family."""
    p_values = [test.p_value for tests in family for test in tests]
    adjusted = iter(holm(p_values) if design.corrected else p_values)
    for tests in family:
        tests[:] = [
            test._replace(p_adjusted=p, significant=is_significant(p, design.plan["confidence"]))
            for test, p in zip(tests, adjusted, strict=False)
        ]
