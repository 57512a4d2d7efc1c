"""One execution of a statement, and the session that it runs in."""

import os
import threading
from collections.abc import Iterator
from typing import Literal, NamedTuple
from weakref import WeakSet

from . import _native
from ._errors import CancelledError, warn
from ._options import Progress, Settings
from ._source import Source
from ._values import NativeParameter


class Statement(NamedTuple):
    kind: Literal["sql", "oql", "oql-all", "saved"]
    text: str
    parameters: dict[str, NativeParameter]


class Run:
    """It computes batches as they are asked for, and keeps them. Any number of threads may read it."""

    def __init__(self, control: _native.Control, told: set[str]) -> None:
        self._control, self._told = control, told
        self._cursor: _native.Cursor | None = None
        self._batches: list[_native.Batch] = []
        self._lock = threading.RLock()
        self._process = os.getpid()
        self.no_rows: _native.Batch
        self.is_whole = False

    @classmethod
    def of(cls, batch: _native.Batch) -> "Run":
        run = cls(_native.Control(None), set())
        run.no_rows, run._batches, run.is_whole = batch, [batch], True
        return run

    def start(self, session: _native.Session, statement: Statement, as_columns: bool) -> None:
        cursor = session.start(*statement, as_columns, self._control)
        self._cursor, self.no_rows = cursor, cursor.no_rows()
        self._pass_on(cursor.take_warnings())

    @property
    def can_finish(self) -> bool:
        return self.is_whole or (self._cursor is not None and self._process == os.getpid())

    def cancel(self) -> None:
        self._control.cancel()
        self._cursor = None

    def __iter__(self) -> Iterator[_native.Batch]:
        position = 0
        while self._has(position):
            yield self._batches[position]
            position += 1

    def drain(self) -> Iterator[_native.Batch]:
        """Keeps no batch, so it is for a run's only reader."""
        while self._has(0):
            yield self._batches.pop()

    def _has(self, position: int) -> bool:
        while not self.is_whole and position >= len(self._batches):
            # In a forked process, the lock may be held by a thread that is not there.
            if self._process != os.getpid():
                raise CancelledError("the rows were being read when the process forked; read the result again")
            with self._lock:
                if not self.is_whole and position >= len(self._batches):
                    self._compute()
        return position < len(self._batches)

    def _compute(self) -> None:
        cursor = self._cursor
        if cursor is None:
            raise CancelledError("the query was stopped before its last row")
        try:
            batch = cursor.next_batch()
            texts = cursor.take_warnings()
            # A warning may be raised as an error. The rows must then stay out of reach.
            self._pass_on(texts)
            if batch is None:
                self.is_whole, self._cursor = True, None
            elif len(batch):
                self._batches.append(batch)
        except BaseException:
            self.cancel()
            raise

    def _pass_on(self, texts: list[str]) -> None:
        for text in texts:
            if text not in self._told:
                warn(text)
                self._told.add(text)


class Connection:
    """A heap's session in one process, with the statements that are running in it."""

    def __init__(self, source: Source, settings: Settings, progress: Progress | None) -> None:
        self.session = _native.Session(source.files, settings, _native.Control(progress))
        self._progress = progress
        self._runs: WeakSet[Run] = WeakSet()
        # A signal handler may interrupt the queries of the thread that holds it.
        self._lock = threading.RLock()
        for text in self.session.warnings:
            warn(text)

    def start(self, statement: Statement, as_columns: bool, told: set[str], baseline: "Connection | None") -> Run:
        """`told` has the warnings that the statement has given already."""
        session = self.session if baseline is None else self.session.with_baseline(baseline.session)
        run = Run(_native.Control(self._progress), told)
        with self._lock:
            self._runs.add(run)
        run.start(session, statement, as_columns)
        return run

    def interrupt(self) -> None:
        with self._lock:
            runs = list(self._runs)
        for run in runs:
            run.cancel()
