"""The pictures of a FrameSequence, and the steps that templates/player.js takes through them."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.scene.clips import Keyframe, Step
from ransac_viz.scene.interpolation import Frame
from ransac_viz.scene.localization import strip_markup
from ransac_viz.scene.messages import Message

ANSWER_MS = 3000  # for an audience to compare the count with its guesses


class Playlist:
    """`pictures` has the frames, then the question of every quiz, and then every answer."""

    def __init__(self, sequence: FrameSequence) -> None:
        self._sequence = sequence
        questions: list[Keyframe] = []
        answers: list[Keyframe] = []
        for keyframe in sequence.keyframes:
            if quiz := keyframe.step.quiz:
                questions.append(self._replace_step(keyframe, quiz.step, quiz.question))
                answers.append(self._replace_step(keyframe, keyframe.step, quiz.answer))
        self._quiz_count = len(questions)
        self.pictures: list[Frame | Keyframe] = [*sequence.frames, *questions, *answers]

    def serialize_steps(self) -> list[dict[str, Any]]:
        """Return a step for each keyframe. Its transition is the pictures just before its own."""
        sequence, steps, transition_ms = self._sequence, [], []
        question_index = len(sequence.frames)
        for index, frame in enumerate(sequence.frames):
            if frame.progress is not None:
                transition_ms.append(frame.duration_ms)
                continue
            step = self._serialize_picture(index) | {
                "duration_ms": sequence.durations[frame.keyframe_index],
                "transition_ms": transition_ms,
                "is_new_best": frame.keyframe.step.is_new_best,
            }
            if frame.keyframe.step.quiz:
                answer = self._serialize_picture(question_index + self._quiz_count)
                step["question"] = self._serialize_picture(question_index)
                step["answer"] = answer | {"duration_ms": ANSWER_MS}
                question_index += 1
            steps.append(step)
            transition_ms = []
        return steps

    def serialize_sliders(self) -> list[dict[str, Any]]:
        """Return the slider of each clip that has one. Each stop names the step that it shows."""
        format_plain, sliders = self._sequence.formatter.format_plain, []
        keyframes = self._sequence.keyframes
        for clip, indices in groupby(range(len(keyframes)), lambda index: keyframes[index].clip):
            if slider := clip.slider:
                positions = {clip.steps.index(keyframes[index].step): index for index in indices}
                stops = [
                    {"step": index, "label": format_plain(slider.values[position])}
                    for position, index in positions.items()
                ]
                initial_index = sum(position < slider.initial_index for position in positions)
                sliders.append(
                    {
                        "name": format_plain(slider.name),
                        "stops": stops,
                        "initial_index": initial_index,
                    }
                )
        return sliders

    def _replace_step(self, keyframe: Keyframe, step: Step, message: Message) -> Keyframe:
        text = self._sequence.formatter(message)
        return replace(keyframe, step=step, caption=keyframe.caption and text, description=text)

    def _serialize_picture(self, index: int) -> dict[str, Any]:
        """The picture has the caption and the labels. These copies are for screen readers."""
        picture = self.pictures[index]
        keyframe = picture.keyframe if isinstance(picture, Frame) else picture
        labels = (
            label.message
            for panel in keyframe.step.panels
            for label in (panel.title, *(layer.label for layer in panel.layers))
            if label
        )
        text = "; ".join(map(self._sequence.formatter.format_plain, labels)).replace("\n", ", ")
        return {"picture": index, "caption": strip_markup(keyframe.description), "labels": text}
