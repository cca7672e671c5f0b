"""Checks that hitmiss and its peers agree, measures them, and records the rows."""

import json
import os
import subprocess
import sys
import textwrap
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from bench.rows import Figure, Race, Timing

MIN_ROUNDS = 3


@dataclass(frozen=True)
class Peer:
    """Another way to do the same work.

    ``agrees`` takes hitmiss's answer and the peer's. A peer too slow for the whole workload does
    ``share`` of it, and its time is scaled up. One that was timed once gives its ``seconds``.
    """

    name: str
    run: Callable[[], Any]
    agrees: Callable[[Any, Any], bool]
    share: float = 1.0
    seconds: float | None = None


class Table:
    """Adds one test's rows to its topic's table. A test may run one race."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self.budget = min(1.0, request.config.getoption("scale"))

    def race(
        self,
        workload: str,
        ours: Callable[[], Any],
        peers: Sequence[Peer],
        *,
        against: Sequence[str] = (),
        target: float | None = None,
        read_only: Callable[[], Any] | None = None,
    ) -> Race:
        """Times ``ours`` and the peers, each at its best, once they are seen to agree.

        The ratio is to the fastest of the peers named in ``against``, or of all of them.
        ``read_only`` merely reads the input.
        """
        answer = ours()
        for peer in peers:
            assert peer.agrees(answer, peer.run()), f"{peer.name} gives another answer"
        benchmark = self._request.getfixturevalue("benchmark")
        benchmark.pedantic(ours, rounds=self._rounds(ours))
        timings = {
            peer.name: Timing((peer.seconds or self.seconds(peer.run)) / peer.share, peer.share < 1)
            for peer in peers
        }
        rival = min(against or timings, key=lambda name: timings[name].seconds)
        floor = self.seconds(read_only) if read_only else None
        row = Race(workload, benchmark.stats["min"], timings, rival, target, floor)
        self._request.node.user_properties.append(("row", row))
        return row

    def figure(
        self,
        workload: str,
        value: float,
        unit: str,
        *,
        under: float | None = None,
        at_least: float | None = None,
        peers: Mapping[str, float] | None = None,
    ) -> None:
        """Records a measurement that is not a time, such as memory or a score."""
        row = Figure(workload, value, unit, under, at_least, dict(peers or {}))
        self._request.node.user_properties.append(("row", row))

    def seconds(self, run: Callable[[], Any]) -> float:
        """The best time of several calls."""
        return min(timeit.repeat(run, number=1, repeat=self._rounds(run)))

    def _rounds(self, run: Callable[[], Any]) -> int:
        """How many calls fill the time budget, judged by one that also warms up."""
        return max(MIN_ROUNDS, int(self.budget / timeit.timeit(run, number=1)))


def in_new_process(script: str, settings: Mapping[str, str] | None = None) -> Any:
    """What a Python script prints as JSON. It can import ``bench``."""
    output = subprocess.check_output(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=Path(__file__).parents[1],
        env={**os.environ, **(settings or {})},
    )
    return json.loads(output)


def peak_megabytes(setup: str, work: str) -> tuple[float, float]:
    """A new process's resident memory after ``setup``, and its peak during ``work``."""
    if sys.platform != "linux":
        pytest.skip("peak memory is read from Linux's /proc")
    start = "from bench import memory as _memory; _before = _memory.restart_peak()"
    finish = "print([_before, _memory.peak()])"
    before, peak = in_new_process("\n".join(map(textwrap.dedent, [setup, start, work, finish])))
    return before, peak
