"""The server reads only the files that the user has named, and those below the roots."""

import gzip
import os
import shutil
import tarfile

import pytest
from assistant import DEMO, command
from test_secrets import write_openj9_dump

REFUSAL = "no file below the roots"


@pytest.fixture
def root(tmp_path):
    for directory in ("root/sub", "root-next-door"):
        (tmp_path / directory).mkdir(parents=True)
        shutil.copy(DEMO, tmp_path / directory / "app.hprof.zst")
    return tmp_path / "root"


def test_a_file_below_a_root_is_listed_and_opened(start, root):
    (root / "latest.hprof").symlink_to("sub/app.hprof.zst")
    (root / "away").symlink_to("../root-next-door")
    assistant, path = start("--root", "root"), str(root / "sub" / "app.hprof.zst")
    assert [file["path"] for file in assistant.call("open")["files"]] == [path]
    assert "which snapshot" in assistant.error("query", sql="select 1")
    for name in (path, "sub/app.hprof.zst", "root/sub/app.hprof.zst", "latest.hprof"):
        assert assistant.call("open", path=name)["snapshot"] == path
    assert assistant.value("select count(*) from Book") == 400


def test_no_way_leads_out_of_the_roots(start, root):
    outside = root.parent / "root-next-door" / "app.hprof.zst"
    (root / "link.hprof").symlink_to(outside)
    (root / "away").symlink_to(outside.parent)
    os.mkfifo(root / "pipe.hprof")
    assistant, inside = start("--root", root), "sub/app.hprof.zst"
    paths = [str(outside), "../root-next-door/app.hprof.zst", "link.hprof", "away/app.hprof.zst", "../*/app.hprof.zst"]
    for path in [*paths, f"a={outside}", f"file://{outside}", "pipe.hprof", "sub", "-"]:
        for tool, arguments in [
            ("open", {"path": path}),
            ("open", {"path": path, "dump": 1}),
            ("diagnose", {"snapshot": inside, "baseline": path}),
            ("query", {"snapshot": path, "sql": "select 1"}),
            ("compare", {"before": path, "after": inside}),
        ]:
            assert REFUSAL in assistant.error(tool, **arguments)
    present = assistant.error("open", path=str(outside))
    outside.unlink()
    assert assistant.error("open", path=str(outside)) == present


def test_without_a_root_only_the_named_snapshot_is_read(start, root):
    shutil.copy(DEMO, root / "sub" / "other.hprof.zst")
    assistant = start("root/sub/app.hprof.zst")
    assert assistant.call("open", path=str(root / "sub" / "app.hprof.zst"))["snapshot"] == "app.hprof.zst"
    assert "--root" in assistant.error("open", path="root/sub/other.hprof.zst")


def test_a_link_in_an_archive_is_not_followed(start, root):
    with tarfile.open(root / "bundle.tar", "w") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            link = tarfile.TarInfo(f"{kind.decode()}.hprof")
            link.type, link.linkname = kind, str(root.parent / "root-next-door" / "app.hprof.zst")
            archive.addfile(link)
    assert "bundle.tar" in start("--root", root).error("open", path="bundle.tar")


def test_a_companion_outside_the_roots_is_not_read(start, root):
    dump = write_openj9_dump(root / "j9", "0x2100", "worker")
    assert start("--root", root, "--values").value("select name from threads", snapshot=str(dump)) == "worker"
    [javacore] = dump.parent.glob("javacore.*")
    javacore.symlink_to(javacore.rename(root.parent / javacore.name))
    for assistant in (start("--root", root, "--values"), start(dump, "--values")):
        assert "not below the roots" in str(assistant.call("open", path=str(dump))["warnings"])
        assert "does not record threads" in assistant.error("query", sql="select name from threads")


def test_a_core_does_not_lead_to_a_library_outside_the_roots(start, vaults):
    refusal = start("--root", vaults[0]).error("open", path="vault.core")
    assert "libjvm.so is not below the roots" in refusal
    assert "--java-home" in refusal
    home = os.path.join(os.environ["OOPSQL_TEST_JDKS"], "21", "lib", "jvm")
    assistant = start("--root", vaults[0], "--java-home", home)
    assert assistant.call("open", path="vault.core")["overview"]["format"] == "core"


def test_a_file_that_is_no_snapshot_is_not_quoted(start, root):
    (root / "settings").write_text("PASSWORD=swordfish\n")
    (root / "settings.gz").write_bytes(gzip.compress(b"PASSWORD=swordfish\n"))
    assistant = start("--root", root)
    for name in ("settings", "settings.gz"):
        error = assistant.error("open", path=name)
        assert "not a heap snapshot" in error
        assert "PASSWORD" not in error
    assert assistant.call("open")["snapshots"] == []


def test_sql_reaches_no_file(start, root):
    (root / "rows.csv").write_text("word\nswordfish\n")
    assistant = start("--demo", "--root", root, "--values")
    for sql in [
        f"copy (select 1) to '{root}/out.csv'",
        f"explain analyze copy (select 1) to '{root}/out.csv'",
        f"create external table t stored as csv location '{root}/rows.csv'; select * from t",
        "set datafusion.catalog.information_schema = false; select 1",
    ]:
        assert "read-only" in assistant.error("query", sql=sql)
    for table in (f"'{root}/rows.csv'", f"read_csv('{root}/rows.csv')"):
        assert "swordfish" not in assistant.error("query", sql=f"select * from {table}")
    assert not (root / "out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [(["--root", "absent"], 2, "no such directory"), (["absent"], 3, "cannot open"), (["-"], 2, "protocol")],
)
def test_wrong_arguments_stop_the_start(tmp_path, arguments, code, complaint):
    outcome = command(tmp_path, "mcp", *arguments)
    assert (outcome.returncode, outcome.stdout) == (code, "")
    assert complaint in outcome.stderr
