"""The text report of a check. It has the explanations that are too long for a caption."""

from dataclasses import replace

from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.scene.numbers import format_number, format_percent
from ransac_viz.storyboards.run.messages import build_run_messages
from ransac_viz.storyboards.validation.logged_run import build_logged_run
from ransac_viz.validation.findings import Fault
from ransac_viz.validation.validate import LINE_MODEL_NAMES, ValidationResult


def build_check_messages(result: ValidationResult, fault: Fault | None = None) -> MessageFactory:
    """Return a factory with the fields of the log, and those of `fault`."""
    message = build_run_messages(build_logged_run(result, 1))
    if result.problem.model_spec.name in LINE_MODEL_NAMES:
        message = replace(message, scopes=("line_model", *message.scopes))
    arguments = fault.message_arguments if fault else {}
    fields: dict[str, object] = {**arguments, "total": len(result.checked_trials)}
    fields["trials"] = fields["total"]
    if "k" in arguments:
        fields["inliers"] = arguments["k"]
    if "reached" in arguments:
        fields["reached"] = format_percent(float(arguments["reached"]))
    if "limit" in arguments:
        fields["limit"] = format_number(float(arguments["limit"]), 4)
    if fault and fault.affected_points is not None:
        fields["culprits"] = len(fault.affected_points)
    return message.with_fields(**fields)


def describe_fault(result: ValidationResult, fault: Fault) -> Message:
    message, key = build_check_messages(result, fault), fault.message_key
    parts = {part: message(f"report_{part}.{key}") for part in ("evidence", "advice")}
    parts["title"] = message(f"fault.{key}.title")
    if fault.trial is None:
        return message("report.of_run", **parts)
    is_single = fault.message_arguments.get("wrong", 1) == 1
    key = "report.of_trial" if is_single else "report.of_trials"
    return message(key, number=fault.trial + 1, **parts)


def format_report(result: ValidationResult, formatter: MessageFormatter) -> str:
    message, log, faults = build_check_messages(result), result.log, result.faults
    format_plain = formatter.format_plain

    def format_list(key: str, item_keys: list[str]) -> str:
        items = (format_plain(message(item_key)) for item_key in item_keys)
        return format_plain(message(key, parts=format_plain("report.comma").join(items)))

    summary = message("report.faults" if faults else "report.no_fault", count=len(faults))
    lines = [format_plain(summary), ""]
    for number, fault in enumerate(faults, start=1):
        lines += [f"{number}. {format_plain(describe_fault(result, fault))}", ""]
    if result.variants:
        lines.append(
            format_list("report.variants", [f"report_variant.{v}" for v in result.variants])
        )
    is_logged = {
        "report_checked.samples": True,
        "report_checked.models": log.has_models,
        "report_checked.counts": log.has_counts,
        "report_checked.bests": log.has_best_flags,
        "report_checked.budget": True,
        "report_checked.refit": False,
    }
    lines.append(format_list("report.checked", [key for key in is_logged if is_logged[key]]))
    lines.append(format_list("report.unlogged", [key for key in is_logged if not is_logged[key]]))
    return "\n".join(lines)
