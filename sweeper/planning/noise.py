"""How often the workload fails by itself, and which failures of a metric that explains.

A *stray* is a failure that did not repeat: the same metrics, or a control, passed after it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Iterable, Sequence

from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.profilers.readings import NO_KERNELS, OF_THE_PROFILER

# The chance of convicting an innocent metric: about once in a thousand sweeps of 100 metrics.
_CHANCE_OF_INJUSTICE = 1e-5
_MOST_EXCUSES = 14  # Keeps that chance for a workload that fails up to 46% of its runs.
_WITNESSES = 2  # One stray may be that metric's own fault.
_VERBS = {Outcome.ERROR: "failed", Outcome.TIMEOUT: "hung"}
_THE_PROFILER = ("",)

Metrics = Sequence[str]


def is_blank(attempt: Attempt) -> bool:
    """Whether it ran to its end without launching a kernel, although the controls do."""
    gave_nothing = not attempt.delivered and not attempt.unknown
    return attempt.outcome is Outcome.OK and gave_nothing and attempt.problem in NO_KERNELS


def _kind(attempt: Attempt) -> Outcome | None:
    """How it went wrong, if a workload can go wrong in that way. None can excuse a freeze."""
    if is_blank(attempt):
        return Outcome.ERROR
    return attempt.outcome if attempt.outcome in _VERBS and not attempt.unknown else None


def _witness(failure: Attempt) -> Metrics:
    """Whose failure it is: the metrics', or the profiler's if that admits to a fault."""
    owns_up = failure.problem in OF_THE_PROFILER or failure.accused
    return _THE_PROFILER if owns_up else failure.metrics


class Noise:
    """Counts the strays among the attempts that have ended."""

    def __init__(self, attempts: Iterable[Attempt] = ()) -> None:
        self.strays: Counter[Outcome] = Counter()
        self._passes = 0
        # Whose failures the strays were. Those of one metric may all be its own doing.
        self._witnesses: dict[Outcome, set[Metrics]] = defaultdict(set)
        self._unrepeated: dict[Metrics, list[Attempt]] = defaultdict(list)
        self._failed_control: Attempt | None = None
        self._before_the_control: Metrics = ()
        self._working_boot: str | None = None
        self._is_in_salvage = False  # Its controls must not change a verdict either.
        for attempt in attempts:
            self.add(attempt)

    def add(self, attempt: Attempt) -> None:
        if attempt.purpose is Purpose.SALVAGE:
            self._is_in_salvage = True
        elif attempt.purpose is Purpose.CONTROL and not self._is_in_salvage:
            self._add_control(attempt)
        elif attempt.purpose in (Purpose.COLLECT, Purpose.COMBINATION) and not attempt.imported:
            self._is_in_salvage = False
            self._add_collection(attempt)

    @property
    def kinds(self) -> list[Outcome]:
        """The ways in which the workload goes wrong by itself. A quiet one has none."""
        is_noisy = any(len(each) >= _WITNESSES for each in self._witnesses.values())
        return [kind for kind in _VERBS if is_noisy and self.strays[kind]]

    def casts_doubt_on(self, failure: Attempt) -> bool:
        """Whether one stray like this error was seen. That excuses nothing, but is worth a try."""
        if self.kinds or _kind(failure) is not Outcome.ERROR or _witness(failure) is _THE_PROFILER:
            return False
        return bool(self._witnesses[Outcome.ERROR] - {_THE_PROFILER, failure.metrics})

    def explains(self, failures: Sequence[Attempt]) -> bool:
        """Whether chance alone could give this many failures of one kind in a row."""
        kind = _kind(failures[0])
        if kind is None or kind not in self.kinds or len(failures) > _MOST_EXCUSES:
            return False
        # One more stray than was seen, since a rate that is too low convicts the innocent.
        rate = (self.strays[kind] + 1) / (self._runs + 1)
        return rate ** len(failures) > _CHANCE_OF_INJUSTICE

    def unexplained(self, failures: Sequence[Attempt]) -> list[Attempt]:
        """Those of one command's failures that count against it."""
        if not failures or not self.kinds:
            return list(failures)
        alike: dict[Outcome | None, list[Attempt]] = defaultdict(list)
        for failure in failures:
            alike[_kind(failure)].append(failure)
        return [each for each in failures if not self.explains(alike[_kind(each)])]

    def in_words(self) -> str:
        """As in "the workload failed at random in 6 of 120 runs (5%)". Empty if it is quiet."""
        shares = [
            f"{_VERBS[kind]} at random in {self.strays[kind]:,} of {self._runs:,} runs "
            f"({max(self.strays[kind] / self._runs, 0.01):.0%})"
            for kind in self.kinds
        ]
        return f"the workload {', and '.join(shares)}" if shares else ""

    @property
    def _runs(self) -> int:
        return self._passes + sum(self.strays.values())

    def _add_control(self, control: Attempt) -> None:
        """Count an outage as one stray, however many controls it spans. A slow start is none."""
        is_warm = control.boot_id == self._working_boot
        if control.outcome is Outcome.OK:
            if self._failed_control and is_warm:
                self._add_stray(self._failed_control, self._before_the_control)
            self._passes += 1
            self._failed_control, self._working_boot = None, control.boot_id
        elif is_warm and _kind(control):
            self._failed_control = self._failed_control or control

    def _add_collection(self, attempt: Attempt) -> None:
        self._before_the_control = attempt.metrics
        if _kind(attempt):
            self._unrepeated[attempt.metrics].append(attempt)
        elif attempt.outcome is Outcome.OK:
            self._passes += 1
            for failure in self._unrepeated.pop(attempt.metrics, ()):
                given_s = max(failure.limit_s, failure.duration_s)
                if failure.outcome is Outcome.TIMEOUT and attempt.duration_s > given_s:
                    continue  # It was only slow.
                self._add_stray(failure, _witness(failure))

    def _add_stray(self, failure: Attempt, witness: Metrics) -> None:
        kind = _kind(failure)
        assert kind
        self.strays[kind] += 1
        # Batches that share a metric may all have failed for it.
        if all(set(witness).isdisjoint(known) for known in self._witnesses[kind]):
            self._witnesses[kind].add(witness)
