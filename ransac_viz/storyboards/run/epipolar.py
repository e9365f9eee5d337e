"""Why a point in photo A has a line in photo B, and that line for one example match."""

from collections.abc import Iterator

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsEpipolarLines
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.models.fundamental import project_onto_lines
from ransac_viz.scene.clips import Motion, Panel, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase, Points, Polygons, Polyline
from ransac_viz.scene.messages import MessageFactory
from ransac_viz.scene.photo_layers import EpipolarLine, ExampleMatch
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

# A schematic of two cameras side by side, each behind its image plane.
DIAGRAM_CONTEXT = ChartContext((0, 18), (-0.5, 10), x_ticks=(), y_ticks=(), has_equal_scales=True)
CAMERAS = np.array([(4, 0.6), (14, 0.6)])
CAMERA_OUTLINE = (
    np.array([(-7, -9), (7, -9), (7, 0), (2, 0), (5, 5), (-5, 5), (-2, 0), (-7, 0)]) / 10
)
PHOTO_OUTLINE = np.array([(-3.2, 0.9), (3.2, 0.9), (3.2, 3.7), (-3.2, 3.7), (-3.2, 0.9)])
RAY_DIRECTION = np.array([2.2, 2.0])  # from camera A to the point in its photo
DEPTHS = np.array([[2.2], [3.1], [4.2]])  # in multiples of RAY_DIRECTION
SCENE_POINT_SIZE, IMAGE_POINT_SIZE = 26, 15
# Of the example from its line, as fractions of the width of B.
PREFERRED_DISTANCE, MIN_VISIBLE_DISTANCE = 0.15, 0.06
TYPICAL_FRACTION = 0.9  # of the inliers, by their shift from A to B
CENTRALITY_WEIGHT = 0.1  # in the choice of the example, against its distance


def build_diagram_steps(message: MessageFactory) -> tuple[Step, Step]:
    """Return the ray of a point in A, and then the projection of that ray into B."""

    def annotate(key: str, xy: Floats, role: str = "ink", **fields: str) -> Annotation:
        return Annotation(xy[None], label=Label(message(key, **fields), role, position=0))

    camera_a, camera_b = CAMERAS
    point_in_a, scene_points = camera_a + RAY_DIRECTION, camera_a + DEPTHS * RAY_DIRECTION
    points_in_b = camera_b + (scene_points - camera_b) / DEPTHS
    line = np.column_stack([camera_b[0] + PHOTO_OUTLINE[:2, 0], points_in_b[:2, 1]])
    background = (
        Polyline(CAMERAS[:, None] + PHOTO_OUTLINE, "muted"),
        Polygons(CAMERAS[:, None] + CAMERA_OUTLINE, "muted"),
        annotate("diagram.photo", camera_a + np.array([-1.6, 3.6]), "muted", letter="A"),
        annotate("diagram.photo", camera_b + np.array([1.8, 3.6]), "muted", letter="B"),
        Polyline(np.array([camera_a, scene_points[-1] + 0.3 * RAY_DIRECTION]), "ink", width=2),
    )
    foreground = (
        Points(point_in_a[None], "ink", IMAGE_POINT_SIZE),
        Points(scene_points, "ink", SCENE_POINT_SIZE),
        annotate("diagram.spot", point_in_a - (1.8, 0.4)),
        annotate("diagram.near", scene_points[0] + (-1.8, 0.3)),
        annotate("diagram.far", scene_points[-1] - (2.5, 0.6)),
    )
    rays = np.stack([scene_points, np.broadcast_to(camera_b, scene_points.shape)], axis=1)
    projection = (
        Polyline(rays, "muted", width=2, is_dashed=True, phase=Phase.SAMPLE),
        Polyline(line, "trial", width=5, phase=Phase.COUNT),
        Points(points_in_b, "ink", IMAGE_POINT_SIZE),
        annotate("diagram.pose", np.array([4.0, 8.0]), "trial"),
    )
    first, second = (
        Panel(DIAGRAM_CONTEXT, (*background, *layers, *foreground)) for layers in ((), projection)
    )
    return Step((first,), min_ms=1750, motion=Motion.CUT), Step((second,), min_ms=2700)


@np.errstate(all="ignore")
def select_example(run: Run) -> Floats:
    """Return, as one row, a central inlier that is visibly off its line in the first trial."""
    matches, trial = run.data.points, next(trial for trial in run.trials if trial.candidate)
    candidates = matches[run.inlier_mask] if run.n_inliers else matches
    # A wrong match can lie on its line by chance, and it would have the largest error.
    shifts = candidates[:, 2:] - candidates[:, :2]
    deviations = np.hypot(*(shifts - np.median(shifts, axis=0)).T)
    candidates = candidates[deviations <= np.quantile(deviations, TYPICAL_FRACTION)]
    spans, errors = np.ptp(matches[:, 2:], axis=0), _measure_errors(trial, candidates)
    # The line must cross B too, so its nearest point is also central.
    centered = candidates[:, 2:] - matches[:, 2:].min(axis=0) - spans / 2
    offsets = np.abs(np.array([centered, centered - errors]) / spans).max(axis=(0, 2))
    shortfalls = np.maximum(0, PREFERRED_DISTANCE - np.hypot(*errors.T) / spans[0])
    return np.asarray(candidates[[(shortfalls + CENTRALITY_WEIGHT * offsets).argmin()]])


def is_near_miss(trial: Trial, match: Floats) -> bool:
    """Return True if `match` does not vote in `trial`, and yet its marker touches its line."""
    if not trial.candidate or trial.candidate.contains(match)[0]:
        return False
    distance = np.hypot(*_measure_errors(trial, match)[0])
    return bool(distance < MIN_VISIBLE_DISTANCE * np.ptp(trial.problem.points[:, 2]))


def _measure_errors(trial: Trial, matches: Floats) -> Floats:
    """Return the vector in B to each match from the nearest point of its line."""
    assert isinstance(trial.model, SupportsEpipolarLines)
    lines = trial.model.compute_lines_in_b(matches[:, :2])
    return matches[:, 2:] - project_onto_lines(lines, matches[:, 2:])


def draw_example(state: LoopState, match: Floats, message: MessageFactory) -> Iterator[Layer]:
    """Yield `match` and its epipolar line, if `state` has a model that is being tested."""
    operation, trial = state.operation, state.trial
    is_fit = operation is Operation.FIT
    consensus = trial.sample_consensus if trial and is_fit else state.consensus
    consensus = state.best if operation is Operation.STOP else consensus
    if not (consensus and isinstance(model := consensus.model, SupportsEpipolarLines)):
        return
    role = "best" if consensus is state.best or not trial else "trial"
    label = Label(message("example.line"), role) if is_fit else None
    yield EpipolarLine(model, match, role, label=label)
    is_voter = not is_fit and consensus.contains(match)[0]
    role = "inlier" if is_voter else "ink"
    key = "spot" if is_fit else "on_line" if is_voter else "off_line"
    label = Label(message(f"example.{key}"), role)
    phase = Phase.SAMPLE if is_fit else Phase.COUNT
    yield ExampleMatch(match, role, shows_end_in_b=not is_fit, label=label, phase=phase)
