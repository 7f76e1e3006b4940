"""What was measured of each kernel and shape, ready to be asked for a figure."""

from __future__ import annotations

import heapq
import re
from functools import cached_property
from itertools import chain
from typing import Iterable, Iterator, NamedTuple

from sweeper.analysis.bottlenecks import quantities
from sweeper.analysis.bottlenecks.hardware import Jetson, jetson_of
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.analysis.memory import MAX_KERNELS, Figure
from sweeper.analysis.recipes import KERNEL_TIME, Quantity, Recipe, Standing
from sweeper.analysis.times import read_times
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.model.identity import Identity
from sweeper.profilers.readings import Number, Timing
from sweeper.profilers.registry import PROFILERS
from sweeper.results.flags import MEANINGS, OF_OTHER_RUNS
from sweeper.results.rules import RuleRow, rule_rows
from sweeper.results.sweep import Sweep

_BASE_NAMES = frozenset(name.partition(".")[0] for name in quantities.OPERANDS)
_DURATION = "gpu__time_duration.sum"
_UNUSABLE = frozenset(("known_false_zero", "over_100_percent"))
_DOUBTFUL = ("mixed_shapes", "other_clocks", "workload_changed", "run_failed", *OF_OTHER_RUNS)


class ProfiledBoard(NamedTuple):
    identity: Identity
    max_hz: float | None = None  # The limit that the power mode set on the GPU's clock.


class Profile:
    """One kernel and shape. A value that is known to be false counts as missing."""

    def __init__(
        self,
        kernel: Kernel,
        measured: Iterable[Measure],
        timing: Timing | None,
        board: ProfiledBoard,
        rules: Iterable[RuleRow] = (),
    ) -> None:
        self.kernel, self.timing, self.board, self.rules = kernel, timing, board, tuple(rules)
        usable = (each for each in measured if not _UNUSABLE.intersection(each.flags))
        self._measures = {each.metric: each for each in usable}
        self._numbers: dict[str, Number] = {
            name: each.mean
            for name, each in self._measures.items()
            if not isinstance(each.mean, str)
        }
        # ncu's counters go with its own duration: it locks the clocks, and empties the caches.
        if mean_s := self._numbers.get(_DURATION) or (timing and timing.mean_s):
            self._numbers[KERNEL_TIME] = mean_s

    @property
    def time_s(self) -> float | None:
        return self.timing.total_s if self.timing else None

    @property
    def has_metrics(self) -> bool:
        """Whether more is known of it than its time."""
        return bool(self._measures.keys() - {_DURATION})

    @cached_property
    def jetson(self) -> Jetson | None:
        identity, max_hz = self.board
        sms, clock_hz = self.value(quantities.SMS), self.value(quantities.CLOCK)
        return jetson_of(identity, self.kernel.device, sms, max_hz, clock_hz)

    @cached_property
    def dram_bytes(self) -> Figure | None:
        """The bytes to and from DRAM. A 0 is passed over, as a Jetson's counters may be dead."""
        ways = quantities.JETSON_DRAM_BYTES if self.jetson else quantities.OWN_DRAM_BYTES
        return next((each for each in self._ways_to(ways) if each.value), None)

    def figure(self, quantity: Quantity) -> Figure | None:
        return next(self._ways_to(quantity), None)

    def figures(self, *wanted: Quantity) -> list[Figure]:
        return [figure for figure in map(self.figure, wanted) if figure]

    def value(self, quantity: Quantity) -> Number | None:
        figure = self.figure(quantity)
        return figure.value if figure else None

    def _ways_to(self, quantity: Quantity) -> Iterator[Figure]:
        for recipe in quantity.recipes:
            if all(name in self._numbers for name in recipe.metrics):
                value = recipe.formula.evaluate(self._numbers)
                if value is not None and value >= 0:
                    yield self._figure(quantity, recipe, value)

    def _figure(self, quantity: Quantity, recipe: Recipe, value: Number) -> Figure:
        flags = {flag for name in recipe.metrics for flag in self._measures[name].flags}
        doubts = tuple(MEANINGS[flag] for flag in _DOUBTFUL if flag in flags)
        standing = Standing.ESTIMATED if doubts else recipe.standing
        notes = (recipe.note,) if recipe.note else ()
        return Figure(quantity, value, standing, str(recipe), notes, doubts)


