"""The code panel for each state of the loop: its current lines, and the values beside them."""

from collections.abc import Iterator

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.models.line import Line
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.code import Highlight, LineValue, Statement
from ransac_viz.scene.layers import Phase
from ransac_viz.scene.messages import MessageFactory
from ransac_viz.scene.numbers import format_distinct, format_number
from ransac_viz.storyboards.run.listing import build_program
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

MAX_INDICES = 3
STOPPING_OPERATIONS = (Operation.ESTIMATE, Operation.STOP)
CURRENT_STATEMENTS = {
    Operation.START: (),
    Operation.SAMPLE: (Statement.SAMPLE,),
    Operation.FIT: (Statement.FIT,),
    Operation.COUNT: (Statement.MEASURE, Statement.SCORE),
    Operation.TRIAL: (Statement.SAMPLE, Statement.FIT, Statement.MEASURE, Statement.SCORE),
    Operation.COMPARE: (Statement.COMPARE, Statement.KEEP),
    Operation.LOCAL_REFIT: (Statement.LOCAL_REFIT, Statement.RESCORE),
    **dict.fromkeys(STOPPING_OPERATIONS, (Statement.LOOP, Statement.PROBABILITY)),
    Operation.WIDEN: (Statement.WIDEN,),
    Operation.REFIT: (Statement.REFIT,),
    Operation.RECOUNT: (Statement.REFIT, Statement.RECOUNT),
    Operation.RESULT: (),
}
# A line changes when its mark in the plot does. The default is Phase.SAMPLE, the first.
PHASES = {
    **dict.fromkeys((Statement.FIT, Statement.LOCAL_REFIT, Statement.REFIT), Phase.FIT),
    **dict.fromkeys(
        (Statement.MEASURE, Statement.SCORE, Statement.RESCORE, Statement.WIDEN, Statement.RECOUNT),
        Phase.COUNT,
    ),
}


class CodePanelBuilder:
    def __init__(self, run: Run, message: MessageFactory) -> None:
        self._run, self._program = run, build_program(run)

    def build(self, state: LoopState) -> Panel | None:
        highlights = (
            Highlight(each, key=(each, state.operation), phase=PHASES.get(each, Phase.SAMPLE))
            for each in self._select_statements(state)
        )
        return Panel(self._program, (*highlights, *self._generate_values(state)))

    def _select_statements(self, state: LoopState) -> tuple[Statement, ...]:
        operation, trial = state.operation, state.trial
        if trial and trial.skip_reason:
            return Statement.SAMPLE, Statement.SKIP
        if operation is Operation.COMPARE and trial and not trial.is_best:
            return (Statement.COMPARE,)
        if operation is Operation.STOP and self._run.stop_reason in ("n_inliers", "score"):
            return (Statement.GOAL,)
        if operation is Operation.TRIAL and self._run.problem.refit.name == "each":
            return CURRENT_STATEMENTS[operation] + CURRENT_STATEMENTS[Operation.LOCAL_REFIT]
        return CURRENT_STATEMENTS[operation]

    def _generate_values(self, state: LoopState) -> Iterator[LineValue]:
        run, trial = self._run, state.trial
        if state.operation is Operation.START:
            return
        trial_count = trial.index + 1 if trial else len(run.trials)
        yield _create_value(Statement.TRIAL, format_number(trial_count))
        if best := state.best if trial else run.best_consensus:
            yield _create_value(Statement.KEEP, format_number(best.score), "best")
            probability = run.problem.compute_clean_probability(best)
            yield _create_value(Statement.PROBABILITY, format_number(probability, 2))
        if trial:
            yield from self._generate_trial_values(trial, state)
        elif state.operation not in STOPPING_OPERATIONS and run.refit_start and run.result:
            if run.refit_start is not run.best_consensus:
                yield _create_count(Statement.WIDEN, run.refit_start)
            if state.operation in (Operation.RECOUNT, Operation.RESULT):
                yield _create_count(Statement.RECOUNT, run.result)

    def _generate_trial_values(self, trial: Trial, state: LoopState) -> Iterator[LineValue]:
        indices = [str(index) for index in trial.subset]
        shown = indices if len(indices) <= MAX_INDICES else [indices[0], "…"]
        yield _create_value(Statement.SAMPLE, f"[{', '.join(shown)}]", "trial")
        fitted, candidate = trial.sample_consensus, trial.candidate
        if state.operation is Operation.SAMPLE or not (fitted and candidate):
            return
        yield _create_value(Statement.FIT, _format_parameters(fitted.model), "trial")
        if state.consensus:
            yield _create_score(Statement.SCORE, fitted)
        if state.consensus and state.consensus is not fitted:
            yield _create_score(Statement.RESCORE, candidate)
        previous = self._run.trials[trial.index - 1].best_so_far if trial.index else None
        if previous and state.operation is Operation.COMPARE:
            score, best = format_distinct(candidate.score, previous.score)
            sign = "=" if score == best else "<" if candidate.score < previous.score else ">"
            yield _create_value(Statement.COMPARE, f"{score} {sign} {best}")


def _create_value(statement: Statement, text: str, role: str = "ink") -> LineValue:
    return LineValue(statement, text, role, phase=PHASES.get(statement, Phase.SAMPLE))


def _create_count(statement: Statement, consensus: Consensus) -> LineValue:
    text = format_number(consensus.n_inliers)
    return LineValue(statement, text, "inlier", counted=consensus, phase=Phase.COUNT)


def _create_score(statement: Statement, consensus: Consensus) -> LineValue:
    if consensus.score_is_count:
        return _create_count(statement, consensus)
    return _create_value(statement, format_number(consensus.score), "trial")


def _format_parameters(model: Model) -> str:
    """Only the listing of a line assigns its parameters to variables."""
    parameters = (model.slope, model.intercept) if isinstance(model, Line) else ()
    return ", ".join(format_number(value, 2) for value in parameters)
