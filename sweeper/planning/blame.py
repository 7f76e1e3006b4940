"""What a new boot id means for the attempt that ran before it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Iterable, NamedTuple, Sequence

from sweeper.agent.evidence import SUPPLY_ALARM, relevant_lines
from sweeper.boards.messages import ResetEvidence
from sweeper.journal.history import History
from sweeper.journal.records import Reset, ResetBy
from sweeper.model.attempt import Attempt, Outcome
from sweeper.planning.controls import suspect
from sweeper.text.words import counted

_THERMAL = re.compile(r"SENSOR|AOTAG|THERM")
_POWER_ON = re.compile(r"POWER_ON|SYS_RESET_N|^$")  # A board that gives no reason may have had one.
_STAMP = re.compile(r"(?:<\d+>)?\[ *(\d{1,12}\.\d+)\]")
_MOST_EXCUSES = 2
_SAGGED = "the supply sagged"
_KERNEL_SIGNS = {
    "the GPU timed out": r"timed out|ctxsw timeout|preempt.*timeout|timeout detected|sched error"
    r"|notifier set to (8|24)\b",
    "the GPU faulted": r"mmu fault|pmu halt|sw quiesce|xid|notifier set to (13|31|32)\b",
    "the kernel's out-of-memory killer ran": r"out of memory|oom[-_]kill",
    "a task hung in the kernel": r"blocked for more than",
    "the kernel panicked": r"kernel panic",
    _SAGGED: SUPPLY_ALARM.pattern,
}
_BY = {
    ResetBy.KEEPER: " by the keeper",
    ResetBy.POWER_COMMAND: " by the power command",
    ResetBy.UNKNOWN: "",
}


class _Excuse(NamedTuple):
    """A cause of a reset that lies outside the attempt."""

    name: str
    reason: str
    most: int  # How often it is believed of one metric, with no pass in between.


def blame(
    history: History,
    last: Attempt,
    evidence: ResetEvidence,
    outlived: bool,
    streamed: Sequence[str] = (),
) -> Reset | None:
    """Decide which attempt a new boot is charged to, and what that attempt then counts as.

    None for a reboot that is not the sweep's, as when the board `outlived` the attempt.
    `streamed` has the kernel's lines that arrived during `last`. They alone outlast a power loss.
    """
    wedge, reset_reason = history.recovery.wedge, evidence.reset_reason
    has_note = evidence.keeper.sweep_id == history.sweep_id
    by = _reset_by(history, has_note)
    how = f"the board was reset{_BY[by]}" + (f" ({reset_reason})" if reset_reason else "")

    def reset(attempt: Attempt, outcome: Outcome, *reasons: str) -> Reset:
        is_wedge = wedge is not None or attempt is not last
        reason = "; ".join(filter(None, reasons))
        return Reset(attempt.number, by, reset_reason, outcome, reason, after_wedge=is_wedge)

    if wedge:
        charged = history.by_number[wedge.attempt]
        signs = _signs_since(charged, evidence, streamed)
        return reset(charged, Outcome.FREEZE, wedge.reason, how, *signs)
    if last.outcome is Outcome.OK or (last.failed and not has_note):
        assert last.outcome
        return None if by is ResetBy.UNKNOWN else reset(last, last.outcome, last.reason)
    excuse = _excuse(last, evidence, streamed, by, outlived)
    excused = _times_excused(history, last, excuse.name) if excuse else 0
    if excuse and excused < excuse.most:
        return replace(reset(last, Outcome.INTERRUPTED, excuse.reason), excuse=excuse.name)
    if not has_note and (outlived or last.outcome):
        alive = "it had only lost its link"
        return None if by is ResetBy.UNKNOWN else reset(last, Outcome.INTERRUPTED, how, alive)
    charged = suspect(history, last)
    sequel = "" if charged is last else f"{charged.reason}, and the next control froze"
    keepers_reason = evidence.keeper.reason if has_note else ""
    reasons = [sequel, keepers_reason, how, *_signs_since(charged, evidence, streamed)]
    if excuse and excused:
        reasons.append(f"{counted(excused, 'earlier reset')} had been put down to {excuse.name}")
    return reset(charged, Outcome.FREEZE, *reasons)


def _excuse(
    last: Attempt, evidence: ResetEvidence, streamed: Sequence[str], by: ResetBy, outlived: bool
) -> _Excuse | None:
    reset_reason = evidence.reset_reason
    if last.outcome or by is ResetBy.KEEPER:
        return None
    if by is ResetBy.UNKNOWN and _THERMAL.search(reset_reason):
        return _Excuse("heat", f"the board overheated ({reset_reason})", _MOST_EXCUSES)
    signs = _signs_since(last, evidence, streamed)
    if outlived or _SAGGED not in signs:
        return None
    if by is ResetBy.UNKNOWN and _POWER_ON.search(reset_reason) and signs == [_SAGGED]:
        most = _MOST_EXCUSES
    elif _sagged_before(last, evidence):
        most = 0  # The board hung, and it lives through such alarms all the time.
    else:
        most = 1  # The board hung, which a sag can cause as well.
    said = f" ({reset_reason})" if reset_reason else ""
    return _Excuse("brown-out", f"a brown-out: {_SAGGED}, and the board was reset{said}", most)


def _times_excused(history: History, last: Attempt, excuse: str) -> int:
    """The most resets that this has excused for any of the attempt's metrics since it passed."""
    excused = {reset.attempt for reset in history.resets if reset.excuse == excuse}
    times: Counter[str] = Counter()
    for attempt in history.attempts:
        for metric in attempt.metrics or ("",):
            if attempt.number in excused:
                times[metric] += 1
            elif attempt.outcome is Outcome.OK:
                times[metric] = 0
    return max(times[metric] for metric in last.metrics or ("",))


