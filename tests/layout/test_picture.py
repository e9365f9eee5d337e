"""The rules of the picture, for 2-D runs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from support import count_words, find_text_faults, generate_noisy_line, get_texts

import ransac_viz as rv
from ransac_viz.backends.base import convert_path
from ransac_viz.backends.fonts import get_language_tag, shape_text
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.layout.primitives import Box, Markers, Shape, Text
from ransac_viz.layout.text import measure_text
from ransac_viz.layout.theme import build_theme
from ransac_viz.layout.ticks import compute_date_ticks, compute_number_ticks
from ransac_viz.layout.views.plot import PlotView
from ransac_viz.options.render import LANGUAGES, RenderOptions
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.localization import MessageFormatter, load_catalog

FLAT_DATA = [name for name in BUILTINS if name not in ("plane", "floor", "room", "ball")]


@pytest.mark.parametrize("data", [*FLAT_DATA, "data/spring.csv"])
def test_picture_is_legible_and_sparse(data):
    animation = rv.animate(rv.fit(data))
    assert not find_text_faults(animation)
    assert min(t.size for beat in animation.beats for t in get_texts(animation, beat)) >= 20
    word_counts = [count_words(animation, beat) for beat in animation.beats]
    assert np.median(np.repeat(word_counts, animation.durations)) <= 22
    regions = animation.sequence.composer.regions
    assert regions.caption.height < 2 * regions.caption_size


def test_plot_fills_the_frame_and_never_moves(default_animation):
    sequence = default_animation.sequence
    plots = [k for k in sequence.keyframes if isinstance(k.step.panels[0].context, PlotContext)]
    assert len(plots) == len(sequence.keyframes) - 1  # the other is the chart of the stop
    (box,) = {sequence.compose(beat).panels[0].transform.box for beat in plots}
    assert box.width * box.height >= 0.6 * 800 * 500


@pytest.mark.parametrize("size", ["360x360", "360x640", "252x384", "640x480", "1280x720"])
@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_text_overlaps_or_leaves_the_frame(lang, size):
    assert not find_text_faults(
        rv.animate(rv.fit("data/spring.csv"), lang=lang, size=size, title="Spring")
    )


def test_labels_cover_no_point(default_animation):
    label_count = 0
    for beat in (beat for beat in default_animation.beats if beat.name != "stop"):
        plot = default_animation.sequence.compose(beat).panels[0]
        xy = plot.transform.apply(rv.fit().data.points)
        for backing, text in pairwise(plot.foreground):
            if isinstance(backing, Shape) and isinstance(text, Text):
                low, high = np.nanmin(backing.vertices, 0), np.nanmax(backing.vertices, 0)
                assert not ((low < xy) & (xy < high)).all(axis=1).any()
                label_count += 1
    assert label_count > 30


@dataclass
class Diamond:
    """Has neither `predict` nor `trace`."""

    radius: float
    min_samples = 1

    @classmethod
    def fit(cls, points):
        return cls(np.abs(points).sum(axis=1).mean())

    def residuals(self, points):
        return np.abs(points).sum(axis=1) - self.radius


@pytest.mark.parametrize("data", ["line", "wall", "cubic", "circle", "ellipse", "factors", Diamond])
def test_band_contains_exactly_the_highlighted_points(data):
    points = np.random.default_rng(0).uniform(-2, 2, (150, 2))
    run = rv.fit(points, model=data, residual_threshold=0.3) if data is Diamond else rv.fit(data)
    animation = rv.animate(run)
    beat = next(beat for beat in animation.beats if beat.name == "count")
    primitives = animation.sequence.compose(beat).panels[0].foreground
    band = next(each for each in primitives if each.role in ("band", "thin_band"))
    polygons = convert_path(band.vertices).to_polygons(closed_only=False)
    mismatch_count = 0
    for markers in (
        m for m in primitives if isinstance(m, Markers) and m.role in ("inlier", "point")
    ):
        is_inside = np.any([Path(each).contains_points(markers.xy) for each in polygons], axis=0)
        mismatch_count += (markers.marker == "circle") * (
            is_inside != (markers.role == "inlier")
        ).sum()
    assert mismatch_count <= (3 if data is Diamond else 0)  # its band is drawn on a grid


def test_unknown_layer_is_an_error(default_animation):
    context = default_animation.beats[0].step.panels[0].context
    with pytest.raises(TypeError, match="PlotView cannot draw Layer"):
        PlotView(context, Box(0, 0, 400, 400), MessageFormatter()).draw_layers([Layer()])


def test_frame_does_not_depend_on_the_order_of_drawing():
    forward, backward = (rv.animate(rv.fit(), duration=8).frames() for _ in range(2))
    assert np.array_equal(forward[:], backward[::-1][::-1])


@pytest.mark.parametrize("lang", LANGUAGES)
def test_measured_width_is_that_of_the_font(lang):
    for text in {text.replace("\n", "") for text in load_catalog(lang).values()}:
        if len(text) < 80:
            width = sum(glyph.advance for glyph in shape_text(text, get_language_tag(text, lang)))
            assert (
                0.98 * width <= measure_text(text, 1000) <= (1.01 if lang == "en" else 1.6) * width
            )


@pytest.mark.parametrize("name", ["cost_$ vs tax_$", "<ink>a</>", "{points}", "x" * 300])
def test_column_name_stays_text(name):
    x, y = generate_noisy_line(0)
    animation = rv.animate(rv.fit(pd.DataFrame({"a": x, name: y})))
    texts = [text.text for text in get_texts(animation, animation.beats[-1])]
    assert sum(text.startswith(name[:20]) for text in texts) == (1 if len(name) > 20 else 2)
    assert not find_text_faults(animation, allow_truncation=True)


@pytest.mark.parametrize("extreme", [-9999, 1e30, -1.7e308])
@pytest.mark.parametrize("column", [0, 1])
def test_one_extreme_value_does_not_set_the_limits(extreme, column):
    points = np.column_stack(generate_noisy_line(0))
    points[0, column] = extreme
    animation = rv.animate(rv.fit(points, residual_threshold=1))
    transform = animation.sequence.compose(animation.beats[0]).panels[0].transform
    assert np.abs([transform.x_range, transform.y_range]).max() < 60
    assert "▲ 1 beyond the edge" in [t.text for t in get_texts(animation, animation.beats[0])]


def test_omitted_points_are_reported():
    animation = rv.animate(rv.fit(points=50_000))
    assert "2,000 of 50,000 points shown" in [
        t.text for t in get_texts(animation, animation.beats[-1])
    ]


def test_number_ticks_are_round_and_grouped_alike():
    assert [t for _, t in compute_number_ticks((-5000, 10_000), 4)] == [
        "−5,000",
        "0",
        "5,000",
        "10,000",
    ]
    assert [t for _, t in compute_number_ticks((1990, 2010), 3)] == ["1990", "2000", "2010"]
    rng = np.random.default_rng(0)
    for _ in range(200):
        low, high = (rng.choice([0, 1e4]) + np.sort(rng.normal(size=2))) * 10.0 ** rng.integers(
            -30, 30
        )
        ticks = compute_number_ticks((low, high), 5)
        assert 1 <= len(ticks) <= 5
        for value, text in ticks:
            assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(
                value, abs=0, rel=1e-9
            )
            assert low <= value <= high


@pytest.mark.parametrize(
    ("day_count", "expected"),
    [
        (1 / 1440, "00:00:30"),
        (1, "01-01 12:00"),
        (20, "1970-01-08"),
        (300, "1970-07"),
        (9000, "1980"),
    ],
)
def test_date_ticks_suit_the_span(day_count, expected):
    ticks = {text: days for days, text in compute_date_ticks((0, day_count), 4)}
    full_text = str(pd.Timestamp(0) + pd.Timedelta(days=ticks[expected]).round("s"))
    assert expected in full_text


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_contrast_meets_wcag(theme):
    def compute_luminance(role):
        rgb = np.array(build_theme(RenderOptions(theme=theme))[role])
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return linear @ (0.2126, 0.7152, 0.0722) + 0.05

    minimums = dict.fromkeys(("ink", "muted", "inlier", "trial", "best", "least_squares"), 4.5)
    for role, minimum in (minimums | dict.fromkeys(("point", "outlier", "bar"), 3)).items():
        low, high = sorted(map(compute_luminance, (role, "paper")))
        assert high / low >= minimum, role
