"""The built-in models implement the expected capability Protocols."""

import numpy as np
import pytest

from ransac_viz.core import capabilities
from ransac_viz.models import get_builtin_models

TRANSFORMS = {"translation", "similarity", "affine", "homography"}
SHAPES_3D = {"plane", "sphere", "cylinder", "line3d"}


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        (capabilities.SupportsPredict, {"line", "linear", "poly2", "poly3", "poly4", "poly5"}),
        (capabilities.SupportsSpecialization, {"linear"}),
        (capabilities.SupportsInlierCounter, {"plane"}),
        (capabilities.SupportsEpipolarLines, {"fundamental"}),
        (capabilities.HasMatchDefaults, {"fundamental"}),
        (capabilities.SupportsTransform, TRANSFORMS),
        (capabilities.HasResidualDims, {*TRANSFORMS, "line3d"}),
        (capabilities.SupportsNormals, {"cylinder"}),
        (capabilities.SupportsOrientation, {"plane", "line3d", "cylinder"}),
        (capabilities.HasColumnCount, {*TRANSFORMS, "fundamental", "linear", *SHAPES_3D}),
    ],
)
def test_protocol_matches_the_expected_classes(protocol, expected):
    models = get_builtin_models()
    assert {name for name in models if isinstance(models[name], protocol)} == expected


def test_protocol_matches_the_fields_of_an_instance():
    models = get_builtin_models()
    circle, homography = models["circle"]((0, 0), 1), models["homography"](np.eye(3))
    assert isinstance(circle, capabilities.HasCenter)
    assert isinstance(homography, capabilities.HasMatrix)
    assert not isinstance(circle, capabilities.HasMatrix)
