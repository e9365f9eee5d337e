"""Conversion of the arguments of `Recorder.record` to a log entry."""

import copy
import math
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Indices, Mask
from ransac_viz.core.model import Model
from ransac_viz.models.line import Line
from ransac_viz.models.line2d import Line2D
from ransac_viz.validation.log import LogEntry


@runtime_checkable
class SupportsResiduals(Model, Protocol):
    """`Model`, usable with `isinstance`."""


def build_log_entry(n_rows: int, subset: Any, model: Any, inliers: Any, **scalars: Any) -> LogEntry:
    """Validate and copy the arguments, which the caller's loop may later mutate.

    `scalars` holds `slope`, `intercept`, `n_inliers` and `is_best`.
    """
    for name, value in {"subset": subset, "model": model, "inliers": inliers, **scalars}.items():
        if value is ...:
            raise InputError(f"{name} is still `...`. Replace the placeholder with a value.")
    slope, intercept = scalars["slope"], scalars["intercept"]
    if isinstance(model, Line | Line2D):
        slope, intercept, model = model.slope, model.intercept, None
    elif model is not None and not isinstance(model, SupportsResiduals):
        if np.shape(model) != (2,):
            raise InputError(
                f"model must be (slope, intercept) or have residuals(points), not {model!r:.60}."
            )
        (slope, intercept), model = model, None

    mask = None if inliers is None else _parse_mask(inliers, n_rows)
    count, is_best = _parse_number("n_inliers", scalars["n_inliers"]), scalars["is_best"]
    if count is not None and not count.is_integer():
        raise InputError(f"n_inliers is {count:g}. Pass the number of inliers, not their fraction.")
    if count is None and mask is not None:
        count = int(np.count_nonzero(mask))
    return LogEntry(
        tuple(_parse_indices("subset", subset, n_rows).tolist()),
        _parse_number("slope", slope),
        _parse_number("intercept", intercept),
        None if count is None else max(0, int(count)),
        None if is_best is None else bool(_parse_number("is_best", is_best)),
        copy.deepcopy(model),
        None if mask is None else np.packbits(mask).tobytes(),
    )


def _parse_number(name: str, value: Any) -> float | None:
    """Return None also for NaN and infinity, which two points with equal x produce."""
    if value is None:
        return None
    try:
        scalar = float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise InputError(f"{name} must be one number, not {value!r:.60}.") from None
    return scalar if math.isfinite(scalar) else None


def _parse_indices(name: str, value: Any, n_rows: int) -> Indices:
    try:
        indices = np.array(list(value), dtype=float)
    except (TypeError, ValueError):
        indices = np.array(math.nan)
    if indices.ndim != 1 or not (abs(indices) <= n_rows).all() or (indices % 1).any():
        raise InputError(
            f"{name} must contain indices of points, from 0 to {n_rows - 1:,}, not {value!r:.60}."
        )
    return np.where(indices < 0, indices + n_rows, indices).astype(np.intp)


def _parse_mask(inliers: Any, n_rows: int) -> Mask:
    """Convert `inliers`, which is a mask or an iterable of indices."""
    values = np.asarray(inliers if hasattr(inliers, "shape") else list(inliers)).ravel()
    if len(values) == n_rows and (values.dtype == bool or np.isin(values, (0, 1)).all()):
        return values.astype(bool)
    if values.dtype == bool:
        raise InputError(
            f"inliers has {len(values):,} flags for {n_rows:,} points. Pass one flag per point."
        )
    return np.isin(np.arange(n_rows), _parse_indices("inliers", inliers, n_rows))
