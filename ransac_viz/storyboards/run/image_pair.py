"""The clips of a search among the matches of two photos."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.capabilities import SupportsEpipolarLines, SupportsTransform
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import Model
from ransac_viz.core.prosac import ProsacSampler
from ransac_viz.core.run import Run
from ransac_viz.core.stopping import compute_clean_probability, compute_required_trials
from ransac_viz.core.trial import Trial
from ransac_viz.models.fundamental import Fundamental
from ransac_viz.models.transforms import Homography, Transform
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Motion, Priority, Step
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase, Points
from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    RejectedCurves,
    Ruler,
    Sample,
    get_count_fields,
)
from ransac_viz.scene.scheduler import select_evenly
from ransac_viz.storyboards.run import epipolar, verdict
from ransac_viz.storyboards.run.builder import RESULT_MS, SceneBuilder
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

# Each fast trial redraws a photo, which costs bytes, and must not flash over 3 times a second.
MAX_FAST_TRIALS, FAST_TRIAL_MS = 4, 450
# Motion over photos is costly, so only trials have it. A refit moves A by just a pixel or two.
STILL_OPERATIONS = (
    *(Operation.LOCAL_REFIT, Operation.STOP, Operation.RESULT),
    *(Operation.WIDEN, Operation.REFIT, Operation.RECOUNT),
)
MIN_WRONG_THRESHOLDS = 5  # a match that is nearer to the result may be right, and only imprecise
MAX_EPIPOLAR_MATCHES = 20  # their segments are nearly parallel, and more would merge
MAX_INSTANCE_MATCHES = 16  # the first of several instances covers only a part of the photos
MAX_RING_MATCHES = 22  # on blank frames, where each has a ring in both
TOP_MATCH_COUNT = 10
MIN_EXAMPLE_LABEL_MS = 1000


class ImagePairSceneBuilder(SceneBuilder):
    def __init__(
        self,
        run: Run,
        context: PlotContext,
        options: RenderOptions,
        base_layers: tuple[Layer, ...] = (),
    ) -> None:
        if run.source_indices is None:  # a later search draws the matches of the first
            context = _adapt_context(run, context)
        super().__init__(run, context, options, base_layers)
        scopes = self.message.scopes  # "photo.scored" overrides both "scored" and "photo"
        prefixes = *run.problem.model_spec.space.message_scopes, "photo"
        combined = (f"{prefix}.{scope}" for prefix in prefixes for scope in scopes)
        self.message = replace(self.message, scopes=(*combined, *scopes))

    def build_step(self, state: LoopState, *layers: Layer, min_ms: int = 1200) -> Step:
        layers = self.omit_best_curve(state, layers)
        # A match that is singled out is shown among the segments of the others.
        if self._has_epipolar_lines and not any(isinstance(layer, Points) for layer in layers):
            layers = self._add_example(state, layers, is_brief=min_ms < MIN_EXAMPLE_LABEL_MS)
        step = super().build_step(state, *layers, *self._label_sample(state), min_ms=min_ms)
        return replace(step, motion=Motion.CUT) if state.operation in STILL_OPERATIONS else step

    def draw_history(self, trial_count: int, best: Consensus | None) -> list[Layer]:
        """Faint outlines would be lost among the match lines."""
        layers = super().draw_history(trial_count, best)
        return [layer for layer in layers if not isinstance(layer, RejectedCurves)]

    def build_opening(self) -> Iterator[Clip]:
        run, message, state = self.run, self.message, LoopState(Operation.START)
        example = Points(self._select_first_match(), "ink", label=Label(message("label.matches")))
        step = self.build_step(state, example, min_ms=2000)
        question = message("opening.several" if run.later_runs else "opening.question")
        yield self.create_clip("data", question, step, short=message("short.data"))
        if self._has_epipolar_lines:
            ray_step, line_step = epipolar.build_diagram_steps(message)
            for key, step in (("diagram.ray", ray_step), ("diagram.line", line_step)):
                yield self.create_clip("data", message(key), step, priority=Priority.HIGH)
        # A misalignment is visible only on photos, and only if one warp could align them.
        baseline = None if _is_blank(run) or run.later_runs else run.least_squares
        if baseline and isinstance(baseline.model, SupportsTransform):
            is_dragged = verdict.classify_least_squares(run) == "dragged"
            yield self.create_clip(
                "least-squares",
                message("opening.dragged" if is_dragged else "opening.unknown"),
                self.build_step(state, self.draw_least_squares(), min_ms=1750),
                priority=Priority.DETAIL,
                short=message("short.least_squares"),
                topic="problem",
            )
        if isinstance(sampler := run.problem.sampler, ProsacSampler):
            top = run.data.points[sampler.ranking[:TOP_MATCH_COUNT]]
            label = Label(message("pool.first", count=len(top)))
            step = self.build_step(state, Points(top, "ink", label=label), min_ms=1750)
            yield self.create_clip("data", message("pool.rank"), step, priority=Priority.MEDIUM)

    def build_first_trial(self, trial: Trial) -> Iterator[Clip]:
        yield from super().build_first_trial(trial)
        if len(wrong := self._find_wrong_matches(trial)):
            message = self.message.with_fields(count=len(wrong))
            label = Label(message("label.wrong"), "error", is_filled=True)
            layer = Points(wrong, "error", label=label, phase=Phase.SAMPLE)
            step = self.build_trial_step(trial, Operation.COUNT, layer, min_ms=1750)
            step = replace(step, motion=Motion.CUT, quiz=None)
            yield self.create_clip("count", message("trial.wrong"), step, priority=Priority.LOW)

    def build_comparison(self, trial: Trial) -> Iterator[Clip]:
        """The second trial opens the fast ones, unless it is the key trial."""
        if trial is self.select_key_trial():
            for clip in self.build_key_trial(trial):
                yield replace(clip, name="compare") if clip.name == "search" else clip
            return
        step = replace(self.build_fast_step(trial, FAST_TRIAL_MS), is_optional=False, min_ms=900)
        caption, short = self.message("trial.fast"), self.message("short.glimpse")
        yield self.create_clip("compare", caption, step, short=short, topic="compare")

    def build_fast_trials(self, trials: Sequence[Trial], key: str) -> Iterator[Clip]:
        """Most samples with a wrong match are skipped, and so have no warp to show."""
        if not self.options.every_trial:
            trials = list(filter(self._has_clear_picture, trials)) or trials[-1:]
            trials = select_evenly(trials, MAX_FAST_TRIALS)
        return super().build_fast_trials(trials, key)

    def build_fast_step(self, trial: Trial, min_ms: int) -> Step:
        return replace(super().build_fast_step(trial, FAST_TRIAL_MS), motion=Motion.CUT)

    def build_stop(self) -> Iterator[Clip]:
        yield from super().build_stop()
        run, problem, best = self.run, self.run.problem, self.run.best_consensus
        is_by_count = run.stop_reason == "confidence" and problem.scoring.takes_threshold
        if best and is_by_count and problem.sampler.is_ranked and run.outcome == "found":
            chance = compute_clean_probability(
                best.n_inliers, len(best.points), problem.sample_size
            )
            needed = compute_required_trials(chance, problem.settings.stop_probability)
            caption = self.message("pool.beside_ransac", needed=needed)
            yield self.create_clip("stop", caption, self.build_stop_step(), priority=Priority.LOW)

    def describe_model(self, name: Message, model: Model) -> Message:
        """A matrix is too large for a label."""
        return name

    def shows_recount(self, before: Consensus, after: Consensus) -> bool:
        return after.n_inliers != before.n_inliers

    def build_refit(self) -> Iterator[Clip]:
        """A refit moves nothing visibly, so it shares one clip with the new vote count."""
        clips = list(super().build_refit())
        if clips and clips[-1].caption.key == "refit.settle" and self.run.problem.scoring.is_count:
            fit, settle = clips[-2:]
            caption = replace(settle.caption, key="refit.fit_and_settle")
            clips[-2:] = [replace(fit, caption=caption, steps=settle.steps)]
        yield from clips

    def build_result(self) -> Iterator[Clip]:
        step = self.build_step(LoopState(Operation.RESULT), *self.draw_result(), min_ms=RESULT_MS)
        if not (warning := _classify_depth(self.run)):
            yield self.create_result_clip(step)
            return
        caption, short = self.message(f"closing.{warning}"), self.message(f"short.{warning}")
        if verdict.classify_result(self.run) in verdict.DOUBTFUL_RESULTS:
            yield replace(self.create_result_clip(step), priority=Priority.HIGH, is_key=False)
        yield self.create_clip("result", caption, step, short=short, topic="result")

    def draw_result(self) -> Iterator[Layer]:
        run, message, result = self.run, self.message, self.run.result
        if not result:
            return
        if run.outcome != "found":
            yield Band(result, key=self.winner_key)
            label = Label(message("label.rejected"), "muted")
            yield Curve(run.model, "outlier", key=self.winner_key, label=label)
            return
        label = Label(message("label.result", **get_count_fields(result)), "best")
        yield Band(result, key=self.winner_key, marks_outliers=True)
        yield Curve(run.model, "best", key=self.winner_key, label=label)
        if len(outliers := self.context.points[~run.inlier_mask[self.context.indices]]):
            count = len(run.data.points) - run.n_inliers
            lowest = outliers[outliers[:, 3].argsort()[-2:]]  # the label then covers no photo
            yield Annotation(lowest, label=Label(message("label.outliers", outliers=count)))

    @property
    def _has_epipolar_lines(self) -> bool:
        return isinstance(self.run.model, SupportsEpipolarLines)

    @cached_property
    def _example(self) -> Floats:
        return epipolar.select_example(self.run)

    def _has_clear_picture(self, trial: Trial) -> bool:
        is_unclear = self._has_epipolar_lines and epipolar.is_near_miss(trial, self._example)
        return bool(trial.candidate) and not is_unclear

    def _select_first_match(self) -> Floats:
        """Return, as one row, the lowest drawn inlier, whose label can go under the photos."""
        matches, is_inlier = self.context.points, self.run.inlier_mask[self.context.indices]
        return matches[np.lexsort((matches[:, 1], is_inlier))[-1:]]

    def _add_example(
        self, state: LoopState, layers: tuple[Layer, ...], is_brief: bool
    ) -> tuple[Layer, ...]:
        """The example has labels where a trial is explained. They replace that of the Ruler."""
        others = tuple(layer for layer in layers if not isinstance(layer, Ruler))
        is_explained = len(others) < len(layers) or (
            state.operation in (Operation.FIT, Operation.TRIAL) and not is_brief
        )
        if state.consensus and not (is_explained and state.operation is Operation.TRIAL):
            # Sixteen rings would hide the votes.
            others = tuple(layer for layer in others if not isinstance(layer, Sample))
        # A result shows the matches in place of the lines, unless its caption is about the lines.
        if state.operation is Operation.RESULT and _classify_depth(self.run):
            state = replace(state, consensus=self.run.result)
        examples = epipolar.draw_example(state, self._example, self.message)
        return (
            *(each if is_explained else replace(each, label=None) for each in examples),
            *others,
        )

    def _label_sample(self, state: LoopState) -> Iterator[Layer]:
        """Say that the trial is skipped, or from how many top-ranked matches PROSAC drew it."""
        problem, trial = self.run.problem, state.trial
        if not (trial and state.operation is Operation.TRIAL):
            return
        if trial.skip_reason:
            label = Label(self.message("label.skipped"), "trial")
            yield Annotation(trial.sample, label=label, phase=Phase.SAMPLE)
        elif isinstance(problem.sampler, ProsacSampler):
            size = problem.sampler.get_pool_size(problem, trial.index)
            label = Label(self.message("pool.size", pool=size), "trial")
            yield Annotation(trial.sample, label=label, phase=Phase.SAMPLE)

    def _find_wrong_matches(self, trial: Trial) -> Floats:
        """Return the matches that spoiled the sample of `trial`, if the result establishes that."""
        run, consensus = self.run, trial.sample_consensus
        is_poor = consensus and 2 * consensus.n_inliers < run.n_inliers
        if run.outcome != "found" or not is_poor or run.later_runs or _classify_depth(run):
            return trial.sample[:0]
        distances = compute_distances(run.model, trial.sample)
        return np.asarray(trial.sample[distances > MIN_WRONG_THRESHOLDS * run.residual_threshold])


def describe_scene_geometry(run: Run, message: MessageFactory) -> Message | None:
    """Return what a run on two photos shows about their scene, for the terminal."""
    model, result, depth = run.model, run.result, run.diagnostics.depth
    if not (result and isinstance(model, Transform | Fundamental)) or len(run.instances) > 1:
        return None
    warning, is_transform = _classify_depth(run), isinstance(model, Transform)
    other = Fundamental if warning == "deep" else Homography
    message = message.with_fields(inliers=run.n_inliers, option=format_option("model", other.name))
    if run.outcome != "found":
        is_simple = is_transform and not isinstance(model, Homography)
        return message("summary.try_other") if is_simple else None
    if depth and warning:
        on_plane = int(depth.plane.contains(result.inliers).sum())
        return message(f"summary.{warning}", more=depth.epipolar.n_inliers, on_plane=on_plane)
    if is_transform:
        return message("summary.condition")
    if depth and depth.is_deep:
        return message("summary.has_depth", fewer=depth.plane.n_inliers)
    miss = round(float(compute_distances(model, result.inliers).mean()), 2)
    return message("summary.miss", miss=miss)


def _is_blank(run: Run) -> bool:
    return "blank" in run.problem.model_spec.space.message_scopes


def _adapt_context(run: Run, context: PlotContext) -> PlotContext:
    count = len(context.indices)
    if isinstance(run.model, SupportsEpipolarLines):
        count = min(count, MAX_EPIPOLAR_MATCHES)
    if run.later_runs:
        count = min(count, MAX_INSTANCE_MATCHES)
    if _is_blank(run):
        count = min(count, MAX_RING_MATCHES)
    indices = _select_matches(run, count)
    # The view makes room for the result, which a chance alignment does not deserve.
    result = run.model if run.outcome == "found" else None
    return replace(context, indices=indices, points=run.data.points[indices], result=result)


def _select_matches(run: Run, count: int) -> Indices:
    """Return `count` indices, in proportion from each instance in turn, and then the outliers."""
    points, labels = run.data.points, run.labels
    masks = [run.inlier_mask, *(labels == index for index in range(1, len(run.instances)))]
    masks.append(~np.any(masks, axis=0))
    counts = np.diff(np.round(count * np.mean(masks, axis=1).cumsum()), prepend=0).astype(int)
    return np.concatenate(
        [
            np.flatnonzero(mask)[_spread_points(points[mask], n)]
            for mask, n in zip(masks, counts.tolist(), strict=True)
        ]
    )


def _spread_points(matches: Floats, count: int) -> list[int]:
    """Return the indices of the most central match in A, and then each time of the farthest."""
    xy, indices = matches[:, :2], list[int]()
    distances = np.full(len(xy), np.inf)
    for _ in range(count):
        index = distances.argmax() if indices else np.hypot(*(xy - xy.mean(axis=0)).T).argmin()
        indices.append(int(index))
        distances = np.minimum(distances, np.hypot(*(xy - xy[index]).T))
        distances[index] = -1
    return indices


def _classify_depth(run: Run) -> str | None:
    """Return "deep" or "undetermined" if the scene does not suit the model that was found."""
    if run.outcome != "found" or not (depth := run.diagnostics.depth):
        return None
    if isinstance(run.model, Transform) and depth.is_deep:
        return "deep"
    return "undetermined" if isinstance(run.model, Fundamental) and depth.is_flat else None