class Profiles(NamedTuple):
    longest: list[Profile]  # At most `MAX_KERNELS`, the one with most GPU time first.
    kernel_count: int
    gpu_s: float  # That of all kernels. Copies do not count.


def profiles_of(
    sweep: Sweep, times: KernelTimes | None = None, wanted: re.Pattern[str] | None = None
) -> Profiles:
    """Every kernel that has a time or a metric of use. Other attempts' logs are not read."""
    attempts = [
        attempt
        for attempt in sweep.history.attempts
        if attempt.imported  # It may have no time, and its kernels no other mention.
        or any(name.partition(".")[0] in _BASE_NAMES for name in attempt.metrics)
    ]
    builder = ProfileBuilder(sweep)
    for measure in measures(sweep, attempts):
        builder.add(measure)
    return builder.profiles(times or KernelTimes(sweep, read_times(sweep)), wanted)


class ProfileBuilder:
    """Takes measures one by one, and keeps those of use on disk until all have been seen."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._profilers = {
            attempt.number: PROFILERS[sweep.origin(attempt).profiler]
            for attempt in sweep.history.attempts
        }
        self._kernels: Spool[Kernel] = Spool()
        self._last_kernel: Kernel | None = None
        self._operands: Spool[Measure] = Spool()

    def add(self, measure: Measure) -> None:
        name = self._profilers[measure.attempt].metric_behind(measure.metric, measure.unit)
        # ncu gives the whole of L2 under the name of each of nvprof's halves.
        is_not_a_half = "_subp" in name and "translated" in measure.flags
        if is_not_a_half or not measure.kernel.name:
            return
        if measure.kernel != self._last_kernel:
            self._kernels.append(measure.kernel)
            self._last_kernel = measure.kernel
        if name in quantities.OPERANDS:
            self._operands.append(measure._replace(metric=name))

    def profiles(self, times: KernelTimes, wanted: re.Pattern[str] | None = None) -> Profiles:
        with_metrics = (next(same) for same in grouped(self._kernels, lambda kernel: kernel))
        every = chain(with_metrics, _only_timed(times, self._kernels))
        kernels = Spool(kernel for kernel in every if not wanted or wanted.search(kernel.name))
        longest: dict[Kernel, list[Measure]] = {
            kernel: [] for kernel in heapq.nlargest(MAX_KERNELS, kernels, key=times.gpu_s)
        }
        for measure in self._operands:
            if measure.kernel in longest:
                longest[measure.kernel].append(measure)
        board = ProfiledBoard(self._sweep.setup.identity, _max_hz(self._sweep))
        rules = _first_rules(self._sweep, longest)
        profiles = [
            Profile(kernel, measured, times.of(kernel), board, rules[kernel])
            for kernel, measured in longest.items()
        ]
        return Profiles(profiles, len(kernels), sum(map(times.gpu_s, times.kernels())))


def _only_timed(times: KernelTimes, with_metrics: Iterable[Kernel]) -> Iterator[Kernel]:
    """The kernels that have a time and no metric.

    They are told apart by their times, as a tracer spells a kernel in its own way.
    """
    taken = {None, *map(times.of, with_metrics)}
    return (kernel for kernel in times.kernels() if times.of(kernel) not in taken)


def number(figure: Figure) -> float:
    """The value of one of a profile's figures, which always has one."""
    assert figure.value is not None
    return figure.value


def rounded(figure: Figure) -> str:
    """A percentage as a sentence gives it: '87%', or 'about 30%' for an estimate."""
    if 0 < number(figure) < 1:
        return "under 1%"
    return f"{'about ' if figure.standing is Standing.ESTIMATED else ''}{number(figure):.0f}%"


def _first_rules(sweep: Sweep, kernels: Iterable[Kernel]) -> dict[Kernel, list[RuleRow]]:
    """The rules' results for the first launch of each of these kernels that has any."""
    found: dict[Kernel, list[RuleRow]] = {kernel: [] for kernel in kernels}
    for row in rule_rows(sweep):
        rules = found.get(Kernel(row.device, row.kernel, row.workload, row.grid, row.block), [])
        if not rules or (rules[0].attempt, rules[0].launch) == (row.attempt, row.launch):
            rules.append(row)
    return found


def _max_hz(sweep: Sweep) -> float | None:
    limits = (attempt.conditions.get("gpu_max_hz") for attempt in sweep.history.attempts)
    return max((each for each in limits if isinstance(each, (int, float))), default=None)
