"""What a kind of evaluation must tell the rest of the package."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitmiss import _native
from hitmiss._base.checks import check_keywords
from hitmiss._errors import InputError, Message, option
from hitmiss._stats.rows import Rows

if TYPE_CHECKING:
    from hitmiss._inputs.options import Extras
    from hitmiss._native import State
    from hitmiss._render.curves import Chart
    from hitmiss._report.leaderboard import Design, Systems
    from hitmiss._report.summaries import Sections, Summary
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
    #: Whether its state can hold small updates back, and count many at once.
    defers = False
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

    def validate(self, state: State, names: Sequence[str] = (), /) -> Rows:
        """Catch the mistakes that show only in a whole test set, and not in one of its batches.

        `names` are those of the systems' columns, as far as they have any.
        """
        _native.Spellings().admit(state)
        self.check_whole(rows := Rows(state), names)
        state.check()
        return rows

    def check_whole(self, rows: Rows, names: Sequence[str], /) -> None:  # noqa: B027
        """The task's own part of `validate`."""

    def check_comparable(self, a: Rows, b: Rows) -> None:
        """Refuse two test sets under whose options one metric's name means two things."""
        for keyword, meanings in self.meanings(a, b):
            if meanings[0] != meanings[1]:
                raise InputError(
                    f"the two were counted with different {option(keyword)}, so their scores "
                    "measure different things",
                    "count both with the same",
                )

    def meanings(self, a: Rows, b: Rows) -> Iterator[tuple[str, list[Any]]]:
        """Each option that changes what is measured, with what it comes to on either side."""
        rules = [a.state.rules(), b.state.rules()]
        for keyword in ("match", "strict_tags", "lower_is_better", "multilabel", "unknown"):
            yield keyword, [own.get(keyword) for own in rules]
        if all("missing" in own for own in rules):
            yield "missing", [own["missing"] for own in rules]
        # Padding that only one side has is ignored to no effect on the other.
        if any("ignore_true" in own for own in rules):
            ignored = {label for own in rules for label in own.get("ignore_true", ())}
            if any(
                ignored & set(rows.view.labels()) - set(own.get("ignore_true", ()))
                for rows, own in zip((a, b), rules, strict=True)
            ):
                yield "ignore_true", [own.get("ignore_true") for own in rules]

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
            fault = f"{reason.fault}, so no interval or test would hold"
            raise InputError(reason._replace(fault=fault))

    def notes(self, rows: Rows, scoring: Any, metrics: Iterable[str]) -> Iterable[str]:
        """What could mislead a reader who is shown these metrics of one system."""
        return ()

    def comparison_notes(
        self, design: Design, field: Systems, parts: Mapping[Any, Systems]
    ) -> Iterable[str]:
        """What could mislead the reader of a comparison. `parts` are its slices."""
        from hitmiss._report.notes import per_system

        found = {
            name: self.notes(rows, field.scoring_of(name, design.scoring), design.names)
            for name, rows in field.systems.items()
        }
        return per_system(found)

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
