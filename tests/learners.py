"""Small RANSAC programs in the styles that learners use, with valid variants and typical bugs.

They are independent of the package. Each program reads the globals x, y, t (the threshold) and
seed, and prints its log. A variant or a bug is a list of (old, new) replacements in its source.
"""

import io
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

import numpy as np

PLAIN = """
import math, random
x, y = list(x), list(y)
n = len(x)
random.seed(seed)
best, last, n_done, n_required = 0, 0, 0, 500
print("subset,slope,intercept,n_inliers,is_best")
while n_done < n_required:
    n_done += 1
    i, j = random.sample(range(n), 2)
    if x[i] == x[j]:
        print(f"{i} {j},,,0,False")
        continue
    a = (y[j] - y[i]) / (x[j] - x[i])
    b = y[i] - a * x[i]
    count = 0
    for k in range(n):
        r = y[k] - (a * x[k] + b)
        if abs(r) <= t:
            count += 1
    is_best = count > best
    last = count
    if is_best:
        best = count
        w = min(best / n, 0.9999)
        n_required = min(3000, math.log(1 - 0.99) / math.log(1 - w**2))
    print(f"{i} {j},{a},{b},{count},{is_best}")
"""

NUMPY = """
import numpy as np
rng = np.random.default_rng(seed)
counts = [0]
print("subset,slope,intercept,n_inliers,is_best")
for trial in range(150):
    subset = rng.choice(len(x), 2, replace=False)
    slope, intercept = np.polyfit(x[subset], y[subset], 1)
    error = np.abs(slope * x + intercept - y)
    mask = error < t
    is_best = mask.sum() >= max(counts)
    counts.append(mask.sum())
    print(f"{subset},{slope:.4f},{intercept:.4f},{mask.sum()},{int(is_best)}")
"""

# In the style of R or MATLAB: 1-based indices, and no guard against a pair with equal x.
FROM_ONE = """
import numpy as np
np.random.seed(seed)
best_size = last_size = 0
print('"subset";"slope";"intercept";"n_inliers";"is_best"')
for k in range(1, 201):
    s = np.random.permutation(len(x))[:2] + 1
    (x1, x2), (y1, y2) = x[s - 1], y[s - 1]
    m = (y2 - y1) / (x2 - x1)
    c = y1 - m * x1
    d = abs(m * x - y + c) / np.sqrt(m**2 + 1)
    size = sum(d <= t)
    is_best = size > best_size
    best_size, last_size = max(best_size, size), size
    row = f'"{s[0]} {s[1]}";{m:.6g};{c:.6g};{size};{is_best}'
    print(row.replace(".", ",").upper())
"""

REFITTING = """
import numpy as np
rng = np.random.RandomState(seed)
best_score = previous = 0
print("subset\\tslope\\tintercept\\tn_inliers\\tis_best")
for _ in range(150):
    subset = rng.choice(len(x), size=2, replace=False)
    if len(set(x[subset])) == 1 and len(set(subset)) > 1:
        continue
    line = np.polyfit(x[subset], y[subset], 1)
    find_inliers = lambda line: np.abs(y - np.polyval(line, x)) < t
    inliers = find_inliers(line)
    if len(set(x[inliers])) > 2:
        line = np.polyfit(x[inliers], y[inliers], 1)
        inliers = find_inliers(line)
    score = np.count_nonzero(inliers)
    print(subset.tolist(), line[0], line[1], score, score > best_score, sep="\\t")
    best_score, previous = max(best_score, score), score
"""


@dataclass(frozen=True)
class Program:
    name: str
    base_source: str
    edits: tuple[tuple[str, str], ...] = ()
    fault: str | None = None  # the expected kind of finding

    @property
    def source(self):
        source = self.base_source
        for old, new in self.edits:
            assert old in source, f"{self.name}: {old}"
            source = source.replace(old, new)
        return source

    def generate_log(self, x, y, threshold, seed):
        with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(self.source, {"x": x, "y": y, "t": threshold, "seed": seed})
        return output.getvalue()

    def remove_edits(self):
        return replace(self, edits=(), fault=None)


