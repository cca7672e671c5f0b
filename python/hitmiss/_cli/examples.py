"""`--examples`: reads the files once more, for a few rows behind each number of a report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import click
import numpy as np

import hitmiss as hm
from hitmiss._cli import inputs, options
from hitmiss._cli.internals import add_examples, add_pictures, reading, view_of
from hitmiss._errors import without_warnings
from hitmiss._inputs.sources.paths import refuse_streams
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.listing import CHANGES, Search, lister, parsed, samples_in

#: Of classes, and of a matrix's cells, only so many get examples.
_MOST_TOPICS = 1000

flags = options.together(
    click.option(
        "--examples",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="Put up to N rows behind each figure that counts mistakes, in HTML and JSON.",
    ),
    options.keep_option,
)


class Examples(NamedTuple):
    n_rows: int | None
    keep: Sequence[str]

    @classmethod
    def take(cls, given: dict[str, Any], paths: Sequence[str]) -> "Examples":
        """Remove these flags from those `given`, and refuse early what cannot be read again."""
        wanted = cls(given.pop("examples"), given.pop("keep"))
        if wanted.n_rows is None:
            if wanted.keep:
                raise click.UsageError("--keep adds columns to the examples; give --examples N")
            return wanted
        inputs.refuse_saved(paths)
        refuse_streams([*paths, given["true_file"]], "--examples")
        return wanted

    def add_to_report(
        self, report: hm.Report, tally: Evaluation, paths: Any, counting: Mapping[str, Any]
    ) -> None:
        if self.n_rows is None:
            return
        if reading(tally).are_masks:
            add_pictures(report, tally, ([paths], counting["true_file"]), self.n_rows)
        elif hasattr(tally, "labels"):
            self._add(report, _of_classes(tally), paths, counting)
        elif all(map(math.isfinite, bounds := view_of(tally).range("mean"))):
            self._add(report, [({"kind": "mistake"}, None)], paths, {**counting, "bounds": bounds})
        else:
            rows = parsed(b"".join(self._read(paths, counting)))
            add_examples(report, [{"kind": "mistake", "n_rows": tally.n_rows, "rows": rows}])

    def add_to_comparison(
        self, report: hm.Report, systems: Any, paths: Any, counting: Mapping[str, Any]
    ) -> None:
        content = report.to_dict()
        if not isinstance(systems, hm.Comparison) or "runs" in content["systems"][0]:
            raise click.UsageError("--examples needs systems that share their rows, and no --runs")
        if reading(systems).are_masks:
            files = ([*paths.values()], counting["true_file"])
            add_pictures(report, systems, files, self.n_rows or 0)
            return
        # The pair that the verdict is about.
        best, *others = (each["name"] for each in content["systems"])
        tested = [(test["a"], test["b"]) for test in content["tests"]]
        a, b = next(pair for rival in others for pair in tested if {*pair} == {best, rival})
        a, b = next(((own["a"], own["b"]) for own in content["changes"]), (a, b))
        topics: list[tuple[dict[str, Any], Any]] = [
            ({"kind": "change", "change": change, "a": a, "b": b}, change) for change in CHANGES
        ]
        topics += [_of_class(own["label"]) for own in content["changes"]]
        self._add(report, topics, paths, counting, [systems.systems.index(own) for own in (a, b)])

    def _add(
        self,
        report: hm.Report,
        topics: Sequence[tuple[dict[str, Any], Any]],
        paths: Any,
        counting: Mapping[str, Any],
        systems: Sequence[int] = (),
    ) -> None:
        seed = click.get_current_context().params["seed"] or 0
        which = {"systems": systems, "samples": ([topic for _, topic in topics], seed)}
        lines = self._read(paths, counting, **which) if topics else []
        add_examples(report, samples_in(lines, (entry for entry, _ in topics)))

    def _read(self, paths: Any, counting: Mapping[str, Any], **which: Any) -> list[bytes]:
        lines: list[bytes] = []
        search = Search(keep=self.keep, limit=self.n_rows, **which)
        with without_warnings():
            run = lister(paths, search, True, {**counting, "progress": options.shows_progress()})
            run(lines.append)
        return lines


def _of_class(label: Any) -> tuple[dict[str, Any], Any]:
    return {"kind": "class", "label": label}, [label]


def _of_classes(tally: Any) -> list[tuple[dict[str, Any], Any]]:
    """The worst classes, and the commonest confusions."""
    labels = np.array(tally.labels, object)
    if len(labels) > _MOST_TOPICS and hasattr(tally, "top_confusions"):
        labels = labels[np.argsort(tally.per_class("f1"), kind="stable")]
    cells = tally.top_confusions(_MOST_TOPICS) if hasattr(tally, "top_confusions") else ()
    return [
        *(_of_class(label) for label in labels[:_MOST_TOPICS] if label is not None),
        *(({"kind": "confusion", "true": t, "pred": p}, [t, p]) for t, p, *_ in cells),
    ]
