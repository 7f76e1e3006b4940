"""How many bytes moved between DRAM, L2, L1 and each kernel, and how far to trust each figure."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from sweeper.analysis.display import amount
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.analysis.recipes import (
    CPU_QUANTITIES,
    DRAM_LOADS,
    GPU_QUANTITIES,
    KERNEL_TIME,
    Quantity,
    Recipe,
    Standing,
)
from sweeper.analysis.times import read_times
from sweeper.data.boards import XAVIER
from sweeper.large_tables.order import grouped, in_order
from sweeper.large_tables.spool import Spool
from sweeper.profilers.readings import Number, Timing
from sweeper.results.flags import MEANINGS, OF_OTHER_RUNS
from sweeper.results.mixed_shapes import MIXED_SHAPES
from sweeper.results.sweep import Sweep

MAX_KERNELS = 1000
OPERANDS = frozenset(
    name
    for quantity in GPU_QUANTITIES + DRAM_LOADS + CPU_QUANTITIES
    for recipe in quantity.recipes
    for name in recipe.metrics
)
_BASE_NAMES = frozenset(name.partition(".")[0] for name in OPERANDS)
_VOLTA = re.compile(r"Xavier|V100|TITAN V\b")  # nvprof has no metrics for any later GPU.
_WORST_LAST = list(Standing)


class Figure(NamedTuple):
    quantity: Quantity
    value: Number | None  # Bytes are summed over the launches that were profiled.
    standing: Standing
    formula: str
    notes: tuple[str, ...] = ()  # What holds for this formula in any sweep.
    doubts: tuple[str, ...] = ()  # What is amiss in this one.
    weight: Number | None = None  # A ratio's lower side, over all launches.

    @property
    def text(self) -> str:
        return "" if self.value is None else amount(self.value, self.quantity.unit)


@dataclass(frozen=True)
class Traffic:
    """Figures by `Quantity.key`."""

    by_kernel: dict[Kernel, dict[str, Figure]]  # Of the first `MAX_KERNELS` by GPU time.
    kernels: int  # How many have a figure, each shape apart. All of them count in the total.
    total: dict[str, Figure]
    is_gpu: bool
    mixed: set[Kernel]  # Those whose figures are over several shapes that were not told apart.


def memory_traffic(sweep: Sweep, times: KernelTimes | None = None) -> Traffic | None:
    """Work out the figures, reading only the attempts that asked for a memory metric."""
    attempts = [
        attempt
        for attempt in sweep.history.attempts
        if any(name.partition(".")[0] in _BASE_NAMES for name in attempt.metrics)
    ]
    operands = Spool(each for each in measures(sweep, attempts) if each.metric in OPERANDS)
    if not operands:
        return None
    return traffic_from(sweep, operands, times or KernelTimes(sweep, read_times(sweep)))


def traffic_from(sweep: Sweep, operands: Sequence[Measure], times: KernelTimes) -> Traffic | None:
    """Work out the figures from these measures. None when there is not one."""
    if not operands:
        return None
    is_gpu = any(each.kernel.name for each in operands)
    loads = tuple(each for each in DRAM_LOADS if each.recipes[0].text in sweep.findings)
    quantities = GPU_QUANTITIES + loads if is_gpu else CPU_QUANTITIES
    missing = {each.key: _unavailable(each, sweep) for each in quantities}
    by_kernel: dict[Kernel, dict[str, Figure]] = {}
    totals = {key: _FigureTotal() for key in missing}
    kernels, origins = 0, set()
    for kernel, attempts in _by_gpu_time(Spool(_usable(sweep, operands)), times):
        is_volta = sweep.setup.identity.soc == XAVIER or bool(_VOLTA.search(kernel.device))
        counters = _Counters(attempts, times.of(kernel), is_volta)
        found = {each.key: figure for each in quantities if (figure := counters.figure(each))}
        if not found:
            continue
        kernels += 1
        origins.add((kernel.device, kernel.workload))
        for key, figure in found.items():
            totals[key].add(figure, times.gpu_s(kernel))
        if len(by_kernel) < MAX_KERNELS:
            by_kernel[kernel] = {**missing, **found}
    if not kernels:
        return None
    total = {key: totals[key].figure(kernels) or missing[key] for key in missing}
    total = {key: _with_left_out_kernels(each, sweep) for key, each in total.items()}
    if len(origins) > 1:
        mixed = "It adds up several workloads or GPUs."
        total = {key: each._replace(doubts=(*each.doubts, mixed)) for key, each in total.items()}
    mixed_kernels = {each.kernel for each in operands if MIXED_SHAPES in each.flags}
    return Traffic(by_kernel, kernels, total, is_gpu, mixed_kernels)


def _with_left_out_kernels(total: Figure, sweep: Sweep) -> Figure:
    """Say so if a total lacks kernels because one of its counters was salvaged without them."""
    if total.value is None:
        return total
    used = (recipe for recipe in total.quantity.recipes if str(recipe) in total.formula)
    doubts = list(total.doubts)
    for name in (name for recipe in used for name in recipe.metrics):
        finding = sweep.finding_for(name)
        if finding and finding.is_salvaged and finding.workaround and not finding.is_collected:
            doubts.append(f"{finding.metric} was salvaged {finding.workaround.how}.")
    return total._replace(doubts=_distinct(*doubts))


class _Counters:
    """What was measured of one kernel."""

    def __init__(
        self, attempts: Sequence[dict[str, Measure]], time: Timing | None, is_volta: bool
    ) -> None:
        self._attempts = attempts
        self._latest = {name: each for attempt in attempts for name, each in attempt.items()}
        self._time = {KERNEL_TIME: time.mean_s} if time else {}
        self._is_volta = is_volta

    def figure(self, quantity: Quantity) -> Figure | None:
        figures = (self._follow(quantity, recipe) for recipe in quantity.recipes)
        return next(filter(None, figures), None)

    def _follow(self, quantity: Quantity, recipe: Recipe) -> Figure | None:
        used = self._operands(recipe)
        if not used or (recipe.needs_volta and not self._is_volta):
            return None
        means = {each.metric.replace("-", "_"): each.mean for each in used}
        numbers = {name: mean for name, mean in means.items() if not isinstance(mean, str)}
        value = recipe.formula.evaluate({**numbers, **self._time})
        if value is None:
            return None
        launches, weight = used[0].launches, None
        if quantity.unit != "%":
            value = round(value * launches)
        elif recipe.divisor:
            weight = (recipe.divisor.evaluate(numbers) or 0) * launches
        doubts = tuple(_doubts(quantity, value, used))
        standing = Standing.ESTIMATED if doubts else recipe.standing
        return Figure(
            quantity, value, standing, str(recipe), _distinct(recipe.note), doubts, weight
        )

    def _operands(self, recipe: Recipe) -> list[Measure]:
        """Take them from the latest attempt that has all, or else take the latest of each."""
        metrics = set(recipe.metrics)
        if not metrics <= self._latest.keys():
            return []
        sources = [*reversed(self._attempts), {} if recipe.needs_one_attempt else self._latest]
        source = next((each for each in sources if metrics <= each.keys()), None)
        return [source[name] for name in recipe.metrics] if source else []


def _doubts(quantity: Quantity, value: Number, used: Sequence[Measure]) -> Iterable[str]:
    if len({each.attempt for each in used}) > 1:
        yield "Its terms come from different attempts."
    for flag in OF_OTHER_RUNS:
        if any(flag in each.flags for each in used):
            yield MEANINGS[flag]
    if quantity.unit == "%" and value > 100:
        yield "A rate over 100% is impossible: its counters were not read in the same pass."
    if quantity.unit == "%" and any(MIXED_SHAPES in each.flags for each in used):
        yield "It is over launches of several shapes, and may be like none of them."
    is_product = quantity.unit == "B" and any(each.unit == "B/s" for each in used)
    if is_product and any(each.min != each.max for each in used):
        yield "It multiplies means over launches that differ."


def _usable(sweep: Sweep, operands: Sequence[Measure]) -> Iterable[Measure]:
    """Leave out the counters that are dead, and those that are no half of L2."""
    counting = {each.metric for each in operands if each.mean}
    controller_counts = any(name.startswith("mcc__") for name in counting)
    asked = (name for attempt in sweep.history.attempts for name in attempt.metrics)
    has_more_slices = any(name.startswith("l2_subp2_") for name in asked)
    for each in operands:
        # A Jetson's DRAM counters, where they exist, can read 0 whatever the traffic.
        is_dead = each.metric.startswith("dram") and each.metric not in counting
        # One source can be idle, so the memory controller's counters are judged together.
        is_dead |= each.metric.startswith("mcc__") and not controller_counts
        # The formulas add two slices. ncu gives the whole of L2 under the name of each.
        is_not_a_half = "_subp" in each.metric and (has_more_slices or "translated" in each.flags)
        if not is_dead and not is_not_a_half:
            yield each


def _by_gpu_time(
    operands: Spool[Measure], times: KernelTimes
) -> Iterator[tuple[Kernel, list[dict[str, Measure]]]]:
    """Each kernel with its measures, attempt by attempt. The longest kernel comes first."""
    together = chain.from_iterable(grouped(operands, attrgetter("kernel")))
    ordered = in_order(together, key=lambda each: -times.gpu_s(each.kernel))
    for kernel, of_kernel in groupby(ordered, attrgetter("kernel")):
        attempts: dict[int, dict[str, Measure]] = {}
        for each in of_kernel:
            attempts.setdefault(each.attempt, {})[each.metric] = each
        yield kernel, list(attempts.values())


def _unavailable(quantity: Quantity, sweep: Sweep) -> Figure:
    cause = _why_unavailable(quantity, sweep)
    return Figure(
        quantity, None, Standing.UNAVAILABLE, "", _distinct(quantity.if_missing), (cause,)
    )


def _why_unavailable(quantity: Quantity, sweep: Sweep) -> str:
    """Name the counters that failed, or else those that the nearest formula lacks."""
    findings = sweep.findings
    names = dict.fromkeys(name for recipe in quantity.recipes for name in recipe.metrics)
    lost = [
        f"{name}: {findings[name].verdict.value}"
        for name in names
        if name in findings and not findings[name].is_collected
    ]
    if lost:
        return "; ".join(lost) + "."
    lacking = [
        [
            name
            for name in dict.fromkeys(recipe.metrics)
            if not {name, name.partition(".")[0]} & findings.keys()
        ]
        for recipe in _recipes_for(quantity, sweep)
    ]
    lacking.sort(key=len)
    for needed in filter(None, lacking):
        if all(_is_offered(sweep, name) for name in needed):
            return f"It lacks {', '.join(needed)}."
    if lacking[0]:
        return f"The board does not offer {', '.join(lacking[0])}."
    return f"No figure follows from {', '.join(name for name in names if name in findings)}."


def _recipes_for(quantity: Quantity, sweep: Sweep) -> list[Recipe]:
    """Give the recipes that the `memory` preset collects for, and that hold on any GPU."""
    presets = (part.profiler.presets().get("memory") for part in sweep.by_profiler())
    names = {name for preset in presets if preset for name in preset.patterns}
    own = [each for each in quantity.recipes if names.issuperset(each.metrics)]
    return [each for each in own if not each.needs_volta] or list(quantity.recipes)


def _is_offered(sweep: Sweep, name: str) -> bool:
    """Tell whether the board offers a metric. With no catalog, assume all but DRAM's."""
    if sweep.history.imported or not sweep.history.catalog:
        return not name.startswith("dram")
    return bool(sweep.profiler.offered_name(name))


