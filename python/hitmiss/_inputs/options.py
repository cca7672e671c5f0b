"""What users say about their rows, as frozen objects that the public functions make."""

import math
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from hitmiss._base.checks import real_number, whole_number
from hitmiss._errors import InputError, Message, option

Label: TypeAlias = Any
"""A bool, an int or a str, or a numpy scalar of one. None stands for a missing value."""
ColumnName: TypeAlias = str | int
Paths: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]
Missing: TypeAlias = Literal["error", "drop", "wrong"]
Unknown: TypeAlias = Literal["auto", "wrong"]


class Extras(NamedTuple):
    """The columns beside the truth and the predictions: their values, or their names in a table."""

    sample_weight: Any = None
    groups: Any = None
    slices: Any = None
    frequency: Any = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Remove these keywords from `options`."""
        return cls(*(options.pop(name, None) for name in cls._fields))

    def given(self) -> dict[str, Any]:
        pairs = zip(self._fields, self, strict=True)
        return {name: values for name, values in pairs if values is not None}

    def listed_slices(self) -> tuple[Self, list[Any]]:
        """Where these name a table's columns: the single names, and a list given for `slices`."""
        if not isinstance(self.slices, list | tuple):
            return self, []
        check_slice_names(self.slices)
        return self._replace(slices=None), list(self.slices)


def check_slice_names(names: Sequence[Any]) -> None:
    if not names:
        raise InputError(f"{option('slices')} has no column", "give one or more, or leave it out")
    for at, name in enumerate(names):
        if name in names[:at]:
            raise InputError(f"{option('slices')} has the column {name!r} twice", "give it once")


class Columns(NamedTuple):
    """Which columns and rows of a table to read."""

    true: ColumnName | None = None
    pred: Sequence[ColumnName] | ColumnName | None = None
    id: ColumnName | Literal[False] | None = None
    true_id: ColumnName | None = None
    where: Mapping[ColumnName, Any] | None = None
    sentence: ColumnName | None = None
    confidence_in: ColumnName | Literal[False] | None = None


class Dialect(NamedTuple):
    """How files are written. What is None is found from their content."""

    input_format: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    escape: str | None = None
    sheet: str | None = None
    records: str | None = None


class Reading(NamedTuple):
    """How the rows were read, if they came from files."""

    columns: Mapping[str, str] = {}
    """The column that was read for each keyword."""
    where: Mapping[Any, Any] = {}
    warnings: tuple[Message, ...] = ()
    notes: tuple[Message, ...] = ()
    files: tuple[str, ...] = ()
    """The files of predictions, after which a report is titled."""
    are_masks: bool = False
    sides_in_colour: tuple[int, ...] = ()
    """Whose masks are in colour: 0 is the truth, and 1 the first system."""

    def beside(self, other: Self) -> Self:
        """This reading, with what there is to say of more rows."""
        warnings, notes = self.warnings + other.warnings, self.notes + other.notes
        return self._replace(warnings=warnings, notes=notes, files=self.files + other.files)


class LabelRules(NamedTuple):
    """How scores become labels, and labels classes."""

    class_axis: int | None = None
    threshold: float | Mapping[str, float] | None = None
    labels: Iterable[Label] | None = None
    label_map: Mapping[Label, Label] | None = None
    fold_case: bool = False
    ignore_true: Any = None
    missing: Missing = "error"
    unknown: Unknown = "auto"

    def given(self) -> dict[str, Any]:
        """The rules that are not their defaults. Only text is compared, as arrays cannot be."""
        defaults = self._field_defaults
        return {
            name: rule
            for name, rule in self._asdict().items()
            if (rule != defaults[name] if isinstance(rule, str) else rule is not defaults[name])
        }

    def checked(self, from_file: bool = False) -> tuple[object, ...]:
        """The rules that make labels classes."""
        if self.label_map is not None and not hasattr(self.label_map, "items"):
            raise InputError(
                f"{option('label_map')} must be a dict from old labels to new, such as {{0: 'ham'}}"
            )
        labels = None if self.labels is None else declared_labels(self.labels)
        renamed = [] if self.label_map is None else list(self.label_map.items())
        ignored = [] if self.ignore_true is None else label_list(self.ignore_true)
        choices = [str(self.missing), str(self.unknown)]
        return labels, renamed, bool(self.fold_case), ignored, choices, from_file

    def cutting(self) -> tuple[float | None, list[tuple[str, float]], int | None]:
        """How scores become labels: one threshold, one for each system, or the classes' axis."""
        class_axis, threshold = self.class_axis, self.threshold
        shared, named = None, []
        if isinstance(threshold, Mapping):
            named = _system_thresholds(threshold)
        elif threshold is not None:
            shared = checked_threshold(option("threshold"), threshold)
        if class_axis is not None:
            class_axis = whole_number("class_axis=", class_axis, -64, 63)
            if threshold is not None:
                raise InputError(
                    f"give class_axis= for one score per class or {option('threshold')} for one "
                    "per row, not both"
                )
        return shared, named, class_axis


def checked_threshold(name: str, given: Any) -> float:
    if math.isnan(threshold := real_number(name, given)):
        raise InputError(f"{name} is NaN", "give the lowest score that counts as positive")
    return threshold


def _system_thresholds(given: Mapping[str, float]) -> list[tuple[str, float]]:
    keyword = option("threshold")
    if not given or not all(isinstance(name, str) for name in given):
        raise InputError(
            f"{keyword} is {given!r}", "give one number, or each system's name and its number"
        )
    return [(name, checked_threshold(f"{keyword} for {name!r}", at)) for name, at in given.items()]


def check_scores_in_rows(class_axis: int | None) -> None:
    """In a table, the classes can only run along each row."""
    if class_axis not in (None, 1, -1):
        raise InputError("each row's scores run over the classes", "leave out class_axis=")


def label_list(labels: Any) -> list[Label]:
    """One label, or any collection of them, as a list."""
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(labels, method):
            labels = getattr(labels, method)()
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        return [labels]
    return list(labels)


def declared_labels(labels: Any) -> list[Label]:
    """The value of ``labels=``, whose order matters."""
    if isinstance(labels, str | bytes | set | frozenset) or not hasattr(labels, "__iter__"):
        raise InputError(
            f"{option('labels')} is a {type(labels).__name__}", "give a list, in the order you want"
        )
    return label_list(labels)
