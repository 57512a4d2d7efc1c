"""The rows of the saved query `diagnose`, with names."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ._result import Result
from ._values import Address


class Evidence(NamedTuple):
    """A short fact, and a query that shows it."""

    fact: str
    query: str


class Finding(NamedTuple):
    """A leak, or a suspect: something large and without a bound, with no evidence either way."""

    verdict: str
    kind: str
    culprit: str
    summary: str
    heap_bytes: int | None
    native_bytes: int | None
    holders: list[str]
    evidence: list[Evidence]
    address: Address | None
    paths: list[str]
    fix: str


class Findings(Result[Finding]):
    """A result whose rows are findings: leaks before suspects, then by size. It is false if there is none."""

    def __getitem__(self, position: int) -> Finding:
        return list(self)[position]

    @property
    def leaks(self) -> list[Finding]:
        """Those whose verdict is `leak`."""
        return [finding for finding in self if finding.verdict == "leak"]

    def _typed(self, rows: Iterator[Any]) -> Iterator[Finding]:
        return map(partial(_finding, self.columns), rows)


def _finding(columns: list[str], row: tuple[Any, ...]) -> Finding:
    cells = dict(zip(columns, row, strict=True))
    cells["evidence"] = [Evidence(item["fact"], item["query"]) for item in cells["evidence"]]
    return Finding._make(cells[name] for name in Finding._fields)
