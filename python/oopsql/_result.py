"""A statement's rows, as Python values or as Arrow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _display
from ._native import Batch, arrow_stream
from ._run import Run

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = TypeVar("Row", bound=tuple[Any, ...])

SHOWN_ROWS = 20
# Rows are made in steps, so that a reader who stops early has not paid for the rest.
ROWS_AT_ONCE = 1024


class Result(Generic[Row]):
    """A statement's rows. The first are there at once, and the rest are computed when they are read.

    It can be read any number of times. pyarrow, polars, pandas and DuckDB take it through Arrow's stream interface.
    """

    def __init__(self, start: Callable[[bool], Run]) -> None:
        # The argument says whether each column of values must have one type.
        self._start = start
        self._run: Run | None = start(False)
        self._columns = _unique(self._run.no_rows.names())
        self._arrow: list[Batch] | None = None
        self._unfetched: Iterator[Row] | None = None
        # This ends a statement that is run for its effect, such as COPY, which must never run again.
        self._head = list(islice(_tuples(self._run, SHOWN_ROWS + 1), SHOWN_ROWS + 1))

    @property
    def columns(self) -> list[str]:
        """The names of the columns. A name that comes again gets a number, as in `name_1`."""
        return list(self._columns)

    def fetchone(self) -> Row | None:
        """The next row, or `None` after the last."""
        return next(iter(self.fetchmany(1)), None)

    def fetchmany(self, size: int = 1) -> list[Row]:
        """The next rows. After an error, fetching starts at the first row again."""
        rows = self._unfetched or iter(self)
        self._unfetched = None
        fetched = list(islice(rows, size))
        self._unfetched = rows
        return fetched

    def fetchall(self) -> list[Row]:
        """The rows that have not been fetched yet. Fetching then starts at the first row again."""
        rows, self._unfetched = self._unfetched or iter(self), None
        return list(rows)

    def __iter__(self) -> Iterator[Row]:
        return self._typed(_tuples(self._current(), ROWS_AT_ONCE))

    def __len__(self) -> int:
        return sum(map(len, self._arrow or self._current()))

    def __bool__(self) -> bool:
        return bool(self._head)

    def batches(self) -> Iterator[Result[Row]]:
        """The rows in pieces that are not kept, for a result that is larger than memory."""
        is_at_hand = self._arrow is not None or (self._run is not None and self._run.is_whole)
        if not is_at_hand:
            self._run = None
        for batch in self._as_columns() if is_at_hand else self._start(True).drain():
            if len(batch):
                yield self._piece(batch)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # All rows are computed first. In the consumer's own loop, errors would lose their types, and Ctrl-C its way in.
        return arrow_stream(self._columns, self._as_columns())

    def arrow(self) -> pyarrow.Table:
        """A pyarrow table. Its text is copied out of the string views, which pyarrow cannot sort."""
        import pyarrow

        table = pyarrow.table(self)
        return table.cast(pyarrow.schema(map(_without_views, table.schema)))

    def pl(self) -> polars.DataFrame:
        """A polars DataFrame."""
        import polars

        return polars.DataFrame(self)

    def df(self) -> pandas.DataFrame:
        """A pandas DataFrame. It needs pyarrow too."""
        import pandas
        import pyarrow

        # With a NULL among them, pandas would turn integers into floats, which cannot hold every long or address.
        exact = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.uint64(): pandas.UInt64Dtype()}
        return self.arrow().to_pandas(types_mapper={**exact, pyarrow.bool_(): pandas.BooleanDtype()}.get)

    def show(self, rows: int = SHOWN_ROWS) -> None:
        """Prints the first rows as a table, with no cell shortened."""
        head = list(islice(_tuples(self._current(), rows + 1), rows + 1))
        print(_display.as_text(self._columns, head[:rows], len(head) > rows, width=None))

    def __repr__(self) -> str:
        return _display.as_text(self._columns, self._head[:SHOWN_ROWS], len(self._head) > SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return _display.as_html(self._columns, self._head[:SHOWN_ROWS], len(self._head) > SHOWN_ROWS)

    def _typed(self, rows: Iterator[Any]) -> Iterator[Row]:
        return rows

    def _piece(self, batch: Batch) -> Result[Row]:
        piece = type(self)(lambda _: Run.of(batch))
        piece._columns = self._columns
        return piece

    def _current(self) -> Run:
        run = self._run
        if run is None or not run.can_finish:
            self._run = run = self._start(False)
        return run

    def _as_columns(self) -> list[Batch]:
        if self._arrow is None:
            self._arrow = _one_type_each(self._current())
        if self._arrow is None:
            # The cells do not tell a column's type, so the engine is asked for it. The first run gives up its memory.
            if self._run is not None and not self._run.is_whole:
                self._run = None
            run = self._start(True)
            self._arrow = [run.no_rows, *run]
        return self._arrow


def _tuples(batches: Iterable[Batch], step: int) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for start in range(0, len(batch), step):
            yield from batch.rows(start, step)


def _one_type_each(run: Run) -> list[Batch] | None:
    batches: list[Batch] = []
    for batch in run:
        plain = batch.as_columns(batches[0] if batches else None)
        if plain is None:
            return None
        batches.append(plain)
    if batches:
        return batches
    no_rows = run.no_rows.as_columns(None)
    return None if no_rows is None else [no_rows]


def _without_views(field: pyarrow.Field) -> pyarrow.Field:
    import pyarrow

    of = field.type
    if isinstance(of, pyarrow.StructType):
        return field.with_type(pyarrow.struct(map(_without_views, of)))
    if isinstance(of, pyarrow.ListType | pyarrow.LargeListType) and not isinstance(of, pyarrow.MapType):
        return field.with_type(pyarrow.large_list(_without_views(of.value_field)))
    plain = {pyarrow.string_view(): pyarrow.large_string(), pyarrow.binary_view(): pyarrow.large_binary()}
    return field.with_type(plain.get(of, of))


def _unique(names: list[str]) -> list[str]:
    """A DataFrame cannot have two columns of one name."""
    unique: dict[str, None] = {}
    given = set(names)
    for name in names:
        candidate, number = name, 0
        while candidate in unique or (number and candidate in given):
            number += 1
            candidate = f"{name}_{number}"
        unique[candidate] = None
    return list(unique)
