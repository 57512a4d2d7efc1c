"""The `oopsql` command that the wheel installs."""

import os
import signal
import subprocess
import sys

import pytest

import oopsql


def test_its_version_is_the_modules():
    for command in ["oopsql"], [sys.executable, "-m", "oopsql"]:
        assert subprocess.check_output([*command, "--version"], text=True) == f"oopsql {oopsql.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--demo", "-c", "select 1"], 0),
        (["--demo", "-c", "selec"], 1),
        (["--no-such-flag"], 2),
        (["none.hprof", "-c", "select 1"], 3),
        (["--demo", "--fail-on-rows", "-c", "select 1"], 4),
    ],
)
def test_exit_codes(arguments, code):
    assert subprocess.run(["oopsql", *arguments], capture_output=True).returncode == code


def test_a_name_that_is_not_utf8_and_output_without_a_line_end(dump):
    path = dump.rename(dump.with_name(os.fsdecode(b"\xff.hprof")))
    query = "select bytes(page, 0, 9) from \"Library$Receipt\" where find_bytes(page, x'74203700') >= 0"
    assert subprocess.check_output(["oopsql", path, "--format", "binary", "-c", query]) == b"Receipt 7"
    assert oopsql.open(path).sql(query).fetchall() == [(b"Receipt 7",)]


def test_ctrl_c_ends_it_without_a_traceback():
    command = ["oopsql", "--demo", "--format", "csv", "-c", "select * from range(1000000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 130
    assert b"Traceback" not in errors
