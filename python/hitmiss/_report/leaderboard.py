"""The figures in the report of a comparison."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss import _native
from hitmiss._errors import InputError
from hitmiss._native import holm
from hitmiss._render.elements import Score
from hitmiss._report.changes import Change, largest_changes
from hitmiss._report.options import Options, Scales
from hitmiss._report.summaries import score_dicts, scored, scored_slice, undefined_in
from hitmiss._stats.plan import affordable_resamples
from hitmiss._stats.resampling import Tester
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring
from hitmiss._stats.significance import is_significant, resamples_to_reject

if TYPE_CHECKING:
    from hitmiss._native import StateView

# A family that needs more draws than this to reject gets a note instead.
_MOST_RESAMPLES = 100_000


class Systems(NamedTuple):
    """Each system's rows, and the comparison that pairs them if the systems share any."""

    systems: Mapping[str, Rows]
    shared: Rows | None

    @property
    def counted(self) -> Rows:
        """What gives the report its sizes: of different test sets, the smallest."""
        return self.shared or min(self.systems.values(), key=lambda rows: rows.n_rows)

    def scoring_of(self, system: str, scoring: Scoring) -> Scoring:
        return scoring.among(self.systems[system].view, (r.view for r in self.systems.values()))

    def by_slice(self, empty: Rows) -> dict[Any, Systems]:
        """`empty` stands in for a system that has no rows in a slice."""
        if not all(rows.view.sliced for rows in self.systems.values()):
            return {}
        shared = {} if self.shared is None else self.shared.by_slice()
        # Sliced from all of a system's rows, a part knows the classes that it lacks.
        parts = {name: rows.by_slice() for name, rows in self.systems.items()}
        values = shared or dict.fromkeys(value for own in parts.values() for value in own)
        return {
            value: Systems(
                {name: own.get(value, empty) for name, own in parts.items()}, shared.get(value)
            )
            for value in values
        }


@dataclass(frozen=True)
class Design(Options):
    """What a comparison asks, and how it is to be answered."""

    scales: Scales
    #: The systems that are the training runs of each recipe, or nothing. Recipes then compete.
    runs: Mapping[str, Sequence[str]]
    baseline: str | None
    method: str
    alternative: str
    corrected: bool
    unpaired: bool
    #: False if the rows are known not to be independent. Differences then get no test.
    is_testable: bool = True
    margin: float | None = None

    @property
    def reads_replicates(self) -> bool:
        """The interval and the p-value of a named metric otherwise come from the jackknife."""
        return self.counts_replicates or any(map(callable, self.metrics))

    @property
    def counts_replicates(self) -> bool:
        """Whether a p-value may be a share of the replicates, and so has a floor."""
        is_asked = self.method in ("bootstrap", "permutation")
        return is_asked or any(map(self.scoring.draws, self.names))

    def entrants(self, field: Systems) -> dict[str, Rows]:
        """What is ranked, with its rows: for a recipe, those of its first run."""
        return {name: field.systems[own[0]] for name, own in self.runs.items()} or {**field.systems}

    def pairs(self, systems: Sequence[str]) -> list[tuple[str, str]]:
        if self.baseline is None:
            return list(combinations(systems, 2))
        return [(name, self.baseline) for name in systems if name != self.baseline]

    def lead(self, test: Test, system: str) -> float:
        """How far one of a test's two systems is ahead of the other."""
        gain = self.scales.gain(test.metric, test.difference.estimate)
        return gain if system == test.a else -gain

    def resamples_needed(self, n_systems: int, n_slices: int) -> int:
        """How many draws let a test of the largest family come out significant."""
        if not self.counts_replicates:
            return 0
        n_pairs = math.comb(n_systems, 2) if self.baseline is None else n_systems - 1
        family = n_pairs * len(self.metrics) * max(n_slices, 1)
        return resamples_to_reject(family if self.corrected else 1, self.plan.confidence)


