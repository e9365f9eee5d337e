import math
import re
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from support import decode_animation, generate_noisy_line

import ransac_viz as rv
from ransac_viz.export.post import write_post
from ransac_viz.options.render import RenderOptions

FAST_OPTIONS = {"size": "480x300", "no_motion": True}
FAST_FLAGS = ("--size", "480x300", "--no-motion")


def render_html(path):
    return MarkdownIt("commonmark").enable("table").render(Path(path).read_text("utf-8"))


def write_article(run, directory, **options):
    """Return the Markdown of a post, without encoding its animations."""
    options = RenderOptions(**FAST_OPTIONS, **options)
    return write_post(directory, run, options, encoders={}).read_text("utf-8")


def check_command_repeats_gif(cli, html):
    command = shlex.split(unescape(re.search('language-sh">(.*)', html)[1]))
    cli(*command[1:], "-o", "repeated.gif")
    assert Path("repeated.gif").read_bytes() == Path("post/ransac.gif").read_bytes()


def test_a_post_links_every_file_and_its_command_repeats_the_gif(cli):
    options = "--noise", 0.3, "--seed", 3, "--score", "msac", "--speed", 2, "--lang", "zh"
    stdout = cli("post", "line", *options, *FAST_FLAGS, "-o", "post").stdout
    assert "listing-data.csv holds your points" in " ".join(stdout.split())
    html = render_html("post/index.md")
    links = re.findall('(?:src|href)="(.*?)"', html)
    files = {path.relative_to("post").as_posix() for path in Path("post").rglob("*.*")}
    assert set(links) == files - {"index.md"}
    assert links[:2] == ["short.gif", "ransac.gif"]
    assert sum(decode_animation("post/short.gif")[1]) == 8000
    assert 'alt=""' not in html
    assert html.count("<tr>") == 3
    check_command_repeats_gif(cli, html)


def test_each_step_has_its_loop_and_links_its_still(tmp_path):
    run, options = rv.fit("anscombe"), {"size": "400x300", "no_captions": True}
    html = render_html(rv.post(run, tmp_path, clips="fit,data", **options))
    section = html.partition("<h3>Count the votes")[2].partition("<h3>")[0]
    loop_path, still_path = re.findall('(?:src|href)="(.*?)"', section)
    expected = rv.animate(run, clips="count", **options).encode().content
    assert (tmp_path / loop_path).read_bytes() == expected
    assert (tmp_path / still_path).read_bytes().startswith(b"\x89PNG")
    assert "close to the line vote" in section  # the alt text
    assert "--clips" in html
    assert "from start to finish" not in html
    write_article(run, tmp_path)
    assert not list(tmp_path.glob("steps/*.gif"))


@pytest.mark.parametrize("lang", ["en", "ja", "zh"])
def test_every_key_clip_has_a_section_even_in_a_short_animation(lang, tmp_path):
    run = rv.fit()
    text = write_article(run, tmp_path, lang=lang, duration=6)
    sequence = rv.animate(run, lang=lang).sequence
    notes = [clip.notes[0] for clip in sequence.scene.clips if clip.is_key]
    assert len(notes) >= 8
    assert all(sequence.formatter.format_plain(note) in unescape(text) for note in notes)
    stills = [path.read_bytes() for path in tmp_path.glob("steps/*")]
    assert len(set(stills)) == len(stills) >= 8


def test_the_formula_has_the_runs_numbers(tmp_path):
    run = rv.fit()
    count = run.best_trial.n_inliers
    probability = math.comb(count, 2) / math.comb(100, 2)
    text = write_article(run, tmp_path)
    assert f"q = C({count}, 2) / C(100, 2) = {probability:.4g}" in text
    assert f")⌉ = {math.ceil(math.log(0.01) / math.log(1 - probability))}\n" in text


def test_user_text_is_escaped_and_directories_stay_private(cli, tmp_path):
    name, title = "_<b>y</b> [a](b) | $x$ (<b>|*m*)", "# ``` <img src=x> *hi*"
    rows = "\n".join(f"{x},{y}" for x, y in zip(*generate_noisy_line(0), strict=True))
    (tmp_path / "my data.csv").write_text(f"x,{name}\n{rows}")
    cli("post", tmp_path / "my data.csv", "--title", title, "--y", name, *FAST_FLAGS, "-o", "post")
    html = render_html("post/index.md")
    assert unescape(re.search("<h1>(.*)</h1>", html)[1]) == title
    assert f"{name} as y" in unescape(html)
    assert not re.search('<b>|<em>|href="b"|<img src=x', html)
    assert str(tmp_path) not in html
    assert "'my data.csv'" in unescape(html)


