"""Opens what earlier releases pickled. Nothing else in the package knows their forms.

Those pickles name modules that are gone. Each gets a stand-in that knows where its names are now.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_REPORTS, _ELEMENTS = "hitmiss._compat.reports", "hitmiss._render.elements"
#: Each old module, and the one that has its names.
_MOVED = {
    "hitmiss._extras": "hitmiss._base.extras",
    "hitmiss._scored": "hitmiss._stats.classes",
    "hitmiss._render.blocks": _ELEMENTS,
    "hitmiss._render.formats": _REPORTS,
    "hitmiss._report.blocks": _ELEMENTS,
    "hitmiss._report.build": _REPORTS,
    "hitmiss._report.exhibits": _REPORTS,
    "hitmiss._report.formats": _REPORTS,
    "hitmiss._report.standings": _REPORTS,
    "hitmiss._report.summary": _REPORTS,
}


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(import_module(_MOVED[self.__name__]), name)


def install() -> None:
    sys.modules.update({name: _StandIn(name) for name in _MOVED})


def old_document(state: Any) -> Any:
    """The document of a report, from a pickle of the first or the second form."""
    reports = import_module(_REPORTS)
    return (reports.of_first_form if isinstance(state, dict) else reports.of_second_form)(state)
