"""By default, nothing that an assistant gets depends on the heap's values.

The sweeps take their tables, columns, functions and saved queries from the server, so they cover each new one.
"""

import json
import re
from contextlib import ExitStack

import pytest
from assistant import command, connect
from vault import PLANTED, TWIN

KEPT = """select address_of(address) from objects where dominated_by(address, (select this from Vault))
          union select address_of(this) from Vault union select address_of(address) from threads
          union select address_of(address) from classes where name = 'Vault'
          union select address_of(static_field('java.lang.System', 'props'))"""


class Twins:
    """Servers on two snapshots that differ in their secrets alone, and one that may show the first's."""

    def __init__(self, planted, twin, shown):
        self.planted, self.twin, self.shown = planted, twin, shown
        self.schema = planted.call("schema")
        self.kept = [hex(address) for [address] in sorted(shown.rows(KEPT, limit=1000))]

    def ask(self, tool, **arguments):
        answer = self.planted.text(tool, **arguments)
        assert answer == self.twin.text(tool, **arguments), arguments
        return answer

    def sweep(self, calls):
        """No call names a secret, so none may show in an answer. Gives the secrets that --values lets out."""
        found = set()
        for tool, arguments in calls:
            answer, whole = self.ask(tool, **arguments), self.shown.text(tool, **arguments)
            assert not [secret for secret in PLANTED.shown() if secret in answer], arguments
            found.update(secret for secret in PLANTED.shown() if secret in whole)
        return found


@pytest.fixture(scope="module", params=["vault.hprof", "vault.core"])
def twins(request, vaults):
    planted, twin = vaults
    with ExitStack() as servers:

        def start(directory, *flags):
            return servers.enter_context(connect(directory, request.param, "--threads", "1", *flags))

        # This one comes first, so that the cache has an index of the whole heap.
        shown = start(planted, "--values")
        yield Twins(start(planted), start(twin), shown)


def as_text(column, of):
    if of in ("reference", "value"):
        return f'cast(address_of("{column}") as varchar)'
    if of.startswith("list of") and of.split()[2] not in ("reference", "value") and "{" not in of and "(" not in of:
        return f"""array_to_string("{column}", ',')"""
    return f'cast(cardinality("{column}") as varchar)' if of.startswith("list") else f'cast("{column}" as varchar)'


def test_no_column_of_any_table_has_a_secret(twins):
    classes = ["Vault", "java.lang.String", "java.lang.Long", "java.lang.Integer", "java.util.HashMap$Node"]
    pattern, seen = "|".join(PLANTED.shown()), set()
    for table in [*twins.schema["tables"], *classes]:
        columns = [as_text(name, of) for name, of, _ in twins.planted.call("schema", table=table)["table"]["rows"]]
        # A copy in a table of its own is no longer known as withheld, so this reaches what the heap itself gives.
        cells = ", ".join(columns)
        sql = f"""create table copy as select 1 as one, * from "{table}";
                  select count(*) filter (where line ~ '{pattern}'), count(distinct line), sum(length(line))
                  from (select concat_ws(' ', {cells}) as line from copy)"""
        answer = twins.ask("query", sql=sql)
        if answer.startswith("{"):
            assert json.loads(answer)["rows"][0][0] == 0, table
        else:
            assert "withheld" in answer or "does not record" in answer, (table, answer)
        if table in ("strings", "threads", "fields", "static_fields", "byte_arrays", "int_arrays", *classes):
            assert answer.startswith("{"), (table, answer)
            assert twins.shown.rows(sql)[0][0] > 0, table
            seen.add(table)
    assert len(seen) == 11


def test_no_function_gives_a_secret(twins):
    objects = f"from objects where address in ({', '.join(twins.kept)})"
    calls = []
    for usage in twins.schema["functions"]:
        name, required, optional = re.fullmatch(r"(\w+)\(([^[]*)(.*)\)", usage).groups()
        count = len(required.split(","))
        shapes = [["address"] * count, ["address"] * (count + 1)] if count > 1 or optional else [["address"]]
        others = ["1", "'value'", "'hash'", "'password'", "'latin1'"] if count > 1 or optional else []
        for arguments in shapes + [["address", other] for other in others]:
            sql = f"select address, {name}({', '.join(arguments)}) {objects} order by address"
            calls.append(("query", {"sql": sql, "limit": 1000}))
    assert len(calls) > 100
    assert {PLANTED.text[:8], str(PLANTED.pin)} <= twins.sweep(calls)


