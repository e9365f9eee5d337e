"""`from_skimage` and the repetition of a replay, against scikit-image and scikit-learn."""

import json
import warnings

import numpy as np
import pytest
from skimage import measure, transform
from sklearn.linear_model import LinearRegression, RANSACRegressor, Ridge
from support import find_text_faults, get_captions

import ransac_viz as rv
from ransac_viz.core.loop import ransac
from ransac_viz.export.record import serialize_run

GENERATOR = np.random.default_rng(0)
ANGLES = GENERATOR.uniform(0, 2 * np.pi, 40)


def add_outliers(points, noise):
    points = points + GENERATOR.normal(0, noise, points.shape)
    points[::3] = GENERATOR.uniform(points.min(axis=0), points.max(axis=0), points[::3].shape)
    return points


LINE = add_outliers(np.outer(ANGLES, [3, 2]), 0.2)
PIXELS = add_outliers(np.outer(ANGLES, [2, 1]), 0.6).round().astype(int)  # with duplicates
CIRCLE = add_outliers(5 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), 0.1)
SOURCE = GENERATOR.uniform(0, 400, (40, 2))
TARGET = transform.EuclideanTransform(rotation=0.1, translation=(50, 10))(SOURCE)
MATCHES = SOURCE, add_outliers(TARGET, 0.5)
STEREO = SOURCE, add_outliers(SOURCE + np.outer(ANGLES, [9, 0]), 0.2)


class Parabola:
    """A user's class with both of scikit-image's interfaces, for data of two 1-D arrays."""

    @classmethod
    def from_estimate(cls, x, y):
        model = cls()
        return model if model.estimate(x, y) else None

    def estimate(self, x, y):
        self.params = np.linalg.lstsq(np.vander(x, 3), y)[0]
        return bool(abs(self.params[0]) < 1)

    def residuals(self, x, y):
        return y - np.polyval(self.params, x)


class VerticalResidualLine(measure.LineModelND):
    def residuals(self, data):
        return data[:, 1] - self.predict_y(data[:, 0])


CASES = {
    "line": (LINE, measure.LineModelND, 2, 0.5),
    "integer line": (PIXELS, measure.LineModelND, 2, 1),
    "large sample": (LINE, measure.LineModelND, 5, 1),
    "3-D line": (add_outliers(np.outer(ANGLES, [3, 2, 1]), 0.1), measure.LineModelND, 2, 0.5),
    "circle": (CIRCLE, measure.CircleModel, 3, 0.3),
    "float32 circle": (CIRCLE.astype(np.float32), measure.CircleModel, 3, 0.3),
    "ellipse": (CIRCLE[:16] * [2, 1], measure.EllipseModel, 5, 0.5),
    "euclidean": (MATCHES, transform.EuclideanTransform, 2, 2),
    "similarity": (MATCHES, transform.SimilarityTransform, 2, 2),
    "affine": (MATCHES, transform.AffineTransform, 3, 2),
    "projective": (MATCHES, transform.ProjectiveTransform, 4, 2),
    "fundamental": (STEREO, transform.FundamentalMatrixTransform, 8, 4),
    "own class": (tuple(LINE.T), Parabola, 3, 0.5),
    "subclass": (LINE, VerticalResidualLine, 2, 0.5),
}


@pytest.fixture(autouse=True)
def restore_real_eigenvectors(monkeypatch):
    """NumPy 2.6 returns complex arrays from `eig`, which scikit-image 0.26's ellipse rejects."""
    eig = np.linalg.eig
    monkeypatch.setattr(np.linalg, "eig", lambda matrix: tuple(map(np.real_if_close, eig(matrix))))


def run_skimage(data, *arguments, is_data_valid=lambda *_: True, **keywords):
    """Return scikit-image's model and mask, and the first array of each of its samples."""
    samples = []

    def record_sample(*sample):
        samples.append(sample[0].tolist())
        return is_data_valid(*sample)

    with warnings.catch_warnings(action="ignore"):
        return *measure.ransac(data, *arguments, is_data_valid=record_sample, **keywords), samples


