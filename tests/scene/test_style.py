import tomllib
from pathlib import Path

import numpy as np
import pytest
from support import decode_animation, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.layout.primitives import Text
from ransac_viz.layout.text import measure_text
from ransac_viz.layout.theme import build_theme
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene import style_keys

RELEASED_KEYS = Path(__file__).with_name("every-key.toml")
PRINTED_FILE = Path(__file__).with_name("printed-by-0.2.0.toml")


@pytest.fixture(scope="module")
def run():
    return rv.fit()


def animate_with(run, lang="en", **tables):
    return rv.animate(run, style=tables, lang=lang)


def mark_captions(style_text):
    sections = tomllib.loads(style_text)["captions"]
    return {f"{name}.{key}": "@" for name, section in sections.items() for key in section}


@pytest.mark.parametrize(("lang", "theme"), [("en", "light"), ("ja", "dark"), ("zh", "light")])
def test_printed_file_changes_nothing_and_has_every_text(run, lang, theme, tmp_path, caplog):
    text = rv.style(run, lang=lang, theme=theme)
    (tmp_path / "style.toml").write_text(text, "utf-8")
    default = rv.animate(run, lang=lang, theme=theme)
    styled = rv.animate(run, lang=lang, theme=theme, style=tmp_path / "style.toml")
    assert get_captions(styled) == get_captions(default)
    assert (styled.frames()[-1] == default.frames()[-1]).all()
    assert not caplog.messages
    marked = animate_with(run, lang, captions=mark_captions(text))
    assert {text.text for beat in marked.beats for text in get_texts(marked, beat)} == {"@"}


def test_unedited_caption_yields_to_the_variant_for_another_run(run):
    circle = rv.fit("circle")
    styled = animate_with(circle, **tomllib.loads(rv.style(run)))
    assert get_captions(styled) == get_captions(rv.animate(circle))


def test_file_of_an_earlier_release_keeps_only_its_edits(run, caplog, default_animation):
    tables = tomllib.loads(PRINTED_FILE.read_text("utf-8"))
    assert get_captions(animate_with(run, **tables)) == get_captions(default_animation)
    assert not caplog.messages
    tables["captions"]["trial"]["count"] = "Within {threshold}: {inliers}."
    tables["captions"]["luck"]["plan"] = "{needed} will do."
    tables["captions"]["card"]["title"] = "My card"
    captions = get_captions(animate_with(run, **tables))
    assert {f"Within 1: {run.trials[0].n_inliers}.", f"{len(run.trials)} will do."} <= {*captions}
    assert ["card.title." in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("fit_options", "options", "expected_new"),
    [
        ({}, {}, {"trial.good", "trial.unbeaten"}),
        ({}, {"duration": 8}, set()),
        (
            {"data": "circle", "score": "lmeds", "refit": "each"},
            {},
            {"trial.good", "trial.unbeaten"},
        ),
        ({"data": "crossing", "instances": 3}, {"panel": "none"}, {"trial.good", "trial.unbeaten"}),
    ],
)
def test_released_keys_replace_the_caption_of_every_step_that_existed(
    fit_options, options, expected_new
):
    beats = rv.animate(rv.fit(**fit_options), style=RELEASED_KEYS, **options).beats
    assert {beat.message.key for beat in beats if beat.caption[0] != "@"} <= expected_new


def test_renamed_keys_point_from_a_released_key_to_a_current_one():
    current = {key for keys in style_keys.group_catalog_keys().values() for key in keys}
    current |= style_keys.group_catalog_keys().keys()
    assert set(style_keys.RENAMED_KEYS.values()) - current == set()
    assert style_keys.RENAMED_KEYS.keys() & current == set()
    assert style_keys.RENAMED_KEYS.keys() <= style_keys.load_caption_specs().keys()


def test_current_captions_are_pinned():
    path = Path(style_keys.__file__).with_name(style_keys.RELEASED_CAPTIONS)
    assert path.read_text("utf-8") == style_keys.serialize_specs(), "run tools/pin_style.py"


def test_fields_are_the_numbers_of_the_run(run):
    template = "{{{points}}} {sample_size:# dot|# dots} ±{threshold}: <inlier>{inliers}</>"
    last = animate_with(run, captions={"result": {"dragged": template}}).beats[-1]
    assert last.caption == f"{{100}} 2 dots ±1: <inlier>{run.n_inliers}</>"


def test_lesson_takes_its_own_captions():
    captions = tomllib.loads(rv.style("why"))["captions"]
    captions["lesson"]["why"]["question"] = "Hm?"
    assert rv.lesson("why", style={"captions": captions}).beats[0].caption == "Hm?"


