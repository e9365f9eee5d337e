"""What is known of a run and of its data. `statistics` computes it, and every output reads it."""

from dataclasses import dataclass
from typing import Literal

from ransac_viz.core.consensus import Consensus

# "collinear": a surface through a row of points. "tangent": the band only touches other shapes.
# "volumetric": the band is so wide that its inliers fill a volume. "planar": a curved surface
# whose inliers a plane fits as well.
type Degeneracy = Literal["collinear", "planar", "tangent", "volumetric"]
type Assessment = Literal["convincing", "chance"] | Degeneracy
type Pattern = Literal["bends", "widens", "narrows"]
type ThresholdFault = Literal["too_tight", "too_loose"]
# "rival": its band holds more points. "differs": for no known reason. "unknown": no comparison.
type LeastSquaresEffect = Literal["agrees", "dragged", "nudged", "rival", "differs", "unknown"]


@dataclass(frozen=True)
class SceneDepth:
    """The best homography and fundamental matrix of two photos. The scene may be neither."""

    plane: Consensus
    epipolar: Consensus
    is_flat: bool  # or the camera only rotated; either way, many fundamental matrices fit
    is_deep: bool


@dataclass(frozen=True)
class Diagnostics:
    # Of the data alone, and so the same for every threshold, seed and scoring:
    suggested_threshold: float | None = None  # None if no structure is significant
    pattern: Pattern | None = None
    better_model: str | None = None  # the name of a built-in model that fits far better
    depth: SceneDepth | None = None
    # Of the run, compared with the data:
    excluded_angle: float | None = None  # from `normal`, if only a model beyond `max_angle` fits
    threshold_fault: ThresholdFault | None = None
    competing_model: Consensus | None = None  # a different one, with nearly as many inliers or more
    least_squares: LeastSquaresEffect = "unknown"
