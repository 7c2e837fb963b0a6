"""Finding installed fonts for letters that the house font lacks, such as Thai or Japanese."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def find_fonts(figure: Figure) -> bool:
    """Give each label the fonts that it needs. False if some letter is in no installed font."""
    labels = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    house = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {ord(letter) for text in labels for letter in text.get_text() if letter.isprintable()}
    families, lacking = _covering(frozenset(c for c in letters if not house.get_char_index(c)))
    for text in labels if families else []:
        text.set_fontfamily([*rcParams["font.family"], *families])
    return not lacking


@cache
def _covering(letters: frozenset[int]) -> tuple[list[str], frozenset[int]]:
    """Families that have these letters, and the letters that none has."""
    families = []
    # Matplotlib's own list misses the fonts that were installed after its first run.
    for path in sorted(font_manager.findSystemFonts(), key=_preference) if letters else []:
        with suppress(OSError, RuntimeError, NotImplementedError):
            font = FT2Font(path)
            if font.scalable and (found := {c for c in letters if font.get_char_index(c)}):
                font_manager.fontManager.addfont(path)
                families.append(font_manager.ttfFontProperty(font).name)
                letters -= found
        if not letters:
            break
    return families, letters


def _preference(path: str) -> tuple[bool, bool, str]:
    """Plain faces without serifs come first, to match the house font."""
    name = path.lower()
    styled = any(word in name for word in ("bold", "italic", "oblique", "light", "lastresort"))
    return styled, not any(word in name for word in ("sans", "gothic")), name
