import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont
from matplotlib import font_manager

from ransac_viz.backends import agg, fonts
from ransac_viz.backends.figure import build_figure
from ransac_viz.backends.font_subset import write_font_subset
from ransac_viz.export.stills import METADATA
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.text import UNITS_PER_EM, draw_text
from ransac_viz.options.render import RenderOptions


def create_drawing(text):
    return Drawing([draw_text(text, 20, 100, 30)], [])


def create_figure(text, lang="ja"):
    return build_figure(create_drawing(text), RenderOptions(lang=lang, size="420x500"))


def encode_text(text, format, lang="ja"):
    return create_figure(text, lang).encode(format, METADATA.get(format))


def render_text(text, lang="ja"):
    options = RenderOptions(lang=lang, size="420x500")
    return agg.AggBackend(options).render(create_drawing(text)).tobytes()


def get_chinese_bounds(character):
    """Look it up in the font's table of Simplified Chinese forms, with fontTools."""
    with TTFont(fonts.MAIN_FONT, lazy=True) as font:
        table, name = font["GSUB"].table, font.getBestCmap()[ord(character)]
        han = next(r.Script for r in table.ScriptList.ScriptRecord if r.ScriptTag == "hani")
        chinese = next(r.LangSys for r in han.LangSysRecord if r.LangSysTag == "ZHS ")
        features = [table.FeatureList.FeatureRecord[index] for index in chinese.FeatureIndex]
        localized = next(record.Feature for record in features if record.FeatureTag == "locl")
        for index in localized.LookupListIndex:
            for part in table.LookupList.Lookup[index].SubTable:
                name = getattr(part, "ExtSubTable", part).mapping.get(name, name)
        pen = BoundsPen(None)
        font.getGlyphSet()[name].draw(pen)
        return pen.bounds


def test_chinese_has_its_own_forms_in_frames_and_in_figures():
    expected = pytest.approx(get_chinese_bounds("直"), abs=1.5)
    assert fonts.outline_text("直", "zh").get_extents().extents * UNITS_PER_EM == expected
    assert fonts.outline_text("直", "ja").get_extents().extents * UNITS_PER_EM != expected
    with TTFont(write_font_subset(frozenset("直"), "zh-Hans")) as font:
        glyph = font["glyf"][font.getBestCmap()[ord("直")]]
        assert [glyph.xMin, glyph.yMin, glyph.xMax, glyph.yMax] == expected
    assert render_text("直", "zh") != render_text("直", "ja")
    assert encode_text("直", "rgba", "zh") != encode_text("直", "rgba", "ja")


def test_text_survives_a_rebuild_of_the_font_cache(monkeypatch):
    expected = render_text("外れ値"), encode_text("外れ値", "rgba")
    figure = create_figure("外れ値")
    rebuilt = [font for font in font_manager.fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", rebuilt)
    font_manager.fontManager._findfont_cached.cache_clear()
    agg._rasterize_text.cache_clear()
    assert (render_text("外れ値"), figure.encode("rgba")) == expected


def test_a_script_that_no_font_has_is_reported_once(monkeypatch, caplog):
    monkeypatch.setattr(fonts, "_load_system_fonts", list)
    fonts._find_font.cache_clear()
    fonts._warn_once.cache_clear()
    render_text("ความยาว")
    encode_text("น้ำหนัก", "pdf")
    fonts._find_font.cache_clear()
    (message,) = caplog.messages
    assert "No installed font has the Thai letters" in message


def test_arabic_words_run_right_to_left():
    first, second = (
        [each.id for each in fonts.shape_text(word, "en")] for word in ("طول", "الجسم")
    )
    both = [glyph.id for glyph in fonts.shape_text("طول الجسم", "en")]
    assert (both[: len(second)], both[-len(first) :]) == (second, first)


def test_threads_change_neither_the_bytes_nor_the_rcparams():
    def draw_trial(number):
        return render_text(f"試行 {number}"), encode_text(f"試行 {number}", "svg")

    interval = sys.getswitchinterval()
    with matplotlib.rc_context({"text.hinting": "force_autohint", "svg.fonttype": "none"}):
        before = dict(dict.items(matplotlib.rcParams))
        sys.setswitchinterval(1e-4)
        try:
            with ThreadPoolExecutor(4) as pool:
                concurrent = list(pool.map(draw_trial, range(8)))
        finally:
            sys.setswitchinterval(interval)
        assert dict(dict.items(matplotlib.rcParams)) == before
    agg._rasterize_text.cache_clear()
    assert concurrent == [draw_trial(number) for number in range(8)]


def test_a_pdf_embeds_truetype(caplog):
    pdf = encode_text("Inliers 内点", "pdf")
    assert set(re.findall(rb"/Subtype /(\w*Type\d)", pdf)) == {b"Type0", b"CIDFontType2"}
    assert not caplog.messages


@pytest.mark.parametrize("characters", ["\ufffe", "\uffff", "\x00", "\x0b", "\ud800", "--", "]]>&"])
def test_an_svg_is_valid_whatever_the_text(characters):
    assert ElementTree.fromstring(encode_text(f"a{characters}b", "svg")).tag.endswith("svg")


def test_a_users_japanese_note_has_its_glyphs():
    def render_note(note):
        figure, buffer = create_figure("a", "en"), io.BytesIO()
        figure.text(0.5, 0.5, note)
        figure.savefig(buffer, format="rgba")  # a missing glyph would warn, and so fail
        return np.frombuffer(buffer.getvalue(), np.uint8)

    assert not np.array_equal(render_note("上限"), render_note("下限"))


def test_a_label_can_be_reworded_or_given_another_font():
    figure = create_figure("Trial")
    first = figure.encode("rgba")
    figure.artists[0].set_text("試行")
    assert figure.encode("rgba") == encode_text("試行", "rgba")
    figure.artists[0].set(text="Trial", fontfamily="DejaVu Serif")
    assert figure.encode("rgba") != first
