"""Narrow a failure to a kernel and a launch, and look for a way around it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Sequence

from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.model.setup import Scope
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.planning.evidence import counts
from sweeper.planning.failures import Failure, is_like
from sweeper.planning.kernel_filters import KernelFilters
from sweeper.planning.trials import Answer, KernelSearch, Trials, Untried
from sweeper.text.words import counted

# A failure that comes only sometimes has to stay away several times before a part is cleared.
_RISK_OF_A_FALSE_PASS, _MOST_REPEATS = 0.1, 6


@dataclass
class Narrowed:
    """What is known so far. Only a set that was seen to fail is ever blamed."""

    scope: Scope  # The narrowest one that failed.
    failure: Failure  # The runs with that scope.
    kernels: tuple[str, ...] = ()  # The fewest that fail; empty while nothing smaller has.
    launches: Sequence[int] = ()  # Likewise, of the one kernel.
    replay: Answer | None = None  # What the sweep's own command does under application replay.
    more_kernels: list[str] = field(default_factory=list)  # These fail too, without the first.
    passed: list[str] = field(default_factory=list)  # The other kernels that gave values.
    together: Answer | None = None  # What those do in one attempt.
    is_gone: bool = False  # Even the sweep's own command no longer fails.
    attempts: list[Attempt] = field(default_factory=list)
    workaround: Workaround | None = None  # The best that was seen to work.
    next_step: Step | None = None  # None when the search is over.


class Narrowing:
    """Retraces the search from its start each time, up to the first question without an answer."""

    def __init__(self, failure: Failure, filters: KernelFilters, can_replay: bool) -> None:
        self._failure = failure
        self._filters = filters
        self._can_replay = can_replay
        model = Step(Purpose.NARROW, failure.metrics, failure.example.number)
        repeats = _repeats_for(len(failure.hits) / len(failure.tries))
        self._trials = Trials(model, failure.outcome, filters, repeats)
        self._search = KernelSearch(self._trials)
        self._first_trial: Attempt | None = None
        self._hits_of_others: list[Attempt] = []  # From narrowing other metrics that fail alike.

    def observe(self, attempt: Attempt) -> None:
        self._trials.observe(attempt)
        if attempt.purpose is not Purpose.NARROW or not counts(attempt):
            return
        if attempt.metrics == self._failure.metrics:
            self._first_trial = self._first_trial or attempt
        elif is_like(attempt.outcome, self._failure.outcome):
            self._hits_of_others.append(attempt)

    def next_step(self) -> Step | None:
        return self.result().next_step

    @property
    def tries(self) -> list[Attempt]:
        """The trials under the sweep's own scope, and under each scope that was seen to fail."""
        trials = self._trials
        return [
            trial
            for trial in trials.attempts
            if (scope := trials.scope_of(trial)) == self._filters.scope
            or trials.answer(scope) is Answer.FAILS
        ]

    def result(self) -> Narrowed:
        found = Narrowed(self._filters.scope, self._failure)
        self._search = KernelSearch(self._trials)
        try:
            if not self._confirm_suspect(found):
                self._find_kernel(found)
                self._find_launch(found)
            if self._still_fails(found):
                self._try_application_replay(found)
                self._clear_other_kernels(found)
        except Untried as untried:
            found.next_step = untried.step
        found.passed = self._search.passed([*found.kernels, *found.more_kernels])
        found.attempts = [each for each in self._trials.attempts if not each.is_salvaged]
        if found.replay is Answer.PASSES:
            found.workaround = APPLICATION_REPLAY
        elif found.together is Answer.PASSES:
            found.workaround = self._filters.keeping(found.passed)
        return found

    def _confirm_suspect(self, found: Narrowed) -> bool:
        """Try the launch that is guilty for another metric: one reset then answers both questions.

        Once the search has begun, its first trial shows which launch that was, if any.
        """
        leads = [self._first_trial] if self._first_trial else reversed(self._hits_of_others)
        for scope in map(self._trials.scope_of, leads):
            if suspect := self._single_launch_in(scope):
                kernel, launch = suspect
                if self._trials.ask(scope, f"launch {launch} of {kernel}") is not Answer.FAILS:
                    return False
                found.kernels, found.launches = (kernel,), [launch]
                self._keep(found, scope)
                return True
        return False

    def _single_launch_in(self, scope: Scope) -> tuple[str, int] | None:
        """The kernel and the launch that a trial's scope has, if it has just one."""
        if scope == self._filters.scope:
            return None
        launch = scope.launch_skip + 1
        for kernel in self._filters.names:
            every = self._filters.launches_of(kernel)
            if len(every) == 1 and scope == self._filters.only([kernel]):
                return kernel, every[0]
            if scope == self._filters.only_launches(kernel, [launch]):
                return kernel, launch
        return None

    def _find_kernel(self, found: Narrowed) -> None:
        names = self._filters.names
        if len(names) == 1:
            found.kernels = names
        for kernels in self._trials.smaller_failures(names, self._search.ask):
            found.kernels = tuple(kernels)
            self._keep(found, self._filters.only(kernels))

    def _find_launch(self, found: Narrowed) -> None:
        if len(found.kernels) != 1:
            return
        (kernel,) = found.kernels

        def attempt(launches: Sequence[int]) -> Answer:
            why = f"{launch_words(launches)} of {kernel}"
            return self._trials.ask(self._filters.only_launches(kernel, launches), why)

        every = self._filters.launches_of(kernel)
        if len(every) == 1:
            found.launches = every
            return
        # Most kernels do the same work each time, so the first launch is the likeliest answer.
        first_fails = attempt(every[:1]) is Answer.FAILS
        for launches in (
            [every[:1]] if first_fails else self._trials.smaller_failures(every, attempt)
        ):
            found.launches = launches
            self._keep(found, self._filters.only_launches(kernel, launches))

    def _still_fails(self, found: Narrowed) -> bool:
        """Whether the failure still happens. Where no part has failed, the whole runs again."""
        if found.failure is self._failure:
            answer = self._trials.ask(self._filters.scope, "does it still fail?")
            found.is_gone = answer is not Answer.FAILS
        return not found.is_gone

    def _try_application_replay(self, found: Narrowed) -> None:
        if self._can_replay:
            scope = self._filters.scope_of(APPLICATION_REPLAY)
            found.replay = self._trials.ask(scope, "does application replay avoid it?")

    def _clear_other_kernels(self, found: Narrowed) -> None:
        if not found.kernels:
            return
        blamed = list(found.kernels)
        while failing := self._search.next_guilty(self._filters.names, blamed):
            found.more_kernels += failing
            blamed += failing
        if passed := self._search.passed(blamed):
            why = f"{counted(len(passed), 'other kernel')} at once"
            found.together = self._trials.ask(self._filters.only(passed), why)

    def _keep(self, found: Narrowed, scope: Scope) -> None:
        runs = replace(self._failure, tries=tuple(self._trials.under(scope)))
        found.scope = scope
        found.failure = replace(runs, outcome=runs.example.outcome or runs.outcome)


def launch_words(launches: Sequence[int]) -> str:
    first, last = launches[0], launches[-1]
    return f"launch {first}" if first == last else f"launches {first} to {last}"


def _repeats_for(hit_rate: float) -> int:
    if hit_rate == 1:
        return 1
    return min(math.ceil(math.log(_RISK_OF_A_FALSE_PASS, 1 - hit_rate)), _MOST_REPEATS)
