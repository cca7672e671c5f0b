"""The kinds of trial: what each measures on one test set, and how it is judged over many.

A verdict allows two standard errors of the simulation.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import hitmiss as hm
from bench import plain
from bench.calibration.populations import Population, Sample
from bench.calibration.real import RealPopulation
from bench.data import Column

LEVEL = 0.05
MAX_FALSE_POSITIVES = 0.06
MIN_SHARE_OF_POWER = 0.8

Outcome = dict[str, float]
Outcomes = dict[str, Column]


@dataclass(frozen=True)
class Coverage:
    """Intervals for one system's score, or for the difference between two systems."""

    name: str
    population: Population | RealPopulation
    metric: str = "f1_macro"
    target: float = 0.93
    max_width: float = 1.3

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        sample = self.population.draw(rng)
        options = _options(rng, n_resamples) | {"stratify": self.population.stratified}
        if len(sample.preds) == 2:
            found = {"auto": _comparison(sample).test("a", "b", self.metric, **options)}
        else:
            cm = _matrix(sample)
            methods = {"auto": "auto"}
            if with_peers:
                methods |= {"percentile": "percentile", "BCa": "bca"}
            found = {n: cm.interval(self.metric, method=m, **options) for n, m in methods.items()}
        truth, auto = self.population.true_value(self.metric, sample), found["auto"]
        covers = {name: each.low <= truth <= each.high for name, each in found.items()}
        return covers | {"estimate": auto.estimate, "width": auto.high - auto.low}

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        n = len(outcomes["auto"])
        width = outcomes["width"].mean() / (3.92 * outcomes["estimate"].std(ddof=1))
        return {
            "Population": self.name,
            "Metric": f"`{self.metric}`",
            **_rates(outcomes, "percentile", "BCa", "auto"),
            "Width": f"{width:.2f}",
            "Target": f"{self.target:g}",
            "Met": verdict(
                coverage=outcomes["auto"].mean() >= self.target - allowance(self.target, n),
                width=width <= self.max_width * (1 + 2 / math.sqrt(2 * n)),
            ),
        }


@dataclass(frozen=True)
class Rejections:
    """Two-sided tests of two systems: those of ``population``, or its one against ``other``'s.

    ``with_plain`` adds the percentile bootstrap in numpy, which is slow when cells are many.
    """

    name: str
    population: Population
    metric: str = "f1_macro"
    other: Population | None = None
    with_plain: bool = True

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        populations = [self.population, *([self.other] if self.other else [])]
        samples = [population.draw(rng) for population in populations]
        options = _options(rng, n_resamples)
        if self.other:
            test, systems = hm.unpaired_test, [_matrix(sample) for sample in samples]
        else:
            test, systems = _comparison(samples[0]).test, ["a", "b"]
        methods = {"default": "auto"}
        if with_peers and samples[0].weights is None:
            methods["permutation"] = "permutation"
        outcome = {
            name: test(*systems, self.metric, method=method, **options).p_value < LEVEL
            for name, method in methods.items()
        }
        if self.wants_plain(with_peers):
            a, b = (s for sample in samples for s in self._plain_scores(sample, rng, n_resamples))
            low, high = np.quantile(a - b, [LEVEL / 2, 1 - LEVEL / 2])
            outcome["percentile bootstrap"] = not low <= 0 <= high
        return outcome

    def wants_plain(self, with_peers: bool) -> bool:
        return self.with_plain and with_peers

    def true_difference(self) -> float:
        subtracted = self.other.true_value(self.metric) if self.other else 0
        return self.population.true_value(self.metric) - subtracted

    def _plain_scores(
        self, sample: Sample, rng: np.random.Generator, n_resamples: int
    ) -> list[Column]:
        """Each system's score on the same replicates."""
        n_rows = len(sample.truth)
        amount = np.ones(n_rows) if sample.weights is None else sample.weights
        if sample.groups is None and sample.weights is None:
            _, unit, counts = np.unique(sample.cell, return_inverse=True, return_counts=True)
            amount = amount / counts[unit]
            draws = rng.multinomial(n_rows, counts / n_rows, n_resamples)
        else:
            unit = np.arange(n_rows) if sample.groups is None else sample.groups
            n_units = unit.max() + 1
            draws = rng.multinomial(n_units, np.full(n_units, 1 / n_units), n_resamples)
        n_classes = self.population.n_classes
        units = (
            plain.totals_of_units(sample.truth, p, n_classes, unit, amount) for p in sample.preds
        )
        return [plain.score(self.metric, plain.totals_of_draws(draws, each)) for each in units]

    def _cells(self, outcomes: Outcomes) -> dict[str, str]:
        rates = _rates(outcomes, "percentile bootstrap", "permutation", "default")
        return {"Setting": self.name, "Metric": f"`{self.metric}`", **rates}


