"""Models fitted to random minimal samples: the starting points of every search in this package."""

from contextlib import suppress

import numpy as np

from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.core.model import DegenerateError, Model, ModelSpec
from ransac_viz.statistics.batch_residuals import ROBUST_MODELS, compute_batch_residuals
from ransac_viz.statistics.duplicates import remove_duplicates
from ransac_viz.statistics.subsampling import compute_spread, draw_subsample

MAX_POINTS = 1000
MIN_HYPOTHESES, MAX_HYPOTHESES = 300, 1000
REFINED_COUNT, REFIT_COUNT = 6, 4
MIN_SAMPLING_RADIUS = 0.05  # in standard deviations of the data


class HypothesisSet:
    """A subsample of the points, and its residuals from each hypothesis.

    It needs only a model's `fit` and `residuals`. Its seed is fixed, so it does not depend on the
    run.
    """

    @np.errstate(all="ignore")
    def __init__(
        self, points: Floats, model_spec: ModelSpec, min_count: int = MIN_HYPOTHESES
    ) -> None:
        self.all_points, self.model_spec = points, model_spec
        self.points = model_spec.space.select_independent_points(
            remove_duplicates(draw_subsample(points, MAX_POINTS))
        )
        self.spread = compute_spread(self.points)
        self._models: dict[bytes, Model | None] = {}  # refits often converge on the same mask
        # More points can hide a smaller structure. A user's own fit may be slow.
        max_count = MAX_HYPOTHESES if model_spec.is_least_squares else MIN_HYPOTHESES
        count = max(min_count, min(len(points) // 4, max_count))
        self.residuals = self._compute_sample_residuals(self._draw_samples(count))

    def fit_model(self, mask: Mask) -> Model | None:
        """Fit the points in `mask`. Return None if they determine no model."""
        key = mask.tobytes()
        if key not in self._models:
            self._models[key] = self._fit_points(self.points[mask])
        return self._models[key]

    def compute_residuals(self, model: Model | None) -> Floats:
        """Return each point's residual, which is infinite if there is no model or it overflows."""
        if model is None:
            return np.full(len(self.points), np.inf)
        return np.fmin(model.residuals(self.points), np.inf)

    def refine_best(self, threshold: float, is_eligible: Mask | None = None) -> list[Model | None]:
        """Refit the hypotheses with the most inliers, and return them by their final count."""
        masks = np.abs(self.residuals) <= threshold
        masks &= True if is_eligible is None else is_eligible[:, None]
        refined = []
        for mask in masks[np.argsort(-masks.sum(axis=1), kind="stable")[:REFINED_COUNT]]:
            for _ in range(REFIT_COUNT):
                model = self.fit_model(mask)
                mask = np.abs(self.compute_residuals(model)) <= threshold
            refined.append((np.count_nonzero(mask), model))
        return [model for _, model in sorted(refined, key=lambda each: -each[0])]

    def _compute_sample_residuals(self, samples: Indices) -> Floats:
        model_spec, points = self.model_spec, self.points
        is_batched = model_spec.name in ROBUST_MODELS and not model_spec.constraint
        if not is_batched or len(points) < model_spec.min_samples:
            models = map(self._fit_points, points[samples])
            return np.array([self.compute_residuals(model) for model in models])
        residuals = np.fmin(compute_batch_residuals(model_spec, points, samples), np.inf)
        if model_spec.normals:
            residuals[model_spec.normals.follows_planes(points, residuals)] = np.inf
        return residuals

    def _fit_points(self, points: Floats) -> Model | None:
        if len(points) >= self.model_spec.min_samples:
            with suppress(DegenerateError):
                return self.model_spec.fit(points)
        return None

    def _draw_samples(self, count: int) -> Indices:
        """Draw half of the samples uniformly, and half from neighbourhoods of random radius.

        Neighbours tend to share a structure, so a small one is hit far more often.
        """
        generator, size = (
            np.random.default_rng(0),
            min(self.model_spec.min_samples, len(self.points)),
        )
        priorities = generator.standard_exponential((count, len(self.points)), np.float32)
        scaled = np.nan_to_num((self.points - np.median(self.points, axis=0)) / self.spread)
        scaled = scaled.clip(-10, 10).astype(np.float32)
        centers = generator.choice(scaled, count // 2)
        squared_distances = (
            np.square(centers).sum(axis=1)[:, None] + np.square(scaled).sum(axis=1)
        ) - 2 * centers @ scaled.T
        radii = MIN_SAMPLING_RADIUS ** generator.random((len(centers), 1), np.float32)
        priorities[: len(centers)] *= np.square(np.square(1 + squared_distances / radii**2))
        samples = np.empty((count, size), np.intp)
        for column in samples.T:  # several times as fast as argpartition
            column[:] = priorities.argmin(axis=1)
            priorities[np.arange(count), column] = np.inf
        return np.unique(np.sort(samples), axis=0)
