"""The code panel's program as a script for a post, with its inputs and a comment on each step."""

import re
from dataclasses import dataclass

from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.run import Run
from ransac_viz.models import get_builtin_models
from ransac_viz.scene.code import Program, Statement
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.storyboards.run.listing import build_program, get_model_code

DATA_FILE = "listing-data.csv"
FUNCTION_CALL = re.compile(r"(?<![\w.])(\w+)\(")
STANDARD_FUNCTIONS = {"abs", "comb", "len", "range", "set"}
DISTANCES_SOURCE = "def distances(model, points):\n    return abs(model.residuals(points))"
DEGENERATE_SOURCE = """def degenerate(i):
    try:
        {fit}(points[i])
    except rv.DegenerateError:
        return True
    return False"""
# By the topic of a clip: the lines that its section of the post quotes.
TOPIC_STATEMENTS = {
    "sample": (Statement.SAMPLE,),
    "fit": (Statement.FIT,),
    "count": (Statement.MEASURE, Statement.SCORE),
    "score": (Statement.SCORE,),
    "compare": (Statement.COMPARE,),
    "best": (Statement.KEEP,),
    "odds": (Statement.PROBABILITY,),
    "stop": (Statement.LOOP,),
    "widen": (Statement.WIDEN,),
    "refit": (Statement.REFIT, Statement.RECOUNT),
    "local_refit": (Statement.LOCAL_REFIT,),
}


@dataclass(frozen=True)
class PostListing:
    program: Program
    text: str
    is_runnable: bool

    def select_lines(self, topic: str) -> list[str]:
        statements = TOPIC_STATEMENTS.get(topic, ())
        return [line.text for line in self.program.lines if line.statement in statements]


def build_post_listing(run: Run, formatter: MessageFormatter) -> PostListing:
    program = build_program(run)
    listing, helpers = _add_step_comments(program, run, formatter), _build_helpers(run)
    called = set(FUNCTION_CALL.findall(program.text)) - STANDARD_FUNCTIONS
    if not called <= helpers.keys() or run.problem.duplicate_points or run.best_consensus is None:
        return PostListing(program, listing, is_runnable=False)

    imports = ["import random", *(["from math import comb"] if "comb(" in listing else []), ""]
    imports += ["import numpy as np", *(["import ransac_viz as rv"] if called else [])]
    definitions = [source for name, source in helpers.items() if name in called]
    expected = f"{len(run.trials)}, {run.n_inliers}"
    report = f'print(trial, "trials,", inliers.sum(), "inliers")  # {expected}'
    blocks = ["\n".join(imports), _format_inputs(run), *definitions, listing, report]
    return PostListing(program, "\n\n".join(blocks), is_runnable=True)


def encode_data_file(run: Run) -> bytes:
    """Return the fitted columns as CSV, at full precision."""
    rows = (",".join(map(repr, point)) for point in run.data.points.tolist())
    return "\n".join([*rows, ""]).encode()


def _add_step_comments(program: Program, run: Run, formatter: MessageFormatter) -> str:
    topics = {statements[0]: topic for topic, statements in TOPIC_STATEMENTS.items()}
    del topics[Statement.SCORE if run.problem.scoring.is_count else Statement.MEASURE]
    lines = []
    for line in program.lines:
        text = line.indented_text
        if topic := topics.pop(line.statement, None):
            text = f"{text:<52}  # {formatter.format_plain(f'post_heading.{topic}')}"
        lines.append(text)
    return "\n".join(lines)


def _build_helpers(run: Run) -> dict[str, str]:
    """Return the source of each function that the pseudocode of a built-in model calls."""
    model_spec = run.problem.model_spec
    model_class = get_builtin_models().get(model_spec.name)
    # The class's own `fit` has neither the constraint nor the normals.
    if not isinstance(model_class, type) or model_spec.constraint or model_spec.normals:
        return {}
    fit = f"fit_{model_spec.name}"
    helpers = {fit: f"{fit} = rv.{model_class.__name__}.fit", "distances": DISTANCES_SOURCE}
    # A space may also reject a model that fits its sample, using data that DATA_FILE lacks.
    if all(_is_degenerate(run, trial.sample) for trial in run.trials if trial.skip_reason):
        helpers["degenerate"] = DEGENERATE_SOURCE.format(fit=fit)
    return helpers


def _is_degenerate(run: Run, sample: Floats) -> bool:
    try:
        run.problem.model_spec.fit(sample)
    except DegenerateError:
        return True
    return False


def _format_inputs(run: Run) -> str:
    problem = run.problem
    lines = [f'points = np.loadtxt("{DATA_FILE}", delimiter=",", ndmin=2)']
    if not get_model_code(problem).is_pseudocode:
        lines.append("x, y = points.T")
    lines.append(f"n, p = len(points), {float(problem.settings.stop_probability)!r}")
    if problem.scoring.takes_threshold:
        lines.append(f"t = {float(problem.threshold)!r}")
    lines.append(f"rng = random.Random({problem.settings.seed})")
    return "\n".join(lines)
