"""The name of each compared fit, and the sentence on what differs."""

from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.statistics.comparison import ComparedFit, Comparison
from ransac_viz.storyboards.run.messages import build_run_messages

MAX_CAPTION_LABEL_LENGTH = 22


class TranslatedLabel(str):
    """A label that the command chose, and which the picture gives in its own language."""

    message: Message

    @classmethod
    def create(cls, text: str, key: str, **fields: object) -> "TranslatedLabel":
        label = cls(text)
        label.message = Message(key, fields)
        return label


def describe_fit(fit: ComparedFit, max_length: int | None = None) -> Message:
    label = fit.label
    if isinstance(label, TranslatedLabel):
        return label.message
    if max_length and len(label) > max_length:
        label = label[: max_length - 1] + "…"
    return Message("panel_name.text", {"text": label})


def build_comparison_messages(comparison: Comparison) -> MessageFactory:
    """Return the messages of the first run, with only the scopes and shape that all runs share."""
    first, *others = (build_run_messages(fit.run) for fit in comparison.fits)
    scopes = tuple(scope for scope in first.scopes if all(scope in o.scopes for o in others))
    message = MessageFactory(first.fields, scopes).with_fields(total=len(comparison.fits))
    has_estimator = any(fit.method == "estimator" for fit in comparison.fits)
    if has_estimator or len({run.problem.model_spec.name for run in comparison.runs}) > 1:
        return message.with_fields(shape=Message("shape.own"))
    return message


def describe_difference(comparison: Comparison) -> Message:
    difference, runs = comparison.difference, [fit.run for fit in comparison.fits]
    names = [describe_fit(fit, MAX_CAPTION_LABEL_LENGTH) for fit in difference.fits]
    counts = {
        "trials": [fit.trial_count for fit in comparison.fits],
        "inliers": [fit.n_inliers for fit in comparison.fits],
        "instances": [len(run.instances) for run in runs],
    }
    limits = {
        f"{f.__name__}_{name}": f(values) for name, values in counts.items() for f in (min, max)
    }
    return build_comparison_messages(comparison)(
        f"difference.{difference.kind}",
        first=names[0] if names else "",
        second=names[-1] if names else "",
        count=len(difference.fits),
        **limits,
    )
