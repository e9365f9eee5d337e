"""See and teach RANSAC.

Examples
--------
>>> import ransac_viz as rv
>>> run = rv.fit("stars")
>>> animation = rv.animate(run)  # animation.save("ransac.gif") writes it
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from ransac_viz.api.animation import Animation as Animation
    from ransac_viz.api.animation import concat_animations as concat_animations
    from ransac_viz.api.comparison import compare_runs as compare_runs
    from ransac_viz.api.fitting import fit as fit
    from ransac_viz.api.lessons import course as course
    from ransac_viz.api.lessons import lesson as lesson
    from ransac_viz.api.matching import match as match
    from ransac_viz.api.rendering import animate as animate
    from ransac_viz.api.rendering import post as post
    from ransac_viz.api.replays import from_skimage as from_skimage
    from ransac_viz.api.replays import from_sklearn as from_sklearn
    from ransac_viz.api.stability import StabilityReport as StabilityReport
    from ransac_viz.api.stability import analyze_stability as analyze_stability
    from ransac_viz.api.style_file import style as style
    from ransac_viz.api.validation import Recorder as Recorder
    from ransac_viz.api.validation import Report as Report
    from ransac_viz.api.validation import check as check
    from ransac_viz.api.validation import exercise as exercise
    from ransac_viz.common.errors import InputError as InputError
    from ransac_viz.core.model import DegenerateError as DegenerateError
    from ransac_viz.core.run import Run as Run
    from ransac_viz.core.trial import Trial as Trial
    from ransac_viz.models.circle import Circle as Circle
    from ransac_viz.models.cylinder import Cylinder as Cylinder
    from ransac_viz.models.ellipse import Ellipse as Ellipse
    from ransac_viz.models.fundamental import Fundamental as Fundamental
    from ransac_viz.models.line import Line as Line
    from ransac_viz.models.line2d import Line2D as Line2D
    from ransac_viz.models.line3d import Line3D as Line3D
    from ransac_viz.models.linear import Linear as Linear
    from ransac_viz.models.plane import Plane as Plane
    from ransac_viz.models.polynomial import Cubic as Cubic
    from ransac_viz.models.polynomial import Parabola as Parabola
    from ransac_viz.models.polynomial import Quartic as Quartic
    from ransac_viz.models.polynomial import Quintic as Quintic
    from ransac_viz.models.sphere import Sphere as Sphere
    from ransac_viz.models.transforms import Affine as Affine
    from ransac_viz.models.transforms import Homography as Homography
    from ransac_viz.models.transforms import Similarity as Similarity
    from ransac_viz.models.transforms import Translation as Translation
    from ransac_viz.web.widget import PlaygroundWidget as PlaygroundWidget
else:
    # Each name is imported on first access, so that --help loads no NumPy and `fit` no matplotlib.
    _EXPORTS = {
        "ransac_viz.api.animation": ["Animation", "concat_animations"],
        "ransac_viz.api.comparison": ["compare_runs"],
        "ransac_viz.api.replays": ["from_skimage", "from_sklearn"],
        "ransac_viz.api.stability": ["StabilityReport", "analyze_stability"],
        "ransac_viz.models.cylinder": ["Cylinder"],
        "ransac_viz.models.line3d": ["Line3D"],
        "ransac_viz.web.widget": ["PlaygroundWidget"],
        "ransac_viz.api.fitting": ["fit"],
        "ransac_viz.api.lessons": ["course", "lesson"],
        "ransac_viz.api.matching": ["match"],
        "ransac_viz.api.rendering": ["animate", "post"],
        "ransac_viz.api.style_file": ["style"],
        "ransac_viz.api.validation": ["Recorder", "Report", "check", "exercise"],
        "ransac_viz.common.errors": ["InputError"],
        "ransac_viz.core.model": ["DegenerateError"],
        "ransac_viz.core.run": ["Run"],
        "ransac_viz.core.trial": ["Trial"],
        "ransac_viz.models.circle": ["Circle"],
        "ransac_viz.models.ellipse": ["Ellipse"],
        "ransac_viz.models.fundamental": ["Fundamental"],
        "ransac_viz.models.line": ["Line"],
        "ransac_viz.models.line2d": ["Line2D"],
        "ransac_viz.models.linear": ["Linear"],
        "ransac_viz.models.plane": ["Plane"],
        "ransac_viz.models.polynomial": ["Parabola", "Cubic", "Quartic", "Quintic"],
        "ransac_viz.models.sphere": ["Sphere"],
        "ransac_viz.models.transforms": ["Translation", "Similarity", "Affine", "Homography"],
    }
    _MODULE_BY_NAME = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = list(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_NAME[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
