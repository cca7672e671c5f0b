"""What the tasks share whose rows each hold any number of labels or entities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitmiss._errors import option
from hitmiss._inputs.options import LabelRules
from hitmiss._stats.classes import RATIOS, ClassScoring, label_rows
from hitmiss._tasks import flags
from hitmiss._tasks.task import Task

if TYPE_CHECKING:
    from hitmiss._native import ItemsView
    from hitmiss._report.summaries import Sections, Summary
    from hitmiss._stats.rows import Rows
    from hitmiss._stats.scoring import Scoring

RULES = ("labels", "label_map", "fold_case", "missing")
RULE_FLAGS = (flags.LABELS, flags.LABEL_MAP, flags.FOLD_CASE, flags.MISSING)


def rules_of(options: Mapping[str, Any], from_file: bool) -> tuple[object, ...]:
    rules = LabelRules(**{name: options[name] for name in RULES if name in options})
    return rules.checked(from_file)


class ItemScoring(ClassScoring):
    averages: Sequence[str] = ("micro", "macro", "weighted")

    def usual_metrics(self, view: ItemsView) -> list[str]:
        own = RATIOS if "pos_label" in self.given else ()
        return [*(f"{ratio}_{way}" for way in self.averages for ratio in RATIOS), *own]


class ItemsTask(Task):
    scoring: type[ItemScoring]
    scoring_flags = (flags.POS_LABEL, flags.INCLUDE, flags.EXCLUDE, flags.ZERO_DIVISION)
    #: What a class is called, what its support counts, and the title of the confusions.
    noun: str
    unit: str
    confusions_title: str

    def details(self, view: ItemsView) -> dict[str, Any]:
        """What the report has besides the scores, the classes and the confusions."""
        return {}

    def sections(self, rows: Rows, scoring: ItemScoring, summary: Summary) -> Sections:
        from hitmiss._render.spelling import counted
        from hitmiss._report.classes import class_data, class_facts
        from hitmiss._report.summaries import Sections

        view, labels = rows.view, list(rows.view.labels())
        data = {"labels": labels} | class_data(view, labels, scoring, summary.plan)
        grid = {way: [f"{ratio}_{way}" for ratio in RATIOS] for way in scoring.averages}
        return Sections(
            data | self.details(view),
            class_facts(view, self.unit)
            | {"grid": grid, "confusions_title": self.confusions_title},
            f", {counted(len(labels), self.noun)}",
            list(self.notes(rows, scoring, summary.scores)),
        )

    def notes(self, rows: Rows, scoring: Scoring, metrics: Iterable[str]) -> Iterator[str]:
        """Those on the classes. A task gives its own first."""
        from hitmiss._report.notes import FEW_ROWS, MOST_SPELLINGS, lookalikes, some_of

        view, exclude = rows.view, option("exclude")
        labels, (true, predicted) = view.labels(), label_rows(view)
        doubts = [
            (
                (true == 0) & (predicted == 0),
                "is/are",
                "never true and never predicted, and so left out of the macro averages; "
                f"{option('zero_division')} counts such {self.noun}s",
            ),
            (
                (true == 0) & (predicted > 0),
                "occurs/occur",
                f"only in the predictions; {option('label_map')} renames a {self.noun}, and "
                f"{exclude} leaves it out",
            ),
            (
                (true > 0) & (predicted == 0),
                "is/are",
                f"never predicted; {option('zero_division')} sets the precision",
            ),
            (
                (true > 0) & (true < FEW_ROWS),
                "has/have",
                f"under {FEW_ROWS} {self.unit}, too few for a steady score; {exclude} leaves such "
                f"{self.noun}s out",
            ),
        ]
        if "zero_division" in scoring.given:
            del doubts[0]
        yield from lookalikes(labels[:MOST_SPELLINGS])
        averaged = view.averaged(scoring.packed)
        for applies, verbs, doubt in doubts:
            if (chosen := applies & averaged).any():
                yield f"{some_of(labels, chosen, self.noun, verbs)} {doubt}."