class Test(NamedTuple):
    """One metric's difference, a minus b. What could not be computed is NaN."""

    a: str
    b: str
    metric: str
    difference: Score
    p_value: float
    p_adjusted: float = math.nan
    significant: bool = False
    #: The rows that only a got right, and only b, if that is known.
    fixed: int | None = None
    broken: int | None = None
    #: The test that ran, if any did.
    method: str | None = None


def tested_dict(tested: Test | Change) -> dict[str, Any]:
    """The fields as the JSON has them, with the difference's own in its place."""
    entry: dict[str, Any] = {}
    for name, value in tested._asdict().items():
        entry |= value._asdict() if name == "difference" else {name: value}
    del entry["significant"]
    return entry


class Standings(NamedTuple):
    """The systems, best first, and their tests, on all the rows or on one slice."""

    n_rows: int
    systems: dict[str, dict[str, Score]]
    tests: list[Test]
    #: The scores of each recipe's runs.
    runs: Mapping[str, Mapping[str, Mapping[str, Score]]] = {}
    #: The best and the worst rank that each system may have.
    ranks: Mapping[str, tuple[int, int]] = {}
    #: The classes that moved most. A slice has none.
    changes: Sequence[Change] = ()
    #: For each metric, each system's mean lead over the others, if they lost different rows.
    leads: Mapping[str, Mapping[str, float]] = {}

    def tests_in(self, metric: str) -> list[Test]:
        return [test for test in self.tests if test.metric == metric]

    def _entry(self, name: str) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": name, "scores": score_dicts(self.systems[name])}
        if self.runs:
            runs = self.runs[name].items()
            entry["runs"] = [{"name": run, "scores": score_dicts(own)} for run, own in runs]
        if self.ranks:
            entry["rank"] = dict(zip(("low", "high"), self.ranks[name], strict=True))
        return entry

    def to_dict(self) -> dict[str, Any]:
        systems = list(map(self._entry, self.systems))
        return {"systems": systems, "tests": list(map(tested_dict, self.tests))}


def methods_of(standings: Iterable[Standings]) -> list[str]:
    """The tests that ran."""
    methods = (test.method for own in standings for test in own.tests)
    return list(dict.fromkeys(filter(None, methods)))


def with_resamples(design: Design, field: Systems, parts: Mapping[Any, Systems]) -> Design:
    """Unless the user chose, draw what is affordable, but no less than the correction needs."""
    if design.runs or not (design.chooses_resamples and design.reads_replicates):
        return design
    names = list(field.systems)
    pairs, cost = design.pairs(names), 0
    for each in (field, *parts.values()):
        own = {
            n: design.scoring.cost(rows.view, design.metrics) for n, rows in each.systems.items()
        }
        if design.intervals and any(map(callable, design.metrics)):
            cost += sum(own.values())
        if design.unpaired or each.shared is None:
            cost += sum(own[a] + own[b] for a, b in pairs)
        else:
            # The first pair stands for all. Each of its cells is scored for two systems.
            view = each.shared.state.view(*map(names.index, pairs[0]))
            cost += 2 * len(pairs) * design.scoring.cost(view, design.metrics)
    needs = (design.resamples_needed(len(names), n) for n in (0, len(parts)))
    draws = max([affordable_resamples(cost), *(n for n in needs if n <= _MOST_RESAMPLES)])
    return replace(design, plan=design.plan._replace(n_resamples=draws))


def stand(
    design: Design, field: Systems, parts: Mapping[Any, Systems]
) -> tuple[Standings, dict[Any, Standings]]:
    """Score and test the systems on all the rows, and then on each slice."""
    plan = design.plan if design.intervals else None
    asked = {
        name: (design.metrics, field.scoring_of(name, design.scoring), plan)
        for name in field.systems
    }
    own = {name: scored(view, *asked[name]) for name, view in _scored_rows(design, field).items()}
    systems, leads = _averaged(design, field, own), _mean_leads(design, field)
    systems = _ranked(systems, design, leads)
    # The direction of a one-sided test must not be chosen by the data.
    order = systems if design.alternative == "two-sided" else design.entrants(field)
    pairs = design.pairs(list(order))
    tests = _with_changed_rows(design, field, tests_of(design, field, pairs))
    slices = {}
    for value, part in parts.items():
        views = _scored_rows(design, part).items()
        scores = {name: scored_slice(view, *asked[name]) for name, view in views}
        scores = _averaged(design, field, scores)
        found = _with_changed_rows(design, part, _slice_tests(design, part, pairs, scores))
        slices[value] = Standings(part.counted.n_rows, _ranked(scores, design), found)
    # Two families, so that asking for slices does not weaken the verdict on the whole.
    _judge(design, [tests])
    _judge(design, [part.tests for part in slices.values()])
    runs = {name: {run: own[run] for run in listed} for name, listed in design.runs.items()}
    whole = Standings(field.counted.n_rows, systems, tests, runs, leads=leads)
    return whole._replace(changes=_changes(design, field, whole)), slices


