"""What differs between several fits. The picture and the terminal both read it from here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from ransac_viz.core.arrays import Floats, compute_resolution
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import ThresholdFault
from ransac_viz.core.model import Model
from ransac_viz.core.run import Run
from ransac_viz.core.space import Space

# The relative standard error of the median absolute value of n normal residuals, times sqrt(n).
MEDIAN_ERROR = 1.17
MIN_TIE_MARGIN = 0.05
MAX_AGREEING_MARGINS = 3  # beyond this, even fits that look alike are ranked
MAX_OFFSET_FRACTION = 0.06  # of the inliers' span, between two models that are nearly the same
MIN_MINORITY_RATIO = 1.5  # of a run's inlier count to that of every other method
RELATIVE_RESOLUTION = 1e-6  # a smaller relative difference is rounding error
MAX_ROUNDING_STEPS = 1000  # the error of a fit, in units of the floating-point resolution


@dataclass(frozen=True, eq=False)
class ComparedFit:
    """The result of `run` or, with `method`, another fit to its data at its threshold."""

    label: str
    run: Run
    result: Consensus | None
    method: str = ""

    @classmethod
    def from_run(cls, label: str, run: Run) -> "ComparedFit":
        return cls(label, run, run.result)

    @classmethod
    def from_model(cls, label: str, run: Run, model: Model | None, method: str) -> "ComparedFit":
        points, threshold = run.data.points, run.residual_threshold
        if model is None:
            return cls(label, run, None, method)
        count = int(np.count_nonzero(compute_distances(model, points) <= threshold))
        return cls(label, run, Consensus(points, model, threshold, count, count), method)

    @property
    def is_found(self) -> bool:
        return self.result is not None and (bool(self.method) or self.run.outcome == "found")

    @property
    def structures(self) -> list[Consensus]:
        """The result or, for a sequential run that found any, that of each instance."""
        instances = [] if self.method or not self.run.later_runs else self.run.instances
        return [each for each in [run.result for run in instances] or [self.result] if each]

    @property
    def n_inliers(self) -> int:
        return sum(structure.n_inliers for structure in self.structures)

    @property
    def trial_count(self) -> int:
        return sum(len(run.trials) for run in (self.run, *self.run.later_runs))

    @cached_property
    def distances(self) -> Floats:
        """The absolute residual of each point, which is infinite if there is no model."""
        points = self.run.data.points
        if self.result is None:
            return np.full(len(points), np.inf)
        return np.asarray(np.fmin(compute_distances(self.result.model, points), np.inf))

    @cached_property
    def median_distance(self) -> float:
        """The median absolute residual, or 0 if that is rounding error."""
        y, median = self.run.data.points[:, -1], float(np.median(self.distances))
        spread = float(np.median(np.abs(y - np.median(y))))
        tolerance = max(RELATIVE_RESOLUTION * spread, _compute_rounding_error(y))
        return median if median > tolerance else 0.0

    @property
    def rms_distance(self) -> float:
        return float(np.hypot.reduce(self.distances)) / math.sqrt(len(self.distances))


@dataclass(frozen=True)
class Difference:
    """`kind` is a key of the catalog's [difference] table, and `fits` are those that it names."""

    kind: str
    fits: Sequence[ComparedFit] = ()


