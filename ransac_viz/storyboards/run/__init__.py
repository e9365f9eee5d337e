"""The storyboard of a run."""

from ransac_viz.core.run import Run
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import DEFAULT_MS, Scene
from ransac_viz.scene.contexts import PlotContext, build_plot_context
from ransac_viz.scene.messages import Message
from ransac_viz.scene.view_options import apply_view_options
from ransac_viz.storyboards.run.builder import SceneBuilder
from ransac_viz.storyboards.run.sequential import SEARCH_MS, build_sequential_clips


def get_builder_class(context: PlotContext) -> type[SceneBuilder]:
    """A subclass is imported on first use."""
    match context.view:
        case "box" | "cloud":
            from ransac_viz.storyboards.run.cloud import CloudSceneBuilder

            return CloudSceneBuilder
        case "photo":
            from ransac_viz.storyboards.run.image_pair import ImagePairSceneBuilder

            return ImagePairSceneBuilder
    return SceneBuilder


def build_run_scene(run: Run, options: RenderOptions, context: PlotContext | None = None) -> Scene:
    context = apply_view_options(context or build_plot_context(run), options)
    builder = get_builder_class(context)(run, context, options)
    clips = (
        *builder.build_opening(),
        *builder.build_trials(),
        *builder.build_stop(),
        *builder.build_refit(),
        *(build_sequential_clips(builder) if run.later_runs else builder.build_result()),
    )
    return Scene(Message("heading.opening"), clips, DEFAULT_MS + SEARCH_MS * len(run.later_runs))
