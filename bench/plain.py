"""Scores of populations and replicates in numpy, which owe nothing to hitmiss.

Totals have the shape (..., 3, classes): each class's hits, true rows and predicted rows.
"""

import numpy as np
from scipy import sparse

from bench.data import Column


def totals_of_units(
    truth: Column, pred: Column, n_classes: int, unit: Column, amount: Column
) -> sparse.csr_array:
    """What each unit (a cell, a row or a group) adds to the totals, flattened into one line."""
    columns = np.concatenate([truth, n_classes + truth, 2 * n_classes + pred])
    amounts = np.concatenate([amount * (truth == pred), amount, amount]).astype(float)
    units = sparse.csr_array(
        (amounts, (np.tile(unit, 3), columns)), (unit.max() + 1, 3 * n_classes)
    )
    units.eliminate_zeros()
    return units


def totals(truth: Column, pred: Column, n_classes: int, amount: Column) -> Column:
    sides = [(truth, amount * (truth == pred)), (truth, amount), (pred, amount)]
    return np.array([np.bincount(label, weight, n_classes) for label, weight in sides])


def totals_of_draws(draws: Column, units: Column | sparse.csr_array) -> Column:
    """The totals of replicates, from how often each one drew each unit."""
    return (draws @ units).reshape(len(draws), 3, -1)


def score(metric: str, totals: Column) -> Column:
    """A metric of each set of totals. A bare name scores class 1, and 0/0 is 0."""
    hits, true, pred = np.moveaxis(totals, -2, 0)
    n = true.sum(-1)
    match metric.split("_"):
        case ["accuracy"]:
            return hits.sum(-1) / n
        case ["balanced", "accuracy"]:
            return _ratio(hits, true).sum(-1) / (true > 0).sum(-1)
        case ["kappa"]:
            chance = (true * pred).sum(-1)
            return (hits.sum(-1) * n - chance) / (n**2 - chance)
        case ["mcc"]:
            spread = (n**2 - (true**2).sum(-1)) * (n**2 - (pred**2).sum(-1))
            return (hits.sum(-1) * n - (true * pred).sum(-1)) / np.sqrt(spread)
        case ["recall"]:
            return _ratio(hits, true)[..., 1]
        case ["precision"]:
            return _ratio(hits, pred)[..., 1]
        case ["f1"]:
            return _ratio(2 * hits, true + pred)[..., 1]
        case ["f1", "macro"]:
            seen = true + pred
            return 2 * _ratio(hits, seen).sum(-1) / (seen > 0).sum(-1)
        case ["f1", "weighted"]:
            return (_ratio(2 * hits, true + pred) * true).sum(-1) / n
    raise ValueError(f"no numpy version of {metric}")


def _ratio(above: Column, below: Column) -> Column:
    return above / np.where(below > 0, below, 1)
