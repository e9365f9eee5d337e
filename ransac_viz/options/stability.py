"""The options of `stability`, besides those of the run that it repeats."""

from ransac_viz.options.checks import build_integer_check
from ransac_viz.options.groups import ANIMATE_OPTIONS

DEFAULT_SEEDS, MIN_SEEDS = 200, 2
MAX_SEEDS = 2000  # every pair of results is compared
STABILITY_PICTURE_OPTIONS = ANIMATE_OPTIONS - {"panel", "every_trial"}  # it shows no trials


def check_seed_count(seeds: object) -> None:
    if seeds is not None:
        build_integer_check(MIN_SEEDS, MAX_SEEDS).require_valid("seeds", seeds)
