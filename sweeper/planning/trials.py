"""Run failing metrics under other scopes, and find the kernels in which they fail.

Minimising and salvage both ask their questions here, so neither repeats what the other has tried.
A search is retraced from its start each time, up to the first question without an answer.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import asdict, replace
from enum import Enum, auto
from typing import Callable, Iterator, Sequence, TypeVar

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.setup import Scope
from sweeper.planning.evidence import counts
from sweeper.planning.failures import is_like
from sweeper.planning.kernel_filters import KernelFilters
from sweeper.stored import restore
from sweeper.text.words import counted

T = TypeVar("T")

# Each level of a search ends at its first failure. A hang costs minutes and a pass seconds, so
# hangs get many small parts and few levels: one reset for up to 16 kernels, two for 256.
_PARTS_OF_A_HANG, _PARTS_OF_AN_ERROR = 16, 2


class Answer(Enum):
    FAILS = auto()
    PASSES = auto()
    UNCLEAR = auto()  # It failed in another way, or gave no value.


class Untried(Exception):
    """A search cannot go on until this step has run."""

    def __init__(self, step: Step) -> None:
        self.step = step


class Trials:
    """The attempts that ran one set of metrics under other scopes."""

    def __init__(
        self, model: Step, failure: Outcome, filters: KernelFilters, repeats: int = 1
    ) -> None:
        """Each step is like the `model`. A scope is cleared once it has passed `repeats` times."""
        self.filters = filters
        self._model, self._failure, self._repeats = model, failure, repeats
        self._parts = _PARTS_OF_AN_ERROR if failure is Outcome.ERROR else _PARTS_OF_A_HANG
        self._by_scope: dict[Scope, list[Attempt]] = defaultdict(list)

    def observe(self, attempt: Attempt) -> None:
        is_trial = attempt.purpose in (Purpose.NARROW, Purpose.SALVAGE)
        if is_trial and attempt.metrics == self._model.metrics and counts(attempt):
            self._by_scope[self.scope_of(attempt)].append(attempt)

    def scope_of(self, attempt: Attempt) -> Scope:
        scope = restore(Scope, {**asdict(self.filters.scope), **attempt.step.scope})
        return self.filters.up_to_date(scope)

    @property
    def attempts(self) -> list[Attempt]:
        trials = (trial for each in self._by_scope.values() for trial in each)
        return sorted(trials, key=lambda trial: trial.number)

    def under(self, scope: Scope) -> list[Attempt]:
        return self._by_scope.get(scope, [])

    def answer(self, scope: Scope) -> Answer | None:
        """Give what the attempts under this scope showed, or None while it needs another."""
        trials = self.under(scope)
        if any(is_like(trial.outcome, self._failure) for trial in trials):
            return Answer.FAILS
        if any(trial.outcome is not Outcome.OK or not trial.delivered for trial in trials):
            return Answer.UNCLEAR
        return Answer.PASSES if len(trials) >= self._repeats else None

    def ask(self, scope: Scope, why: str) -> Answer:
        """Give the answer, or raise `Untried` with the step that would bring it."""
        if answer := self.answer(scope):
            return answer
        raise Untried(self.step(scope, why))

    def step(self, scope: Scope, why: str) -> Step:
        usual = asdict(self.filters.scope)
        changes = {name: value for name, value in asdict(scope).items() if value != usual[name]}
        return replace(self._model, why=why, scope=changes)

    def smaller_failures(
        self, failing: Sequence[T], ask: Callable[[Sequence[T]], Answer]
    ) -> Iterator[Sequence[T]]:
        """Yield ever smaller parts that fail, until one is left or none fails by itself."""
        while len(failing) > 1:
            failing = self.first_failure(failing, ask)
            if failing:
                yield failing

    def first_failure(
        self, items: Sequence[T], ask: Callable[[Sequence[T]], Answer]
    ) -> Sequence[T]:
        size = math.ceil(len(items) / self._parts) or 1
        parts = (items[start : start + size] for start in range(0, len(items), size))
        return next((part for part in parts if ask(part) is Answer.FAILS), ())


class KernelSearch:
    """Sorts kernels into the guilty and those that pass. Make a new one for each retracing."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._answers: dict[str, Answer] = {}  # By kernel, from the latest set that did not fail.

    def ask(self, names: Sequence[str]) -> Answer:
        what = f"{counted(len(names), 'kernel')}, from {names[0]} on" if names[1:] else names[0]
        answer = self._trials.ask(self._trials.filters.only(names), f"only {what}")
        if answer is not Answer.FAILS:
            self._answers.update(dict.fromkeys(names, answer))
        return answer

    def next_guilty(self, names: Sequence[str], blamed: Sequence[str]) -> Sequence[str]:
        """Find the fewest of these kernels that fail, apart from the blamed. Empty if none."""
        settled = {*blamed, *self._answers}
        rest = [name for name in names if name not in settled]
        failing = self._trials.first_failure(rest, self.ask)
        return [failing, *self._trials.smaller_failures(failing, self.ask)][-1]

    def passed(self, blamed: Sequence[str]) -> list[str]:
        return self._with_answer(Answer.PASSES, blamed)

    def unclear(self, blamed: Sequence[str]) -> list[str]:
        return self._with_answer(Answer.UNCLEAR, blamed)

    def _with_answer(self, answer: Answer, blamed: Sequence[str]) -> list[str]:
        names = self._trials.filters.names
        return [name for name in names if name not in blamed and self._answers.get(name) is answer]
