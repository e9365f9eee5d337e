"""The second batch: programs in C, JavaScript, Perl and awk, with variants and bugs as edits."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from learners import Program

INTERPRETERS = {"js": ["node"], "pl": ["perl"], "awk": ["awk", "-f"]}


@cache
def build_command(language, source):
    file = Path(tempfile.mkdtemp()) / f"ransac.{language}"
    file.write_text(source)
    if language in INTERPRETERS:
        return [*INTERPRETERS[language], file]
    subprocess.run(["gcc", "-w", file, "-lm", "-o", file.with_suffix("")], check=True)
    return [file.with_suffix("")]


class ExternalProgram(Program):
    def generate_log(self, x, y, threshold, seed):
        language = self.name.split()[0]
        arguments = [] if language == "awk" else [str(threshold), str(seed)]
        process = subprocess.run(
            [*build_command(language, self.source), *arguments],
            input="".join(f"{a} {b}\n" for a, b in zip(x, y, strict=True)),
            env=os.environ | {"T": str(threshold), "SEED": str(seed)},
            capture_output=True,
            text=True,
        )
        if process.returncode:
            raise ArithmeticError(process.stderr)
        return process.stdout


def build_program(fault, language, *edits):
    base_source = Path(__file__).with_name(f"ransac.{language}").read_text()
    pairs = tuple(zip(edits[::2], edits[1::2], strict=True))
    return ExternalProgram(f"{language} {fault} {edits[1:2]}", base_source, pairs, fault)


PROGRAMS = [
    *(build_program(None, language) for language in ("c", "js", "pl", "awk")),
    build_program(None, "c", "+ c) / b", "+ c) / hypotf(a, b)"),
    build_program(
        None, "c", "float", "double", "%f %f", "%lf %lf", "fabsf", "fabs", "%f,%f", "%g,%g"
    ),
    build_program(None, "c", "%f,%f", "%.3e,%.3e", "it, p, q", "it, p + 1, q + 1"),
    build_program(None, "js", "<= threshold", "< threshold", "toPrecision(4)", "toFixed(1)"),
    build_program(None, "js", "Math.ceil(Math.log(0.001)", "Math.round(Math.log(0.02)"),
    build_program(None, "js", "size > bestSize", "size >= bestSize"),
    build_program(None, "pl", "@inliers + 2", "@inliers + 0"),
    build_program(None, "pl", " if @inliers > @data / 5", ""),
    build_program(None, "awk", "if (e <= t)", "if (e * e < t * t)"),
    build_program(None, "awk", "print u, v", "print u - 1, v - 1"),
    build_program("no_abs", "c", "fabsf(d)", "d"),
    build_program("no_abs", "js", "Math.abs", ""),
    build_program("no_abs", "pl", "abs(", "("),
    build_program("no_abs", "awk", "if (e < 0) e = -e", ""),
    build_program("squared_residuals", "c", "fabsf(d)", "d * d"),
    build_program("squared_residuals", "js", "Math.abs", "", "- y) <=", "- y) ** 2 <="),
    build_program("squared_residuals", "pl", "abs(", "(", "$c) < $t", "$c)**2 < $t"),
    build_program("squared_residuals", "awk", "if (e < 0) e = -e", "e = e * e"),
    build_program("misses_sample", "c", "c = -(a", "c = (a"),
    build_program("misses_sample", "c", "py[p] - py[q]", "py[q] - py[p]"),
    build_program("misses_sample", "js", "(y1 - y0) / (x1 - x0)", "(x1 - x0) / (y1 - y0)"),
    build_program("misses_sample", "pl", "$my - $sxy / $sxx * $mx", "$my"),
    build_program("repeated_point", "c", "while (q == p)", "while (0)"),
    build_program(
        "repeated_point",
        "js",
        "order.slice(0, 2)",
        "[0, 0].map(() => Math.floor(random() * points.length))",
    ),
    build_program("reseeded", "c", "int p = rand", "srand(seed); int p = rand"),
    build_program("reseeded", "js", "const order", "state = seed + 12345; const order"),
    build_program("reseeded", "pl", "my @pool", "srand(42); my @pool"),
    build_program("reseeded", "awk", "u = 1", "srand(7); u = 1"),
    build_program("never_drawn", "c", "rand() % n", "rand() % (n * 3 / 4)"),
    build_program("never_drawn", "c", "rand() % n", "1 + rand() % (n - 1)", "= 300", "= 3000"),
    build_program("never_drawn", "pl", "rand @pool", "rand 12"),
    build_program(
        "never_drawn", "awk", "rand() * NR", "rand() * NR / 2", "(NR - 1)", "(NR / 2 - 1)"
    ),
    build_program("compares_with_last", "c", "count > best", "count > previous"),
    build_program("compares_with_last", "js", "size > bestSize", "size > lastSize"),
    build_program("compares_with_last", "pl", "$size > $best_size ?", "$size > $last_size ?"),
    build_program("compares_with_last", "awk", "count >= best", "count >= previous"),
    build_program("too_few_trials", "c", "= 300", "= 4"),
    build_program("too_few_trials", "js", "Math.log(0.001)", "Math.log(0.5)"),
    build_program("too_few_trials", "pl", "250", "5"),
    build_program("disagreement", "c", "fabsf(d)", "abs(d)"),
    build_program("disagreement", "c", "int k = 0", "int k = 1"),
    build_program("disagreement", "js", "bestSize = size;", ""),
    build_program("disagreement", "pl", "< $t", "< 2 * $t"),
    build_program("disagreement", "awk", ") / len", ")"),
    build_program("disagreement", "awk", "u = 1 + int(rand() * NR)", "u = 1"),
]
