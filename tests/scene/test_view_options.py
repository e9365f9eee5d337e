import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from support import get_texts

import ransac_viz as rv
from ransac_viz.export.command import build_command
from ransac_viz.layout.primitives import Markers


def draw_last_plot(run, **options):
    animation = rv.animate(run, **options)
    return animation.sequence.compose(animation.beats[-1]).panels[0]


@pytest.mark.parametrize("data", ["line", "circle"])
def test_limits_are_exact_and_every_point_beyond_them_is_marked(data):
    run = rv.fit(data)
    animation = rv.animate(run, xlim="2,8", ylim=(3, 9))
    plot, (x, y) = draw_last_plot(run, xlim="2,8", ylim=(3, 9)), run.data.points.T
    transform, is_beyond = plot.transform, (x < 2) | (x > 8) | (y < 3) | (y > 9)
    assert (*transform.x_range, *transform.y_range) == pytest.approx((2, 8, 3, 9))
    markers = [each for each in plot.foreground if isinstance(each, Markers)]
    arrows = np.concatenate([m.xy for m in markers if m.marker in ("up", "down", "left", "right")])
    clamped = transform.apply(run.data.points[is_beyond].clip((2, 3), (8, 9)))
    assert cdist(clamped, arrows).min(axis=1).max() < 30
    assert transform.box.contains(arrows).all()
    texts = [text.text for text in get_texts(animation, animation.beats[0])]
    assert f"▲ {is_beyond.sum()} beyond the edge" in texts
    assert (transform.box.width == pytest.approx(transform.box.height)) == (data == "circle")


def test_omitted_end_keeps_its_default_and_the_command_repeats_it():
    run = rv.fit()
    expected = (-5, draw_last_plot(run).transform.y_range[1])
    assert draw_last_plot(run, ylim=(-5, None)).transform.y_range == expected
    options = rv.animate(run, ylim=(-5, None)).render_options
    assert "'--ylim', '-5,'" in repr(build_command(run, options))


def test_date_axis_takes_dates():
    days = pd.date_range("1970-01-01", periods=30)
    run = rv.fit(pd.DataFrame({"day": days, "level": np.arange(30.0)}))
    assert draw_last_plot(run, xlim="1970-01-03,1970-01-11").transform.x_range == (2, 10)
    with pytest.raises(rv.InputError, match="dates"):
        rv.animate(run, xlim="2,10")


@pytest.mark.parametrize("limits", ["1e-200,2e-200", "-1e300,1e300", "1e9,2e9", "5,5.000000001"])
@pytest.mark.parametrize("data", ["line", "circle", "parabola"])
def test_any_window_can_be_drawn(data, limits):
    low = float(limits.partition(",")[0])
    points = np.vstack([rv.fit(data).data.points, [max(low, 0)] * 2])
    run = rv.fit(points, model={"parabola": "poly2"}.get(data, data), residual_threshold=1)
    assert draw_last_plot(run, xlim=limits, ylim=limits).transform.box.width > 50


@pytest.mark.parametrize("limits", ["3", "1,2,3", "a,b", "5,1", "2,2", "0,inf", ",", "99,", 4])
def test_invalid_limits_are_refused(limits):
    with pytest.raises(rv.InputError, match="xlim"):
        rv.animate(rv.fit(), xlim=limits)


def test_limits_without_a_point_give_the_extent_of_the_data():
    run = rv.fit(np.arange(10.0), 2 * np.arange(10.0))
    with pytest.raises(rv.InputError, match="0 to 9, and y runs from 0 to 18"):
        rv.animate(run, xlim="0,3", ylim="10,")


def test_view_needs_three_dimensions():
    with pytest.raises(rv.InputError, match="2-D"):
        rv.animate(rv.fit(), view="30,20")