def build_program(name, base_source, *edits, fault=None):
    return Program(name, base_source, tuple(zip(edits[::2], edits[1::2], strict=True)), fault)


CORRECT = [
    build_program("plain", PLAIN),
    build_program("numpy", NUMPY),
    build_program("from one, perpendicular", FROM_ONE),
    build_program("refitting", REFITTING),
    build_program("strictly less", PLAIN, "<= t", "< t"),
    build_program("both sides squared", PLAIN, "abs(r) <= t", "r * r <= t * t"),
    build_program("perpendicular", PLAIN, "abs(r)", "abs(r) / math.hypot(a, 1)"),
    build_program("two decimals", PLAIN, "{a},{b}", "{a:.2f},{b:.2f}"),
    build_program("95% confidence", PLAIN, "0.99)", "0.95)"),
    build_program("skips unlogged", PLAIN, 'print(f"{i} {j},,,0,False")', "pass"),
    build_program("from one", PLAIN, "{i} {j}", "{i + 1.0} {j + 1.0}"),
    build_program("sample not counted", PLAIN, "<= t:", "<= t and k not in (i, j):", "best / n",
        "(best + 2) / n"),
    build_program("counts only", PLAIN, "slope,intercept,", "", "{a},{b},", "", ",,,0", ",0"),
    build_program("counts only, from one", PLAIN, "slope,intercept,", "", "{a},{b},", "",
        ",,,0", ",0", "{i} {j}", "{i + 1} {j + 1}"),
    build_program("lines only", NUMPY, ",n_inliers,is_best", "",
        ",{mask.sum()},{int(is_best)}", ""),
    build_program("no counts", NUMPY, "n_inliers,", "", "{mask.sum()},", ""),
    build_program("three points", NUMPY, "2, replace", "3, replace", "150", "400"),
    build_program("minimum count", NUMPY, ">= max(counts)", ">= max(*counts, len(x) // 8)"),
    build_program("seeded by the trial", NUMPY, "rng.choice",
        "np.random.default_rng([seed, trial]).choice"),
    build_program("single precision", FROM_ONE, "best_size = last_size",
        "x, y = x.astype('f'), y.astype('f')\nbest_size = last_size"),
    build_program("epsilon in the divisor", FROM_ONE, "(x2 - x1)", "(x2 - x1 + 1e-9)"),
    build_program("counted before the refit", REFITTING,
        "        inliers = find_inliers(line)\n", ""),
    build_program("refits twice", REFITTING, "    if len(set(x[inliers])) > 2:",
        "    for _ in range(2 if len(set(x[inliers])) > 2 else 0):"),
    build_program("refits good trials", REFITTING, "> 2:", "> 2 and inliers.sum() > best_score:"),
    build_program("refits, perpendicular", REFITTING, "x)) < t", "x)) / np.hypot(line[0], 1) < t"),
    build_program("refits, counts only", REFITTING, "slope\\tintercept\\t", "",
        "line[0], line[1], ", ""),
    build_program("MSAC", NUMPY, "counts = [0]", "counts, costs = [0], [np.inf]",
        "is_best = mask.sum() >= max(counts)",
        "costs.append(np.sum(np.minimum(error, t) ** 2)); is_best = costs[-1] < min(costs[:-1])"),
]  # fmt: skip


def build_buggy_programs(fault, *programs):
    return [
        build_program(f"{fault} {i}", *program, fault=fault)
        for i, program in enumerate(programs, start=1)
    ]


