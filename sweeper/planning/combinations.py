"""Metrics that pass apart and fail together."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Iterable

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.planning.evidence import Evidence, explains, freezes_in, hung
from sweeper.planning.noise import is_blank


@dataclass(frozen=True)
class Combination:
    """What is known about a batch that failed although its parts passed."""

    metrics: tuple[str, ...]  # The smallest set seen to fail.
    outcome: Outcome  # How that set failed.
    attempts: tuple[int, ...]  # The batch, then the attempts of the search.
    reproduced: bool  # The search saw a failure too.
    minimal: bool  # Reproduced, and seen to pass without any one of its metrics.


def combinations(plan: Plan, attempts: Iterable[Attempt]) -> list[Combination]:
    return [search.result() for search in searches(plan, Evidence(plan, attempts))]


def searches(plan: Plan, evidence: Evidence) -> list[Search]:
    """One search for each failed batch that neither a culprit nor a smaller batch explains."""
    planned = set(plan.metrics)
    by_first_metric: dict[str, list[Attempt]] = defaultdict(list)

    def is_cleared(metric: str, batch: Attempt, held: set[str]) -> bool:
        known = evidence.by_metric[metric]
        smaller = [part for part in by_first_metric[metric] if held.issuperset(part.metrics)]
        return (
            metric in planned
            and known.settled
            and not evidence.accounts_for(metric, batch)
            and not any(explains(part, batch) for part in smaller)
        )

    found = []
    for batch in sorted(evidence.failed_batches, key=lambda batch: len(batch.metrics)):
        held = set(batch.metrics)
        if all(is_cleared(metric, batch, held) for metric in batch.metrics):
            by_first_metric[batch.metrics[0]].append(batch)
            found.append(batch)
    found.sort(key=lambda batch: batch.number)
    return [Search(batch, evidence, plan.combination_budget) for batch in found]


class Search:
    """Shrinks one failed batch, assuming that any part of a set that passed would pass too.

    It first repeats the batch, because a failure by chance then costs one pass and no more. After
    that it looks for the shortest run of metrics that still fails: the last of them is needed.
    A set counts as failing only once the workload's own failures cannot explain it.
    """

    def __init__(self, batch: Attempt, evidence: Evidence, budget: int) -> None:
        self.batch = batch
        self._evidence = evidence
        self._budget = budget
        # A metric that fails alone, in some milder way, would fail every trial.
        self._candidates = tuple(
            metric
            for metric in batch.metrics
            if not evidence.against(metric) and not evidence.by_metric[metric].denial
        )

    def result(self) -> Combination:
        failure = self._smallest_failure()
        metrics = failure.metrics if failure else self._candidates or self.batch.metrics
        return Combination(
            metrics=metrics,
            outcome=(failure or self.batch).outcome or Outcome.ERROR,
            attempts=tuple(attempt.number for attempt in (self.batch, *self._trials)),
            reproduced=failure is not None,
            minimal=failure is not None and self._needed(metrics) == set(metrics),
        )

    def next_step(self) -> Step | None:
        if self._is_spent():
            return None
        failure = self._smallest_failure()
        if failure is None:
            if any(passed.issuperset(self._candidates) for passed in self._passed_sets()):
                return None
            return self._step(self._candidates, "its parts passed: does the batch fail again?")
        metrics = self._smaller_set(failure)
        why = f"{len(metrics)} of {len(failure.metrics)} metrics that fail together"
        return self._step(metrics, why) if metrics else None

    def _smaller_set(self, failure: Attempt) -> tuple[str, ...]:
        """The next set to try, which is empty when no metric can be left out."""
        needed = self._needed(failure.metrics)
        doubtful = [metric for metric in failure.metrics if metric not in needed]
        if not doubtful:
            return ()
        # How many of the doubtful ones, from the front, have passed beside all the needed ones.
        harmless = [
            next((index for index, metric in enumerate(doubtful) if metric not in passed), 0)
            for passed in self._passed_sets()
            if passed.issuperset(needed)
        ]
        kept = 0
        if harmless:
            # A shorter run is likelier to pass, and a pass is far cheaper than a hang.
            share = 3 if hung(failure) else 2
            kept = max(harmless) + max((len(doubtful) - max(harmless)) // share, 1)
        dropped = set(doubtful[kept:])
        return tuple(metric for metric in failure.metrics if metric not in dropped)

    def _needed(self, failing: tuple[str, ...]) -> set[str]:
        """The metrics without which the rest have passed."""
        missing = (set(failing) - passed for passed in self._passed_sets())
        return {metric for metrics in missing if len(metrics) == 1 for metric in metrics}

    def _passed_sets(self) -> list[set[str]]:
        passed = {trial.number: trial for trial in self._trials if _passed(trial)}
        for metric in self._candidates:
            passed.update((run.number, run) for run in self._evidence.by_metric[metric].survivals)
        return [set(), *(set(attempt.metrics) for attempt in passed.values())]

    def _smallest_failure(self) -> Attempt | None:
        candidates = set(self._candidates)
        by_metrics: dict[tuple[str, ...], list[Attempt]] = defaultdict(list)
        for trial in self._trials:
            if trial.failed and candidates.issuperset(trial.metrics):
                by_metrics[trial.metrics].append(trial)
        noise = self._evidence.noise
        failures = [each for alike in by_metrics.values() for each in noise.unexplained(alike)]
        return min(failures, key=lambda trial: len(trial.metrics), default=None)

    def _is_spent(self) -> bool:
        """Whether the search has used its budget, of which at most half may go on resets."""
        resets = freezes_in(self._trials)
        return len(self._trials) >= self._budget or 2 * resets >= self._budget

    def _step(self, metrics: tuple[str, ...], why: str) -> Step:
        return Step(Purpose.COMBINATION, metrics, self.batch.number, why)

    @property
    def _trials(self) -> list[Attempt]:
        return self._evidence.trials[self.batch.number]


def _passed(trial: Attempt) -> bool:
    return not trial.failed and not is_blank(trial)
