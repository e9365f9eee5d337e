"""The font that a page embeds, so that its text has the widths that the layout measured."""

import base64
import unicodedata
from functools import lru_cache

from ransac_viz.scene.localization import LANGUAGE_TAGS


@lru_cache(maxsize=16)
def build_font_data_url(characters: frozenset[str], lang: str) -> str:
    """Return a data URL of a WOFF font that has only `characters`.

    The font has no shaping tables, so it omits the letters of scripts that may need them, and
    combining marks. The browser draws those in a system font.
    """
    from ransac_viz.backends.font_subset import build_font_subset  # slow to import
    from ransac_viz.backends.fonts import FALLBACK_FONT, is_in_main_font, load_font

    def is_embeddable(character: str) -> bool:
        category = unicodedata.category(character)
        if is_in_main_font(character):
            return category[0] not in "MC"
        is_symbol = category[0] in "NPS" or category == "Lm"
        return is_symbol and bool(load_font(FALLBACK_FONT).get_nominal_glyph(ord(character)))

    woff = build_font_subset(
        frozenset(filter(is_embeddable, characters)), LANGUAGE_TAGS[lang], "woff"
    )
    return "data:font/woff;base64," + base64.b64encode(woff).decode()
