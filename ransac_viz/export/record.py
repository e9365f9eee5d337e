"""Serialization of a run to strict JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ransac_viz.core.arrays import Indices
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model, get_parameters
from ransac_viz.core.run import Run

ENCODER = json.JSONEncoder(allow_nan=False)


def iter_json_chunks(run: Run) -> Iterator[str]:
    """Yield the JSON text one trial at a time, so that memory does not grow with the trials."""
    return _iter_chunks(_serialize_lazily(run))


def serialize_run(run: Run) -> dict[str, Any]:
    return dict(json.loads("".join(iter_json_chunks(run))))


def _iter_chunks(value: Any) -> Iterator[str]:
    """Encode `value` like `json.dumps`, but stream each iterator as an array."""
    if isinstance(value, Iterator):
        yield "["
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield from _iter_chunks(item)
        yield "]"
    elif isinstance(value, dict) and any(isinstance(item, Iterator) for item in value.values()):
        for index, (key, item) in enumerate(value.items()):
            yield (", " if index else "{") + f"{json.dumps(key)}: "
            yield from _iter_chunks(item)
        yield "}"
    else:
        yield ENCODER.encode(value)


def _serialize_lazily(run: Run) -> dict[str, Any]:
    data, settings, constraint = run.data, run.problem.settings, run.problem.model_spec.constraint
    fields = {
        "n_points": len(data.points),
        "n_rows_skipped": len(data.skipped),
        "rows_skipped": [{"line": row.line, "reason": row.reason} for row in data.skipped],
        "columns": list(data.columns),
        "x_is_date": data.x_is_date,
        "residual_threshold": _replace_non_finite(run.residual_threshold),
        "threshold_source": run.threshold_source,
        "min_samples": int(run.problem.sample_size),
        "seed": int(settings.seed),
        "sampler": run.problem.sampler.name,
        "scoring": settings.score,
        "refit": settings.refit,
        "normal": list(constraint.direction) if constraint else None,
        "max_angle": float(constraint.max_angle) if constraint else None,
        "least_squares": _serialize_consensus(run.least_squares, run),
        **_serialize_search(run, np.arange(len(data.points))),
    }
    if settings.instances > 1:
        fields["instances"] = (
            _serialize_search(each, each.point_indices) for each in run.instances
        )
    return fields


def _serialize_search(run: Run, point_indices: Indices) -> dict[str, Any]:
    """`point_indices` maps the points of `run` to indices in the full data set."""
    trials = (
        _replace_non_finite(trial.to_dict())
        | {
            "subset": point_indices[trial.subset].tolist(),
            "model": serialize_model(trial.model, run),
        }
        for trial in run.trials
    )
    return {
        "n_trials": len(run.trials),
        "best_trial": run.best_trial.index if run.best_trial else None,
        "stop_reason": run.stop_reason,
        "confidence": run.confidence,
        "outcome": run.outcome,
        **_serialize_consensus(run.result, run),
        "model": serialize_model(run.model, run),
        "inliers": point_indices[run.inlier_mask].tolist(),
        "refits": [_serialize_consensus(refit, run) for refit in run.refits],
        "trials": trials,
    }


def _serialize_consensus(consensus: Consensus | None, run: Run) -> dict[str, Any]:
    if consensus is None:
        return {"model": None, "n_inliers": 0, "score": None}
    return {
        "model": serialize_model(consensus.model, run),
        "n_inliers": consensus.n_inliers,
        "score": _replace_non_finite(consensus.score),
    }


def serialize_model(model: Model | None, run: Run) -> dict[str, Any] | None:
    return (
        {"kind": run.problem.model_spec.name, **_replace_non_finite(get_parameters(model))}
        if model
        else None
    )


def _replace_non_finite(value: Any) -> Any:
    """Recursively replace infinity and NaN, which JSON lacks, with None."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_replace_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
