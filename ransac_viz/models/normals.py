"""Surface normals, for the models that a sample's positions alone do not determine."""

import math
from contextlib import suppress
from functools import cached_property
from itertools import batched

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import SupportsNormals
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError, Model, RejectedModelError
from ransac_viz.core.space import CloudSpace
from ransac_viz.models.plane import Plane

MAX_NEIGHBOR_POINTS = 8000  # a thinner cloud has wider neighborhoods, which average out more noise
NEIGHBOR_COUNTS = np.array([10, 16, 26, 42, 68])
BATCH_SIZE = 16  # normals estimated at once; the distances of more leave the CPU cache
MAX_COORDINATE = 1e9  # relative to the cloud's size; the square of an absurd value would overflow
MAX_SAMPLE_SIZE = 11  # more points determine a model better than their normals do

SEED_COUNT, MIN_PLANE_SEEDS = 300, 8  # the points whose normals are compared to find planes
PARALLEL_ANGLE, TURNED_ANGLE = math.radians(7), math.radians(35)
SLAB_IN_MEDIANS = 5  # a plane's half thickness, over its median residual
MAX_SLAB_GROWTH = 1.25  # of its count, if it is three times as thick
PROBE_COUNT, NEAR_PROBE_COUNT = 1500, 40
MAX_FLAT_FRACTION = 0.3  # of the probes nearest to a curved model


