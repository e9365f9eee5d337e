"""Find the most likely structure in the points with no threshold given, and measure its noise."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.model import Model
from ransac_viz.statistics.hypotheses import REFIT_COUNT, HypothesisSet
from ransac_viz.statistics.mixture import (
    Mixture,
    Observations,
    estimate_background_density,
    fit_mixture,
)
from ransac_viz.statistics.mixture_score import score_candidates
from ransac_viz.statistics.quantization import estimate_steps
from ransac_viz.statistics.ranks import compute_rank_correlation, compute_ranks
from ransac_viz.statistics.subsampling import draw_neighborhoods

THRESHOLD_SIGMAS = 2.5  # holds 99% of Gaussian noise
# Degrees of freedom; a candidate is scored with whichever suits it.
HEAVY_TAILS, LIGHT_TAILS = 3, 30
SHAPE_COUNT = 5  # an edge map or a point cloud is assumed to hold up to this many shapes
NEIGHBOR_COUNT, LOCAL_HYPOTHESES = 150, 150
MIN_LOCAL_SCORE, DECISIVE_SCORE = 0.5, 1.2  # noise alone scores about 0
MIN_STEP_POINTS = 20  # fewer give only an upper bound on the step of a column without ties
MAX_RESIDUAL = 1e9  # in units of the data's spread; the square of an absurd value would overflow


@dataclass(frozen=True)
class Search:
    initial_fractions: tuple[float, ...]  # of inliers; each starts one candidate
    refit_count: int


FULL_SEARCH = Search((0.03, 0.06, 0.1, 0.15, 0.22, 0.32, 0.45, 0.6, 0.8, 1), REFIT_COUNT)
LOCAL_SEARCH = Search((0.1, 0.2, 0.4, 1), 1)  # only a neighborhood's noise is needed


@dataclass(frozen=True, eq=False)
class Structure:
    model: Model | None  # None if no sample determines one
    threshold: float
    score: float  # the penalized log-likelihood for each point, relative to no structure


@np.errstate(all="ignore")
def estimate_structure(hypotheses: HypothesisSet, structure_count: int = 1) -> Structure:
    """Return the most likely structure of the whole data, or else of a typical neighbourhood.

    In a crowded edge map or point cloud, no one shape holds enough of the points to stand out.
    """
    model_spec, steps = hypotheses.model_spec, estimate_steps(hypotheses.points)
    if model_spec.space.predicts_y:
        return _select_structure(hypotheses, steps, structure_count)
    structure_count = max(structure_count, SHAPE_COUNT)
    overall = _select_structure(hypotheses, steps, structure_count)
    if overall.score >= DECISIVE_SCORE or len(hypotheses.all_points) < 3 * NEIGHBOR_COUNT:
        return overall
    neighborhoods = (
        HypothesisSet(points, model_spec, LOCAL_HYPOTHESES)
        for points in draw_neighborhoods(hypotheses.all_points, NEIGHBOR_COUNT, 3)
    )
    local = [_select_structure(n, steps, structure_count, LOCAL_SEARCH) for n in neighborhoods]
    typical = sorted(local, key=lambda structure: structure.score)[1]
    return typical if typical.score > max(overall.score, MIN_LOCAL_SCORE) else overall


def _select_structure(
    hypotheses: HypothesisSet, steps: Floats, structure_count: int, search: Search = FULL_SEARCH
) -> Structure:
    """Refine one candidate for each initial fraction, and return the most likely."""
    observer = _Observer(hypotheses, steps, is_single_structure=structure_count == 1)
    mixture = Mixture.from_inliers(observer.select_initial_inliers(search.initial_fractions))
    models: list[Model | None] = [None] * len(mixture.weights)
    for _ in range(search.refit_count):
        selections = mixture.inliers * mixture.weights > 0.25
        models = [hypotheses.fit_model(s) or m for s, m in zip(selections, models, strict=True)]
        data = observer.observe(models)
        mixture = fit_mixture(mixture, data, HEAVY_TAILS)

    mixtures = mixture, fit_mixture(mixture, data, LIGHT_TAILS)
    all_scores = np.array([score_candidates(each, data, structure_count) for each in mixtures])
    all_scores[0] -= 1  # heavy tails are one more parameter, as in Akaike's criterion
    scores = all_scores.max(axis=0)
    best = int(np.where([model is not None for model in models], scores, -np.inf).argmax())
    if models[best] is None:
        return Structure(None, observer.unit, 0.0)

    inliers = mixtures[all_scores[:, best].argmax()].inliers[best]
    variance = inliers @ data.residuals[best] ** 2 / max(inliers.sum() - data.parameter_count, 0.5)
    half_step = math.sqrt(3) * float(data.min_scale[best, 0])
    threshold = observer.unit * max(THRESHOLD_SIGMAS * math.sqrt(variance), half_step)
    return Structure(models[best], threshold, float(scores[best]) / len(inliers))


def _select_ranks(values: Floats, ranks: Indices) -> Floats:
    """Return those order statistics of each row. Only in WebAssembly is a full sort the slower."""
    is_webassembly = sys.platform == "emscripten"
    return (np.partition(values, ranks) if is_webassembly else np.sort(values))[:, ranks]


class _Observer:
    """Turns models into the Observations that the mixture is fitted to."""

    def __init__(self, hypotheses: HypothesisSet, steps: Floats, is_single_structure: bool) -> None:
        self._is_single_structure = is_single_structure
        self._hypotheses, points, space = hypotheses, hypotheses.points, hypotheses.model_spec.space
        self._steps = steps  # each column's quantization
        # By id, since a user's model may be unhashable. `hypotheses` keeps each model alive.
        self._measured: dict[int, tuple[Floats, float]] = {}
        spreads = hypotheses.spread[space.residual_columns]
        self.unit = math.hypot(*spreads) / math.sqrt(len(spreads)) or float(self._steps.max())
        self._positions = self._tie_widths = np.zeros(1)  # broadcast, which is faster
        self._clusters = np.ones((len(points), 1))
        self._rank_correlation = 0.0
        self._y_density: Floats | None = None
        if space.predicts_y:
            x, y = points[:, 0], points[:, -1]
            if is_single_structure:  # otherwise a growing scale would absorb the next one
                self._positions = (2 * compute_ranks(x) + 1) / len(x) - 1
                self._rank_correlation = compute_rank_correlation(x, y)
            self._clusters = _find_clusters(x, hypotheses.spread[0])
            self._y_density = estimate_background_density(self._normalize(y - np.median(y)))
            # A value that many rows share stands for the interval that those rows would fill.
            # One that most rows share is no heap of rounded values, but the structure itself.
            _, levels, level_sizes = np.unique(y, return_inverse=True, return_counts=True)
            tie_fractions = (level_sizes[levels] - 1) / len(y)
            self._tie_widths = np.where(tie_fractions < 0.5, tie_fractions, 0) / self._y_density
            if np.mean(tie_fractions > 0) < 0.5:
                # A few rows of y = 3x at whole x would suggest a step of 3.
                self._steps = steps * min(1, len(y) / MIN_STEP_POINTS) ** 2

    def select_initial_inliers(self, fractions: tuple[float, ...]) -> Floats:
        """For each fraction, return the mask of the thinnest band that holds that many points."""
        distances = np.abs(self._normalize(self._hypotheses.residuals)) + self._tie_widths / 4
        point_count, exact_count = distances.shape[1], self._hypotheses.model_spec.parameter_count
        ranks = (np.array(fractions) * point_count).astype(int) + exact_count
        widths = _select_ranks(distances, np.unique(ranks.clip(max=point_count - 1)))
        is_inlier = distances[widths.argmin(axis=0)] <= widths.min(axis=0)[:, None] * (1 + 1e-6)
        return np.asarray(is_inlier, dtype=np.float64)

    def observe(self, models: Sequence[Model | None]) -> Observations:
        model_spec = self._hypotheses.model_spec
        for model in models:
            if id(model) not in self._measured:
                self._measured[id(model)] = self._measure_residuals(model)
        rows, steps = zip(*(self._measured[id(model)] for model in models), strict=True)
        residuals, background = self._normalize(np.array(rows)), self._y_density
        if background is None:  # blurring the points blurs their distances from a shape as much
            background = estimate_background_density(residuals, model_spec.residual_dims)
        median_distance = np.zeros((len(models), 1))
        if self._is_single_structure:
            # At most the spread, or a distant cluster of outliers would set it.
            median_distance = np.median(np.abs(residuals), axis=1, keepdims=True).clip(max=1)
        return Observations(
            residuals=residuals,
            background=np.broadcast_to(background, residuals.shape),
            min_scale=np.array(steps)[:, None] / self.unit / math.sqrt(12),
            median_distance=median_distance,
            tie_widths=self._tie_widths,
            positions=self._positions,
            clusters=self._clusters,
            rank_correlation=self._rank_correlation,
            parameter_count=model_spec.parameter_count,
            dimension_count=model_spec.residual_dims,
        )

    def _normalize(self, lengths: Floats) -> Floats:
        return np.clip(lengths / self.unit, -MAX_RESIDUAL, MAX_RESIDUAL)

    def _measure_residuals(self, model: Model | None) -> tuple[Floats, float]:
        """Return them, and how far a typical one moves if each column moves by its step."""
        space, points = self._hypotheses.model_spec.space, self._hypotheses.points
        if model is None or space.predicts_y:
            return self._hypotheses.compute_residuals(model), float(self._steps[-1])
        probes = points[:50]
        shifted = probes + np.diag(self._steps)[space.residual_columns, None]
        # In one call, whose fixed cost dominates for an ellipse.
        residuals = model.residuals(np.concatenate([points, *shifted]))
        moved = residuals[len(points) :].reshape(len(shifted), -1)
        changes = np.sort(np.hypot.reduce(moved - residuals[: len(probes)]))
        step = np.fmax(changes[len(changes) // 2], self._steps.min())  # np.median is far slower
        return np.fmin(residuals[: len(points)], np.inf), float(step)


def _find_clusters(x: Floats, min_gap: float) -> Floats:
    """Split `x` at every gap wider than `min_gap`, and return a one-hot row for each value."""
    ordered = np.sort(x)
    upper_bounds = ordered[:-1][np.diff(ordered) > min_gap]
    return np.eye(len(upper_bounds) + 1)[upper_bounds.searchsorted(x)]
