"""`hitmiss train`."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import click

import hitmiss as hm
from hitmiss._cli import inputs, options
from hitmiss._cli.console import say
from hitmiss._cli.documents import say_layout
from hitmiss._errors import warn
from hitmiss._sources.documents import Layout, read_documents

if TYPE_CHECKING:
    from hitmiss._options import Label

_MODELS = {"logistic": "LogisticClassifier", "naive-bayes": "NaiveBayes", "unigram": "UnigramModel"}
_READING = ("text", "label", "input_format", "delimiter", "header", "skip_rows", "encoding")
_TOKENIZER = ("split", "lowercase", "ngrams", "char_ngrams")


def _sizes(typed: str) -> tuple[int, int] | None:
    if typed.lower() == "none":
        return None
    low, _, high = typed.replace("-", ",").partition(",")
    try:
        return int(low), int(high or low)
    except ValueError:
        raise ValueError(f"{typed!r} is no range of sizes; write 2, 1,2 or none") from None


def _prior(typed: str) -> list[float]:
    try:
        return [float(share) for share in typed.split(",")]
    except ValueError:
        raise ValueError(f"{typed!r} is not a list of numbers such as 0.9,0.1") from None


def _class_weight(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Any:
    if typed == ("balanced",):
        return "balanced"
    try:
        return {name.strip(): float(x) for name, x in (pair.rsplit("=", 1) for pair in typed)}
    except ValueError:
        raise click.BadParameter("write balanced, or LABEL=X once for each class") from None


@click.command(short_help="Train a text classifier or a unigram model.")
@options.paths_argument("PATH...")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, readable=False),
    help="Where to save the model.",
)
@click.option(
    "--model", "kind", type=click.Choice(list(_MODELS)), default="logistic", show_default=True
)
@options.text_option
@click.option("--label", metavar="COL", help="Column of labels.")
@options.format_options
@click.option(
    "--split",
    type=click.Choice(["words", "whitespace", "sklearn"]),
    help="How text falls into words (default words).",
)
@click.option("--lowercase/--no-lowercase", default=True, help="Fold case (the default).")
@click.option(
    "--ngrams",
    type=_sizes,
    metavar="MIN,MAX|none",
    help="Sizes of word n-grams (default 1,2 for logistic, else 1).",
)
@click.option(
    "--char-ngrams",
    type=_sizes,
    metavar="MIN,MAX|none",
    help="Sizes of character n-grams (default 1,4 for logistic, else none).",
)
@click.option(
    "--weighting",
    type=click.Choice(["tfidf", "count"]),
    help="logistic: a token's value (default tfidf).",
)
@click.option("--C", "C", type=float, metavar="X", help="logistic: less is smoother (default 10).")
@click.option(
    "--class-weight",
    multiple=True,
    metavar="balanced|LABEL=X",
    callback=_class_weight,
    help="logistic: make the classes equal, or weigh one. Repeatable.",
)
@click.option("--tol", type=float, metavar="X", help="logistic: how near the optimum to stop.")
@click.option("--max-iter", type=int, metavar="N", help="logistic: the most passes to make.")
@click.option("--seed", type=int, metavar="N", help="logistic: fixes the order in each pass.")
@click.option("--alpha", type=float, metavar="X", help="naive-bayes: added to counts (default 1).")
@click.option(
    "--class-prior",
    type=_prior,
    metavar="X,Y,...",
    help="naive-bayes: the probability of each class, in sorted order.",
)
@click.option(
    "--unk-weight",
    type=float,
    metavar="X",
    help="naive-bayes, unigram: the share of unknown words (default 0, and 0.05).",
)
@click.option(
    "--vocab-size",
    type=int,
    metavar="N",
    help="naive-bayes, unigram: how many words divide that share (default 1,000,000).",
)
@click.option(
    "--unk-model",
    type=click.Choice(["uniform", "characters"]),
    help="unigram: the model of unknown words (default uniform).",
)
def train(paths: tuple[str, ...], output: str, kind: str, **flags: Any) -> None:
    """Train a model on the documents in each PATH, and save it for predict.

    A PATH is a file, a folder, a quoted glob, or - for standard input. It holds a table, fastText's
    __label__ lines or, for the unigram model, plain lines of text.

    \b
    Examples:
      hitmiss train train.csv -o model.hm
      hitmiss train reviews.jsonl --text body --label stars -o model.hm
      hitmiss train 'shards/*.parquet' --model naive-bayes --alpha 0.1 -o bayes.hm
      hitmiss train train.tsv --ngrams 1 --char-ngrams none --weighting count -o plain.hm
      hitmiss train corpus.txt --model unigram -o unigram.hm
    """
    if output == "-":
        raise click.UsageError("a model is read only from a file; give -o a file's name")
    given = {name: flags[name] for part in options.split_keywords(flags) for name in part}
    reading = {name: given.pop(name) for name in _READING if name in given}
    if kind == "unigram" and "label" in reading:
        raise click.UsageError("--label does not apply to --model unigram; leave it out")
    model = _untrained(kind, given)
    inputs.guard_output(output, paths, {})
    trainer = _Trainer(kind, model)
    read_documents(
        paths,
        "unused" if kind == "unigram" else "learned",
        trainer.begin,
        trainer.add,
        progress=sys.stderr.isatty(),
        **reading,
    )
    summary = trainer.finish()
    model.save(output)
    say(f"saved a {kind} model of {summary} to {output!r}")


def _untrained(kind: str, given: dict[str, Any]) -> Any:
    # Imported here, so that the other commands start without the models.
    from hitmiss import text

    models = {name: getattr(text, model)() for name, model in _MODELS.items()}
    splitting = {name: given.pop(name) for name in _TOKENIZER if name in given}
    for name in given:
        fitting = [other for other, model in models.items() if name in model.get_params()]
        if kind not in fitting:
            raise click.UsageError(
                f"--{name.replace('_', '-')} does not apply to --model {kind}; "
                f"leave it out, or give --model {' or '.join(fitting)}"
            )
    model = models[kind]
    if splitting:
        given["tokenizer"] = text.Tokenizer(**model._tokenizer().get_params() | splitting)
    return model.set_params(**given)


class _Trainer:
    """Feeds batches to a model.

    Whether labels are numbers is known only after the last, so until then each class is its
    position in order of appearance.
    """

    def __init__(self, kind: str, model: Any) -> None:
        self._kind, self._model = kind, model
        self._rows, self._has_header = 0, True
        self._sizes: Counter[Label] = Counter()
        self._documents: list[str] = []
        self._positions: list[int] = []

    def begin(self, layout: Layout) -> None:
        self._has_header = layout.has_header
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
        if self._kind == "naive-bayes":
            self._model.partial_fit(documents, positions)
        else:
            self._documents += documents
            self._positions += positions

    def finish(self) -> str:
        """Complete the model, and say what it holds."""
        model = self._model
        if not self._rows:
            raise hm.InputError("there are no documents to learn from; check the files")
        held = f"{self._rows:,} documents"
        if self._kind != "unigram":
            classes = self._classes()
            held += f", {len(classes):,} classes"
            if self._kind == "naive-bayes":
                model._learned.name_classes(classes)
            else:
                if isinstance(model.class_weight, Mapping):
                    model.class_weight = _by_class(model.class_weight, classes)
                with _spinner():
                    model.fit(self._documents, list(map(classes.__getitem__, self._positions)))
        # Making the table also checks that the model can score.
        return f"{held} and {len(model._table.tokens()):,} distinct tokens"

    def _classes(self) -> list[Label]:
        classes, sizes = list(self._sizes), list(self._sizes.values())
        if len(classes) < 2:
            raise hm.InputError(
                f"every label is {str(classes[0])!r}, but a classifier needs two classes; "
                "add documents of another, or choose another column with label="
            )
        if self._rows > 100 and 2 * len(classes) > self._rows:
            raise hm.InputError(
                f"{self._rows:,} documents have {len(classes):,} different labels, so the column "
                "hardly holds classes; choose another with label="
            )
        if not self._has_header and sizes[0] == 1 and min(sizes[1:]) > 1:
            warn(
                f"only the first row has the label {str(classes[0])!r}; "
                "if that row names the columns, give header=True"
            )
        if any(isinstance(label, str) for label in classes):
            return list(map(str, classes))
        return classes if len(set(map(type, classes))) == 1 else list(map(int, classes))


def _by_class(weights: Mapping[str, float], classes: Sequence[Label]) -> dict[Label, float]:
    named = {str(label): label for label in classes}
    for name in weights:
        if name not in named:
            some = ", ".join(map(repr, sorted(named)[:12]))
            raise hm.InputError(f"class_weight= names {name!r}; give a class, such as {some}")
    return {named[name]: weight for name, weight in weights.items()}


def _spinner() -> AbstractContextManager[Any]:
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status("fitting")
