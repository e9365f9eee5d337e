"""The registry of built-in data sets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

import numpy as np

from ransac_viz.core.data import Dataset
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.core.space import CloudSpace
from ransac_viz.datasets import synthetic, synthetic_clouds
from ransac_viz.datasets.synthetic import DataGenerator
from ransac_viz.datasets.synthetic_clouds import XYZ
from ransac_viz.options.ransac import RansacOptions

ROUSSEEUW_LEROY = "Rousseeuw and Leroy (1987), Robust Regression and Outlier Detection"


@dataclass(frozen=True)
class BuiltinDataset:
    description: str
    source: str
    load: Callable[..., Dataset]
    residual_threshold: float | str
    model: str | None = None
    instances: int = 1


def compute_threshold(noise: float) -> float:
    """Return 2.5 times the standard deviation `noise`, to two significant digits."""
    return float(f"{2.5 * noise:.2g}")


def _build_synthetic(
    description: str, generator: DataGenerator, model: str | None = None, instances: int = 1
) -> BuiltinDataset:
    return BuiltinDataset(
        description, "synthetic", generator, compute_threshold(generator.noise), model, instances
    )


def _load_csv_sample(name: str) -> Dataset:
    path = files(__package__).joinpath("samples", f"{name}.csv")
    header, *rows = path.read_text("utf-8").splitlines()
    return Dataset(np.loadtxt(rows, delimiter=","), tuple(header.split(",")))


def _load_floor() -> Dataset:
    """Return the cloud in meters, in camera coordinates: x right, y down and z forward."""
    with files(__package__).joinpath("samples", "floor.npz").open("rb") as file:
        arrays = dict(np.load(file))
    return Dataset(arrays["millimetres"].T / 1000, XYZ, space=CloudSpace(arrays["colours"].T))


BUILTINS = {
    "line": _build_synthetic("A line, with as many outliers as inliers", synthetic.DEFAULT_LINE),
    "housing": BuiltinDataset(
        "Boston house prices (MEDV) against rooms (RM)",
        "Harrison and Rubinfeld (1978)",
        partial(_load_csv_sample, "housing"),
        3.0,
    ),
    "stars": BuiltinDataset(
        "Star cluster CYG OB1: four giants tip least squares over",
        f"C. Doom, in {ROUSSEEUW_LEROY}",
        partial(_load_csv_sample, "stars"),
        "auto",
    ),
    "phones": BuiltinDataset(
        "International calls from Belgium, 1950 to 1973",
        f"Belgian Statistical Survey, in {ROUSSEEUW_LEROY}",
        partial(_load_csv_sample, "phones"),
        0.4,
    ),
    "anscombe": BuiltinDataset(
        "Anscombe's third set: a clean line and one outlier",
        "Anscombe (1973), Graphs in Statistical Analysis",
        partial(_load_csv_sample, "anscombe"),
        0.3,
    ),
    "gallery": BuiltinDataset(
        "A steep line and a distant clump",
        "synthetic, in the shape of scikit-learn's RANSAC example",
        synthetic.GALLERY,
        30.0,
    ),
    "wall": _build_synthetic("An upright line", synthetic.WALL, "line2d"),
    "parabola": _build_synthetic("An arch", synthetic.PARABOLA, "poly2"),
    "cubic": _build_synthetic("A curve with two bends", synthetic.CUBIC, "poly3"),
    "quartic": _build_synthetic("A curve with three bends", synthetic.QUARTIC, "poly4"),
    "quintic": _build_synthetic("A curve with four bends", synthetic.QUINTIC, "poly5"),
    "circle": _build_synthetic("A ring in clutter", synthetic.CIRCLE, "circle"),
    "ellipse": _build_synthetic("An ellipse in clutter", synthetic.ELLIPSE, "ellipse"),
    "plane": _build_synthetic("A plane in three dimensions", synthetic.PLANE, "linear"),
    "floor": BuiltinDataset(
        "A motorcycle in a garage, as a depth camera sees it",
        "Middlebury 2014 stereo data: Scharstein, Hirschmüller, Kitajima, Krathwohl, Nešić, Wang "
        "and Westling (GCPR 2014)",
        _load_floor,
        0.02,
        "plane",
    ),
    "room": _build_synthetic(
        "A floor, two walls and some furniture", synthetic_clouds.ROOM, "plane", instances=3
    ),
    "ball": _build_synthetic("A sphere in clutter", synthetic_clouds.BALL, "sphere"),
    "pipe": _build_synthetic("A leaning pipe in clutter", synthetic_clouds.PIPE, "cylinder"),
    "cable": _build_synthetic("A 3-D line in clutter", synthetic_clouds.CABLE, "line3d"),
    "factors": _build_synthetic("y from three x columns", synthetic.FACTORS, "linear"),
    "crossing": _build_synthetic("Three crossing lines", synthetic.CROSSING, "line2d", instances=4),
    "coins": _build_synthetic("The rims of three coins", synthetic.COINS, "circle", instances=4),
}


def select_builtin_name(settings: RansacOptions) -> str:
    """Return the name of the built-in data set that best demonstrates `settings`."""
    if settings.normal is not None and settings.model in (None, "plane"):
        return "room"
    if settings.instances > 1 and settings.model not in ("sphere", "cylinder", "line3d"):
        names_by_model: dict[object, str] = {"circle": "coins", "plane": "room"}
        return names_by_model.get(settings.model, "crossing")
    if settings.model == "plane" and not SCORINGS[settings.score].takes_threshold:
        return "plane"  # under half of the points of `floor` are inliers
    return next(
        (name for name, builtin in BUILTINS.items() if builtin.model == settings.model), "line"
    )
