"""Standard output for results; standard error for diagnostics and progress."""

import logging
import os
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from ransac_viz.common.errors import InputError
from ransac_viz.common.progress import use_progress_listener

if TYPE_CHECKING:
    from rich.progress import Progress

PROGRESS_DELAY_SECONDS = 0.7  # a task that ends sooner shows no progress bar
PROGRESS_INTERVAL_SECONDS = 0.05


def print_stdout(line: str) -> None:
    with translate_stdout_errors():
        _write_line(line, sys.stdout)


def print_chunks(chunks: Iterable[str]) -> None:
    """Stream one ASCII line to standard output without joining `chunks` in memory."""
    _bar.close()
    with translate_stdout_errors():
        sys.stdout.writelines(chunks)
        sys.stdout.write("\n")


def write_bytes(content: bytes) -> None:
    with translate_stdout_errors():
        sys.stdout.flush()
        sys.stdout.buffer.write(content)


def flush_stdout() -> None:
    with translate_stdout_errors():
        sys.stdout.flush()


@contextmanager
def translate_stdout_errors() -> Iterator[None]:
    """Raise `InputError` for a failed write. The block must do no I/O but to standard output."""
    if sys.stdout is None:
        raise InputError("Standard output is closed. Redirect it to a file.")
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has exited, as `head` does, and click then exits silently
    except OSError as error:
        # Otherwise Python flushes the buffer again at exit, and prints a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(
            f"Cannot write to standard output: {error.strerror or error}. Redirect it elsewhere."
        ) from error


def print_stderr(line: str) -> None:
    _write_line(line, sys.stderr)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_stderr(f"Note: {record.getMessage()}")


@contextmanager
def log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("ransac_viz"), _StderrHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _write_line(line: str, stream: TextIO) -> None:
    """Print `line` without control characters, which a column name could inject."""
    _bar.close()
    line = "".join(" " if unicodedata.category(c) == "Cc" else c for c in line)
    encoding = stream.encoding or "utf-8"
    print(line.replace("−", "-").encode(encoding, "backslashreplace").decode(encoding), file=stream)


class _ProgressBar:
    def __init__(self) -> None:
        self._next_update_time = time.monotonic() + PROGRESS_DELAY_SECONDS
        self._display: Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        if (now := time.monotonic()) < self._next_update_time:
            return
        self._next_update_time = now + PROGRESS_INTERVAL_SECONDS
        if self._display is None:
            from rich.console import Console
            from rich.progress import Progress

            self._display = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._task = self._display.add_task(task)
            self._display.start()
        self._display.update(self._task, description=task, completed=done, total=total)

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None


_bar = _ProgressBar()


@contextmanager
def show_progress_bar() -> Iterator[None]:
    try:
        with use_progress_listener(_bar if sys.stderr.isatty() else None):
            yield
    finally:
        _bar.close()