class FalsePositives(Rejections):
    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        assert abs(self.true_difference()) < 1e-9, f"the systems of {self.name} are not equal"
        rejected = outcomes["default"]
        limit = MAX_FALSE_POSITIVES + allowance(MAX_FALSE_POSITIVES, len(rejected))
        met = verdict(rate=rejected.mean() <= limit)
        return self._cells(outcomes) | {"Target": f"{MAX_FALSE_POSITIVES:g}", "Met": met}


class Power(Rejections):
    def wants_plain(self, with_peers: bool) -> bool:
        """The verdict rests on it, so it runs on every test set."""
        return True

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        ours, theirs = outcomes["default"], outcomes["percentile bootstrap"]
        return self._cells(outcomes) | {
            "True difference": f"{self.true_difference():.3f}",
            "Ratio": f"{ours.sum() / theirs.sum():.2f}" if theirs.any() else "",
            "Target": f"{MIN_SHARE_OF_POWER:g}",
            "Met": verdict(power=is_as_powerful(ours, theirs)),
        }


@dataclass(frozen=True)
class AnyCoverage:
    """Default intervals for any task. `draw` makes a test set, and gives its interval."""

    name: str
    metric: str
    draw: Callable[[np.random.Generator], hm.Interval | hm.Difference]
    truth: float
    target: float = 0.93

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        found = self.draw(rng)
        covers = found.low <= self.truth <= found.high
        return {"auto": covers, "estimate": found.estimate, "width": found.high - found.low}

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        least = self.target - allowance(self.target, len(outcomes["auto"]))
        return {
            "Population": self.name,
            "Metric": f"`{self.metric}`",
            **_rates(outcomes, "auto"),
            "Width": f"{outcomes['width'].mean() / (3.92 * outcomes['estimate'].std(ddof=1)):.2f}",
            "Target": f"{self.target:g}",
            "Met": verdict(coverage=outcomes["auto"].mean() >= least),
        }


@dataclass(frozen=True)
class AnyRejections:
    """Default tests of two equally good systems, for any task."""

    name: str
    metric: str
    draw: Callable[[np.random.Generator], hm.Difference]
    target: float = MAX_FALSE_POSITIVES

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        return {"default": self.draw(rng).p_value < LEVEL}

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        most = self.target + allowance(self.target, len(outcomes["default"]))
        return {
            "Setting": self.name,
            "Metric": f"`{self.metric}`",
            **_rates(outcomes, "default"),
            "Target": f"{self.target:g}",
            "Met": verdict(rate=outcomes["default"].mean() <= most),
        }


@dataclass(frozen=True)
class AnyPower:
    """`draw` makes a test set, and gives the p-values of the default test and of a textbook one."""

    name: str
    metric: str
    draw: Callable[[np.random.Generator], tuple[float, float]]
    textbook: str

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        return dict(zip(("default", "textbook"), np.less(self.draw(rng), LEVEL), strict=True))

    def judge(self, outcomes: Outcomes) -> dict[str, str]:
        return {
            "Setting": self.name,
            "Metric": f"`{self.metric}`",
            **_rates(outcomes, "default", "textbook"),
            "Textbook test": self.textbook,
            "Met": verdict(power=is_as_powerful(outcomes["default"], outcomes["textbook"])),
        }


def is_as_powerful(ours: Column, theirs: Column) -> bool:
    lead = ours - MIN_SHARE_OF_POWER * theirs
    return bool(lead.mean() >= -2 * lead.std(ddof=1) / math.sqrt(len(lead)))


Trial = Coverage | FalsePositives | Power | AnyCoverage | AnyRejections | AnyPower


def _matrix(sample: Sample) -> hm.ConfusionMatrix:
    columns = {"sample_weight": sample.weights, "groups": sample.groups}
    return hm.ConfusionMatrix(sample.truth, sample.preds[0], **columns)


def _comparison(sample: Sample) -> hm.Comparison:
    systems = dict(zip("ab", sample.preds, strict=True))
    return hm.Comparison(sample.truth, systems, sample_weight=sample.weights, groups=sample.groups)


def _options(rng: np.random.Generator, n_resamples: int) -> dict[str, int]:
    return {"n_resamples": n_resamples, "seed": int(rng.integers(2**32))}


def _rates(outcomes: Outcomes, *names: str) -> dict[str, str]:
    return {name: f"{outcomes[name].mean():.3f}" if name in outcomes else "" for name in names}


def allowance(rate: float, n_simulations: int) -> float:
    return 2 * math.sqrt(rate * (1 - rate) / n_simulations)


def verdict(**checks: bool) -> str:
    missed = [name for name, met in checks.items() if not met]
    return f"no: {', '.join(missed)}" if missed else "yes"
