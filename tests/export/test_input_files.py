"""No command or call replaces or removes one of its inputs, even with --force."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.font_manager  # noqa: F401 (writes its cache now, before HOME is redirected)
import numpy as np
import pytest
from PIL import Image

import ransac_viz as rv

FAST = ("--size", "480x300", "--no-motion")
FAST_KEYWORDS = {"size": "480x300", "no_motion": True}
TABLE = "x,y\n" + "".join(f"{x},{2 * x + 1 + x % 3 / 10}\n" for x in range(30))
STYLE = '[colors]\ninlier = "teal"\n'
LOG = "subset,slope,intercept\n0 3,2,1\n"
MATCHES = "xa,ya,xb,yb\n" + "".join(
    f"{x},{y},{x + 2},{y + 1}\n" for x in range(5, 55, 9) for y in range(5, 55, 9)
)


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def write_text(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_photo(name):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name, "PNG")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Use a working and home directory that holds one input of each kind."""
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for name, text in {"data.csv": TABLE, "log.csv": LOG, "matches.csv": MATCHES}.items():
        write_text(name, text)
    write_photo("a.png")


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("animate INPUT -o INPUT --force", "in.svg", TABLE),
        ("animate --style INPUT -o INPUT --force", "in.svg", STYLE),
        ("animate INPUT --frames out --force", "out/frame-0001.png", TABLE),
        ("animate --style INPUT --frames out --force", "out/frame-0001.png", STYLE),
        ("fit INPUT --labels INPUT", "in.csv", TABLE),
        ("post INPUT -o out --force", "out/listing-data.csv", TABLE),
        ("post anscombe --style INPUT -o out --force", "out/index.md", STYLE),
        ("lesson why --data INPUT -o INPUT --force", "in.svg", TABLE),
        ("lesson why --style INPUT --frames out --force", "out/frame-0001.png", STYLE),
        ("lesson all --data INPUT -o out --force", "out/index.html", TABLE),
        ("lesson all --style INPUT -o out --force", "out/lessons/why.png", STYLE),
        ("lesson all --style INPUT -o INPUT --slides", "in.pdf", STYLE),
        ("check INPUT log.csv -t 1 -o INPUT", "in.svg", TABLE),
        ("check data.csv INPUT -t 1 --frames out --force", "out/frame-0001.png", LOG),
        ("check data.csv log.csv -t 1 --style INPUT -o INPUT", "in.svg", STYLE),
        ("match a.png INPUT -o INPUT", "in.png", None),
        ("match INPUT a.png --panorama INPUT", "in.png", None),
        ("match a.png a.png --matches INPUT --panorama INPUT", "in.png", MATCHES),
        ("match a.png a.png --style INPUT --panorama INPUT", "in.png", STYLE),
        (
            "match a.png INPUT --matches matches.csv --frames out --force",
            "out/frame-0001.png",
            None,
        ),
        ("post a.png INPUT --matches matches.csv -o out --force", "out/poster.png", None),
        ("post a.png a.png --matches INPUT -o out --force", "out/index.md", MATCHES),
    ],
    ids=lambda value: value if value and "INPUT" in value else "",
)
def test_command_does_not_overwrite_its_input(cli, command, name, text):
    write_text(name, text) if text else write_photo(name)
    before = read_tree()
    assert "is the input" in cli(*command.replace("INPUT", name).split(), status=2).stderr
    assert read_tree() == before


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("~/data.csv", "data.csv"),
        ("data.csv", "~/data.csv"),
        ("data.csv", "missing/../data.csv"),
        ("symlink.csv", "data.csv"),
        ("data.csv", "symlink.csv"),
        ("data.csv", "hardlink.csv"),
        ("data.csv", "directory-link/data.csv"),
    ],
)
@pytest.mark.parametrize("command", [("fit", "--labels"), ("style", "--output")])
@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege on Windows")
def test_path_aliases_are_detected(cli, command, source, output):
    Path("symlink.csv").symlink_to("data.csv")
    Path("hardlink.csv").hardlink_to("data.csv")
    Path("directory-link").symlink_to(".")
    before = read_tree()
    result = cli(command[0], source, f"{command[1]}={output}", status=2)
    assert "is the input" in result.stderr or "already" in result.stderr
    assert read_tree() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [("fit - --labels data.csv", "data.csv"), ("exercise -o . --force", "points.csv")],
)
def test_redirected_standard_input_is_an_input(command, name):
    write_text(name, TABLE)
    with Path(name).open() as table:
        arguments = [sys.executable, "-m", "ransac_viz", *command.split()]
        result = subprocess.run(arguments, stdin=table, capture_output=True, text=True)
    assert "is the input" in result.stderr
    assert Path(name).read_text() == TABLE


def test_post_keeps_stale_outputs_that_are_inputs(cli):
    rv.post(rv.fit("anscombe"), "out", style={"colors": {"inlier": "teal"}}, **FAST_KEYWORDS)
    data, style = Path("out/listing-data.csv"), Path("out/post-style.toml")
    before = data.read_bytes(), style.read_bytes()
    # This post has neither file among its outputs, so both would be stale.
    cli("post", data, "--style", style, "-o", "out", "--refit", "best", "--force", *FAST)
    assert (data.read_bytes(), style.read_bytes()) == before
    assert "--refit best" in Path("out/index.md").read_text("utf-8")


def test_stale_frame_is_kept_if_it_is_an_input():
    frames = rv.animate(rv.fit("anscombe"), **FAST_KEYWORDS).save_frames("out")
    photo, stale_frame = frames[-2:]
    before = photo.read_bytes()
    run = rv.match(photo, photo, matches="matches.csv")
    rv.animate(run, duration=6, **FAST_KEYWORDS).save_frames("out", key_frames=True)
    assert (photo.read_bytes(), stale_frame.exists()) == (before, False)


def test_calls_protect_inputs_after_the_working_directory_changes(monkeypatch):
    shutil.copy("data.csv", "data.svg")
    write_text("style.svg", STYLE)
    animation = rv.animate(rv.fit("data.svg"), style="style.svg")
    recorder = rv.Recorder("data.svg", residual_threshold=1)
    recorder.record([0, 1])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for save, name in [
        (animation.save, "data"),
        (animation.save, "style"),
        (recorder.save, "data"),
    ]:
        with pytest.raises(rv.InputError, match="is the input"):
            save(f"../{name}.svg")


def test_panorama_does_not_overwrite_a_photo():
    with pytest.raises(rv.InputError, match="is the input"):
        rv.match("a.png", "a.png", matches="matches.csv", panorama="./a.png")


@pytest.mark.parametrize(("name", "expected"), [("~/out.csv", "out.csv"), ("~out.csv", "~out.csv")])
def test_tilde_expands_unless_it_starts_a_file_name(cli, name, expected):
    before = read_tree()
    cli("fit", "data.csv", f"--labels={name}")
    assert read_tree().keys() - before.keys() == {Path(expected)}
