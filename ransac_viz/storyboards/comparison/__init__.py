"""The storyboard of a comparison: several runs or methods side by side."""

from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Scene
from ransac_viz.scene.messages import Message
from ransac_viz.statistics.comparison import Comparison
from ransac_viz.storyboards.comparison.builder import ComparisonBuilder


def build_comparison_scene(
    comparison: Comparison, options: RenderOptions, max_points: int | None = None
) -> Scene:
    builder = ComparisonBuilder(comparison, options, max_points)
    story = builder.build_methods() if comparison.has_other_methods else builder.build_runs()
    clips = builder.build_opening(), *story, builder.build_difference()
    return Scene(Message("heading.opening"), clips)
