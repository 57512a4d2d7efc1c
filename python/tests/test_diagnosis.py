"""Findings in Python, and the example that gates a Java build on them."""

import os
import subprocess

import oopsql


def test_the_demos_leak_is_named(heap):
    findings = heap.diagnose()
    first = findings[0]
    assert (first.culprit, first.holders) == ("Library.receipts", ["Library.receipts"])
    assert 1000 * 4096 < first.heap_bytes < 1000 * 4400
    assert heap.sql(first.evidence[0].query)
    assert findings.pl()["culprit"].to_list() == [finding.culprit for finding in findings]


def test_the_junit_gate_passes_until_the_code_leaks(root, tmp_path):
    def run(*arguments):
        command = [root / "examples/junit/run", "-Xmx256m", f"-Djava.io.tmpdir={tmp_path}", *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=280)

    healthy = run()
    assert (healthy.returncode, os.listdir(tmp_path)) == (0, []), healthy.stdout
    leaking = run("-Dleak=true")
    assert leaking.returncode == 1
    assert "The workload leaks" in leaking.stdout
    assert "ChatRoom.visitors" in leaking.stdout

    [dumps] = tmp_path.glob("heap-gate*")
    before, after = dumps / "before.hprof", dumps / "after.hprof"
    for baseline in before, oopsql.open(before):
        assert [leak.culprit for leak in oopsql.open(after).diagnose(baseline).leaks] == ["ChatRoom.visitors"]
    assert oopsql.open(after).diagnose(after).leaks == []
