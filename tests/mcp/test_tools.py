"""The protocol and the tools. Expected values come from `demo/Library.java`."""

import os
import shutil
import time
from pathlib import Path

import anyio
import pytest
from assistant import DEMO, command

TOOLS = ["open", "diagnose", "query", "inspect", "paths", "compare", "schema"]
ENDLESS = "select count(*) from range(1000000000000) where value % 7 = 8 - value"


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28"), ("2026-07-28",) * 2])
def test_old_and_new_clients_are_served(start, mode, version):
    assistant = start("--demo", mode=mode)
    tools = assistant.portal.call(assistant.client.list_tools).tools
    assert assistant.client.protocol_version == version
    assert [tool.name for tool in tools] == TOOLS
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
    assert assistant.value("select count(*) from Book") == 400


def test_the_server_ends_with_its_input(tmp_path):
    outcome = command(tmp_path, "mcp", "--demo")
    assert (outcome.returncode, outcome.stdout, outcome.stderr) == (0, "", "")


def test_a_finding_leads_to_its_object_and_its_paths(start):
    assistant = start("--demo")
    finding = assistant.call("diagnose")["findings"][0]
    assert finding["culprit"] == "Library.receipts"
    assert finding["evidence"][0]["fact"]
    assert assistant.call("query", saved="diagnose")["rows"][0][0] == finding["verdict"]
    inspected = assistant.call("inspect", address=finding["address"])
    assert inspected["object"]["class_name"] == "java.util.LinkedHashMap"
    assert "content" not in inspected
    assert "table" in [name for _, name, *_ in inspected["references"]["rows"]]
    assert "receipts" in inspected["referrers"]["rows"][0]
    assert "java.util.HashMap$Node[]" in [row[0] for row in inspected["retains"]["rows"]]
    assert "receipts" in str(assistant.call("paths", address=finding["address"])["rows"])
    assert "receipts" in assistant.call("paths", **{"class": "Receipt"})["rows"][0][-1]


def test_values_come_in_their_own_types(demo):
    result = demo.call("query", sql="select pageCount, this from Book where pageCount = $n", parameters={"n": 499})
    [[pages, address]] = result["rows"]
    assert (result["columns"], pages, result["truncated"]) == (["pageCount", "this"], 499, False)
    assert demo.value("select pageCount from Book where this = $at", parameters={"at": address}) == 499
    assert demo.call("inspect", address=address)["content"]["pageCount"] == 499
    assert demo.call("query", oql="select b.pageCount from Library$Book b where b.pageCount = 499")["rows"] == [[499]]
    assert demo.rows("create view v as select 'a' as x; select x, [1.5], null from v") == [["a", [1.5], None]]
    assert ["pageCount", "int64"] in [row[:2] for row in demo.call("schema", table="Book")["table"]["rows"]]


@pytest.mark.parametrize(
    ("sql", "limit", "rows", "note"),
    [
        ("select * from range(100)", None, 100, None),
        ("select * from range(1000000000000)", None, 100, "raise `limit`"),
        ("select * from range(5000)", 100000, 1000, "OFFSET"),
        ("select repeat('x', 4000) from range(50)", None, 8, "Only 8 rows fit"),
        ("select repeat('é', 1000000)", None, 1, "Cells are cut"),
        ("select range(100000)", None, 1, "Cells are cut"),
    ],
)
def test_a_result_is_bounded_and_says_when_it_was_cut(demo, sql, limit, rows, note):
    result = demo.call("query", sql=sql, limit=limit)
    assert (len(result["rows"]), result["truncated"]) == (rows, note is not None)
    assert note in result["cut"] if note else "cut" not in result
    assert len(str(result)) < 40_000


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("query", {}, "exactly one of `sql`"),
        ("query", {"query": "select 1"}, "sql (string)"),
        ("query", {"sql": "select 1", "limit": "ten"}, "limit (integer)"),
        ("query", {"sql": "select pageCont from Book"}, "did you mean pageCount"),
        ("query", {"sql": "select $n"}, "`parameters`"),
        ("query", {"sql": "select b.@retainedHeapSize from Library$Book b"}, "`oql`"),
        ("query", {"sql": "select 1; select 2"}, "one call for each"),
        ("query", {"saved": "histogramm"}, "did you mean histogram"),
        ("query", {"saved": "growth-by-class"}, "`baseline`"),
        ("query", {"sql": "select 1", "snapshot": "other"}, "Snapshots: demo"),
        ("inspect", {"address": "the map"}, "such as 0x7ff0a8"),
        ("inspect", {"address": "0x8"}, "no object at 0x8"),
        ("paths", {"address": "0x8"}, "no object at 0x8"),
        ("paths", {"class": "Reciept"}, "did you mean"),
        ("compare", {"before": "demo", "after": "demo", "by": "size"}, "`holder`"),
    ],
)
def test_an_error_says_how_to_correct_the_call(demo, tool, arguments, advice):
    assert advice in demo.error(tool, **arguments)


def test_compare_names_what_grew(start, vaults):
    assistant = start(f"old={DEMO}", f"new={vaults[0] / 'vault.hprof'}")
    culprits = [
        finding["culprit"] for finding in assistant.call("diagnose", snapshot="new", baseline="old")["findings"]
    ]
    assert assistant.call("compare", before="old", after="new")["rows"][0][0] == culprits[0]
    result = assistant.call("compare", before="old", after="new", by="holder", limit=1)
    assert "Vault" in result["rows"][0][0]
    assert result["truncated"]
    assert assistant.value('select count(*) from after."Vault$Session"', snapshot="new", baseline="old") == 1400


def test_a_file_that_was_replaced_is_reported_once(start, tmp_path, vaults):
    shutil.copy(DEMO, tmp_path / "app")
    assistant = start("app")
    assert assistant.value("select count(*) from Book") == 400
    shutil.copy(vaults[0] / "vault.hprof", tmp_path / "next").replace(tmp_path / "app")
    assert "was replaced" in assistant.error("query", sql="select 1")
    assert assistant.value("select count(*) from Vault") == 1


def test_long_work_has_progress(start):
    assistant, reports = start(DEMO), []

    async def note(progress, total, message):
        reports.append((progress, message))

    assistant.portal.call(assistant.client.call_tool, "diagnose", {}, None, note)
    numbers = [number for number, _ in reports]
    assert numbers == sorted(set(numbers))
    assert any("%" in message for _, message in reports)


def is_working(directory):
    """Whether the server that runs in the directory has used the processor within a second."""
    own = Path(f"/proc/{os.getpid()}/task").glob("*/children")
    children = [Path("/proc", child) for file in own for child in file.read_text().split()]
    [server] = [child for child in children if (child / "cwd").resolve() == directory]

    def ticks():
        return (server / "stat").read_text().rsplit(")")[-1].split()[11:13]

    before = ticks()
    time.sleep(1)
    return ticks() != before


def test_a_cancelled_call_stops_its_work(start, tmp_path):
    assistant = start("--demo", "--values")

    async def give_up():
        with anyio.CancelScope() as scope:

            async def cancel(progress, total, message):
                scope.cancel()

            await assistant.client.call_tool("query", {"sql": ENDLESS}, progress_callback=cancel)
        return scope.cancelled_caught

    assert assistant.portal.call(give_up)
    assert not all(is_working(tmp_path) for _ in range(30))
    assert assistant.value("select count(*) from Book") == 400
