"""Expected values come from `demo/Library.java`, the program whose heap the demo is."""

import os
import signal
import sysconfig
import warnings
from pathlib import Path

import pyarrow
import pytest

import oopsql


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts a background job with Ctrl-C ignored, and Python and its children keep that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch, tmp_path):
    monkeypatch.setenv("OOPSQL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    # The command under test is the wheel's.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    with warnings.catch_warnings():
        warnings.simplefilter("error", oopsql.SnapshotWarning)
        yield


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def dump_bytes(root):
    return pyarrow.input_stream(root / "demo/library.hprof.zst").read()


@pytest.fixture
def dump(dump_bytes, tmp_path):
    path = tmp_path / "library.hprof"
    path.write_bytes(dump_bytes)
    return path


@pytest.fixture(scope="session")
def heap():
    with oopsql.demo() as heap:
        yield heap
