"""How long an attempt that passes will take, going by those that have passed."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass
from statistics import median_low
from typing import Mapping, NamedTuple

from sweeper.data.hazards import is_instrumented
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.planning.passes import Passes

_GUESSED_PASS = 0.05  # As a share of the control, until an attempt of more passes has been timed.
_RECENT_GAPS = 25
_LONGEST_GAP_S = 3600.0  # Any more is a clock that jumped, or the time before a resume.
_TYPICAL = (Purpose.CONTROL, Purpose.PASSES, Purpose.COLLECT, Purpose.COMBINATION)


class Work(NamedTuple):
    """All that the duration of a step is taken to depend on."""

    passes: int
    is_instrumented: bool


@dataclass
class _Total:
    attempts: int = 0
    seconds: float = 0.0

    @property
    def mean_s(self) -> float:
        return self.seconds / self.attempts


class Rates(NamedTuple):
    """The parts of an attempt's duration, the reading of its log included."""

    fewest_passes: int
    least_s: float  # An attempt of the fewest passes that any has had; usually one.
    pass_s: float
    saving_s: float  # Once in an attempt of more passes, for the copy of the GPU's memory.
    instrumented: float = 1.0  # How many times as long an attempt takes with patched kernels.

    def of(self, work: Work) -> float:
        more = work.passes - self.fewest_passes
        seconds = self.least_s + (self.saving_s + more * self.pass_s if more > 0 else 0.0)
        return seconds * self.instrumented if work.is_instrumented else seconds

    def for_share_of_launches(self, share: float) -> Rates:
        """Passes and copies shrink with the launches that are profiled. The start-up does not."""
        profiling_s = min(self.fewest_passes * self.pass_s, self.least_s)
        return self._replace(
            least_s=self.least_s - profiling_s * (1 - share),
            pass_s=self.pass_s * share,
            saving_s=self.saving_s * share,
        )


class Durations:
    """Fits the rates to the attempts that have passed."""

    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        self._plain: dict[int, _Total] = defaultdict(_Total)  # Both by their passes.
        self._instrumented: dict[int, _Total] = defaultdict(_Total)
        self._gaps_s: deque[float] = deque(maxlen=_RECENT_GAPS)
        self._previous: Attempt | None = None

    def work_of(self, step: Step) -> Work:
        return Work(self._passes.of(step.metrics), any(map(is_instrumented, step.metrics)))

    def observe(self, attempt: Attempt) -> None:
        previous, self._previous = self._previous, attempt
        if previous and previous.outcome is Outcome.OK:
            gap_s = attempt.started_at - previous.started_at - _seconds(previous)
            if 0 <= gap_s <= _LONGEST_GAP_S:
                self._gaps_s.append(gap_s)
        is_typical = attempt.purpose in _TYPICAL and not attempt.step.scope
        has_run_through = attempt.delivered or attempt.purpose is Purpose.CONTROL
        if attempt.outcome is Outcome.OK and is_typical and has_run_through:
            work = self.work_of(attempt.step)
            total = (self._instrumented if work.is_instrumented else self._plain)[work.passes]
            total.attempts += 1
            total.seconds += _seconds(attempt)

    @property
    def gap_s(self) -> float:
        """sweeper's own time between two attempts."""
        return median_low(self._gaps_s or [0.0])

    @property
    def timed_passes(self) -> list[int]:
        """The numbers of passes on which the rates rest, the fewest first."""
        return sorted(self._plain or self._instrumented)

    def rates(self) -> Rates | None:
        """The rates that fit the attempts so far. None until a control has passed."""
        timed = self._plain or self._instrumented
        if not timed:
            return None
        rates = self._fitted(timed)
        patched = self._instrumented.items()
        expected_s = sum(rates.of(Work(passes, False)) * it.attempts for passes, it in patched)
        if not expected_s:
            return rates
        return rates._replace(instrumented=sum(it.seconds for _, it in patched) / expected_s)

    def _fitted(self, timed: Mapping[int, _Total]) -> Rates:
        """Fit a line to the attempts of more than the fewest passes.

        If all have one number of passes, nothing tells the copy of the memory from the passes.
        The passes are then charged with it, which errs on the long side.
        """
        fewest = min(timed)
        least_s = timed[fewest].mean_s
        longer = {passes - fewest: total for passes, total in timed.items() if passes > fewest}
        if not longer:
            share = 1 / fewest if self._passes.restart_the_workload else _GUESSED_PASS
            return Rates(fewest, least_s, least_s * share, 0.0)
        attempts = sum(total.attempts for total in longer.values())
        mean_more = sum(more * total.attempts for more, total in longer.items()) / attempts
        added_s = max(sum(total.seconds for total in longer.values()) / attempts - least_s, 0.0)
        pass_s = added_s / mean_more
        if len(longer) > 1:
            rise = sum((more - mean_more) * total.seconds for more, total in longer.items())
            run = sum((more - mean_more) ** 2 * total.attempts for more, total in longer.items())
            pass_s = min(max(rise / run, 0.0), pass_s)
        return Rates(fewest, least_s, pass_s, added_s - mean_more * pass_s)


def _seconds(attempt: Attempt) -> float:
    return attempt.duration_s + attempt.reading_s
