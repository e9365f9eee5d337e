"""The files that a command or call reads, which a `FileTransaction` never replaces or removes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

STDIN_DESCRIPTOR = 0

type PathLike = str | os.PathLike[str]


class HasFiles(Protocol):
    """An object that was loaded from files, such as a `Dataset` or `RenderOptions`."""

    @property
    def files(self) -> Sequence[Path]: ...


def expand_path(name: PathLike) -> Path:
    """Expand a leading ~, which a shell leaves as it is in quotes, after an =, and on Windows."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~draft.csv")


class InputFiles:
    """The files of `sources`, and the file that standard input is redirected from, if any."""

    def __init__(self, *sources: PathLike | HasFiles | None) -> None:
        # Absolute, because the working directory may change before the output is written.
        self.files = [
            expand_path(path).absolute()
            for source in filter(None, sources)
            for path in ([source] if isinstance(source, str | os.PathLike) else source.files)
        ]

    def __contains__(self, path: Path) -> bool:
        """Compare by device and inode, so that links and the spelling of a path do not matter."""
        files: list[int | Path] = [STDIN_DESCRIPTOR, *self.files]
        for file in files:
            with suppress(OSError):  # either may not exist: DATA can be a built-in name
                if os.path.samestat(path.stat(), os.stat(file)):  # noqa: PTH116
                    return True
        return False
