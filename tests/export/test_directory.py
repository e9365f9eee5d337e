"""`OutputDirectory` never overwrites a user's file, and a failed rerun changes nothing."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import ransac_viz as rv
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.frames import FRAME_PATTERN
from ransac_viz.export.input_files import InputFiles

NO_INPUTS = InputFiles()
SMALL = ("anscombe", "--size", "480x300")


def read_tree(directory):
    return {
        path: path.read_bytes() if path.is_file() else None for path in Path(directory).rglob("*")
    }


def encode_png(gray_level):
    buffer = io.BytesIO()
    Image.new("L", (4, 4), gray_level).save(buffer, "PNG")
    return buffer.getvalue()


def build_directory(directory, version, n_frames=2, index="index.md", force=False, **extra_files):
    files = {f"frame-{n:04}.png": lambda: encode_png(version) for n in range(1, n_frames + 1)}
    if index:
        files |= {index: lambda: b"version\n%d\n" % version, "sub/a.gif": lambda: b"%d" % version}
    return OutputDirectory(
        Path(directory), files | extra_files, index, [FRAME_PATTERN], force=force
    )


def append_comment(path):
    path.write_bytes(path.read_bytes() + b"<!-- mine -->\n")


def invert_image(path):
    """Change the pixels but keep the tEXt chunks, as some image editors do."""
    with Image.open(path) as image:
        metadata = PngInfo()
        for key, text in getattr(image, "text", {}).items():
            metadata.add_text(key, text)
        image.convert("RGB").point(lambda level: 255 - level).save(path, pnginfo=metadata)


def make_replacer(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("index", "name", "edit"),
    [
        ("index.md", "index.md", append_comment),
        ("index.md", "index.md", make_replacer(b"version", b"my version")),
        ("index.md", "sub/a.gif", append_comment),
        ("index.md", "frame-0002.png", invert_image),
        (None, "frame-0002.png", invert_image),
        (None, "frame-0002.png", append_comment),
    ],
)
def test_modified_file_aborts_a_rerun_before_any_write(tmp_path, index, name, edit):
    build_directory(tmp_path, 1, index=index).write(NO_INPUTS)
    edit(tmp_path / name)
    before = read_tree(tmp_path)
    with pytest.raises(rv.InputError, match=f", {name} was edited.*force=True"):
        build_directory(tmp_path, 2, index=index).write(NO_INPUTS)
    assert read_tree(tmp_path) == before
    build_directory(tmp_path, 2, index=index, force=True).write(NO_INPUTS)
    assert (tmp_path / name).read_bytes() != before[tmp_path / name]
    build_directory(tmp_path, 3, index=index).write(NO_INPUTS)


@pytest.mark.parametrize("index", ["index.md", None])
@pytest.mark.parametrize("force", [False, True])
def test_only_unmodified_stale_files_are_removed(tmp_path, index, force):
    build_directory(tmp_path, 1, n_frames=4, index=index).write(NO_INPUTS)
    invert_image(tmp_path / "frame-0003.png")
    (tmp_path / "frame-0009.png").write_bytes((tmp_path / "frame-0001.png").read_bytes())
    build_directory(tmp_path, 2, n_frames=1, index=index, force=force).write(NO_INPUTS)
    assert sorted(path.name[6:10] for path in tmp_path.glob("*.png")) == ["0001", "0003", "0009"]
    with Image.open(tmp_path / "frame-0001.png") as image:
        image.verify()  # each chunk's checksum


def test_file_modified_during_rendering_is_kept(tmp_path):
    build_directory(tmp_path, 1).write(NO_INPUTS)
    with pytest.raises(rv.InputError, match="edited"):
        build_directory(
            tmp_path, 2, slow=lambda: append_comment(tmp_path / "index.md") or b""
        ).write(NO_INPUTS)
    assert b"mine" in (tmp_path / "index.md").read_bytes()


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_failure_at_any_call_rolls_back(tmp_path, monkeypatch, step, error):
    build_directory(tmp_path, 1, n_frames=3).write(NO_INPUTS)
    before, original = read_tree(tmp_path), getattr(Path, step)
    for failing_call in range(100):
        calls = iter(range(1000))

        def fail_once(*arguments, calls=calls, failing_call=failing_call):
            if next(calls) == failing_call:
                raise error
            return original(*arguments)

        monkeypatch.setattr(Path, step, fail_once)
        try:
            build_directory(tmp_path, 2, **{"new/b.txt": lambda: b"new"}).write(NO_INPUTS)
            break
        except (rv.InputError, KeyboardInterrupt):
            assert read_tree(tmp_path) == before
    assert 5 <= failing_call < 99
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_sigterm_leaves_no_temporary_file(tmp_path):
    (tmp_path / "a").write_text("old")
    code = (
        "import os, pathlib, signal\n"
        "from ransac_viz.export.directory import OutputDirectory\n"
        "from ransac_viz.export.input_files import InputFiles\n"
        "files = {'a': lambda: b'new', 'b': lambda: os.kill(os.getpid(), signal.SIGTERM)}\n"
        f"path = pathlib.Path({str(tmp_path)!r})\n"
        "OutputDirectory(path, {'index.md': bytes} | files, 'index.md', force=True)"
        ".write(InputFiles())"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGTERM
    assert read_tree(tmp_path) == {tmp_path / "a": b"old"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("post", *SMALL, "-o"), "poster.png"),
        (("post", *SMALL, "-o"), "player.html"),
        (("post", *SMALL, "-o"), "ransac.gif"),
        (("post", *SMALL, "-o"), "steps/frame-0002.png"),
        (("lesson", "all", "-o"), "lessons/why.html"),
        (("lesson", "why", "--frames"), "frame-0001.png"),
        (("animate", *SMALL, "--frames"), "frame-0001.png"),
    ],
)
def test_user_file_is_not_overwritten(cli, command, name):
    user_file = Path("blog", name)
    user_file.parent.mkdir(parents=True)
    user_file.write_text("mine")
    before = read_tree(".")
    assert "--force" in cli(*command, "blog", status=2).stderr
    assert read_tree(".") == before


@pytest.mark.parametrize("directory", ["frames", "missing/../frames"])
def test_directory_without_a_manifest_requires_force_once(cli, directory):
    frame = Path("frames/frame-0001.png")
    frame.parent.mkdir()
    metadata = PngInfo()
    metadata.add_text("Software", "ransac-viz still")  # as version 0.1 wrote its frames
    Image.new("RGB", (4, 4)).save(frame, pnginfo=metadata)
    before = read_tree(".")
    command = ("animate", *SMALL, "--no-motion", "--key-frames", "--frames", directory)

    assert "--force" in cli(*command, status=2).stderr
    assert read_tree(".") == before
    cli(*command, "--force")
    with Image.open(frame) as image:
        assert image.size == (480, 300)
    cli(*command)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_released_checksums_are_still_recognized(tmp_path, newline):
    """The bytes are those that version 0.2 wrote. Git may have converted their line endings."""
    index = b"old\n\n<!-- ransac-viz seal 9f3909854328 2e88422120e1 413e4b03da5d -->\n"
    (tmp_path / "index.md").write_bytes(index.replace(b"\n", newline))
    (tmp_path / "a.gif").write_bytes(b"old")
    (tmp_path / "stale.csv").write_bytes(b"1,2")
    files = {"index.md": lambda: b"new", "a.gif": lambda: b"new"}
    OutputDirectory(tmp_path, files, "index.md", ["stale.csv"]).write(NO_INPUTS)
    assert {path.name: path.read_bytes()[:3] for path in tmp_path.iterdir()} == dict.fromkeys(
        files, b"new"
    )


@pytest.mark.parametrize("command", ["lesson all -o handout.pdf", "post -o my.md"])
def test_directory_path_with_a_file_extension_is_rejected(cli, command):
    assert "a directory" in cli(*command.split(), status=2).stderr
    assert read_tree(".") == {}
