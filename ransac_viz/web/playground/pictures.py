"""From a PageState to primitives, through the same pipeline as the command line."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ransac_viz.backends.browser import serialize_drawings
from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.common.errors import InputError
from ransac_viz.core.run import Run
from ransac_viz.export.command import build_command
from ransac_viz.export.playlist import Playlist
from ransac_viz.options.render import DEFAULT_SIZE, RenderOptions
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.interpolation import Frame
from ransac_viz.scene.messages import Message
from ransac_viz.solving.solve import solve
from ransac_viz.web.playground.scenes import (
    build_points_scene,
    build_preview_scene,
    build_state_scene,
)
from ransac_viz.web.playground.state import PageState


class StateRenderer:
    def __init__(self, state: PageState, options: RenderOptions, is_preview: bool = False) -> None:
        self._is_preview = False  # only a run has one
        self._run: Run | None = None
        self._command = self._run_error = ""
        try:
            self._run = solve(state.data, state.settings)
        except InputError as error:
            # The user still needs a plot, to edit the points that caused the error.
            is_empty = len(state.data.points) < 2
            self._run_error = "" if is_empty else str(error)
            caption = Message("playground.empty" if is_empty else "playground.invalid")
            scene = build_points_scene(state, options, caption)
        else:
            self._is_preview = is_preview and state.picks is None
            build_scene = build_preview_scene if self._is_preview else build_state_scene
            scene = build_scene(self._run, state, options)
            command = build_command(self._run, replace(options, size=DEFAULT_SIZE))
            if command and state.picks is None:
                self._command = command.lines["sh"]  # it has no user text, so any shell takes it
        self._sequence = FrameSequence(
            scene, replace(options, no_loop=True), has_constant_regions=True
        )
        self._playlist = Playlist(self._sequence)

    def serialize_step(self, index: int) -> dict[str, Any]:
        """Return the picture of a step, or else of the last, with the results of the run."""
        run, steps = self._run, self._playlist.serialize_steps()
        index = index if 0 <= index < len(steps) else len(steps) - 1
        context = self._sequence.keyframes[0].step.panels[0].context
        assert isinstance(context, PlotContext)
        return self.serialize_pictures([steps[index]["picture"]]) | {
            "is_preview": self._is_preview,
            "step": index,
            "steps": steps,
            "ranges": context.ranges,
            "threshold": run.residual_threshold if run else None,
            "sample_size": run.problem.sample_size if run else None,
            "command": self._command,
            "run_error": self._run_error,
        }

    def serialize_pictures(self, indices: Sequence[int]) -> dict[str, Any]:
        """Return those pictures of the playlist, and the box and the ranges of their plot."""
        pictures = self._playlist.pictures
        selected = [pictures[index % len(pictures)] for index in indices]
        drawings = [self._sequence.compose(picture) for picture in selected]
        # An edit applies to the plot, even while a chart replaces it.
        keyframe = selected[0].keyframe if isinstance(selected[0], Frame) else selected[0]
        is_plot = isinstance(keyframe.step.panels[0].context, PlotContext)
        plot = (drawings[0] if is_plot else self._sequence.compose(pictures[0])).panels[0]
        transform = plot.transform
        return {
            "picture_set": serialize_drawings(drawings, self._sequence.options),
            "picture_indices": indices,
            "plot": {"box": transform.box, "x": transform.x_range, "y": transform.y_range},
        }

    def serialize_all_steps(self) -> dict[str, Any]:
        """Return the last step, with the picture of every step and quiz, but of no transition."""
        reply = self.serialize_step(-1)
        phases = (s.get(key, s) for s in reply["steps"] for key in ("", "question", "answer"))
        return reply | self.serialize_pictures(sorted({phase["picture"] for phase in phases}))
