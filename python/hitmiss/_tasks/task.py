"""What a kind of evaluation must tell the rest of the package."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitmiss._base.checks import check_keywords
from hitmiss._errors import InputError, Message, option

if TYPE_CHECKING:
    from hitmiss._inputs.options import Extras
    from hitmiss._native import State
    from hitmiss._render.curves import Chart
    from hitmiss._report.standings import Design, Field
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows
    from hitmiss._stats.scoring import Scoring
    from hitmiss._tasks.flags import Flag


class Task(ABC):
    """One kind of evaluation. It holds no rows, and its public class names it as `_task`."""

    #: The value of ``task=``.
    name: str
    scoring: type[Scoring]
    #: The constructor's options, apart from the weights, groups and slices.
    keywords: Sequence[str]
    has_truth = True
    #: Whether each element of an array is a row. If not, the first axis runs over the rows.
    elementwise = False
    #: A keyword and flag that stands for ``pred=`` and implies this task. It must be repeatable.
    pred_flag: Flag | None = None
    counting_flags: Sequence[Flag] = ()
    scoring_flags: Sequence[Flag] = ()
    #: Those that only the report of one system takes.
    report_flags: Sequence[Flag] = ()
    plot_flags: Sequence[Flag] = ()
    test_methods: Sequence[str] = ("auto", "bootstrap", "permutation")

    @abstractmethod
    def start(self, options: Mapping[str, Any], from_file: bool) -> State:
        """A state with no rows. `options` has some of `keywords`, with unchecked values."""

    @abstractmethod
    def count(self, state: State, truth: Any, preds: Mapping[str, Any], extras: Extras, /) -> State:
        """Only these rows, under the options of `state`. `preds` has the names for messages."""

    def validate(self, state: State, /) -> None:  # noqa: B027
        """Catch the mistakes that show only once a batch or a whole table is counted."""

    @abstractmethod
    def sections(self, rows: Rows, scoring: Any, summary: Summary) -> Sections:
        """The task's part of the report of one system."""

    def dependence(self, rows: Rows) -> Message | None:
        """Why these rows are not the independent units that intervals and tests take them for."""
        if not (rows.view.weighted and rows.state.looks_added_up()):
            return None
        return Message(
            "each outcome has a single row with a whole weight, as counts that were added up do",
            f"if each row stands for that many, give {option('frequency')} in place of "
            f"{option('sample_weight')}. If they are weights, divide them by their sum",
        )

    def check_independent(self, rows: Rows) -> None:
        if (reason := self.dependence(rows)) is not None:
            raise InputError(
                reason._replace(fault=f"{reason.fault}, so no interval or test would hold")
            )

    def comparison_notes(
        self, design: Design, field: Field, parts: Mapping[Any, Field]
    ) -> Iterable[str]:
        """What could mislead the reader of a comparison. `parts` are its slices."""
        return ()

    def chart(self, views: Mapping[str, Any], curve: str, scoring: Any, confidence: float) -> Chart:
        """One curve for each system."""
        remedy = "draw the scores with report().plot()"
        raise InputError(f"{option('task', self.name)} has no curves", remedy)

    def blank(self, options: Mapping[str, Any], *, from_file: bool = False) -> State:
        """As `start`, for options that a user gave as ``**options``."""
        check_keywords(options, self.keywords)
        return self.start(options, from_file)

    @property
    def pred_keyword(self) -> str:
        """The keyword that messages name for the column of predictions."""
        return self.pred_flag.keyword if self.pred_flag else "pred"

    def take_pred(self, pred: Any, options: dict[str, Any]) -> Any:
        """The column of predictions, which `options` may hold under the task's own keyword."""
        if self.pred_flag is None or (own := options.pop(self.pred_flag.keyword, None)) is None:
            return pred
        if pred is not None:
            raise InputError(f"give {option(self.pred_flag.keyword)} or {option('pred')}, not both")
        return own

    def check_truth(self, **given: Any) -> None:
        """Refuse these arguments, unless they are None, if the task has no truth."""
        for name, value in given.items():
            if value is not None and not self.has_truth:
                remedy = "give None for y_true" if name == "y_true" else f"leave out {option(name)}"
                raise InputError(f"{option('task', self.name)} has no truth", remedy)
