"""Streams the documents in files, with the columns that go with them."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from hitmiss import _native
from hitmiss._errors import Message, option, warn_of
from hitmiss._inputs.options import Dialect
from hitmiss._inputs.sources.options import column, conditions, read_options
from hitmiss._inputs.sources.paths import check_applied, filled_shards
from hitmiss._inputs.sources.progress import progress_bar


class Layout(NamedTuple):
    #: The option and the name of each column of a batch. The text comes first.
    columns: list[tuple[str, str]]
    has_header: bool
    #: How many columns the table has, read or not.
    width: int


def read_documents(
    paths: Sequence[str],
    labelling: Literal["unused", "copied", "learned"],
    begin: Callable[[Layout], None],
    consume: Callable[[list[list[Any]]], None],
    *,
    progress: bool,
    text: str | None = None,
    label: str | None = None,
    id: str | None = None,
    keep: Sequence[str] = (),
    sample_weight: str | None = None,
    where: Any = None,
    **how: Any,
) -> list[Message]:
    """Call `begin` once, then `consume` with the columns of each batch, in the files' order.

    Every value is a str, except that labels to be learned may be ints and bools. Returns the notes.
    """
    named = {"text": text, "label": label, "id": id, "sample_weight": sample_weight}
    columns = [None if name is None else column(option(key), name) for key, name in named.items()]
    kept = [column(option("keep"), name) for name in keep]
    options = read_options(dialect := Dialect(**how))
    check_applied(dialect, shards := filled_shards(list(paths), dialect.input_format))
    for shard in shards:
        shard.sheet = dialect.sheet

    def announce(found: list[tuple[str, str]], has_header: bool, width: int) -> None:
        begin(Layout(found, has_header, width))

    with progress_bar(shards, progress) as done:
        messages = _native.read_documents(
            shards, columns, kept, conditions(where), labelling, options, done, announce, consume
        )
    return warn_of(messages)
