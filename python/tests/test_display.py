"""Results in a terminal and in a notebook."""

from xml.etree import ElementTree

import oopsql


def test_a_table(heap):
    result = heap.sql('select id, city, age from "Library$Member" where id in (3, 10) order by 1')
    assert repr(result).splitlines() == [
        "id  city     age",
        "--  ------  ----",
        " 3  京都      23",
        "10  Zürich  NULL",
        "(2 rows)",
    ]


def test_show_prints_whole_cells(heap, capsys):
    result = heap.sql("select repeat('x', 100) as text from range(30)")
    assert "x" * 100 not in repr(result)
    result.show(25)
    assert capsys.readouterr().out.splitlines()[2:] == ["x" * 100] * 25 + ["(the first 25 rows)"]


def test_text_from_a_heap_stays_text(dump, dump_bytes):
    dump.write_bytes(dump_bytes.replace(b"Volume 399", b"<b>&\x1b[1m\n'"))
    query = 'select title as "<i>", make_array(title) as list from "Library$Book" where id = 399'
    result = oopsql.open(dump).sql(query)
    assert result.fetchone()[0] == "<b>&\x1b[1m\n'"
    assert repr(result).splitlines()[2].startswith(r"<b>&\x1b[1m\n'")

    page = ElementTree.fromstring(result._repr_html_())
    assert {element.tag for element in page.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td", "small"}
    assert (page.find(".//th").text, page.find(".//td").text) == ("<i>", r"<b>&\x1b[1m\n'")
