"""Open snapshots, and the ways to query them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._errors import ClosedError, InvalidQueryError
from ._findings import Findings
from ._options import AnyPath, Options, Progress, Settings, settings
from ._result import Result
from ._run import Connection, Run, Statement
from ._source import Snapshots, Source
from ._values import Address, Parameter, native_parameter

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Parameters = Mapping[str, Parameter] | Sequence[Parameter] | None
Rows = Result[tuple[Any, ...]]


def open(snapshot: Snapshots, /, *more: AnyPath, **options: Unpack[Options]) -> Heap:
    """Opens a heap dump or a core file, bare or packed.

    Several snapshots are several paths, a list of them, a directory, a glob, or a dict from names to paths.
    """
    return Heap(Source.of(snapshot, more), settings(options), options.get("progress"))._opened()


def demo(**options: Unpack[Options]) -> Heap:
    """Opens a small built-in heap: a lending library that leaks its receipts."""
    return Heap(Source(None), settings(options), options.get("progress"))._opened()


class Heap:
    """One snapshot or several, from `oopsql.open`. Any number of threads may query it at once.

    In another process, after a fork or through pickle, it opens the same files again. Views and settings stay behind.
    """

    def __init__(self, source: Source, settings: Settings, progress: Progress | None = None) -> None:
        self._source, self._settings, self._progress = source, settings, progress
        # A fork takes no threads along, so each process needs a connection of its own.
        self._connections: dict[int, Connection] = {}
        self._is_closed = False

    def sql(self, query: str, /, params: Parameters = None, **parameters: Parameter) -> Rows:
        """Runs one SQL statement. Keywords, or the dict `params`, give `$name` its value. A list gives `$1`, `$2`."""
        return Result(self._starter("sql", query, params, parameters))

    def oql(
        self, query: str, /, params: Parameters = None, *, all_objects: bool = False, **parameters: Parameter
    ) -> Rows:
        """Runs one OQL statement. It sees live objects only, unless `all_objects` is set."""
        return Result(self._starter("oql-all" if all_objects else "oql", query, params, parameters))

    def run(self, name: str, /, params: Parameters = None, **parameters: Parameter) -> Rows:
        """Runs a saved query, such as `histogram`."""
        return Result(self._starter("saved", name, params, parameters))

    def queries(self) -> dict[str, str]:
        """The name and the summary of each saved query."""
        return dict(self._connection().session.saved_queries())

    def diagnose(self, baseline: Heap | AnyPath | None = None) -> Findings:
        """Names the leaks. With an earlier snapshot of the same program as the baseline, growth is evidence."""
        if baseline is not None and not isinstance(baseline, Heap):
            baseline = Heap(Source.of(baseline, ()), self._settings, self._progress)._opened()
        if baseline is not None and (self._source.is_fleet or baseline._source.is_fleet):
            raise ValueError("a baseline is one snapshot, and serves one snapshot")
        return Findings(self._starter("saved", "diagnose", None, {}, baseline))

    def read_object(
        self, address: int, *, depth: int = 8, max_bytes: int = 16 << 20, snapshot: str | None = None
    ) -> Any:
        """The object and what it refers to, as dicts, lists, text and numbers. `$cut` marks what is left out.

        Of several snapshots, `snapshot` names the one to read.
        """
        place = {"address": address} if snapshot is None else {"address": address, "snapshot": snapshot}
        found = f"object_at({', '.join('$' + name for name in place)})"
        values: dict[str, Any] = {**place, "depth": depth, "bytes": max_bytes}
        [(text,)] = self.sql(f"select read_object({found}, $depth, $bytes)", values)
        if text is None:
            raise InvalidQueryError(f"there is no object at {Address(address)}")
        return json.loads(text)

    def interrupt(self) -> None:
        """Cancels the queries that are running. Any thread may call it, and the heap stays usable."""
        if connection := self._connections.get(os.getpid()):
            connection.interrupt()

    def close(self) -> None:
        """Cancels the queries that are running, and lets go of the files and threads."""
        self._is_closed = True
        self.interrupt()
        self._connections.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Heap], tuple[Source, Settings]]:
        return Heap, (self._source, self._settings)

    def __repr__(self) -> str:
        return f"<oopsql.Heap of {self._source}{', closed' * self._is_closed}>"

    def _opened(self) -> Self:
        self._connections[os.getpid()] = Connection(self._source, self._settings, self._progress)
        return self

    def _connection(self) -> Connection:
        if self._is_closed:
            raise ClosedError("the heap is closed")
        if connection := self._connections.get(os.getpid()):
            return connection
        self._source.check_unchanged()
        return self._connections.setdefault(os.getpid(), Connection(self._source, self._settings, self._progress))

    def _starter(
        self,
        kind: Literal["sql", "oql", "oql-all", "saved"],
        text: str,
        params: Parameters,
        named: dict[str, Parameter],
        baseline: Heap | None = None,
    ) -> Callable[[bool], Run]:
        if isinstance(params, str | bytes):
            raise TypeError("params is a dict or a list")
        if not isinstance(params, Mapping):
            params = {str(number): value for number, value in enumerate(params or (), 1)}
        values = {name: native_parameter(name, value) for name, value in {**params, **named}.items()}
        statement = Statement(kind, text, values)
        told: set[str] = set()
        return lambda as_columns: self._connection().start(
            statement, as_columns, told, baseline._connection() if baseline else None
        )
