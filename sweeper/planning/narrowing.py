"""Narrow a failure to a kernel and a launch, and look for a way around it."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from enum import Enum, auto
from typing import Callable, Iterator, Sequence, TypeVar

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.setup import Scope
from sweeper.planning.evidence import counts
from sweeper.planning.failures import Failure, is_like
from sweeper.planning.kernel_filters import KernelFilters
from sweeper.stored import restore
from sweeper.text.words import counted

T = TypeVar("T")

# Each level of a search ends at its first failure. A hang costs minutes and a pass seconds, so
# hangs get many small parts and few levels: one reset for up to 16 kernels, two for 256.
_PARTS_OF_A_HANG, _PARTS_OF_AN_ERROR = 16, 2
# A failure that comes only sometimes has to stay away several times before a part is cleared.
_RISK_OF_A_FALSE_PASS, _MOST_REPEATS = 0.1, 6


class Answer(Enum):
    FAILS = auto()
    PASSES = auto()
    UNCLEAR = auto()  # It failed in another way, or gave no value.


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
    tries: list[Attempt] = field(default_factory=list)  # Those that included the guilty part.
    next_step: Step | None = None  # None when the search is over.


class _Untried(Exception):
    def __init__(self, step: Step) -> None:
        self.step = step


class Narrowing:
    """Retraces the search from its start each time, up to the first question without an answer."""

    def __init__(self, failure: Failure, filters: KernelFilters, can_replay: bool) -> None:
        self._failure = failure
        self._filters = filters
        self._can_replay = can_replay
        self._parts = _PARTS_OF_A_HANG if failure.is_hang else _PARTS_OF_AN_ERROR
        self._repeats = _repeats_for(len(failure.hits) / len(failure.tries))
        self._trials: dict[Scope, list[Attempt]] = defaultdict(list)
        self._answers: dict[str, Answer] = {}  # By kernel, from the latest set that did not fail.
        self._first_trial: Attempt | None = None
        self._hits_of_others: list[Attempt] = []  # From narrowing other metrics that fail alike.

    def observe(self, attempt: Attempt) -> None:
        if attempt.purpose is not Purpose.NARROW or not counts(attempt):
            return
        if attempt.metrics == self._failure.metrics:
            self._trials[self._scope_of(attempt)].append(attempt)
            self._first_trial = self._first_trial or attempt
        elif is_like(attempt.outcome, self._failure.outcome):
            self._hits_of_others.append(attempt)

    def next_step(self) -> Step | None:
        return self.result().next_step

    def result(self) -> Narrowed:
        found = Narrowed(self._filters.scope, self._failure)
        self._answers = {}
        try:
            if not self._confirm_suspect(found):
                self._find_kernel(found)
                self._find_launch(found)
            if self._still_fails(found):
                self._try_application_replay(found)
                self._clear_other_kernels(found)
        except _Untried as untried:
            found.next_step = untried.step
        found.passed = self._passed_kernels(found)
        found.tries += self._trials[self._filters.scope]
        trials = (trial for each in self._trials.values() for trial in each)
        found.attempts = sorted(trials, key=lambda trial: trial.number)
        return found

    def _scope_of(self, attempt: Attempt) -> Scope:
        scope = restore(Scope, {**asdict(self._filters.scope), **attempt.step.scope})
        return self._filters.up_to_date(scope)

    def _confirm_suspect(self, found: Narrowed) -> bool:
        """Try the launch that is guilty for another metric: one reset then answers both questions.

        Once the search has begun, its first trial shows which launch that was, if any.
        """
        leads = [self._first_trial] if self._first_trial else reversed(self._hits_of_others)
        for scope in map(self._scope_of, leads):
            if suspect := self._single_launch_in(scope):
                kernel, launch = suspect
                if self._try(scope, f"launch {launch} of {kernel}") is not Answer.FAILS:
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
        for kernels in self._smaller_failures(names, self._try_kernels):
            found.kernels = tuple(kernels)
            self._keep(found, self._filters.only(kernels))

    def _find_launch(self, found: Narrowed) -> None:
        if len(found.kernels) != 1:
            return
        (kernel,) = found.kernels

        def attempt(launches: Sequence[int]) -> Answer:
            why = f"{launch_words(launches)} of {kernel}"
            return self._try(self._filters.only_launches(kernel, launches), why)

        every = self._filters.launches_of(kernel)
        if len(every) == 1:
            found.launches = every
            return
        # Most kernels do the same work each time, so the first launch is the likeliest answer.
        first_fails = attempt(every[:1]) is Answer.FAILS
        for launches in [every[:1]] if first_fails else self._smaller_failures(every, attempt):
            found.launches = launches
            self._keep(found, self._filters.only_launches(kernel, launches))

    def _still_fails(self, found: Narrowed) -> bool:
        """Whether the failure still happens. Where no part has failed, the whole runs again."""
        if found.failure is self._failure:
            answer = self._try(self._filters.scope, "does it still fail?")
            found.is_gone = answer is not Answer.FAILS
        return not found.is_gone

    def _try_application_replay(self, found: Narrowed) -> None:
        if self._can_replay:
            scope = replace(self._filters.scope, replay_mode="application")
            found.replay = self._try(scope, "does application replay avoid it?")

    def _clear_other_kernels(self, found: Narrowed) -> None:
        if not found.kernels:
            return
        while True:
            settled = {*found.kernels, *found.more_kernels, *self._answers}
            rest = [name for name in self._filters.names if name not in settled]
            failing = self._first_failure(rest, self._try_kernels)
            if not failing:
                break
            found.more_kernels += [failing, *self._smaller_failures(failing, self._try_kernels)][-1]
        if passed := self._passed_kernels(found):
            why = f"{counted(len(passed), 'other kernel')} at once"
            found.together = self._try(self._filters.only(passed), why)

    def _passed_kernels(self, found: Narrowed) -> list[str]:
        blamed = {*found.kernels, *found.more_kernels}
        return [
            name
            for name in self._filters.names
            if name not in blamed and self._answers.get(name) is Answer.PASSES
        ]

    def _smaller_failures(
        self, failing: Sequence[T], attempt: Callable[[Sequence[T]], Answer]
    ) -> Iterator[Sequence[T]]:
        """Ever smaller parts that fail, until one is left or none fails without the others."""
        while len(failing) > 1:
            failing = self._first_failure(failing, attempt)
            if failing:
                yield failing

    def _first_failure(
        self, items: Sequence[T], attempt: Callable[[Sequence[T]], Answer]
    ) -> Sequence[T]:
        size = math.ceil(len(items) / self._parts) or 1
        parts = (items[start : start + size] for start in range(0, len(items), size))
        return next((part for part in parts if attempt(part) is Answer.FAILS), ())

    def _try_kernels(self, names: Sequence[str]) -> Answer:
        what = names[0] if len(names) == 1 else f"{len(names)} kernels, from {names[0]} on"
        answer = self._try(self._filters.only(names), f"only {what}")
        if answer is not Answer.FAILS:
            self._answers.update(dict.fromkeys(names, answer))
        return answer

    def _try(self, scope: Scope, why: str) -> Answer:
        trials = self._trials[scope]
        if any(is_like(trial.outcome, self._failure.outcome) for trial in trials):
            return Answer.FAILS
        if any(trial.outcome is not Outcome.OK or not trial.delivered for trial in trials):
            return Answer.UNCLEAR
        if len(trials) >= self._repeats:
            return Answer.PASSES
        usual = asdict(self._filters.scope)
        changes = {name: value for name, value in asdict(scope).items() if value != usual[name]}
        parent = self._failure.example.number
        raise _Untried(Step(Purpose.NARROW, self._failure.metrics, parent, why, changes))

    def _keep(self, found: Narrowed, scope: Scope) -> None:
        runs = replace(self._failure, tries=tuple(self._trials[scope]))
        found.scope = scope
        found.tries += runs.tries
        found.failure = replace(runs, outcome=runs.example.outcome or runs.outcome)


def launch_words(launches: Sequence[int]) -> str:
    first, last = launches[0], launches[-1]
    return f"launch {first}" if first == last else f"launches {first} to {last}"


def _repeats_for(hit_rate: float) -> int:
    if hit_rate == 1:
        return 1
    return min(math.ceil(math.log(_RISK_OF_A_FALSE_PASS, 1 - hit_rate)), _MOST_REPEATS)
