"""Would another built-in model fit far better?

It does if its own structure holds nearly twice as many points as a band of that width about any
model of the current kind. In a cloud, a simpler shape needs only nearly as many.
"""

from contextlib import suppress

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError, ModelSpec
from ransac_viz.core.space import CloudSpace
from ransac_viz.models import build_model_spec
from ransac_viz.models.circle import Circle
from ransac_viz.models.cylinder import Cylinder
from ransac_viz.models.sphere import Sphere
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.hypotheses import HypothesisSet
from ransac_viz.statistics.structure import estimate_structure
from ransac_viz.statistics.subsampling import draw_subsample

MAX_POINTS = 500
CURVES = ("line", "poly2", "poly3", "poly4", "poly5")  # each contains those before it
COMPARED_MODELS = (*CURVES, "line2d")
SHAPES = ("line3d", "plane", "sphere", "cylinder")
MIN_CLOUD_POINTS, MAX_CLOUD_POINTS = 20, 400
MAX_NORMAL_POINTS = 2000  # to estimate normals from
MIN_SHAPE_FRACTION = 0.3  # of a cloud; a smaller shape is only one of its parts
MAX_BAND_TO_RADIUS = 0.15  # a thicker shell fits any rounded object
MAX_SPREAD_RATIO = 10
MIN_OVERLAP = 0.6  # of a shape's inliers, in the band of one that it only grazes
MIN_SIMPLER_RATIO = 0.8  # of the count of a shape with more parameters, which can contain it
MIN_SIMPLER_INLIERS, SCREENING_SAMPLE_COUNT = 12, 100
MIN_COUNT_RATIO = 1.75
MIN_GAIN_PER_PARAMETER = 3  # points; a flexible model can always reach a few more
BORDER_FRACTION = 0.05  # of the picture's width
MIN_UPRIGHT_ASPECT = 10  # the height of a line's points over their width, in the picture
MIN_UPRIGHT_SLOPE = 25  # in the picture; vertical residuals cope with less


def find_better_model(points: Floats, model_spec: ModelSpec) -> str | None:
    """Return its name, or None. `model_spec` must be one of COMPARED_MODELS."""
    points = draw_subsample(points, MAX_POINTS)
    current = "line" if model_spec.name == "line2d" else model_spec.name
    if model_spec.space.predicts_y and _is_upright_line(points, current):
        return "line2d"
    if _is_ring(points):
        return "circle"
    baseline = _build_hypotheses(points, current)
    for name in CURVES[CURVES.index(current) + 1 :]:
        inliers = _find_winning_inliers(_build_hypotheses(points, name), baseline)
        if 2 * len(inliers) >= len(baseline.points):
            return name
    return None


def find_better_shape(own: HypothesisSet, reference: Consensus | None, is_part: bool) -> str | None:
    """Return another of SHAPES, if a cloud follows that far better than the model of `own`.

    `reference` is the best model of that kind, or None if none is convincing. If `is_part`, it
    may be a small part of the cloud, so only a shape that also holds its inliers is better.
    """
    if reference and MIN_COUNT_RATIO * reference.n_inliers > len(reference.points):
        return None
    if len(np.unique(own.points, axis=0)) < MIN_CLOUD_POINTS:
        return None  # the corners of a cube lie on a sphere
    cloud = Dataset(draw_subsample(own.all_points, MAX_NORMAL_POINTS), space=CloudSpace())
    points, part, widths = own.points[:MAX_CLOUD_POINTS], reference if is_part else None, {}
    # Any table looks like a line if one column has a far smaller unit than the others.
    _, second_spread, max_spread = np.sort(own.spread)
    has_one_unit = max_spread <= MAX_SPREAD_RATIO * second_spread
    for name in SHAPES if has_one_unit else ("plane", "cylinder"):
        if name == own.model_spec.name:
            continue
        model_spec = build_model_spec(RansacOptions(model=name), cloud)
        if reference and not _may_beat_reference(points, model_spec, reference):
            continue
        structure = estimate_structure(HypothesisSet(points, model_spec))
        model, threshold = structure.model, structure.threshold
        count = int(np.count_nonzero(np.abs(own.compute_residuals(model)) <= threshold))
        if model is None or count < MIN_SHAPE_FRACTION * len(own.points):
            continue
        if part and np.mean(np.abs(model.residuals(part.inliers)) <= threshold) < MIN_OVERLAP:
            continue
        own_count = _count_best_inliers(own, threshold)
        if model_spec.parameter_count < own.model_spec.parameter_count and not part:
            wins = count >= max(MIN_SIMPLER_RATIO * own_count, MIN_SIMPLER_INLIERS)
        else:
            min_gain = MIN_GAIN_PER_PARAMETER * model_spec.parameter_count
            wins = count >= max(MIN_COUNT_RATIO * own_count, own_count + min_gain)
        if isinstance(model, Sphere | Cylinder):
            wins &= threshold <= MAX_BAND_TO_RADIUS * model.radius
            wins = wins and count >= MIN_COUNT_RATIO * _count_plane_inliers(own, cloud, threshold)
        consensus = Consensus(own.points, model, threshold, count, count)
        if wins and assess_consensus(consensus, model_spec) == "convincing":
            widths[name] = threshold / count  # the thinnest band for its points is the best
    return min(widths, key=widths.__getitem__, default=None)