class _Term(NamedTuple):
    value: Number
    weight: Number
    gpu_s: float


class _FigureTotal:
    """One figure from every kernel's."""

    def __init__(self) -> None:
        self._first: Figure | None = None
        self._standing = _WORST_LAST[0]
        self._formulas: dict[str, None] = {}
        self._notes: dict[str, None] = {}
        self._doubts: dict[str, None] = {}
        self._terms: Spool[_Term] = Spool()

    def add(self, figure: Figure, gpu_s: float) -> None:
        self._first = self._first or figure
        self._standing = max(self._standing, figure.standing, key=_WORST_LAST.index)
        self._formulas[figure.formula] = None
        self._notes.update(dict.fromkeys(figure.notes))
        self._doubts.update(dict.fromkeys(figure.doubts))
        self._terms.append(_Term(figure.value or 0, figure.weight or 0, gpu_s))

    def figure(self, kernels: int) -> Figure | None:
        """Give the total, or None if no kernel had this figure."""
        if not self._first or kernels == 1:
            return self._first
        quantity, terms = self._first.quantity, self._terms
        standing, doubts = self._standing, list(self._doubts)
        if quantity.unit != "%":
            value = sum(term.value for term in terms)
        elif all(term.weight for term in terms):
            value = self._mean(lambda term: term.weight)
        else:
            is_timed = all(term.gpu_s for term in terms)
            value = self._mean(lambda term: term.gpu_s if is_timed else 1)
            weighting = ", weighted by GPU time" if is_timed else ""
            doubts.append(f"The mean over kernels{weighting}.")
            standing = Standing.ESTIMATED
        if len(terms) < kernels:
            doubts.append(f"It covers {len(terms):,} of {kernels:,} kernels.")
        formula = "; or ".join(self._formulas)
        return Figure(
            quantity, value, standing, formula, _distinct(*self._notes), _distinct(*doubts)
        )

    def _mean(self, weight_of: Callable[[_Term], Number]) -> float:
        weighted = sum(term.value * weight_of(term) for term in self._terms)
        return weighted / sum(map(weight_of, self._terms))


def _distinct(*sentences: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, sentences)))
