"""Searches for slices: of mistakes that fall at random, and of a planted pair."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

import hitmiss as hm
from bench.calibration.trials import LEVEL, Outcome, Outcomes, allowance, verdict


@dataclass(frozen=True)
class FalseFindings:
    """With groups, each has its own rate, its own value of three columns, and its own words."""

    name: str
    rate: float
    #: The spread of the logarithms of the groups' sizes, if there are groups.
    sizes: float | None = None
    systems: int = 1
    metric: str = "find_slices"

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        rows, n_groups = 2000, 2000 if self.sizes is None else 150
        shares = rng.lognormal(0, self.sizes or 0, n_groups)
        group = rng.choice(n_groups, rows, p=shares / shares.sum())
        group = np.arange(rows) if self.sizes is None else group
        table = {f"g{at}": rng.integers(5, size=n_groups)[group] for at in range(3)}
        table |= {"x": rng.normal(size=rows), "label": rng.integers(2, size=rows), "doc_id": group}
        words = np.char.add("w", (rng.zipf(1.3, (2, n_groups)) % 200).astype(str))
        table["text"] = np.char.add(np.char.add(words[0], " "), words[1])[group]
        for name in (names := ["new", "old"][: self.systems]):
            rates = rng.beta(3 * self.rate, 3 * (1 - self.rate), n_groups)[group]
            table[name] = table["label"] ^ (rng.random(rows) < rates)
        report = hm.find_slices(
            pa.table(table),
            pred=names if self.systems > 1 else "new",
            groups=None if self.sizes is None else "doc_id",
        )
        return {"found": bool(report.to_dict()["findings"])}

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        found = outcomes["found"]
        met = verdict(rate=found.mean() <= LEVEL + allowance(LEVEL, len(found)))
        return _row(self.name, "any finding", found.mean(), LEVEL, met)


@dataclass(frozen=True)
class PlantedPair:
    name: str = "200 of 20,000 rows, 30% wrong against 10%"
    metric: str = "find_slices"

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        table = {f"c{at}": rng.integers(10, size=20_000) for at in range(8)}
        rates = np.where((table["c0"] == 3) & (table["c1"] == 6), 0.3, 0.1)
        table["correct"] = rng.random(20_000) >= rates
        found = hm.find_slices(pa.table(table), task="values").to_dict()["findings"]
        planted = [("c0", "==", 3), ("c1", "==", 6)]
        return {
            "found": bool(found) and [(*c.values(),) for c in found[0]["conditions"]] == planted
        }

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        found = outcomes["found"]
        met = verdict(power=found.mean() >= 0.9 - allowance(0.9, len(found)))
        return _row(self.name, "the pair first", found.mean(), 0.9, met)


def _row(name: str, event: str, rate: float, target: float, met: str) -> dict[str, str]:
    cells = {"Setting": name, "Metric": event, "default": f"{rate:.3f}"}
    return cells | {"Target": f"{target:g}", "Met": met}


def trials() -> list[FalseFindings | PlantedPair]:
    groups = {"rows": None, "equal groups": 0.0, "unequal groups": 1.5}
    return [
        *(
            FalseFindings(f"{name}, {rate:.0%} wrong, {kind}", rate, sizes, systems)
            for name, sizes in groups.items()
            for rate in (0.2, 0.02)
            for systems, kind in enumerate(("one system", "two systems"), 1)
        ),
        PlantedPair(),
    ]
