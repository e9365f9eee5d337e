"""The Scene of a PageState: a run, a learner's attempts, or only the points."""

from dataclasses import replace
from typing import Final

from ransac_viz.core.capabilities import SupportsPredict
from ransac_viz.core.diagnostics import Diagnostics
from ransac_viz.core.run import Run
from ransac_viz.models import get_builtin_models
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Panel, Scene, Step
from ransac_viz.scene.code import CodeLine, Program, Statement
from ransac_viz.scene.contexts import PlotContext, build_empty_context, build_plot_context
from ransac_viz.scene.messages import Message
from ransac_viz.scene.score_bars import BarStrip
from ransac_viz.storyboards.challenge import build_challenge_scene
from ransac_viz.storyboards.run import build_run_scene
from ransac_viz.storyboards.run.builder import SceneBuilder
from ransac_viz.storyboards.run.sequential import build_sequential_clips
from ransac_viz.web.playground.state import MAX_POINTS, PageState, get_model_name

# They reserve the width of a run's side panel, so that the axes do not move.
EMPTY_SIDE_PANELS = {
    "chart": Panel(BarStrip(trial_count=1, max_score=1)),
    "code": Panel(Program((CodeLine(Statement.START, "..."),))),
}


def build_state_scene(run: Run, state: PageState, options: RenderOptions) -> Scene:
    context = _apply_ranges(build_plot_context(run, MAX_POINTS), state)
    if state.picks is None:
        return build_run_scene(run, options, context)
    return build_challenge_scene(run, state.picks, context, has_bars=options.panel != "none")


def build_preview_scene(run: Run, state: PageState, options: RenderOptions) -> Scene:
    """Return a scene that ends as the run's does, but skips its trials and its diagnostics.

    Those two take most of the time of an edit. The caption omits what only diagnostics establish.
    """
    run = replace(run, problem=replace(run.problem, diagnose=lambda run, **_: Diagnostics()))
    builder = SceneBuilder(run, _apply_ranges(build_plot_context(run, MAX_POINTS), state), options)
    *_, result = build_sequential_clips(builder) if run.later_runs else builder.build_result()
    return Scene(
        result.caption, (_build_points_clip(builder.context, options, result.caption), result)
    )


def build_points_scene(state: PageState, options: RenderOptions, caption: Message) -> Scene:
    """Return a scene for points that have no run, with the axes that the first run will have."""
    model_class = get_builtin_models().get(get_model_name(state.settings))
    view: Final = "graph" if isinstance(model_class, SupportsPredict) else "plane"
    context = _apply_ranges(build_empty_context(state.data, view), state)
    return Scene(caption, (_build_points_clip(context, options, caption),))


def _build_points_clip(context: PlotContext, options: RenderOptions, caption: Message) -> Clip:
    return Clip("data", caption, (Step((Panel(context),), EMPTY_SIDE_PANELS.get(options.panel)),))


def _apply_ranges(context: PlotContext, state: PageState) -> PlotContext:
    return replace(context, ranges=state.ranges or context.ranges, has_axes=True)
