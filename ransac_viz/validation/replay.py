"""Recomputation of a logged trial under one interpretation of the program."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ransac_viz.core.arrays import Floats, Indices, Mask, Range, select_rows
from ransac_viz.core.problem import Problem
from ransac_viz.validation.findings import FaultKind
from ransac_viz.validation.fitters import ApproximateModel, ModelFitter
from ransac_viz.validation.log import LogEntry

MAX_REFIT_ITERATIONS = 30
DEGENERATE_X_FRACTION = 0.01  # a program may skip a sample that spans less of the x range


@dataclass(frozen=True, eq=False)
class IndexMapping:
    """Maps the program's indices to indices into `problem.points`."""

    base: int  # 0 or 1
    point_indices: Indices  # -1 for a skipped row

    @property
    def n_points(self) -> int:
        return int(np.count_nonzero(self.point_indices >= 0))

    def has_indices(self, indices: Indices) -> bool:
        end = self.base + len(self.point_indices)
        return bool(indices.min() >= self.base and indices.max() < end)

    def map_indices(self, indices: Indices | tuple[int, ...]) -> Indices:
        return self.point_indices[np.asarray(indices, dtype=np.intp) - self.base]


@dataclass(frozen=True)
class InlierRule:
    """The test by which the program accepts a residual."""

    threshold: float
    fault_kind: FaultKind | None = None

    @property
    def residual_ranges(self) -> tuple[Range, ...]:
        """The candidate ranges. Without abs(), the order of subtraction picks the open side."""
        if self.fault_kind is FaultKind.NO_ABS:
            return (-np.inf, self.threshold), (-self.threshold, np.inf)
        return ((-self.threshold, self.threshold),)


@dataclass(frozen=True, eq=False)
class InlierBounds:
    """The inliers of `fit`. A point within its tolerance of the boundary is only `possible`."""

    fit: ApproximateModel
    residual_range: Range
    certain: Mask
    possible: Mask

    @property
    def min_count(self) -> int:
        return int(np.count_nonzero(self.certain))

    @property
    def max_count(self) -> int:
        return int(np.count_nonzero(self.possible))

    def find_mismatches(self, mask: Mask) -> Mask:
        """Return the points that `mask` misclassifies."""
        return np.where(mask, ~self.possible, self.certain)


@dataclass(frozen=True, eq=False)
class TrialReplay:
    inliers: InlierBounds | None  # of the model that the program scored; None if it had none
    sample_fit: ApproximateModel | None = None
    matches_model: bool = True
    matches_count: bool = True
    is_refit: bool = False  # `inliers` belongs to a refit


