"""The Axes of `Animation.figure`."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import Collection
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from support import generate_noisy_line

import ransac_viz as rv
from ransac_viz.backends.figure import build_figure
from ransac_viz.layout.axes import AxesTransform
from ransac_viz.layout.composer import Drawing, PanelDrawing
from ransac_viz.layout.primitives import Box, Image
from ransac_viz.options.render import RenderOptions


@pytest.fixture(scope="module")
def run():
    return rv.fit(*generate_noisy_line(0), residual_threshold=1)


@pytest.fixture(scope="module")
def animation(run):
    return rv.animate(run)


def get_texts(figure):
    return {each.get_text(): each for each in figure.artists if isinstance(each, Text)}


def get_display_position(text):
    return text.get_transform().transform(text.get_position())


def get_inlier_positions(figure):
    collections = (each for each in figure.artists if isinstance(each, Collection))
    inliers = next(each for each in collections if each.get_label() == "inlier")
    return inliers.get_offset_transform().transform(inliers.get_offsets())


def test_points_and_lines_are_in_data_coordinates_under_any_limits(run, animation):
    figure = animation.figure(-1)
    axes, inliers = figure.axes[0], run.data.points[run.inlier_mask]
    assert get_inlier_positions(figure) == pytest.approx(axes.transData.transform(inliers))
    axes.set(xlim=(2, 9), ylim=(25, 3))
    assert get_inlier_positions(figure) == pytest.approx(axes.transData.transform(inliers))
    line = next(each for each in figure.findobj(PathPatch) if each.get_label() == "best")
    x, y = (line.get_transform() - axes.transData).transform(line.get_path().vertices).T
    assert y == pytest.approx(run.model.slope * x + run.model.intercept)


def test_new_limits_replace_the_ticks_but_not_the_headline_or_the_axis_names(animation):
    figure = animation.figure(0)
    texts = [each for each in figure.artists if isinstance(each, Text)]
    fixed = [text for text in texts if any(map(str.isalpha, text.get_text()))]
    positions = np.array([get_display_position(text) for text in fixed])
    figure.axes[0].set(xlim=(4, 5), ylim=(101, 104))
    figure.encode("rgba")
    assert [text for text in texts if text.get_visible()] == fixed != texts
    assert [get_display_position(text) for text in fixed] == pytest.approx(positions)
    labels = figure.axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["101", "102", "103", "104"]


def test_a_label_moves_without_scaling_and_is_hidden_outside_the_limits(run, animation):
    figure = animation.figure(-1)
    axes, texts = figure.axes[0], get_texts(figure)
    lines = [texts[f"{run.n_inliers} inliers"], next(texts[text] for text in texts if "=" in text)]
    before = np.array([get_display_position(line) for line in lines])
    axes.set_ylim(-100, 300)
    first_shift, second_shift = [get_display_position(line) for line in lines] - before
    assert abs(first_shift[1]) > 20
    assert first_shift == pytest.approx(second_shift)
    assert all(line.get_visible() for line in lines)
    axes.set_ylim(200, 300)
    assert not any(line.get_visible() for line in lines)


def test_dates_stay_dates_under_new_limits():
    dates = pd.date_range("1971-01-01", "2010-01-01", periods=60)
    table = pd.DataFrame({"date": dates, "y": np.arange(60) + np.sin(np.arange(60))})
    axes = rv.animate(rv.fit(table)).figure(0).axes[0]
    axes.set_xlim(1000, 14_000)
    labels = axes.get_xticklabels()
    assert labels
    for label in labels:
        year = 1970 + label.get_position()[0] / 365.25
        assert year == pytest.approx(int(label.get_text()), abs=0.1)


def test_a_photo_keeps_its_limits(caplog):
    box = Box(100, 60, 160, 100)
    photo = Image(np.zeros((100, 160, 3), np.uint8), np.eye(3), box)
    panel = PanelDrawing(AxesTransform(box, (0, 60), (40, 0)), [photo], [])
    axes = build_figure(Drawing([], [panel]), RenderOptions()).axes[0]
    axes.set_ylim(20, 10)
    assert axes.get_ylim() == (40, 0)
    assert "keeps its limits" in caplog.text


def test_a_notebook_displays_a_figure_without_pyplot(animation):
    from IPython.core.formatters import DisplayFormatter

    data, _ = DisplayFormatter().format(animation.figure(0))
    assert "image/png" in data