@dataclass(frozen=True, eq=False)
class Comparison:
    fits: tuple[ComparedFit, ...]

    @property
    def runs(self) -> list[Run]:
        return [fit.run for fit in self.fits if not fit.method]

    @property
    def has_other_methods(self) -> bool:
        return any(fit.method for fit in self.fits)

    @cached_property
    def has_same_data(self) -> bool:
        first, *others = (fit.run.data.points for fit in self.fits)
        return all(np.array_equal(first, points) for points in others)

    @cached_property
    def difference(self) -> Difference:
        """The most important way in which the fits differ."""
        return self._compare_methods() if self.has_other_methods else self._compare_runs()

    @cached_property
    def threshold_faults(self) -> dict[ComparedFit, ThresholdFault]:
        """Each run's own, completed so that they are monotonic in the threshold.

        A very tight or loose band may find another structure, and so hide its fault.
        """
        own = {
            fit: fit.run.threshold_diagnostics.threshold_fault
            for fit in self.fits
            if not fit.method
        }
        faults = {fit: fault for fit, fault in own.items() if fault}
        for (fit, fault), other in product(faults.copy().items(), own):
            excess = other.run.residual_threshold - fit.run.residual_threshold
            is_same_model = other.run.problem.model_spec.name == fit.run.problem.model_spec.name
            is_worse = excess < 0 if fault == "too_tight" else excess > 0
            if is_worse and is_same_model and self.has_same_data:
                faults.setdefault(other, fault)
        return faults

    def _compare_runs(self) -> Difference:
        fits = self.fits
        if failed := [fit for fit in fits if not fit.is_found]:
            return Difference("none_found" if len(failed) == len(fits) else "not_found", failed)
        if len({len(fit.run.instances) for fit in fits}) > 1:
            return Difference("instances")
        has_same_trials = len({fit.trial_count for fit in fits}) == 1
        if not self.has_same_data:
            return Difference("other_data_inliers" if has_same_trials else "other_data")
        if conflicts := self._find_conflicts():
            odd = [fit for fit in fits if all(fit in pair for pair in conflicts)]
            is_alone = len(odd) == 1 and len(conflicts) == len(fits) - 1
            return Difference("one_model", odd) if is_alone else Difference("models")
        if len({fit.n_inliers for fit in fits}) > 1:
            return Difference("inliers")
        if not has_same_trials:
            return Difference("trials")
        is_inlier = [fit.run.labels >= 0 for fit in fits]
        is_same = all(np.array_equal(is_inlier[0], mask) for mask in is_inlier)
        return Difference("nothing" if is_same else "agree")

    def _compare_methods(self) -> Difference:
        """Rank by the median absolute residual. RANSAC maximizes the count in its band and least
        squares minimizes the RMS residual, so either of those would decide in advance."""
        fits = self.fits
        smallest = min(fit.median_distance for fit in fits)
        margin = max(MIN_TIE_MARGIN, MEDIAN_ERROR / math.sqrt(len(fits[0].distances))) * smallest
        is_close = all(
            fit.median_distance <= smallest + MAX_AGREEING_MARGINS * margin for fit in fits
        )
        if is_close and all(fit.result for fit in fits) and not self._find_conflicts():
            return Difference("agree")
        if minority := self._find_minority_fit():
            return Difference("minority", [minority])
        closest = [fit for fit in fits if fit.median_distance <= smallest + margin]
        if len(closest) == len(fits):
            return Difference("all_tie", closest)
        if len(closest) > 2:
            return Difference("farthest", [fit for fit in fits if fit not in closest])
        return Difference("closest" if len(closest) == 1 else "two_tie", closest)

    def _find_minority_fit(self) -> ComparedFit | None:
        """Return a run whose structure has under half of the points, and which the other methods
        miss. The median residual is then that of an outlier, and so ranks nothing."""
        best = max(self.fits, key=lambda fit: fit.n_inliers)
        if best.method or not (best.result and best.is_found):
            return None
        count, others = best.result.n_inliers, (fit for fit in self.fits if fit.method)
        is_minority = 2 * count < len(best.result.points)
        is_missed = all(count >= MIN_MINORITY_RATIO * fit.n_inliers for fit in others)
        if (
            is_minority
            and is_missed
            and best.run.threshold_diagnostics.threshold_fault != "too_tight"
        ):
            return best
        return None

    def _find_conflicts(self) -> list[tuple[ComparedFit, ComparedFit]]:
        """Return the pairs of fits whose models differ visibly."""
        pairs = combinations(self.fits, 2)
        return [(a, b) for a, b in pairs if not (_is_matched(a, b) and _is_matched(b, a))]


def _is_matched(fit: ComparedFit, other: ComparedFit) -> bool:
    """Return True if each structure of `fit` is near one of `other`, in any order."""
    spaces = [each.run.problem.model_spec.space for each in (fit, other)]
    return all(
        any(_is_near(own, candidate, spaces) for candidate in other.structures)
        for own in fit.structures
    )


@np.errstate(all="ignore")
def _is_near(first: Consensus, second: Consensus, spaces: Sequence[Space]) -> bool:
    """Return True if the two models are nowhere farther apart than a reader would notice."""
    inliers = first.points[first.inlier_mask | second.inlier_mask]
    if not len(inliers):
        inliers = first.points
    # Two graphs may part only beyond their inliers.
    points = first.points if all(space.predicts_y for space in spaces) else inliers
    own, other = first.model.residuals(points), second.model.residuals(points)
    offset = min(
        np.abs(own - other).max(), np.abs(own + other).max()
    )  # a shape's sign is arbitrary
    if spaces[0].default_threshold:  # matches, where a few pixels matter
        return bool(offset <= max(first.threshold, second.threshold))
    values = inliers[:, spaces[0].residual_columns]
    tolerance = max(RELATIVE_RESOLUTION * first.threshold, _compute_rounding_error(values))
    return bool(offset <= max(MAX_OFFSET_FRACTION * np.ptp(values, axis=0).max(), tolerance))


def _compute_rounding_error(values: Floats) -> float:
    return MAX_ROUNDING_STEPS * float(compute_resolution(values).max())
