"""`hitmiss predict`."""

from typing import Any, BinaryIO

import click
import numpy as np

import hitmiss as hm
from hitmiss._cli import inputs, options
from hitmiss._cli.console import rows_stream, say, say_layout, say_notes
from hitmiss._cli.internals import log_prob_and_tokens
from hitmiss._cli.repeats import Command
from hitmiss._errors import option, warn
from hitmiss._inputs.sources.documents import Layout, read_documents
from hitmiss._native import to_csv
from hitmiss._render.spelling import harmless

_CELLS_AT_A_TIME = 1 << 20


@click.command(cls=Command, short_help="Write a trained model's predictions as CSV.")
@click.argument("model_path", metavar="MODEL")
@options.paths_argument("PATH...")
@options.output_option("Write the CSV to this file.")
@options.text_option
@options.column("--label", "Column of true labels, copied as label.")
@options.column("--id", "Column that names the rows, copied as id.")
@options.column("--keep", "Copy this column too, or '*'. Repeatable.", multiple=True)
@click.option("--proba", is_flag=True, help="Also write each class's probability, as p_CLASS.")
@options.format_options
def predict(
    model_path: str, paths: tuple[str, ...], output: str | None, proba: bool, **reading: Any
) -> None:
    """Apply MODEL, which train saved, to the documents in each PATH.

    A PATH is a file, a folder, a quoted glob, or - for standard input. It holds a table, fastText's
    __label__ lines or plain lines of text. A classifier writes each document's prediction and its
    probability; a unigram model writes log_prob, and on standard error the perplexity and the share
    of unknown tokens.

    \b
    Examples:
      hitmiss predict model.hm test.csv | hitmiss report -
      hitmiss predict model.hm new.jsonl --keep language -o predictions.csv
      echo 'Where is my card?' | hitmiss predict model.hm -
    """
    # Imported here, so that the other commands start without the models.
    from hitmiss.text._generative import perplexity

    inputs.guard_output(output, [model_path, *paths], {})
    model = hm.load(model_path)
    if isinstance(model, inputs.Tally):
        raise hm.InputError(f"{model_path!r} is a saved tally; give a model from `hitmiss train`")
    if proba and not hasattr(model, "predict_proba"):
        raise hm.InputError(f"{model_path!r} is a model without classes", "leave out --proba")
    reading["progress"] = options.shows_progress(prints_rows=output is None)
    with rows_stream(output) as stream:
        writer = _Writer(model, stream, proba)
        with options.strictness():
            say_notes(read_documents(paths, "copied", writer.begin, writer.add, **reading))
        if writer.classes is None and writer.n_tokens:
            found = perplexity(writer.log_prob, writer.n_tokens)
            rate = writer.n_unknown / writer.n_tokens
            say(f"perplexity: {found:.4f} over {writer.n_tokens:,} tokens, {rate:.2%} unknown")
        elif writer.classes is None:
            warn("the documents have no tokens, so they have no perplexity")
    if output is not None:
        say(f"saved {writer.n_rows:,} rows to {output!r}")


class _Writer:
    """Scores each batch and writes its rows."""

    def __init__(self, model: Any, stream: BinaryIO, proba: bool) -> None:
        self._model, self._stream, self._proba = model, stream, proba
        self._slots: list[int] = []
        self.classes = list(map(str, model.classes_)) if hasattr(model, "predict") else None
        self.n_rows, self.n_tokens, self.n_unknown, self.log_prob = 0, 0, 0, 0.0

    def begin(self, layout: Layout) -> None:
        say_layout(layout)
        own = ["log_prob"] if self.classes is None else ["prediction", "probability"]
        if self._proba:
            own += [f"p_{name}" for name in self.classes or ()]
        sources: dict[str, str] = {}
        for slot, (part, source) in enumerate(layout.columns[1:], 1):
            name = source if part == "keep" else part
            if name in own or sources.get(name, source) != source:
                raise hm.InputError(
                    f"the output has its own column {name!r}; rename the one that "
                    f"{option('keep')} names"
                )
            if name not in sources:
                sources[name] = source
                self._slots.append(slot)
        self._write([[name] for name in (*sources, *own)])

    def add(self, batch: list[list[str]]) -> None:
        self.n_rows += len(batch[0])
        # A large batch of many classes is written in parts, to bound the memory for its cells.
        step = max(1, _CELLS_AT_A_TIME // len(self.classes or [None]))
        for start in range(0, len(batch[0]), step):
            part = [column[start : start + step] for column in batch]
            self._write([*(part[slot] for slot in self._slots), *self._scored(part[0])])

    def _scored(self, documents: list[str]) -> list[list[str]]:
        if self.classes is None:
            scores, n_tokens, n_unknown = log_prob_and_tokens(self._model, documents)
            self.log_prob += sum(scores)
            self.n_tokens += n_tokens
            self.n_unknown += n_unknown
            return [list(map(repr, scores))]
        logs = self._model.predict_log_proba(documents)
        numbers = [np.exp(logs.max(axis=1)), *(np.exp(logs).T if self._proba else ())]
        predictions = list(map(self.classes.__getitem__, logs.argmax(axis=1).tolist()))
        return [predictions, *(list(map(repr, column.tolist())) for column in numbers)]

    def _write(self, columns: list[list[str]]) -> None:
        if self._stream.isatty():
            columns = [list(map(harmless, column)) for column in columns]
        self._stream.write(to_csv(columns))
        self._stream.flush()
