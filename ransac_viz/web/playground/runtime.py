"""Pyodide and NumPy for a static site: on Pyodide's CDN, or copied from a directory."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ransac_viz.common.errors import InputError

PYODIDE_VERSION = "314.0.8"
CDN_URL = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
CDN_NUMPY_WHEEL = "numpy-2.4.6-cp314-cp314-pyemscripten_2026_0_wasm32.whl"  # from its lock file
LOCK_FILE = "pyodide-lock.json"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
RUNTIME_DIRECTORY = "runtime/"


@dataclass(frozen=True)
class Runtime:
    url: str = CDN_URL  # of a directory; absolute, or relative to the page
    numpy_wheel: str = CDN_NUMPY_WHEEL
    files: tuple[Path, ...] = ()  # to copy into that directory

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """`directory` has the files of npm's `pyodide` package, and a NumPy wheel for it."""
        paths = [directory / name for name in (*PYODIDE_FILES, LOCK_FILE)]
        if missing := [path.name for path in paths if not path.is_file()]:
            raise InputError(
                f"The runtime directory {directory} lacks {', '.join(missing)}. "
                f"Unpack the files of `npm pack pyodide@{PYODIDE_VERSION}` into it."
            )
        python_version, platform = read_wheel_target(directory)
        wheels = sorted(directory.glob(f"numpy-*-{platform}.whl"))
        if len(wheels) != 1:
            raise InputError(
                f"The runtime directory {directory} needs one NumPy wheel for {platform}, and has "
                f"{len(wheels)}. Get it with `pip download`, for that platform and Python "
                f"{python_version}."
            )
        return cls(RUNTIME_DIRECTORY, wheels[0].name, (*paths, *wheels))


def read_wheel_target(directory: Path) -> tuple[str, str]:
    """Return the Python version and the platform tag of wheels for the Pyodide in `directory`."""
    try:
        info = json.loads((directory / LOCK_FILE).read_bytes())["info"]
        return info["python"], f"pyemscripten_{info['abi_version']}_wasm32"
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{directory / LOCK_FILE} is not the lock file of Pyodide.") from error
