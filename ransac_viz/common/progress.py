"""Progress reporting for long tasks, through a context-local listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type ProgressListener = Callable[[str, int, int], None]  # (task, done, total)

_listener: ContextVar[ProgressListener | None] = ContextVar("listener", default=None)


def report(task: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(task, done, total)


@contextmanager
def use_progress_listener(listener: ProgressListener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
