"""Errors and limit checks shared by the file readers."""

from collections.abc import Iterator
from contextlib import contextmanager

from ransac_viz.common.limits import MAX_FILE_BYTES, MAX_POINTS


class FormatError(Exception):
    """The file's bytes cannot be parsed. Any other exception from a reader is a bug."""

    def __init__(self, cause: str, remedy: str = "Export it again.") -> None:
        super().__init__(cause)
        self.remedy = remedy


class LimitError(FormatError):
    """The file declares more data than the limits allow."""

    def __init__(self, declared_size: str) -> None:
        super().__init__(
            f"it declares {declared_size}, and the limits are {MAX_POINTS:,} points and "
            f"{MAX_FILE_BYTES / 1e6:g} MB",
            "Subsample it.",
        )


def check_point_count(point_count: int) -> None:
    if point_count == 0:
        raise FormatError("its header declares 0 points")
    if point_count > MAX_POINTS:
        raise LimitError(f"{point_count:,} points")


def check_byte_count(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise LimitError(f"{-(-byte_count // 1_000_000):,} MB")


def check_not_truncated(actual_size: int, required_size: int) -> None:
    if actual_size < required_size:
        raise FormatError(
            f"it is truncated, with {actual_size:,} bytes where its header requires at least "
            f"{required_size:,}"
        )


@contextmanager
def translate_errors(cause: str, *error_types: type[BaseException]) -> Iterator[None]:
    """Raise a FormatError for `error_types`. Wrap only the library call that parses the bytes."""
    try:
        yield
    except error_types as error:
        detail = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
        raise FormatError(f"{cause} ({detail})") from error
