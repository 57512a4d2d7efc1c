"""The exceptions, which `src/python/errors.rs` raises by name, and the warning."""

import sys
import warnings
from collections.abc import Sequence
from types import FrameType


class Error(Exception):
    """The base of all errors. Its text has the message, its place and the hints, and is safe to print."""

    def __init__(
        self, text: str, message: str | None = None, place: tuple[int, int] | None = None, hints: Sequence[str] = ()
    ) -> None:
        super().__init__(text)
        self.message = text if message is None else message
        self.line: int | None = place[0] if place else None
        self.column: int | None = place[1] if place else None
        self.hints = tuple(hints)


class QueryError(Error):
    """A statement has no result."""


class ParseError(QueryError):
    """The text is not a statement."""


class InvalidQueryError(QueryError):
    """The statement has a mistake, such as an unknown name or a wrong type."""


class ExecutionError(QueryError):
    """The statement went wrong while it ran."""


class NotRecordedError(QueryError):
    """The snapshot does not record what the statement needs."""


class LimitError(QueryError):
    """The work needs more than a limit allows, such as that on memory."""


class ReadOnlyError(QueryError):
    """The heap was opened as read-only, and the statement is not."""


class SnapshotError(Error):
    """A snapshot cannot be read."""


class SnapshotNotFoundError(SnapshotError, FileNotFoundError):
    """There is no such file."""


class SnapshotChangedError(SnapshotError):
    """A snapshot's file was changed while it was open. It must be opened again."""


class CancelledError(Error):
    """The query was stopped by `Heap.interrupt` or `Heap.close`."""


class ClosedError(Error):
    """The heap has been closed."""


class SnapshotWarning(UserWarning):
    """A result is less than certain, as when a dump is cut off."""


def warn(text: str) -> None:
    """Lays the warning to the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, SnapshotWarning, stacklevel=level)
