"""A blog post: an index.md with every file that it links to."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.core.run import Run
from ransac_viz.core.stopping import compute_required_trials, compute_textbook_probability
from ransac_viz.export.command import STYLE_FILE, ShellCommand, build_command
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.frames import FRAME_PATTERN, build_still_encoders
from ransac_viz.export.input_files import InputFiles
from ransac_viz.export.pages import render_template
from ransac_viz.export.post_listing import (
    DATA_FILE,
    PostListing,
    build_post_listing,
    encode_data_file,
)
from ransac_viz.export.stills import encode_still
from ransac_viz.export.style_file import serialize_style
from ransac_viz.io.notes import count_empty_pixels
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Keyframe, Step
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.localization import MessageFormatter, strip_markup
from ransac_viz.scene.messages import Message
from ransac_viz.scene.numbers import format_number
from ransac_viz.scene.scheduler import Budget
from ransac_viz.storyboards.run import build_run_scene, stopping, verdict
from ransac_viz.storyboards.run.messages import build_run_messages

INDEX_FILE = "index.md"
SHORT_SECONDS = 8
TOPIC_PREFIX = "post_step."
# The part of the article for each topic. Any other is in "steps", or follows the result.
TOPIC_PARTS = {
    **dict.fromkeys(("odds", "stop"), "stopping"),
    **dict.fromkeys(("search", "search_failed"), "searches"),
    "result": "result",
}


@dataclass(frozen=True)
class Section:
    part: str
    heading: str
    paragraphs: list[str]
    image_path: str | None  # None if an earlier section has the same picture
    loop_path: str | None  # None if an earlier section has the same clip name
    alt_text: str
    code_lines: list[str]


def write_post(
    directory: Path,
    run: Run,
    options: RenderOptions,
    encoders: Mapping[str, Callable[[], bytes]],
    encode_loop: Callable[[str], bytes] | None = None,
) -> Path:
    """`encoders` make the GIFs and the player, by file name. `encode_loop` takes a clip name."""
    scene = build_run_scene(run, replace(options, every_trial=False))
    sequence = FrameSequence(scene, options, Budget(max_optional_steps=None))  # keeps every clip
    keyframes = [each for each in sequence.keyframes if each.is_key and each.clip.notes]
    illustrated = _select_first(keyframes, lambda keyframe: keyframe.step)
    looped = _select_first(keyframes, lambda keyframe: keyframe.name) if encode_loop else []
    loop_paths = {keyframe: f"steps/{keyframe.name}.gif" for keyframe in looped}
    stills = build_still_encoders(sequence, illustrated, "png")
    stills = {f"steps/{name}": encode for name, encode in stills.items()}
    article = _Article(
        run, options, build_post_listing(run, sequence.formatter), build_command(run, options)
    )
    image_paths = dict(zip(illustrated, stills, strict=True))
    files: dict[str, Callable[[], bytes]] = {
        INDEX_FILE: partial(article.encode, keyframes, image_paths, loop_paths),
        **encoders,
        "poster.png": partial(encode_still, sequence, sequence.keyframes[-1], "png"),
    }
    if encode_loop:
        files |= {path: partial(encode_loop, each.name) for each, path in loop_paths.items()}
    if article.listing.is_runnable:
        files[DATA_FILE] = partial(encode_data_file, run)
    if article.needs_style_file:
        files[STYLE_FILE] = lambda: serialize_style(options.resolved_style).encode(errors="replace")
    stale_patterns = f"steps/{FRAME_PATTERN}", "steps/*.gif", DATA_FILE, STYLE_FILE
    output = OutputDirectory(directory, files | stills, INDEX_FILE, stale_patterns, options.force)
    output.write(InputFiles(run.data, options))
    return directory / INDEX_FILE


def _select_first(keyframes: list[Keyframe], key: Callable[[Keyframe], Hashable]) -> list[Keyframe]:
    """Return the first keyframe for each value of `key`, in order."""
    first: dict[Hashable, Keyframe] = {}
    for keyframe in keyframes:
        first.setdefault(key(keyframe), keyframe)
    return list(first.values())


class _Article:
    def __init__(
        self, run: Run, options: RenderOptions, listing: PostListing, command: ShellCommand | None
    ) -> None:
        self._run, self._options, self.listing, self._command = run, options, listing, command
        self._message, self._formatter = build_run_messages(run), MessageFormatter(options.lang)
        self.needs_style_file = bool(command and STYLE_FILE in command.words)

    def encode(
        self,
        keyframes: list[Keyframe],
        image_paths: Mapping[Keyframe, str],
        loop_paths: Mapping[Keyframe, str],
    ) -> bytes:
        run, message, formatter = self._run, self._message, self._formatter
        text = render_template(
            "post.md",
            self._options,
            format_message=self._format_message,
            title=self._options.title or self._format_message("post.title"),
            whole_key="post.selected" if self._options.clips else "post.whole",
            data=run.data,
            empty_pixel_count=count_empty_pixels(run.data),
            columns_key=_select_columns_key(run),
            trial_count=stopping.count_trials(run),
            sections=list(self._build_sections(keyframes, image_paths, loop_paths)),
            formula=_compute_formula_fields(run),
            models=verdict.list_models(run, build_plot_context(run), message, formatter, digits=4),
            conclusion=formatter.format_plain(verdict.describe_result(run, message)),
            listing=self.listing,
            data_file=DATA_FILE,
            command=self._command,
            style_file=STYLE_FILE if self.needs_style_file else "",
        )
        return text.encode(errors="replace")

    def _format_message(self, key: str, **fields: object) -> str:
        return self._formatter.format_plain(self._message(key, **fields))

    def _build_sections(
        self,
        keyframes: list[Keyframe],
        image_paths: Mapping[Keyframe, str],
        loop_paths: Mapping[Keyframe, str],
    ) -> Iterator[Section]:
        default_part, search_number = "steps", 1
        for keyframe in keyframes:
            notes, step = keyframe.clip.notes, keyframe.step
            topic = notes[0].key.removeprefix(TOPIC_PREFIX)
            part = TOPIC_PARTS.get(topic, default_part)
            default_part = "result" if part == "result" else default_part
            search_number += part == "searches"
            if topic == "sample":
                notes += (*self._describe_sample_rules(), *self._describe_skipped_trials(step))
            elif topic == "stop":
                notes += (stopping.describe_all_stops(self._run, self._message),)
            alt_text = strip_markup(keyframe.description)
            if step.trial_index is not None:
                trial = self._format_message("heading.trial", number=step.trial_index + 1)
                alt_text = f"{trial} · {alt_text}"
            yield Section(
                part,
                self._format_message(f"post_heading.{topic}", number=search_number),
                [self._formatter.format_plain(note) for note in notes],
                image_paths.get(keyframe),
                loop_paths.get(keyframe),
                alt_text,
                self.listing.select_lines(topic),
            )

    def _describe_sample_rules(self) -> Iterator[Message]:
        """Explain what a trial uses or must satisfy, besides the positions of its sample."""
        model_spec, message = self._run.problem.model_spec, self._message
        if model_spec.normals:
            yield message("post.normals")
        if any(trial.skip_reason == "flat" for trial in self._run.trials):
            yield message("post.flat")
        if constraint := model_spec.constraint:
            yield message(
                "post.constraint",
                part=message("post.normal" if model_spec.name == "plane" else "post.direction"),
                direction=", ".join(map(format_number, self._run.problem.settings.normal or ())),
                max_angle=format_number(constraint.max_angle),
            )

    def _describe_skipped_trials(self, step: Step) -> tuple[Message, ...]:
        """Explain why the first sample shown is not that of the first trial."""
        count = step.trial_index or 0
        if count and all(trial.skip_reason for trial in self._run.trials[:count]):
            return (self._message("post.skipped_trials", count=count, number=count + 1),)
        return ()


def _select_columns_key(run: Run) -> str:
    """Return the key of a sentence that names the columns, but does not say that x is x."""
    *x_names, y_name = (name.casefold() for name in run.data.columns)
    if len(x_names) > 1:
        return "post.columns_many" if run.problem.model_spec.space.predicts_y else "post.columns"
    if x_names == ["x"]:
        return "post.columns_plain" if y_name == "y" else "post.columns_y"
    return "post.columns_x" if y_name == "y" else "post.columns"


def _compute_formula_fields(run: Run) -> dict[str, object] | None:
    """Return the calculation of the number of trials, if it applies to this run."""
    problem, best, sampler = run.problem, run.best_consensus, run.problem.sampler
    probability = problem.compute_clean_probability(best)
    if not (best and 0 < probability < 1 and sampler.is_random) or sampler.plans_with_replacement:
        return None
    n, m, p = len(problem.points), problem.sample_size, problem.settings.stop_probability
    inlier_count, q = problem.estimate_inlier_count(best), format_number(probability, 4)
    required_count = problem.compute_required_trials(best)
    trial_count = format_number(required_count)
    surplus_key = "post.formula_fixed" if problem.settings.no_early_stop else "post.formula_late"
    return {
        "surplus_key": surplus_key if len(run.trials) > required_count else None,
        "inlier_count": inlier_count,
        "calculation": (
            f"q = C({inlier_count}, {m}) / C({n}, {m}) = {q}\n"
            f"N = ⌈log(1 − p) / log(1 − q)⌉ = ⌈log(1 − {p}) / log(1 − {q})⌉ = {trial_count}"
        ),
        "textbook_count": compute_required_trials(
            compute_textbook_probability(inlier_count / n, m), p
        ),
    }
