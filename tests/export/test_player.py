import base64
import io
from dataclasses import replace

import imageio.v3 as iio
import numpy as np
import PIL.Image
import pytest
from PIL import ImageFilter
from playwright.sync_api import expect
from support import compute_difference, get_captions

import ransac_viz as rv
from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.formats import encode_sequence
from ransac_viz.scene.clips import Clip, Motion, Slider
from ransac_viz.scene.messages import Message

VIEWPORT = {"width": 800, "height": 544}  # the default size, and the controls
TITLE = "</title></script><b id=x>&amp;"


@pytest.fixture(scope="module")
def run():
    return rv.fit("housing")


@pytest.fixture(scope="module")
def animation(run):
    return rv.animate(run)


@pytest.fixture(scope="module")
def player_path(animation, tmp_path_factory):
    return animation.save(tmp_path_factory.mktemp("player") / "player.html").path


@pytest.fixture
def page(open_page, player_path):
    """A paused player, with a fake clock."""
    page = open_page("about:blank", offline=True, viewport=VIEWPORT, has_touch=True)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    page.goto(player_path.as_uri() + "#paused")
    page.wait_for_selector(".screen[data-picture]")
    return page


def get_step_index(page):
    return int(page.input_value(".scrubber input"))


def get_picture_index(page):
    return int(page.get_attribute(".screen", "data-picture"))


def blur_pixels(image):
    """Agg puts text and markers on whole pixels, up to half a pixel from their positions."""
    return np.asarray(image.convert("RGB").filter(ImageFilter.GaussianBlur(2)))


def assert_canvas_matches(page, sequence):
    for index in np.random.default_rng(0).integers(len(sequence.frames), size=4).tolist():
        url = page.evaluate("i => drawPicture(i).then(() => canvas.toDataURL())", index)
        actual = PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        expected = PIL.Image.fromarray(sequence.render(sequence.frames[index]))
        error = compute_difference(blur_pixels(actual), blur_pixels(expected))
        assert error.mean() < 1.5
        assert error.max() < 60


def test_playback_follows_the_frame_durations_and_stops_at_the_end(page, animation):
    durations = [frame.duration_ms for frame in animation.sequence.frames]
    starts, now = np.cumsum([0, *durations]), 0
    page.click(".picture")
    for index in range(0, len(durations), 29):
        midpoint = int(starts[index]) + durations[index] // 2
        page.clock.run_for(midpoint - now)
        now = midpoint
        assert get_picture_index(page) == index
    page.clock.run_for(60_000)
    assert get_picture_index(page) == len(durations) - 1
    assert get_step_index(page) == len(animation.beats) - 1
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert_canvas_matches(page, animation.sequence)


def test_photos_keep_their_colors(open_page, tmp_path):
    run = rv.match(model="translation", max_trials=3)
    animation = rv.animate(run, no_motion=True)
    url = animation.save(tmp_path / "a.html").path.as_uri()
    assert_canvas_matches(
        open_page(url, reduced_motion="reduce", viewport=VIEWPORT), animation.sequence
    )


def test_the_default_player_is_small_and_max_size_first_omits_a_layout(default_animation):
    size = len(default_animation.encode("html").content)
    assert size <= 200_000
    reduced = rv.animate(rv.fit(), max_size=size - 1).encode("html")
    assert (len(reduced.content) < 0.8 * size, reduced.reductions) == (True, ())


def test_reduced_motion_skips_the_transition(page, animation):
    step = [keyframe.name for keyframe in animation.beats].index("count")
    frames = animation.sequence.frames
    first, *_, last = (i for i, frame in enumerate(frames) if frame.keyframe_index == step)
    for preference, expected in (("no-preference", first), ("reduce", last)):
        page.emulate_media(reduced_motion=preference)
        page.fill(".scrubber input", str(step - 1))
        page.keyboard.press("PageDown")
        assert get_picture_index(page) == expected
        page.clock.run_for(10_000)
        assert (get_picture_index(page), get_step_index(page)) == (last, step)


def test_keys_and_buttons_select_steps(page, animation):
    best_indices = [i for i, keyframe in enumerate(animation.beats) if keyframe.step.is_new_best]
    assert page.locator(".best-markers i").count() == len(best_indices) >= 2
    for key, expected in [
        ("ArrowRight", 1),
        ("PageDown", 2),
        ("n", best_indices[0]),
        ("n", best_indices[1]),
        ("PageUp", best_indices[1] - 1),
        ("Home", 0),
        ("End", len(animation.beats) - 1),
    ]:
        page.keyboard.press(key)
        assert get_step_index(page) == expected
        assert page.text_content(".caption") == get_captions(animation)[expected]
    assert "least squares" in page.get_attribute(".picture", "aria-label")

    page.fill(".scrubber input", "9")
    page.get_by_role("button", name="Step back").click()
    assert get_step_index(page) == 8

    # A select consumes the arrow keys only if it was focused by keyboard.
    page.click(".speed")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    assert (get_step_index(page), page.input_value(".speed")) == (9, "1")
    page.focus(".speed")
    page.keyboard.press("ArrowDown")
    assert (get_step_index(page), page.input_value(".speed")) == (9, "1.5")

    page.get_by_role("button", name="Full screen").click()
    expect(page.locator(".player:fullscreen")).to_be_visible()