def _sagged_before(attempt: Attempt, evidence: ResetEvidence) -> bool:
    """Whether the supply raised an alarm earlier in the attempt's boot."""
    earlier = [line for log in _logs(evidence) for line in split_at(attempt, log)[0]]
    return bool(attempt.conditions.get("over_current_events")) or _SAGGED in kernel_signs(earlier)


def _signs_since(attempt: Attempt, evidence: ResetEvidence, streamed: Sequence[str]) -> list[str]:
    lines = [line for log in _logs(evidence) for line in split_at(attempt, log)[1]]
    return kernel_signs([*streamed, relevant_lines("\n".join(lines))])


def _logs(evidence: ResetEvidence) -> list[str]:
    return [evidence.kernel_log, *evidence.pstore.values()]


def split_at(attempt: Attempt, log: str) -> tuple[list[str], list[str]]:
    """The lines of a boot's kernel log from before the attempt's start, and those from then on.

    A line without a stamp belongs with the one above. Lines of unknown time are in neither list.
    """
    start_s = attempt.conditions.get("uptime_s")
    before: list[str] = []
    since: list[str] = []
    stamp_s = None
    for line in log.splitlines():
        if stamp := _STAMP.match(line):
            stamp_s = float(stamp.group(1))
        if stamp_s is not None and start_s is not None:
            (before if stamp_s < start_s else since).append(line)
    return before, since


def _reset_by(history: History, has_keepers_note: bool) -> ResetBy:
    recovery = history.recovery
    if recovery.power_cycled:
        return ResetBy.POWER_COMMAND
    if has_keepers_note or (recovery.wedge and recovery.wedge.by_keeper):
        return ResetBy.KEEPER
    return ResetBy.UNKNOWN


def kernel_signs(lines: Iterable[str]) -> list[str]:
    text = "\n".join(lines)
    return [sign for sign, pattern in _KERNEL_SIGNS.items() if re.search(pattern, text, re.I)]
