"""Results in pyarrow, polars, pandas and DuckDB."""

import subprocess
import sys

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.compute
import pytest
from test_rows import MIXED

MEMBERS = 'select id, name, age, sponsor, this from "Library$Member" order by id'
NAMES = [f"member-{i}" for i in range(100)]
AGES = [20 + i % 50 if i % 10 else None for i in range(100)]


def check_members(column):
    assert (column("id"), column("name"), column("age")) == (list(range(100)), NAMES, AGES)
    assert column("sponsor") == [None] + [column("this")[i // 2] for i in range(1, 100)]


def test_pyarrow(heap):
    table = pyarrow.table(heap.sql(MEMBERS))
    table.validate(full=True)
    check_members(lambda name: table[name].to_pylist())
    assert table["this"].type == table["sponsor"].type == pyarrow.uint64()


def test_pyarrow_sorts_filters_and_groups_by_text(heap):
    table = heap.sql('select name, city, make_array(struct(to_string(city))) from "Library$Member"').arrow()
    assert table.sort_by("name")["name"].to_pylist() == sorted(NAMES)
    assert len(table.filter(pyarrow.compute.field("city") == "Lima")) == 25
    assert table.group_by("city").aggregate([("name", "count")])["name_count"].to_pylist() == [25] * 4


def test_polars(heap):
    frame = polars.DataFrame(heap.sql(MEMBERS))
    check_members(lambda name: frame[name].to_list())
    assert frame.dtypes == [polars.Int64, polars.String, polars.Int64, polars.UInt64, polars.UInt64]
    assert frame.equals(heap.sql(MEMBERS).pl())
    assert len(frame.join(frame, left_on="sponsor", right_on="this")) == 99


def test_pandas(heap):
    frame = heap.sql(MEMBERS).df()
    check_members(lambda name: [None if pandas.isna(cell) else cell for cell in frame[name]])
    assert frame["name"].str.endswith("9").sum() == 10


def test_pandas_keeps_every_digit_of_a_long_beside_a_null(heap):
    frame = heap.sql("select n from (values (9007199254740993), (null)) t(n)").df()
    assert int(frame["n"][0]) == 2**53 + 1


def test_duckdb_reads_a_result_twice_in_one_query(heap):
    members = heap.sql(MEMBERS)  # noqa: F841
    pairs = duckdb.sql("select a.name, b.name from members a join members b on a.sponsor = b.this order by a.id")
    assert pairs.fetchall() == [(NAMES[i], NAMES[i // 2]) for i in range(1, 100)]
    assert duckdb.sql("select id from members where name = 'member-7' and age > 1").fetchall() == [(7,)]


@pytest.mark.parametrize(
    "query",
    [
        MEMBERS,
        MIXED,
        'select name, age, sponsor from "Library$Member" where id < 0',
        'select age from "Library$Member" where id = 10',
        'select genre, shelf, rating, b.borrower.city from "Library$Book" b order by id',
        "select items(static_field('Library', 'members')) as a, items(static_field('Library', 'books')) as b",
        # The type changes, or the values stop, only after the first batches.
        """select case when value < 8500 then name else age end as v
           from range(9000), "Library$Member" where id = 1 order by value""",
        """select case when value < 100 then name end as v
           from range(9000), "Library$Member" where id = 1 order by value""",
    ],
)
def test_the_table_is_what_the_command_writes(heap, query):
    written = subprocess.run(["oopsql", "--demo", "--format", "arrow", "-c", query], capture_output=True, check=True)
    assert pyarrow.table(heap.sql(query)).equals(pyarrow.ipc.open_file(written.stdout).read_all())


def test_two_readers_share_the_memory(heap):
    result = heap.sql(MEMBERS)
    first, second = pyarrow.table(result), pyarrow.table(result)
    for name in "id", "name":
        assert first[name].chunk(0).buffers()[1].address == second[name].chunk(0).buffers()[1].address


def test_names_that_come_again_are_numbered(heap):
    result = heap.sql('select a.id, b.id, 5 as id_1 from "Library$Member" a, "Library$Book" b limit 1')
    assert result.columns == result.pl().columns == ["id", "id_2", "id_1"]


def test_batches_have_all_rows_and_one_schema(heap):
    query = 'select value, name from range(300), "Library$Member"'
    tables = [pyarrow.table(batch) for batch in heap.sql(query).batches()]
    assert len(tables) > 1
    rows = pyarrow.concat_tables(tables).to_pylist()
    assert sorted((row["value"], row["name"]) for row in rows) == sorted((i, n) for i in range(300) for n in NAMES)
    assert len(next(heap.sql("select * from range(1000000000000000)").batches())) > 0


def test_none_of_them_is_needed():
    program = """
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "polars", "pandas", "numpy", "duckdb", "typing_extensions"]))
import oopsql
result = oopsql.demo().sql('select title from "Library$Book" where id = 1')
result._repr_html_(), result.__arrow_c_stream__()
print(result.fetchall())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[('Volume 1',)]\n"
