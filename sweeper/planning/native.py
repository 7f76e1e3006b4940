"""One run of the metrics that survived a sweep, into a report in the vendor's own format."""

from __future__ import annotations

from typing import Mapping, Sequence

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.model.verdict import Finding, Verdict
from sweeper.planning.combinations import combinations
from sweeper.planning.evidence import counts, how_it_failed


def survivors(history: History, found: Mapping[str, Finding]) -> tuple[list[str], dict[str, str]]:
    """The metrics that are safe to run together, and why each of the others is not."""
    left_out = {
        metric: ": ".join(filter(None, (finding.verdict.value, finding.reason)))
        for metric, finding in found.items()
        if finding.verdict is not Verdict.OK
    }
    for suspect in combinations(history.plan, history.attempts):
        is_broken_up = suspect.minimal and not left_out.keys().isdisjoint(suspect.metrics)
        # One that was run again and passed failed by chance.
        is_cleared = not suspect.reproduced and len(suspect.attempts) > 1
        if not is_cleared and not is_broken_up:
            # Of a set that is not minimal, nobody knows which one has to go.
            for metric in suspect.metrics[-1:] if suspect.minimal else suspect.metrics:
                reason = f"the combination {' + '.join(suspect.metrics)}"
                left_out.setdefault(metric, f"{reason} {how_it_failed(suspect.outcome)}")
    return [metric for metric in found if metric not in left_out], left_out


class NativeRun:
    """A single attempt with all the metrics. A retry would fail again, and may cost a reset."""

    def __init__(self, metrics: Sequence[str], after: int) -> None:
        self._metrics = tuple(metrics)
        self._after = after  # Attempts up to this number belong to earlier work.
        self.attempt: Attempt | None = None

    def observe(self, attempt: Attempt) -> None:
        if attempt.purpose is Purpose.NATIVE and attempt.number > self._after and counts(attempt):
            self.attempt = attempt

    def next_step(self) -> Step | None:
        return None if self.attempt else Step(Purpose.NATIVE, self._metrics, why="the survivors")
