"""Starts `oopsql mcp` under the official client, and makes the snapshots that the tests share.

`OOPSQL` names the command. `OOPSQL_TEST_JDKS` names a directory with a JDK in `21`.
"""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from assistant import connect
from vault import PLANTED, TWIN, swapped

JAVA = Path(__file__).parent.parent / "java"
# gcore writes out all the address space that a process has reserved.
SMALL = ["-Xmx64m", "-Xss256k", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m", "-Xshare:off"]


@pytest.fixture
def start(tmp_path):
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(connect(tmp_path, *arguments, **options))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("demo"), "--demo", "--values") as assistant:
        yield assistant


@pytest.fixture(scope="session")
def vaults(tmp_path_factory):
    """Two directories, each with a dump and a core of `Vault`. They differ in the secrets alone."""
    planted, twin = tmp_path_factory.mktemp("planted"), tmp_path_factory.mktemp("twin")
    tools = Path(os.environ["OOPSQL_TEST_JDKS"]) / "21" / "bin"
    subprocess.run([tools / "javac", "-d", planted, JAVA / "Vault.java"], check=True)
    command = [tools / "java", *SMALL, "-XX:+UseSerialGC", "-cp", planted, "Vault", *map(str, PLANTED)]
    environment = {**os.environ, "MALLOC_ARENA_MAX": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as jvm:
        assert jvm.stdout.readline() == b"ready\n"
        # As the kernel's cores do, this one leaves out the code of libjvm.
        Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x33")
        quick = ["-nx", "-batch", "--readnever", "-iex", "set auto-solib-add off", "-iex", "set debuginfod enabled off"]
        for take in (
            [tools / "jcmd", str(jvm.pid), "GC.heap_dump", planted / "vault.hprof"],
            ["gdb", *quick, "-p", str(jvm.pid), "-ex", f"gcore {planted / 'vault.core'}"],
        ):
            subprocess.run(take, check=True, capture_output=True)
    for name in ("vault.hprof", "vault.core"):
        (twin / name).write_bytes(swapped((planted / name).read_bytes(), PLANTED, TWIN))
    yield planted, twin
    for directory in (planted, twin):
        (directory / "vault.core").unlink()