def _row_by_row(design: Design, field: Systems) -> Rows | None:
    """The comparison, if each test sets one system's rows beside another's."""
    return None if design.unpaired or design.runs else field.shared


def _lost_different_rows(design: Design, field: Systems) -> Rows | None:
    """The comparison, if its tests use other rows than its systems have."""
    shared = _row_by_row(design, field)
    sizes = (rows.n_rows for rows in field.systems.values())
    return shared if shared and any(n_rows != shared.n_rows for n_rows in sizes) else None


def _scored_rows(design: Design, field: Systems) -> dict[str, StateView]:
    """Each system's rows. Those of just two systems are the ones that their test uses."""
    if len(field.systems) == 2 and (shared := _lost_different_rows(design, field)):
        return {name: shared.state.view(i, 1 - i) for i, name in enumerate(field.systems)}
    return {name: rows.view for name, rows in field.systems.items()}


def _mean_leads(design: Design, field: Systems) -> dict[str, dict[str, float]]:
    """A system that skips the hard rows must not rank first, so these are ranked in pairs."""
    if len(field.systems) == 2 or not (shared := _lost_different_rows(design, field)):
        return {}
    names = list(field.systems)
    leads = {metric: dict.fromkeys(names, 0.0) for metric in design.names}
    for a, b in permutations(range(len(names)), 2):
        scores = scored_slice(shared.state.view(a, b), design.metrics, design.scoring, None)
        for metric, score in scores.items():
            share = 0.0 if math.isnan(score.estimate) else score.estimate / (len(names) - 1)
            leads[metric][names[a]] += share
            leads[metric][names[b]] -= share
    return leads


def _with_changed_rows(design: Design, field: Systems, tests: list[Test]) -> list[Test]:
    if (shared := _row_by_row(design, field)) is None:
        return tests
    place = {name: index for index, name in enumerate(field.systems)}
    pairs = list(dict.fromkeys((test.a, test.b) for test in tests))
    found = _native.changed_rows(
        shared.state, [(place[a], place[b]) for a, b in pairs], design.scoring.packed
    )
    rows = dict(zip(pairs, found, strict=True))
    return [
        test._replace(fixed=own[0], broken=own[1]) if (own := rows[test.a, test.b]) else test
        for test in tests
    ]


def _changes(design: Design, field: Systems, whole: Standings) -> list[Change]:
    # The classes' moves are those of all rows together.
    is_pooled = "mean_over" not in design.scoring.given
    if (shared := _row_by_row(design, field)) is None or not (design.is_testable and is_pooled):
        return []
    test, place = leaders(design, whole, design.names[0])[2], list(field.systems).index
    moves = design.scoring.moves(shared.state, place(test.a), place(test.b), design.plan)
    return largest_changes(test.a, test.b, moves, design.plan.confidence) if moves else []


def _averaged(
    design: Design, field: Systems, systems: dict[str, dict[str, Score]]
) -> dict[str, dict[str, Score]]:
    """Each recipe's mean over its runs. Its interval adds their spread to a single run's."""

    def mean(metric: str, runs: Sequence[str]) -> Score:
        estimates, lows, highs = zip(*(systems[run][metric] for run in runs), strict=True)
        centre, low, high = (math.fsum(each) / len(runs) for each in (estimates, lows, highs))
        luck = _native.training_margin(estimates, design.plan.confidence)
        least, most = field.counted.view.range(metric)
        below, above = math.hypot(centre - low, luck), math.hypot(high - centre, luck)
        return Score(centre, max(centre - below, least), min(centre + above, most))

    recipes = design.runs.items()
    return {name: {m: mean(m, runs) for m in design.names} for name, runs in recipes} or systems