def _may_beat_reference(points: Floats, model_spec: ModelSpec, reference: Consensus) -> bool:
    """A cheap first test: does any of a few samples hold as many points as `reference` does?"""
    min_count = max(MIN_SHAPE_FRACTION * len(points), int(reference.contains(points).sum()))
    generator = np.random.default_rng(0)
    for _ in range(SCREENING_SAMPLE_COUNT):
        with suppress(DegenerateError):
            model = model_spec.fit(generator.choice(points, model_spec.min_samples, replace=False))
            if np.sum(np.abs(model.residuals(points)) <= 2 * reference.threshold) >= min_count:
                return True
    return False


def _count_plane_inliers(own: HypothesisSet, cloud: Dataset, threshold: float) -> int:
    """Return the inlier count of the best plane, among the points of `own`."""
    if own.model_spec.name != "plane":
        own = HypothesisSet(own.points, build_model_spec(RansacOptions(model="plane"), cloud))
    return _count_best_inliers(own, threshold)


def _count_best_inliers(hypotheses: HypothesisSet, threshold: float) -> int:
    model = hypotheses.refine_best(threshold)[0]
    return int(np.count_nonzero(np.abs(hypotheses.compute_residuals(model)) <= threshold))


def _is_upright_line(points: Floats, current: str) -> bool:
    """Test in the picture's coordinates, since any line is steep in some units."""
    ranges = np.ptp(points, axis=0)
    if not (np.isfinite(ranges).all() and ranges.all()):
        return False
    scaled = (points - points.min(axis=0)) / ranges
    hypotheses = _build_hypotheses(scaled, "line2d")
    inliers = _find_winning_inliers(hypotheses, _build_hypotheses(scaled, current))
    if 3 * len(inliers) < len(hypotheses.points):
        return False
    (x_variance, covariance), (_, y_variance) = np.cov(inliers.T)
    is_slender = y_variance > MIN_UPRIGHT_ASPECT**2 * x_variance
    is_steep = y_variance > MIN_UPRIGHT_SLOPE * abs(covariance)
    # At the border it is only a bound on x, such as many zeros.
    is_interior = BORDER_FRACTION < inliers[:, 0].mean() < 1 - BORDER_FRACTION
    return bool(is_slender and is_steep and is_interior)


def _is_ring(points: Floats) -> bool:
    """Return True for most of a full circle. A shallow arc is left to the polynomials."""
    hypotheses = _build_hypotheses(points, "circle")
    inliers = _find_winning_inliers(hypotheses, _build_hypotheses(points, "line2d"))
    try:
        return bool(
            len(inliers) and np.ptp(inliers, axis=0).min() > 1.5 * Circle.fit(inliers).radius
        )
    except DegenerateError:
        return False


def _find_winning_inliers(hypotheses: HypothesisSet, baseline: HypothesisSet) -> Floats:
    """Return the inliers of the structure in `hypotheses`, or none if `baseline` comes close."""
    structure = estimate_structure(hypotheses)
    is_inlier = np.abs(hypotheses.compute_residuals(structure.model)) <= structure.threshold
    baseline_count = _count_best_inliers(baseline, structure.threshold)
    min_gain = MIN_GAIN_PER_PARAMETER * hypotheses.model_spec.min_samples
    wins = is_inlier.sum() >= max(MIN_COUNT_RATIO * baseline_count, baseline_count + min_gain)
    return hypotheses.points[is_inlier & wins]


def _build_hypotheses(points: Floats, model: str) -> HypothesisSet:
    return HypothesisSet(points, build_model_spec(RansacOptions(model=model), Dataset(points)))
