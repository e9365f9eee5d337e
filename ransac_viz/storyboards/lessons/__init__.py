"""Lessons: one module for each question about RANSAC.

Each module has `build_experiment(seed)`, for its built-in data, and `build_scene(experiment)`.
Its messages are in the catalogs, under [lesson.MODULE].
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from ransac_viz.scene.messages import Message, MessageFactory

if TYPE_CHECKING:
    from ransac_viz.core.data import Dataset
    from ransac_viz.options.ransac import RansacOptions
    from ransac_viz.scene.clips import Scene


@dataclass(frozen=True)
class Lesson:
    accepts_data: bool = False


# In teaching order.
LESSONS = {
    "why": Lesson(),
    "consensus": Lesson(),
    "threshold": Lesson(accepts_data=True),
    "trials": Lesson(),
    "confidence": Lesson(accepts_data=True),
    "sample-size": Lesson(accepts_data=True),
    "scoring": Lesson(accepts_data=True),
    "loss": Lesson(),
    "refit": Lesson(accepts_data=True),
    "prosac": Lesson(),
    "limits": Lesson(),
}


def build_lesson_messages(name: str) -> MessageFactory:
    """Return a factory that looks a key up in [lesson.MODULE], in [lesson], and then at the top."""
    return MessageFactory(scopes=(f"lesson.{_get_module_name(name)}", "lesson"))


def get_question(name: str) -> Message:
    return build_lesson_messages(name)("question")


def build_lesson_scene(
    name: str, data: "Dataset | None", ransac_options: "RansacOptions"
) -> "Scene":
    """Without `data`, the lesson uses its built-in points, and only the seed of the options."""
    from ransac_viz.storyboards.lessons.experiment import build_data_experiment

    module = import_module(f"{__name__}.{_get_module_name(name)}")
    experiment = (
        module.build_experiment(ransac_options.seed)
        if data is None
        else build_data_experiment(data, ransac_options)
    )
    scene: Scene = module.build_scene(experiment)
    return scene


def _get_module_name(name: str) -> str:
    return name.replace("-", "_")
