"""Tokenizers from outside this library: any function, and Hugging Face's two kinds."""

import inspect
import json
import pickle
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from hitmiss._errors import InputError


class OutsideTokenizer:
    """Hugging Face's are known by their methods, so that neither package is imported."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self._encode = None if callable(given) else _batch_encoder(given)

    def __call__(self, texts: list[str], start: int) -> list[Any]:
        """Each text's tokens or ids. The first text is the row `start` of the documents."""
        if self._encode is not None:
            return [encoding.ids for encoding in self._encode(texts, add_special_tokens=False)]
        if hasattr(self.given, "convert_tokens_to_ids"):
            # `verbose` would warn of texts that are too long for the tokenizer's own model.
            encoded = self.given(
                texts, add_special_tokens=False, truncation=False, padding=False, verbose=False
            )
            return list(encoded["input_ids"])
        return [_listed(self.given(text), row) for row, text in enumerate(texts, start)]

    def __eq__(self, other: object) -> bool:
        """A copy counts as equal, since shards may come back from other processes."""
        if not isinstance(other, OutsideTokenizer):
            return False
        try:
            return bool(self.given == other.given) or _content(self.given) == _content(other.given)
        except (pickle.PicklingError, AttributeError, TypeError):
            return False


def _batch_encoder(given: Any) -> Any:
    """What encodes a batch for the package ``tokenizers``, without truncation or padding."""
    if hasattr(given, "no_truncation"):
        # Before version 1 these are settings, which the tokenizer's owner may still need.
        own = deepcopy(given)
        own.no_truncation()
        own.no_padding()
        return own.encode_batch
    compiled = given.compile() if hasattr(given, "post_processor") else given
    if hasattr(compiled, "encode_batch") and hasattr(compiled, "decode_stream"):
        return partial(compiled.encode_batch, truncation=None, padding=None)
    raise InputError(
        f"tokenizer= is a {type(given).__name__}",
        "give a Tokenizer, a function from a text to its tokens, or a Hugging Face tokenizer",
    )


def _content(given: Any) -> object:
    """What a tokenizer and its copies have in common."""
    if inspect.ismethod(given):
        return given.__func__, _content(given.__self__)
    inner = getattr(given, "backend_tokenizer", given)
    if hasattr(inner, "to_str"):
        return json.loads(inner.to_str()) | {"truncation": None, "padding": None}
    return pickle.dumps(given)


def _listed(tokens: Any, row: int) -> list[Any]:
    if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
        raise InputError(
            f"docs, row {row}: tokenizer= returned a {type(tokens).__name__}",
            "it must return a list of str or of ids",
        )
    return tokens if isinstance(tokens, list) else list(tokens)
