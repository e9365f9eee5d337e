"""Users' own estimators and model classes, and scikit-learn's RANSACRegressor."""

import pickle

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, RANSACRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from support import find_text_faults, generate_noisy_line, get_captions

import ransac_viz as rv


def test_pipeline_matches_the_builtin_model_and_is_not_mutated():
    builtin_run = rv.fit("parabola")
    pipeline = make_pipeline(PolynomialFeatures(2), LinearRegression())
    before = pickle.dumps(pipeline)
    run = rv.fit(
        *builtin_run.data.points.T, estimator=pipeline, min_samples=3, residual_threshold=0.8
    )
    assert np.array_equal(run.inlier_mask, builtin_run.inlier_mask)
    assert pickle.dumps(pipeline) == before
    animation = rv.animate(run)
    assert not find_text_faults(animation)
    assert "least squares" not in " ".join(get_captions(animation)).lower()


class MedianEstimator:
    def fit(self, x, y):
        self.level = np.median(y)

    def predict(self, x):
        return np.full(len(x), self.level)


def test_any_object_with_fit_and_predict_is_an_estimator():
    estimator = MedianEstimator()
    run = rv.fit(
        range(9), [4, 4.01, 4, 3.99, 4, 4.02, 4, 4, 30], estimator=estimator, min_samples=1
    )
    assert (run.n_inliers, run.model.estimator.level) == (8, 4)
    assert vars(estimator) == {}


