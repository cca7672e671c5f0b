"""Fits the text models whose counts add up."""

from functools import partial
from typing import Any, TypeVar

from hitmiss._errors import InputError
from hitmiss.dask._partitions import collections, sum_rows
from hitmiss.text._generative import NO_TOKENS, NaiveBayes, UnigramModel

_Model = TypeVar("_Model", bound=UnigramModel | NaiveBayes)


def fit(model: _Model, docs: Any, y: Any = None) -> _Model:
    """Fit a model that learns by counting, as its ``fit`` would, and return it.

    Parameters
    ----------
    model : UnigramModel or NaiveBayes
    docs : Dask Series, array or bag
    y : Dask Series, array or bag, optional
        Each document's class, for `NaiveBayes`.

    Examples
    --------
    >>> import dask.array as da, numpy as np
    >>> from hitmiss.text import NaiveBayes
    >>> docs = da.from_array(np.array(["good fun", "bad mess"]), chunks=1)
    >>> fit(NaiveBayes(), docs, da.arange(2)).predict(["a mess"]).tolist()
    [1]
    """
    if not isinstance(model, UnigramModel | NaiveBayes):
        raise InputError(
            f"model is a {type(model).__name__}",
            "give a UnigramModel or a NaiveBayes, whose counts add up",
        )
    model._check_parameters()
    inputs = collections({"docs": docs} | ({"y": y} if isinstance(model, NaiveBayes) else {}))
    total = sum_rows(partial(_fit_partition, type(model), model.get_params(deep=False)), inputs)
    if total._fit is None:
        raise InputError(NO_TOKENS)
    # Making the table refuses what fit refuses, while the model is still as it was.
    total._table_of(total._fit)
    model._fit = total._fit
    return model


def _fit_partition(kind: Any, parameters: dict[str, Any], rows: dict[str, Any]) -> Any:
    model = kind(**parameters)
    if not len(rows["docs"]):
        return model
    counts = model.partial_fit(*rows.values())._fit.learned
    # Documents without tokens still count towards their classes' priors.
    return model if "y" in rows or counts.has_tokens() else kind(**parameters)
