"""Each value with its repeats: how many there are, their median and their range."""

from __future__ import annotations

import math
from collections import defaultdict
from decimal import Decimal
from itertools import chain, groupby
from operator import attrgetter
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.profilers.averages import mean_of
from sweeper.profilers.readings import Number, Value
from sweeper.results.dataset import Row, rows, shared_flags
from sweeper.results.durations import GPU_TIME, TIME, durations, flags_of_totals
from sweeper.results.experiments import Experiment
from sweeper.results.sweep import Sweep

WIDE_SPREAD = 0.10


class Repeats(NamedTuple):
    """One metric of one kernel, in one experiment."""

    experiment: Experiment
    device: str
    kernel: str
    metric: str
    unit: str
    n: int
    median: Number | str  # For a metric whose values are words, each of them once.
    min: Number | None
    max: Number | None
    flags: tuple[str, ...]  # Those of any of its values.

    @property
    def spread(self) -> float | None:
        """The range as a share of the median. One value has none, and nor have words."""
        if self.n < 2 or isinstance(self.median, str) or self.min is None or self.max is None:
            return None
        if self.min == self.max:
            return 0.0
        return (self.max - self.min) / abs(self.median) if self.median else math.inf

    @property
    def is_wide(self) -> bool:
        return (self.spread or 0) > WIDE_SPREAD


class _Sample(NamedTuple):
    subject: tuple[str, str, str, str]  # Device, kernel, metric and unit.
    sweep: str
    attempt: int
    value: Number | str
    launches: int | None
    flags: str


def group_repeats(
    sweeps: Iterable[Sweep], rows_of: Callable[[Sweep], Iterable[Row]] = rows
) -> Iterator[Repeats]:
    """Give the repeats of one experiment after another. The values wait on disk meanwhile."""
    samples: dict[Experiment, Spool[_Sample]] = {}
    imports = set()
    for sweep in sweeps:
        if sweep.history.imported:
            imports.add(sweep.history.sweep_id)
        of_sweep = chain(map(_sample_of, rows_of(sweep)), _times(sweep))
        for number, of_attempt in groupby(of_sweep, attrgetter("attempt")):
            experiment = sweep.experiment(sweep.history.by_number[number])
            samples.setdefault(experiment, Spool()).extend(of_attempt)
    for experiment, of_experiment in samples.items():
        for group in map(list, grouped(of_experiment, attrgetter("subject"))):
            yield _repeats(experiment, group, imports)


def _sample_of(row: Row) -> _Sample:
    subject = (row.device, row.kernel, row.metric, row.unit)
    return _Sample(subject, row.sweep, row.attempt, row.value, row.invocations, row.flags)


def _times(sweep: Sweep) -> Iterator[_Sample]:
    """Give the kernels' times, which the dataset lacks. The kernel "" stands for all."""
    sweep_id, flags = sweep.history.sweep_id, shared_flags(sweep)
    for number, timed in durations(sweep).items():
        shared = ";".join(flags[number])
        totals_s: dict[tuple[str, str], float] = defaultdict(float)  # By device and kernel.
        for each in timed:
            subject = (each.device, each.kernel, TIME, "s")
            yield _Sample(subject, sweep_id, number, each.mean_s, each.launches, shared)
            totals_s["", ""] += each.total_s
            totals_s[each.device, each.kernel] += each.total_s
        shared = ";".join(flags[number] + flags_of_totals(sweep))
        for (device, kernel), total_s in totals_s.items():
            subject = (device, kernel, GPU_TIME, "s")
            yield _Sample(subject, sweep_id, number, float(f"{total_s:.9g}"), 1, shared)


def _repeats(experiment: Experiment, samples: list[_Sample], imports: set[str]) -> Repeats:
    """Sum up one metric's samples. A sweep is one repeat, and so is each run of an import."""
    values: list[Number | str] = []
    for sweep_id, of_sweep in groupby(samples, attrgetter("sweep")):
        means = [_mean(list(each)) for _, each in groupby(of_sweep, attrgetter("attempt"))]
        values += means if sweep_id in imports else [_median(means)]
    numbers = [value for value in values if not isinstance(value, str)]
    low, high = (min(numbers), max(numbers)) if len(numbers) == len(values) else (None, None)
    flags = dict.fromkeys(flag for each in samples for flag in each.flags.split(";") if flag)
    subject = samples[0].subject
    return Repeats(experiment, *subject, len(values), _median(values), low, high, tuple(flags))


def _mean(launches: list[_Sample]) -> Number | str:
    """Average an attempt's samples: one for each shape, or with --per-launch for each launch."""
    if len(launches) == 1:
        return launches[0].value
    values = (Value("", "", None, "", it.value, "", None, None, it.launches) for it in launches)
    return mean_of(values).value


def _median(values: Sequence[Number | str]) -> Number | str:
    numbers = [value for value in values if not isinstance(value, str)]
    if len(numbers) < len(values):
        return " | ".join(dict.fromkeys(map(str, values)))
    return median(numbers)


def median(values: Iterable[Number]) -> Number:
    """Give the median with every digit of the values, and no more."""
    numbers = sorted(values)
    below, above = numbers[(len(numbers) - 1) // 2], numbers[len(numbers) // 2]
    if below == above:
        return below
    middle = (Decimal(repr(below)) + Decimal(repr(above))) / 2  # So that 0.1 and 0.2 give 0.15.
    return int(middle) if middle == int(middle) else float(middle)
