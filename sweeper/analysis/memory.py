"""How many bytes moved between DRAM, L2, L1 and each kernel, and how far to trust each figure."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterable, Mapping, NamedTuple, Sequence

from sweeper.analysis.display import amount
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.analysis.recipes import (
    CPU_QUANTITIES,
    GPU_QUANTITIES,
    KERNEL_TIME,
    Quantity,
    Recipe,
    Standing,
)
from sweeper.analysis.times import Times, read_times
from sweeper.data.boards import XAVIER
from sweeper.model.verdict import Finding, Verdict
from sweeper.profilers.readings import Number, Timing
from sweeper.results.sweep import Sweep

OPERANDS = frozenset(
    name
    for quantity in GPU_QUANTITIES + CPU_QUANTITIES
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
    """Figures by `Quantity.key`. Only kernels that have one are listed, by GPU time."""

    by_kernel: dict[Kernel, dict[str, Figure]]
    total: dict[str, Figure]
    is_gpu: bool


def memory_traffic(sweep: Sweep) -> Traffic | None:
    """Work out the figures, reading only the attempts that asked for a memory metric."""
    attempts = [
        attempt
        for attempt in sweep.history.attempts
        if any(name.partition(".")[0] in _BASE_NAMES for name in attempt.metrics)
    ]
    operands = [each for each in measures(sweep, attempts) if each.metric in OPERANDS]
    return traffic_from(sweep, operands, read_times(sweep)) if operands else None


def traffic_from(sweep: Sweep, operands: Sequence[Measure], times: Times) -> Traffic | None:
    """Work out the figures from these measures. None when there is not one."""
    is_gpu = any(each.kernel.name for each in operands)
    quantities = GPU_QUANTITIES if is_gpu else CPU_QUANTITIES
    missing = {each.key: _unavailable(each, sweep.findings) for each in quantities}
    by_kernel = {}
    for kernel, attempts in _grouped(_usable(sweep, operands)).items():
        is_volta = sweep.setup.identity.soc == XAVIER or bool(_VOLTA.search(kernel.device))
        counters = _Counters(attempts, times.of(kernel), is_volta)
        found = {each.key: figure for each in quantities if (figure := counters.figure(each))}
        if found:
            by_kernel[kernel] = {**missing, **found}
    if not by_kernel:
        return None
    ordered = {each: by_kernel[each] for each in sorted(by_kernel, key=times.gpu_s, reverse=True)}
    total = {
        key: _total([(figures[key], times.gpu_s(kernel)) for kernel, figures in ordered.items()])
        for key in missing
    }
    if len({(kernel.device, kernel.workload) for kernel in ordered}) > 1:
        mixed = "It adds up several workloads or GPUs."
        total = {key: each._replace(doubts=(*each.doubts, mixed)) for key, each in total.items()}
    return Traffic(ordered, total, is_gpu)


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
        return Figure(quantity, value, standing, str(recipe), _said(recipe.note), doubts, weight)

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
    if quantity.unit == "%" and value > 100:
        yield "A rate over 100% is impossible: its counters were not read in the same pass."
    is_product = quantity.unit == "B" and any(each.unit == "B/s" for each in used)
    if is_product and any(each.min != each.max for each in used):
        yield "It multiplies means over launches that differ."


def _usable(sweep: Sweep, operands: Sequence[Measure]) -> Iterable[Measure]:
    counting = {each.metric for each in operands if each.mean}
    asked = (name for attempt in sweep.history.attempts for name in attempt.metrics)
    has_more_slices = any(name.startswith("l2_subp2_") for name in asked)
    for each in operands:
        # A Jetson's DRAM counters, where they exist, can read 0 whatever the traffic.
        is_dead = each.metric.startswith("dram") and each.metric not in counting
        # The formulas add two slices. ncu gives the whole of L2 under the name of each.
        is_no_half = "_subp" in each.metric and (has_more_slices or "translated" in each.flags)
        if not is_dead and not is_no_half:
            yield each


def _grouped(operands: Iterable[Measure]) -> dict[Kernel, list[dict[str, Measure]]]:
    """Each kernel's measures, attempt by attempt."""
    grouped: dict[Kernel, dict[int, dict[str, Measure]]] = {}
    for each in operands:
        grouped.setdefault(each.kernel, {}).setdefault(each.attempt, {})[each.metric] = each
    return {kernel: list(attempts.values()) for kernel, attempts in grouped.items()}


def _unavailable(quantity: Quantity, findings: Mapping[str, Finding]) -> Figure:
    names = dict.fromkeys(name for recipe in quantity.recipes for name in recipe.metrics)
    lost = [
        f"{name}: {findings[name].verdict.value}"
        for name in names
        if name in findings and findings[name].verdict is not Verdict.OK
    ]
    cause = "; ".join(lost) + "." if lost else "Its counters are missing."
    return Figure(quantity, None, Standing.UNAVAILABLE, "", _said(quantity.if_missing), (cause,))


def _total(kernels: Sequence[tuple[Figure, float]]) -> Figure:
    """One figure from every kernel's, each given with the kernel's GPU time."""
    known = [(figure, gpu_s) for figure, gpu_s in kernels if figure.value is not None]
    if not known or len(kernels) == 1:
        return kernels[0][0]
    figures = [figure for figure, _ in known]
    quantity, values = figures[0].quantity, [figure.value or 0 for figure in figures]
    standing = max((figure.standing for figure in figures), key=_WORST_LAST.index)
    notes = [note for figure in figures for note in figure.notes]
    doubts = [doubt for figure in figures for doubt in figure.doubts]
    value: Number = sum(values)
    if quantity.unit == "%":
        weights = [figure.weight or 0 for figure in figures]
        if not all(weights):
            is_timed = all(gpu_s for _, gpu_s in known)
            weights = [gpu_s if is_timed else 1 for _, gpu_s in known]
            weighting = ", weighted by GPU time" if is_timed else ""
            doubts.append(f"The mean over kernels{weighting}.")
            standing = Standing.ESTIMATED
        value = sum(rate * weight for rate, weight in zip(values, weights)) / sum(weights)
    if len(known) < len(kernels):
        doubts.append(f"It covers {len(known):,} of {len(kernels):,} kernels.")
    formula = "; or ".join(dict.fromkeys(figure.formula for figure in figures))
    return Figure(quantity, value, standing, formula, _said(*notes), _said(*doubts))


def _said(*sentences: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, sentences)))
