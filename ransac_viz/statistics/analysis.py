"""What follows from the data and the kind of model alone, whatever the run's settings."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.data import Dataset
from ransac_viz.core.diagnostics import Pattern
from ransac_viz.core.model import ModelSpec
from ransac_viz.core.space import CloudSpace
from ransac_viz.models import build_model_spec
from ransac_viz.models.cylinder import Cylinder
from ransac_viz.models.line3d import Line3D
from ransac_viz.models.plane import Plane
from ransac_viz.models.sphere import Sphere
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.alternatives import (
    COMPARED_MODELS,
    MIN_OVERLAP,
    SHAPES,
    find_better_model,
    find_better_shape,
)
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.hypotheses import HypothesisSet
from ransac_viz.statistics.patterns import find_pattern
from ransac_viz.statistics.quantization import compute_min_residual
from ransac_viz.statistics.structure import Structure, estimate_structure
from ransac_viz.statistics.subsampling import draw_canonical_subsample
from ransac_viz.statistics.threshold import round_threshold

MAX_POINTS = 50_000
MIN_CURVED_POINTS, MAX_CURVED_POINTS = 30, 4000
MAX_NOISE_DISTANCE = 1.5  # in thresholds
MIN_VISIBLE_FRACTION = 0.001  # of the range of y
THICK_SHELL = 0.1  # a threshold, over the radius
MAX_NOISE_RATIO = 5  # between two surfaces of one cloud
MIN_CLEAR_SCORE = 0.25  # about that of a trend with a correlation of 0.6


@dataclass(frozen=True, eq=False)
class DataAnalysis:
    """Each result is computed when it is first needed, so a given threshold costs nothing here."""

    points: Floats
    model_spec: ModelSpec
    structure_count: int = 1

    @cached_property
    def sample(self) -> Floats:
        return draw_canonical_subsample(self.points, MAX_POINTS)

    @cached_property
    def hypotheses(self) -> HypothesisSet:
        points, normals = self.sample, self.model_spec.normals
        if normals:  # a curved model may not follow the planes, so their noise is not its own
            curved = normals.exclude_planes(points[:MAX_CURVED_POINTS])
            points = curved if len(curved) >= MIN_CURVED_POINTS else points
        return HypothesisSet(points, self.model_spec)

    @property
    def threshold(self) -> float:
        """The automatic threshold."""
        return self.model_spec.space.default_threshold or round_threshold(self._structure.threshold)

    @cached_property
    def reference(self) -> Consensus | None:
        """The most likely structure in the automatic band, if it is convincing."""
        if self.model_spec.space.default_threshold:
            model = self.hypotheses.refine_best(self.threshold)[0]
        else:
            model = self._structure.model
        if model is None:
            return None
        inlier_count = int(
            np.count_nonzero(compute_distances(model, self.sample) <= self.threshold)
        )
        band = Consensus(self.sample, model, self.threshold, inlier_count, inlier_count)
        is_convincing = assess_consensus(band, self.model_spec) == "convincing"
        return band if is_convincing and not self._is_wider_than_noise(band) else None

    @cached_property
    def pattern(self) -> Pattern | None:
        """How a graph's structure departs from the model, or from constant noise."""
        points, reference = self.hypotheses.points, self.reference
        if not (reference and self.model_spec.space.predicts_y and points.shape[1] == 2):
            return None
        residuals = self.hypotheses.compute_residuals(reference.model)
        is_near = np.abs(residuals) <= MAX_NOISE_DISTANCE * reference.threshold
        min_visible = MIN_VISIBLE_FRACTION * float(np.ptp(points[is_near, 1]))
        min_residual = max(compute_min_residual(points, self.model_spec), min_visible)
        return find_pattern(points[is_near], residuals[is_near], min_residual)

    @cached_property
    def better_model(self) -> str | None:
        if self.model_spec.name in SHAPES:
            return self._find_better_shape()
        if self.model_spec.name not in COMPARED_MODELS:
            return None
        has_majority = self.reference and 2 * self.reference.n_inliers >= len(self.sample)
        if has_majority and self._structure.score >= MIN_CLEAR_SCORE and self.pattern != "bends":
            return None  # the search takes time, and no model would hold far more
        return find_better_model(self.sample, self.model_spec)

    def get_better_model(self, found: Consensus | None) -> str | None:
        """Return `better_model`, unless a run has `found` a separate part of the cloud."""
        name = self.better_model
        if not (name and found and self._seeks_part):
            return name
        better = self._analyze_as(name).reference
        return name if better and better.contains(found.inliers).mean() >= MIN_OVERLAP else None

    @property
    def _seeks_part(self) -> bool:
        """True if the model may be meant for a small part of a cloud, such as a mug on a table."""
        model_spec = self.model_spec
        return model_spec.name in SHAPES and bool(
            model_spec.name != "plane" or model_spec.constraint
        )

    @cached_property
    def excluded_angle(self) -> float | None:
        """The angle from the constraint to a structure that it excludes, if it admits none."""
        if not (constraint := self.model_spec.constraint) or self.reference:
            return None
        if not (reference := self._unconstrained.reference):
            return None
        angle = constraint.measure_angle(cast(Plane | Line3D | Cylinder, reference.model).direction)
        return angle if angle > constraint.max_angle else None

    @cached_property
    def _unconstrained(self) -> "DataAnalysis":
        return self._analyze_as(self.model_spec.name)

    def _analyze_as(self, shape: str) -> "DataAnalysis":
        cloud = Dataset(self.sample, space=CloudSpace())
        return DataAnalysis(self.sample, build_model_spec(RansacOptions(model=shape), cloud))

    def _is_wider_than_noise(self, band: Consensus) -> bool:
        """Return True for a thick shell around several objects, in a cloud with thin planes."""
        model = band.model
        if not isinstance(model, Sphere | Cylinder) or band.threshold < THICK_SHELL * model.radius:
            return False
        plane = self._analyze_as("plane").reference
        return bool(plane and band.threshold > MAX_NOISE_RATIO * plane.threshold)

    def _find_better_shape(self) -> str | None:
        if self.model_spec.constraint:
            is_right_shape = self.reference or self.excluded_angle
            return None if is_right_shape else self._unconstrained.better_model
        hypotheses = self.hypotheses
        if hypotheses.all_points is not self.sample:  # the planes were excluded
            hypotheses = HypothesisSet(self.sample, self.model_spec)
        return find_better_shape(hypotheses, self.reference, self._seeks_part)

    @cached_property
    def _structure(self) -> Structure:
        return estimate_structure(self.hypotheses, self.structure_count)
