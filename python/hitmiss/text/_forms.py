"""Notices documents that come in another form than those that a model was fitted on."""

from typing import Any

from hitmiss import _native
from hitmiss._errors import Message, warn

STRINGS, TOKEN_LISTS = "strings", "token lists"

_SAMPLED_DOCUMENTS = 8
_SAMPLED_TOKENS = 64
_GIVEN_STRINGS = Message(
    "the model was fitted on lists of tokens, and its own tokenizer may split these "
    "strings differently",
    "give lists of tokens that are made as in training, or fit on strings",
)
_GIVEN_LISTS = Message(
    "the model was fitted on strings, and these lists lack tokens that its tokenizer "
    "would give, such as n-grams or words in lower case",
    "give the documents as strings, or fit on lists of tokens",
)


def form_of(batch: Any) -> str:
    """The form of a batch that the native module has accepted. Ids count as tokens."""
    is_listed = type(batch) in (list, tuple) and batch and not isinstance(batch[0], str)
    return TOKEN_LISTS if is_listed else STRINGS


def doubt_form(table: _native.TextModel, fitted_on: frozenset[str], batch: Any) -> None:
    """Warn if the batch gives other tokens than the training documents did."""
    form = form_of(batch)
    if not fitted_on or form in fitted_on:
        return
    if form == STRINGS:
        warn(_GIVEN_STRINGS)
    elif _lose_tokens(table, [list(d[:_SAMPLED_TOKENS]) for d in batch[:_SAMPLED_DOCUMENTS]]):
        warn(_GIVEN_LISTS)


def _lose_tokens(table: _native.TextModel, documents: list[list[str]]) -> bool:
    """Whether the model knows more of some document once its tokens are joined into a text."""
    # An n-gram shows that the lists came from a tokenizer such as the model's.
    if any(" " in token for tokens in documents for token in tokens):
        return False
    return any(
        not set(table.features([" ".join(tokens)])[0]) <= set(table.features([tokens])[0])
        for tokens in documents
    )