def without_undefined(design: Design, part: Systems, standings: Standings) -> Standings:
    """Show a slice's 0/0 as undefined, and so the difference of two such scores."""
    undefined = {
        name: undefined_in(rows.view, design.metrics, design.scoring)
        for name, rows in design.entrants(part).items()
    }
    if not any(undefined.values()):
        return standings
    systems = {name: scores | undefined[name] for name, scores in standings.systems.items()}
    tests = [
        Test(t.a, t.b, t.metric, Score(math.nan), math.nan, fixed=t.fixed, broken=t.broken)
        if t.metric in undefined[t.a] and t.metric in undefined[t.b]
        else t
        for t in standings.tests
    ]
    return Standings(standings.n_rows, _ranked(systems, design), tests)


def best_first(
    design: Design,
    systems: Mapping[str, Mapping[str, Score]],
    metric: str,
    leads: Mapping[str, Mapping[str, float]],
) -> list[str]:
    def rank(name: str) -> float:
        estimate = leads[metric][name] if leads else systems[name][metric].estimate
        return math.inf if math.isnan(estimate) else -design.scales.gain(metric, estimate)

    return sorted(systems, key=rank)


def leaders(design: Design, standings: Standings, metric: str) -> tuple[str, str, Test]:
    """The best system, its rival, and their test. The rival is the baseline or the runner-up."""
    order = best_first(design, standings.systems, metric, standings.leads)
    best, *others = (name for name in order if name != design.baseline)
    rival = others[0] if design.baseline is None else design.baseline
    tests = standings.tests_in(metric)
    return best, rival, next(test for test in tests if {test.a, test.b} == {best, rival})


def _ranked(
    systems: dict[str, dict[str, Score]],
    design: Design,
    leads: Mapping[str, Mapping[str, float]] | None = None,
) -> dict[str, dict[str, Score]]:
    order = best_first(design, systems, design.names[0], leads or {})
    return {name: systems[name] for name in order}


def tests_of(design: Design, field: Systems, pairs: Sequence[tuple[str, str]]) -> list[Test]:
    """Test each pair on each metric."""
    how = (design.method, design.alternative, design.margin)
    tester = Tester(design.metrics, design.scoring, design.plan, *how)
    if design.unpaired or field.shared is None:
        found = [tester.unpaired(field.systems[a], field.systems[b]) for a, b in pairs]
    else:
        place = {name: index for index, name in enumerate(field.systems)}
        state, runs = field.shared.state, design.runs
        if runs:
            sides = {name: [place[run] for run in own] for name, own in runs.items()}
            found = [tester.runs(state, sides[a], sides[b]) for a, b in pairs]
        else:
            found = tester.pairs(state, [(place[a], place[b]) for a, b in pairs])
    names = design.names
    return [
        Test(a, b, name, Score(gap.estimate, gap.low, gap.high), gap.p_value, method=gap.method)
        if design.is_testable
        else Test(a, b, name, Score(gap.estimate), math.nan)
        for (a, b), differences in zip(pairs, found, strict=True)
        for name, gap in zip(names, differences, strict=True)
    ]


def _slice_tests(
    design: Design,
    part: Systems,
    pairs: Sequence[tuple[str, str]],
    scores: Mapping[str, Mapping[str, Score]],
) -> list[Test]:
    # The options passed on all the rows, so a test fails here only for want of rows or groups.
    with suppress(InputError):
        return tests_of(design, part, pairs)
    if len(pairs) > 1:
        return [test for pair in pairs for test in _slice_tests(design, part, [pair], scores)]
    ((a, b),) = pairs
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
            test._replace(p_adjusted=p, significant=is_significant(p, design.plan.confidence))
            for test, p in zip(tests, adjusted, strict=False)
        ]
