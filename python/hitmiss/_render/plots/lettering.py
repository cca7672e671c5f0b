"""Users' text in a plot: never read as markup, and set in fonts that have its letters."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from hitmiss._base.extras import require
from hitmiss._render.spelling import fitted, named, width

# The mean width of a narrow letter, as a share of the font's size.
_LETTER_WIDTH = 0.6
# Keywords for any text that is not ours, or that holds a sign such as %.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class Lettering(NamedTuple):
    """Labels as they are to be drawn, and the keywords to draw them with."""

    texts: list[str]
    style: dict[str, Any]

    def length(self, font_size: float) -> float:
        """About how many points the longest takes."""
        return max(map(width, self.texts), default=0) * _LETTER_WIDTH * font_size


def lettered(labels: Iterable[Any]) -> Lettering:
    """Spell the labels. A letter that no font has becomes its code, as boxes all look alike."""
    texts = [fitted(named(label)) for label in labels]
    families = list(require("matplotlib", "plot").rcParams["font.family"])
    lacking = {ord(char) for text in texts for char in text if not char.isascii()}
    for family in [*families, *_installed()]:
        if not lacking:
            break
        if found := lacking & _letters(_font_file(family)):
            lacking -= found
            families.append(family)
    codes = {code: chr(code).encode("unicode_escape").decode() for code in lacking}
    style = {**LITERAL, "fontfamily": list(dict.fromkeys(families))}
    return Lettering([text.translate(codes) for text in texts], style)


def _installed() -> list[str]:
    """The families with a regular face, sans-serif ones first."""
    fonts = require("matplotlib.font_manager", "plot").fontManager.ttflist
    regular = {font.name for font in fonts if font.style == "normal" and font.weight == 400}
    # That font claims every letter, and draws a box for each.
    names = (name for name in regular if not name.replace(" ", "").startswith("LastResort"))
    return sorted(names, key=lambda name: ("Sans" not in name, "Mono" in name, name))


def _font_file(family: str) -> Any:
    fonts = require("matplotlib.font_manager", "plot")
    return fonts.findfont(fonts.FontProperties(family=[family]))


@cache
def _letters(file: Any) -> frozenset[int]:
    try:
        font = require("matplotlib.font_manager", "plot").get_font(file)
    except (OSError, RuntimeError):
        return frozenset()
    # matplotlib cannot draw a font of bitmaps, as some for emoji are.
    return frozenset(font.get_charmap() if font.scalable else ())
