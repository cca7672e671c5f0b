"""Every metric of a default report, in every task, at three sizes and in four designs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

import hitmiss as hm
from bench.calibration import trials
from bench.calibration.pools import Pool, every_pool
from bench.calibration.trials import Outcome, Outcomes, allowance
from bench.data import Column
from hitmiss._stats.plan import Plan
from hitmiss._stats.resampling import Tester

SIZES = (50, 200, 2000)
DESIGNS = ("plain", "weights", "groups", "slices")
LEAST_COVERAGE = 0.93
_WEIGHT_SIGMA = 0.75
_SLICES = 4
_CLASS_RATIOS = ("precision", "recall", "f1")
#: The metrics whose power and margins are measured. A comparison's report opens with these.
_MAIN = {
    "labels": ("f1_macro", "accuracy"),
    "probabilities": ("roc_auc", "average_precision", "roc_auc_macro", "average_precision_macro"),
    "multilabel": ("f1_micro", "f1_macro"),
    "spans": ("f1_micro",),
    "values": ("mean",),
}


@dataclass(frozen=True)
class Rows:
    """Positions in a pool, and their weights, groups or slices."""

    at: Column
    extras: dict[str, Column]


class Population:
    """A pool under one design, and its true scores."""

    def __init__(self, pool: Pool, design: str) -> None:
        self.pool, self.design, rng = pool, design, np.random.default_rng(0)
        # A small pool is repeated, so that it can be cut into many groups.
        at, extras = np.resize(np.arange(len(pool)), len(pool) * -(-20_000 // len(pool))), {}
        if design == "groups":
            at = at[np.argsort(self._ease()[at] + 3 * rng.normal(size=len(at)))]
            ends = np.cumsum(np.ceil(rng.lognormal(1.4, 0.6, len(at)))).astype(int)
            self.members = np.split(at, ends[ends < len(at)])
            extras["groups"] = np.searchsorted(ends, np.arange(len(at)), side="right")
        self.whole = self.count(Rows(at, extras), pool.better[at], pool.worse[at])
        self.metrics = list(self.whole["a"].scores())
        self.main = [name for name in _MAIN[pool.task] if name in self.metrics]
        self.true_score = cache(self._true_score)
        self.systems = {name: self.whole[name] for name in "ab"}

    def _ease(self) -> Column:
        """A standardised measure of how well the better system does. Groups are alike in it."""
        pool, truth = self.pool, self.pool.truth
        if truth is None:
            ease = pool.better
        elif pool.task != "probabilities":
            ease = [np.array_equal(*both) for both in zip(truth, pool.better, strict=True)]
        elif truth.shape == pool.better.shape:
            centred = (pool.better - pool.better.mean()) * (2 * truth - 1)
            ease = centred.reshape(len(truth), -1).mean(axis=1)
        else:
            ease = pool.better[np.arange(len(truth)), truth]
        return (np.asarray(ease, float) - np.mean(ease)) / np.std(ease)

    def draw(self, n_rows: int, rng: np.random.Generator) -> Rows:
        if self.design == "groups":
            drawn = [self.members[i] for i in rng.integers(len(self.members), size=n_rows // 5)]
            groups = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
            return Rows(np.concatenate(drawn), {"groups": groups})
        extras = {
            "weights": {"sample_weight": rng.lognormal(0, _WEIGHT_SIGMA, n_rows)},
            "slices": {"slices": np.arange(n_rows) % _SLICES},
        }
        return Rows(rng.integers(len(self.pool), size=n_rows), extras.get(self.design, {}))

    def count(self, rows: Rows, a: Column, b: Column) -> hm.Comparison:
        pool = self.pool
        truth = None if pool.truth is None else pool.truth[rows.at]
        both = hm.Comparison(truth, {"a": a, "b": b}, task=pool.task, **rows.extras, **pool.options)
        return both.by_slice()[0] if "slices" in rows.extras else both

    def mixed(self, rows: Rows, share: float, rng: np.random.Generator) -> hm.Comparison:
        """The systems change places in this share of the rows or groups: equal at a half."""
        units = rows.extras.get("groups", np.arange(len(rows.at)))
        swapped = (rng.random(len(units)) < share)[units]
        a, b = self.pool.better[rows.at], self.pool.worse[rows.at]
        a[swapped], b[swapped] = b[swapped], a[swapped]
        return self.count(rows, a, b)

    @cached_property
    def signal(self) -> float:
        """The true difference in the first main metric, over the standard error of one row."""
        found = self.whole.test("a", "b", self.main[0])
        return 3.92 * abs(found.estimate) / (found.high - found.low) / math.sqrt(found.n_rows)

    def _true_score(self, system: str, metric: str, classes: frozenset[Any] | None) -> float:
        if classes is None:
            return float(self.systems[system].score(metric.removesuffix("_debiased")))
        return float(np.mean([self._class_scores(system, metric)[label] for label in classes]))

    @cache  # noqa: B019
    def _class_scores(self, system: str, metric: str) -> dict[Any, float]:
        whole = self.systems[system]
        name = metric.removesuffix("_macro").replace("balanced_accuracy", "recall")
        return dict(zip(whole.labels, whole.per_class(name), strict=True))

    def truth(self, system: str, metric: str, counted: Any) -> float:
        """A macro average is over the classes that the test set's own average takes in."""
        by_class = metric.endswith("_macro") or metric == "balanced_accuracy"
        if self.pool.task == "values" or not by_class:
            return self.true_score(system, metric, None)
        if self.pool.task == "probabilities":
            seen = ~np.isnan(counted.per_class("roc_auc"))
        else:
            predicted = counted.per_class("fp") * (metric != "balanced_accuracy")
            seen = counted.per_class("support") + predicted > 0
        classes = frozenset(np.array(counted.labels, object)[seen])
        return self.true_score(system, metric, classes) if classes else math.nan

    @cached_property
    def classes(self) -> dict[str, tuple[Any, dict[str, float]]]:
        """The commonest and the rarest class of the table of classes, with their true scores."""
        whole = self.systems["a"]
        if not hasattr(whole, "top_confusions") or "f1" in self.metrics:
            return {}
        order, scores = (
            np.argsort(whole.per_class("support")),
            {r: whole.per_class(r) for r in _CLASS_RATIOS},
        )
        ends = {"the commonest class": order[-1], "the rarest class": order[0]}
        return {
            name: (whole.labels[i], {r: scores[r][i] for r in scores}) for name, i in ends.items()
        }


