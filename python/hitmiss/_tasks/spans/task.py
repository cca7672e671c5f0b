"""The spans task, as the registry knows it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hitmiss import _native
from hitmiss._errors import InputError, option
from hitmiss._inputs.batches import count_columns
from hitmiss._inputs.lists import as_sentences
from hitmiss._inputs.options import Extras, label_list
from hitmiss._native import ItemsView, TaskState
from hitmiss._stats.rows import Rows
from hitmiss._stats.scoring import Scoring
from hitmiss._tasks import flags
from hitmiss._tasks.items import RULE_FLAGS, RULES, ItemScoring, ItemsTask, rules_of


class SpanScoring(ItemScoring):
    def main_metrics(self, view: ItemsView, method: str = "auto") -> list[str]:
        return ["f1_micro", *["f1"] * ("pos_label" in self.given)]


class SpansTask(ItemsTask):
    name = "spans"
    scoring = SpanScoring
    keywords = ("scheme", "strict_tags", "match", "tags", "ignore_true", *RULES)
    counting_flags = (
        flags.Flag(
            "scheme",
            "How the tags mark entities.",
            type=("IOB1", "IOB2", "IOE1", "IOE2", "IOBES", "BILOU", "IO"),
        ),
        flags.Flag("strict_tags", "Drop the entities whose tags break --scheme.", type=bool),
        flags.Flag(
            "match",
            "What a hit shares with its entity: all (the default), the tokens, or the type and "
            "one token.",
            type=("exact", "boundary", "overlap"),
        ),
        flags.Flag("tags", "The tag of each id, from 0.", "O,B-X,...", several="list"),
        flags.IGNORE_TRUE,
        *RULE_FLAGS,
    )
    noun, unit, confusions_title = "type", "entities", "Types taken for others"

    def start(self, options: Mapping[str, Any], from_file: bool) -> TaskState:
        scheme, ignored = options.get("scheme"), options.get("ignore_true")
        return _native.spans_state(
            rules_of(options, from_file),
            None if scheme is None else str(scheme),
            bool(options.get("strict_tags")),
            str(options.get("match", "exact")),
            _tags(options.get("tags")),
            [] if ignored is None else label_list(ignored),
        )

    def count(
        self, state: TaskState, truth: Any, preds: Mapping[str, Any], extras: Extras, /
    ) -> TaskState:
        true = as_sentences(truth, "y_true")
        columns = {name: as_sentences(values, name) for name, values in preds.items()}
        return count_columns(state, true, columns, extras)

    def details(self, view: ItemsView) -> dict[str, Any]:
        return {"errors": mistakes(view)}

    def notes(self, rows: Rows, scoring: Scoring, metrics: Iterable[str]) -> Iterator[str]:
        view, rules = rows.view, rows.state.rules()
        if not view.n_classes:
            yield f"With no entity at all, each score is 0/0; {option('zero_division')} sets it."
        true, predicted = view.malformed()
        if true or predicted:
            which = f"{predicted:,} predicted and {true:,} true entities"
            strictly = option("strict_tags", True)
            if "strict_tags" in rules:
                yield f"{which} are malformed under {rules['scheme']}, so {strictly} drops them."
            elif "scheme" in rules:
                yield (
                    f"{which} are malformed under {rules['scheme']}, and were read as conlleval "
                    f"reads them; {strictly} drops them."
                )
            else:
                yield (
                    f"{which} do not start with B-, S- or U-, and were read as "
                    f"conlleval reads them; {strictly} with {option('scheme')} drops such entities."
                )
        yield from super().notes(rows, scoring, metrics)


def mistakes(view: ItemsView) -> dict[str, Any]:
    return {kind: mass if view.weighted else n for kind, (n, mass) in view.mistakes()}


def _tags(given: Any) -> list[tuple[Any, Any]]:
    """Each id with its tag."""
    if given is None:
        return []
    if isinstance(given, str | set | frozenset):
        raise InputError(f"{option('tags')} is a {type(given).__name__}", "list the tags by id")
    pairs = list(given.items() if hasattr(given, "items") else enumerate(label_list(given)))
    if not all(isinstance(tag, str) for _, tag in pairs):
        remedy = "list the tags in the order of their ids, or give a dict from each id to its tag"
        raise InputError(f"{option('tags')} holds something that is no tag", remedy)
    # A model's config.json has its ids as text.
    return [(int(id) if isinstance(id, str) and id.isdecimal() else id, tag) for id, tag in pairs]
