"""A scheduled Scene, ready to draw. Every file format is made from one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ransac_viz.common import progress
from ransac_viz.layout.composer import Composer, Drawing
from ransac_viz.layout.primitives import Pixels
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Keyframe, Scene
from ransac_viz.scene.interpolation import (
    MAX_FRAMES,
    Frame,
    arrange_loop,
    build_frames,
    round_durations,
)
from ransac_viz.scene.scheduler import Budget, schedule_scene
from ransac_viz.scene.style_captions import build_formatter

if TYPE_CHECKING:
    from ransac_viz.backends.agg import AggBackend


class FrameSequence:
    def __init__(
        self,
        scene: Scene,
        options: RenderOptions,
        budget: Budget | None = None,
        max_frames: int = MAX_FRAMES,
        has_constant_regions: bool = False,
    ) -> None:
        """By default, `budget` follows `options`."""
        self.scene, self.options, self.formatter = scene, options, build_formatter(options)
        self.budget = budget or Budget.from_options(options)
        self.keyframes: Sequence[Keyframe] = schedule_scene(scene, self.formatter, self.budget)
        if options.no_captions:
            self.keyframes = [replace(keyframe, caption="") for keyframe in self.keyframes]
        self.durations = round_durations(self.keyframes, options.speed)  # one for each keyframe
        self.composer = Composer(self.keyframes, options, self.formatter, has_constant_regions)
        self._max_frames = 0 if options.no_motion else max_frames

    @cached_property
    def frames(self) -> list[Frame]:
        """For each keyframe, the frames of its transition and then its frame at rest."""
        return build_frames(self.keyframes, self.durations, self._max_frames)

    @cached_property
    def file_frames(self) -> list[Frame]:
        """`frames` in the order of an animated image or a video."""
        is_rotated = self.budget.is_loop and not self.options.no_loop
        return arrange_loop(self.frames) if is_rotated else self.frames

    @property
    def frame_durations(self) -> list[int]:
        return [frame.duration_ms for frame in self.file_frames]

    @cached_property
    def backend(self) -> "AggBackend":
        from ransac_viz.backends.agg import AggBackend  # a browser has no matplotlib

        return AggBackend(self.options)

    def compose(self, frame: Frame | Keyframe) -> Drawing:
        return self.composer.compose(frame if isinstance(frame, Frame) else Frame(0, 0, frame))

    def render(self, frame: Frame | Keyframe) -> Pixels:
        """Return RGBA pixels, which the next call overwrites."""
        return self.backend.render(self.compose(frame))

    def render_frames(self) -> Iterator[Pixels]:
        for count, frame in enumerate(self.file_frames, 1):
            yield self.render(frame)
            progress.report("Frames", count, len(self.file_frames))
