"""The range of ranks that the data allow each system."""

from collections.abc import Mapping
from dataclasses import replace

from hitmiss._report.standings import Design, Field, Standings, Test, tests_of
from hitmiss._stats.significance import holm, is_significant


def with_ranks(design: Design, field: Field, whole: Standings) -> Standings:
    """Rank three systems or more by the first metric. Each one's tests are one family."""
    if len(whole.systems) < 3:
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


def _ranks(design: Design, system: str, tests: list[Test]) -> tuple[int, int]:
    leads = [
        design.lead(test, system)
        for test, p_value in zip(tests, holm([test.p_value for test in tests]), strict=True)
        if is_significant(p_value, design.plan.confidence)
    ]
    return 1 + sum(lead < 0 for lead in leads), 1 + len(tests) - sum(lead > 0 for lead in leads)
