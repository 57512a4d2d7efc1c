"""Results as Python values."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy
import pytest

import oopsql

MEMBERS = 'from "Library$Member"'
MIXED = """
    select v from (
        select 1 as n, name as v from "Library$Member" where id = 3
        union all select 2, age from "Library$Member" where id = 3
        union all select 3, sponsor from "Library$Member" where id = 3
        union all select 4, sponsor from "Library$Member" where id = 0
    ) order by n"""


def test_fields_have_their_java_values(heap):
    result = heap.sql(f"select id, active, level, balance, name, city, age {MEMBERS} order by id")
    cities = ["Lagos", "Lima", "Zürich", "京都"]
    expected = [
        (i, i % 5 != 0, i % 3 - 1, i / 4, f"member-{i}", cities[i % 4], 20 + i % 50 if i % 10 else None)
        for i in range(100)
    ]
    assert result.columns == ["id", "active", "level", "balance", "name", "city", "age"]
    assert result.fetchall() == expected
    assert [type(cell) for cell in result.fetchall()[1]] == [int, bool, int, float, str, str, int]


def test_each_cell_of_a_mixed_column_has_its_own_type(heap):
    [(sponsor,)] = heap.sql(f"select this {MEMBERS} where id = 1")
    cells = [cell for (cell,) in heap.sql(MIXED)]
    assert cells == ["member-3", 23, sponsor, None]
    assert type(cells[2]) is oopsql.Address


def test_an_address_prints_in_hex_and_finds_its_object(heap):
    [(address, number)] = heap.sql(f"select this, address_of(this) {MEMBERS} where id = 7")
    assert (address, str(address), repr(address), f"{address}") == (number, *[hex(number)] * 3)
    assert heap.sql(f"select id {MEMBERS} where sponsor = $a order by 1", a=address).fetchall() == [(14,), (15,)]
    assert heap.sql(f"select id {MEMBERS} where this = object_at($a)", a=number).fetchall() == [(7,)]
    assert heap.oql("SELECT m.id FROM OBJECTS $a m", a=address).fetchall() == [(7,)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("null", None),
        ("x'cafe'", b"\xca\xfe"),
        ("cast('-12.50' as decimal(30, 2))", Decimal("-12.50")),
        ("arrow_cast('18446744073709551615', 'UInt64')", 2**64 - 1),
        ("timestamp '1969-12-31 23:59:58.25'", datetime(1969, 12, 31, 23, 59, 58, 250000)),
        (
            "arrow_cast('2024-02-29T12:00:00+02:00', 'Timestamp(Second, Some(\"+02:00\"))')",
            datetime(2024, 2, 29, 10, tzinfo=timezone.utc),
        ),
        ("date '2024-02-29'", date(2024, 2, 29)),
        ("time '01:02:03.5'", time(1, 2, 3, 500000)),
        ("timestamp '2024-01-02 00:00:01' - timestamp '2024-01-01 00:00:00'", timedelta(days=1, seconds=1)),
        ("make_array(make_array(1, null), null)", [[1, None], None]),
        ("named_struct('a', 1, 'b', make_array('x'))", {"a": 1, "b": ["x"]}),
        ("map(make_array('k', 'l'), make_array(1, null))", {"k": 1, "l": None}),
        ("arrow_cast('a', 'Dictionary(Int32, Utf8)')", "a"),
    ],
)
def test_sql_types(heap, expression, expected):
    [(value,)] = heap.sql(f"select {expression}")
    assert (value, type(value)) == (expected, type(expected))


def test_values_within_lists(heap):
    [(names,)] = heap.sql("select items(static_field('Library', 'members'))")
    assert sorted(names) == sorted(f"member-{i}" for i in range(100))


@pytest.mark.parametrize("value", [-(2**63), 2**63 - 1, 0.1, 1e300, True, "", "007", "0x10", "'; drop table x; --"])
def test_a_parameter_comes_back_as_it_went(heap, value):
    for result in heap.sql("select $v", v=value), heap.sql("select $v", {"v": value}), heap.sql("select $1", [value]):
        [(found,)] = result
        assert (found, type(found)) == (value, type(value))


def test_numpy_values_are_parameters(heap):
    values = [numpy.uint64(3), numpy.float32(0.5), numpy.bool_(True)]
    assert heap.sql("select $1, $2, $3", values).fetchall() == [(3, 0.5, True)]


@pytest.mark.parametrize(
    ("value", "error"), [(None, TypeError), ([1], TypeError), (2**63, OverflowError), (float("nan"), ValueError)]
)
def test_a_value_that_is_no_parameter_is_refused(heap, value, error):
    with pytest.raises(error, match="parameter v "):
        heap.sql("select $v", v=value)


def test_fetching_moves_on_and_iterating_starts_anew(heap):
    result = heap.sql("select value from range(20000) order by 1")
    assert (result.fetchone(), result.fetchmany(2)) == ((0,), [(1,), (2,)])
    assert list(result) == [(i,) for i in range(20000)]
    assert result.fetchall() == [(i,) for i in range(3, 20000)]
    assert len(result.fetchall()) == len(result) == 20000


def test_an_empty_result(heap):
    result = heap.sql(f"select name {MEMBERS} where id < 0")
    assert (result.columns, result.fetchone(), result.fetchall(), bool(result)) == (["name"], None, [], False)


def test_the_first_rows_of_an_endless_result(heap):
    result = heap.sql("select value from range(1000000000000000)")
    assert len(result.fetchmany(10000)) == 10000
    assert "the first 20 rows" in repr(result)


def test_a_statement_has_its_effect_at_once_and_only_once(tmp_path):
    heap = oopsql.demo()
    heap.sql('create view named as select name from "Library$Member" where id = 8')
    copied = heap.sql(f"copy (select * from named) to '{tmp_path}/named.csv'")
    assert (tmp_path / "named.csv").read_text() == "name\nmember-8\n"
    (tmp_path / "named.csv").unlink()
    assert copied.fetchall() == copied.fetchall() == [(1,)]
    assert len(copied.arrow()) == len(list(copied.batches())) == 1
    assert not (tmp_path / "named.csv").exists()


def test_oql_and_saved_queries(heap):
    assert heap.oql("SELECT toString(b.title) FROM Library$Book b WHERE b.id = $id", id=9).fetchall() == [("Volume 9",)]
    assert "histogram" in heap.queries()
    assert len(heap.run("top-retainers", limit=3)) == 3


def test_an_object_as_python_values(heap):
    [(address,)] = heap.sql(f"select this {MEMBERS} where id = 3")
    member = heap.read_object(address)
    assert (member["$class"], member["city"], member["sponsor"]["name"]) == ("Library$Member", "京都", "member-1")
    assert member["visits"] == [0, 0, 0, 3] + [0] * 8
    assert [book["title"] for book in member["loans"]] == ["Volume 3", "Volume 103"]
    assert heap.read_object(int(address), depth=1)["sponsor"]["$cut"] == "depth"
    with pytest.raises(oopsql.QueryError, match="no object"):
        heap.read_object(address + 1)
