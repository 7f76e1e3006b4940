"""How long a sweep still needs: its planner is run forward, and each of its steps is priced."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.planning import plain_run, trace
from sweeper.planning.durations import Durations, Rates, Work
from sweeper.planning.passes import Passes
from sweeper.planning.planner import Planner

_TABLES_PER_READING = 2  # The tables and the report usually take this many times the parsing.
_BOOT_S = 60.0
_PLANNED = (Purpose.COLLECT, Purpose.COMBINATION)


class Estimate(NamedTuple):
    left_s: float  # If nothing fails, the open attempt and the tables included.
    attempts: int
    open_s: float  # The part of `left_s` that the open attempt accounts for.

    def after(self, attempt_age_s: float) -> float:
        """What is left once the open attempt has run so long."""
        return self.left_s - min(attempt_age_s, self.open_s)


def estimate(history: History) -> Estimate | None:
    """What the sweep still needs. None until a control has passed, and in a job or salvage."""
    return Forecast(history).estimate()


class Forecast:
    """The steps to come if all pass, kept in step with a history that grows.

    It gives what `estimate` would, but plans anew only when an attempt departs from the forecast.
    """

    def __init__(self, history: History, strategy: str | None = None) -> None:
        """With a `strategy`, it is for the sweep as it would go on under that one."""
        self._history, self._strategy = history, strategy
        self._revision: int | None = None
        self._seen = 0
        self._steps: dict[tuple[Purpose, tuple[str, ...]], tuple[Step, Work]] | None = None
        self._work: Counter[Work] = Counter()
        self._has_traced = False

    def estimate(self, share_of_launches: float = 1.0) -> Estimate | None:
        """With a share, it is for a sweep that profiles only so many of the launches."""
        history = self._history
        if history.is_finished:
            return Estimate(0.0, 0, 0.0)
        if not (rates := self._catch_up()):
            return None
        rates = rates.for_share_of_launches(share_of_launches)
        work = self._work.copy()
        if self._awaits_trace:
            work[Work(1, False)] += 1
        if plain_run.is_due(history):
            work[Work(1, False)] += 1
        running, open_s = history.open_attempt, 0.0
        if running and running.purpose in (*_PLANNED, Purpose.TRACE, Purpose.PLAIN):
            open_s = rates.of(self._durations.work_of(running.step))
        attempts = sum(work.values())
        reading_s = history.reading_s * (1 + attempts / self._seen)
        own_s = attempts * self._durations.gap_s + _TABLES_PER_READING * reading_s
        left_s = own_s + sum(count * rates.of(each) for each, count in work.items())
        return Estimate(left_s, attempts, min(open_s, left_s))

    def steps(self) -> list[Step]:
        """The steps to come. Empty where there is no estimate."""
        if not self._catch_up() or not self._steps:
            return []
        return [step for step, _ in self._steps.values()]

    def guesses_passes(self) -> bool:
        """Whether steps to come need passes whose price is still a guess."""
        if not self._catch_up():
            return False
        timed = self._durations.timed_passes
        return len(timed) == 1 and any(work.passes > timed[0] for work in self._work.elements())

    def freeze_s(self) -> float:
        """What a metric adds if it freezes the board: each try has a reset, and a control."""
        history, rates = self._history, self._catch_up()
        control_s = rates.least_s if rates else 0.0
        watchdog_s = history.protection.timeout_s or history.config.watchdog_timeout
        downtimes_s = [reset.downtime_s for reset in history.resets if reset.downtime_s]
        reset_s = fmean(downtimes_s or [watchdog_s + _BOOT_S])
        return (1 + history.plan.retries) * (reset_s + control_s)

    @property
    def _awaits_trace(self) -> bool:
        return trace.is_wanted(self._history) and not self._has_traced

    def _catch_up(self) -> Rates | None:
        """Take in what has ended since the last call."""
        history = self._history
        if history.job or history.is_salvaging or history.imported or not history.setup:
            return None
        if self._revision != history.revision:
            self._revision, self._seen, self._steps = history.revision, 0, None
            self._durations, self._has_traced = Durations(Passes(history.setup)), False
        for attempt in islice(history.by_number.values(), self._seen, None):
            if attempt.outcome:
                self._observe(attempt)
        rates = self._durations.rates()
        if rates and self._steps is None:
            self._plan_ahead(rates)
        return rates

    def _observe(self, attempt: Attempt) -> None:
        self._seen += 1
        self._durations.observe(attempt)
        if attempt.purpose is Purpose.TRACE:
            self._has_traced = self._has_traced or attempt.outcome is not Outcome.INTERRUPTED
        if self._steps is None:
            return
        has_passed = attempt.outcome is Outcome.OK and attempt.delivered == attempt.metrics
        if has_passed and (foreseen := self._steps.pop((attempt.purpose, attempt.metrics), None)):
            self._work[foreseen[1]] -= 1
        elif attempt.collection or attempt.purpose in _PLANNED:
            self._steps = None

    def _plan_ahead(self, rates: Rates) -> None:
        history = self._history
        plan = replace(history.plan, strategy=self._strategy or history.plan.strategy)
        planner = Planner(plan, (each for each in history.attempts if each.outcome))
        number = max(history.by_number)
        self._steps, self._work = {}, Counter()
        while step := planner.next_step():
            work, number = self._durations.work_of(step), number + 1
            self._steps[step.purpose, step.metrics] = step, work
            self._work[work] += 1
            passed = Attempt(number, step, outcome=Outcome.OK, delivered=step.metrics)
            passed.duration_s = rates.of(work)
            planner.observe(passed)
