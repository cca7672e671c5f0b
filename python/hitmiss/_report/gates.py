"""Gates: limits that a report's systems must keep to, for a CI job to act on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hitmiss._errors import InputError, Message, option, warn
from hitmiss._render.elements import Score
from hitmiss._render.spelling import counted, quoted
from hitmiss._report.leaderboard import (
    Design,
    Standings,
    Systems,
    Test,
    stand,
    tests_of,
    with_resamples,
)
from hitmiss._report.options import Gates, Scales
from hitmiss._stats.results import p_clause
from hitmiss._stats.significance import error_rate, is_significant
from hitmiss._stats.sizes import detectable, units_needed

# A score that equals its limit passes, even if its sum was rounded the other way.
_ROUNDING = 1e-12
_MOST_FINDINGS = 3


class Outcome(NamedTuple):
    gate: str
    passed: bool
    #: Each reason that it failed, or the one that it passed.
    findings: Sequence[str]
    #: Whether it failed only for a drop that could be luck.
    inconclusive: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "gate": self.gate,
            "passed": self.passed,
            "message": _some(self.findings),
            "inconclusive": self.inconclusive,
        }


def gate_line(gate: str, passed: bool, message: str, inconclusive: bool) -> str:
    result = "Passed" if passed else "INCONCLUSIVE" if inconclusive else "FAILED"
    return f"{result} {gate}: {message}"


def level_gates(
    gates: Gates, scales: Scales, rows: Mapping[Any, int], scores: Mapping[Any, Mapping[str, Score]]
) -> Iterator[Outcome]:
    """Judge each system by itself. A lone system has the name None."""
    if gates.min_rows is not None:
        short = [system for system, n_rows in rows.items() if n_rows < gates.min_rows]
        found = [
            f"the rows counted{_of(system)} number {'only ' if short else ''}{rows[system]:,}"
            for system in short or [min(rows, key=rows.__getitem__)]
        ]
        yield Outcome(f"--min-rows {gates.min_rows}", not short, found)
    for side, sign, limits in (("under", 1, gates.fail_under), ("over", -1, gates.fail_over)):
        for metric, limit in limits.items():
            gate = f"--fail-{side} {metric}={limit}"
            if (sign < 0) != (metric in scales.lower_is_better):
                better, other = ("lower", "over") if sign > 0 else ("higher", "under")
                fault = f"a {better} {metric} is better, so --fail-{side} trips on good scores"
                warn(Message(fault, f"gate on it with --fail-{other}"))
            if sign < 0 and limit >= (most := scales.ranges[metric][1]):
                fault = f"{gate} cannot trip, for {metric} is at most {most:g}"
                raise InputError(fault, "give a fraction, such as 0.05 for 5%")
            values = {system: own[metric].estimate for system, own in scores.items()}
            # An undefined score fails.
            failed = [s for s, value in values.items() if not sign * (value - limit) >= -_ROUNDING]
            shown = failed or sorted(values, key=lambda system: sign * values[system])[:1]
            findings = [f"{metric}{_of(s)} is {_beside(values[s], limit)}" for s in shown]
            yield Outcome(gate, not failed, findings)


def drop_gate(
    metric: str, limit: float, design: Design, field: Systems, parts: Mapping[Any, Systems]
) -> Outcome:
    """Test each system against the baseline, apart from whatever else the report shows."""
    gate = f"--max-drop {metric}={limit}"
    if design.alternative == ("less" if metric in design.scales.lower_is_better else "greater"):
        raise InputError(
            f"{option('alternative', design.alternative)} cannot find a worse {metric}, so "
            "--max-drop would never trip",
            f"leave out {option('alternative')}",
        )
    own = with_resamples(replace(design, metrics=[metric], intervals=False), field, parts)
    whole, slices = stand(own, field, parts)
    # A slice whose rows were all skipped holds nothing to judge.
    places = [("", whole)]
    places += [(f" in slice {quoted(v)}", part) for v, part in slices.items() if _has_rows(part)]
    drops = [
        (place, test, -own.scales.gain(metric, test.difference.estimate))
        for place, part in places
        for test in part.tests
    ]
    drops.sort(key=lambda entry: -math.inf if math.isnan(entry[2]) else -entry[2])
    beyond = [(place, t, drop) for place, t, drop in drops if not drop <= limit + _ROUNDING]
    failed = [(place, t, drop) for place, t, drop in beyond if t.significant or math.isnan(drop)]
    if failed:
        return Outcome(gate, False, [_finding(*entry, limit) for entry in failed])
    drawn, needed = own.plan.n_resamples, own.resamples_needed(len(whole.systems), len(slices))
    if drawn < needed:
        raise InputError(
            f"{gate} cannot trip, for {counted(drawn, 'resample')} are too few for its tests",
            f"give {option('n_resamples', needed)}",
        )
    if unclear := [entry for entry in beyond if not entry[0]]:
        findings = [
            f"{_finding(*entry, limit)}{_needed(own, field, entry[1])}" for entry in unclear
        ]
        return Outcome(gate, False, findings, inconclusive=True)
    _check_power(gate, limit, own, (field, whole), [(parts[v], part) for v, part in slices.items()])
    if not beyond:
        return Outcome(gate, True, [f"no system is worse than {quoted(own.baseline)} by more"])
    message = f"inconclusive: {_some([_finding(*entry, limit) for entry in beyond])}"
    fault = f"{message}, which passes as it could be luck"
    warn(Message(fault, "more rows could tell", place=gate))
    return Outcome(gate, True, [message])


def _needed(design: Design, field: Systems, test: Test) -> str:
    """How many rows would show a drop of this size, if it is real."""
    estimate, low, high = test.difference
    # One end of a one-sided interval is infinite.
    reach = min(estimate - low, high - estimate) if math.isinf(high - low) else (high - low) / 2
    if not design.is_testable or not 0 < reach < math.inf:
        return ", and these rows cannot tell whether that is luck"
    n_groups = field.counted.view.n_groups
    units = n_groups or field.counted.n_rows
    needed = units_needed(units, detectable(-reach, reach, design.plan.confidence), abs(estimate))
    size = counted(max(needed, units + 1), "group" if n_groups else "row")
    return f", which could be luck; about {size} would tell"


def margin_gate(metric: str, margin: float, design: Design, field: Systems) -> Outcome:
    """Pass only if each system is shown to be no worse than the baseline by more than `margin`.

    All must be shown, so no p-value needs a correction (Berger 1982).
    """
    own = replace(design, metrics=[metric], alternative="two-sided", margin=margin)
    tests = tests_of(own, field, own.pairs(list(own.entrants(field))))
    failed = [test for test in tests if not is_significant(test.p_value, own.plan.confidence)]
    findings = [
        f"{quoted(test.a)} is {'not ' * bool(failed)}shown to be no worse than {quoted(test.b)} by "
        f"more than that (difference {test.difference.estimate:+.4f}, {p_clause(test.p_value)})"
        for test in failed or tests
    ]
    return Outcome(f"--non-inferior {metric}={margin}", not failed, findings)


def _check_power(
    gate: str,
    limit: float,
    design: Design,
    whole: tuple[Systems, Standings],
    slices: Sequence[tuple[Systems, Standings]],
) -> None:
    """Refuse a gate that even a system that was always wrong would have passed."""
    (metric,), n_systems = design.names, len(whole[1].systems)
    worst = min(design.scales.gain(metric, end) for end in design.scales.ranges[metric])
    roomy = []
    for family in ([whole], slices):
        n_tests = (n_systems - 1) * len(family) if design.corrected else 1
        for part, standings in family:
            baseline = standings.systems[design.baseline or ""][metric].estimate
            if design.scales.gain(metric, baseline) - worst > limit + _ROUNDING:
                roomy.append((part.counted.view.n_groups or part.counted.n_rows, n_tests))
    if not roomy:
        raise InputError(
            f"{gate} cannot trip, for the baseline has not that much {metric} to lose",
            "give a smaller drop, as a fraction such as 0.01 for one point",
        )
    # The sign test's p when every unit speaks for the baseline.
    sides = 2 if design.alternative == "two-sided" else 1
    if min(sides * 0.5**units * n for units, n in roomy) >= error_rate(design.plan.confidence):
        unit = "group" if whole[0].counted.view.n_groups else "row"
        raise InputError(
            f"{gate} cannot trip, for no drop is significant on {counted(roomy[0][0], unit)}",
            f"test on more {unit}s, or gate on the score itself with --fail-under or --fail-over",
        )


def _finding(place: str, test: Test, drop: float, limit: float) -> str:
    system, baseline = quoted(test.a), quoted(test.b)
    if math.isnan(drop):
        return f"the difference of {system} from {baseline} is undefined{place}"
    size, p = _beside(drop, limit), p_clause(test.p_adjusted)
    return f"{system} is worse than {baseline} by {size}{place} (adjusted {p})"


def _has_rows(part: Standings) -> bool:
    scores = (score for own in part.systems.values() for score in own.values())
    return part.n_rows > 0 or any(not math.isnan(score.estimate) for score in scores)


def _some(findings: Sequence[str]) -> str:
    more = len(findings) - _MOST_FINDINGS
    return "; ".join(findings[:_MOST_FINDINGS]) + (f"; and {more:,} more" if more > 0 else "")


def _of(system: str | None) -> str:
    return "" if system is None else f" of {quoted(system)}"


def _beside(value: float, limit: float) -> str:
    """Write a value with enough digits to show that it is not the limit."""
    if math.isnan(value):
        return "undefined"
    return f"{value:.4f}" if abs(value - limit) >= 1e-4 else f"{value:.12g}"
