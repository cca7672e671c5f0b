"""`hitmiss train`."""

from typing import Any

import click

from hitmiss._cli import inputs, options
from hitmiss._cli.console import say, say_notes
from hitmiss._cli.repeats import Command
from hitmiss._cli.trainer import Trainer
from hitmiss._cli.wording import flag
from hitmiss._inputs.sources.documents import read_documents

_MODELS = {"logistic": "LogisticClassifier", "naive-bayes": "NaiveBayes", "unigram": "UnigramModel"}
_LABELLED = ("label", "sample_weight")
_DIALECT = ("input_format", "delimiter", "header", "skip_rows", "encoding", "escape")
_READING = ("text", *_LABELLED, *_DIALECT, "sheet", "records", "where")
_TOKENIZER = ("split", "lowercase", "ngrams", "char_ngrams")


def _sizes(typed: str) -> tuple[int, int] | None:
    if typed.lower() == "none":
        return None
    low, _, high = typed.replace("-", ",").partition(",")
    try:
        return int(low), int(high or low)
    except ValueError:
        raise click.BadParameter(f"{typed!r} is no range of sizes; write 2, 1,2 or none") from None


def _prior(typed: str) -> list[float]:
    try:
        return [float(share) for share in typed.split(",")]
    except ValueError:
        raise click.BadParameter(f"{typed!r} is not a list of numbers such as 0.9,0.1") from None


def _class_weight(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> Any:
    if typed == ("balanced",):
        return "balanced"
    try:
        return {name.strip(): float(x) for name, x in (pair.rsplit("=", 1) for pair in typed)}
    except ValueError:
        raise click.BadParameter("write balanced, or LABEL=X once for each class") from None


@click.command(cls=Command, short_help="Train a text classifier or a unigram model.")
@options.paths_argument("PATH...")
@options.save_option("model")
@click.option(
    "--model", "kind", type=click.Choice(list(_MODELS)), default="logistic", show_default=True
)
@options.text_option
@options.column("--label", "Column of labels.")
@options.column("--sample-weight", "Column of the documents' weights.")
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
    help="Sizes of character n-grams (default 1,5 for logistic, else none).",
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
    type=click.Choice(["uniform", "characters", "subwords"]),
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
    given = {name: flags[name] for part in options.split_keywords(flags) for name in part}
    reading = {name: given.pop(name) for name in _READING if name in given}
    for name in _LABELLED:
        if kind == "unigram" and name in reading:
            raise click.UsageError(f"{flag(name)} does not apply to --model unigram; leave it out")
    model = _untrained(kind, given)
    inputs.guard_output(output, paths, {})
    trainer = Trainer(kind, model, knows_header="header" in reading)
    labelling: Any = "unused" if kind == "unigram" else "learned"
    with options.strictness():
        reading["progress"] = options.shows_progress()
        say_notes(read_documents(paths, labelling, trainer.begin, trainer.add, **reading))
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
                f"{flag(name)} does not apply to --model {kind}; "
                f"leave it out, or give --model {' or '.join(fitting)}"
            )
    model = models[kind].set_params(**given, **{f"tokenizer__{k}": v for k, v in splitting.items()})
    if splitting:
        # Bad sizes are refused on first use, which should come before any file is read.
        model.tokenizer("")
    return model
