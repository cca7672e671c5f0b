"""What the three text models share: their tokenizer, scoring and saving."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from hitmiss import _native
from hitmiss._base.saving import write_atomically
from hitmiss._errors import InputError
from hitmiss.text._documents import each_batch
from hitmiss.text._forms import STRINGS, TOKEN_LISTS, doubt_form
from hitmiss.text._outside import OutsideTokenizer
from hitmiss.text._parameters import Parameters
from hitmiss.text._tokenizer import Tokenizer

T = TypeVar("T")


class _BatchEncoder(Protocol):
    def encode_batch(self, *args: Any, **kwargs: Any) -> Any: ...


class _Compilable(Protocol):
    def compile(self) -> _BatchEncoder: ...


AnyTokenizer = Callable[[str], Any] | _BatchEncoder | _Compilable


class NotFittedError(InputError, AttributeError):
    """Also an AttributeError, so that ``hasattr(model, "classes_")`` is false before a fit."""


class Fit(NamedTuple):
    """Replaced in one step, so no other thread, child process or Ctrl-C finds it half changed."""

    learned: Any
    """The counts or the weights."""
    given: dict[str, Any]
    """The parameters at that time, as JSON has them."""
    forms: frozenset[str]
    """Whether it learned from strings, token lists or both. Not every saved model says."""
    derived: dict[str, Any]
    outside: OutsideTokenizer | None = None
    """The tokenizer at that time, unless it was this library's, which `learned` holds."""

    def kept(self, name: str, make: Callable[[], T]) -> T:
        # Not cached_property, whose lock in Python 3.11 a forked child may inherit held.
        value: T = self.derived[name] if name in self.derived else make()
        self.derived[name] = value
        return value


