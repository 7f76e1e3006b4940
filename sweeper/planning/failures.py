"""The failures that a bug report is about. Each is of one metric, or of a combination."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Mapping, Sequence

from sweeper.errors import InputError
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.verdict import Finding, Verdict, severity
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
    tries: tuple[Attempt, ...]  # Every run that could have failed so, whatever became of it.

    @property
    def hits(self) -> list[Attempt]:
        return [each for each in self.tries if is_like(each.outcome, self.outcome)]

    @property
    def example(self) -> Attempt:
        """The last of the tries with the worst outcome."""
        return max(reversed(self.hits), key=lambda each: each.outcome is self.outcome)

    @property
    def is_hang(self) -> bool:
        return hung(self.example)


def is_named(metrics: Sequence[str], pattern: str) -> bool:
    """Whether a name or a glob stands for one of these metrics, with or without its suffix."""
    names = [name for metric in metrics for name in (metric, metric.partition(".")[0])]
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)


def failures_of(
    history: History, known: Mapping[str, Finding], patterns: Sequence[str]
) -> list[Failure]:
    """The failures that these names and globs stand for, or every failure if none is given.

    Several names that are all in one failing combination stand for that combination alone.
    """
    every = _every_failure(history, known)
    if not patterns:
        if not every:
            raise InputError("There is no failure to reproduce.", _failed_ones(history, known))
        return every
    if len(patterns) > 1 and (combination := _combination_with(history, patterns)):
        return [combination]
    swept = {metric.lower() for metric in known}
    chosen: dict[frozenset[str], Failure] = {}
    for pattern in patterns:
        matches = [failure for failure in every if is_named(failure.metrics, pattern)]
        if pattern.lower() in swept:
            matches = [failure_of(history, known, [pattern])]
        elif not matches:
            cause = f"This sweep has no metric '{pattern}'."
            if is_named(list(known), pattern):
                cause = f"No metric that matches '{pattern}' has failed."
            raise InputError(cause, _failed_ones(history, known))
        chosen.update({frozenset(failure.metrics): failure for failure in matches})
    return _worst_first(list(chosen.values()))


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
    if combination := _combination_with(history, asked):
        return combination
    if len(asked) > 1:
        cause = f"{' + '.join(asked)} is no failing combination of this sweep."
        raise InputError(cause, _failed_ones(history, known))
    is_pending = finding.verdict is Verdict.PENDING
    raise InputError(
        f"{finding.metric} has no failure to reproduce: its verdict is {finding.verdict.value}.",
        "Let `sweeper resume` run it alone first." if is_pending else _failed_ones(history, known),
    )


def _every_failure(history: History, known: Mapping[str, Finding]) -> list[Failure]:
    outcomes = {
        each.metrics: each.outcome
        for each in combinations(history.plan, history.attempts)
        if each.reproduced and len(each.metrics) > 1
    }
    for finding in known.values():
        if finding.worst and finding.verdict.is_failure:
            outcomes[(finding.metric,)] = finding.worst
    failures = [Failure(names, how, _tries(history, names)) for names, how in outcomes.items()]
    return _worst_first([failure for failure in failures if failure.hits])


def _worst_first(failures: list[Failure]) -> list[Failure]:
    return sorted(failures, key=lambda each: severity(Verdict(each.outcome)), reverse=True)


def _combination_with(history: History, names: Sequence[str]) -> Failure | None:
    asked = {name.lower() for name in names}
    suspects = combinations(history.plan, history.attempts)
    for suspect in sorted(suspects, key=lambda each: (not each.reproduced, len(each.metrics))):
        tries = _tries(history, suspect.metrics)
        holds_all = asked <= {metric.lower() for metric in suspect.metrics}
        if holds_all and any(each.outcome is suspect.outcome for each in tries):
            return Failure(suspect.metrics, suspect.outcome, tries)
    return None


def _tries(history: History, metrics: Sequence[str]) -> tuple[Attempt, ...]:
    return tuple(
        each
        for each in history.attempts
        if each.purpose in (Purpose.COLLECT, Purpose.COMBINATION)
        and counts(each)
        and set(each.metrics) == set(metrics)
    )


def _failed_ones(history: History, known: Mapping[str, Finding]) -> str:
    names = [",".join(failure.metrics) for failure in _every_failure(history, known)]
    if names:
        return f"These failed: {' '.join(names)}"
    if any(finding.verdict is Verdict.PENDING for finding in known.values()):
        return "No metric has failed so far. `sweeper resume` runs those that are pending."
    if skipped := history.plan.skipped:
        metric = next(iter(skipped))
        return f"Name the sweep that froze. This one skipped {metric}: {skipped[metric]}."
    return "Nothing failed in this sweep."
