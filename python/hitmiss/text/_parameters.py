"""Constructor arguments that scikit-learn can read, change and clone."""

from __future__ import annotations

import inspect
import math
from copy import copy
from typing import Any, Self

from hitmiss._base.checks import real_number
from hitmiss._errors import InputError


class Parameters:
    """The constructor stores each argument untouched. They are checked when they are used."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, and with `deep` the tokenizer's too.

        >>> from hitmiss.text import NaiveBayes
        >>> NaiveBayes(alpha=0.5).get_params()["alpha"]
        0.5
        """
        own = {name: getattr(self, name) for name in self._defaults()}
        for name, part in list(own.items()):
            if deep and isinstance(part, Parameters):
                own |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return own

    def set_params(self, **params: Any) -> Self:
        """Change arguments, such as ``tokenizer__ngrams``, for the next fit. Returns self.

        >>> from hitmiss.text import NaiveBayes
        >>> NaiveBayes().set_params(tokenizer__ngrams=(1, 2))
        NaiveBayes(tokenizer=Tokenizer(ngrams=(1, 2)))
        """
        nested: dict[str, dict[str, Any]] = {}
        for key, value in params.items():
            name, _, inner = key.partition("__")
            if name not in self._defaults():
                known = ", ".join(self._defaults())
                raise InputError(
                    f"{type(self).__name__} has no parameter {name!r}", f"it has {known}"
                )
            if inner:
                nested.setdefault(name, {})[inner] = value
            else:
                setattr(self, name, value)
        for name, changes in nested.items():
            # A copy, since other models may share the part.
            setattr(self, name, copy(self._part(name)).set_params(**changes))
        return self

    def _part(self, name: str) -> Parameters:
        raise InputError(f"{name} has no parameters of its own", "set it whole")

    def __repr__(self) -> str:
        given = self.get_params(deep=False).items()
        changed = [f"{k}={v!r}" for k, v in given if repr(v) != repr(self._defaults()[k])]
        return f"{type(self).__name__}({', '.join(changed)})"


def bounded(name: str, value: Any, low: float, high: float = math.inf) -> float:
    number = real_number(name, value)
    if not (low <= number <= high and math.isfinite(number)):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} is {value!r}", f"it must be a finite number {span}")
    return number
