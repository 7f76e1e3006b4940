"""One side of a comparison: for each experiment, kernel and metric, a value from each repeat."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Dict, Iterable, Iterator, NamedTuple, Sequence, Tuple

from sweeper.analysis.comparison.pairing import without_files
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.model.attempt import Attempt, Conditions
from sweeper.profilers.readings import Number
from sweeper.results.durations import GPU_TIME, LAUNCHES, TIME, Duration, durations, flags_of_totals
from sweeper.results.experiments import Experiment
from sweeper.results.flags import attempt_flags
from sweeper.results.sweep import Sweep

WHOLE_WORKLOAD = Kernel("", "", "")

Repeat = Tuple[str, int]  # A sweep's id. In an import each run is a repeat, and adds its number.


class Mean(NamedTuple):
    value: Number | str
    launches: int


@dataclass
class Sample:
    unit: str
    by_repeat: dict[Repeat, list[Mean]] = field(default_factory=dict)
    flags: frozenset[str] = frozenset()

    def add(self, repeat: Repeat, means: Iterable[Mean], flags: Iterable[str] = ()) -> None:
        self.by_repeat.setdefault(repeat, []).extend(means)
        if flags:
            self.flags = self.flags.union(flags)

    @property
    def values(self) -> list[Number | str]:
        """One for each repeat, even where a sweep measured the metric twice."""
        return [over_launches(means) for means in self.by_repeat.values()]


Metrics = Dict[str, Sample]


@dataclass
class Samples:
    """All that the repeats of one experiment measured."""

    experiment: Experiment
    kernels: dict[Kernel, Metrics] = field(default_factory=dict)  # They name no workload.
    conditions: list[Conditions] = field(default_factory=list)  # Of each attempt.
    sweeps: set[str] = field(default_factory=set)
    is_simulated: bool = False

    @property
    def repeats(self) -> int:
        samples = (sample for metrics in self.kernels.values() for sample in metrics.values())
        return max((len(sample.by_repeat) for sample in samples), default=0)

    def add(self, repeat: Repeat, measure: Measure) -> None:
        if isinstance(measure.mean, float) and not math.isfinite(measure.mean):
            return
        metrics = self.kernels.setdefault(measure.kernel._replace(workload=""), {})
        name = measure.metric
        if name in metrics and metrics[name].unit != measure.unit:
            name += f" ({measure.unit or 'no unit'})"  # Never a mean over two units.
        if name not in metrics:
            metrics[name] = Sample(measure.unit)
        metrics[name].add(repeat, [Mean(measure.mean, measure.launches)], measure.flags)


def read_samples(sweeps: Iterable[Sweep]) -> list[Samples]:
    """Read each experiment, even one with no values, so that a gate can see that it failed."""
    found: dict[Experiment, Samples] = {}
    for sweep in sweeps:
        if not sweep.history.imported:
            for experiment in sweep.experiments:
                is_simulated = sweep.setup.identity.simulated
                found.setdefault(experiment, Samples(experiment, is_simulated=is_simulated))
        for attempt, of_attempt in _by_attempt(sweep):
            experiment, sweep_id = sweep.experiment(attempt), sweep.history.sweep_id
            samples = found.setdefault(experiment, Samples(experiment))
            samples.sweeps.add(sweep_id)
            samples.is_simulated = sweep.setup.identity.simulated
            samples.conditions.append(attempt.conditions)
            for measure in of_attempt:
                samples.add((sweep_id, attempt.number if attempt.imported else 0), measure)
    # A build that failed before the one that worked would only confuse the pairing.
    measured = {without_files(key) for key, each in found.items() if each.kernels}
    kept = (
        each for key, each in found.items() if each.kernels or without_files(key) not in measured
    )
    return list(map(_without_sole_device, kept))


def over_launches(means: Sequence[Mean]) -> Number | str:
    """Give the mean of the means, weighted by their launches. Words are listed instead."""
    if len(means) == 1:
        return means[0].value
    numbers = [each.value for each in means if not isinstance(each.value, str)]
    if len(numbers) < len(means):
        return " | ".join(dict.fromkeys(str(each.value) for each in means))
    if len(set(numbers)) == 1:
        return numbers[0]
    total = math.fsum(number * each.launches for number, each in zip(numbers, means))
    return total / sum(each.launches for each in means)


def over_shapes(shapes: Sequence[Metrics]) -> Metrics:
    """Pool several shapes of a kernel into one."""
    if len(shapes) == 1:
        return shapes[0]
    pooled: Metrics = {}
    for metrics in shapes:
        for name, sample in metrics.items():
            for repeat, means in sample.by_repeat.items():
                pooled.setdefault(name, Sample(sample.unit)).add(repeat, means, sample.flags)
    if counts := pooled.get(LAUNCHES):
        for means in counts.by_repeat.values():
            means[:] = [Mean(sum(each.launches for each in means), 1)]
    return pooled


def _by_attempt(sweep: Sweep) -> Iterator[tuple[Attempt, Iterable[Measure]]]:
    """Each attempt that gave times, and then each that gave values."""
    flags = attempt_flags(sweep.history)
    for number, timed in durations(sweep).items():
        yield sweep.history.by_number[number], _as_measures(sweep, timed, number, flags[number])
    for attempt in sweep.history.attempts:
        if found := list(measures(sweep, [attempt])):
            yield attempt, found


def _as_measures(
    sweep: Sweep, timed: list[Duration], attempt: int, flags: tuple[str, ...]
) -> Iterator[Measure]:
    def measure(kernel: Kernel, metric: str, value: Number, unit: str, calls: int) -> Measure:
        return Measure(kernel, metric, value, unit, None, None, calls, attempt, flags)

    for each in timed:
        kernel = Kernel(each.device, each.kernel, "", each.grid, each.block)
        yield measure(kernel, TIME, float(each.mean_s), "s", each.launches or 1)
        yield measure(kernel, LAUNCHES, each.launches, "", each.launches or 1)
    total_s = math.fsum(each.total_s for each in timed)
    total = measure(WHOLE_WORKLOAD, GPU_TIME, total_s, "s", 1)
    yield total._replace(flags=flags + flags_of_totals(sweep))


def _without_sole_device(samples: Samples) -> Samples:
    """Drop the name of the only GPU, because each board and profiler names it differently."""
    if len({kernel.device for kernel in samples.kernels} - {""}) == 1:
        named, samples.kernels = samples.kernels, {}
        for kernel, metrics in named.items():
            samples.kernels.setdefault(kernel._replace(device=""), {}).update(metrics)
    return samples
