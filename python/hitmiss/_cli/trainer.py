"""Feeds the batches that `hitmiss train` reads to a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import hitmiss as hm
from hitmiss._cli.console import say_layout
from hitmiss._cli.internals import fit_in_view, name_classes
from hitmiss._cli.options import number_or_nan, shows_progress
from hitmiss._errors import option
from hitmiss._inputs.options import Label
from hitmiss._inputs.sources.documents import Layout


class Trainer:
    """Takes batches of documents, their labels and, if there is a third column, their weights.

    Whether labels are numbers is known only after the last, so until then each class is its
    position in order of appearance.
    """

    def __init__(self, kind: str, model: Any, *, knows_header: bool) -> None:
        self._kind, self._model = kind, model
        self._rows, self._knows_header = 0, knows_header
        self._sizes: Counter[Label] = Counter()
        self._documents: list[str] = []
        self._positions: list[int] = []
        self._weights: list[float] = []
        self._has_weight = False

    def begin(self, layout: Layout) -> None:
        self._knows_header |= layout.has_header
        say_layout(layout)

    def add(self, batch: list[list[Any]]) -> None:
        documents = batch[0]
        self._rows += len(documents)
        if self._kind == "unigram":
            self._model.partial_fit(documents)
            return
        self._sizes.update(batch[1])
        known = {label: position for position, label in enumerate(self._sizes)}
        positions = list(map(known.__getitem__, batch[1]))
        weights = self._read_weights(batch[2]) if len(batch) > 2 else None
        self._has_weight = self._has_weight or weights is None or any(weights)
        if self._kind == "naive-bayes":
            self._model.partial_fit(documents, positions, sample_weight=weights)
        else:
            self._weights += weights or ()
            self._documents += documents
            self._positions += positions

    def _read_weights(self, cells: list[str]) -> list[float]:
        from hitmiss.text._documents import HEAVIEST

        weights = list(map(number_or_nan, cells))
        for row, weight in enumerate(weights):
            if not 0 <= weight <= HEAVIEST:
                number = self._rows - len(cells) + row + 1
                raise hm.InputError(
                    f"document {number:,} has the weight {cells[row]!r}; "
                    f"{option('sample_weight')} must name a column of numbers from 0 to "
                    f"{HEAVIEST:g}"
                )
        return weights

    def finish(self) -> str:
        """Complete the model, and say what it holds."""
        model = self._model
        if not self._rows:
            raise hm.InputError("there are no documents to learn from; check the files")
        held = f"{self._rows:,} documents"
        if self._kind != "unigram":
            if not self._has_weight:
                raise hm.InputError(
                    f"every document has a weight of 0; check {option('sample_weight')}"
                )
            classes = self._classes()
            held += f", {len(classes):,} classes"
            if self._kind == "naive-bayes":
                name_classes(model, classes)
            else:
                if isinstance(model.class_weight, Mapping):
                    model.class_weight = _by_class(model.class_weight, classes)
                labels = list(map(classes.__getitem__, self._positions))
                fit_in_view(model, self._documents, labels, self._weights or None, shows_progress())
        # Asking for the vocabulary also checks that the model can score.
        return f"{held} and {len(model.vocabulary_):,} distinct tokens"

    def _classes(self) -> list[Label]:
        classes, sizes = list(self._sizes), list(self._sizes.values())
        if len(classes) < 2:
            raise hm.InputError(
                f"every label is {str(classes[0])!r}, but a classifier needs two classes; add "
                f"documents of another, or choose another column with {option('label')}"
            )
        if self._rows > 100 and 2 * len(classes) > self._rows:
            raise hm.InputError(
                f"{self._rows:,} documents have {len(classes):,} different labels, so the column "
                f"hardly holds classes; choose another with {option('label')}"
            )
        if not self._knows_header and sizes[0] == 1 and min(sizes[1:]) > 1:
            raise hm.InputError(
                f"only the first row has the label {str(classes[0])!r}; if that row names the "
                f"columns, give {option('header', True)}, and if not, {option('header', False)}"
            )
        if any(isinstance(label, str) for label in classes):
            return list(map(str, classes))
        return classes if len(set(map(type, classes))) == 1 else list(map(int, classes))


def _by_class(weights: Mapping[str, float], classes: Sequence[Label]) -> dict[Label, float]:
    named = {str(label): label for label in classes}
    for name in weights:
        if name not in named:
            some = ", ".join(map(repr, sorted(named)[:12]))
            raise hm.InputError(
                f"{option('class_weight')} names {name!r}; give a class, such as {some}"
            )
    return {named[name]: weight for name, weight in weights.items()}