@pytest.mark.parametrize("seed", range(8))
def test_noise_estimate_does_not_collapse_onto_tied_readings(seed):
    y = np.random.default_rng(seed).permutation([4, 4.01, 4, 3.99, 4, 4.02, 4, 4, 30])
    run = rv.fit(range(9), y, estimator=MedianEstimator(), min_samples=1)
    assert 0.01 < run.residual_threshold < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": MedianEstimator()}, "min_samples"),
        ({"estimator": MedianEstimator, "min_samples": 1}, "an object"),
        ({"estimator": Ridge(alpha=-1), "min_samples": 2}, "alpha"),
        ({"estimator": MedianEstimator(), "model": "circle"}, "not both"),
        ({"model": MedianEstimator}, "residuals"),
    ],
)
def test_invalid_estimator_or_model_raises(options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.fit(*generate_noisy_line(0), **options)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("housing", {}),
        (
            "housing",
            {
                "residual_threshold": 9,
                "loss": "squared_error",
                "min_samples": 0.02,
                "max_trials": 20,
            },
        ),
        ("phones", {"residual_threshold": 0.4, "stop_probability": 1}),
        ("stars", {"stop_n_inliers": 30}),
        ("plane", {"residual_threshold": 0.8}),
        (
            "line",
            {"estimator": Ridge(), "min_samples": 3, "residual_threshold": 1, "max_trials": 20},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined")  # scikit-learn's own
def test_from_sklearn_reproduces_the_regressor(data, options, seed):
    points = rv.fit(data).data.points
    x, y = points[:, :-1], points[:, -1]
    regressor = RANSACRegressor(random_state=seed, **options)
    run = rv.from_sklearn(regressor, x, y)
    assert not hasattr(regressor, "estimator_")
    assert regressor.is_data_valid is None

    regressor.fit(x, y)
    assert len(run.trials) == regressor.n_trials_
    assert np.array_equal(run.inlier_mask, regressor.inlier_mask_)
    assert y - run.model.residuals(points) == pytest.approx(regressor.predict(x))
    assert "scikit-learn keeps the old band and its count." in get_captions(rv.animate(run))


@pytest.mark.parametrize(
    "options",
    [
        {"loss": lambda a, b: abs(a - b)},
        {"is_model_valid": lambda *_: True},
        {"stop_score": 0.9},
        {"max_skips": 3},
    ],
)
def test_unsupported_regressor_parameter_raises(options):
    with pytest.raises(rv.InputError, match=f"{next(iter(options))} cannot be shown"):
        rv.from_sklearn(RANSACRegressor(**options), *generate_noisy_line(0))


def test_fitted_regressor_with_a_random_state_instance_raises():
    x, y = generate_noisy_line(0, n=500)
    fitted = RANSACRegressor(residual_threshold=0.1, random_state=np.random.RandomState(0)).fit(
        x[:, None], y
    )
    with pytest.raises(rv.InputError, match="random_state"):
        rv.from_sklearn(fitted, x, y)


def assert_reproduced(regressor, x, y, **weights):
    run = rv.from_sklearn(regressor.fit(x, y, **weights), x, y, **weights)
    assert len(run.trials) == regressor.n_trials_
    assert np.array_equal(run.inlier_mask, regressor.inlier_mask_)
    assert y - run.model.residuals(run.data.points) == pytest.approx(regressor.predict(x))


@pytest.mark.parametrize("seed", range(4))
def test_sample_weight_is_required_to_reproduce_a_weighted_fit(seed):
    x, y = generate_noisy_line(seed)
    x, weights = x[:, None], np.random.default_rng(seed).uniform(0.1, 5, len(y))
    regressor = RANSACRegressor(residual_threshold=1, random_state=seed)
    assert_reproduced(regressor, x, y, sample_weight=weights)
    with pytest.raises(rv.InputError, match="sample_weight"):
        rv.from_sklearn(regressor, x, y)


@pytest.mark.parametrize("seed", range(4))
def test_stochastic_estimator_is_reproduced(seed):
    x, y = generate_noisy_line(seed)
    forest = RandomForestRegressor(3)
    regressor = RANSACRegressor(forest, min_samples=8, max_trials=6, random_state=seed)
    assert_reproduced(regressor, x[:, None], y)


def test_error_names_the_unseeded_pipeline_step():
    x, y = generate_noisy_line(0)
    pipeline = make_pipeline(PolynomialFeatures(1), RandomForestRegressor(3))
    regressor = RANSACRegressor(pipeline, min_samples=8, max_trials=4, random_state=0)
    with pytest.raises(rv.InputError, match="randomforestregressor__random_state"):
        rv.from_sklearn(regressor.fit(x[:, None], y), x, y)


@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_columns", [1, 3])
def test_integer_residuals_equal_to_the_threshold_are_reproduced(n_columns, order):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x = np.asarray(rng.integers(0, 12, (60, n_columns)), order=order)
        y = x.sum(axis=1) + rng.integers(-4, 5, 60)
        assert_reproduced(RANSACRegressor(random_state=seed), x, y)


@pytest.mark.parametrize("max_trials", [np.inf, 10**9])
def test_unlimited_trials_are_reproduced(max_trials):
    x, y = generate_noisy_line(0)
    assert_reproduced(RANSACRegressor(max_trials=max_trials, random_state=0), x[:, None], y)


@pytest.mark.parametrize(
    ("options", "source"),
    [({}, "mad"), ({"loss": "squared_error"}, "mad"), ({"residual_threshold": 0}, "given")],
)
@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined")
def test_zero_threshold_is_reproduced(options, source):
    x, y = generate_noisy_line(0)
    y[20:] = 3  # most values equal the median, so the median absolute deviation is 0
    regressor = RANSACRegressor(random_state=0, **options)
    assert_reproduced(regressor, x[:, None], y)
    run = rv.from_sklearn(regressor, x, y)
    assert (run.residual_threshold, run.threshold_source, run.n_inliers) == (0, source, 40)
    assert not find_text_faults(rv.animate(run))


def test_unseeded_fitted_regressor_raises_even_if_the_fit_is_deterministic():
    x = np.arange(20.0)[:, None]
    with pytest.raises(rv.InputError, match="without a whole-number random_state"):
        rv.from_sklearn(RANSACRegressor().fit(x, 2 * x[:, 0]), x, 2 * x[:, 0])


class CustomCircle:
    """A user-defined circle with only the required members."""

    min_samples = 3

    def __init__(self, center, radius):
        self.center, self.radius = center, radius

    @classmethod
    def fit(cls, points):
        design = np.column_stack([2 * points, np.ones(len(points))])
        *center, constant = np.linalg.lstsq(design, (points**2).sum(axis=1), rcond=None)[0]
        return cls(np.array(center), np.sqrt(constant + np.dot(center, center)))

    def residuals(self, points):
        return np.hypot(*(points - self.center).T) - self.radius


def test_custom_circle_is_drawn_with_equal_axis_scales():
    animation = rv.animate(rv.fit("circle", model=CustomCircle))
    primitives = animation.sequence.compose(animation.beats[-1])
    outline = next(
        each.vertices for each in primitives if each.role == "best" and hasattr(each, "clip")
    )
    width, height = np.nanmax(outline, axis=0) - np.nanmin(outline, axis=0)
    assert width == pytest.approx(height, rel=0.02)
    assert animation.encode().content.startswith(b"GIF89a")


def test_builtin_class_and_its_subclass_match_the_named_model():
    class CircleSubclass(rv.Circle):
        pass

    by_name = rv.fit("circle")
    for model_class in (rv.Circle, CircleSubclass):
        run = rv.fit("circle", model=model_class)
        assert (run.model.center, run.n_inliers) == (by_name.model.center, by_name.n_inliers)


def test_degenerate_error_from_a_custom_fit_skips_the_trial():
    class RejectingCircle(CustomCircle):
        @classmethod
        def fit(cls, points):
            if len(points) == 3 and points[0, 0] > points[1, 0]:
                raise rv.DegenerateError("too far right")
            return super().fit(points)

    run = rv.fit("circle", model=RejectingCircle)
    assert {trial.skip_reason for trial in run.trials} == {None, "no_fit"}
    skipped = {trial.index for trial in run.trials if trial.skip_reason}
    assert skipped & {beat.step.trial_index for beat in rv.animate(run).beats}
