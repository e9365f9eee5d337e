"""Estimation of a 3x3 matrix from matches, by the same equations as scikit-image."""

import math
from contextlib import suppress

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import DegenerateError

MIN_SPREAD = 0.5  # pixels; matches this close to one point or one line are degenerate
MAX_RELATIVE_SPREAD = 0.01  # of the largest coordinate; it lowers MIN_SPREAD for normalized ones
# The matrix is defined only up to scale, which the extra equation weights @ entries = 1 fixes. The
# weights are irrational, so that no typical matrix is orthogonal to them.
SCALE_WEIGHTS = np.sqrt([[2, 3, 5, 7, 11, 13, 17, 19, 23]])
RIGHT_HAND_SIDE = np.array([0.0] * 8 + [1.0])


def compute_min_spread(matches: Floats) -> float:
    return min(MIN_SPREAD, MAX_RELATIVE_SPREAD * float(np.abs(matches).max())) or MIN_SPREAD


class MatchPoints:
    """The points of a set of matches in images A and B, with their scatter matrices."""

    def __init__(self, matches: Floats) -> None:
        self.matches = matches
        self._centroid = matches.sum(axis=0) / len(matches)
        self._offsets = matches - self._centroid
        products = self._offsets.T.dot(self._offsets).tolist()
        # The sums of xx, xy and yy, in A and then in B.
        self._scatters = [(*products[x][x : x + 2], products[x + 1][x + 1]) for x in (0, 2)]

    def check_spread(self, needs_area: bool) -> None:
        """Raise DegenerateError for coincident points, or collinear ones if `needs_area`."""
        # The eigenvalues of a scatter matrix are the squared spreads along its principal axes.
        for xx, xy, yy in self._scatters:
            mean, half_difference = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
            if mean - half_difference >= MIN_SPREAD**2:  # the usual case, in every trial
                continue
            min_eigenvalue = compute_min_spread(self.matches) ** 2
            if mean + half_difference < min_eigenvalue:
                raise DegenerateError("same_point")
            if needs_area and mean - half_difference < min_eigenvalue:
                raise DegenerateError("collinear")

    def normalize_points(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return Hartley-normalized homogeneous points in A and B, and the two transforms."""
        xa, ya, xb, yb = self._centroid.tolist()
        sa, sb = (math.sqrt(2 * len(self.matches) / (xx + yy)) for xx, _, yy in self._scatters)
        to_a = np.array([sa, 0.0, -sa * xa, 0.0, sa, -sa * ya, 0.0, 0.0, 1.0]).reshape(3, 3)
        to_b = np.array([sb, 0.0, -sb * xb, 0.0, sb, -sb * yb, 0.0, 0.0, 1.0]).reshape(3, 3)
        rows = self._offsets.take([0, 1, 0, 2, 3, 0], axis=1) * [sa, sa, 0.0, sb, sb, 0.0]
        rows[:, 2::3] = 1
        return rows[:, :3], rows[:, 3:], to_a, to_b


def estimate_similarity(matches: Floats) -> Floats:
    """Solve b = s a + t by least squares, with points as complex numbers."""
    a, b = (matches[:, ::2] + 1j * matches[:, 1::2]).T
    offsets = a - a.mean()
    s = np.vdot(offsets, b - b.mean()) / np.vdot(offsets, offsets)
    t = b.mean() - s * a.mean()
    return np.array([[s.real, -s.imag, t.real], [s.imag, s.real, t.imag], [0, 0, 1]])


def estimate_homography(match_points: MatchPoints, is_affine: bool = False) -> Floats:
    """Solve b ~ H a by the direct linear transform, with two equations per match."""
    a, b, to_a, to_b = match_points.normalize_points()
    pairs = np.zeros((len(a), 2, 9))
    pairs[:, 0, :3] = pairs[:, 1, 3:6] = a
    pairs[:, :, 6:] = -b[:, :2, None] * a[:, None]
    equations = pairs.reshape(-1, 9)
    if is_affine:  # the last row is (0, 0, w)
        entries = np.insert(_compute_null_vector(np.delete(equations, [6, 7], axis=1)), 6, [0, 0])
    else:
        entries = _compute_null_vector(equations)
    matrix = np.linalg.solve(to_b, entries.reshape(3, 3).dot(to_a))
    if not matrix[2, 2]:
        raise DegenerateError("no_fit")
    return np.asarray(matrix / matrix[2, 2])


def estimate_fundamental(match_points: MatchPoints) -> Floats:
    """Solve b' F a = 0 by the eight-point algorithm, with one equation per match."""
    a, b, to_a, to_b = match_points.normalize_points()
    equations = (b[:, :, None] * a[:, None]).reshape(-1, 9)
    full_rank = _compute_null_vector(equations).reshape(3, 3)
    u, singular_values, vt = np.linalg.svd(full_rank)
    singular_values[2] = 0  # enforce rank 2, so that all epipolar lines meet at the epipole
    return np.asarray(to_b.T.dot(u * singular_values).dot(vt).dot(to_a))


def _compute_null_vector(equations: Floats) -> Floats:
    """Return the nonzero x that minimizes |equations @ x| / |x|, at an arbitrary scale."""
    if equations.shape == (8, 9):  # exactly determined, and LU is much faster than the SVD
        with suppress(np.linalg.LinAlgError):  # if it is singular, the SVD selects one solution
            return np.linalg.solve(np.concatenate([equations, SCALE_WEIGHTS]), RIGHT_HAND_SIDE)
    n_equations, n_unknowns = equations.shape
    return np.asarray(np.linalg.svd(equations, full_matrices=n_equations < n_unknowns)[2][-1])
