from dataclasses import dataclass

import numpy as np
import pytest
from learners import generate_data_set

import ransac_viz as rv


def get_kinds(report):
    return [finding.kind for finding in report.findings]


def record_trials(x, y, threshold, recorder, corrupt_mask=lambda mask: mask, n_trials=60):
    """Reuse `subset` and `mask` between trials, to test that the recorder copies them."""
    rng, best_count = np.random.default_rng(0), 0
    subset, mask = np.zeros(2, int), np.zeros(len(x), bool)
    for _ in range(n_trials):
        subset[:] = rng.choice(np.flatnonzero(np.isfinite(y)), 2, replace=False)
        line = np.polyfit(x[subset], y[subset], 1)
        mask[:] = corrupt_mask(abs(y - np.polyval(line, x)) < threshold)
        recorder.record(subset, line, inliers=mask, is_best=mask.sum() > best_count)
        best_count = max(best_count, mask.sum())
    return recorder


def test_saved_log_gives_the_same_report(tmp_path):
    x, y, threshold = generate_data_set(1)
    recorder = record_trials(
        x, y, threshold / 2, rv.Recorder(np.column_stack([x, y]), residual_threshold=threshold)
    )
    recorder.save(tmp_path / "log.csv")
    reloaded = rv.check(x, tmp_path / "log.csv", y=y, residual_threshold=threshold)
    assert get_kinds(reloaded) == ["disagreement"]
    assert reloaded.to_dict() == recorder.check().to_dict()


def test_indices_may_include_or_exclude_skipped_rows():
    x, y, threshold = generate_data_set(1)
    y[[0, 7]] = np.nan
    assert (
        record_trials(x, y, threshold, rv.Recorder(x, y, residual_threshold=threshold))
        .check()
        .findings
        == []
    )
    is_finite = np.isfinite(y)
    recorder, rng = rv.Recorder(x, y, residual_threshold=threshold), np.random.default_rng(0)
    for subset in (rng.choice(is_finite.sum(), 2, replace=False) for _ in range(60)):
        recorder.record(subset, np.polyfit(x[is_finite][subset], y[is_finite][subset], 1))
    assert recorder.check().findings == []


def test_inlier_mask_identifies_misclassified_points():
    x, y, threshold = generate_data_set(1)
    recorder = rv.Recorder(x, y, residual_threshold=threshold)
    (finding,) = (
        record_trials(x, y, threshold, recorder, lambda mask: np.roll(mask, 1)).check().findings
    )
    assert finding.kind == "disagreement"
    assert "They differ on" in finding.message


@dataclass
class CustomCircle:
    center: np.ndarray
    radius: float
    min_samples = 3

    @classmethod
    def fit(cls, points):
        terms = np.column_stack([2 * points, np.ones(len(points))])
        *center, constant = np.linalg.lstsq(terms, (points**2).sum(axis=1), rcond=None)[0]
        return cls(np.array(center), np.sqrt(constant + np.dot(center, center)))

    def residuals(self, points):
        return np.hypot(*(points - self.center).T) - self.radius


class SquaredRadiusCircle(CustomCircle):
    @classmethod
    def fit(cls, points):
        circle = super().fit(points)
        return cls(circle.center, circle.radius**2)


@pytest.mark.parametrize(
    ("model_class", "transform", "expected"),
    [
        (CustomCircle, abs, []),
        (rv.Circle, abs, []),
        (CustomCircle, np.positive, ["no_abs"]),
        (rv.Circle, np.square, ["squared_residuals"]),
        (SquaredRadiusCircle, abs, ["misses_sample", "too_few_trials"]),
    ],
)
def test_model_objects_are_validated(model_class, transform, expected):
    points = rv.fit("circle").data.points
    recorder, rng = rv.Recorder(points, residual_threshold=0.4), np.random.default_rng(0)
    for _ in range(80):
        subset = rng.choice(len(points), 3, replace=False)
        model = model_class.fit(points[subset])
        recorder.record(subset, model, n_inliers=np.sum(transform(model.residuals(points)) <= 0.4))
    report = recorder.check()
    assert get_kinds(report) == expected
    assert report.animate(size="480x300", no_motion=True).frames()[-1].shape == (300, 480, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"subset": ...}, "subset is still"),
        ({"subset": [[0.5, 1], [2, 3]]}, "indices of points"),
        ({"subset": [0, 1000]}, "from 0 to 99"),
        ({"subset": 3}, "indices of points"),
        ({"subset": [0, 1], "n_inliers": [True, False]}, "n_inliers must be one number"),
        ({"subset": [0, 1], "n_inliers": 0.4}, "not their fraction"),
        ({"subset": [0, 1], "inliers": [True, False]}, "2 flags for 100 points"),
        ({"subset": [0, 1], "model": "line"}, "model must be"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(rv.InputError, match=message):
        rv.Recorder("line").record(**arguments)


def test_threshold_and_one_trial_are_required():
    with pytest.raises(rv.InputError, match="the number that your code uses"):
        rv.Recorder([1, 2, 3], [1, 2, 4])
    with pytest.raises(rv.InputError, match="No trial has been recorded"):
        rv.Recorder("line").check()
