"""What `train` and `predict` both say about their input."""

from hitmiss._cli.console import say, say_columns
from hitmiss._inputs.sources.documents import Layout


def say_layout(layout: Layout) -> None:
    """Say how the documents were found, since it may have been unaided."""
    if layout.width == 1 and not layout.has_header:
        say("columns: none, so each whole row is a document")
    else:
        say_columns({part: name for part, name in layout.columns if part != "keep"})
