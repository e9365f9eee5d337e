"""The storyboard of a check: a program's own trials up to its first fault, and then the fix."""

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Scene
from ransac_viz.scene.messages import Message
from ransac_viz.storyboards.validation.exhibits import EXHIBIT_BUILDERS
from ransac_viz.storyboards.validation.replay import ReplayBuilder
from ransac_viz.validation.validate import ValidationResult


def build_validation_scene(
    result: ValidationResult, options: RenderOptions, max_points: int | None = None
) -> Scene:
    if options.panel == "code":
        raise InputError(
            f"A log does not hold your code, so {format_option('panel', 'code')} has none to show."
        )
    builder_class = EXHIBIT_BUILDERS[result.faults[0].step] if result.faults else ReplayBuilder
    builder = builder_class(result, options, max_points)
    return Scene(Message("check.heading"), tuple(builder.build_clips()))