@pytest.mark.parametrize("word", ["word ", "слово ", "単語", "x"])
@pytest.mark.parametrize("size", ["800x500", "420x640"])
def test_long_caption_wraps_and_gets_its_reading_time(run, word, size):
    caption = (word * 400)[:400]
    animation = rv.animate(run, style={"captions": {"trial.sample": caption}}, size=size)
    beat = next(beat for beat in animation.beats if beat.name == "sample")
    assert beat.duration_ms > 15_000 or word == "x"
    header = [each for each in animation.sequence.compose(beat).header if isinstance(each, Text)]
    regions = animation.sequence.composer.regions
    assert "".join(text.text for text in header).strip() == caption.strip()
    assert max(t.x + measure_text(t.text.rstrip(), t.size) for t in header) <= regions.caption.right
    assert regions.body.height > 250


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"colours": {}}, "Did you mean colors"),
        ({"colors": {"inliers": "red"}}, "Did you mean inlier\\?"),
        ({"colors": {"inlier": "#12"}}, "solid color"),
        ({"colors": {"inlier": "#11223344"}}, "solid color"),
        ({"colors": 3}, "must be a table"),
        ({"captions": {"trial.sampel": ""}}, "Did you mean trial.sample\\?"),
        ({"captions": {"question": ""}}, "Did you mean .*question"),
        ({"captions": {"trial.sample": 3}}, "must be text"),
        ({"captions": {"trial.sample": "x" * 401}}, "over 400"),
        ({"captions": {"trial.sample": "{pionts}"}}, "Did you mean points"),
        ({"captions": {"trial.sample": "<inliers>a</>"}}, "Did you mean inlier"),
        ({"captions": {"trial.sample": "{points.real}"}}, "no field"),
        ({"captions": {"trial.sample": "{shape[0]}"}}, "no field"),
        ({"captions": {"trial.sample": "{}"}}, "no field"),
        ({"captions": {"trial.sample": "{points:999999999}"}}, "brace"),
        ({"captions": {"trial.sample": "{points:{seed}|a}"}}, "brace"),
        ({"captions": {"trial.sample": "{points!r}"}}, "brace"),
        ({"captions": {"trial.sample": "a { b"}}, "brace"),
    ],
)
def test_invalid_style_names_the_cause(run, tables, message):
    with pytest.raises(rv.InputError, match=message):
        animate_with(run, **tables)


@pytest.mark.parametrize("content", [None, b"[colors", "[colors]".encode("utf-16")])
def test_unreadable_file_is_refused(run, content, tmp_path):
    if content:
        (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(rv.InputError, match=r"a\.toml"):
        rv.animate(run, style=tmp_path / "a.toml")


def test_colors_and_literal_text_reach_the_gif_and_the_player(run):
    colors, caption = {"paper": "#fdf6e3", "inlier": "crimson"}, "</script><b>$5 & $6</b>"
    style = {"colors": colors, "captions": {"short.data": caption}}
    animation = rv.animate(run, style=style, no_motion=True, duration=8)
    pixels = decode_animation(animation.encode().content)[0][-1].astype(int)
    assert tuple(pixels[0, 0]) == (0xFD, 0xF6, 0xE3)
    assert (pixels == (220, 20, 60)).all(axis=2).sum() > 500
    assert np.abs(pixels - animation.frames()[-1]).mean() < 1
    assert get_captions(animation)[0] == caption
    page = animation.encode("html").content
    assert b"#fdf6e3" in page
    assert caption.encode() not in page


def test_derived_colors_follow_the_main_ones():
    red, green, blue = build_theme(RenderOptions(style={"colors": {"inlier": "red"}}))["band"]
    assert red > green == blue > 0.75
    on_black = build_theme(RenderOptions(style={"colors": {"paper": "black", "ink": "#18202c"}}))
    assert on_black["ink"] == build_theme(RenderOptions(theme="dark"))["ink"]
    assert max(on_black["card"]) < 0.15


def test_captions_too_long_for_the_duration_are_refused(run):
    with pytest.raises(rv.InputError, match="to read"):
        rv.animate(run, duration=6, style={"captions": {"short.data": "word " * 40}})


def test_style_command_never_overwrites_a_file(cli):
    cli("style", "anscombe", "-o", "my.toml")
    assert Path("my.toml").read_text("utf-8") == cli("style", "anscombe").stdout
    assert "already" in cli("style", "-o", "my.toml", status=2).stderr


SHORT_CAPTIONS = {"short.sample": "Two.", "short.fit": "A line.", "short.count": "Votes."}


@pytest.mark.parametrize(
    ("captions", "options", "note"),
    [
        ({"trial.fit": "A guess."}, {"theme": "light"}, ""),
        (SHORT_CAPTIONS, {"duration": 8}, ""),
        ({"trial.fit": "まず推測します。", "heading.trial": "No. {number}"}, {"lang": "ja"}, ""),
        ({"trial.fit": "A guess.", "skip.same_x": "No good."}, {}, "style: skip.same_x. "),
        ({"trial.fit": "A guess.", **SHORT_CAPTIONS}, {"duration": 8}, "style: trial.fit. "),
        ({"trial.fast": "On.", "plain.fast": "Go."}, {}, "style: plain.fast. "),
        ({"luck.stop": "{points} and {good}.", "stop.confidence": "{pool}"}, {}, "stop.confidence"),
        ({}, {"theme": "dark"}, "Remove paper"),
        ({"trial.fit": "{points:# dot|# dots}"}, {"lang": "ja"}, "another language: trial.fit"),
        ({"trial.fit": "まず推測します。"}, {"lang": "zh"}, "another language"),
        ({"trial.fit": "まず推測します。"}, {}, "another language"),
    ],
)
def test_overruled_option_or_hidden_caption_gets_a_note(run, captions, options, note, caplog):
    rv.animate(run, style={"colors": {"paper": "ivory"}, "captions": captions}, **options)
    assert [note in message for message in caplog.messages] == ([True] if note else [])


def test_caption_with_a_field_that_the_run_lacks_falls_back(caplog):
    run = rv.fit(min_samples=30, residual_threshold=20, stop_n_inliers=5)
    styled = animate_with(run, captions={"stop.confidence": "{pool}"})
    assert get_captions(styled) == get_captions(rv.animate(run))
    assert "stop.confidence" in caplog.text


def test_command_prints_the_notes(cli):
    Path("my.toml").write_text('colors.paper = "ivory"\ncaptions.trial.fit = "A guess."')
    notes = cli("lesson", "why", "--style", "my.toml", "--theme", "dark", "-o", "a.png").stderr
    assert notes.count("Note: ") == 2
    assert "--theme dark changes nothing" in notes