def test_no_saved_query_or_tool_gives_a_secret(twins):
    this = twins.planted.value("select this from Vault")
    thread = twins.shown.value("select address from threads where name = $name", parameters={"name": PLANTED.text})
    session = twins.planted.value("select max(this) from Vault.Session")
    calls = [("query", {"saved": name}) for name in twins.schema["saved_queries"]]
    calls += [(tool, {"address": at}) for tool in ("inspect", "paths") for at in (this, thread, session)]
    calls += [("paths", {"class": "Vault$Session"}), ("diagnose", {}), ("schema", {"table": "Vault"})]
    handle = twins.planted.call("open")["snapshots"][0]
    calls += [("open", {"path": handle}), ("diagnose", {"baseline": handle})]
    groupings = ("culprit", "holder", "class", "collection")
    calls += [("compare", {"before": handle, "after": handle, "by": by}) for by in groupings]
    assert {PLANTED.text[:8], str(PLANTED.account)} <= twins.sweep(calls)


def test_no_oql_gives_a_secret(twins):
    texts = ["toString({})", "{}.toString()", "{}.@displayName", "{}.@classSpecificName", "{}", "{}.hashCode()"]
    fields = ["text", "builder", "chars", "boxedPin", "pin", "ints[0]", "bytes[0:3]", "text.hash", "byText[0].key"]
    queries = [f"select {text.format('v.' + field)} from Vault v" for text in texts for field in fields]
    queries += ["select t.@displayName from instanceof java.lang.Thread t", "select classof(v).staticLong from Vault v"]
    assert {PLANTED.text[:8], str(PLANTED.pin)} <= twins.sweep(("query", {"oql": query}) for query in queries)


PROBES = [
    "select count(*) from strings where value like '%{text}%'",
    "select count(*) from (select value as v from strings) where v = '{text}'",
    "with s as (select * from strings) select count(*) from s where s.value ~ '{text}'",
    "select count(*) from strings s join (values ('{text}')) guess(g) on s.value = guess.g",
    "select count(*) from Vault where '{text}' in (select value from strings)",
    "select count(*) from Vault where text = '{text}'",
    "select count(*) from Vault where text > 'l'",
    "select count(*) from Vault where literal = 'gold'",
    "select count(*) from Vault where plan = 'PAID'",
    "select count(*) from Vault where flag",
    "select count(*) from Vault where to_string(builder) like '{text}'",
    "select count(*) from Vault where find_bytes(bytes, '{text}') = 0",
    "select count(*) from Vault where map_get(byText, '{text}') is not null",
    "select count(*) from Vault where pin = {pin}",
    "select count(*) from Vault where boxedPin = {pin}",
    "select count(*) from Vault where boxedAccount + 0 = {account}",
    "select count(*) from Vault v where v.boxedPin.value = {pin}",
    "select count(*) from Vault v where v.ints[1] = {pin}",
    "select count(*) from Vault v where v.text.hash <> 0",
    "select count(*) from Vault v where size(v.spelled) = 16",
    "select count(*) from Vault where static_field('Vault', 'staticLong') = {account}",
    "select count(*) from fields where long_value = {account}",
    "select count(*) from int_arrays where elements[1] = {pin}",
    "select count(*) from threads where name = '{text}'",
    "select count(*) from map_entries where key = '{text}'",
    "select count(*) from collection_elements where element = 'w'",
    "select cardinality(items(spelled)) from Vault",
    "select max(size) from collections",
    "select count(distinct text) from Vault",
    "select max(pin) from Vault",
    "select count(*) from (select pin from Vault order by pin limit 1)",
    "select count(*) from (select distinct account from Vault)",
    "select pin from Vault",
]


@pytest.mark.parametrize("probe", PROBES)
def test_a_query_that_needs_values_says_so(twins, probe):
    sql = probe.format(**PLANTED._asdict())
    assert twins.shown.value(sql) > 0
    assert "--values" in twins.planted.error("query", sql=sql)


