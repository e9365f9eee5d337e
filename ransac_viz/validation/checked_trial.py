"""The summary of one replayed trial. It holds no masks, so memory is not O(points × trials)."""

from dataclasses import dataclass, replace
from typing import Self

from ransac_viz.core.arrays import Indices
from ransac_viz.core.model import Model
from ransac_viz.validation.log import LogEntry
from ransac_viz.validation.replay import InlierRule, LogInterpretation


@dataclass(frozen=True, eq=False, slots=True)
class CheckedTrial:
    entry: LogEntry
    subset: Indices  # point indices; -1 for a skipped row
    sample_model: Model | None  # fitted to the sample; None if the sample is degenerate
    model: Model | None  # the model whose inliers the program counted
    count_range: tuple[int, int] | None  # bounds on the program's inlier count
    has_correct_model: bool
    has_correct_count: bool  # under the correct inlier rule
    is_count_explained: bool  # under the inferred inlier rule, which may be faulty
    is_refit: bool

    @classmethod
    def from_entry(cls, entry: LogEntry, interpretation: LogInterpretation) -> Self:
        replay = interpretation.replay_trial(entry)
        inliers, has_correct_count = replay.inliers, replay.matches_count
        if inliers and replay.sample_fit and interpretation.rule.fault_kind:
            corrected = replace(interpretation, rule=InlierRule(interpretation.problem.threshold))
            has_correct_count = corrected.match_inliers(entry, inliers.fit) is not None
        count_range = (inliers.min_count, inliers.max_count) if inliers else None
        if entry.n_inliers is not None:
            count_range = (entry.n_inliers, entry.n_inliers)
        return cls(
            entry,
            subset=interpretation.index_mapping.map_indices(entry.subset),
            sample_model=replay.sample_fit.model if replay.sample_fit else None,
            model=inliers.fit.model if inliers else None,
            count_range=count_range,
            has_correct_model=replay.matches_model,
            has_correct_count=has_correct_count,
            is_count_explained=replay.matches_count,
            is_refit=replay.is_refit,
        )
