"""Fetch Pyodide and its NumPy wheel once, for `playground --runtime`, and print their directory.

python tools/fetch_runtime.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ransac_viz.web.playground.runtime import PYODIDE_VERSION, read_wheel_target

CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ransac-viz")
RUNTIME_DIRECTORY = CACHE_DIRECTORY / f"pyodide-{PYODIDE_VERSION}"


def download_runtime(directory: Path) -> Path:
    """Return the subdirectory of `directory` that has the runtime."""
    npm = shutil.which("npm") or sys.exit("Fetching Pyodide needs npm on the PATH.")
    command = [npm, "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"]
    archive = subprocess.check_output(command, cwd=directory, text=True).strip()
    shutil.unpack_archive(directory / archive, directory, filter="data")
    package = directory / "package"
    python_version, platform = read_wheel_target(package)
    command = [sys.executable, "-m", "pip", "download", "--quiet", "numpy", "--only-binary=:all:"]
    command += ["--python-version", python_version, "--platform", platform]
    subprocess.run(command, cwd=package, check=True, stdout=sys.stderr)
    return package


if __name__ == "__main__":
    if not RUNTIME_DIRECTORY.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE_DIRECTORY) as temporary_directory:
            runtime = download_runtime(Path(temporary_directory))
            with suppress(OSError):  # a parallel test worker was first
                runtime.rename(RUNTIME_DIRECTORY)
    print(RUNTIME_DIRECTORY)
