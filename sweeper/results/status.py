"""How a sweep stands. The fields of `Status` are the keys of `sweeper status --json`."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass
from typing import Mapping

from sweeper.journal.lock import is_locked
from sweeper.journal.records import State
from sweeper.model.attempt import Attempt
from sweeper.model.verdict import Finding, Verdict
from sweeper.planning.estimate import estimate
from sweeper.planning.limits import longest_s
from sweeper.results.elapsed import elapsed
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
    elapsed_s: float
    left_s: float | None  # An estimate, whatever the budget. None while nothing says.
    budget_left_s: float | None  # None without a budget.
    attempt_age_s: float | None  # These two are None unless an attempt is running.
    attempt_limit_s: float | None
    waiting_for: str
    salvage: bool  # Whether it is asked for. `left_s` does not count it.
    salvaged: dict[str, str]  # By metric, the workaround that gave its values.


def status_of(sweep: Sweep, now: float | None = None, is_held: bool = False) -> Status:
    """Give a sweep's status. `is_held` says that a running campaign has it, if only waiting."""
    history, identity = sweep.history, sweep.setup.identity
    state, reason = _state_of(sweep, is_held)
    is_running = state == RUNNING
    if now is None:
        now = time.time()
    running = history.open_attempt if is_running else None
    age_s = max(now - running.started_at, 0.0) if running else 0.0
    spent = elapsed(sweep.directory.journal, now if is_running else None)
    # The history knows what earlier runs took from the budget, and the clock what this one has.
    used_s = max(history.spent_s + age_s, spent.last_run_s if is_running else 0.0)
    budget_s, expected = history.config.budget, estimate(history)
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
        elapsed_s=round(spent.total_s, 1),
        left_s=round(expected.after(age_s), 1) if expected else None,
        budget_left_s=None if budget_s is None else round(max(budget_s - used_s, 0.0), 1),
        attempt_age_s=round(age_s, 1) if running else None,
        attempt_limit_s=_limit_s(sweep, running) if running else None,
        waiting_for=history.waiting_for if is_running else "",
        salvage=history.config.salvage,
        salvaged={
            metric: str(finding.workaround)
            for metric, finding in sweep.findings.items()
            if finding.is_salvaged
        },
    )


def _limit_s(sweep: Sweep, running: Attempt) -> float:
    """Give the running attempt's limit. An automatic one starts again as its log grows."""
    if sweep.history.config.timeout is not None:
        return running.limit_s
    grown_at = max((log.stat().st_mtime for log in sweep.logs(running)), default=0.0)
    limit_s = running.limit_s + max(grown_at - running.started_at, 0.0)
    return round(min(limit_s, longest_s(running.limit_s)), 1)


def _state_of(sweep: Sweep, is_held: bool) -> tuple[str, str]:
    stop = sweep.history.stop
    if not stop:
        is_running = is_held or is_locked(sweep.directory.path)
        return (RUNNING if is_running else CUT_OFF), ""
    if stop.state is State.FINISHED and not sweep.directory.has_tables:
        return State.STOPPED.value, "Its tables are missing, and `sweeper report` writes them."
    return stop.state.value, stop.reason


def tally(findings: Mapping[str, Finding]) -> dict[str, int]:
    """How many metrics have each verdict."""
    found = Counter(finding.verdict for finding in findings.values())
    return {verdict.value: found[verdict] for verdict in Verdict}


def in_words(counts: Mapping[str, int]) -> str:
    """Write a tally as '12 ok, 1 freeze'."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "no metrics"
