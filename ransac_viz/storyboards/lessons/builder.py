"""What all lessons share: an opening on the question, a closing still, and the course's notes."""

from dataclasses import replace

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.trial import Trial
from ransac_viz.core.units import get_residual_unit
from ransac_viz.scene.clips import Clip, Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.model_layers import Band, Curve, Sample, get_count_fields, get_hypothesis_key
from ransac_viz.scene.numbers import format_number
from ransac_viz.storyboards.lessons import build_lesson_messages
from ransac_viz.storyboards.lessons.experiment import Experiment

STEP_MS = 3000  # to read a caption, and then look at the picture
ANSWER_MS = 4500


class LessonBuilder:
    """Collects the clips of one lesson. Every message has `points`, `threshold` and `unit`."""

    def __init__(self, name: str, experiment: Experiment) -> None:
        self.experiment = experiment
        unit = get_residual_unit(experiment.data, experiment.problem.model_spec.space)
        self.message = build_lesson_messages(name).with_fields(
            points=len(experiment.data.points),
            threshold=format_number(experiment.problem.threshold),
            unit=unit and f" {unit}",
        )
        self._clips: list[Clip] = []

    def select_key(self, key: str) -> str:
        """Return `key`, or its variant for a user's data, whose true line is unknown."""
        return key if self.experiment.true_model else f"{key}_own"

    def add_clip(
        self,
        key: str,
        *steps: Step,
        name: str = "",
        priority: Priority = Priority.MEDIUM,
        is_key: bool = True,
        **fields: object,
    ) -> None:
        """Append a clip with the caption `key`. By default its name is `key` too, in kebab case."""
        name = name or key.removesuffix("_own").replace("_", "-")
        caption = self.message(key, **fields)
        self._clips.append(Clip(name, caption, steps, priority=priority, is_key=is_key))

    def build_scene(self) -> Scene:
        """The first clip is named "question" and the last "answer". No duration omits either."""
        first, *middle, last = self._clips
        answer = replace(last.steps[-1], min_ms=max(ANSWER_MS, last.steps[-1].min_ms))
        first = replace(
            first, name="question", priority=Priority.REQUIRED, notes=(self.message("about"),)
        )
        notes = self.message("discuss"), self.message("hint")
        steps = *last.steps[:-1], answer
        last = replace(last, name="answer", priority=Priority.REQUIRED, steps=steps, notes=notes)
        return Scene(self.message("question"), (first, *middle, last))

    def build_step(
        self,
        *layers: Layer,
        side: Panel | None = None,
        min_ms: int = STEP_MS,
        motion: Motion = Motion.EASED,
    ) -> Step:
        """Return `layers` on the plot of the experiment's points."""
        return Step((Panel(self.experiment.context, layers),), side, min_ms=min_ms, motion=motion)

    def create_label(
        self, key: str, role: str = "ink", is_filled: bool = False, **fields: object
    ) -> Label:
        return Label(self.message(key, **fields), role, is_filled)

    def label_votes(self, consensus: Consensus, role: str) -> Label:
        """On a Band, this count follows the highlighted points in every frame."""
        return Label(self.message("label.count", **get_count_fields(consensus)), role, True)

    def draw_reference(self) -> Band:
        """Return the band of the reference line. Its label tells it from the band of a trial."""
        key = "truth" if self.experiment.true_model else "stand_in"
        return Band(self.experiment.reference, label=self.create_label(key, "inlier", True))

    def draw_trial(self, trial: Trial, role: str = "trial") -> tuple[Layer, ...]:
        """Return the sample of `trial` and, if it has a line, that line with its band and votes."""
        sample, consensus = Sample(trial.sample, role), trial.sample_consensus
        if consensus is None:
            return (sample,)
        curve = Curve(consensus.model, role, sample=trial.sample, key=get_hypothesis_key(consensus))
        return sample, curve, Band(consensus, label=self.label_votes(consensus, role))
