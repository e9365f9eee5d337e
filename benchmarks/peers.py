"""Baseline implementations, written as each library's documentation recommends."""

import random
from functools import partial
from unittest.mock import patch

import imageio.v3 as iio
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ransac_viz import Run

FRAME_MS = 100


class MatplotlibPlot:
    """800x500: points, band, lines and sample beside a score chart, and two lines of text.

    The artists are created once and then updated, which is faster than clearing the axes.
    """

    def __init__(self, run: Run) -> None:
        self.run, points = run, run.data.points
        self.figure = Figure((8, 5), 100)
        self.canvas = FigureCanvasAgg(self.figure)
        main, side = self.figure.subplots(1, 2, width_ratios=(2.2, 1))
        self.figure.subplots_adjust(0.06, 0.18, 0.98, 0.88)
        self.x_limits, y_limits = np.transpose([points.min(axis=0), points.max(axis=0)])
        main.set(xlim=self.x_limits, ylim=y_limits, xlabel="x", ylabel="y")
        side.set(xlim=(0, len(run.trials)), ylim=(0, len(points) * 0.6), title="Inliers")
        (self.band,) = main.fill([0], [0], color="#dfeffb")
        (self.outliers,) = main.plot([], [], "x", color="grey", ms=3, label="outlier")
        (self.inliers,) = main.plot([], [], "o", color="#0069a8", ms=3, label="inlier")
        (self.best,) = main.plot([], [], "--", color="#008561", lw=2)
        (self.line,) = main.plot([], [], color="#c85200", lw=2)
        (self.sample,) = main.plot([], [], "o", color="#c85200", mfc="none", ms=12, mew=2)
        (self.scores,) = side.plot([], [], color="grey", drawstyle="steps-mid")
        self.heading = self.figure.text(0.02, 0.93, "", size=18)
        self.caption = self.figure.text(0.02, 0.03, "", size=15)
        side.legend(handles=[self.inliers, self.outliers], loc="upper right")
        self.animated_artists = [
            self.band,
            self.outliers,
            self.inliers,
            self.best,
            self.line,
            self.sample,
        ]
        self.animated_artists += [self.scores, self.heading, self.caption]

    def update(self, frame: int) -> None:
        trials, points = self.run.trials, self.run.data.points
        trial, x_limits = trials[frame % len(trials)], self.x_limits
        best = next(each for each in trials[trial.index :: -1] if each.is_best)
        y, mask = trial.model.predict(x_limits), trial.inlier_mask
        upper, lower = y + self.run.residual_threshold, y - self.run.residual_threshold
        self.band.set_xy(np.column_stack([[*x_limits, *x_limits[::-1]], [*upper, *lower[::-1]]]))
        self.outliers.set_data(*points[~mask].T)
        self.inliers.set_data(*points[mask].T)
        self.best.set_data(x_limits, best.model.predict(x_limits))
        self.line.set_data(x_limits, y)
        self.sample.set_data(*points[trial.subset].T)
        scores = [each.n_inliers for each in trials[: trial.index + 1]]
        self.scores.set_data(range(len(scores)), scores)
        self.heading.set_text(f"Trial {trial.index + 1}")
        self.caption.set_text(f"This trial: {trial.n_inliers} inliers. Best: {best.n_inliers}.")

    def get_rgb(self) -> np.ndarray:
        return np.asarray(self.canvas.buffer_rgba())[..., :3].copy()


def write_with_func_animation(run: Run, n_frames: int, path: str) -> None:
    plot = MatplotlibPlot(run)
    FuncAnimation(plot.figure, plot.update, n_frames).save(path, PillowWriter(1000 // FRAME_MS))


def write_with_full_redraw(run: Run, n_frames: int, path: str) -> None:
    plot, frames = MatplotlibPlot(run), []
    for frame in range(n_frames):
        plot.update(frame)
        plot.canvas.draw()
        frames.append(plot.get_rgb())
    iio.imwrite(path, frames, duration=FRAME_MS, loop=0)


def write_with_blitting(run: Run, n_frames: int, path: str) -> None:
    plot, frames = MatplotlibPlot(run), []
    for artist in plot.animated_artists:
        artist.set_animated(True)
    plot.canvas.draw()
    background = plot.canvas.copy_from_bbox(plot.figure.bbox)
    for frame in range(n_frames):
        plot.update(frame)
        plot.canvas.restore_region(background)
        for artist in plot.animated_artists:
            plot.figure.draw_artist(artist)
        frames.append(plot.get_rgb())
    iio.imwrite(path, frames, duration=FRAME_MS, loop=0)


def fit_with_sklearn(points: np.ndarray, threshold: float, n_trials: int) -> None:
    from sklearn.linear_model import RANSACRegressor

    regressor = RANSACRegressor(residual_threshold=threshold, max_trials=n_trials, random_state=0)
    with patch("sklearn.linear_model._ransac._dynamic_max_trials", lambda *_: n_trials):
        regressor.fit(points[:, :-1], points[:, -1])  # no option disables early stopping
    assert regressor.n_trials_ == n_trials


def fit_with_skimage(
    model_name: str, min_samples: int, points: np.ndarray, threshold: float, n_trials: int
) -> None:
    from skimage import measure

    calls = []
    with patch("skimage.measure.fit._dynamic_max_trials", lambda *_: n_trials):
        measure.ransac(
            *(points, getattr(measure, model_name), min_samples, threshold),
            is_data_valid=lambda _: not calls.append(1),
            max_trials=n_trials,
            rng=0,
        )
    assert len(calls) == n_trials


def fit_with_pyransac3d(
    model_name: str, points: np.ndarray, threshold: float, n_trials: int
) -> None:
    import pyransac3d

    random.seed(0)
    getattr(pyransac3d, model_name)().fit(points, threshold, maxIteration=n_trials)


def fit_with_open3d(points: np.ndarray, threshold: float, n_trials: int) -> tuple[np.ndarray, list]:
    """Return the plane's coefficients and the inlier indices."""
    import open3d

    open3d.utility.random.seed(0)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    return cloud.segment_plane(threshold, 3, n_trials, probability=1.0)


GIF_WRITERS = {
    "matplotlib, FuncAnimation with PillowWriter": write_with_func_animation,
    "matplotlib, a full redraw, imageio": write_with_full_redraw,
    "matplotlib, blitting, imageio": write_with_blitting,
}
# By our model: each library that fits it with the same residuals.
FIT_FUNCTIONS = {
    "line": {"scikit-learn": fit_with_sklearn},
    "linear": {"scikit-learn": fit_with_sklearn},
    "line2d": {"scikit-image": partial(fit_with_skimage, "LineModelND", 2)},
    "circle": {"scikit-image": partial(fit_with_skimage, "CircleModel", 3)},
    "plane": {"Open3D": fit_with_open3d, "pyRANSAC-3D": partial(fit_with_pyransac3d, "Plane")},
    "sphere": {"pyRANSAC-3D": partial(fit_with_pyransac3d, "Sphere")},
    "line3d": {
        "scikit-image": partial(fit_with_skimage, "LineModelND", 2),
        "pyRANSAC-3D": partial(fit_with_pyransac3d, "Line"),
    },
}
