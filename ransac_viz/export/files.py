"""Atomic file writes: after a failure, every existing file is unchanged."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ransac_viz.common.errors import InputError
from ransac_viz.export.input_files import InputFiles, PathLike

TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def check_writable(path: Path, inputs: InputFiles, is_directory: bool = False) -> None:
    """Raise `InputError` if `path` cannot be written or is one of `inputs`.

    `FileTransaction.write` always calls this. Call it earlier to fail before slow work.
    """
    with translate_write_errors(path):
        target = resolve_target(path)
        if target.is_file() and target in inputs:
            raise InputError(f"{path} is the input and would be overwritten. Choose another path.")
        if os.path.lexists(target) and not (target.is_dir() if is_directory else target.is_file()):
            expected = "directory" if is_directory else "file"
            raise InputError(f"{path} is not a {expected}. Choose another path.")
        existing_path = next(
            candidate for candidate in (target, *target.parents) if candidate.exists()
        )
        if existing_path != target and not existing_path.is_dir():
            raise InputError(
                f"Cannot write {path}: {existing_path} is not a directory. Choose another path."
            )
        if not os.access(existing_path, os.W_OK):
            raise InputError(f"Cannot write {path}: permission denied. Choose another path.")


def resolve_target(path: Path) -> Path:
    """Return the path that a write reaches, through links and a `..` after a missing directory."""
    return Path(os.path.realpath(path))


class FileTransaction:
    """A transaction on files. New contents stay in temporary files until `commit`.

    Every output is written or removed here, so this is where `inputs` are protected.
    """

    def __init__(self, inputs: InputFiles, cleanup: ExitStack) -> None:
        self.inputs = inputs
        self._cleanup = cleanup
        self._staged: dict[Path, Path | None] = {}  # target to temporary file; None to remove

    def write(self, path: Path, content: bytes) -> None:
        check_writable(path, self.inputs)
        with translate_write_errors(path):
            target = resolve_target(path)
            for directory in reversed(target.parents):
                if not directory.exists():
                    self._cleanup.callback(_remove_if_empty, directory)
                    directory.mkdir(exist_ok=True)
            temporary = _make_temporary_path(target)
            self._cleanup.callback(_remove_file, temporary)
            temporary.write_bytes(content)
            if target.exists():
                shutil.copymode(target, temporary)
            self._staged[target] = temporary

    def remove(self, path: Path) -> None:
        """Remove a stale output, unless it is now an input."""
        if path not in self.inputs:
            self._staged[path] = None

    def commit(self) -> None:
        """Rename the temporary files to their targets, keeping backups until all succeed."""
        backups = []
        with ExitStack() as rollback:
            for target, temporary in self._staged.items():
                with translate_write_errors(target):
                    if not target.exists():
                        rollback.callback(_remove_file, target)
                    elif temporary is None or len(self._staged) > 1:  # a single rename is atomic
                        backups.append(_make_temporary_path(target))
                        rollback.callback(_restore_backup, backups[-1], target)
                        target.replace(backups[-1])
                    if temporary:
                        temporary.replace(target)
            rollback.pop_all()
        for backup in backups:
            self._cleanup.callback(_remove_file, backup)


@contextmanager
def open_transaction(inputs: InputFiles) -> Iterator[FileTransaction]:
    """Yield a transaction that commits when the block exits, or rolls back on any exception."""
    with _unwind_on_termination(), ExitStack() as cleanup:
        transaction = FileTransaction(inputs, cleanup)
        yield transaction
        transaction.commit()


def write_file(path: Path, content: bytes, inputs: InputFiles) -> None:
    with open_transaction(inputs) as transaction:
        transaction.write(path, content)


@contextmanager
def _unwind_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit` so that cleanup runs, then raise them again."""
    received_signals: list[int] = []

    def handle_signal(signal_number: int, frame: object) -> None:
        received_signals.append(signal_number)
        if len(received_signals) == 1:
            raise SystemExit(128 + signal_number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    candidates = TERMINATION_SIGNALS if is_main_thread else []
    handled = [each for each in candidates if signal.getsignal(each) == signal.SIG_DFL]
    try:
        for signal_number in handled:
            signal.signal(signal_number, handle_signal)
        yield
    finally:
        for signal_number in handled:
            signal.signal(signal_number, signal.SIG_DFL)
        if received_signals:
            signal.raise_signal(received_signals[0])


@contextmanager
def translate_write_errors(path: PathLike) -> Iterator[None]:
    """Convert an `OSError` to an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Choose another path.") from error


def _make_temporary_path(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(8)}.part")


def _restore_backup(backup: Path, target: Path) -> None:
    if backup.exists():
        backup.replace(target)


def _remove_file(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