BUGGY = [
    *build_buggy_programs(
        "no_abs",
        (PLAIN, "abs(r) <= t", "r <= t"),
        (PLAIN, "abs(r) <= t", "abs(r <= t)"),
        (NUMPY, "np.abs(", "("),
        (FROM_ONE, "abs(m", "(m"),
        (REFITTING, "np.abs(", "(")),
    *build_buggy_programs(
        "squared_residuals",
        (PLAIN, "abs(r) <= t", "r**2 <= t"),
        (NUMPY, "np.abs(", "np.square("),
        (FROM_ONE, "d <= t", "d * d <= t"),
        (REFITTING, "np.abs(", "np.square(")),
    *build_buggy_programs(
        "misses_sample",
        (PLAIN, "y[i] - a * x[i]", "y[i] + a * x[i]", "best / n", "max(best, 2) / n"),
        (PLAIN, "y[i] - a * x[i]", "y[i] - a * x[j]"),
        (PLAIN, "(y[j] - y[i]) /", "(y[i] - y[j]) /"),
        (PLAIN, "y[i]) / (x[j]", "y[i]) // (x[j]"),
        (NUMPY, "slope, intercept = ", "intercept, slope = "),
        (NUMPY, "x[subset], y[subset]", "y[subset], x[subset]"),
        (FROM_ONE, "(y2 - y1) / (x2 - x1)", "y2 - y1 / x2 - x1"),
        (REFITTING, "x[inliers], y[inliers]", "x, y")),
    *build_buggy_programs(
        "repeated_point",
        (PLAIN, "random.sample(range(n), 2)", "random.randrange(n), random.randrange(n)"),
        (NUMPY, ", replace=False", ""),
        (FROM_ONE, "permutation(len(x))[:2]", "randint(len(x), size=2)"),
        (REFITTING, ", replace=False", "")),
    *build_buggy_programs(
        "reseeded",
        (PLAIN, "n_done += 1", "n_done += 1; random.seed(seed)"),
        (NUMPY, "rng.choice", "np.random.default_rng(seed).choice"),
        (FROM_ONE, "    s = ", "    np.random.seed(seed + k // 70)\n    s = ")),
    *build_buggy_programs(
        "never_drawn",
        (PLAIN, "sample(range(n), 2)", "sample(range(n // 2), 2)",
         "n_done < n_required", "n_done < 150"),
        (NUMPY, "choice(len(x)", "choice(10"),
        (NUMPY, "choice(len(x)", "choice(range(0, len(x), 2)"),
        (FROM_ONE, "permutation(len(x))", "permutation(np.arange(len(x) // 4, len(x)))")),
    *build_buggy_programs(
        "compares_with_last",
        (PLAIN, "count > best", "count > last", "n_done < n_required", "n_done < 150"),
        (NUMPY, ">= max(counts)", ">= counts[-1]"),
        (FROM_ONE, "size > best_size", "size > last_size"),
        (REFITTING, "score > best_score", "score > previous")),
    *build_buggy_programs(
        "too_few_trials",
        (PLAIN, "n_done < n_required", "n_done < n_required / 4"),
        (NUMPY, "range(150)", "range(3)"),
        (FROM_ONE, "201", "5")),
    *build_buggy_programs(
        "disagreement",
        (PLAIN, "for k in range(n)", "for k in range(n // 2)"),
        (PLAIN, "    count = 0\n", "    count = last\n"),
        (PLAIN, "abs(r) <= t", "abs(r) >= t"),
        (NUMPY, "error < t", "error < t / 2"),
        (NUMPY, ">= max(counts)", ">= 0"),
        (NUMPY, "rng.choice(len(x), 2, replace=False)",
         "rng.integers(len(x) - 1) + np.arange(2)"),
        (FROM_ONE, "np.sqrt(m**2 + 1)", "(m**2 + 1)"),
        (FROM_ONE, "size > best_size", "size < best_size")),
]  # fmt: skip


def generate_data_set(seed):
    """Return (x, y, threshold) with a random size, scale and outlier ratio. A third are integer."""
    rng = np.random.default_rng(seed)
    n_points, y_scale = rng.choice([30, 60, 100, 200]), rng.choice([0.01, 1, 1, 50])
    x = rng.uniform(0, 20, n_points)
    y = rng.uniform(-3, 3) * x + rng.uniform(-10, 10) + rng.normal(0, 0.7, n_points)
    n_outliers = int(n_points * rng.uniform(0.3, 0.6))
    y[:n_outliers] = rng.uniform(y.min() - 15, y.max() + 15, n_outliers)
    if seed % 3 == 0:
        x, y = x.round(), y.round()
    order = np.argsort(x) if seed % 2 else rng.permutation(n_points)
    return x[order] + rng.choice([0, 0, 1990]), y[order] * y_scale, 2.0 * y_scale
