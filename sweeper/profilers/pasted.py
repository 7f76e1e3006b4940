"""Turn the options of a profiler's command, pasted by the user, into a sweep's settings."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import Any, Callable, ClassVar, Iterable, Sequence

from sweeper.errors import InputError
from sweeper.model.setup import REPLAY_MODES
from sweeper.profilers.command_lines import GivenOption, OptionTable, split_options
from sweeper.profilers.kernel_names.filters import kernel_filter
from sweeper.text import values

NO_METRICS = "none"  # The preset of a sweep that takes only the timing and the trace.

# Why an option is dropped.
WRITES_A_REPORT = "after the sweep, `sweeper export --format native` writes the profiler's own file"
WRITES_A_LOG = "each attempt's log is kept in the sweep directory"
LIMITS_THE_TIME = "sweeper's own --timeout limits each attempt, and --duration ends the workload"

_PARSERS: dict[str, Callable[[values.Raw], Any]] = {
    "replay_mode": values.choice(*REPLAY_MODES),
    "profile_from_start": values.boolean,
    "child_processes": values.boolean,
    "launch_skip": values.count,
    "launch_count": values.count,
}
_LAUNCHES_TRIED = 10_000  # Against a pattern, to see whether it stands for a range.


class PastedCommand(ABC):
    """A profiler's arguments, as settings, a workload and notes on what was dropped."""

    programs: ClassVar[tuple[str, ...]]  # The names of its binary.
    subcommand: ClassVar[tuple[str, ...]] = ()  # What must follow that name.
    title: ClassVar[str]  # The two together, for messages.
    table: ClassVar[OptionTable]
    keys: ClassVar[dict[str, str]] = {}  # Options that are a config key by another name.
    implied: ClassVar[dict[str, object]] = {}  # What it does unless an option says otherwise.
    reasons: ClassVar[dict[str, str]] = {}  # Why these are dropped.
    passed_on: ClassVar[str]  # Matches those that go to the profiler as they are.

    def __init__(self, words: Sequence[str]) -> None:
        self.options, self.workload = split_options(self.title, self.table, words)
        self.settings: dict[str, Any] = {}
        self.notes: list[str] = []
        for option in self.options:
            try:
                self._take(option)
            except ValueError as error:
                raise InputError(f"Bad value in {self.title}'s `{option}`.", str(error)) from error

    def drop(self, what: object, reason: str) -> None:
        self.notes.append(f"Dropped `{what}`: {reason}.")

    def with_safeguards(self, own_args: Sequence[str]) -> tuple[str, ...]:
        """The user's own arguments, which replace the command's, and any that must not be lost."""
        return tuple(own_args)

    @abstractmethod
    def _translate(self, option: GivenOption, value: str) -> bool:
        """Take an option that needs more than a new name. False if it is not one of those."""

    def _take(self, option: GivenOption) -> None:
        if key := self.keys.get(option.name):
            value = True if option.value is None else _PARSERS[key](option.value)
            self.settings[key] = value
        elif re.fullmatch(self.passed_on, option.name):
            self._add("profiler_args", option.words)
        elif not self._translate(option, option.value or ""):
            self.drop(option, self.reasons.get(option.name, "a sweep has no use for it"))

    def _values_of(self, name: str) -> list[str]:
        return [option.value or "" for option in self.options if option.name == name]

    def _add(self, key: str, items: Iterable[Any]) -> None:
        self.settings[key] = (*self.settings.get(key, ()), *items)

    def _add_metrics(self, names: Iterable[str]) -> None:
        self.settings["metrics"] = tuple(dict.fromkeys((*self.settings.get("metrics", ()), *names)))

    def _add_kernels(self, pattern: str) -> None:
        if pattern:
            earlier = self.settings.get("kernels")
            self.settings["kernels"] = kernel_filter(f"{earlier}|{pattern}" if earlier else pattern)

    def _take_launches(self, pattern: str) -> None:
        """Turn a launch's number, or a pattern for a range of them, into a skip and a count."""
        if pattern.isdigit():
            numbers = [max(values.count(pattern), 1)]
        else:
            matches = re.compile(values.pattern(pattern or ".*")).fullmatch
            numbers = [each for each in range(1, _LAUNCHES_TRIED) if matches(str(each))]
        if not numbers or numbers[-1] - numbers[0] >= len(numbers):
            self.drop(pattern, "a sweep takes one range of launches, so it profiles them all")
            return
        if numbers[0] > 1:
            self.settings["launch_skip"] = numbers[0] - 1
        if len(numbers) == 1 or numbers[-1] < _LAUNCHES_TRIED - 1:
            self.settings["launch_count"] = len(numbers)
