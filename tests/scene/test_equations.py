import re

import numpy as np
import pandas as pd
import pytest
from support import get_texts

import ransac_viz as rv
from ransac_viz.core.units import split_unit
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.localization import MessageFormatter


@pytest.mark.parametrize("seed", range(30))
def test_equation_redraws_its_curve_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    degree, t = rng.integers(1, 4), np.linspace(-1, 1, 30)
    x = (t + rng.choice([0, 3, 2000])) * rng.choice([1, 1e-6, 1e6])
    y = np.polyval(rng.uniform(0.5, 2, degree + 1), t) * rng.choice([1, 1e-7, 1e9])
    model = f"poly{degree}" if degree > 1 else "line"
    run = rv.fit(x, y, model=model, residual_threshold=np.ptp(y) / 100)
    text = format_equation(run.model, build_plot_context(run), MessageFormatter())
    expression = text.removeprefix("y = ").translate({ord("−"): "-", ord(","): ""})
    expression = (
        re.sub(r"(\d) ?([x(])", r"\1*\2", expression).replace("²", "**2").replace("³", "**3")
    )
    assert np.abs(eval(expression, {"x": x}) - y).max() < np.ptp(y) / 40


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("length (mm)", ("length", "mm")),
        ("speed[km/h]", ("speed", "km/h")),
        ("伸び（mm）", ("伸び", "mm")),
        ("body_mass_g", ("body_mass", "g")),
        ("log(price)", ("log(price)", "")),
        ("f(x)", ("f(x)", "")),
        ("total_bill", ("total_bill", "")),
        ("(mm)", ("(mm)", "")),
    ],
)
def test_split_unit(header, expected):
    assert split_unit(header) == expected


def test_labels_use_the_names_and_units_of_the_columns():
    load = np.arange(20.0)
    table = pd.DataFrame({"load (N)": load, "length (mm)": 2.5 * load + 12})
    animation = rv.animate(rv.fit(table, residual_threshold=1.9))
    texts = {text.text for beat in animation.beats for text in get_texts(animation, beat)}
    assert {"close: ±1.9 mm", "2.5 mm per N", "length = 2.5 × load + 12", "load (N)"} <= texts
