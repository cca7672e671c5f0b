"""A comparison's answer in words: who is ahead, by how much, and whether the data can tell."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hitmiss._render.spelling import counted, percent, quoted
from hitmiss._report.changes import Change
from hitmiss._report.leaderboard import Design, Standings, Systems, Test, leaders, methods_of
from hitmiss._stats.results import p_clause
from hitmiss._stats.significance import error_rate, is_significant
from hitmiss._stats.sizes import USUAL_POWER, detectable

_COLLAPSE = 0.9
_MOST_NAMED = 8
_METHODS = {"mcnemar": "McNemar", "delong": "DeLong"}


def what_changed(design: Design, field: Systems, standings: Standings, unit: str) -> Iterator[str]:
    """The rows on which the leading pair differ, their largest clear move, and the worst fall."""
    test = leaders(design, standings, design.names[0])[2]
    if test.fixed is not None:
        won, lost = design.scoring.verbs(field.systems[name].view for name in (test.a, test.b))
        yield (
            f"Against {quoted(test.b)}, {quoted(test.a)} {won} {counted(test.fixed, unit)} "
            f"and {lost} {test.broken:,}. Whatever the metric, this counts {unit}s "
            f"{design.scoring.what_is_right(field.systems[test.a].view)}."
        )
    clear = [change for change in standings.changes if stands_out(design, change)]
    falls = [change for change in clear if change.difference.estimate < 0]
    for change in clear[:1] + [fall for fall in falls[:1] if fall is not clear[0]]:
        way = "down" if change.difference.estimate < 0 else "up"
        yield (
            f"Class {quoted(change.label)} has {change.metric} {change.score_a:.4f} in "
            f"{quoted(change.a)}, {way} from {change.score_b:.4f} in {quoted(change.b)} "
            f"(adjusted {p_clause(change.p_adjusted)})."
        )


def is_fall(design: Design, test: Test) -> bool:
    return test.significant and design.lead(test, test.a) < 0


def slice_falls(design: Design, slices: Mapping[Any, Standings]) -> Iterator[str]:
    """The clearest slice in which a system is worse than the baseline, or one that it beats."""
    falls = [
        (v, test) for v, part in slices.items() for test in part.tests if is_fall(design, test)
    ]
    if falls:
        value, test = min(
            falls, key=lambda fall: (fall[1].p_value, design.lead(fall[1], fall[1].a))
        )
        others = len({own for own, _ in falls}) - 1
        more = f" There is a clear fall in {counted(others, 'more slice')}." if others else ""
        yield (
            f"In the slice {quoted(value)}, {quoted(test.a)} is clearly behind {quoted(test.b)} in "
            f"{test.metric}, by {abs(test.difference.estimate):.4f} "
            f"(adjusted {p_clause(test.p_adjusted)}).{more}"
        )


def stands_out(design: Design, change: Change) -> bool:
    """Among many classes, a small one may collapse and yet not survive the correction."""
    is_large = abs(change.difference.estimate) >= _COLLAPSE
    is_clear_alone = is_significant(change.p_value, design.plan.confidence)
    return change.significant or (is_large and is_clear_alone)


def what_is_open(design: Design, standings: Standings) -> Iterator[str]:
    """Who could be first, and how large a difference these rows could have shown."""
    metric, confidence = design.names[0], design.plan.confidence
    first = [name for name, (best, _) in standings.ranks.items() if best == 1]
    if len(first) > 2:
        names = ", ".join(map(quoted, first[:_MOST_NAMED])) + ", ..." * (len(first) > _MOST_NAMED)
        yield f"In {metric}, any of {len(first):,} systems ({names}) could be the best."
    best, rival, test = leaders(design, standings, metric)
    reach = detectable(test.difference.low, test.difference.high, confidence)
    if not test.significant and 0 < reach < math.inf:
        evidence = "test set and these runs" if design.runs else "test set"
        yield (
            f"Tested on their own, {quoted(best)} and {quoted(rival)} would have to differ by "
            f"about {reach:.2g} in {metric} for this {evidence} to show it "
            f"{percent(USUAL_POWER)} of the time."
        )


def verdict(design: Design, standings: Standings, metric: str) -> str:
    """Set the best system against its rival, and then against the rest."""
    best, rival, test = leaders(design, standings, metric)
    others = [name for name in standings.systems if name != best]
    tests = standings.tests_in(metric)
    text = _duel(design, test, best, rival)
    if len(others) == 1 or not design.is_testable:
        return text
    if design.baseline is not None:
        return f"{text} {_against_baseline(design, tests)}"
    beaten = sum(t.significant and design.lead(t, best) > 0 for t in tests if best in (t.a, t.b))
    share = {0: "none", len(others): "each"}.get(beaten, beaten)
    return f"{text} It is clearly ahead of {share} of the {len(others)} others."


def _duel(design: Design, test: Test, system: str, rival: str) -> str:
    lead = design.lead(test, system)
    subject = f"In {test.metric}, {quoted(system)}"
    other = ("" if design.baseline is None else "the baseline ") + quoted(rival)
    if math.isnan(lead):
        return f"{subject} cannot be compared with {other}: a score is undefined."
    amount = f"{abs(lead):.4f}" if abs(lead) >= 5e-5 else f"{abs(lead):.1g}"
    place = f"ahead of {other} by {amount}" if lead > 0 else f"behind {other} by {amount}"
    text = f"{subject} is {place if lead else f'level with {other}'}"
    if not design.is_testable:
        return f"{text}, but these rows cannot be tested; see the notes."
    if math.isnan(test.p_adjusted):
        return f"{text}, but there is too little data for a test."
    if test.significant:
        finding = "and the data can tell them apart"
    elif design.alternative == "two-sided":
        finding = f"{'but' if lead else 'and'} the data cannot tell them apart"
    else:
        side = "higher" if design.alternative == "greater" else "lower"
        finding = f"and the data do not show that {quoted(test.a)} scores {side}"
    kind = "" if test.p_adjusted == test.p_value else "adjusted "
    return f"{text}, {finding} ({kind}{p_clause(test.p_adjusted)})."


def _against_baseline(design: Design, tests: Sequence[Test]) -> str:
    leads = [design.lead(test, test.a) for test in tests if test.significant]
    ahead, behind = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return f"Of {len(tests)} systems, the data put {ahead} ahead of it and {behind} behind."


def legend(design: Design, family: Sequence[Standings], slices: Sequence[Standings]) -> str:
    """What a star means among these tests."""
    if not design.is_testable:
        return ""
    n_tests, n_slice_tests = (sum(len(own.tests) for own in each) for each in (family, slices))
    level = percent(error_rate(design.plan.confidence))
    sides = "two-sided" if design.alternative == "two-sided" else "one-sided"
    pairing = "unpaired" if design.unpaired else "paired"
    method = " or ".join(_METHODS.get(own, own) for own in methods_of([*family, *slices]))
    text = f"* marks p under {level} in a {sides} {pairing} {method} test"
    text += " over the rows and the training runs" if design.runs else ""
    if design.corrected and n_tests + n_slice_tests > 1:
        text += f", after Holm's correction for {counted(n_tests, 'test')}"
        text += f" ({n_slice_tests:,} in the slices)" if n_slice_tests else ""
    return text + "."