@dataclass(frozen=True, eq=False)
class LogInterpretation:
    """One hypothesis about how the program indexes, fits and counts."""

    index_mapping: IndexMapping
    fitter: ModelFitter
    rule: InlierRule
    uses_refit: bool
    excludes_sample: bool  # the inlier count omits the sample's own points
    variants: tuple[str, ...]  # names of the deviations from the basic algorithm

    @property
    def problem(self) -> Problem:
        return self.fitter.problem

    @np.errstate(all="ignore")
    def replay_trial(self, entry: LogEntry) -> TrialReplay:
        """Search the sample's fits, then their refits, for one that reproduces `entry`."""
        fitter, subset = self.fitter, self.index_mapping.map_indices(entry.subset)
        sample = self.problem.points[subset]
        fits = fitter.fit_points(sample) if subset.min() >= 0 else []
        sample_fit = fits[0] if fits else None
        logged = fitter.build_logged_model(entry, sample_fit)
        if sample_fit is None or (logged is None and self._is_skipped(entry, sample)):
            return self._replay_degenerate_trial(entry, logged, sample)

        matching = [fit for fit in fits if not logged or fitter.is_logged_model(entry, fit, sample)]
        # The program may have counted with the rounded parameters that it logged.
        rounded = (
            [ApproximateModel(logged.model, sample_fit.tolerance)] if logged and matching else []
        )
        for fit in (*matching, *rounded):
            if inliers := self.match_inliers(entry, fit):
                return TrialReplay(inliers, sample_fit)

        refits = [each for fit in fits if self.uses_refit for each in self.iter_refits(fit, subset)]
        matching_refits = [
            fit for fit, points in refits if logged and fitter.is_logged_model(entry, fit, points)
        ]
        matches_model = bool(matching or matching_refits)
        candidates = [logged] if logged and not matching else []
        if matching_refits:  # the logged count may precede the refit
            candidates = [*matching_refits, *candidates, *fits, *(fit for fit, _ in refits)]
        elif matching:  # the logged model may precede the refit
            candidates = [fit for fit, _ in (refits[:1] if logged else refits)]
        for fit in candidates:
            if inliers := self.match_inliers(entry, fit):
                is_refit = matches_model and fit not in fits
                return TrialReplay(inliers, sample_fit, matches_model, is_refit=is_refit)
        fit = [*matching, *candidates][0]
        inliers = self.classify_points(fit, self.rule.residual_ranges[0], subset)
        return TrialReplay(
            inliers, sample_fit, matches_model, matches_count=False, is_refit=fit in matching_refits
        )

    def match_inliers(self, entry: LogEntry, fit: ApproximateModel) -> InlierBounds | None:
        """Return the inliers of `fit` if they agree with the count and the mask in `entry`."""
        subset, count = self.index_mapping.map_indices(entry.subset), entry.n_inliers
        logged_mask = self.get_logged_mask(entry)
        for residual_range in self.rule.residual_ranges:
            inliers = self.classify_points(fit, residual_range, subset)
            if count is not None and not inliers.min_count <= count <= inliers.max_count:
                continue
            if logged_mask is None or not inliers.find_mismatches(logged_mask).any():
                return inliers
        return None

    def get_logged_mask(self, entry: LogEntry) -> Mask | None:
        if (rows := entry.inliers) is None:
            return None
        point_indices = self.index_mapping.point_indices
        inlier_indices = point_indices[rows[rows < len(point_indices)]]
        return np.isin(np.arange(len(self.problem.points)), inlier_indices)

    def classify_points(
        self, fit: ApproximateModel, residual_range: Range, subset: Indices
    ) -> InlierBounds:
        residuals, (low, high) = fit.model.residuals(self.problem.points), residual_range
        margins = np.minimum(residuals - low, high - residuals)
        certain, possible = margins > fit.tolerance, margins >= -fit.tolerance
        if self.excludes_sample:
            certain[subset] = possible[subset] = False
        return InlierBounds(fit, residual_range, certain, possible)

    def iter_refits(
        self, initial: ApproximateModel, subset: Indices
    ) -> Iterator[tuple[ApproximateModel, Floats]]:
        """Yield (refit, its input points) until convergence, for each range and fitting method."""
        for bounds, method in product(self.rule.residual_ranges, range(self.fitter.n_methods)):
            is_ambiguous = yield from self._refit(initial, subset, bounds, method, inclusive=True)
            if is_ambiguous:
                yield from self._refit(initial, subset, bounds, method, inclusive=False)

    def _refit(
        self,
        initial: ApproximateModel,
        subset: Indices,
        bounds: Range,
        method: int,
        inclusive: bool,
    ) -> Generator[tuple[ApproximateModel, Floats], None, bool]:
        """Yield each refit. Return True if any point lay on the boundary of `bounds`."""
        model, uncertainty = initial.model, 0.0
        seen_masks: set[bytes] = set()
        while len(seen_masks) < MAX_REFIT_ITERATIONS:
            fit = ApproximateModel(model, initial.tolerance)
            inliers = self.classify_points(fit, bounds, subset)
            mask = (inliers.possible if inclusive else inliers.certain).copy()
            mask[subset] |= self.excludes_sample
            points = select_rows(self.problem.points, mask)
            if mask.tobytes() in seen_masks or len(points) < self.problem.model_spec.min_samples:
                break
            seen_masks.add(mask.tobytes())
            # Rounding may have admitted only some boundary points, and each one shifts the refit.
            boundary_fraction = (inliers.max_count - inliers.min_count) / len(points)
            uncertainty = max(uncertainty, self.rule.threshold * boundary_fraction**0.5)
            for refit in self.fitter.fit_points(points, uncertainty)[method : method + 1]:
                model = refit.model
                yield refit, points
        return uncertainty > 0

    def _is_skipped(self, entry: LogEntry, sample: Floats) -> bool:
        if entry.n_inliers is None or entry.n_inliers > 0:
            return False
        x_extent = np.ptp(self.problem.points[:, 0])
        return bool(np.ptp(sample[:, 0]) <= DEGENERATE_X_FRACTION * x_extent)

    def _replay_degenerate_trial(
        self, entry: LogEntry, logged: ApproximateModel | None, sample: Floats
    ) -> TrialReplay:
        """Accept any handling of a degenerate sample, since there are many valid ones.

        The exception is a NaN model that counts every point as an inlier, and so becomes the best.
        """
        for fit in (logged, self.fitter.fit_vertical(sample) if entry.n_inliers else None):
            if fit and (inliers := self.match_inliers(entry, fit)):
                return TrialReplay(inliers)
        is_nan_model = logged is None and self.fitter.log.has_models
        counts_all = is_nan_model and entry.n_inliers == len(self.problem.points)
        return TrialReplay(
            None, matches_count=not counts_all or self.rule.fault_kind is FaultKind.NO_ABS
        )