def assert_same_run(run, data, expected_model, expected_mask, expected_samples):
    arrays = data if isinstance(data, tuple) else (data,)
    assert [arrays[0][trial.subset].tolist() for trial in run.trials] == expected_samples
    if expected_mask is None:
        assert run.model is None
        return
    assert run.inlier_mask.tolist() == expected_mask.tolist()
    assert run.n_inliers == expected_mask.sum()
    inliers = [array[expected_mask] for array in arrays]
    np.testing.assert_allclose(
        np.abs(run.model.residuals(run.data.points[expected_mask])),
        np.abs(expected_model.residuals(*inliers)),
        atol=1e-3,  # EllipseModel minimizes each distance numerically
    )


@pytest.mark.parametrize("name", CASES)
def test_the_replay_equals_scikit_image(name):
    for seed in range(2 if name == "ellipse" else 10):
        keywords = {"rng": seed, "max_trials": 12, "stop_probability": 0.9 if seed % 2 else 1}
        run = rv.from_skimage(*CASES[name], **keywords)
        assert_same_run(run, CASES[name][0], *run_skimage(*CASES[name], **keywords))


@pytest.mark.parametrize(
    ("keywords", "stop_reason"),
    [
        ({"stop_sample_num": 20}, "n_inliers"),
        ({"stop_residuals_sum": 400}, "residuals_sum"),
        ({"stop_probability": 0}, "confidence"),
        ({"stop_probability": 0.99, "max_trials": np.inf}, "confidence"),
        ({"max_trials": 9, "initial_inliers": np.arange(40) % 3 == 1}, "max_trials"),
        ({"max_trials": 9, "is_data_valid": lambda sample: sample[0, 0] > 6}, "max_trials"),
        ({"max_trials": 9, "is_model_valid": lambda _, sample: sample[0, 0] > 6}, "max_trials"),
        ({"max_trials": 9, "is_data_valid": lambda _: False}, "max_trials"),
    ],
)
def test_each_keyword_acts_as_in_scikit_image(keywords, stop_reason):
    for seed in range(8):
        run = rv.from_skimage(*CASES["integer line"], rng=seed, **keywords)
        expected = run_skimage(*CASES["integer line"], rng=seed, **keywords)
        assert_same_run(run, PIXELS, *expected)
        assert run.stop_reason == stop_reason


def test_is_data_valid_sees_each_sample_once_in_its_own_dtype():
    samples = []
    run = rv.from_skimage(*CASES["integer line"], lambda sample: not samples.append(sample), rng=0)
    rv.animate(run).beats  # noqa: B018
    np.testing.assert_array_equal(samples, [PIXELS[t.subset] for t in run.trials], strict=True)


def test_a_generator_ends_in_the_same_state():
    generator, expected = np.random.default_rng(3), np.random.default_rng(3)
    run = rv.from_skimage(*CASES["line"], rng=generator)
    assert_same_run(run, LINE, *run_skimage(*CASES["line"], rng=expected))
    assert generator.random() == expected.random()


def test_an_unseeded_run_records_a_seed_that_reproduces_it():
    run = rv.from_skimage(*CASES["line"], max_trials=9)
    seed = serialize_run(run)["seed"]
    assert_same_run(run, LINE, *run_skimage(*CASES["line"], max_trials=9, rng=seed))


def test_an_invalid_refit_is_kept_with_a_warning(caplog):
    run = rv.from_skimage(*CASES["line"], is_model_valid=lambda _, points: len(points) == 2, rng=0)
    assert run.refits
    assert "is_model_valid rejects" in caplog.text


