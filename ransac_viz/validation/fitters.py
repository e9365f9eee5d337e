"""The model-specific part of a replay: fitting points, and comparing a fit with a logged model."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.model import DegenerateError, Model
from ransac_viz.core.problem import Problem
from ransac_viz.models.line import Line
from ransac_viz.models.line2d import Line2D
from ransac_viz.validation.log import LogEntry, TrialLog

MODEL_TOLERANCE = 0.01  # models closer than this fraction of the threshold are equal


@dataclass(frozen=True, eq=False)
class ApproximateModel:
    """A reconstruction of the program's model."""

    model: Model
    tolerance: Floats | float  # the maximum error of each point's residual


@dataclass(frozen=True, eq=False)
class ModelFitter(ABC):
    problem: Problem
    log: TrialLog
    data_error: Floats  # per column, the maximum difference between the program's values and ours

    @property
    def n_methods(self) -> int:
        """The number of valid methods for fitting more points than a minimal sample."""
        return 1

    def fit_vertical(self, sample: Floats) -> ApproximateModel | None:
        """Return the model of a `sample` whose x values are equal, or None if it has none."""
        return None

    @abstractmethod
    def fit_points(self, points: Floats, uncertainty: float = 0.0) -> list[ApproximateModel]:
        """Return one fit per valid method. The distance `uncertainty` widens each tolerance."""

    @abstractmethod
    def build_logged_model(
        self, entry: LogEntry, sample_fit: ApproximateModel | None
    ) -> ApproximateModel | None:
        """Return the model in `entry`, taking a missing parameter from `sample_fit`."""

    @abstractmethod
    def is_logged_model(self, entry: LogEntry, fit: ApproximateModel, points: Floats) -> bool:
        """Return True if the model in `entry` equals `fit`, which was fitted to `points`."""


@dataclass(frozen=True, eq=False)
class LineFitter(ModelFitter):
    is_perpendicular: bool  # residuals are perpendicular distances instead of vertical ones

    @property
    def n_methods(self) -> int:
        return 2 if self.is_perpendicular else 1

    def fit_points(self, points: Floats, uncertainty: float = 0.0) -> list[ApproximateModel]:
        try:
            lines = [Line.fit(points)]
        except DegenerateError:
            return []
        if self.is_perpendicular and len(points) > 2:
            orthogonal = Line2D.fit(points)  # total least squares
            lines += [_convert_to_line(orthogonal)] if math.isfinite(orthogonal.slope) else []
        x, half_width = self.problem.points[:, 0], np.ptp(points[:, 0]) / 2
        fits = []
        for line in lines:
            error = self._compute_data_error(line) + uncertainty * self._get_vertical_scale(line)
            fits.append(self._build_model(line, error * (2 + abs(x - line.x0) / half_width)))
        return fits

    def fit_vertical(self, sample: Floats) -> ApproximateModel | None:
        line = Line2D(tuple(sample[0].tolist()), (0.0, 1.0))
        return ApproximateModel(line, 2 * self.data_error[0]) if self.is_perpendicular else None

    def build_logged_model(
        self, entry: LogEntry, sample_fit: ApproximateModel | None
    ) -> ApproximateModel | None:
        if entry.slope is not None and entry.intercept is not None:
            line = Line(entry.slope, 0.0, entry.intercept)
        elif sample_fit and entry.intercept is not None:
            line = Line(_convert_to_line(sample_fit.model).slope, 0.0, entry.intercept)
        elif sample_fit and entry.slope is not None:
            sample_line = _convert_to_line(sample_fit.model)
            line = Line(entry.slope, sample_line.x0, sample_line.y0)
        else:
            return None
        rounding_error = self.log.compute_rounding_error(entry, self.problem.points[:, 0])
        return self._build_model(line, 2 * self._compute_data_error(line) + rounding_error)

    def is_logged_model(self, entry: LogEntry, fit: ApproximateModel, points: Floats) -> bool:
        line, log = _convert_to_line(fit.model), self.log
        slope, intercept, half_width = entry.slope, entry.intercept, float(np.ptp(points[:, 0])) / 2
        max_offset = float(MODEL_TOLERANCE * self.problem.threshold + np.min(fit.tolerance))
        max_offset *= self._get_vertical_scale(line)
        differences: list[tuple[float, float]] = []  # (difference, tolerance)
        if slope is not None:
            tolerance = log.slope_precision.compute_max_error(slope) + max_offset / half_width
            differences.append((slope - line.slope, tolerance))
        if intercept is not None:
            tolerance = log.intercept_precision.compute_max_error(intercept)
            tolerance += max_offset * (1 + abs(line.x0) / half_width)
            differences.append((intercept - line.intercept, tolerance))
        # Far from x = 0 the intercept's tolerance is large, so also compare y at the centroid.
        if slope is not None and intercept is not None:
            tolerance = max_offset + float(log.compute_rounding_error(entry, np.array(line.x0)))
            differences.append((slope * line.x0 + intercept - line.y0, tolerance))
        return all(abs(difference) <= tolerance for difference, tolerance in differences)

    def _compute_data_error(self, line: Line) -> float:
        """Return the vertical error that `data_error` can cause."""
        return float(self.data_error[1] + abs(line.slope) * self.data_error[0])

    def _get_vertical_scale(self, line: Line) -> float:
        """Return the vertical distance that corresponds to a residual of 1."""
        return math.hypot(1, line.slope) if self.is_perpendicular else 1.0

    def _build_model(self, line: Line, vertical_tolerance: Floats) -> ApproximateModel:
        if not self.is_perpendicular:
            return ApproximateModel(line, vertical_tolerance)
        scale = self._get_vertical_scale(line)
        direction = (1 / scale, line.slope / scale)
        return ApproximateModel(Line2D((line.x0, line.y0), direction), vertical_tolerance / scale)


def _convert_to_line(model: Model) -> Line:
    if isinstance(model, Line2D):
        return Line(model.slope, *model.point)
    assert isinstance(model, Line)
    return model


class GenericFitter(ModelFitter):
    """For any other model class. A `Recorder` stores the model object, so nothing is rounded."""

    def fit_points(self, points: Floats, uncertainty: float = 0.0) -> list[ApproximateModel]:
        with suppress(DegenerateError):
            model = self.problem.model_spec.fit(points)
            return [ApproximateModel(model, self._tolerance + 3 * uncertainty)]
        return []

    def build_logged_model(
        self, entry: LogEntry, sample_fit: ApproximateModel | None
    ) -> ApproximateModel | None:
        return None if entry.model is None else ApproximateModel(entry.model, self._tolerance)

    def is_logged_model(self, entry: LogEntry, fit: ApproximateModel, points: Floats) -> bool:
        assert entry.model is not None
        threshold, distances = self.problem.threshold, compute_distances(entry.model, points)
        if len(points) <= self.problem.model_spec.min_samples and distances.max() > threshold:
            return False  # even if the models are equal, because the class's `fit` may be faulty
        differences = abs(distances - compute_distances(fit.model, points))
        return bool(differences.max() <= MODEL_TOLERANCE * threshold + fit.tolerance)

    @property
    def _tolerance(self) -> float:
        return 10 * float(self.data_error.max())
