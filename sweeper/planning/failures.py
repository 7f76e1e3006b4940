"""The failure that a bug report is about: of one metric, or of a combination."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from sweeper.errors import InputError
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.verdict import Finding, Verdict
from sweeper.planning.combinations import combinations
from sweeper.planning.evidence import counts, hung


def is_like(outcome: Outcome | None, failure: Outcome) -> bool:
    """One hang is like another: a GPU that takes one board down may spare the next."""
    hangs = (Outcome.TIMEOUT, Outcome.FREEZE)
    return outcome is failure or (outcome in hangs and failure in hangs)


@dataclass(frozen=True)
class Failure:
    metrics: tuple[str, ...]
    outcome: Outcome  # The worst one.
    tries: tuple[Attempt, ...]  # Every run of one command, whatever became of it.

    @property
    def hits(self) -> list[Attempt]:
        return [each for each in self.tries if is_like(each.outcome, self.outcome)]

    @property
    def example(self) -> Attempt:
        return max(self.hits, key=lambda each: (each.outcome is self.outcome, each.number))

    @property
    def is_hang(self) -> bool:
        return hung(self.example)


def failure_of(history: History, known: Mapping[str, Finding], names: Sequence[str]) -> Failure:
    """How these metrics failed alone, or else the smallest failing set that holds them."""
    spellings = {metric.lower(): metric for metric in known}
    for name in names:
        if name.lower() not in spellings:
            raise InputError(f"This sweep has no metric '{name}'.", _failed_ones(history, known))
    asked = [spellings[name.lower()] for name in names]
    finding = known[asked[0]]
    if len(asked) == 1 and finding.worst and finding.verdict is not Verdict.OK:
        return Failure((finding.metric,), finding.worst, _tries(history, asked))
    suspects = combinations(history.plan, history.attempts)
    for suspect in sorted(suspects, key=lambda each: (not each.reproduced, len(each.metrics))):
        tries = _tries(history, suspect.metrics)
        if set(asked) <= set(suspect.metrics) and any(t.outcome is suspect.outcome for t in tries):
            return Failure(suspect.metrics, suspect.outcome, tries)
    if len(asked) > 1:
        cause = f"{' + '.join(asked)} is no failing combination of this sweep."
        raise InputError(cause, _failed_ones(history, known))
    is_pending = finding.verdict is Verdict.PENDING
    raise InputError(
        f"{finding.metric} has no failure to reproduce: its verdict is {finding.verdict.value}.",
        "Let `sweeper resume` run it alone first." if is_pending else _failed_ones(history, known),
    )


def _tries(history: History, metrics: Sequence[str]) -> tuple[Attempt, ...]:
    return tuple(
        each
        for each in history.attempts
        if each.purpose in (Purpose.COLLECT, Purpose.COMBINATION)
        and counts(each)
        and set(each.metrics) == set(metrics)
    )


def _failed_ones(history: History, known: Mapping[str, Finding]) -> str:
    found = known.values()
    names = [each.metric for each in found if each.worst and each.verdict is not Verdict.OK]
    names += [
        ",".join(each.metrics)
        for each in combinations(history.plan, history.attempts)
        if each.reproduced
    ]
    return f"These failed: {' '.join(names)}" if names else "Nothing failed in this sweep."
