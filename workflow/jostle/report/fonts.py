"""Keeping a name in any script readable in a saved figure, whose own font has no Chinese, say."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_FAMILY = "DejaVu Sans"


def borrow_letters(figure: Figure) -> None:
    """Take missing letters from the system's fonts. One that none has is spelled as its code."""
    own = font_manager.get_font(font_manager.findfont(_FAMILY)).get_charmap()
    for text in figure.findobj(Text):
        missing = {letter for letter in text.get_text() if ord(letter) not in own} - {"\n"}
        if families := {letter: _family_with(letter) for letter in sorted(missing)}:
            codes = {ord(c): f"U+{ord(c):X}" for c, family in families.items() if not family}
            text.set_text(text.get_text().translate(codes))
            text.set_fontfamily([_FAMILY, *dict.fromkeys(filter(None, families.values()))])
            # As outlines, since only TrueType fonts can be embedded as journals ask.
            text.set_path_effects([patheffects.Normal()])


@cache
def _family_with(letter: str) -> str | None:
    for path in _system_fonts():
        with suppress(RuntimeError, OSError):  # A damaged font, or one of bitmaps.
            if (font := FT2Font(path)).get_char_index(ord(letter)):
                font_manager.fontManager.addfont(path)
                return font.family_name
    return None


@cache
def _system_fonts() -> list[str]:
    return sorted(font_manager.findSystemFonts())
