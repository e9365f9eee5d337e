"""The Agg, Figure and browser backends draw every kind of primitive alike."""

import base64
import io
import json
import re
import typing
from importlib.resources import files

import numpy as np
import PIL.Image
import pytest
from PIL import ImageChops, ImageFilter

from ransac_viz.backends.agg import AggBackend
from ransac_viz.backends.browser import serialize_drawings
from ransac_viz.backends.figure import build_figure
from ransac_viz.export.webfont import build_font_data_url
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.markers import MARKER_OUTLINES
from ransac_viz.layout.primitives import (
    Box,
    Image,
    Markers,
    PointSprites,
    Primitive,
    Shape,
    Text,
    join_paths,
    outline_box,
)
from ransac_viz.layout.text import measure_text
from ransac_viz.layout.theme import Blend
from ransac_viz.options.render import RenderOptions

BOX = Box(100, 60, 400, 260)
ZIGZAG = np.array([(80.0, 50), (300, 280), (330, 90), (410, 120)])
POSITIONS = np.array([(120.0, 80.0), (200.0, 240.0), (370.0, 100.0)])
COLORS = Blend("inlier"), Blend((0.8, 0.2, 0.1)), Blend("best", "paper", 0.3)
TO_BOX = np.array([[5.0, 0, 100], [0, 5, 60], [0, 0, 1]])
PERSPECTIVE = np.array([[5.0, 1, 80], [0.5, 5, 70], [0.003, 0, 1]])
ACROSS_HORIZON = np.array([[-4.0, 0, 200], [-3, 2, 120], [-0.03, 0, 1]])


def create_photo(channel_count):
    """Only its top left corner is red, so that any flip shows."""
    pixels = np.full((40, 60, channel_count), 160, np.uint8)
    pixels[..., :3] = 0, 0, 255
    pixels[:15, :20, :3] = 255, 0, 0
    return pixels


PRIMITIVES = {
    "polygon": Shape(outline_box(BOX, 20), "best"),
    "ring": Shape(join_paths([outline_box(BOX), outline_box(BOX.inset(40))[::-1]]), "best"),
    "polylines": Shape(join_paths([ZIGZAG[:2], ZIGZAG[2:]]), "best", 6),
    "dashed": Shape(ZIGZAG, "best", 4, (14, 9)),
    "translucent line": Shape(ZIGZAG, "best", 6, opacity=0.4),
    "translucent polygon": Shape(outline_box(BOX), "best", opacity=0.4),
    "clipped": Shape(ZIGZAG, "best", 6, clip=BOX),
    "snapped": Shape(outline_box(BOX.inset(0.3)), "ink", 1.5, is_snapped=True),
    **{name: Markers(POSITIONS, name, 24, "inlier") for name in MARKER_OUTLINES if name != "cross"},
    "cross": Markers(POSITIONS, "cross", 24, "inlier", 3),
    "hollow marker": Markers(POSITIONS, "circle", 24, "inlier", 3),
    "translucent marker": Markers(POSITIONS, "circle", 24, "inlier", opacity=0.4),
    "sprites": PointSprites(POSITIONS, np.array([2, 0, 1]), COLORS, 24),
    "english": Text("To AVOID a fit, try 1,024 more", 10, 100, 28),
    "bold": Text("New best", 50, 100, 30, is_bold=True),
    "chinese": Text("直骨“残差” · 3 个", 20, 100, 40),
    "arabic": Text("طول الجسم (cm)", 50, 100, 30),
    "symbols": Text("1 − (1 − 49%)⁷ ≈ R² ± ×", 20, 100, 30),
    "photo": Image(create_photo(3), TO_BOX, BOX),
    "warped photo": Image(create_photo(4), PERSPECTIVE, BOX, opacity=0.7),
    "photo across the horizon": Image(create_photo(3), ACROSS_HORIZON, BOX),
}
# 72 times each scale is an integer: matplotlib truncates the dpi of text, by up to 2%.
OPTIONS = {
    "light": RenderOptions(lang="zh", size="420x500"),
    "dark and scaled": RenderOptions(theme="dark", size="630x750"),
}


def blur_pixels(image):
    """Agg puts text and markers on whole pixels, up to half a pixel from their positions."""
    return np.asarray(image.convert("RGB").filter(ImageFilter.GaussianBlur(2))).astype(np.int16)


def test_every_kind_of_primitive_is_compared():
    assert set(map(type, PRIMITIVES.values())) == set(typing.get_args(Primitive.__value__))


def assert_matches_agg(image, primitive, options):
    expected = blur_pixels(
        PIL.Image.fromarray(AggBackend(options).render(Drawing([primitive], [])))
    )
    contrast = np.abs(expected - expected[0, 0]).max()
    assert contrast > 30
    assert np.abs(blur_pixels(image) - expected).max() < contrast / 3, primitive


@pytest.mark.parametrize("name", PRIMITIVES)
@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_a_figure_agrees_with_agg(name, options):
    rgba = build_figure(Drawing([PRIMITIVES[name]], []), options).encode("rgba")
    assert_matches_agg(PIL.Image.frombytes("RGBA", options.pixels, rgba), PRIMITIVES[name], options)


DRAW_ALL_PICTURES = """async (pictureSet) => {
  const [renderer, urls] = [new CanvasRenderer(document.querySelector("canvas")), []];
  await renderer.fontReady;
  for (const index of pictureSet.pictures.keys()) {
    await renderer.drawPicture(pictureSet, index);
    urls.push(renderer.canvas.toDataURL());
  }
  return urls;
}"""


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_chromium_agrees_with_agg(open_page, options):
    """The canvas has the same CSS size in both cases, so the second also tests the pixel ratio."""
    texts = [each.text for each in PRIMITIVES.values() if isinstance(each, Text)]
    font_url = build_font_data_url(frozenset("".join(texts)), options.lang)
    page = open_page("about:blank", device_scale_factor=options.scale)
    page.set_content(
        f'<style>@font-face {{ font-family: "ransac-viz"; src: url({font_url}) }}</style>'
        '<canvas style="width: 420px; height: 500px"></canvas>'
    )
    page.add_script_tag(path=files("ransac_viz.export") / "templates" / "renderer.js")
    picture_set = serialize_drawings([[each] for each in PRIMITIVES.values()], options)
    urls = page.evaluate(DRAW_ALL_PICTURES, json.loads(json.dumps(picture_set, allow_nan=False)))
    for (name, primitive), url in zip(PRIMITIVES.items(), urls, strict=True):
        image = PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        if name == "arabic":  # it is in a system font, so only its bounds are known
            left, _, right, _ = ImageChops.difference(
                image.convert("RGB"), PIL.Image.new("RGB", image.size, image.getpixel((0, 0))[:3])
            ).getbbox()
            end = primitive.x + measure_text(primitive.text, primitive.size)
            assert primitive.x - 1 <= left / options.scale < right / options.scale <= end + 1
        else:
            assert_matches_agg(image, primitive, options)


def test_a_photo_is_upright_in_an_svg():
    svg = build_figure(Drawing([PRIMITIVES["photo"]], []), RenderOptions()).encode("svg").decode()
    data, attributes = re.search(r'base64,([^"]*)"([^>]*)>', svg).groups()
    pixels = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(data))))
    top_row = -5 if "scale(1 -1)" in attributes else 5
    assert tuple(pixels[top_row, 5, :3]) == (255, 0, 0)
