"""A model as an equation in the columns' names, with the digits that it takes to redraw it."""

import math
import re
from collections.abc import Callable, Sequence
from numbers import Real

from ransac_viz.core.arrays import Floats, Range
from ransac_viz.core.capabilities import SupportsEquation
from ransac_viz.core.data import FIRST_DAY, LAST_DAY
from ransac_viz.core.model import Model, get_parameters
from ransac_viz.core.units import split_unit
from ransac_viz.models.polynomial import Polynomial
from ransac_viz.scene.axis_ranges import get_span
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.numbers import MINUS, convert_to_datetime, format_number

PRECISION = 1 / 200  # of the plot's height: under two pixels
MAX_DIGITS = 6
MAX_NAME_LENGTH = 16  # a longer name is written x or y
POWERS = ("", "", "²", "³", "⁴", "⁵")
LETTER = re.compile(r"[a-zA-Z]\d*")  # a name that can follow a number directly
TIMES = " × "
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

type Expansion = Callable[[float], list[float]]  # the coefficients of the powers of (x - origin)
type Term = tuple[float, str, float]  # a coefficient, its factor, and the factor's largest value


def format_equation(
    model: Model, context: PlotContext, formatter: MessageFormatter, digits: int = 3
) -> str:
    if isinstance(model, SupportsEquation):
        return str(model.write_equation(_Notation(context, formatter, digits)))
    if type(model).__str__ is not object.__str__:
        return str(model)
    numbers = ((name, v) for name, v in get_parameters(model).items() if isinstance(v, Real))
    entries = (f"{name} = {format_number(float(value), digits)}" for name, value in numbers)
    return ", ".join(entries) or type(model).__name__


class _Notation:
    """Implements `Notation`. Each number gets the digits that keep the model within PRECISION."""

    def __init__(self, context: PlotContext, formatter: MessageFormatter, digits: int) -> None:
        self._context, self._formatter, self._digits = context, formatter, digits
        self._names = [split_unit(header)[0] for header in context.data.columns]
        if len(self._names) == 2 and max(map(len, self._names)) > MAX_NAME_LENGTH:
            self._names = ["x", "y"]
        self._tolerance = PRECISION * get_span(context.ranges[-1])

    def line(self, slope: float, x0: float, y0: float, sideways: bool = False) -> str:
        if sideways:
            return self._format_graph(
                Polynomial((x0, slope), y0, 1).compute_coefficients_about, -1, 0
            )
        if not self._context.data.x_is_date:
            return self.polynomial(Polynomial((y0, slope), x0, 1).compute_coefficients_about)
        day = math.floor(self._context.points[:, 0].min().clip(FIRST_DAY, LAST_DAY))
        rate = ("+" if slope >= 0 else "") + format_number(slope, self._digits)
        start, date = y0 + slope * (day - x0), str(convert_to_datetime(day).date())
        return self.sentence("dated", start=start, date=date, slope=rate)

    def polynomial(self, coefficients_about: Expansion) -> str:
        return self._format_graph(coefficients_about, 0, -1)

    def weighted_sum(self, weights: Sequence[float], constant: float, subject: int = -1) -> str:
        names, ranges = list(self._names), list(self._context.ranges)
        name, tolerance = names.pop(subject), PRECISION * get_span(ranges.pop(subject))
        terms = [
            (weight, _format_factor(column), max(map(abs, limits)))
            for weight, column, limits in zip(weights, names, ranges, strict=True)
        ]
        # A wall is "x = 1", and not that plus two terms that are too small to see.
        min_effect = tolerance / 3 * 10.0 ** (3 - self._digits)
        terms = [t for t in [*terms, (constant, "", 1.0)] if abs(t[0] * t[2]) > min_effect]
        return self._format_sum(name, terms, tolerance)

    def matrix(self, rows: Floats) -> str:
        texts = (", ".join(f"{value:.{self._digits}g}" for value in row) for row in rows)
        return f"[[{'], ['.join(texts)}]]"

    def sentence(self, key: str, /, **lengths: float | str) -> str:
        fields = {
            name: value if isinstance(value, str) else self._round(value, self._tolerance)
            for name, value in lengths.items()
        }
        return self._formatter.format_plain(f"equation.{key}", **fields)

    def _format_graph(self, expand: Expansion, x_column: int, y_column: int) -> str:
        name, limits = self._names[x_column], self._context.ranges[x_column]
        tolerance = PRECISION * get_span(self._context.ranges[y_column])

        def list_terms(origin: float) -> list[Term]:
            shift = _format_term(-origin, "", format_number(abs(origin), 15))
            base = f"({name}{shift})" if origin else _format_factor(name)
            largest = max(abs(limit - origin) for limit in limits)
            return [
                (coefficient, base + POWERS[power] if power else "", math.prod([largest] * power))
                for power, coefficient in enumerate(expand(origin))
            ][::-1]

        terms = list_terms(0.0)
        if not max(abs(t[0] * t[2]) for t in terms[:-1]) <= tolerance * 10**MAX_DIGITS:
            terms = list_terms(_find_round_number(limits))  # or huge terms would nearly cancel
        return self._format_sum(self._names[y_column], terms, tolerance)

    def _format_sum(self, name: str, terms: list[Term], tolerance: float) -> str:
        text = "".join(
            _format_term(coefficient, factor, self._round(abs(coefficient), tolerance / largest))
            for coefficient, factor, largest in terms
            if abs(coefficient * largest) > tolerance * 1e-6  # anything less is rounding error
        )
        text = re.sub(f"^ {MINUS} ", MINUS, text.removeprefix(" + ")) or "0"
        return f"{_format_factor(name).removeprefix(TIMES)} = {text}"

    def _round(self, value: float, tolerance: float) -> str:
        counts = range(self._digits, 15)
        enough = (d for d in counts if abs(float(f"{value:.{d}g}") - value) <= tolerance)
        return format_number(value, next(enough, 15))


def _format_factor(name: str) -> str:
    return name.translate(SUBSCRIPTS) if LETTER.fullmatch(name) else TIMES + name


def _format_term(coefficient: float, factor: str, magnitude: str) -> str:
    if magnitude == "1" and factor:
        product = factor.removeprefix(TIMES)
    else:
        product = (
            f"{magnitude} {factor.lstrip()}" if "e" in magnitude and factor else magnitude + factor
        )
    return f" {MINUS if coefficient < 0 else '+'} {product}"


def _find_round_number(limits: Range) -> float:
    low, high = limits
    step = 10.0 ** math.floor(math.log10(high - low))
    return 0.0 if low <= 0 <= high else math.ceil(low / step) * step
