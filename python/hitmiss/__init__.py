"""How good a classifier is, how sure you can be, and whether another is really better.

>>> import hitmiss as hm
>>> cm = hm.ConfusionMatrix(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
>>> cm.score("accuracy")
0.75
"""

from importlib import import_module as _import_module
from typing import Any as _Any

from hitmiss._base.naming import claim as _claim
from hitmiss._base.settings import build_info, get_num_threads, set_num_threads
from hitmiss._compat import install as _install_old_modules
from hitmiss._errors import HitmissWarning, InputError
from hitmiss._load import load
from hitmiss._native import VERSION as _VERSION
from hitmiss._report.report import Report
from hitmiss._stats.results import Difference, Interval
from hitmiss._tasks.comparison import Comparison, unpaired_test
from hitmiss._tasks.finding import find_slices
from hitmiss._tasks.labels.matrix import ConfusionMatrix
from hitmiss._tasks.listing import find_errors
from hitmiss._tasks.multilabel.multilabel import Multilabel
from hitmiss._tasks.probabilities.probabilities import Probabilities
from hitmiss._tasks.probabilities.results import Curve, Threshold
from hitmiss._tasks.spans.spans import Spans
from hitmiss._tasks.values.values import Values

__version__ = _VERSION

__all__ = [
    "Comparison",
    "ConfusionMatrix",
    "Curve",
    "Difference",
    "HitmissWarning",
    "InputError",
    "Interval",
    "Multilabel",
    "Probabilities",
    "Report",
    "Spans",
    "Threshold",
    "Values",
    "build_info",
    "find_errors",
    "find_slices",
    "get_num_threads",
    "load",
    "set_num_threads",
    "unpaired_test",
]
_SUBPACKAGES = ("dask", "metrics", "spark", "text")

_claim(globals())
_install_old_modules()


def __getattr__(name: str) -> _Any:
    """Import a subpackage such as ``hitmiss.text`` when it is first used."""
    if name not in _SUBPACKAGES:
        raise AttributeError(f"module 'hitmiss' has no attribute {name!r}")
    return _import_module(f"hitmiss.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_SUBPACKAGES})