def test_an_edited_post_is_overwritten_only_with_force(tmp_path):
    index, first_run, second_run = tmp_path / "index.md", rv.fit("anscombe"), rv.fit("phones")
    write_article(first_run, tmp_path)
    index.write_bytes(index.read_bytes().replace(b"\n", b"\r\n"))  # as git may: not an edit
    write_article(first_run, tmp_path, title="Second version")

    index.write_bytes(index.read_bytes() + b"My own words.")
    expected = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(rv.InputError, match="force"):
        write_article(second_run, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == expected
    assert "Belgian" in write_article(second_run, tmp_path, force=True)


@pytest.mark.parametrize(
    ("data", "options"),
    [("housing", {}), ("circle", {"score": "msac"}), ("stars", {"score": "lmeds"})],
)
def test_the_listing_runs_on_the_posts_data(data, options, tmp_path):
    run = rv.fit(data, **options)
    text = write_article(run, tmp_path)
    (code,) = re.findall("(?s)```python\n(.*?)```", text)
    stdout = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert stdout == f"{len(run.trials)} trials, {run.n_inliers} inliers\n"
    assert ("M-estimator" in text) == ("msac" in options.values())


def test_a_constrained_fit_has_pseudocode_and_one_normal_argument(tmp_path):
    text = write_article(rv.fit("plane", model="plane", normal=(0, 0, 1), max_angle=60), tmp_path)
    assert "pseudocode" in text
    assert re.search('--normal "?0,0,1', text)


def test_every_search_has_a_section_and_a_rerun_leaves_no_stale_data(tmp_path):
    run = rv.fit("crossing", instances=3)
    text = write_article(run, tmp_path)
    assert len(run.later_runs) == 2
    for number, search in enumerate(run.later_runs, 2):
        section = text.partition(f"### Search {number}")[2].partition("##")[0]
        assert f"the {len(search.data.points)} points" in section
        assert (f"with {search.n_inliers} inliers" in section) == (search.outcome == "found")
    assert list(tmp_path.glob("*.csv"))
    assert "pseudocode" in write_article(rv.fit(refit="best"), tmp_path)
    assert not list(tmp_path.glob("*.csv"))


def test_a_style_is_written_for_the_command_that_needs_it(cli):
    style = {"colors": {"paper": "ivory"}, "captions": {"trial.fit": 'A "guess" <b>'}}
    run = rv.fit("anscombe")
    html = render_html(rv.post(run, "post", style=style, xlim=(0, 20), **FAST_OPTIONS))
    assert "＂guess＂" in html
    assert "<b>" not in html
    Path("post/post-style.toml").rename("post-style.toml")
    check_command_repeats_gif(cli, html)


def test_a_post_about_photos(cli):
    pair = rv.match().data.space
    for name, photo in (("a.png", pair.a), ("b.png", pair.b)):
        Image.fromarray(photo.preview).save(name)
    text = write_article(rv.match("a.png", "b.png"), Path("post"))
    assert "matches between images A and B" in text
    assert "ransac-viz match a.png b.png" in text
    assert "goes with points" in cli("post", "a.png", "b.png", "--x", 1, status=2).stderr


def test_lmeds_has_no_given_threshold_and_no_votes(tmp_path):
    text = write_article(rv.fit(score="lmeds"), tmp_path)
    assert re.findall(r"(?m)^(?:\w+, )*t(?:, \w+)* = (\S+)", text) == ["2.5"]
    assert "`t` the threshold" not in text
    assert "# Count" not in text
    assert "There are 100 points.\n" in text


def test_the_stills_follow_one_trial_and_say_why_it_is_not_the_first(tmp_path):
    table = pd.DataFrame({"x": [0, 0, 0, 1, 2, 3], "height": [0, 0.1, 5, 1, 2, 3]})
    run = rv.fit(table, residual_threshold=0.5, subsets=[[0, 1], [1, 2], [3, 4], [2, 5]])
    text = write_article(run, tmp_path)
    assert re.findall(r"!\[Trial (\d+)", text)[:3] == ["3", "3", "3"]
    assert "the first 2 trials" in text
    assert "There are 6 points, with height as y." in text


def test_post_explains_more_trials_than_its_formula_gives(tmp_path):
    runs = (rv.fit(seed=seed) for seed in range(100))
    run = next(each for each in runs if len(each.trials) > each.trials[-1].trials_needed)
    article = write_article(run, tmp_path)
    assert f"{len(run.trials)} trials have over a 99% chance" in article
    assert f"This run took {len(run.trials)} trials, since the best one came last" in article
