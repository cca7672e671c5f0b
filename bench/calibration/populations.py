"""Populations whose scores are known exactly, and test sets drawn from them.

A system is a matrix of P(prediction | truth).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq

from bench import plain
from bench.data import Column

# The correlation between two rows of one group.
GROUP_CORRELATION = 0.1


@dataclass(frozen=True)
class Sample:
    """A test set's rows. ``cell`` is the population's cell that each came from."""

    cell: Column
    truth: Column
    preds: Column
    weights: Column | None
    groups: Column | None


@dataclass(frozen=True)
class Population:
    """Cells of a truth and one prediction per system, their shares, and how rows are drawn.

    ``size_sigma`` and ``weight_sigma`` are the spreads of log-normal group sizes and weights.
    """

    truth: Column
    preds: Column
    shares: Column
    n_rows: int
    n_groups: int = 0
    size_sigma: float = 0.0
    weight_sigma: float = 0.0
    stratified: bool = False

    @property
    def n_classes(self) -> int:
        return int(self.truth.max()) + 1

    def grouped(self, n_groups: int, size_sigma: float = 0.0) -> Self:
        return replace(self, n_groups=n_groups, size_sigma=size_sigma)

    def weighted(self, sigma: float) -> Self:
        return replace(self, weight_sigma=sigma)

    def with_quotas(self) -> Self:
        """Every test set has the same number of rows of each class."""
        class_shares = np.bincount(self.truth, self.shares)
        quotas = np.round(class_shares * self.n_rows)
        shares = self.shares * (quotas / quotas.sum() / class_shares)[self.truth]
        return replace(self, shares=shares, n_rows=int(quotas.sum()), stratified=True)

    def true_value(self, metric: str, sample: Sample | None = None) -> float:
        """The score of one system, or the first's less the second's, whatever was drawn."""
        mass = self.shares * self._typical_weights() if self.weight_sigma else self.shares
        first, *others = (
            float(plain.score(metric, plain.totals(self.truth, pred, self.n_classes, mass)))
            for pred in self.preds
        )
        return first - sum(others)

    def draw(self, rng: np.random.Generator) -> Sample:
        counts = self._draw_counts(rng)
        part, cell = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(self.truth))
        weights = None
        if self.weight_sigma:
            weights = self._typical_weights()[cell] * rng.lognormal(0, self.weight_sigma, len(cell))
        groups = part if self.n_groups else None
        return Sample(cell, self.truth[cell], self.preds[:, cell], weights, groups)

    def _draw_counts(self, rng: np.random.Generator) -> Column:
        """The rows in each cell, with a line for each group or stratum if there are any."""
        if self.stratified:
            strata = self.shares * (self.truth == np.arange(self.n_classes)[:, None])
            sizes = strata.sum(1)
            quotas = np.round(sizes * self.n_rows).astype(int)
            return rng.multinomial(quotas, strata / sizes[:, None])
        if self.n_groups:
            # A group's own shares average to the population's and do not depend on its size, so
            # grouping leaves the true scores as they are.
            own = rng.dirichlet(self.shares * (1 / GROUP_CORRELATION - 1), self.n_groups)
            relative = rng.lognormal(-(self.size_sigma**2) / 2, self.size_sigma, self.n_groups)
            return rng.multinomial(np.ceil(relative * self.n_rows / self.n_groups).astype(int), own)
        return rng.multinomial(self.n_rows, self.shares)

    def _typical_weights(self) -> Column:
        """Weights depend on the class, so that ignoring them gives another score."""
        return 1 + self.truth % 3


def zipf(n_classes: int, z: float) -> Column:
    shares = np.arange(1.0, n_classes + 1) ** -z
    return shares / shares.sum()


def near_misses(n_classes: int, accuracy: float) -> Column:
    """Errors go evenly to the next three classes, cyclically, and never to the true one."""
    right = np.eye(n_classes)
    wrong = [np.roll(right, step, 1) for step in range(1, min(4, n_classes))]
    return accuracy * right + (1 - accuracy) * np.mean(wrong, 0)


def single(class_shares: Column, system: Column, n_rows: int) -> Population:
    truth, pred = np.nonzero(system)
    return Population(truth, pred[None], class_shares[truth] * system[truth, pred], n_rows)


def pair(class_shares: Column, a: Column, b: Column, n_rows: int, copies: float = 0) -> Population:
    """The second system repeats the first on a share of the rows, and elsewhere follows ``b``."""
    cells = [
        (true, i, j, share * a[true, i] * (copies * (i == j) + (1 - copies) * b[true, j]))
        for true, share in enumerate(class_shares)
        for i in np.flatnonzero(a[true])
        for j in sorted({i, *np.flatnonzero(b[true])})
    ]
    truth, first, second, shares = map(np.array, zip(*(c for c in cells if c[3]), strict=True))
    return Population(truth, np.array([first, second]), shares, n_rows)


def ranked(n_classes: int, z: float, accuracy: float, n_rows: int) -> Population:
    """Class shares fall as 1/rank^z, and errors are near misses."""
    return single(zipf(n_classes, z), near_misses(n_classes, accuracy), n_rows)


def rivals(
    n_classes: int, z: float, accuracies: tuple[float, float], n_rows: int, copies: float = 0.5
) -> Population:
    a, b = (near_misses(n_classes, accuracy) for accuracy in accuracies)
    return pair(zipf(n_classes, z), a, b, n_rows, copies)


def detector(recall: float, false_alarms: float) -> Column:
    return np.array([[1 - false_alarms, false_alarms], [1 - recall, recall]])


def random_matrix(n_classes: int, n_rows: int, seed: int) -> Population:
    """Class shares and each class's confusions are Dirichlet draws, heavier on the diagonal."""
    rng = np.random.default_rng(seed)
    system = np.array([rng.dirichlet(row) for row in (2 + 6 * n_classes * np.eye(n_classes)) / 4])
    return single(rng.dirichlet(np.full(n_classes, 3.0)), system, n_rows)


def against_sink(n_classes: int, accuracy: float, n_rows: int) -> Population:
    """Near misses against a system whose errors all go to class 0 (its own, to class 1).

    The sink spoils the precision of one class only, so its accuracy is solved for: equal
    accuracies would not give equal macro F1.
    """
    class_shares, first = zipf(n_classes, 0), near_misses(n_classes, accuracy)
    right = np.eye(n_classes)
    wrong = right[(np.arange(n_classes) == 0).astype(int)]

    def sink(rate: float) -> Column:
        return rate * right + (1 - rate) * wrong

    def macro_f1(system: Column) -> float:
        return single(class_shares, system, n_rows).true_value("f1_macro")

    goal = macro_f1(first)
    rate = brentq(lambda rate: macro_f1(sink(rate)) - goal, 0.01, 0.99, xtol=1e-14)
    return pair(class_shares, first, sink(rate), n_rows)
