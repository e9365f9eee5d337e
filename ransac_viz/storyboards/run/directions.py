"""Directions in a cloud: the normals of a sample, and the orientation constraint."""

from dataclasses import replace
from typing import Any

import numpy as np

from ransac_viz.core.capabilities import Tube
from ransac_viz.core.model import DegenerateError, RejectedModelError
from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.scene.cloud_layers import Arrows
from ransac_viz.scene.cloud_world import build_world
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Label, Layer, Phase
from ransac_viz.scene.messages import MessageFactory
from ransac_viz.scene.numbers import format_distinct, format_number

MAX_NORMAL_ARROWS = 8
CONSTRAINT_LENGTH = 0.3  # of its arrows, as a fraction of the plot


def adapt_messages(run: Run, context: PlotContext, message: MessageFactory) -> MessageFactory:
    """Add the scopes and fields for the model, its normals and its constraint."""
    model_spec = run.problem.model_spec
    scopes = ["on_line"] if model_spec.name == "line3d" else []
    if _shows_normals(run.problem):
        scopes.append("normals")
    if constraint := model_spec.constraint:
        if model_spec.name != "plane":
            scopes.append("aligned")
        else:
            up = build_world(context).from_direction(np.array(constraint.direction))[2]
            scopes.append("level" if np.isclose(abs(up), 1) else "facing")
        scopes.append("constrained")
        message = message.with_fields(max_angle=format_number(constraint.max_angle))
    return replace(message, scopes=(*scopes, *message.scopes))


def _shows_normals(problem: Problem) -> bool:
    return bool(problem.model_spec.normals and problem.sample_size <= MAX_NORMAL_ARROWS)


def find_rejected_model(trial: Trial) -> Any:
    """Return the model for which `trial` was skipped, or None. A trial does not store it."""
    try:
        trial.problem.fit(trial.sample)
    except RejectedModelError as error:
        return error.model
    except DegenerateError:
        pass
    return None


def draw_normals(trial: Trial, label: Label | None) -> list[Layer]:
    normal_field, points = trial.problem.model_spec.normals, trial.sample
    if not (normal_field and _shows_normals(trial.problem)):
        return []
    normals, model = normal_field.get_normals(points), trial.model or find_rejected_model(trial)
    # A normal has no sign. Point it outward, or else toward the origin, where a sensor would be.
    outward = points - model.point if isinstance(model, Tube) else -points[:1]
    normals *= np.copysign(1, (outward * normals).sum(axis=1, keepdims=True))
    return [Arrows(points, normals, "trial", label=label, phase=Phase.FIT)]


def draw_constraint(run: Run, context: PlotContext, message: MessageFactory) -> list[Layer]:
    """Return the requested direction, from the middle of the scene."""
    if not (constraint := run.problem.model_spec.constraint):
        return []
    origin, direction = np.median(context.points, axis=0), np.array(constraint.direction)
    label = Label(message("label.vertical"), position=0) if "level" in message.scopes else None
    return [Arrows(origin[None], direction[None], "ink", length=CONSTRAINT_LENGTH, label=label)]


def draw_tilt(trial: Trial, model: Any, message: MessageFactory) -> list[Layer]:
    """Return the requested direction and that of `model`, labeled with the angle between them."""
    if not (constraint := trial.problem.model_spec.constraint):
        return []
    requested, actual = np.array(constraint.direction), np.array(model.direction)
    angle = constraint.measure_angle(model.direction)
    text = f"{angle:.0f}"
    if abs(angle - constraint.max_angle) < 1:  # rounding must not move it across the limit
        text = format_distinct(angle, constraint.max_angle)[0]
    label = Label(message("label.angle", angle=text), "trial")
    origin = (np.array(model.point) if isinstance(model, Tube) else trial.sample.mean(axis=0))[None]
    arrows = Arrows(origin, requested[None], "ink", length=CONSTRAINT_LENGTH, phase=Phase.COUNT)
    actual *= np.copysign(1, actual @ requested)
    tilted = replace(arrows, directions=actual[None], role="trial")
    return [arrows, tilted, replace(tilted, key="angle", label=label)]
