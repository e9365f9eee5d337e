"""A matplotlib Figure that supplies its own font, whatever the caller's rcParams are."""

import io
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib.style
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

from ransac_viz.backends.font_subset import is_bundled_font, write_font_subset
from ransac_viz.backends.fonts import get_language_tag
from ransac_viz.scene.localization import CJK

FONT_FAMILY = "ransac-viz sans"  # marks a Text that uses the bundled font
RC_PARAMS = {
    "svg.hashsalt": "ransac-viz",  # the same ids in every run
    "pdf.fonttype": 42,  # TrueType, since publishers reject Type 3
}
_rc_params_lock = threading.RLock()  # all threads share one rcParams


@contextmanager
def use_default_style() -> Iterator[None]:
    with _rc_params_lock, matplotlib.style.context(["default", RC_PARAMS]):
        yield


class BundledFontFigure(Figure):
    lang = "en"

    def draw(self, renderer: RendererBase) -> None:
        texts_by_language = defaultdict[str, list[Text]](list)
        for text in self.findobj(Text):
            if _needs_bundled_font(text):
                text.set_fontfamily(FONT_FAMILY)
                texts_by_language[get_language_tag(text.get_text(), self.lang)].append(text)
        for language, texts in texts_by_language.items():
            characters = frozenset("".join(text.get_text() for text in texts))
            for text in texts:
                text.get_fontproperties().set_file(write_font_subset(characters, language))
        # Hinting rounds each advance to whole pixels, so a text would exceed `measure_text`.
        with _rc_params_lock, matplotlib.rc_context({"text.hinting": "no_hinting"}):
            super().draw(renderer)

    def encode(self, format: str, metadata: Mapping[str, str | None] | None = None) -> bytes:
        buffer = io.BytesIO()
        with use_default_style():
            self.savefig(buffer, format=format, metadata=metadata)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        """A notebook displays the figure with this, without pyplot."""
        return self.encode("png")


def _needs_bundled_font(text: Text) -> bool:
    """Return True for a frame's text, and for a user's CJK text in a font that lacks it."""
    font = text.get_fontproperties()
    if font.get_family() == [FONT_FAMILY]:
        return True
    if is_bundled_font(font.get_file()):  # the user has since set another family
        font.set_file(None)
    characters = CJK.findall(text.get_text())
    return not all(get_font(findfont(font)).get_char_index(ord(each)) for each in characters)
