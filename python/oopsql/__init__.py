"""SQL and OQL over JVM heap snapshots.

>>> import oopsql
>>> heap = oopsql.demo()  # or oopsql.open("app.hprof")
>>> heap.sql('select count(*) from "Library$Book" where pageCount > $pages', pages=400).fetchall()
[(99,)]
"""

from ._errors import (
    CancelledError,
    ClosedError,
    Error,
    ExecutionError,
    InvalidQueryError,
    LimitError,
    NotRecordedError,
    ParseError,
    QueryError,
    ReadOnlyError,
    SnapshotChangedError,
    SnapshotError,
    SnapshotNotFoundError,
    SnapshotWarning,
)
from ._findings import Evidence, Finding, Findings
from ._heap import Heap, demo, open
from ._native import VERSION
from ._options import Options
from ._result import Result
from ._values import Address

__version__ = VERSION

__all__ = [
    "Address",
    "CancelledError",
    "ClosedError",
    "Error",
    "Evidence",
    "ExecutionError",
    "Finding",
    "Findings",
    "Heap",
    "InvalidQueryError",
    "LimitError",
    "NotRecordedError",
    "Options",
    "ParseError",
    "QueryError",
    "ReadOnlyError",
    "Result",
    "SnapshotChangedError",
    "SnapshotError",
    "SnapshotNotFoundError",
    "SnapshotWarning",
    "demo",
    "open",
]

# Tracebacks and help then name what users import.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