class TextModel(Parameters):
    tokenizer: AnyTokenizer | None
    _fit: Fit | None = None
    _DEFAULT_TOKENIZER: ClassVar[dict[str, Any]] = {}
    _KINDS: ClassVar[dict[str, type[TextModel]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__ == "hitmiss.text":
            cls._KINDS[cls.__name__] = cls

    def _part(self, name: str) -> Parameters:
        is_own = name == "tokenizer" and not self._has_outside()
        return self._tokenizer() if is_own else super()._part(name)

    def _has_outside(self) -> bool:
        return not isinstance(self.tokenizer, Tokenizer | None)

    def _outside(self) -> OutsideTokenizer | None:
        return OutsideTokenizer(self.tokenizer) if self._has_outside() else None

    def _tokenizer(self) -> Tokenizer:
        """What the native module holds. Beside an outside tokenizer, it never sees a text."""
        if isinstance(self.tokenizer, Tokenizer):
            return self.tokenizer
        return Tokenizer() if self._has_outside() else Tokenizer(**self._DEFAULT_TOKENIZER)

    def _holding(
        self, learned: Any, forms: Iterable[str], outside: OutsideTokenizer | None = None
    ) -> Fit:
        given = json.loads(json.dumps(self._described(), default=_as_json))
        return Fit(learned, given, frozenset(forms), {}, outside)

    def _described(self) -> dict[str, Any]:
        return self.get_params(deep=False) | ({"tokenizer": None} if self._has_outside() else {})

    def _fitted(self) -> Fit:
        if (fit := self._fit) is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")
        return fit

    @staticmethod
    def _tabulate(fit: Fit) -> _native.TextModel:
        table: _native.TextModel = fit.learned
        return table

    def _table_of(self, fit: Fit) -> _native.TextModel:
        return fit.kept("table", lambda: self._tabulate(fit))

    @property
    def _table(self) -> _native.TextModel:
        return self._table_of(self._fitted())

    def _apply(self, fit: Fit, docs: Any, work: Callable[[Any, slice], T]) -> list[T]:
        """What `work` makes of each batch, with a warning if the documents are not as in `fit`."""

        def checked(batch: Any, rows: slice) -> T:
            found = work(batch, rows)
            if rows.start == 0 < rows.stop:
                doubt_form(self._table_of(fit), fit.forms, batch)
            return found

        return list(each_batch(docs, checked, fit.outside))

    def _score_all(self, docs: Any, fit: Fit | None = None) -> tuple[NDArray[np.float64], int]:
        """A row of scores for each document, and how many tokens they have in all."""
        table = self._table_of(fit := fit or self._fitted())
        width = len(table.bias)

        def score(batch: Any, rows: slice) -> tuple[NDArray[np.float64], int]:
            # Made here, where too large a one is a MemoryError.
            scores = np.empty((rows.stop - rows.start) * width)
            return scores, table.score(batch, scores)

        found = self._apply(fit, docs, score)
        scores = found[0][0] if len(found) == 1 else np.concatenate([[], *(s for s, _ in found)])
        return scores.reshape(-1, width), sum(tokens for _, tokens in found)

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """Each token that was seen in training, and its position in sorted order."""
        fit = self._fitted()

        def positions() -> dict[Any, int]:
            tokens = self._table_of(fit).tokens()
            return dict(zip(tokens, range(len(tokens)), strict=True))

        return fit.kept("vocabulary", positions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that ``hitmiss.load`` reads, replacing it only once whole.

        >>> import tempfile
        >>> from hitmiss.text import UnigramModel
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     UnigramModel().fit(["a b"]).save(f"{folder}/model.hm")
        """
        if self._fitted().outside is not None:
            raise InputError(
                "a saved file holds no code, so it cannot hold this model's tokenizer=",
                "pickle the model, or fit one without tokenizer= on lists of tokens or ids",
            )
        write_atomically(path, self._to_bytes())

    def _to_bytes(self) -> bytes:
        learned, given, forms, *_ = self._fitted()
        kind = next(c for c in type(self).__mro__ if c.__module__ == "hitmiss.text").__name__
        outcome = self._outcome() | {"forms": sorted(forms)}
        content: bytes = learned.to_bytes(json.dumps([kind, given, outcome]))
        return content

    def _outcome(self) -> dict[str, Any]:
        """Public attributes that a fit sets, and that what was learned does not imply."""
        return {}

    def __getstate__(self) -> Any:
        # scikit-learn pickles unfitted models, and changes parameters between fits.
        state = self.get_params(deep=False), None if self._fit is None else self._to_bytes()
        outside = None if self._fit is None else self._fit.outside
        return state if outside is None else (*state, outside.given)

    def __setstate__(self, state: Any) -> None:
        parameters, content, *outside = state
        if content is not None:
            self.__dict__.update(vars(load_model(content)))
        if outside:
            self._fit = self._fitted()._replace(outside=OutsideTokenizer(*outside))
        self.__dict__.update(parameters)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn to route ``sample_weight`` to each method that takes it.

        >>> from hitmiss.text import NaiveBayes
        >>> NaiveBayes().get_metadata_routing().score.requests  # doctest: +SKIP
        {'sample_weight': True}
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name in ("fit", "partial_fit", "score"):
            if (method := getattr(self, name, None)) is not None:
                # A pipeline always offers weights. None accepts that, and refuses real ones.
                wanted = "sample_weight" in inspect.signature(method).parameters or None
                getattr(request, name).add_request(param="sample_weight", alias=wanted)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, one_d_array=True, string=True)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=inputs)

    @classmethod
    def _restored(cls, described: dict[str, Any]) -> TextModel:
        if (given := described["tokenizer"]) is not None:
            pairs = {key: tuple(value) for key, value in given.items() if isinstance(value, list)}
            described = described | {"tokenizer": Tokenizer(**(given | pairs))}
        return cls(**described)


def _as_json(value: Any) -> Any:
    if isinstance(value, Tokenizer):
        return value.get_params()
    return value.tolist() if hasattr(value, "tolist") else float(value)


def load_model(content: bytes) -> TextModel:
    """The model in a saved file or a pickle."""
    parameters, learned = _native.load_text(content)
    try:
        kind, described, outcome = json.loads(parameters)
        model = TextModel._KINDS[kind]._restored(described)
        model._fit = model._holding(learned, outcome.get("forms", ()))
        if not model._fit.forms <= {STRINGS, TOKEN_LISTS}:
            raise ValueError
        model.__dict__.update({name: outcome[name] for name in model._outcome()})
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(
            "the model's parameters are damaged", "restore or train it again"
        ) from None
    return model
