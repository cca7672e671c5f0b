"""Checks the arguments that describe files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from hitmiss import _native
from hitmiss._errors import InputError, Message, option
from hitmiss._inputs import logs
from hitmiss._inputs.options import ColumnName, Columns, Dialect, Extras, Reading
from hitmiss._inputs.sources.options import column, conditions, read_options
from hitmiss._inputs.sources.shard import Shard

if TYPE_CHECKING:
    from hitmiss._native import State

Found: TypeAlias = list[tuple[str, str]]
"""Each option and the name of a column that was read for it."""

_GRADE = re.compile(r"exact_match|acc|acc_norm|\w+_acc|(is_)?correct")


class Request(NamedTuple):
    """Which columns to read and how, as plain values that can be sent to a worker."""

    preds: list[ColumnName]
    #: The column that each keyword names, if any.
    columns: dict[str, ColumnName | None]
    named_slices: list[ColumnName]
    #: Whether the user said that there is no id, and that the scores are no confidence.
    by_position: bool
    are_positive_scores: bool
    where: list[tuple[ColumnName, list[Any]]]
    dialect: Dialect
    reads_values: bool

    @classmethod
    def checked(
        cls, columns: Columns, extras: Extras, dialect: Dialect, several: bool, keyword: str
    ) -> Request:
        """With `several`, `columns.pred` lists a column for each system. Errors say `keyword`."""
        true, pred, id, true_id, where, sentence, confidence_in = columns
        preds: Any = pred if several else [] if pred is None else [pred]
        if several and not (isinstance(pred, list | tuple) and pred):
            raise InputError(
                f"{option(keyword)} must list a column for each system",
                "for a file for each, give {name: path} to from_files",
            )
        if by_position := id is False:
            if true_id is not None:
                fault = f"{option('id', False)} pairs rows by position"
                raise InputError(fault, f"leave out {option('true_id')}")
            id = None
        elif id is None and true_id is None:
            id = sentence
        extras, listed = extras.listed_slices()
        slices = [column(option("slices"), name) for name in listed]
        named = {"true": true, **extras._asdict(), "id": id, "true_id": true_id}
        named["sentence"] = sentence
        named["confidence_in"] = None if confidence_in is False else confidence_in
        found = {
            key: name if name is None else column(option(key), name) for key, name in named.items()
        }
        chosen = [column(option(keyword), name) for name in preds]
        read_options(dialect)
        denied = (by_position, confidence_in is False)
        return cls(chosen, found, slices, *denied, conditions(where), dialect, keyword == "value")

    def read(
        self,
        blank: State,
        tables: Sequence[Sequence[Shard]],
        truth: Sequence[Shard] | None,
        progress: _native.Progress,
        listing: _native.Listing | None = None,
    ) -> tuple[State, Found, list[Message]]:
        """The rows, the columns that held them, and what there is to say of them."""
        request = self.prepared(blank, tables, truth or [])
        how = (read_options(self.dialect), progress, listing)
        return _native.count_files(blank, (tables, truth), request, *how)

    def prepared(
        self, blank: State, tables: Sequence[Sequence[Shard]], truth: Sequence[Shard] = ()
    ) -> Request:
        """Tell the shards how to open, and add what Inspect's logs imply for unnamed columns."""
        shards, rules = [shard for table in (*tables, truth) for shard in table], blank.rules()
        for shard in shards:
            shard.sheet, shard.grades = self.dialect.sheet, tuple(rules.get("label_map", ()))
        if rules.get("missing") != "drop":
            logs.check_finished([shard.log for shard in shards if shard.is_log])
        by_table = [[shard.log for shard in table if shard.is_log] for table in tables]
        if not (self.reads_values and any(by_table)):
            return self
        preds, groups, id = self.preds, self.columns["groups"], self.columns["id"]
        if groups is None and (groups := logs.group(by_table)) or (len(tables) > 1 and id is None):
            logs.check_one_task([log for table in by_table for log in table])
        if all(by_table):
            preds = preds or [logs.only_scorer([log for table in by_table for log in table])]
            id = logs.ID if id is None and not self.by_position else id
        return self._replace(preds=preds, columns=self.columns | {"groups": groups, "id": id})

    def reading(
        self, blank: State, found: Found, warnings: Sequence[Message], notes: Sequence[Message]
    ) -> Reading:
        options = dict.fromkeys(key for key, _ in found)
        if blank.is_comparison and not blank.systems:
            # The columns of one table name their systems, and so need no mention.
            options.pop("pred", None)
        columns = {keyword: ", ".join(names_read(found, keyword)) for keyword in options}
        if not self.reads_values and not self.preds:
            _refuse_grades(names_read(found, "pred"))
        elif self.reads_values and "pred" in columns:
            columns = {"value": columns.pop("pred"), **columns}
        return Reading(columns, dict(self.where), tuple(warnings), tuple(notes))


def _refuse_grades(preds: Sequence[str]) -> None:
    """A grade of 0 or 1 can pass for a label, and then scores nonsense against the truth."""
    for name in filter(_GRADE.fullmatch, preds):
        raise InputError(
            f"the predictions would be read from {name!r}, which is named like a grade",
            f"give {option('value', name)} for its mean, or {option('pred', name)} for labels",
        )


def names_read(found: Found, keyword: str) -> list[str]:
    return list(dict.fromkeys(name for key, name in found if key == keyword))
