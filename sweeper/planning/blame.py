"""What a new boot id means for the attempt that ran before it."""

from __future__ import annotations

import re
from typing import Iterable

from sweeper.agent.evidence import telling
from sweeper.boards.messages import ResetEvidence
from sweeper.journal.history import History
from sweeper.journal.records import Reset, ResetBy
from sweeper.model.attempt import Attempt, Outcome
from sweeper.planning.controls import suspect

_THERMAL = re.compile(r"SENSOR|AOTAG|THERM")
_KERNEL_SIGNS = {
    "the GPU timed out": r"timed out|ctxsw timeout|preempt.*timeout|timeout detected|sched error"
    r"|notifier set to (8|24)\b",
    "the GPU faulted": r"mmu fault|pmu halt|sw quiesce|xid|notifier set to (13|31|32)\b",
    "the kernel's out-of-memory killer ran": r"out of memory|oom[-_]kill",
    "a task hung in the kernel": r"blocked for more than",
    "the kernel panicked": r"kernel panic",
}
_BY = {
    ResetBy.KEEPER: " by the keeper",
    ResetBy.POWER_COMMAND: " by the power command",
    ResetBy.UNKNOWN: "",
}


def blame(history: History, last: Attempt, evidence: ResetEvidence, outlived: bool) -> Reset | None:
    """Decide which attempt a new boot is charged to, and what that attempt then counts as.

    None for a reboot that is not the sweep's, as when the board `outlived` the attempt.
    """
    wedge, reset_reason = history.recovery.wedge, evidence.reset_reason
    has_note = evidence.keeper.sweep_id == history.sweep_id
    by = _reset_by(history, has_note)
    how = f"the board was reset{_BY[by]}" + (f" ({reset_reason})" if reset_reason else "")

    def reset(attempt: Attempt, outcome: Outcome, *reasons: str) -> Reset:
        is_wedge = wedge is not None or attempt is not last
        reason = "; ".join(filter(None, reasons))
        return Reset(attempt.number, by, reset_reason, outcome, reason, after_wedge=is_wedge)

    signs = kernel_signs(map(telling, [evidence.kernel_log, *evidence.pstore.values()]))
    if wedge:
        return reset(history.by_number[wedge.attempt], Outcome.FREEZE, wedge.reason, how, *signs)
    if last.outcome is Outcome.OK or (last.failed and not has_note):
        assert last.outcome
        return None if by is ResetBy.UNKNOWN else reset(last, last.outcome, last.reason)
    if by is ResetBy.UNKNOWN and _THERMAL.search(reset_reason) and last.outcome is None:
        return reset(last, Outcome.INTERRUPTED, f"the board overheated ({reset_reason})")
    if not has_note and (outlived or last.outcome):
        alive = "it had only lost its link"
        return None if by is ResetBy.UNKNOWN else reset(last, Outcome.INTERRUPTED, how, alive)
    charged = suspect(history, last)
    sequel = "" if charged is last else f"{charged.reason}, and the next control froze"
    keepers_reason = evidence.keeper.reason if has_note else ""
    return reset(charged, Outcome.FREEZE, sequel, keepers_reason, how, *signs)


def _reset_by(history: History, has_keepers_note: bool) -> ResetBy:
    recovery = history.recovery
    if recovery.power_cycled:
        return ResetBy.POWER_COMMAND
    if has_keepers_note or (recovery.wedge and recovery.wedge.by_keeper):
        return ResetBy.KEEPER
    return ResetBy.UNKNOWN


def kernel_signs(lines: Iterable[str]) -> list[str]:
    text = "\n".join(lines).lower()
    return [sign for sign, pattern in _KERNEL_SIGNS.items() if re.search(pattern, text)]
