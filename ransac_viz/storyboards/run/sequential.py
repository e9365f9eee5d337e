"""The clips of sequential RANSAC: remove the inliers of one instance, and search the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ransac_viz.core.run import Run
from ransac_viz.scene.clips import Clip, Panel, Priority, Step
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.model_layers import INSTANCE_ROLES, Band, Instance, get_count_fields
from ransac_viz.storyboards.run.builder import RESULT_MS, SceneBuilder
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

SEARCH_MS = 4000  # added to the default length for each later search
FOUND_MS, NUMBERED_MS = 2000, 1500
MAX_EQUATIONS = 3  # more would cover the plot


def build_sequential_clips(first: SceneBuilder) -> Iterator[Clip]:
    instances = tuple(_draw_instances(first))
    # A warp does not show which face it aligns, so photos show the matches of each instance.
    is_numbered = first.context.view == "photo" and not first.options.every_trial
    if is_numbered:
        step = _build_instance_step(first, instances[:1], FOUND_MS)
        caption = first.message("sequel.first", inliers=first.run.n_inliers)
        yield first.create_clip(
            "search", caption, step, priority=Priority.HIGH, short="short.aside"
        )
    for index, run in enumerate(first.run.later_runs, 1):
        builder = _create_later_builder(first, index)
        if not is_numbered:
            yield from _build_later_trials(builder, first.run, index)
        if is_numbered and run.outcome == "found":
            step = _build_instance_step(builder, instances[: index + 1], NUMBERED_MS)
        else:
            step = _build_outcome_step(builder)
        yield _create_outcome_clip(builder, step, index)
    yield first.create_result_clip(_build_instance_step(first, instances, RESULT_MS))


def _build_instance_step(builder: SceneBuilder, instances: tuple[Layer, ...], min_ms: int) -> Step:
    step = builder.build_step(LoopState(Operation.RESULT), min_ms=min_ms)
    return replace(step, panels=(Panel(builder.context, instances),))


def _create_later_builder(first: SceneBuilder, index: int) -> SceneBuilder:
    """Return the builder of search `index`, with the points of earlier searches faded."""
    searches, context = (first.run, *first.run.later_runs), first.context
    labels = first.run.labels[context.indices]
    is_removed = ~np.isin(context.indices, searches[index].point_indices)
    removed = tuple(
        Instance(search.result, is_removed & ((labels == i) | (labels < 0)), "faint")
        for i, search in enumerate(searches[:index])
        if search.result
    )
    return type(first)(searches[index], context, first.options, removed)


def _build_later_trials(builder: SceneBuilder, first_run: Run, index: int) -> Iterator[Clip]:
    """The viewer has seen a search, so the trials are omitted unless `every_trial` is set."""
    run, message = builder.run, builder.message
    if index == 1 or builder.options.every_trial:
        previous_run = (first_run, *first_run.later_runs)[index - 1]
        key = "sequel.aside_tails" if run.n_tails else "sequel.aside"
        caption = message(key, inliers=previous_run.n_inliers, tails=run.n_tails)
        step = builder.build_step(LoopState(Operation.START))
        short = message("short.aside")
        yield builder.create_clip("search", caption, step, priority=Priority.HIGH, short=short)
    if builder.options.every_trial:
        yield from builder.build_fast_trials(run.trials, "trial.fast")


def _build_outcome_step(builder: SceneBuilder) -> Step:
    layers: list[Layer] = []
    is_found = builder.run.outcome == "found"
    if result := builder.run.result:
        label = builder.label_score("label.count", result, "best" if is_found else "muted")
        curve = builder.draw_curve(result, "best" if is_found else "outlier")
        layers = [replace(curve, extent=result if is_found else None), Band(result, label=label)]
    # Without bars, which have each search's own scale, and so would make a poor count look high.
    return builder.build_step(LoopState(Operation.RESULT), *layers, min_ms=FOUND_MS)


def _create_outcome_clip(builder: SceneBuilder, step: Step, index: int) -> Clip:
    run, is_found = builder.run, builder.run.outcome == "found"
    fields = get_count_fields(run.result) if run.result else {}
    message = builder.message.with_fields(number=index + 1, **fields)
    return Clip(
        "search",
        message("sequel.found" if is_found else f"sequel.{run.rejection_reason}"),
        (step,),
        priority=Priority.HIGH if is_found else Priority.LOW,
        short_caption=message("short.found") if is_found else None,
        is_key=True,
        notes=(message("post_step.search" if is_found else "post_step.search_failed"),),
    )


def _draw_instances(builder: SceneBuilder) -> Iterator[Layer]:
    run = builder.run
    labels = run.labels[builder.context.indices]
    for index, (instance, role) in enumerate(zip(run.instances, INSTANCE_ROLES, strict=False)):
        assert instance.result
        percent = f"{instance.n_inliers / len(run.data.points):.0%}"
        name = builder.message(
            "sequel.row", number=index + 1, inliers=instance.n_inliers, percent=percent
        )
        if len(run.instances) <= MAX_EQUATIONS:
            name = builder.describe_model(name, instance.model)
        yield Instance(
            instance.result, labels == index, role, marks_outliers=True, label=Label(name, role)
        )
