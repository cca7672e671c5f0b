"""Makes the dense matrix of a view."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from hitmiss._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from hitmiss._native import View

_MAX_DENSE_LABELS = 20_000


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
