"""Run someone else's failures a few times each, and stop as soon as the answer is clear."""

from __future__ import annotations

from typing import Sequence

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.planning.evidence import counts, was_refused
from sweeper.planning.failures import is_like

ENOUGH_HITS = 3  # More would only cost resets.


def resets_to_expect(outcomes: Sequence[Outcome], tries: int) -> int:
    """How many resets it costs if each of these hangs freezes the board every time."""
    hangs = sum(is_like(outcome, Outcome.FREEZE) for outcome in outcomes)
    return hangs * min(tries, ENOUGH_HITS)


class ReplayTries:
    """The tries of one failure. They collect, so `matrix` reads their verdicts like any sweep's."""

    def __init__(self, plan: Plan, metrics: Sequence[str], outcome: Outcome, tries: int) -> None:
        offered = {metric.lower(): metric for metric in plan.metrics}
        self._metrics = tuple(offered.get(metric.lower(), metric) for metric in metrics)
        self._outcome = outcome
        self._most_tries = tries
        self.is_hang = is_like(outcome, Outcome.FREEZE)
        self.missing = [metric for metric in metrics if metric.lower() not in offered]
        self.tries: list[Attempt] = []

    @property
    def hits(self) -> list[Attempt]:
        return [each for each in self.tries if is_like(each.outcome, self._outcome)]

    def observe(self, attempt: Attempt) -> None:
        if attempt.purpose is not Purpose.COLLECT or not counts(attempt):
            return
        if attempt.metrics != self._metrics:
            return
        if was_refused(attempt):
            self.missing += attempt.unknown
        else:
            self.tries.append(attempt)

    def next_step(self) -> Step | None:
        # Hangs of any kind count, so that replaying an error cannot reset a board five times.
        hangs = sum(is_like(each.outcome, Outcome.FREEZE) for each in self.tries)
        is_clear = max(len(self.hits), hangs) >= ENOUGH_HITS
        if self.missing or is_clear or len(self.tries) >= self._most_tries:
            return None
        why = f"try {len(self.tries) + 1} of at most {self._most_tries}"
        return Step(Purpose.COLLECT, self._metrics, why=why)


class ReplayRounds:
    """Tries every failure once before any is tried again, so a limit leaves none unanswered."""

    def __init__(self, failures: Sequence[ReplayTries]) -> None:
        self.failures = failures

    def observe(self, attempt: Attempt) -> None:
        for failure in self.failures:
            failure.observe(attempt)

    def next_step(self) -> Step | None:
        unanswered = [each for each in self.failures if each.next_step()]
        if not unanswered:
            return None
        return min(unanswered, key=lambda each: (len(each.tries), each.is_hang)).next_step()
