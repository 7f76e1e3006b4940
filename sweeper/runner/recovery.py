"""Close the books on whatever was going on when the last connection ended."""

from __future__ import annotations

import hashlib
import time
from dataclasses import asdict, replace
from typing import Any, Iterable, Mapping

from sweeper import durable
from sweeper.journal.history import Reset
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.planning import controls
from sweeper.planning.blame import blame
from sweeper.results.logs import KERNEL_LOG, PSTORE, RESET_REASON, logs_in
from sweeper.runner.context import Context

_LONGEST_RECOVERY_S = 3600
_CONSOLE = "/sys/fs/pstore/console"  # Each boot writes this one anew.


def settle(context: Context, outlived_attempt: int) -> None:
    history, board = context.history, context.board
    last = history.last_attempt
    if last and history.unsettled_boot not in ("", board.boot_id):
        evidence = board.ask("last_reset", boot_id=history.unsettled_boot)
        pstore = evidence["pstore"].items()
        evidence["pstore"] = {n: text for n, text in pstore if _digest(text) not in history.pstore}
        if reset := blame(history, last, evidence, outlived_attempt == last.number):
            _record(context, reset, last, evidence)
    if interrupted := history.open_attempt:
        interrupt(context, interrupted, "the sweep was killed, or lost its link; the board lived")


def interrupt(context: Context, attempt: Attempt, reason: str) -> None:
    context.journal.append("end", number=attempt.number, outcome=Outcome.INTERRUPTED, reason=reason)
    context.observer.ended(context.history.by_number[attempt.number])


def void_lost_logs(context: Context) -> None:
    """Run again what the journal calls collected, if its log has been deleted."""
    lost = [
        attempt.number
        for attempt in context.history.attempts
        if attempt.purpose is Purpose.COLLECT
        if attempt.delivered and not logs_in(context.folder(attempt.number))
    ]
    if lost:
        context.journal.append("void", attempts=lost, reason="its log is missing")


def pstore_digests(context: Context) -> list[str]:
    """Records linger for many boots. These tell the old ones from those of the next reset."""
    records = context.board.ask("pstore").items()
    return [_digest(text) for path, text in records if _CONSOLE not in path]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _record(context: Context, reset: Reset, last: Attempt, evidence: Mapping[str, Any]) -> None:
    history = context.history
    is_hopeless = history.unchecked_reset or not history.first_passed(Purpose.CONTROL)
    earlier = history.unchecked_reset
    _save(context, reset.attempt, evidence)
    # A board's clock may jump at a reset, so a gap that makes no sense counts as unknown.
    gap_s = time.time() - last.started_at - last.duration_s
    downtime_s = round(gap_s, 3) if 0 < gap_s < last.limit_s + _LONGEST_RECOVERY_S else 0.0
    fields = asdict(replace(reset, downtime_s=downtime_s))
    del fields["time"]
    context.journal.append("reset", **fields)
    charged = history.by_number[reset.attempt]
    context.observer.ended(charged)
    if charged.purpose.is_control and charged.outcome is Outcome.FREEZE and is_hopeless:
        acquit(context, earlier)
        raise controls.explain(history, charged, None, str(context.folder(charged.number)))


def acquit(context: Context, reset: Reset | None) -> None:
    """A control has failed, so the failures before it prove nothing, nor does a wedge's reset."""
    pardon(context, context.history.doubts)
    if reset and reset.after_wedge:
        _void(context, [reset.attempt])


def pardon(context: Context, attempts: Iterable[Attempt]) -> None:
    """Only once: if the control fails after the same metrics again, they are the cause."""
    _void(context, [a.number for a in attempts if a.metrics not in context.history.pardoned])


def _void(context: Context, numbers: list[int]) -> None:
    if numbers:
        context.journal.append("void", attempts=numbers, reason="the control after it failed too")


def _save(context: Context, number: int, evidence: Mapping[str, Any]) -> None:
    folder = context.folder(number)
    durable.make_directory(folder)
    pstore = "\n".join(f"==> {name} <==\n{text}" for name, text in evidence["pstore"].items())
    texts = {RESET_REASON: evidence["reset_reason"], PSTORE: pstore}
    if not (folder / KERNEL_LOG).exists():
        texts[KERNEL_LOG] = evidence["kernel_log"]
    for name, text in texts.items():
        if text:
            durable.write(folder / name, text + "\n")
