"""Options, several snapshots, errors and warnings."""

import pickle
import shutil
import warnings

import polars
import pytest

import oopsql

BOOKS = "select instance_count from classes where name = 'Library$Book'"
BY_SNAPSHOT = 'select snapshot, count(*) from "Library$Book" group by 1 order by 1'


def test_the_ways_to_name_several_snapshots(dump, tmp_path):
    (tmp_path / "all").mkdir()
    a, b = (shutil.copy(dump, tmp_path / "all" / name) for name in ("a.hprof", "b.hprof"))
    for arguments in (a, b), ([a, b],), (tmp_path / "all",), (f"{tmp_path}/all/*.hprof",):
        assert oopsql.open(*arguments).sql(BY_SNAPSHOT).fetchall() == [("a.hprof", 400), ("b.hprof", 400)]
    assert oopsql.open([a]).sql(BY_SNAPSHOT).fetchall() == [("a.hprof", 400)]


def test_named_snapshots_are_read_apart(dump, dump_bytes, tmp_path):
    (tmp_path / "new.hprof").write_bytes(dump_bytes.replace(b"Volume 399", b"Edition 42"))
    both = oopsql.open({"before": dump, "after": tmp_path / "new.hprof"})
    [(address,)] = both.sql('select this from after."Library$Book" where id = 399')
    assert [both.read_object(address, snapshot=name)["title"] for name in ("before", "after")] == [
        "Volume 399",
        "Edition 42",
    ]
    assert not both.run("growth-by-class")


def test_an_unreadable_member(dump, tmp_path):
    (tmp_path / "notes.txt").write_text("no heap")
    with pytest.raises(oopsql.SnapshotError, match=r"(?s)notes\.txt.*skip_unreadable=True"):
        oopsql.open(dump, tmp_path / "notes.txt").sql(BY_SNAPSHOT)
    for paths in (dump, tmp_path / "notes.txt"), (tmp_path / "notes.txt", dump):
        with pytest.warns(oopsql.SnapshotWarning, match=r"notes\.txt"):
            assert oopsql.open(paths, skip_unreadable=True).sql(BY_SNAPSHOT).fetchall() == [("library.hprof", 400)]


def test_the_cache_options(dump, tmp_path):
    oopsql.open(dump, cache=False).sql(BOOKS)
    oopsql.open(dump, cache_directory=tmp_path / "other", cache_limit="1G").sql(BOOKS)
    assert list((tmp_path / "other").iterdir())
    assert not (tmp_path / "cache").exists()


def test_own_queries_and_collections(dump, tmp_path):
    (tmp_path / "pages.sql").write_text(
        '-- Pages.\n-- @param id=1 Book.\nselect pageCount from "Library$Book" where id = $id'
    )
    described = '[[collection]]\nclasses = ["Library$Book"]\nkind = "list"\nshape.fields = ["title", "genre"]\n'
    (tmp_path / "book.toml").write_text(described, "utf-8-sig", newline="\r\n")
    heap = oopsql.open(dump, queries=tmp_path, collections=[tmp_path / "book.toml"])
    assert (heap.run("pages").fetchall(), heap.run("pages", id=5).fetchall()) == ([(101,)], [(105,)])
    assert heap.sql('select items(this) from "Library$Book" where id = 2').fetchall() == [(["Volume 2", "POETRY"],)]


def test_a_mapping_renames_classes(dump, tmp_path):
    (tmp_path / "mapping.txt").write_text("app.Novel -> Library$Book:\n")
    heap = oopsql.open(dump, mapping=tmp_path / "mapping.txt")
    assert heap.sql('select count(*) from "app.Novel"').fetchall() == [(400,)]


def test_progress(dump):
    phases = []
    heap = oopsql.open(dump, progress=lambda phase, done, total: phases.append(phase))
    phases.clear()
    heap.run("top-retainers")
    assert phases


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"treads": 1}, TypeError),
        ({"threads": 0}, ValueError),
        ({"memory_limit": "much"}, ValueError),
        ({"retention": "java"}, ValueError),
    ],
)
def test_a_wrong_option_is_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        oopsql.demo(**options)


def test_a_file_that_cannot_be_opened(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.hprof") as missing:
        oopsql.open(tmp_path / "none.hprof")
    assert isinstance(missing.value, oopsql.SnapshotError)
    with pytest.raises(oopsql.SnapshotError, match="not a heap snapshot"):
        oopsql.open(__file__)


@pytest.mark.parametrize(
    ("query", "error", "text"),
    [
        ("selec 1", oopsql.ParseError, "selec"),
        ("select $n", oopsql.InvalidQueryError, r"pass n=\.\.\."),
        ("select 1 / (value - 5) from range(9)", oopsql.ExecutionError, "zero"),
        ("select 1 / (value - 50000) from range(90000)", oopsql.ExecutionError, "zero"),
        ("copy (select 1) to 'x.csv'", oopsql.ReadOnlyError, "read-only"),
        ("select array_agg(value) from range(100000000)", oopsql.LimitError, "raise memory_limit"),
    ],
)
@pytest.mark.parametrize("read", [list, polars.DataFrame])
def test_errors_have_types(query, error, text, read):
    with pytest.raises(error, match=text):
        read(oopsql.demo(read_only=True, memory_limit="64M").sql(query))


def test_a_failed_result_never_looks_finished(heap):
    result = heap.sql("select 1 / (value - 50000) from range(90000)")
    for _ in range(2):
        with pytest.raises(oopsql.ExecutionError):
            result.fetchmany(90000)


def test_an_error_has_parts_and_keeps_them_in_another_process(heap):
    with pytest.raises(oopsql.InvalidQueryError) as caught:
        heap.sql("select\n  nmae from classes")
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.line, error.column, error.message) == (2, 3, "there is no column nmae; did you mean name?")


def test_a_file_that_shrinks_is_an_error_and_no_crash(dump):
    heap = oopsql.open(dump)
    dump.write_bytes(b"")
    with pytest.raises(oopsql.SnapshotChangedError):
        heap.sql("select count(*) from strings")


def test_a_cut_dump_warns_at_the_callers_line(dump, dump_bytes):
    dump.write_bytes(dump_bytes[:-100_000])
    with pytest.warns(oopsql.SnapshotWarning, match="cut") as opening:
        heap = oopsql.open(dump)
    with pytest.warns(oopsql.SnapshotWarning, match="cut") as query:
        heap.sql("select count(*) from objects")
    assert {warning.filename for warning in (*opening, *query)} == {__file__}
    warnings.simplefilter("error")
    with pytest.raises(oopsql.SnapshotWarning):
        heap.sql("select count(*) from objects")


def test_rows_outlive_the_heap(dump):
    with oopsql.open(dump) as heap:
        whole, unfinished = heap.sql(BOOKS), heap.sql("select * from range(1000000)")
    assert whole.fetchall() == whole.pl().rows() == [(400,)]
    for use in unfinished.fetchall, heap.queries:
        with pytest.raises(oopsql.ClosedError):
            use()
