"""Which files a heap reads."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._errors import SnapshotChangedError
from ._native import Session
from ._options import AnyPath, absolute

Snapshots = AnyPath | Iterable[AnyPath] | Mapping[str, AnyPath]


class Source:
    """One file, several under their names, or `None` for the demo."""

    def __init__(self, files: Path | list[tuple[str, Path]] | None) -> None:
        self.files = files
        self.is_fleet = isinstance(files, list)
        self.paths = [files] if isinstance(files, Path) else [path for _, path in files or ()]
        self._stamps = [_stamp(path) for path in self.paths]

    @classmethod
    def of(cls, first: Snapshots, more: tuple[AnyPath, ...]) -> "Source":
        if isinstance(first, Mapping):
            if more:
                raise TypeError("give names to all snapshots, or to none")
            return cls([(name, absolute(path)) for name, path in first.items()])
        is_one = isinstance(first, str | bytes | os.PathLike)
        given = [first] if isinstance(first, str | bytes | os.PathLike) else first
        paths = [os.path.expanduser(os.fsdecode(path)) for path in (*given, *more)]
        if not paths:
            raise ValueError("there is no snapshot to open")
        named = Session.name_files(paths)
        if named is None and is_one:
            return cls(absolute(paths[0]))
        # A list is a fleet even with one file, so that a program's columns do not depend on that.
        return cls([(name, absolute(path)) for name, path in named or [(Path(paths[0]).name, Path(paths[0]))]])

    def check_unchanged(self) -> None:
        """Another process must not take a newer dump at the same path for the one that was opened."""
        for path, stamp in zip(self.paths, self._stamps, strict=True):
            if _stamp(path) != stamp:
                raise SnapshotChangedError(f"{path}: it has changed since it was opened; open it again")

    def __str__(self) -> str:
        if isinstance(self.files, list):
            return f"{len(self.files)} snapshot{'s' * (len(self.files) != 1)}"
        return "the demo" if self.files is None else repr(str(self.files))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
