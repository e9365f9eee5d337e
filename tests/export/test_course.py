import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from support import decode_animation, generate_noisy_line

import ransac_viz as rv
from ransac_viz.export import course
from ransac_viz.export.input_files import InputFiles
from ransac_viz.storyboards.lessons import LESSONS

# Encoding all twelve parts is slow, and each is encoded in the same way.
ENCODED_PARTS = ("ransac", "why", "trials")
OPTIONS = {"size": "480x300", "no_motion": True}
POINTS = generate_noisy_line(0, n=900)


@pytest.fixture(scope="module")
def index_path(tmp_path_factory):
    """A course of ENCODED_PARTS, on a user's data."""
    directory, (x, y) = tmp_path_factory.mktemp("course"), POINTS
    return rv.course(
        directory,
        x,
        y=y,
        lessons=ENCODED_PARTS[1:],
        seed=1,
        lang="ja",
        title="<b>勉強会</b>",
        **OPTIONS,
    )


def test_course_is_complete_ordered_and_offline(index_path, open_page):
    page = open_page(index_path.as_uri())
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    assert page.locator("h1").inner_text() == page.title()
    assert page.title().startswith("<b>勉強会</b>")
    assert page.locator("section").evaluate_all("all => all.map(e => e.id)") == [*ENCODED_PARTS]
    links = set(re.findall(r'"(lessons/[^"#]+)', index_path.read_text("utf-8")))
    assert links == {f"lessons/{path.name}" for path in (index_path.parent / "lessons").iterdir()}
    page.locator("#trials").scroll_into_view_if_needed()
    page.frame_locator("#trials iframe").locator(".screen[data-picture]").wait_for()
    assert requests
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)


def test_index_states_the_length_of_the_gifs(index_path):
    paths = list(index_path.parent.glob("lessons/*.gif"))
    minutes = round(sum(sum(decode_animation(path)[1]) for path in paths) / 60_000)
    assert f"{len(paths)}本で、合わせて約{minutes}分" in index_path.read_text("utf-8")
    assert f"（約{minutes + 2 * len(paths)}分）</title>" in index_path.read_text("utf-8")


def test_main_animation_is_the_ordinary_one_of_all_the_points(index_path):
    animation = rv.animate(rv.fit(*POINTS, seed=1), lang="ja", title="<b>勉強会</b>", **OPTIONS)
    assert (index_path.parent / "lessons" / "ransac.gif").read_bytes() == animation.encode().content


def test_closing_frame_has_the_print_size(index_path):
    with Image.open(index_path.parent / "lessons" / "why.png") as image:
        assert image.size == (1600, 1000)


def test_visible_player_plays_and_receives_the_keys(index_path, open_page):
    page = open_page(index_path.as_uri())

    def scroll_to_player(part):
        page.locator(f"#{part} iframe").evaluate("frame => frame.scrollIntoView()")
        player = page.frame_locator(f"#{part} iframe")
        expect(player.locator('[data-action="pause"]')).to_be_visible()
        return player

    why = scroll_to_player("why")
    why.locator(".picture").click()
    expect(why.locator('[data-action="play"]')).to_be_visible()
    page.keyboard.press("Home")  # the click has given it the focus

    trials = scroll_to_player("trials")
    page.keyboard.press("PageUp")
    expect(trials.locator('[data-action="play"]')).to_be_visible()
    step_index = int(trials.locator(".scrubber input").input_value())
    page.keyboard.press("PageDown")
    expect(trials.locator(".scrubber input")).to_have_value(str(step_index + 1))
    expect(why.locator(".scrubber input")).to_have_value("0")

    page.keyboard.press("k")
    expect(trials.locator('[data-action="pause"]')).to_be_visible()
    scroll_to_player("ransac")
    expect(trials.locator('[data-action="pause"]')).to_be_hidden()
    scroll_to_player("trials")  # it resumes


def test_a_clicker_goes_from_a_lesson_to_its_question_and_to_the_next(index_path, open_page):
    page = open_page(index_path.as_uri(), reduced_motion="reduce")
    why, active = page.frame_locator("#why iframe"), page.locator("section:has(> .active)")
    page.locator("#why iframe").evaluate("frame => frame.scrollIntoView()")
    why.locator(".screen[data-picture]").click()
    page.keyboard.press("End")
    for key, selector in [
        ("PageDown", "#why aside"),
        ("PageUp", "#why iframe"),
        ("PageDown", "#why aside"),
        ("PageDown", "#trials iframe"),
    ]:
        page.keyboard.press(key)
        expect(page.locator(f"{selector}.active")).to_be_in_viewport(ratio=0.95)
    assert active.count() == 1
    expect(page.locator("main:focus")).to_have_css("outline-style", "none")

    trials = page.frame_locator("#trials iframe")
    trials.locator(".screen[data-picture]").wait_for()
    page.keyboard.press("f")
    expect(page.locator("iframe:fullscreen")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(trials.locator(".scrubber input")).to_have_value("1")
    page.keyboard.press("b")
    expect(trials.locator(".blank")).to_be_visible()
    page.keyboard.press("x")
    expect(trials.locator(".blank")).to_be_hidden()


class StubPart:
    """Has the closing frame and the duration of `sequence`, and encodes to nothing."""

    content = b""

    def __init__(self, sequence):
        self.sequence = sequence

    def encode(self, format):
        return self


def test_all_parts_print_as_an_a4_handout_with_the_answers_last(
    index_path, tmp_path, open_page, monkeypatch, default_animation
):
    image = (index_path.parent / "lessons" / "why.png").read_bytes()
    monkeypatch.setattr(course, "_encode_closing_frame", lambda sequence: image)
    part, options = StubPart(default_animation.sequence), default_animation.render_options
    page = open_page(
        course.write_course(tmp_path, options, lambda name: part, InputFiles()).as_uri()
    )
    assert page.locator("section").evaluate_all("all => all.map(e => e.id)") == ["ransac", *LESSONS]
    sizes = re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", page.pdf(prefer_css_page_size=True))
    assert set(sizes) == {(b"594", b"841")}  # in points
    assert len(sizes) <= len(LESSONS) // 2 + 3

    page.emulate_media(media="print")
    assert page.locator(":is(iframe, details, a):visible").count() == 0
    assert page.locator("img:visible").count() == 1 + len(LESSONS)
    answers = page.locator("details p").all_text_contents()
    assert len(set(answers)) == 1 + len(LESSONS)
    assert page.locator("footer p + p:visible").all_text_contents() == answers

    # A shorter course removes the files of the other parts.
    course.write_course(tmp_path, options, lambda name: part, InputFiles(), names=["why"])
    assert {path.stem for path in (tmp_path / "lessons").iterdir()} == {"why"}


def test_foreign_index_is_not_overwritten(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "--force" in cli("lesson", "all", "-o", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
