"""Meets a limit on the file size by reducing the least important things first."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.export.formats import STILL_FORMATS, encode_sequence
from ransac_viz.options.render import DEFAULT_SIZE, MIN_SCALE
from ransac_viz.scene.clips import Scene
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.interpolation import MAX_FRAMES

GIF_BYTES = 2_000_000  # fits every blog host that we know of
SHORT_GIF_BYTES, SHORT_SECONDS = 500_000, 8  # at the default size; for social media
GIF_SHADE_COUNT, FULL_SHADE_COUNT = 6, 14
# The shades of an edge, the fast trials and the points drawn, at each level without motion.
LEVELS = ((GIF_SHADE_COUNT, 50, None), (4, 20, None), (3, 8, None), (3, 3, 1000), (2, 0, 600))
SIZE_STEP_COUNT = 5

type SceneFactory = Callable[[int | None], Scene]  # takes a limit on the points drawn


@dataclass(frozen=True)
class Encoded:
    content: bytes
    sequence: FrameSequence
    reductions: tuple[str, ...]


def encode_within_limit(full: FrameSequence, build_scene: SceneFactory, format: str) -> Encoded:
    """Return the first version within `max_size`, or within a GIF's default limit if it can."""
    options = full.options
    limit = options.max_bytes
    if limit is None and format == "gif" and not options.every_trial:
        limit = _compute_default_limit(full)
    full_shades = GIF_SHADE_COUNT if format in ("gif", "html", "pptx") else FULL_SHADE_COUNT
    attempts: dict[object, Encoded] = {}
    for sequence, shades in _generate_versions(full, full_shades, build_scene):
        shades = full_shades if format in STILL_FORMATS else shades
        key = len(sequence.frames), _count_points(sequence), shades, sequence.options.pixels
        if key not in attempts:
            reductions = _list_reductions(full, sequence, shades < full_shades)
            attempts[key] = Encoded(encode_sequence(sequence, format, shades), sequence, reductions)
            if limit is None or len(attempts[key].content) <= limit:
                return attempts[key]
    smallest = min(attempts.values(), key=lambda attempt: len(attempt.content))
    if options.max_bytes is None:
        return smallest
    size = f"{math.ceil(len(smallest.content) / 1000)}kB"
    raise InputError(
        f"This {format.upper()} cannot be made smaller than {size} and stay readable. "
        f"Use {format_option('max_size', size)} or more."
    )


def _compute_default_limit(sequence: FrameSequence) -> int:
    options = sequence.options
    if options.duration is None:
        return GIF_BYTES
    duration_factor = max(1, options.duration / SHORT_SECONDS)
    area_factor = max(1, math.prod(options.pixels) / math.prod(DEFAULT_SIZE))
    return min(GIF_BYTES, round(SHORT_GIF_BYTES * duration_factor * area_factor))


def _generate_versions(
    full: FrameSequence, full_shades: int, build_scene: SceneFactory
) -> Iterator[tuple[FrameSequence, int]]:
    """Yield versions of decreasing file size, each with its shade count."""
    yield full, full_shades
    half_frames = min(MAX_FRAMES, (len(full.frames) + len(full.keyframes)) // 2)
    yield FrameSequence(full.scene, full.options, max_frames=half_frames), full_shades
    options = replace(full.options, no_motion=True)
    yield FrameSequence(full.scene, options), full_shades
    for shades, step_count, max_points in LEVELS:
        scene, budget = build_scene(max_points), replace(full.budget, max_optional_steps=step_count)
        yield FrameSequence(scene, options, budget), shades
    for step in range(1, SIZE_STEP_COUNT + 1) if options.max_bytes else ():
        factor = (MIN_SCALE / options.scale) ** (step / SIZE_STEP_COUNT)
        width, height = (math.ceil(side * factor) for side in options.pixels)
        yield FrameSequence(scene, replace(options, size=(width, height)), budget), shades


def _count_points(sequence: FrameSequence) -> int:
    contexts = (panel.context for keyframe in sequence.keyframes for panel in keyframe.step.panels)
    return max((len(each.points) for each in contexts if isinstance(each, PlotContext)), default=0)


def _list_reductions(
    full: FrameSequence, reduced: FrameSequence, has_fewer_shades: bool
) -> tuple[str, ...]:
    full_moving, moving = (len(each.frames) - len(each.keyframes) for each in (full, reduced))
    step_count = len(full.keyframes) - len(reduced.keyframes)
    point_count = _count_points(full) - _count_points(reduced)
    reductions = {
        "some of the motion" if moving else "motion": moving < full_moving,
        "some smoothness at edges": has_fewer_shades,
        f"{step_count} of the fast frames": step_count > 0,
        f"{point_count:,} of the points drawn": point_count > 0,
        "size (now {}x{})".format(*reduced.options.pixels): reduced.options.pixels
        != full.options.pixels,
    }
    return tuple(text for text, applies in reductions.items() if applies)
