"""The built-in models, one module each, and the construction of a ModelSpec from the options."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.capabilities import (
    HasAnchor,
    HasColumnCount,
    HasResidualDims,
    SupportsInlierCounter,
    SupportsNormals,
    SupportsOrientation,
    SupportsSpecialization,
)
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import ModelClass, ModelSpec, OrientationConstraint
from ransac_viz.models.circle import Circle
from ransac_viz.models.custom import build_estimator_spec, check_model_class, fit_custom_model
from ransac_viz.models.cylinder import Cylinder
from ransac_viz.models.ellipse import Ellipse
from ransac_viz.models.fundamental import Fundamental
from ransac_viz.models.line import Line
from ransac_viz.models.line2d import Line2D
from ransac_viz.models.line3d import Line3D
from ransac_viz.models.linear import Linear
from ransac_viz.models.normals import SurfaceNormals
from ransac_viz.models.orientation import fit_constrained
from ransac_viz.models.plane import Plane
from ransac_viz.models.polynomial import Cubic, Parabola, Quartic, Quintic
from ransac_viz.models.precision import FitFunction, limit_anchor_distance, snap_to_zero
from ransac_viz.models.sphere import Sphere
from ransac_viz.models.transforms import Affine, Homography, Similarity, Translation
from ransac_viz.options.checks import require_choice
from ransac_viz.options.ransac import DEFAULT_MAX_ANGLE, RansacOptions

_BUILTIN_MODELS: dict[str, ModelClass] = {
    "line": Line,
    "line2d": Line2D,
    "poly2": Parabola,
    "poly3": Cubic,
    "poly4": Quartic,
    "poly5": Quintic,
    "circle": Circle,
    "ellipse": Ellipse,
    "linear": Linear,
    "plane": Plane,
    "sphere": Sphere,
    "cylinder": Cylinder,
    "line3d": Line3D,
    "translation": Translation,
    "similarity": Similarity,
    "affine": Affine,
    "homography": Homography,
    "fundamental": Fundamental,
}


def get_builtin_models() -> dict[str, ModelClass]:
    return _BUILTIN_MODELS


def resolve_model_class(model: object) -> object:
    """Return the built-in class if `model` is a name, or else `model` itself."""
    return _BUILTIN_MODELS[model] if isinstance(model, str) else model


def build_model_spec(settings: RansacOptions, data: Dataset) -> ModelSpec:
    """Configure `settings.estimator`, `settings.model` or the default model for `data`."""
    model_spec = _build_unconstrained_spec(settings, data)
    if settings.normal is None:
        return model_spec
    model_class = _BUILTIN_MODELS.get(model_spec.name)
    if not isinstance(model_class, SupportsOrientation):
        raise InputError(
            f"{format_option('normal')} applies to a point cloud with "
            f"{format_option('model')} plane, cylinder or line3d, and the model here is "
            f"{model_spec.name}. Use {format_option('model', 'plane')}, "
            f"or omit {format_option('normal')}."
        )
    direction = tuple(component / math.hypot(*settings.normal) for component in settings.normal)
    constraint = OrientationConstraint(direction, settings.max_angle or DEFAULT_MAX_ANGLE)
    sample_size = settings.min_samples or model_spec.min_samples
    fit = partial(fit_constrained, model_spec.fit, model_class, constraint, sample_size)
    return replace(model_spec, fit=fit, constraint=constraint)


def _build_unconstrained_spec(settings: RansacOptions, data: Dataset) -> ModelSpec:
    if settings.estimator is not None:
        return build_estimator_spec(settings.estimator, settings.min_samples)
    n_columns = data.points.shape[1]
    model: Any = settings.model or data.space.get_default_model(n_columns)
    for name, model_class in _BUILTIN_MODELS.items():
        if model is model_class:
            return _build_builtin_spec(name, data)
    if isinstance(model, str):
        return _build_builtin_spec(model, data)
    check_model_class(model)
    return ModelSpec(
        "own",
        model.min_samples,
        partial(fit_custom_model, model),
        data.space.adapt_to_model(model, n_columns),
        _get_residual_dims(model),
        is_least_squares=False,
    )


def _build_builtin_spec(name: str, data: Dataset) -> ModelSpec:
    require_choice("model", name, data.space.models)
    n_columns = data.points.shape[1]
    builtin = _BUILTIN_MODELS[name]
    model_class: Any = builtin
    min_samples = builtin.min_samples
    if isinstance(builtin, SupportsSpecialization):
        model_class, min_samples = builtin.specialize_for_columns(n_columns)
    else:
        _check_column_count(name, n_columns)
    normals = SurfaceNormals(data) if isinstance(model_class, SupportsNormals) else None
    if normals:
        fit: FitFunction = partial(normals.fit_model, model_class)
    else:
        fit = snap_to_zero(model_class.fit, data.points)
    if isinstance(model_class, HasAnchor):
        fit = limit_anchor_distance(fit, data.points)
    has_counter = isinstance(model_class, SupportsInlierCounter)
    return ModelSpec(
        model_class.name,
        min_samples,
        fit,
        data.space.adapt_to_model(model_class, n_columns),
        _get_residual_dims(model_class),
        build_inlier_counter=model_class.build_inlier_counter if has_counter else None,
        normals=normals,
        normal_parameter_count=model_class.parameter_count - min_samples if normals else 0,
    )


def _get_residual_dims(model_class: object) -> int:
    return model_class.residual_dims if isinstance(model_class, HasResidualDims) else 1


def _check_column_count(name: str, n_columns: int) -> None:
    model_class: object = _BUILTIN_MODELS[name]
    expected_count = model_class.n_columns if isinstance(model_class, HasColumnCount) else 2
    if n_columns == expected_count:
        return
    if expected_count == 3:
        raise InputError(
            f"The {name} model takes x, y and z, and these points have {n_columns} coordinates. "
            "Give a point cloud, or a table with three columns."
        )
    raise InputError(
        f"The {name} model takes one x column, not {n_columns - 1}. "
        f"For several, use {format_option('model', 'linear')}."
    )
