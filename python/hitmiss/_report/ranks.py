"""The range of ranks that the data allow each system."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hitmiss._native import rank_range
from hitmiss._render.spelling import quoted
from hitmiss._report.leaderboard import Design, Standings, Systems, Test, leaders, tests_of
from hitmiss._stats.significance import error_rate


def with_ranks(design: Design, field: Systems, whole: Standings) -> Standings:
    """Rank three systems or more by the first metric. Each one's tests are one family."""
    if len(whole.systems) < 3 or not design.is_testable:
        return whole
    tests = whole.tests_in(design.names[0])
    if design.baseline is not None or design.alternative != "two-sided":
        every = replace(design, metrics=design.metrics[:1], baseline=None, alternative="two-sided")
        tests = tests_of(every, field, every.pairs(list(whole.systems)))
    own: Mapping[str, list[Test]] = {name: [] for name in whole.systems}
    for test in tests:
        own[test.a].append(test)
        own[test.b].append(test)
    return whole._replace(ranks={name: _ranks(design, name, own[name]) for name in own})


def rank_notes(design: Design, whole: Standings) -> Iterator[str]:
    """Why the best system may hold first place alone, though the verdict leaves that open."""
    best, _, test = leaders(design, whole, design.names[0])
    if whole.ranks.get(best) == (1, 1) and not test.significant:
        yield (
            f"The rank of {quoted(best)} is corrected only for its own tests in {test.metric}. "
            "The verdict is corrected for every test in the report, and so is more cautious."
        )


def _ranks(design: Design, system: str, tests: list[Test]) -> tuple[int, int]:
    leads, p_values = [design.lead(t, system) for t in tests], [t.p_value for t in tests]
    return rank_range(leads, p_values, error_rate(design.plan.confidence))
