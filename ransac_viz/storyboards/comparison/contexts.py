"""The axes that the panels of a comparison share."""

from dataclasses import replace

from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.contexts import PlotContext, build_plot_context
from ransac_viz.scene.view_options import apply_view_options
from ransac_viz.statistics.comparison import Comparison
from ransac_viz.storyboards.run import get_builder_class
from ransac_viz.storyboards.run.builder import SceneBuilder

# Each view can also draw the models of the earlier ones that have as many columns.
VIEW_ORDER = ("graph", "plane", "box", "cloud", "predicted")
MAX_MATCHES = 14  # more would hide a small photo


def build_run_builders(
    comparison: Comparison, options: RenderOptions, max_points: int | None
) -> list[SceneBuilder]:
    """Return a builder for each panel. Their contexts differ only where their data does."""
    runs, options = [fit.run for fit in comparison.fits], replace(options, panel="none")
    contexts = [
        build_plot_context(run, MAX_MATCHES if run.data.space.name == "photo" else max_points)
        for run in runs
    ]
    if any(fit.method == "estimator" for fit in comparison.fits):  # it need not be a plane
        contexts = [replace(c, view="predicted") if c.view == "box" else c for c in contexts]
    if comparison.has_same_data or len({(c.view, c.data.columns) for c in contexts}) == 1:
        contexts = _share_axes(contexts)
    builders = [
        get_builder_class(context)(run, apply_view_options(context, options), options)
        for run, context in zip(runs, contexts, strict=True)
    ]
    if comparison.has_same_data:  # the same points and camera, which a run selects by its result
        shared = max(builders, key=lambda builder: builder.run.outcome == "found").context
        for builder in builders:
            builder.context = replace(shared, threshold=builder.context.threshold, has_notes=False)
    return builders


def _share_axes(contexts: list[PlotContext]) -> list[PlotContext]:
    views = {context.view for context in contexts}
    view = next((name for name in reversed(VIEW_ORDER) if name in views), contexts[0].view)
    ranges = tuple(
        (min(low for low, _ in column), max(high for _, high in column))
        for column in zip(*(context.ranges for context in contexts), strict=True)
    )
    return [replace(context, view=view, ranges=ranges) for context in contexts]
