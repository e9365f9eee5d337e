"""The size and the time of the player and of the course, beside those of the GIF.

python benchmarks/player.py

Each time is the CPU time of a whole command, and the least of REPEAT_COUNT runs.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

REPEAT_COUNT = 2
COMMANDS = (
    "animate -o default.gif",
    "animate -o default.html",
    "animate --lang ja -o japanese.html",
    "match -o photos.html",
    "animate floor -o cloud.html",
    "lesson all -o course",
)


def measure_command(command: str) -> tuple[float, int]:
    """Return the CPU seconds of `command`, and the bytes that it writes."""
    with tempfile.TemporaryDirectory() as directory:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        arguments = [sys.executable, "-m", "ransac_viz", *command.split()]
        subprocess.run(arguments, cwd=directory, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        size = sum(path.stat().st_size for path in Path(directory).rglob("*") if path.is_file())
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, size


def main() -> None:
    print("| command | kB | CPU seconds | times the GIF |\n|---|--:|--:|--:|")
    gif_seconds = None
    for command in COMMANDS:
        seconds, size = min(measure_command(command) for _ in range(REPEAT_COUNT))
        gif_seconds = gif_seconds or seconds
        print(f"| `{command}` | {size / 1000:,.0f} | {seconds:.1f} | {seconds / gif_seconds:.1f} |")


if __name__ == "__main__":
    main()
