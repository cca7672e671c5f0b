"""Text to tokens."""

from typing import Any, Literal

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, option
from hitmiss.text._parameters import Parameters


class Tokenizer(Parameters):
    """Splits text in any script into words, word n-grams and character n-grams.

    Parameters
    ----------
    split : {"words", "whitespace", "sklearn"}
        "words" drops punctuation, keeps emoji, and turns unspaced scripts into characters and
        their pairs. "sklearn" gives CountVectorizer's default tokens.
    lowercase : bool
    ngrams : (int, int) or None
        The fewest and most words in a token. None leaves only character n-grams.
    char_ngrams : (int, int), optional
        The same for characters, within each run of non-spaces. Beside words they are written
        in brackets.

    Examples
    --------
    >>> Tokenizer(ngrams=(1, 2))("Not bad!")
    ['not', 'bad', 'not bad']
    """

    __module__ = "hitmiss.text"

    def __init__(
        self,
        *,
        split: Literal["words", "whitespace", "sklearn"] = "words",
        lowercase: bool = True,
        ngrams: tuple[int, int] | None = (1, 1),
        char_ngrams: tuple[int, int] | None = None,
    ) -> None:
        self.split = split
        self.lowercase = lowercase
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self._compiled()

    def _compiled(self) -> _native.Tokenizer:
        if self.ngrams is None and self.char_ngrams is None:
            raise InputError(
                f"{option('ngrams')} and {option('char_ngrams')} are both None",
                "set one, or no token is left",
            )
        words = _sizes(option("ngrams"), self.ngrams)
        characters = _sizes(option("char_ngrams"), self.char_ngrams)
        return _native.Tokenizer(str(self.split), bool(self.lowercase), words, characters)

    def __call__(self, text: str) -> list[str]:
        """Return the tokens of one text."""
        if not isinstance(text, str):
            raise InputError(f"the text is a {type(text).__name__}", "give one str")
        return self._compiled().tokens(text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self.get_params() == other.get_params()


def _sizes(name: str, sizes: Any) -> tuple[int, int] | None:
    if sizes is None:
        return None
    if not isinstance(sizes, tuple | list) or len(sizes) != 2:
        raise InputError(
            f"{name} is {sizes!r}", "give the smallest and the largest size, as in (1, 2)"
        )
    low = whole_number(f"the first size in {name}", sizes[0], 1, _native.Tokenizer.MAX_NGRAM)
    high = whole_number(f"the second size in {name}", sizes[1], low, _native.Tokenizer.MAX_NGRAM)
    return low, high
