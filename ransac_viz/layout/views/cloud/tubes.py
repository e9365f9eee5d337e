"""A length of a cylinder in world coordinates, as one camera sees it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Mask

FRACTIONS = np.linspace(0, 1, 25)
HALF_TURN = np.pi * FRACTIONS  # the half of a ring that faces the viewer
TAIL_FRACTION = 0.04
RING_SPACING, MAX_RING_COUNT = 0.22, 12
MESH_LINE_ANGLES = np.radians([45, 90, 135])


@dataclass(frozen=True, eq=False)
class TubeSegment:
    """It runs from `start` along `axes[2]`, toward the viewer."""

    start: Floats
    axes: Floats  # as rows: across the line of sight, to the side that is visible, and the axis
    length: float
    radius: float
    view_slope: float  # of the line of sight: its travel along `axes[2]` per unit of `axes[1]`

    @classmethod
    def enclose(
        cls,
        axis: tuple[Floats, Floats],
        radius: float,
        support: Floats,
        sample: Floats,
        back: Floats,
    ) -> Self:
        """Return the part of `axis`, a point and a direction, that spans most of `support` and all
        of `sample`. The viewer is in the direction `back`."""
        point, direction = axis
        direction = np.copysign(1, direction @ back) * direction
        across = np.cross(direction, back + 1e-6 * np.roll(back, 1) + 1e-7)  # also if end-on
        across /= np.linalg.norm(across)
        front = np.cross(across, direction)
        # An infinite model also meets stray points, far beyond the ends of the object.
        positions = (support - point) @ direction
        low, high = np.quantile(positions, [TAIL_FRACTION, 1 - TAIL_FRACTION])
        margin = 2 * TAIL_FRACTION * (high - low)
        low, high = max(low - margin, positions.min()), min(high + margin, positions.max())
        low, high = np.quantile([low, high, *(sample - point) @ direction], [0, 1])
        view_slope = float(direction @ back / max(front @ back, 1e-6))
        axes = np.array([across, front, direction])
        return cls(point + low * direction, axes, float(high - low), radius, view_slope)

    def trace_silhouette(self) -> Floats:
        near, far = self._trace(HALF_TURN + np.pi, 1), self._trace(HALF_TURN, 0)
        return np.concatenate([near, far, near[:1]])[None]

    def trace_outline(self) -> Floats:
        """Return the silhouette, and the rest of the near end's rim."""
        return np.concatenate([self._trace(HALF_TURN, 1), self.trace_silhouette()[0]])[None]

    def trace_mesh(self) -> Floats:
        ring_count = int(np.clip(self.length / RING_SPACING, 2, MAX_RING_COUNT))
        rings = [self._trace(HALF_TURN, f) for f in np.linspace(0, 1, ring_count + 1)[1:-1]]
        lines = [self._trace(angle, FRACTIONS) for angle in MESH_LINE_ANGLES]
        return np.array(rings + lines)

    def trace_sheet(self, support: Floats) -> tuple[Floats, Floats]:
        """Return the outline and the mesh of only the arc that `support` spans."""
        across, front = self.axes[:2] @ (support - self.start).T
        middle = np.arctan2(front.mean(), across.mean())
        turns = (np.arctan2(front, across) - middle + np.pi) % (2 * np.pi) - np.pi
        angles = middle + turns.min() + np.ptp(turns) * FRACTIONS
        ends = [self._trace(angles, 0), self._trace(angles[::-1], 1), self._trace(angles[:1], 0)]
        arcs = [self._trace(angles, fraction) for fraction in FRACTIONS[4:-1:4]]
        lines = [self._trace(angle, FRACTIONS) for angle in angles[4:-1:4]]
        return np.concatenate(ends)[None], np.array(arcs + lines)

    def find_hidden(self, points: Floats, margin: float) -> Mask:
        """Return the points that are more than `margin` behind the visible side."""
        across, front, along = self.axes @ (points - self.start).T
        depths = np.sqrt(np.maximum(self.radius**2 - across**2, 0)) - front
        crossings = along + depths * self.view_slope
        is_off_surface = (front < 0) | (np.hypot(across, front) < self.radius - margin)
        is_within = (np.abs(across) < self.radius) & (crossings > 0) & (crossings < self.length)
        return np.asarray(is_within & is_off_surface)

    def _trace(self, angles: Floats | float, fractions: Floats | float) -> Floats:
        coordinates = np.broadcast_arrays(
            self.radius * np.cos(angles), self.radius * np.sin(angles), self.length * fractions
        )
        return np.asarray(self.start + np.column_stack(coordinates) @ self.axes)