@cache
def _population(name: str, design: str, seed: int) -> Population:
    return Population(every_pool(seed)[name](), design)


@dataclass(frozen=True)
class Cell:
    """One pool, size and design. Each simulation draws one test set, and asks it everything."""

    pool: str
    n_rows: int
    design: str
    seed: int
    metric = ""

    @property
    def name(self) -> str:
        return f"{self.pool}; {self.n_rows:,} rows; {self.design}"

    def run(self, rng: np.random.Generator, n_resamples: int, with_peers: bool) -> Outcome:
        population = _population(self.pool, self.design, self.seed)
        rows, outcome = population.draw(self.n_rows, rng), {}
        drawing = {"n_resamples": n_resamples // 4, "seed": int(rng.integers(2**32))}
        apart, equal = population.mixed(rows, 0, rng), population.mixed(rows, 0.5, rng)
        a, b = apart["a"], apart["b"]
        for metric, (estimate, low, high), truth in _intervals(population, a):
            if math.isfinite(estimate + truth):
                outcome[f"{metric}|covers"] = low - 1e-12 <= truth <= high + 1e-12
                outcome |= {f"{metric}|error": estimate - truth, f"{metric}|width": high - low}

        def rejects(both: hm.Comparison, metric: str, **how: Any) -> bool:
            return both.test("a", "b", metric, **drawing, **how).p_value < trials.LEVEL

        # The metrics share one pass over the rows, as they do in a report.
        plan = Plan.checked(0.95, n_resamples // 4, False, drawing["seed"])
        tester = Tester(
            population.metrics, equal._task.scoring.checked({}), plan, "auto", "two-sided"
        )
        for metric, found in zip(population.metrics, tester.pair(equal._state, 0, 1), strict=True):
            outcome[f"{metric}|false"] = found.p_value < trials.LEVEL
        for metric in population.main:
            gap = population.truth("a", metric, a) - population.truth("b", metric, b)
            if gap > 0:
                outcome[f"{metric}|margin"] = (
                    apart.test("b", "a", metric, margin=gap).p_value < trials.LEVEL
                )
        if with_peers:
            # A difference of 2.5 standard errors, or else all that there is.
            strength = min(1, 2.5 / population.signal / math.sqrt(apart.n_rows))
            unequal = population.mixed(rows, (1 - strength) / 2, rng)
            method = "bootstrap" if self.design == "weights" else "permutation"
            for metric in population.main:
                outcome[f"{metric}|power"] = rejects(unequal, metric)
                outcome[f"{metric}|textbook"] = rejects(unequal, metric, method=method)
                outcome[f"{metric}|textbook false"] = rejects(equal, metric, method=method)
        return outcome

    def judge(self, outcomes: Outcomes) -> list[dict[str, str]]:
        metrics = dict.fromkeys(key.partition("|")[0] for key in outcomes)
        return [self._judged(metric, outcomes) for metric in metrics]

    def _judged(self, metric: str, outcomes: Outcomes) -> dict[str, str]:
        own = {
            key.partition("|")[2]: v for key, v in outcomes.items() if key.startswith(f"{metric}|")
        }

        def exceeds(name: str, limit: float) -> bool:
            return name in own and own[name].mean() > limit + allowance(limit, len(own[name]))

        own["misses"], most = 1 - own["covers"], trials.MAX_FALSE_POSITIVES
        # A textbook test sets the mark only where it keeps its own level.
        is_weak = "power" in own and not exceeds("textbook false", most)
        missed = {
            "coverage": exceeds("misses", 1 - LEAST_COVERAGE),
            "false positives": exceeds("false", most),
            "margin": exceeds("margin", most),
            "power": is_weak and not trials.is_as_powerful(own["power"], own["textbook"]),
        }
        rates = {name: f"{values.mean():.3f}" for name, values in own.items()}
        spread = 3.92 * own["error"].std()
        return {
            "Population": self.name,
            "Metric": f"`{metric}`",
            "Coverage": rates["covers"],
            "Width": f"{own['width'].mean() / spread:.2f}" if spread > 1e-12 else "",
            **{title: rates.get(name, "") for title, name in _COLUMNS.items()},
            "Met": trials.verdict(**{name: not fails for name, fails in missed.items()}),
        }


_COLUMNS = {
    "False positives": "false",
    "At the margin": "margin",
    "Power": "power",
    "Textbook power": "textbook",
}


def _intervals(population: Population, counted: Any) -> Iterator[tuple[str, list[float], float]]:
    """Each metric's name, its estimate and bounds, and its true value."""
    found = counted.scores(population.metrics, intervals=True)
    for metric in population.metrics:
        ends = [found[metric + end] for end in ("", "_low", "_high")]
        yield metric, ends, population.truth("a", metric, counted)
    for name, (label, truths) in population.classes.items():
        if label in counted.labels:
            found = counted.scores(_CLASS_RATIOS, intervals=True, pos_label=label)
            for ratio, truth in truths.items():
                yield (
                    f"{ratio} of {name}",
                    [found[ratio + end] for end in ("", "_low", "_high")],
                    truth,
                )


def cells(seed: int) -> list[Cell]:
    return [
        Cell(pool, n_rows, design, seed)
        for pool in every_pool(seed)
        for n_rows in SIZES
        for design in DESIGNS
        # A slice of 200 rows has as many as the smallest test set.
        if design != "slices" or n_rows == 200
    ]
