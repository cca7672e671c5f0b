"""The public face of a report. It is imported with hitmiss, so it loads the rest only on use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

from hitmiss._errors import Message, spelled
from hitmiss._report.choices import Choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hitmiss._render.examples import Example
    from hitmiss._render.formats import Layouts
    from hitmiss._report.exhibits import Paper
    from hitmiss._report.gates import Outcome

_USUAL = Choices()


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

    def __init__(
        self,
        layouts: Layouts,
        content: Callable[[], dict[str, Any]],
        notes: Sequence[str],
        signature: str,
        confidence: float,
        warnings: Sequence[Message],
        gates: Sequence[Outcome],
        paper: Paper,
    ) -> None:
        self._layouts = layouts
        # Called on demand: printing a million classes must not cost a million dicts.
        self._content = content
        self._notes, self._signature, self._confidence = notes, signature, confidence
        self._warnings, self._gates, self._paper = warnings, gates, paper

    def __getstate__(self) -> tuple[Any, ...]:
        """A version and the finished data, so that a pickle names nothing that made the report."""
        layouts = self._layouts._replace(page=partial(list, self._layouts.page()))
        texts = (self._notes, self._signature, self._confidence, self._warnings, self._gates)
        return 2, layouts, partial(deepcopy, self._content()), *texts, self._paper

    def __setstate__(self, state: tuple[Any, ...] | dict[str, Any]) -> None:
        from hitmiss._report.migration import migrated

        Report.__init__(self, *(migrated(state) if isinstance(state, dict) else state[1:]))

    def _titled(self, given: str | None, files: Sequence[str]) -> Report:
        from hitmiss._report.title import title_of

        title = title_of(given, files)
        self._layouts = self._layouts._replace(title=title, prints_title=given is not None)
        return self

    def _add_examples(self, examples: Sequence[Example]) -> None:
        """Put these rows in the JSON, and behind the figures of the page."""
        self._layouts = self._layouts._replace(examples=examples)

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

    def _data(self, reword: Callable[[str], str]) -> dict[str, Any]:
        content = self._content()
        content["notes"] = list(map(reword, self._notes))
        content["signature"] = self._signature
        content["warnings"] = [reword(warning.marked) for warning in self._warnings]
        content["gates"] = [outcome.to_dict() for outcome in self._gates]
        content["title"] = self._layouts.title
        if self._layouts.examples is not None:
            content["examples"] = deepcopy(list(self._layouts.examples))
        return content

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the classes' or systems' scores with their intervals, and return the axes.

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
        from hitmiss._render.plots.canvas import given_or_new
        from hitmiss._render.plots.scores import score_plot

        return score_plot(self.to_dict(), self._confidence, given_or_new(ax), may_split=ax is None)

    def to_pandas(self, table: str | None = None) -> Any:
        """Return one of the report's tables as a pandas data frame, with unrounded numbers.

        Parameters
        ----------
        table : str, optional
            "scores" (the default), "classes", "top_confusions" or "slices"; of a comparison,
            "systems" (the default), "tests", "changes" or "slices".

        Examples
        --------
        >>> import hitmiss as hm
        >>> report = hm.ConfusionMatrix([0, 1, 1, 2], [0, 1, 2, 2]).report()
        >>> report.to_pandas("classes")["recall"].tolist()
        [1.0, 0.5, 1.0]
        """
        from hitmiss._report.tables import as_frame, columns

        return as_frame(columns(self.to_dict(), table))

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
        return self._written(
            "markdown", digits, percent, spelled, Choices(tables, names, intervals=intervals)
        )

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
            The decimals of a score: by default 4, or 2 with `percent`.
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
        from hitmiss._render.formats import written
        from hitmiss._report.documents import document

        style = Style.checked(digits, percent, choices.intervals)
        if form == "latex" or choices.tables is not None or choices.names is not None:
            return document(self._paper, self._data(reword), form, style, choices)
        return written(self._layouts, form, style, reword)

    def _repr_html_(self) -> str:
        return self._written("notebook", None, False)

    def __repr__(self) -> str:
        return self._written("text", None, False)
