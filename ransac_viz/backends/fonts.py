"""Text as outlines. HarfBuzz shapes it, so it does not depend on matplotlib's version, font cache
or rcParams."""

import logging
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property, partialmethod
from itertools import groupby
from typing import NamedTuple

import matplotlib
import numpy as np
import uharfbuzz as hb
from matplotlib.path import Path
from noto_cjk_sans_jp_regular import FONT_PATH

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.text import UNITS_PER_EM, measure_text
from ransac_viz.scene.localization import CJK, LANGUAGE_TAGS

MAIN_FONT = str(FONT_PATH)
FALLBACK_FONT = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
REGULAR_WEIGHT = 400
# With neither, the width of a text is the sum of its characters' widths, which layout knows.
FEATURES = {"liga": False, "kern": False}

type Point = tuple[float, float]


class Glyph(NamedTuple):
    font: hb.Font
    id: int
    x: int  # in font units, as are `y` and `advance`
    y: int
    advance: int


def get_language_tag(text: str, lang: str) -> str:
    """Chinese and Japanese draw some of the same characters differently."""
    return LANGUAGE_TAGS[lang] if CJK.search(text) else "en"


def outline_text(text: str, lang: str) -> Path:
    """Return the outline for a size of 1, from the left end of the baseline, with y upward."""
    _warn_of_missing_glyphs(text)
    vertices, codes, width = [np.empty((0, 2))], list[np.uint8](), 0
    for glyph in shape_text(text, get_language_tag(text, lang)):
        pen = _draw_glyph(glyph.font, glyph.id)
        vertices.append(np.add(pen.array, (glyph.x, glyph.y)))
        codes += pen.codes
        width += glyph.advance
    # Layout only estimates the widths in other fonts, so wider text is condensed to its estimate.
    x_scale = min(1 / UNITS_PER_EM, measure_text(text, 1) / max(1, width))
    path = Path(np.concatenate(vertices) * (x_scale, 1 / UNITS_PER_EM), codes or None)
    path.should_simplify = False
    return path


def is_in_main_font(text: str) -> bool:
    return all(load_font(MAIN_FONT).get_nominal_glyph(ord(character)) for character in text)


def shape_text(text: str, language: str) -> Iterator[Glyph]:
    x = 0
    for font, run in _split_by_font(text):
        buffer = hb.Buffer()
        buffer.add_codepoints([ord(character) for character in run])
        buffer.language = language
        if language != "en" and font is load_font(MAIN_FONT):
            buffer.script = "Hani"  # or punctuation alone would not take its Chinese form
        buffer.guess_segment_properties()
        hb.shape(font, buffer, FEATURES)
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            x_offset, y_offset, advance = position.x_offset, position.y_offset, position.x_advance
            yield Glyph(font, info.codepoint, x + x_offset, y_offset, advance)
            x += advance


@cache
def load_font(path: str) -> hb.Font:
    font = hb.Font(hb.Face(hb.Blob.from_file_path(path)))
    font.scale = UNITS_PER_EM, UNITS_PER_EM
    return font


def _split_by_font(text: str) -> Iterator[tuple[hb.Font, str]]:
    fonts = [_find_font(character) or load_font(MAIN_FONT) for character in text]
    for index, character in enumerate(text[1:], start=1):
        previous, following = fonts[index - 1], fonts[min(index + 1, len(text) - 1)]
        # An accent stays with its letter, and a space with its phrase, which may run leftward.
        is_attached = previous is following if character.isspace() else _is_dependent(character)
        if is_attached and previous.get_nominal_glyph(ord(character)):
            fonts[index] = previous
    font_iterator = iter(fonts)
    for font, run in groupby(text, lambda _: next(font_iterator)):
        yield font, "".join(run)


def _is_dependent(character: str) -> bool:
    """Return True for a space, a combining mark or an invisible joiner."""
    return unicodedata.category(character) in ("Zs", "Mn", "Cf")


@cache
def _find_font(character: str) -> hb.Font | None:
    for font in map(load_font, (MAIN_FONT, FALLBACK_FONT)):
        if font.get_nominal_glyph(ord(character)):
            return font
    for font in _load_system_fonts():
        glyph_id = font.get_nominal_glyph(ord(character))
        if glyph_id and _draw_glyph(font, glyph_id).codes:  # a bitmap font has no outlines
            return font
    return None


@cache
def _load_system_fonts() -> list[hb.Font]:
    """Return them with the upright fonts of regular weight first."""
    from matplotlib.font_manager import findSystemFonts, ttfFontProperty
    from matplotlib.ft2font import FT2Font

    entries = []
    for path in findSystemFonts():
        if "lastresort" in path.lower():  # it has a box for every character
            continue
        try:
            entry = ttfFontProperty(FT2Font(path))
        except (OSError, RuntimeError):  # unreadable, or not scalable
            continue
        entries.append((entry.style != "normal", abs(int(entry.weight) - REGULAR_WEIGHT), path))
    return [load_font(path) for *_, path in sorted(entries)]


def _warn_of_missing_glyphs(text: str) -> None:
    for character in text:
        if not _is_dependent(character) and not _find_font(character):
            script, *_ = unicodedata.name(character, "unnamed").split()
            _warn_once(f"the {script.title()} letters" if character.isalpha() else "a symbol")


@cache
def _warn_once(script: str) -> None:
    logging.getLogger("ransac_viz").warning(
        f"No installed font has {script} in your text, so the picture shows boxes there. "
        "Install a font that does, such as one of the Noto family, and run this again."
    )


class _PathPen:
    """Collects an outline as matplotlib's vertices and codes. HarfBuzz names the methods."""

    def __init__(self) -> None:
        self.vertices: list[Point] = []
        self.codes: list[np.uint8] = []

    @cached_property
    def array(self) -> Floats:
        """The vertices of the finished outline."""
        return np.reshape(self.vertices, (-1, 2))

    def _add_points(self, code: np.uint8, *points: Point) -> None:
        self.vertices += points
        self.codes += [code] * len(points)

    moveTo = partialmethod(_add_points, Path.MOVETO)  # noqa: N815
    lineTo = partialmethod(_add_points, Path.LINETO)  # noqa: N815
    qCurveTo = partialmethod(_add_points, Path.CURVE3)  # noqa: N815
    curveTo = partialmethod(_add_points, Path.CURVE4)  # noqa: N815
    closePath = partialmethod(_add_points, Path.CLOSEPOLY, (0, 0))  # noqa: N815


@cache
def _draw_glyph(font: hb.Font, glyph_id: int) -> _PathPen:
    pen = _PathPen()
    font.draw_glyph_with_pen(glyph_id, pen)
    return pen
