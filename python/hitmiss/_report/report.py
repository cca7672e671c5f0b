"""The public face of a report. It is imported with hitmiss, so it loads the rest only on use."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitmiss._compat import old_document
from hitmiss._errors import InputError, option, spelled
from hitmiss._report.choices import Choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hitmiss._render.examples import Example
    from hitmiss._report.document import Document

_USUAL = Choices()
_PICKLE_FORM = 3
_MOST_FILES = 3


class Report:
    """Scores, intervals, tests and notes, as they stood when ``report()`` was called.

    Examples
    --------
    >>> import hitmiss as hm
    >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
    >>> str(report).splitlines()[0]
    '4 rows, 3 classes'
    """

    __module__ = "hitmiss"

    def __init__(self, document: Document) -> None:
        self._document = document

    def __getstate__(self) -> tuple[int, Any]:
        """A version and the document in builtins, so that a pickle names no code of ours."""
        from hitmiss._report.stored import stored

        return _PICKLE_FORM, stored(self._document)

    def __setstate__(self, state: Any) -> None:
        from hitmiss._report.stored import restored

        if isinstance(state, dict) or state[0] < _PICKLE_FORM:
            self._document = old_document(state)
        elif state[0] > _PICKLE_FORM:
            raise InputError("a later release pickled this report", "upgrade hitmiss")
        else:
            self._document = restored(state[1])

    def _titled(self, given: str | None, files: Sequence[str]) -> Report:
        """A title that was taken from the files is left out of the printed text."""
        self._document.data["title"] = _title(given, files)
        self._document.facts["prints_title"] = given is not None
        return self

    def _add_examples(self, examples: Sequence[Example]) -> None:
        """Put these rows in the JSON, and behind the figures of the page."""
        self._document.data["examples"] = list(examples)

    def to_dict(self) -> dict[str, Any]:
        """Return everything in the report as strict JSON data, with None for an undefined score.

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> report.to_dict()["scores"]["accuracy"]["estimate"]
        0.75
        """
        return self._data(spelled)

    def _data(self, reword: Callable[[str], str], table: str | None = None) -> dict[str, Any]:
        data = self._document.with_tables([table]).to_json()
        return data | {key: list(map(reword, data[key])) for key in ("notes", "warnings")}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the scores of the classes, systems or findings, and return the axes.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, a new figure that is sized for the classes or systems. That of a comparison
            has a panel for each metric, and the first is returned.

        Examples
        --------
        >>> import hitmiss as hm
        >>> hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report().plot().get_title()
        '3 classes, worst f1 first [95% interval]'
        """
        from hitmiss._render.plots.scores import score_plot

        return score_plot(self.to_dict(), self._document.confidence, ax)

    def to_pandas(self, table: str | None = None) -> Any:
        """Return one of the report's tables as a pandas data frame, with unrounded numbers.

        Parameters
        ----------
        table : str, optional
            "scores" (the default), "classes", "top_confusions", "slices" or "groups".
            Of a comparison,
            "systems" (the default), "tests", "changes", "slices" or "groups".

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> report.to_pandas("classes")["recall"].tolist()
        [1.0, 0.5, 1.0]
        """
        from hitmiss._report.tables import as_frame, columns

        return as_frame(columns(self._data(spelled, table), table))

    def to_markdown(
        self,
        *,
        tables: Iterable[str] | str | None = None,
        names: Mapping[str, str] | None = None,
        intervals: bool = True,
        digits: int | None = None,
        percent: bool = False,
    ) -> str:
        """Return the report as GitHub's Markdown.

        With `tables` or `names`, it is the captioned tables of `to_latex`, and then the notes.

        Parameters
        ----------
        tables : list or str, optional
            Which of the tables of `to_pandas` to write. By default, all.
        names : dict, optional
            New names for metrics and systems, as plain text.
        intervals : bool
            Whether the tables show the intervals.
        digits : int, optional
            The decimals of a score: by default 4, or 2 with `percent`.
        percent : bool
            Write scores as percentages.

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> "75.0%" in report.to_markdown(digits=1, percent=True)
        True
        """
        choices = Choices(tables, names, intervals=intervals)
        return self._written("markdown", digits, percent, spelled, choices)

    def to_latex(
        self,
        *,
        tables: Iterable[str] | str | None = None,
        caption: str | None = None,
        label: str | None = None,
        names: Mapping[str, str] | None = None,
        intervals: bool = True,
        digits: int | None = None,
        percent: bool = False,
    ) -> str:
        """Return captioned tables that fit a two-column paper, and need only booktabs.

        Parameters
        ----------
        tables : list or str, optional
            Which of the tables of `to_pandas` to write. By default, all those of one system,
            or a comparison's systems.
        caption : str, optional
            LaTeX that opens the caption. The key and the options that were used still follow.
        label : str, optional
            The first table's label. Each other table adds a hyphen and its name to it.
        names : dict, optional
            New names for metrics and systems, as plain text.
        intervals : bool
            Whether the tables show the intervals.
        digits : int, optional
            The decimals of a score: by default 4, or 2 with `percent`.
        percent : bool
            Write scores as percentages.

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> "toprule" in report.to_latex()
        True
        """
        choices = Choices(tables, names, caption, label, intervals)
        return self._written("latex", digits, percent, spelled, choices)

    def to_html(self, *, digits: int | None = None, percent: bool = False) -> str:
        """Return the report as one HTML page that needs no network.

        Parameters
        ----------
        digits : int, optional
            The decimals of a score: by default what its interval supports, or 2 with `percent`.
        percent : bool
            Write scores as percentages.

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> report.to_html().startswith("<!DOCTYPE html>")
        True
        """
        return self._written("html", digits, percent)

    def _written(
        self,
        form: str,
        digits: int | None,
        percent: bool,
        reword: Callable[[str], str] = spelled,
        choices: Choices = _USUAL,
    ) -> str:
        from hitmiss._render.figures import Style
        from hitmiss._report.writing import page_style, written

        style = Style.checked(digits, percent, choices.intervals)
        if form in ("html", "notebook") and digits is None and not percent:
            style = page_style(self._document)
        return written(self._document, form, style, reword, choices)

    def _repr_html_(self) -> str:
        return self._written("notebook", None, False)

    def __repr__(self) -> str:
        return self._written("text", None, False)


def _title(given: str | None, files: Sequence[str]) -> str | None:
    """The given title, or else the files' names without the folders that they share."""
    if given is not None:
        if not isinstance(given, str):
            fault = f"{option('title')} is a {type(given).__name__}"
            raise InputError(fault, "give text, or leave it out")
        return given or None
    paths = [os.path.normpath(file).split(os.sep) for file in dict.fromkeys(files)]
    n_shared = len(os.path.commonprefix([path[:-1] for path in paths]))
    names = ["/".join(path[n_shared:]) for path in paths]
    if len(names) > _MOST_FILES:
        n_named = _MOST_FILES - 1
        return f"{', '.join(names[:n_named])} and {len(names) - n_named:,} more files"
    return ", ".join(names) or None