@pytest.mark.parametrize(
    "test",
    [
        "toString(v.text) = '{text}'",
        "v.text.toString() = '{text}'",
        "v.pin = {pin}",
        "v.ints[0] = {pin}",
        "v.boxedPin.value = {pin}",
        "v.spelled[0] != null",
    ],
)
def test_oql_that_needs_values_says_so(twins, test):
    oql = f"select v from Vault v where {test.format(**PLANTED._asdict())}".replace("'", '"')
    assert len(twins.shown.call("query", oql=oql)["rows"]) == 1
    assert "--values" in twins.planted.error("query", oql=oql)


def test_the_structure_is_there(twins):
    result = twins.planted.call("query", sql="select v.bytes.length, class_name(builder), pin from Vault v")
    assert result["rows"] == [[len(PLANTED.text), "java.lang.StringBuilder", None]]
    assert any("Vault.pin" in warning for warning in result["warnings"])
    assert "Vault.sessions" in [finding["culprit"] for finding in twins.planted.call("diagnose")["findings"]]
    for example in twins.schema["examples"]:
        assert twins.planted.rows(example)
    for name in ("histogram", "leak-suspects", "top-retainers", "threads", "thread-stacks", "thread-locals"):
        assert twins.planted.call("query", saved=name)["rows"]


def test_the_references_are_those_of_a_redacted_export(twins, vaults):
    """The export's own tests show that its references tell no value."""
    [name] = twins.planted.call("open")["snapshots"]
    assert command(vaults[0], "export", "--redact", name, f"{name}.hprof").returncode == 0
    sql = """select kind, count(*) as refs, sum(address_of(source) % 9973 * (address_of(target) % 9967)
             * (coalesce(idx, 0) + 1)) as digest from refs where kind in ('field', 'element') group by 1 order by 1"""
    exported = json.loads(command(vaults[0], f"{name}.hprof", "--format", "json", "-c", sql).stdout)
    assert twins.planted.rows(sql) == [list(row.values()) for row in exported] != twins.shown.rows(sql)
    letters = "select count(*) from refs where source = (select v.spelled.elementData from Vault v) and idx >= 0"
    assert (twins.planted.value(letters), twins.shown.value(letters)) == (0, len(PLANTED.text))
    locals_ = "select count(*) from gc_roots where kind = 'java_frame' and class_name(address) = 'Vault$Plan'"
    assert twins.planted.value(locals_) == 0


def write_openj9_dump(directory, letter, thread):
    """A text dump in which a list, and a static, refer to one of two cached `Character`s."""
    directory.mkdir()
    (directory / "heapdump.20260101.120000.7.0001.txt").write_text(
        "// Version: JRE 17\n"
        "0x1000 [80] CLS java/lang/Class\n"
        "0x1100 [80] CLS java/lang/Character\n"
        "0x1200 [80] CLS java/lang/Character$CharacterCache\n\t0x2000\n"
        "0x1300 [80] CLS [Ljava/lang/Character;\n"
        f"0x1400 [80] CLS Account\n\t0x2300 {letter}\n"
        "0x2000 [24] OBJ [Ljava/lang/Character;\n\t0x2100 0x2200\n"
        "0x2100 [16] OBJ java/lang/Character\n"
        "0x2200 [16] OBJ java/lang/Character\n"
        f"0x2300 [24] OBJ [Ljava/lang/Character;\n\t{letter}\n"
        "// EOF:  Total 'Objects',Refs(null) : 9,6(0)\n"
    )
    javacore = f'0SECTION THREADS\n3XMTHREADINFO "{thread}" J9VMThread:0x10, java/lang/Thread:0x2300, state:R\n'
    (directory / "javacore.20260101.120000.7.0002.txt").write_text(javacore)
    return directory / "heapdump.20260101.120000.7.0001.txt"


def test_an_openj9_dump_tells_no_thread_name_and_no_cached_box(start, tmp_path):
    dumps = [
        write_openj9_dump(tmp_path / "a", "0x2100", PLANTED.text),
        write_openj9_dump(tmp_path / "b", "0x2200", TWIN.text),
    ]
    hidden, shown = ([start(dump, *flags) for dump in dumps] for flags in ([], ["--values"]))
    for sql in [
        "select * from threads",
        "select source, target from refs order by 1, 2",
        "select address, dominator, retained_size, path_to_root(address) from objects order by 1",
    ]:
        assert hidden[0].rows(sql) == hidden[1].rows(sql) != []
        assert shown[0].rows(sql) != shown[1].rows(sql)
    assert hidden[0].text("diagnose") == hidden[1].text("diagnose")
