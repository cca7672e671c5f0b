"""The multilabel task, as the registry knows it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hitmiss import _native
from hitmiss._errors import InputError, option
from hitmiss._inputs.batches import count_columns
from hitmiss._inputs.lists import as_sets
from hitmiss._inputs.options import Extras, checked_threshold, label_list
from hitmiss._native import ItemsView, TaskState
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring
from hitmiss._tasks import flags
from hitmiss._tasks.items import RULE_FLAGS, RULES, ItemScoring, ItemsTask, rules_of


class MultilabelScoring(ItemScoring):
    averages = (*ItemScoring.averages, "samples")

    def usual_metrics(self, view: ItemsView) -> list[str]:
        return ["subset_accuracy", "hamming_loss", *super().usual_metrics(view)]

    def main_metrics(self, view: ItemsView, method: str = "auto") -> list[str]:
        own = ["f1"] * ("pos_label" in self.given)
        return ["subset_accuracy"] if method == "mcnemar" else ["f1_micro", "f1_macro", *own]


class MultilabelTask(ItemsTask):
    name = "multilabel"
    scoring = MultilabelScoring
    keywords = ("threshold", "separator", "indicators", *RULES)
    counting_flags = (flags.THRESHOLD, flags.SEPARATOR, flags.INDICATORS, *RULE_FLAGS)
    test_methods = (*ItemsTask.test_methods, "mcnemar")
    noun, unit = "label", "rows"
    confusions_title = "Top confusions (a missed and a spurious label in one row)"

    def start(self, options: Mapping[str, Any], from_file: bool) -> TaskState:
        rules, cuts = rules_of(options, from_file), thresholds(options.get("threshold"))
        return _native.multilabel_state(rules, cuts, *set_options(options))

    def count(
        self, state: TaskState, truth: Any, preds: Mapping[str, Any], extras: Extras, /
    ) -> TaskState:
        options = state.rules()
        true = as_sets(truth, "y_true", options)
        columns = {name: as_sets(values, name, options) for name, values in preds.items()}
        return count_columns(state, true, columns, extras)

    def notes(self, rows: Rows, scoring: Scoring, metrics: Iterable[str]) -> Iterator[str]:
        from hitmiss._render.spelling import counted

        no_truth, no_prediction = rows.view.empty_rows()
        is_shown = any(name.endswith("_samples") for name in metrics)
        if is_shown and (no_truth or no_prediction) and not scoring.given.get("zero_division"):
            yield (
                f"{counted(no_truth, 'row')} with no true label and {no_prediction:,} with no "
                f"predicted one pull the averages over samples down; "
                f"{option('zero_division')} sets what their 0/0 scores."
            )
        yield from super().notes(rows, scoring, metrics)

    def check_whole(self, rows: Rows, names: Sequence[str], /) -> None:
        rows.view.check_meant()
        for system in range(1, len(rows.state.systems)):
            rows.state.view(system, system).check_meant()


def set_options(options: Mapping[str, Any]) -> tuple[str | None, bool | None]:
    """The values of ``separator=`` and ``indicators=``."""
    separator, indicators = options.get("separator"), options.get("indicators")
    if not isinstance(separator, str | None):
        raise InputError(f"{option('separator')} is {separator!r}", "give text, such as ';'")
    return separator, None if indicators is None else bool(indicators)


def thresholds(given: Any) -> tuple[list[float], list[Any]] | None:
    """The values of ``threshold=``, and their labels if it names any."""
    if given is None:
        return None
    if hasattr(given, "items"):
        labels, values = list(dict(given)), list(dict(given).values())
    else:
        labels, values = [], label_list(given) if isinstance(given, Iterable) else [given]
    return [checked_threshold(option("threshold"), value) for value in values], labels
