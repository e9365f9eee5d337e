"""The storyboard of a stability analysis: every seed's result, on the data."""

from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Scene
from ransac_viz.solving.stability.analysis import StabilityAnalysis
from ransac_viz.storyboards.stability.builder import StabilityBuilder


def build_stability_scene(
    analysis: StabilityAnalysis, options: RenderOptions, max_points: int | None = None
) -> Scene:
    builder = StabilityBuilder(analysis, options, max_points)
    sweep, verdict = list(builder.build_sweep()), list(builder.build_verdict())
    # A verdict on the threshold follows its definition, and is the reason to vary it.
    index = 1 if analysis.verdict.startswith("threshold") and analysis.remedy else len(sweep)
    sweep[index:index] = verdict
    clips = (*builder.build_opening(), *sweep, *builder.build_remedy())
    return Scene(builder.message("stability.question"), clips)