class SurfaceNormals:
    """The unit normals of one cloud: the file's, or else estimates.

    A search needs few normals, so each is computed when it is first requested.
    """

    @np.errstate(over="ignore")
    def __init__(self, data: Dataset) -> None:
        self._points, count = data.points, min(len(data.points), MAX_NEIGHBOR_POINTS)
        self._given = data.space.normals if isinstance(data.space, CloudSpace) else None
        self._subset = data.points[np.random.default_rng(0).choice(len(data.points), count, False)]
        self._center = np.median(self._subset, axis=0)
        self._unit = float(np.median(np.abs(self._subset - self._center).max(axis=1))) or 1.0
        self._neighbors = np.asfortranarray(self._standardize(self._subset))
        self._cache: dict[bytes, Floats] = {}

    def get_normals(self, points: Floats) -> Floats:
        keys, missing = [point.tobytes() for point in points], {}
        for key, point in zip(keys, points, strict=True):
            if key not in self._cache:
                if (given := self._find_given_normal(point)) is None:
                    missing[key] = point
                else:
                    self._cache[key] = given
        for batch in batched(missing, BATCH_SIZE, strict=False):
            normals = self._estimate(np.array([missing[key] for key in batch]))
            self._cache.update(zip(batch, normals, strict=True))
        return np.array([self._cache[key] for key in keys])

    def exclude_planes(self, points: Floats) -> Floats:
        return points[~self._find_flat_points(points)]

    def follows_planes(self, points: Floats, residuals: Floats) -> Mask:
        return _is_nearest_flat(residuals, self._find_flat_points(points))

    def fit_model(self, model_class: SupportsNormals, points: Floats) -> Model:
        """Fit a curved model. Raise RejectedModelError if it only follows flat surfaces.

        A large cylinder that grazes a table has more inliers than the mug on it.
        """
        if len(points) <= MAX_SAMPLE_SIZE:
            model = model_class.fit_with_normals(points, self.get_normals(points))
        else:
            model = model_class.fit(points)
        probes = self._subset[:PROBE_COUNT]
        if self._slabs and _is_nearest_flat(model.residuals(probes), self._is_flat_probe):
            raise RejectedModelError("flat", model)
        return model

    @np.errstate(over="ignore")
    def _standardize(self, points: Floats) -> Floats:
        offsets: Floats = (points - self._center) / self._unit
        return offsets.clip(-MAX_COORDINATE, MAX_COORDINATE)

    @cached_property
    def _given_by_x(self) -> tuple[Floats, Floats, Floats]:
        """The points that have a normal in the file, sorted by x: x, the points, the normals."""
        assert self._given is not None
        indices = np.flatnonzero(np.isfinite(self._given).all(axis=1))
        indices = indices[self._points[indices, 0].argsort()]
        return self._points[indices, 0], self._points[indices], self._given[indices]

    def _find_given_normal(self, point: Floats) -> Floats | None:
        if self._given is None:
            return None
        x, points, normals = self._given_by_x
        rows = slice(x.searchsorted(point[0]), x.searchsorted(point[0], "right"))
        return next(iter(normals[rows][(points[rows] == point).all(axis=1)]), None)

    @np.errstate(all="ignore")
    def _estimate(self, points: Floats) -> Floats:
        """Return each direction of least variance, in the neighborhood that fixes it best."""
        centers, rows = self._standardize(points), np.arange(len(points))
        differences = self._neighbors.T - centers[:, :, None]
        distances = np.einsum("pcn,pcn->pn", differences, differences)
        counts = NEIGHBOR_COUNTS.clip(max=len(self._neighbors))
        nearest = distances.argpartition(counts[-1] - 1)[:, : counts[-1]]
        nearest = nearest[rows[:, None], distances[rows[:, None], nearest].argsort()]
        offsets = self._neighbors[nearest] - centers[:, None]
        sums = offsets.cumsum(axis=1)[:, counts - 1, :, None]
        products = (offsets[..., None] * offsets[..., None, :]).cumsum(axis=1)[:, counts - 1]
        variances, directions = np.linalg.eigh(products - sums * sums.mT / counts[:, None, None])
        # The squared angular error of a principal axis. The floor rules out a row of points.
        least, middle, largest = np.moveaxis(variances, -1, 0)
        least = np.maximum(least, 1e-6 * largest)
        errors = np.where(middle > least, least * middle / (middle - least) ** 2 / counts, np.inf)
        return np.asarray(directions[rows, errors.argmin(axis=1), :, 0])

    @cached_property
    def _slabs(self) -> list[tuple[Plane, float]]:
        """Each large plane and its half thickness, in standardized coordinates.

        Around a point of a plane, the normals are parallel. On a curved surface, most have turned.
        """
        seeds, normals = self._neighbors[:SEED_COUNT], self.get_normals(self._subset[:SEED_COUNT])
        chords = seeds - seeds[:, None]
        rises = np.abs(chords @ normals[..., None])[..., 0]
        # On a circle, a chord rises from the tangent by half the angle between its normals.
        is_same_surface = rises <= np.linalg.norm(chords, axis=2) * math.sin(TURNED_ANGLE / 2)
        cosines = np.where(is_same_surface, np.abs(normals @ normals.T), 0)
        is_parallel = cosines > math.cos(PARALLEL_ANGLE)
        turned_counts = ((cosines > math.cos(TURNED_ANGLE)) & ~is_parallel).sum(axis=1)
        slabs, is_free = [], np.ones(len(seeds), bool)
        for index in np.argsort(-is_parallel.sum(axis=1), kind="stable"):
            is_member = is_parallel[index] & is_free
            if is_free[index] and is_member.sum() >= max(turned_counts[index], MIN_PLANE_SEEDS):
                with suppress(DegenerateError):
                    plane, half_thickness = _fit_slab(seeds[is_member])
                    distances = np.abs(plane.residuals(seeds)) / half_thickness
                    facing = distances[np.abs(normals @ plane.normal) > 0.5]
                    # A strip of a curved surface continues outside its slab.
                    if np.sum(facing <= 3) <= MAX_SLAB_GROWTH * np.sum(facing <= 1):
                        slabs.append((plane, half_thickness))
                    is_free &= distances > 1
        return slabs

    @cached_property
    def _is_flat_probe(self) -> Mask:
        return self._find_flat_points(self._subset[:PROBE_COUNT])

    def _find_flat_points(self, points: Floats) -> Mask:
        offsets, is_flat = self._standardize(points), np.zeros(len(points), bool)
        for plane, half_thickness in self._slabs:
            is_flat |= np.abs(plane.residuals(offsets)) <= half_thickness
        return is_flat


def _is_nearest_flat(residuals: Floats, is_flat: Mask) -> Mask:
    count = min(NEAR_PROBE_COUNT, len(is_flat) // 10 + 1)
    nearest = np.abs(residuals).argpartition(count - 1)[..., :count]
    return np.asarray(is_flat[nearest].mean(axis=-1) > MAX_FLAT_FRACTION)


def _fit_slab(points: Floats) -> tuple[Plane, float]:
    """Fit a plane to most of `points`, and return it with the half thickness of its noise."""
    distances = np.zeros(len(points))
    for _ in range(4):
        plane = Plane.fit(points[distances <= np.quantile(distances, 0.7)])
        distances = np.abs(plane.residuals(points))
    return plane, max(SLAB_IN_MEDIANS * float(np.median(distances)), 1e-9)
