"""A task's options as plain data, from which the commands make their flags."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple


class Flag(NamedTuple):
    """The flag for one keyword. Tasks that share a keyword must share its flag."""

    keyword: str
    help: str
    metavar: str | None = None
    #: bool for a switch, a tuple of choices, or a function of the text that may raise ValueError.
    type: Callable[[str], Any] | tuple[str, ...] = str
    #: How several values are given: by repeating the flag, also as A,B,C, as OLD=NEW, or, for a
    #: number that each system may have its own of, as NAME=X.
    several: Literal["repeated", "list", "mapping", "by_system"] | None = None
    #: Whether a switch can also say no, which differs from leaving it out.
    has_opposite: bool = False


def yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise ValueError(f"it takes yes or no, not {text!r}")
    return text == "yes"


LABELS = Flag(
    "labels",
    "The classes, in order: one list with commas, or the flag once per label.",
    "A,B,...",
    several="list",
)
LABEL_MAP = Flag(
    "label_map",
    "Rename a label on both sides; a JSON object renames several. Repeatable.",
    "OLD=NEW",
    several="mapping",
)
FOLD_CASE = Flag("fold_case", "Merge labels that differ only in case.", type=bool)
IGNORE_TRUE = Flag(
    "ignore_true",
    "Skip the rows or tokens with this true label. Repeatable.",
    "LABEL",
    several="repeated",
)
MISSING = Flag(
    "missing",
    "An empty cell is an error (the default), skips its row, or is a wrong prediction.",
    type=("error", "drop", "wrong"),
)
UNKNOWN = Flag(
    "unknown",
    "With wrong, a prediction that is not a known label is a miss and not a class.",
    type=("auto", "wrong"),
)
THRESHOLD = Flag(
    "threshold",
    "Predict the second of two labels when the score in --pred is at least X. In a comparison, "
    "NAME=X gives each system its own. With --task multilabel, X,Y,... or LABEL=X gives each "
    "label its own.",
    "[NAME=]X",
    several="by_system",
)
SEPARATOR = Flag("separator", "What stands between the labels in one cell.", "TEXT")
INDICATORS = Flag(
    "indicators",
    "Whether a list of 0 and 1 has a flag for each label, and not the labels 0 and 1.",
    "yes|no",
    yes_or_no,
)
MEAN_OVER = Flag(
    "mean_over",
    "Take the mean of each group's or slice's own score: groups, slices, or a slice column.",
    "WHAT",
)
POS_LABEL = Flag("pos_label", "The class that a bare f1 or recall scores.", "LABEL")
INCLUDE = Flag(
    "include",
    "Average over this class and no unnamed one. Repeatable.",
    "LABEL",
    several="repeated",
)
EXCLUDE = Flag(
    "exclude", "Leave this class out of the averages. Repeatable.", "LABEL", several="repeated"
)
ZERO_DIVISION = Flag(
    "zero_division",
    "What a class scores for 0/0 (default 0); nan leaves it out of the average.",
    "0|1|nan",
    float,
)
