"""From one varied option, or a list of methods, to a Comparison."""

from collections.abc import Iterable, Mapping
from typing import Any

from ransac_viz.api.fitting import fit, load_source
from ransac_viz.api.matching import validate_match_options
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.run import Run
from ransac_viz.datasets.builtin import select_builtin_name
from ransac_viz.datasets.match_loading import load_matches
from ransac_viz.export.input_files import expand_path
from ransac_viz.models.fundamental import Fundamental
from ransac_viz.options.comparison import METHOD_LABELS
from ransac_viz.options.load import LoadOptions
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve
from ransac_viz.statistics.comparison import ComparedFit, Comparison
from ransac_viz.statistics.regressors import fit_by_method
from ransac_viz.storyboards.comparison.messages import TranslatedLabel


def compare_variants(
    data: str | None, options: Mapping[str, Any], name: str, values: Mapping[str, Any]
) -> Comparison:
    """Run `fit` with each of `values`, which are keyed by their text, as the option `name`."""
    variants = [{**options, name: value} for value in values.values()]
    builtin_names = [select_builtin_name(RansacOptions.from_mapping(each)) for each in variants]
    if data is None and name in ("model", "instances", "score"):  # each would select its own data
        data = max(builtin_names, key=lambda builtin_name: builtin_name != "line")
    if data and (data == "-" or expand_path(data).is_fifo()):
        if name in LoadOptions.get_declarations():
            raise InputError(f"A pipe can be read only once. To vary {name}, give a file.")
        dataset = load_source(data, variants[0])[0].data
        runs = [solve(dataset, RansacOptions.from_mapping(each)) for each in variants]
    else:
        runs = [fit(data, **{k: v for k, v in each.items() if v is not None}) for each in variants]
    return _label_runs(name, values, runs)


def compare_match_variants(
    sources: tuple[str | None, str | None, str | None],
    options: Mapping[str, Any],
    name: str,
    values: Mapping[str, Any],
) -> Comparison:
    """As `compare_variants`, for `match`. `sources` are its `a`, `b` and `matches`."""
    variants = [validate_match_options({**options, name: value}) for value in values.values()]
    # All share the built-in pair of the most general settings, which has depth or several planes.
    most_general = max(variants, key=lambda each: (each.instances, each.model == Fundamental.name))
    dataset = load_matches(*sources, most_general)
    return _label_runs(name, values, [solve(dataset, settings) for settings in variants])


def compare_methods(
    data: str | None, options: Mapping[str, Any], methods: Iterable[str]
) -> Comparison:
    """Fit the model of one run by each of `methods`, which are keys of METHOD_LABELS."""
    if options.get("instances", 1) > 1:
        raise InputError(f"A method fits one model. Leave out {format_option('instances')}.")
    options = {**options, "instances": 1}  # some built-in data has more by default
    run, fits = fit(data, **options), []
    for method in methods:
        label = METHOD_LABELS[method]
        if method == "least-squares":
            label = TranslatedLabel.create(label, "panel_name.least_squares")
        fits.append(
            ComparedFit.from_run(label, run)
            if method == "ransac"
            else ComparedFit.from_model(label, run, fit_by_method(method, run.problem), method)
        )
    return Comparison(tuple(fits))


def _label_runs(name: str, texts: Iterable[str], runs: list[Run]) -> Comparison:
    labels = (_create_label(name, text) for text in texts)
    return Comparison(tuple(map(ComparedFit.from_run, labels, runs)))


def _create_label(name: str, text: str) -> str:
    if name == "residual_threshold":
        return TranslatedLabel.create(f"threshold {text}", "panel_name.threshold", value=text)
    return f"{name.replace('_', '-')}: {text}"