@pytest.mark.parametrize("name", ["circle", "3-D line", "affine", "fundamental", "own class"])
def test_a_replay_animates_and_serializes(name):
    run = rv.from_skimage(*CASES[name], rng=0)
    animation = rv.animate(run)
    captions = " ".join(get_captions(animation))
    assert "scikit-image" in captions
    assert "may exist" not in captions or run.confidence < 0.9999
    assert not find_text_faults(animation)
    assert json.loads(json.dumps(serialize_run(run)))["n_inliers"] == run.n_inliers


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"is_data_valid": lambda _: False}, "This sample fails your check"),
        ({"is_model_valid": lambda *_: False}, "Its line fails your check"),
        ({"stop_residuals_sum": 1e9}, "total error is within the goal"),
        ({"initial_inliers": np.arange(40) % 3 == 1}, "Start with the given points"),
    ],
)
def test_captions_name_the_keyword_that_acted(keywords, expected):
    run = rv.from_skimage(*CASES["line"], max_trials=3, rng=0, **keywords)
    assert expected in " ".join(get_captions(rv.animate(run)))


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"data": LINE * [1, np.nan]}, "missing or infinite"),
        ({"data": (LINE, LINE[1:])}, "one row per point"),
        ({"data": "points.csv"}, "one row per point"),
        ({"data": np.ones((9, 5))}, "cannot be drawn"),
        ({"data": np.ones((9, 3)), "model_class": measure.CircleModel}, "CircleModel"),
        ({"model_class": "line"}, "model_class must be a class"),
        ({"min_samples": 41}, "min_samples"),
        ({"residual_threshold": 0}, "residual_threshold"),
        ({"max_trials": 0}, "max_trials"),
        ({"stop_probability": 2}, "stop_probability"),
        ({"rng": -1}, "rng"),
        ({"initial_inliers": [0, 1]}, "initial_inliers"),
        ({"random_state": 0}, "random_state"),
    ],
)
def test_bad_input_is_rejected_by_name(keywords, expected):
    names = "data", "model_class", "min_samples", "residual_threshold"
    with pytest.raises(rv.InputError, match=expected):
        rv.from_skimage(**dict(zip(names, CASES["line"], strict=True)) | keywords)


@pytest.mark.parametrize("name", ["circle", "affine", "own class"])
def test_a_repetition_equals_scikit_image_with_those_keywords(name):
    data, model_class, *_ = CASES[name]
    problem = rv.from_skimage(*CASES[name], max_trials=1, rng=np.random.default_rng(0)).problem
    for seed in range(3):
        options = {"seed": seed, "residual_threshold": 1.5, "min_samples": 4, "max_trials": 15}
        expected = run_skimage(data, model_class, **problem.get_library_keywords(options))
        assert_same_run(ransac(problem.with_options(**options)), data, *expected)


@pytest.mark.parametrize(
    ("x", "keywords", "weights"),
    [
        (LINE[:, :1], {}, None),
        (LINE[:, :1] // 6, {"loss": "squared_error"}, None),  # many samples share one x
        (np.column_stack([LINE[:, 0], ANGLES**2]), {}, ANGLES),
        (LINE[:, :1], {"estimator": Ridge(), "min_samples": 3}, ANGLES),
        (LINE[:, :1], {"estimator": LinearRegression(fit_intercept=False)}, None),
    ],
    ids=["line", "same x", "weighted", "ridge", "no intercept"],
)
def test_a_repetition_equals_scikit_learn_with_those_keywords(x, keywords, weights):
    y = LINE[:, 1]
    problem = rv.from_sklearn(RANSACRegressor(random_state=0, **keywords), x, y, weights).problem
    for seed, options in enumerate([{}, {"min_samples": 4}, {"stop_probability": 1}]):
        options |= {"seed": seed, "residual_threshold": 0.9, "max_trials": 12}
        run = ransac(problem.with_options(**options))
        expected = RANSACRegressor(**keywords | problem.get_library_keywords(options))
        expected.fit(x, y, sample_weight=weights)
        assert len(run.trials) == expected.n_trials_
        assert run.inlier_mask.tolist() == expected.inlier_mask_.tolist()
        np.testing.assert_allclose(run.model.predict(x).ravel(), expected.predict(x), atol=1e-9)


def test_a_repetition_of_our_own_run_equals_a_fit_with_those_options():
    options = {"seed": 4, "residual_threshold": 0.4, "min_samples": 3, "refit": "best"}
    run = ransac(rv.fit(LINE).problem.with_options(**options))
    assert serialize_run(run) == serialize_run(rv.fit(LINE, **options))
    with pytest.raises(rv.InputError, match="subsets"):
        rv.fit(LINE, subsets=[[0, 1]]).problem.with_options(seed=1)
