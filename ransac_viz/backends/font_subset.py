"""Builds a TrueType font of just the characters that a Figure or a page uses.

matplotlib embeds the main font's CFF outlines in a PDF only as Type 3, and before version 3.11
it cannot select that font's Chinese glyph forms.
"""

import atexit
import hashlib
import io
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from fontTools.fontBuilder import FontBuilder
from fontTools.misc.timeTools import timestampSinceEpoch
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

from ransac_viz.backends.fonts import MAIN_FONT, Glyph, shape_text
from ransac_viz.layout.text import UNITS_PER_EM

NAME_PREFIX = "RansacVizSans-"
ASCENT, DESCENT = 880, 120  # in font units
TIMESTAMP = timestampSinceEpoch(0)  # constant, so that the same run gives the same bytes
METRIC_CHARACTERS = "lp "  # matplotlib measures the height of every line with these


@cache
def write_font_subset(characters: frozenset[str], language: str) -> str:
    """Return the path of a font file, which exists until the process exits."""
    path = Path(_get_temporary_directory().name, f"{_derive_name(characters, language)}.ttf")
    path.write_bytes(build_font_subset(characters, language))
    return str(path)


def is_bundled_font(path: object) -> bool:
    return path == MAIN_FONT or NAME_PREFIX in str(path)


@cache
def _get_temporary_directory() -> tempfile.TemporaryDirectory[str]:
    directory = tempfile.TemporaryDirectory(prefix="ransac-viz-", ignore_cleanup_errors=True)
    atexit.register(directory.cleanup)
    return directory


def _derive_name(characters: frozenset[str], language: str) -> str:
    key = ascii([language, *sorted(characters.union(METRIC_CHARACTERS))])
    return NAME_PREFIX + hashlib.sha256(key.encode()).hexdigest()[:12]


def build_font_subset(
    characters: frozenset[str], language: str, flavor: str | None = None
) -> bytes:
    """Return a font with the glyph forms of `language`. A `flavor` of "woff" compresses it."""
    name, ordered = _derive_name(characters, language), sorted(characters.union(METRIC_CHARACTERS))
    glyph_names = {ord(character): f"u{ord(character):05X}" for character in ordered}
    glyphs = {key: next(shape_text(chr(code), language)) for code, key in glyph_names.items()}
    outlines = {".notdef": TTGlyphPen(None).glyph()}
    outlines |= {key: _convert_outline(glyph) for key, glyph in glyphs.items()}
    advances = {".notdef": UNITS_PER_EM} | {key: glyph.advance for key, glyph in glyphs.items()}

    builder = FontBuilder(UNITS_PER_EM, isTTF=True)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap(glyph_names)
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics({key: (advances[key], outlines[key].xMin) for key in outlines})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupOS2(
        sTypoAscender=ASCENT,
        sTypoDescender=-DESCENT,
        usWinAscent=ASCENT,
        usWinDescent=DESCENT,
        fsType=0,  # free to embed
    )
    builder.setupPost()
    builder.updateHead(created=TIMESTAMP, modified=TIMESTAMP)
    builder.font.recalcTimestamp, builder.font.flavor = False, flavor
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()


def _convert_outline(glyph: Glyph) -> Any:
    """Return it in quadratic curves, with TrueType's opposite winding."""
    pen = TTGlyphPen(None)
    glyph.font.draw_glyph_with_pen(glyph.id, Cu2QuPen(pen, max_err=1, reverse_direction=True))
    return pen.glyph()
