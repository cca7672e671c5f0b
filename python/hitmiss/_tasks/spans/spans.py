"""Entities."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from hitmiss._inputs.options import Extras, Label, Missing
from hitmiss._native import ItemsView
from hitmiss._tasks.classified import Classified
from hitmiss._tasks.spans.task import SpansTask, mistakes


class Spans(Classified):
    """The true and the predicted entities of sentences. A row is a sentence.

    Its metrics are "precision", "recall" and "f1" (or any F-beta), with "_micro", "_macro" or
    "_weighted".

    Parameters
    ----------
    y_true, y_pred : list or array, optional
        For each sentence, its tags or its ``(start, end, type)`` with the end excluded. Padded
        arrays of tag ids or of logits need `tags`.
    sample_weight, frequency, groups, slices : array, optional
        One value for each sentence, as for `ConfusionMatrix`.
    scheme : {"IOB1", "IOB2", "IOE1", "IOE2", "IOBES", "BILOU", "IO"}, optional
        Which tags are well formed. With "IO", a tag may be just a type.
    strict_tags : bool
        Drop the entities that break `scheme`. By default tags are read as conlleval reads them.
    match : {"exact", "boundary", "overlap"}
        "boundary" ignores the type. "overlap" wants the type and one shared token.
    tags : list or dict, optional
        The tag of each id.
    ignore_true : id, tag or list, optional
        Leaves out the tokens whose truth is this, such as -100.
    labels, label_map, fold_case, missing : optional
        As for `ConfusionMatrix`. The labels are the types, without a prefix.

    Examples
    --------
    >>> Spans([["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "I-PER", "O", "O"]]).per_class("f1")
    array([0., 1.])
    """

    __module__ = "hitmiss"

    _task = SpansTask()
    _view: ItemsView
    _counts = ("tp", "fp", "fn", "support")

    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
        slices: Any = None,
        scheme: Literal["IOB1", "IOB2", "IOE1", "IOE2", "IOBES", "BILOU", "IO"] | None = None,
        strict_tags: bool = False,
        match: Literal["exact", "boundary", "overlap"] = "exact",
        tags: Iterable[str] | Mapping[Any, str] | None = None,
        ignore_true: Label | Iterable[Label] = None,
        labels: Iterable[Label] | None = None,
        label_map: Mapping[Label, Label] | None = None,
        fold_case: bool = False,
        missing: Missing = "error",
    ) -> None:
        rules = (labels, label_map, fold_case, missing)
        given = (scheme, strict_tags, match, tags, ignore_true, *rules)
        blank = self._task.blank(dict(zip(self._task.keywords, given, strict=True)))
        extras = Extras(sample_weight, groups, slices, frequency)
        self._begin(blank, y_true, {"y_pred": y_pred}, extras)

    def errors(self) -> dict[str, float]:
        """Return how many entities were right, and how many had each kind of mistake.

        A wrong type or boundary is one true entity and one predicted. `match` has no say here.

        >>> Spans([["B-PER", "I-PER", "O"]], [["B-PER", "O", "O"]]).errors()
        {'correct': 0, 'wrong_type': 0, 'wrong_boundary': 1, 'missed': 0, 'spurious': 0}
        """
        return mistakes(self._view)

    def __repr__(self) -> str:
        return f"<Spans of {self.n_rows:,} sentences and {self._view.n_classes:,} types>"
