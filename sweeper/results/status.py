"""How a sweep stands. The fields of `Status` are the keys of `sweeper status --json`."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Mapping

from sweeper.journal.lock import is_locked
from sweeper.journal.records import State
from sweeper.model.verdict import Finding, Verdict
from sweeper.results.sweep import Sweep

RUNNING, CUT_OFF = "running", "cut off"  # The states of a sweep whose journal has no stop.


@dataclass(frozen=True)
class Status:
    directory: str
    sweep: str
    state: str
    reason: str
    board: str
    l4t: str
    simulated: bool
    profiler: str
    workload: str
    protection: str
    attempts: int
    resets: int
    current: tuple[str, ...]  # The metrics of the open attempt.
    counts: dict[str, int]
    verdicts: dict[str, str]


def status_of(sweep: Sweep) -> Status:
    history, identity = sweep.history, sweep.setup.identity
    state, reason = _state_of(sweep)
    return Status(
        directory=str(sweep.directory),
        sweep=history.sweep_id,
        state=state,
        reason=reason,
        board=identity.board if history.setup else "",
        l4t=identity.l4t,
        simulated=bool(history.config.simulate) or identity.simulated,
        profiler=sweep.setup.tool.name,
        workload=sweep.setup.workload.label,
        protection=history.protection.description,
        attempts=len(history.by_number),
        resets=len(history.resets),
        current=history.open_attempt.metrics if history.open_attempt else (),
        counts=tally(sweep.findings),
        verdicts={metric: finding.verdict.value for metric, finding in sweep.findings.items()},
    )


def _state_of(sweep: Sweep) -> tuple[str, str]:
    stop = sweep.history.stop
    if not stop:
        return RUNNING if is_locked(sweep.directory.path) else CUT_OFF, ""
    if stop.state is State.FINISHED and not sweep.directory.has_tables:
        return State.STOPPED.value, "Its tables are missing, and `sweeper report` writes them."
    return stop.state.value, stop.reason


def tally(findings: Mapping[str, Finding]) -> dict[str, int]:
    """How many metrics have each verdict."""
    found = Counter(finding.verdict for finding in findings.values())
    return {verdict.value: found[verdict] for verdict in Verdict}


def in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "no metrics"
