"""The fields and scopes that all the messages of a run share."""

from ransac_viz.core.run import Run
from ransac_viz.core.units import get_residual_unit
from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.scene.numbers import format_exact_percent, format_number


def build_run_messages(run: Run) -> MessageFactory:
    problem, model_spec = run.problem, run.problem.model_spec
    scopes = (
        problem.sampler.name,
        *(() if problem.scoring.is_count else (problem.scoring.name, "scored")),
        *model_spec.space.message_scopes,
        model_spec.space.name,
        *(("several",) if problem.settings.instances > 1 else ()),
        *(("pair",) if problem.sample_size == 2 else ()),
    )
    is_plane = model_spec.name == "linear" and len(run.data.columns) == 3
    baseline = "baseline.least" if model_spec.is_least_squares else "baseline.plain"
    unit = get_residual_unit(run.data, model_spec.space)
    fields = {
        "shape": Message("shape.plane" if is_plane else f"shape.{model_spec.name}", scopes=scopes),
        "baseline": Message(baseline, scopes=scopes),
        "points": len(run.data.points),
        "sample_size": problem.sample_size,
        "threshold": format_number(
            run.residual_threshold, 6 if run.threshold_source == "given" else 3
        ),
        "unit": unit and f" {unit}",
        "pixels": Message("unit.pixels", scopes=scopes),
        "confidence": format_exact_percent(problem.settings.stop_probability),
        "trials": len(run.trials),
        "final_inliers": run.n_inliers,
        "library": problem.library,
        "seed": str(problem.settings.seed),
    }
    return MessageFactory(fields, scopes)
