"""The module as a guest in a process: threads, signals, forks and the exit."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import oopsql

ENDLESS = "select sum(value % 7) from range(1000000000000000)"
RECEIPTS = "select retained_size(static_field('Library', 'receipts')) > 1000 * 4096"

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")


def pages(heap, book):
    return heap.sql('select pageCount from "Library$Book" where id = $id', id=book).fetchone()[0]


def in_fork(work):
    """Gives what `work` returns in a forked process, which inherits all that it uses."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()), daemon=True)
    child.start()
    sender.close()
    assert receiver.poll(120)
    outcome = receiver.recv()
    child.join()
    assert child.exitcode == 0
    return outcome


def test_threads_query_one_heap_at_once(dump):
    heap = oopsql.open(dump)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: heap.sql(RECEIPTS).fetchall(), range(4))) == [[(True,)]] * 4
        assert list(threads.map(pages, [heap] * 20, range(20))) == list(range(100, 120))


def test_threads_read_one_result_at_once(heap):
    result = heap.sql("select value from range(100000)")
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: sum(value for (value,) in result), range(4))) == {sum(range(100000))}


def test_a_query_holds_up_no_other_thread_and_can_be_interrupted(heap):
    with ThreadPoolExecutor(1) as threads:
        endless = threads.submit(heap.sql, ENDLESS)
        wait([endless], 0.3)
        assert pages(heap, 1) == 101
        while not wait([endless], 0.1).done:
            heap.interrupt()
    assert isinstance(endless.exception(), oopsql.CancelledError)
    assert pages(heap, 2) == 102


def test_ctrl_c_cancels_the_query_and_keeps_the_heap():
    # The one thread would be taken for ever if the query went on.
    heap = oopsql.demo(threads=1)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        heap.sql(ENDLESS)
    assert pages(heap, 3) == 103


def test_the_hosts_signal_handlers_and_umask_stay():
    program = """
import os, signal, time
os.umask(0o022)
heard = []
for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
    signal.signal(number, lambda number, _: heard.append(number))
import oopsql
oopsql.demo().run("top-retainers")
for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
    signal.raise_signal(number)
time.sleep(1)
print(len(heard), oct(os.umask(0)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "3 0o22\n"


def test_a_fork_uses_the_parents_heap_and_results(dump):
    heap = oopsql.open(dump)
    whole, unfinished = heap.sql(RECEIPTS), heap.sql("select value from range(100000)")

    def work():
        return pages(heap, 4), whole.fetchall(), len(unfinished.fetchall()), pages(oopsql.open(dump), 5)

    assert in_fork(work) == (104, [(True,)], 100000, 105)
    assert (pages(heap, 6), len(unfinished)) == (106, 100000)


def test_a_fork_while_another_thread_builds_the_index(dump):
    is_building = threading.Event()
    heap = oopsql.open(dump, progress=lambda *_: is_building.set())
    is_building.clear()
    with ThreadPoolExecutor(1) as threads:
        parent = threads.submit(heap.sql, RECEIPTS)
        assert is_building.wait(120)
        assert in_fork(lambda: heap.sql(RECEIPTS).fetchall()) == parent.result().fetchall() == [(True,)]


def test_a_fork_leaves_the_parents_temporary_files(dump, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    heap = oopsql.open(dump, memory_limit="256M")
    directories = list(tmp_path.glob(".oopsql-*"))
    in_fork(heap.close)
    assert list(tmp_path.glob(".oopsql-*")) == directories != []


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes(dump, method, monkeypatch):
    monkeypatch.chdir(dump.parent)
    heap = oopsql.open(dump.name)
    monkeypatch.chdir(dump.parent.parent)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap_async(pages, [(heap, 7), (heap, 8)]).get(120) == [107, 108]


def test_another_process_refuses_a_newer_dump_at_the_same_path(dump, dump_bytes):
    pickled = pickle.dumps(oopsql.open(dump))
    dump.write_bytes(dump_bytes.replace(b"Volume 399", b"Edition 42"))
    with pytest.raises(oopsql.SnapshotChangedError):
        pages(pickle.loads(pickled), 1)


def test_an_exit_during_a_query_is_quiet_and_leaves_no_file(tmp_path):
    program = f"""
import threading, time, oopsql
heap = oopsql.demo(memory_limit="256M")
unfinished = heap.sql("select * from range(1000000000000000)")
threading.Thread(target=heap.sql, args=[{ENDLESS!r}], daemon=True).start()
time.sleep(0.3)
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr, list(tmp_path.glob(".oopsql-*"))) == (0, b"", [])
