"""What ncu's own rules said, in the logs and reports that were imported."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from sweeper.results.sweep import Sweep


class RuleRow(NamedTuple):
    """A `RuleResult`, and where it comes from."""

    workload: str
    attempt: int
    device: str
    kernel: str
    launch: int | None
    grid: str
    block: str
    section: str
    name: str
    kind: str
    text: str
    speedup_percent: float | None
    speedup_scope: str


def rule_rows(sweep: Sweep) -> Iterator[RuleRow]:
    """Give the results in imported logs. A sweep's own attempts ask ncu for no rules."""
    for attempt in sweep.history.attempts:
        if attempt.imported:
            workload = sweep.origin(attempt).workload
            for result in sweep.reading(attempt).rules:
                yield RuleRow(workload, attempt.number, *result)
