"""Numbered stills."""

from collections.abc import Callable, Sequence
from functools import partial

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.input_files import PathLike, expand_path
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Keyframe

FRAME_PATTERN = "frame-[0-9][0-9][0-9][0-9].*"


def build_frames_directory(
    path: PathLike, sequence: FrameSequence, options: RenderOptions
) -> OutputDirectory:
    keyframes = [each for each in sequence.keyframes if each.is_key or not options.key_frames]
    files = build_still_encoders(sequence, keyframes, options.frames_format)
    return OutputDirectory(
        expand_path(path), files, stale_patterns=[FRAME_PATTERN], force=options.force
    )


def build_still_encoders(
    sequence: FrameSequence, keyframes: Sequence[Keyframe], format: str
) -> dict[str, Callable[[], bytes]]:
    from ransac_viz.export.stills import encode_still  # a GIF needs none of its imports

    return {
        f"frame-{number:04}.{format}": partial(encode_still, sequence, keyframe, format)
        for number, keyframe in enumerate(keyframes, 1)
    }
