"""A directory of related outputs, such as a post, a course or numbered frames.

A rerun is atomic, and replaces or removes only files that match their checksum manifest.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.export.checksums import compute_checksum, embed_manifest, read_manifest
from ransac_viz.export.files import (
    FileTransaction,
    check_writable,
    open_transaction,
    resolve_target,
)
from ransac_viz.export.formats import ANIMATED_FORMATS, STILL_FORMATS
from ransac_viz.export.input_files import InputFiles

FILE_EXTENSIONS = {*ANIMATED_FORMATS, *STILL_FORMATS, "md", "zip", "docx"}
MAX_LISTED_CONFLICTS = 5


@dataclass(frozen=True)
class OutputDirectory:
    path: Path
    files: Mapping[str, Callable[[], bytes]]  # relative path to content factory
    index: str | None = None  # holds the manifest of all files; if None, each holds its own
    stale_patterns: Sequence[str] = ()  # globs of other files that an earlier run may have written
    force: bool = False  # also overwrite files that do not match the manifest

    def write(self, inputs: InputFiles) -> list[Path]:
        with open_transaction(inputs) as transaction:
            self.stage_files(transaction)
        return [self.path / name for name in self.files]

    def stage_files(self, transaction: FileTransaction) -> None:
        """Stage every file, with `index` last, and the removal of unmodified stale files."""
        self._check_conflicts(transaction.inputs)
        checksums: list[str] = []
        names = sorted(self.files, key=lambda name: name == self.index)
        for n_written, name in enumerate(names, start=1):
            with progress.use_progress_listener(None):
                content = self.files[name]()
            if self.index in (name, None):
                content = embed_manifest(name, content, checksums)
            else:
                checksums.append(compute_checksum(name, content))
            transaction.write(self.path / name, content)
            progress.report("Files", n_written, len(self.files))
        # Check again, because a user may have saved a file during rendering.
        for name in self._check_conflicts(transaction.inputs) - self.files.keys():
            transaction.remove(resolve_target(self.path) / name)

    def _check_conflicts(self, inputs: InputFiles) -> set[str]:
        """Raise `InputError` if a write would lose data. Return the names of unmodified outputs."""
        check_directory(self.path)
        for name in self.files:
            check_writable(self.path / name, inputs)
        directory = resolve_target(self.path)
        try:
            unmodified = self._find_unmodified_outputs(directory)
        except OSError as error:
            cause = f"Cannot read {error.filename}: {error.strerror}"
            raise InputError(f"{cause}. Choose another directory.") from error
        conflicts = [
            name
            for name in self.files
            if name not in unmodified and os.path.lexists(directory / name)
        ]
        if conflicts and not self.force:
            listed = ", ".join(conflicts[:MAX_LISTED_CONFLICTS])
            unlisted_count = len(conflicts) - MAX_LISTED_CONFLICTS
            suffix = f" and {unlisted_count} more" if unlisted_count > 0 else ""
            verb, pronoun = ("was", "it") if len(conflicts) == 1 else ("were", "them")
            raise InputError(
                f"In {self.path}, {listed}{suffix} {verb} edited or not made by this version of "
                f"ransac-viz. Move {pronoun}, choose another directory, "
                f"or add {format_option('force', True)} to replace {pronoun}."
            )
        return unmodified

    def _find_unmodified_outputs(self, directory: Path) -> set[str]:
        """Return the names of the files in `directory` that match their recorded checksums."""
        paths = {directory / name for name in self.files}
        paths.update(path for pattern in self.stale_patterns for path in directory.glob(pattern))
        names = {path: path.relative_to(directory).as_posix() for path in paths if path.is_file()}
        index = directory / self.index if self.index else None
        manifest = read_manifest(names[index], index.read_bytes()) if index in names else []

        unmodified = set()
        for path, name in names.items():
            content = path.read_bytes()
            expected = manifest if index else read_manifest(name, content)
            if compute_checksum(name, content) in expected:
                unmodified.add(name)
        return unmodified


def check_directory(path: Path) -> None:
    """Raise `InputError` if `path` is not writable, or is new and has a file extension."""
    check_writable(path, InputFiles(), is_directory=True)
    if path.suffix.lower().removeprefix(".") in FILE_EXTENSIONS and not path.is_dir():
        raise InputError(
            f"This writes a directory of files, not one {path.suffix} file. "
            f"Pass a directory path, such as {path.with_suffix('')}."
        )
