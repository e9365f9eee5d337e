"""Compares each RANSAC variant with an independent implementation, on the same subsets."""

import numpy as np
import pytest
from sklearn.metrics import r2_score
from support import generate_noisy_line

import ransac_viz as rv


def compute_reference_residuals(run, selection):
    x, y = run.data.points.T
    return y - np.polyval(np.polyfit(x[selection], y[selection], 1), x)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("score", "loss"),
    [
        ("msac", lambda r: np.minimum(r**2, 0.8**2).sum()),
        ("lmeds", lambda r: np.median(r**2)),
    ],
)
def test_best_trial_has_the_lowest_loss(score, loss, seed):
    run = rv.fit(
        *generate_noisy_line(seed), score=score, residual_threshold=0.8 if score == "msac" else None
    )
    losses = [loss(compute_reference_residuals(run, trial.subset)) for trial in run.trials]
    assert [trial.score for trial in run.trials] == pytest.approx(losses)
    assert run.best_trial.index == np.argmin(losses)
    assert run.model.slope == pytest.approx(2, abs=0.08)


def test_lmeds_assumes_half_inliers_and_recovers_all():
    run = rv.fit(*generate_noisy_line(0, n=1000, outliers=0.1), score="lmeds")
    assert len(run.trials) == 17
    assert {trial.n_inliers for trial in run.trials} == {500}
    assert 880 <= run.n_inliers <= 900


def test_lmeds_keeps_all_points_of_exact_data():
    x = np.arange(10) / 10
    assert rv.fit(x, 3 * x + 0.7, score="lmeds").n_inliers == 10


@pytest.mark.parametrize("seed", range(5))
def test_r2_scoring_matches_sklearn(seed):
    run = rv.fit(
        "housing",
        residual_threshold=3,
        min_samples=10,
        max_trials=10,
        no_early_stop=True,
        score="r2",
        refit="none",
        seed=seed,
    )
    y, scores = run.data.points[:, 1], []
    for trial in run.trials:
        r = compute_reference_residuals(run, trial.subset)
        scores.append(r2_score(y[abs(r) <= 3], (y - r)[abs(r) <= 3]))
    assert [trial.score for trial in run.trials] == pytest.approx(scores)
    assert run.model is run.trials[np.argmax(scores)].model


@pytest.mark.parametrize("seed", range(5))
def test_refit_each_with_stop_score_matches_reference(seed):
    run = rv.fit(
        "line",
        refit="each",
        score="msac",
        stop_score=57,
        max_trials=30,
        no_early_stop=True,
        seed=seed,
    )
    scores = []
    for trial in run.trials:
        inliers = abs(compute_reference_residuals(run, trial.subset)) <= 1
        scores.append(np.minimum(compute_reference_residuals(run, inliers) ** 2, 1).sum())
    assert [trial.score for trial in run.trials] == pytest.approx(scores)
    assert min(scores[:-1], default=99) > 57
    assert scores[-1] <= 57 or len(scores) == 30
    assert run.result.score == pytest.approx(min(scores))


@pytest.mark.parametrize("seed", range(12))
def test_refit_each_with_min_inliers_matches_reference(seed):
    run = rv.fit("gallery", residual_threshold="mad", refit="each", min_inliers="50%", seed=seed)
    y = run.data.points[:, 1]
    mad, best, required_trials = np.median(abs(y - np.median(y))), 0, np.inf
    for trial_index, trial in enumerate(run.trials):
        assert trial_index < required_trials
        inliers = abs(compute_reference_residuals(run, trial.subset)) <= mad
        if inliers.sum() >= 500:
            best = max(best, (abs(compute_reference_residuals(run, inliers)) <= mad).sum())
            required_trials = np.log(0.01) / np.log(1 - best * (best - 1) / (1000 * 999))
    assert len(run.trials) >= required_trials
    assert run.n_inliers == best


@pytest.mark.parametrize("seed", range(8))
def test_local_optimization_refits_only_new_bests_and_never_lowers_the_score(seed):
    run = rv.fit("line", refit="best", seed=seed)
    assert all(trial.is_best or trial.consensus is trial.sample_consensus for trial in run.trials)
    assert all(trial.score >= trial.sample_consensus.score for trial in run.trials)
    assert any(trial.consensus is not trial.sample_consensus for trial in run.trials)
    assert run.result is run.best_trial.consensus


def test_trial_below_min_inliers_is_never_best():
    run = rv.fit("line", min_inliers=40)
    assert [trial.index for trial in run.trials if trial.is_best] == [5]
    assert rv.fit("line", min_inliers="90%", max_trials=50).outcome == "nothing"


@pytest.mark.parametrize("seed", range(4))
def test_sequential_search_finds_each_circle_and_stops(seed):
    run = rv.fit("coins", seed=seed, instances=6)
    assert sorted(instance.model.radius for instance in run.instances) == pytest.approx(
        [2.3, 3, 3.6], abs=0.06
    )
    assert len(run.later_runs) == 3
    for index, instance in enumerate(run.instances):
        assert np.array_equal(run.data.points[run.labels == index], instance.result.inliers)
