"""The labels task, as the registry knows it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitmiss import _native
from hitmiss._errors import Message, option
from hitmiss._inputs.batches import blank_labels
from hitmiss._inputs.options import LabelRules
from hitmiss._tasks import flags
from hitmiss._tasks.labels.batch import count_batch
from hitmiss._tasks.labels.doubts import refuse_ids, refuse_misnamed
from hitmiss._tasks.labels.scoring import LabelScoring
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._report.leaderboard import Design, Systems
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows


class LabelsTask(Task):
    name = "labels"
    scoring = LabelScoring
    keywords = LabelRules._fields
    elementwise = defers = True
    counting_flags = (
        *(flags.THRESHOLD, flags.LABELS, flags.LABEL_MAP, flags.FOLD_CASE),
        *(flags.IGNORE_TRUE, flags.MISSING, flags.UNKNOWN),
    )
    scoring_flags = (flags.POS_LABEL, flags.INCLUDE, flags.EXCLUDE, flags.ZERO_DIVISION)
    plot_flags = (
        flags.Flag(
            "normalize",
            "What the heat map's cells are shares of (default true); none shows counts.",
            type=("true", "pred", "all", "none"),
        ),
    )
    test_methods = (*Task.test_methods, "mcnemar")

    count = staticmethod(count_batch)

    def check_whole(self, rows: Rows, names: Sequence[str], /) -> None:
        refuse_ids(state := rows.state)
        if state.gridded and state.least_labels == 3 and "ignore_true" not in state.rules():
            from hitmiss._inputs.masks.counting import check_labels

            check_labels(state)
        for system, name in enumerate(names):
            refuse_misnamed(state, system, name)

    def start(self, options: Mapping[str, Any], from_file: bool) -> _native.LabelState:
        return blank_labels(LabelRules(**options), from_file=from_file)

    def sections(self, rows: Rows, scoring: LabelScoring, summary: Summary) -> Sections:
        from hitmiss._tasks.labels.sections import sections

        return sections(rows, scoring, summary)

    def dependence(self, rows: Rows) -> Message | None:
        if rows.state.gridded and rows.view.n_groups is None:
            return Message(
                "the pixels or tokens of one item are not independent rows",
                f"name the item that each belongs to with {option('groups')}, or give .ravel() of "
                "each array if they are independent",
            )
        return super().dependence(rows)

    def comparison_notes(
        self, design: Design, field: Systems, parts: Mapping[Any, Systems]
    ) -> Iterable[str]:
        from hitmiss._tasks.labels.notes import comparison_notes

        return comparison_notes(design, field, parts)
