"""Populations of scores. The positives' logits are normal, and higher by `shift`."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

import hitmiss as hm
from bench import DATA
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial
from bench.data import Column

Random = np.random.Generator


class Scores(NamedTuple):
    positives: int
    negatives: int
    auc: float
    #: Logits are rounded to multiples of this.
    step: float = 0
    weighted: bool = False
    groups: int = 0

    def draw(self, rng: Random, systems: int = 1) -> tuple[Column, Column, dict[str, Any]]:
        n, extras = self.positives + self.negatives, {}
        truth, noise = np.arange(n) < self.positives, rng.normal(size=(systems, n))
        shared = rng.normal(size=n)
        if self.groups:
            extras["groups"] = np.arange(n) % self.groups
            shared = rng.normal(size=self.groups)[extras["groups"]] * (2 * truth - 1)
            shared = (shared + rng.normal(size=n)) / 2**0.5 if systems > 1 else shared
        if self.weighted:
            extras["sample_weight"] = rng.exponential(size=n)
        logits = (noise + shared) / 2**0.5 + truth * 2**0.5 * stats.norm.ppf(self.auc)
        return truth, np.round(logits / self.step) if self.step else logits, extras

    def interval(self, metric: str, rng: Random) -> hm.Interval:
        truth, (scores,), extras = self.draw(rng)
        return hm.Probabilities(truth, scores, **extras).interval(metric)

    def test(self, metric: str, rng: Random) -> hm.Difference:
        truth, (a, b), extras = self.draw(rng, 2)
        both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities", **extras)
        return both.test("a", "b", metric, n_resamples=400)

    def true_value(self, metric: str) -> float:
        """That of two million rows."""
        times = 2_000_000 // (self.positives + self.negatives)
        large = Scores(self.positives * times, self.negatives * times, self.auc, self.step)
        return large.interval(metric, np.random.default_rng(0)).estimate


def _calibration(n: int, power: float, rng: Random) -> hm.Interval:
    scores = rng.random(n)
    return hm.Probabilities(rng.random(n) < scores**power, scores).interval("ece")


def _chosen_f1(population: Scores, rng: Random) -> hm.Interval:
    """The interval, less the F1 that its threshold has in the population."""
    truth, (scores,), _ = population.draw(rng)
    chosen = hm.Probabilities(truth, scores).choose_threshold("f1")
    tp = population.positives * special.ndtr(2**0.5 * special.ndtri(population.auc) - chosen.value)
    fp = population.negatives * special.ndtr(-chosen.value)
    true, found = 2 * tp / (tp + fp + population.positives), chosen.scores["f1"]
    return hm.Interval(found.estimate - true, found.low - true, found.high - true, 0.95, "auto")


@cache
def _cifar() -> tuple[Column, Column]:
    path = next((DATA / "probabilities/cifar10").glob("*.csv*"))
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, 0].astype(int), table[:, 1:]


def _of_cifar(metric: str, rng: Random | None) -> hm.Interval:
    truth, logits = _cifar()
    rows = slice(None) if rng is None else rng.integers(len(truth), size=500)
    return hm.Probabilities(truth[rows], logits[rows], logits=True).interval(metric)


_POPULATIONS = {
    "300 positives of 1,000, AUC 0.85": Scores(300, 700, 0.85),
    "10 positives of 200, AUC 0.9": Scores(10, 190, 0.9),
    "10 positives of 200, AUC 0.99": Scores(10, 190, 0.99),
    "50 positives of 300, heavy ties": Scores(50, 250, 0.85, step=1.5),
    "50 positives of 300, weights": Scores(50, 250, 0.85, weighted=True),
    "100 positives of 400, 10 groups": Scores(100, 300, 0.85, groups=10),
}
_RANKED = ("roc_auc", "average_precision", "recall@fpr0.1")


def coverage() -> list[Trial]:
    trials: list[Trial] = [
        AnyCoverage(name, metric, partial(scores.interval, metric), scores.true_value(metric))
        for metric in _RANKED
        for name, scores in _POPULATIONS.items()
    ]
    for name, power, truth in (("calibrated", 1, 0), ("overconfident", 2, 1 / 6)):
        draw = partial(_calibration, 500, power)
        trials.append(AnyCoverage(f"{name}, 500 rows", "ece", draw, truth, 0.95))
    for n in (15, 100):
        draw = partial(_chosen_f1, Scores(n, 9 * n, 0.9))
        trials.append(AnyCoverage(f"a threshold chosen on {n} positives", "f1", draw, 0, 0.94))
    for metric in ("roc_auc_macro", "average_precision_macro", "brier") * DATA.is_dir():
        truth = _of_cifar(metric, None).estimate
        trials.append(AnyCoverage("CIFAR-10, 500 rows", metric, partial(_of_cifar, metric), truth))
    return trials


def false_positives() -> list[Trial]:
    return [
        AnyRejections(name, metric, partial(scores.test, metric))
        for metric in _RANKED
        for name, scores in _POPULATIONS.items()
    ]
