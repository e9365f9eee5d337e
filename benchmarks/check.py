"""Detection rate and false-positive rate of `check`.

    python benchmarks/check.py first|second [--data-sets N] [--part 0|1|2] [-v]

The first batch of programs (tests/learners.py) was written before the checker, and used to develop
it. The second (check_programs/) was written after it, in other languages. It needs gcc, node, perl
and awk. Half of the data sets are synthetic, and half are real pairs of columns.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from real_pairs import load_tables, select_pair

import ransac_viz as rv
from ransac_viz.io.tables.log import parse_log

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import check_programs
import learners

MAX_ROWS = 600


def iter_data_sets(count, part, is_held_out):
    """Yield (name, x, y, threshold). The two batches use disjoint data sets."""
    start = 2000 * part + (1000 if is_held_out else 0)
    for seed in range(start, start + count // 2):
        yield f"scene {seed}", *learners.generate_data_set(seed)
    pairs = (
        select_pair(name, table, min_correlation=0.5)
        for name, table in islice(load_tables(), part, None, 3)
    )
    small = (pair for pair in pairs if pair and len(pair.points) <= MAX_ROWS)
    selected = (pair for pair in small if pair.is_held_out == is_held_out)
    for pair in islice(selected, count // 2):
        x, y = pair.points.T
        median_residual = np.median(abs(y - np.polyval(np.polyfit(x, y, 1), x)))
        yield pair.table, x, y, float(f"{1.2 * median_residual:.1g}")  # one significant digit


def get_trial_lines(log):
    return log.splitlines()[1:]


def parse_subsets(log):
    return [entry.subset for entry in parse_log(log.encode(), "log")]


def has_observable_fault(program, log, baseline_log, data):
    """Return True if the bug affects `log`, determined without using `check`."""
    match program.fault:
        case "repeated_point":
            return any(len(set(subset)) < len(subset) for subset in parse_subsets(log))
        case "too_few_trials":
            return compute_confidence(log, *data) < 0.9
        case _:
            return any(
                a != b
                for a, b in zip(get_trial_lines(log), get_trial_lines(baseline_log), strict=False)
            )


def compute_confidence(log, x, y, threshold):
    """Return 1 - (1 - w²)^k, for the highest inlier ratio w under any valid interpretation."""
    subsets, max_inliers = np.array(parse_subsets(log))[:, :2], 2
    for i, j in np.concatenate([subsets, subsets - 1]).clip(0, len(x) - 1):
        if x[i] != x[j]:
            slope = (y[j] - y[i]) / (x[j] - x[i])
            max_inliers = max(
                max_inliers,
                np.sum(abs(y - y[i] - slope * (x - x[i])) <= threshold * np.hypot(1, slope)),
            )
    return 1 - (1 - (max_inliers / len(x)) ** 2) ** len(subsets)


def measure_detection(programs, data, is_verbose):
    verdict_counts = defaultdict(Counter)
    path = Path(tempfile.mkdtemp()) / "log.txt"
    for seed, (name, x, y, threshold) in enumerate(data):
        for program in programs:
            try:
                log = program.generate_log(x, y, threshold, seed)
                baseline_log = (
                    program.remove_edits().generate_log(x, y, threshold, seed)
                    if program.fault
                    else log
                )
            except (ArithmeticError, ValueError):
                continue  # the program crashed, which its author would notice
            if program.fault and not has_observable_fault(
                program, log, baseline_log, (x, y, threshold)
            ):
                verdict_counts[program.fault]["left no trace"] += 1
                continue
            path.write_text(log)
            try:
                findings = rv.check(x, path, y=y, residual_threshold=threshold).findings
                kinds = [finding.kind for finding in findings]
            except rv.InputError as error:
                kinds = findings = [f"refused: {error}"]
            if program.fault:
                verdict = "named" if program.fault in kinds else "misnamed" if kinds else "missed"
            else:
                verdict = "got a finding" if kinds else "passed"
            verdict_counts[program.fault or "correct"][verdict] += 1
            if is_verbose and verdict not in ("named", "passed"):
                print(f"{program.name} on {name}: {verdict} {findings}"[:330], flush=True)
    for fault, verdicts in verdict_counts.items():
        print(f"{fault:<20}", ", ".join(f"{n} {verdict}" for verdict, n in verdicts.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", choices=["first", "second"])
    parser.add_argument("--data-sets", type=int, default=30)
    parser.add_argument("--part", type=int, choices=range(3), default=0, help="data partition")
    parser.add_argument("-v", action="store_true", help="list each misclassified run")
    options = parser.parse_args()
    is_second = options.batch == "second"
    programs = check_programs.PROGRAMS if is_second else learners.CORRECT + learners.BUGGY
    measure_detection(
        programs, iter_data_sets(options.data_sets, options.part, is_second), options.v
    )
