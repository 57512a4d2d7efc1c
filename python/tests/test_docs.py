"""The manual's examples run."""

import doctest
import re
import shutil

import pytest

import oopsql


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(root, page, dump, monkeypatch):
    monkeypatch.chdir(dump.parent)
    for name in "app.hprof", "monday.hprof", "friday.hprof":
        shutil.copy(dump, name)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", (root / page).read_text())
    assert examples
    exec("\n".join(examples), {})


def test_the_modules_own_example():
    assert doctest.testmod(oopsql) == (0, 3)