def test_the_quiz_hides_the_count_until_it_is_resumed(page, run, animation):
    steps = [keyframe.step for keyframe in animation.beats]
    index = next(i for i, step in enumerate(steps) if step.quiz and step.motion is Motion.FAST)
    count = run.trials[steps[index].trial_index].n_inliers
    page.get_by_role("switch").check()
    page.fill(".scrubber input", str(index - 1))
    page.keyboard.press("k")
    page.clock.run_for(20_000)
    question_index = get_picture_index(page)
    assert question_index >= len(animation.sequence.frames)

    for blank_key, restore_key in (("b", "PageDown"), (".", "."), ("b", "x")):
        page.keyboard.press(blank_key)
        assert iio.imread(page.screenshot())[..., :3].max() == 0
        page.keyboard.press(restore_key)
        assert page.is_hidden(".blank")
        assert page.text_content(".caption").startswith("Guess")
    page.keyboard.press(" ")
    page.clock.run_for(2500)  # much longer than the step itself
    assert page.text_content(".caption") == f"The count is {count}."
    assert get_picture_index(page) > question_index


def test_stepping_back_asks_for_a_count_until_it_has_been_answered(page, animation):
    index = next(i for i, keyframe in enumerate(animation.beats) if keyframe.step.quiz)
    page.fill(".scrubber input", str(index + 1))
    page.keyboard.press("q")
    page.keyboard.press("PageUp")
    assert page.text_content(".caption").startswith("Guess")
    for key in ("PageDown", "PageDown", "PageUp"):
        page.keyboard.press(key)
    assert page.text_content(".caption") == get_captions(animation)[index]


def test_a_touch_moves_the_scrubber_unless_it_scrolls(page):
    page.add_style_tag(content="body { height: 300vh }")
    session, box = (
        page.context.new_cdp_session(page),
        page.locator(".scrubber input").bounding_box(),
    )
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def swipe(dx, dy):
        for index, kind in enumerate(["touchStart", *["touchMove"] * 4, "touchEnd"]):
            points = [] if kind == "touchEnd" else [{"x": x + index * dx, "y": y + index * dy}]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.clock.run_for(10)
        assert page.evaluate("player.index") == get_step_index(page)
        return get_step_index(page)

    tapped_index = swipe(0, 0)
    assert swipe(20, 0) > tapped_index > 0
    page.keyboard.press("Home")
    assert swipe(1, -20) == 0


def test_a_slider_selects_the_steps_of_its_clip(open_page, animation, tmp_path):
    first, *rest = animation.beats
    steps = tuple(replace(keyframe.step, is_optional=False) for keyframe in rest[:3])
    slider = Slider(
        Message("player.speed"),
        tuple(Message(f"player.{key}") for key in ("back", "play", "pause")),
        1,
    )
    clips = first.clip, Clip("sweep", first.message, steps, slider=slider)
    sequence = FrameSequence(
        replace(animation.sequence.scene, clips=clips), animation.render_options
    )
    (tmp_path / "a.html").write_bytes(encode_sequence(sequence, "html", 6))
    page = open_page((tmp_path / "a.html").as_uri() + "#paused")
    control, first_index = page.get_by_role("slider", name="Speed"), len(sequence.keyframes) - 3
    assert (control.input_value(), get_step_index(page)) == ("1", 0)
    control.fill("2")
    assert (page.text_content(".slider .value"), get_step_index(page)) == ("Pause", first_index + 2)
    page.fill(".scrubber input", str(first_index))
    assert (control.input_value(), control.get_attribute("aria-valuetext")) == ("0", "Step back")


def test_the_picture_and_controls_fit_any_viewport(page):
    get_boxes = "elements => elements.map((element) => element.getBoundingClientRect().toJSON())"
    for width, height, aspect_ratio in [
        (390, 219, 1.6),
        (358, 544, 0.75),
        (360, 270, 1.6),
        (700, 544, 1.6),
    ]:
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator(".picture")).to_have_js_property("width", width)
        assert page.evaluate("layout.size[0] / layout.size[1]") == aspect_ratio
        assert page.locator(".controls").bounding_box()["height"] <= 44
        picture, *controls = page.locator(
            ":is(canvas, button, select, input):visible"
        ).evaluate_all(get_boxes)
        assert picture["height"] >= min(width / aspect_ratio, height - 44) - 1
        assert len(controls) >= 6
        for box in (picture, *controls):
            assert 0 <= box["left"] <= box["right"] <= width + 0.5
            assert 0 <= box["top"] <= box["bottom"] <= height + 0.5


def test_no_loop_ends_on_the_last_step_and_hidden_captions_stay_readable(page, run, tmp_path):
    animation = rv.animate(run, clips="count", no_loop=True, no_captions=True)
    page.goto(animation.save(tmp_path / "a.html").path.as_uri() + "#paused")
    page.wait_for_selector(".screen[data-picture]")
    page.keyboard.press("k")
    assert get_picture_index(page) == 0  # the transition of the first step
    page.clock.run_for(60_000)
    assert get_picture_index(page) == len(animation.sequence.frames) - 1
    assert "vote" in page.text_content(".caption")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_the_title_is_escaped_and_no_motion_has_no_transitions(open_page, tmp_path):
    animation = rv.animate(rv.fit("anscombe"), title=TITLE, lang="zh", no_motion=True)
    page = open_page(animation.save(tmp_path / "a.html").path.as_uri())
    assert page.title() == TITLE
    assert page.locator("#x").count() == 0
    assert page.get_attribute("html", "lang") == "zh-Hans"
    assert page.evaluate("steps.map((step) => step.transition_ms)") == [[]] * len(animation.beats)
