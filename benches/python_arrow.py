"""Times a million rows as Arrow in Python, beside the command's `--format arrow`, and prints the ratios.

    python benches/python_arrow.py DUMP

The dump is one of `Shop 500000`, which `benches/compare` leaves in `target/shop.hprof`. It needs the wheel and pyarrow.
OOPSQL names another binary than the release build, and RUNS another number of runs than 10.

Both sides open the dump, whose index is warm, and compute the whole result. The command writes it to the null device.
Python's time leaves out the start of the interpreter and the imports.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow

import oopsql

QUERIES = {
    "objects": "select address, class_name, shallow_size from objects limit 1000000",
    "strings": "select address, value from strings limit 1000000",
    "fields": 'select id, status, customer from "Shop$Order" limit 1000000',
    "sorted": 'select o.id, o.customer.name from "Shop$Order" o order by 1 limit 1000000',
}


def in_python(dump: str, query: str) -> int:
    with oopsql.open(dump) as heap:
        return len(pyarrow.table(heap.sql(query)))


def in_command(dump: str, query: str) -> None:
    binary = os.environ.get("OOPSQL", Path(__file__).parents[1] / "target/release/oopsql")
    subprocess.run([binary, dump, "--format", "arrow", "-c", query], stdout=subprocess.DEVNULL, check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(dump: str) -> None:
    print("query", "rows", "command", "python", "ratio", sep="\t")
    for name, query in QUERIES.items():
        rows = in_python(dump, query)
        sides = partial(in_command, dump, query), partial(in_python, dump, query)
        # The sides take turns, so that a change in the machine's load hits both.
        runs = [[seconds(side) for side in sides] for _ in range(int(os.environ.get("RUNS", 10)))]
        command, python = map(statistics.median, zip(*runs, strict=True))
        print(name, rows, f"{command * 1000:.0f} ms", f"{python * 1000:.0f} ms", f"{python / command:.2f}", sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["OOPSQL_CACHE_DIR"] = cache
        main(sys.argv[1])
