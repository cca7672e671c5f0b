"""Reads a view's cells and the outcomes of its labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hitmiss._errors import InputError
from hitmiss._inputs.options import Label

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import View

OUTCOMES = ("tp", "fp", "fn", "tn")
_MAX_DENSE_LABELS = 20_000


class Confusion(NamedTuple):
    """One cell off the diagonal, and its share of its true class."""

    true: Label
    pred: Label
    count: float  # type: ignore[assignment]
    share: float


# The name that it has in pickles.
Confusion.__module__ = "hitmiss._scored"


def check_dense(n_labels: int) -> None:
    if n_labels > _MAX_DENSE_LABELS:
        raise InputError(
            f"a dense matrix of {n_labels:,} labels is past the limit of {_MAX_DENSE_LABELS:,}",
            "cells() gives the non-zero cells",
        )


def dense(view: View, dtype: type | None = None) -> NDArray[Any]:
    check_dense(view.n_labels)
    truths, preds, amounts = view.cells()
    matrix = np.zeros((view.n_labels,) * 2, dtype or amounts.dtype)
    matrix[truths, preds] = amounts
    return matrix


def top_confusions(view: View, labels: Sequence[Label], n: int) -> list[Confusion]:
    truths, preds, amounts = view.top_confusions(min(n, 1 << 48))
    shares = amounts / count_of(view, "support")[truths]
    found = zip(truths, preds, amounts.tolist(), shares.tolist(), strict=True)
    return [Confusion(labels[t], labels[p], count, share) for t, p, count, share in found]


def label_rows(view: View) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many rows have each label as their truth, and as their prediction."""
    tp, fp, fn, _ = view.row_outcomes()
    return tp + fn, tp + fp


def count_of(view: View, name: str) -> NDArray[Any]:
    """One outcome, or the support, of each label."""
    outcomes: list[NDArray[Any]] = view.mass_outcomes() if view.weighted else view.row_outcomes()
    tp, _, fn, _ = outcomes
    return tp + fn if name == "support" else outcomes[OUTCOMES.index(name)]
