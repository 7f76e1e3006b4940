"""Close the books on whatever was going on when the last connection ended."""

from __future__ import annotations

import hashlib
import time
from dataclasses import replace
from typing import Any, Iterable, Mapping

from sweeper import durable
from sweeper.journal.records import End, Reset, Void
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.planning import controls
from sweeper.planning.blame import blame
from sweeper.results.sweep import Sweep
from sweeper.runner.context import Context

_LONGEST_RECOVERY_S = 3600
_CONSOLE = "/sys/fs/pstore/console"  # Each boot writes this one anew.


def settle(context: Context, outlived_attempt: int) -> None:
    history, board = context.history, context.board
    last = history.last_attempt
    if last and history.recovery.boot_at_risk not in ("", board.boot_id):
        evidence = board.ask("last_reset", boot_id=history.recovery.boot_at_risk)
        seen = history.ready.pstore if history.ready else ()
        pstore = evidence["pstore"].items()
        evidence["pstore"] = {n: text for n, text in pstore if _digest(text) not in seen}
        if reset := blame(history, last, evidence, outlived_attempt == last.number):
            _record(context, reset, last, evidence)
    if interrupted := history.open_attempt:
        interrupt(context, interrupted, "the sweep was killed, or lost its link; the board lived")


def interrupt(context: Context, attempt: Attempt, reason: str) -> None:
    context.journal.append(End(attempt.number, Outcome.INTERRUPTED, reason))
    context.observer.ended(context.history.by_number[attempt.number])


def void_lost_logs(context: Context) -> None:
    """Run again what the journal calls collected, if its log has been deleted."""
    lost = Sweep(context.journal.directory.path, context.history).lost_attempts
    if lost:
        context.journal.append(Void(tuple(lost), "its log is missing"))


def pstore_digests(context: Context) -> tuple[str, ...]:
    """Records linger for many boots. These tell the old ones from those of the next reset."""
    records = context.board.ask("pstore").items()
    return tuple(_digest(text) for path, text in records if _CONSOLE not in path)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _record(context: Context, reset: Reset, last: Attempt, evidence: Mapping[str, Any]) -> None:
    history = context.history
    is_hopeless = history.recovery.unchecked_reset or not history.first_passed(Purpose.CONTROL)
    earlier = history.recovery.unchecked_reset
    _save(context, reset.attempt, evidence)
    # A board's clock may jump at a reset, so a gap that makes no sense counts as unknown.
    gap_s = time.time() - last.started_at - last.duration_s
    downtime_s = round(gap_s, 3) if 0 < gap_s < last.limit_s + _LONGEST_RECOVERY_S else 0.0
    context.journal.append(replace(reset, downtime_s=downtime_s))
    charged = history.by_number[reset.attempt]
    context.observer.ended(charged)
    if charged.purpose.is_control and charged.outcome is Outcome.FREEZE and is_hopeless:
        acquit(context, earlier)
        raise controls.explain(history, charged, None, str(context.folder(charged.number).path))


def acquit(context: Context, reset: Reset | None) -> None:
    """A control has failed, so the failures before it prove nothing, nor does a wedge's reset."""
    pardon(context, context.history.doubts)
    if reset and reset.after_wedge:
        _void(context, [reset.attempt])


def pardon(context: Context, attempts: Iterable[Attempt]) -> None:
    """Only once: if the control fails after the same metrics again, they are the cause."""
    _void(context, [a.number for a in attempts if a.metrics not in context.history.voided])


def _void(context: Context, numbers: list[int]) -> None:
    if numbers:
        context.journal.append(Void(tuple(numbers), "the control after it failed too"))


def _save(context: Context, number: int, evidence: Mapping[str, Any]) -> None:
    folder = context.folder(number)
    durable.make_directory(folder.path)
    pstore = "\n".join(f"==> {name} <==\n{text}" for name, text in evidence["pstore"].items())
    texts = {folder.reset_reason: evidence["reset_reason"], folder.pstore: pstore}
    if not folder.kernel_log.exists():
        texts[folder.kernel_log] = evidence["kernel_log"]
    for path, text in texts.items():
        if text:
            durable.write(path, text + "\n")
