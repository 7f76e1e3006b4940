"""How one metric of one kernel changed, where its two values can be compared at all."""

from __future__ import annotations

import math
from collections import defaultdict
from enum import Enum
from typing import Iterable, NamedTuple

from sweeper.analysis.comparison.noise import noise_margin, spread
from sweeper.analysis.comparison.samples import (
    Mean,
    Metrics,
    Sample,
    over_launches,
)
from sweeper.profilers.formula import Formula
from sweeper.profilers.readings import Number
from sweeper.profilers.registry import PROFILERS
from sweeper.results.durations import GPU_TIME, LAUNCHES
from sweeper.results.repeats import median

# nvprof prints no unit for a count, and ncu names what it counted.
_COUNTED = ("B", "block", "cycle", "inst", "request", "sector", "thread", "warp")
# Values with any other flag are compared, and show it.
_NO_MEASUREMENT = {
    "known_false_zero": "it reads a false 0 on {}'s board",
    "too_short": "a run of {} was too short for the sensor",
    "partial_match": "--capture took only a part of a number in {}",
    "some_launches": "a launch cap or --top let ncu time only some launches of {}",
}
_ROUNDING = 1e-12  # Sums of the same floats in another order differ by this much.
_JUMPS_VARY = 1.5  # Each level has its own noise, so one jump can be this much longer than another.


class Significance(str, Enum):
    CHANGED = "changed"  # By more than the noise.
    NOISE_UNKNOWN = "noise unknown"  # The values differ, and a side has too few repeats.
    WITHIN_NOISE = "within noise"
    SAME = "same"


class Change(NamedTuple):
    metric: str
    unit: str
    old: Number  # The median of the repeats.
    new: Number
    old_repeats: int
    new_repeats: int
    noise: float | None  # In the metric's unit. None where a side has too few repeats.
    flags: tuple[str, ...] = ()
    spread: float = 0.0  # Of the side whose repeats differ more.

    @property
    def fewest_repeats(self) -> int:
        return min(self.old_repeats, self.new_repeats)

    @property
    def difference(self) -> Number:
        difference = self.new - self.old
        if isinstance(difference, float) and math.isclose(self.old, self.new, rel_tol=_ROUNDING):
            return 0
        return difference

    @property
    def percent(self) -> float:
        """The change as a percentage of OLD, which is infinite for a change from 0."""
        if not self.difference:
            return 0.0
        if not self.old:
            return math.copysign(math.inf, self.difference)
        return 100 * self.difference / abs(self.old)

    @property
    def finding(self) -> Significance:
        if not self.difference:
            return Significance.SAME
        if self.noise is None:
            return Significance.NOISE_UNKNOWN
        return (
            Significance.CHANGED if abs(self.difference) > self.noise else Significance.WITHIN_NOISE
        )

    @property
    def stands_out(self) -> bool:
        return self.finding in (Significance.CHANGED, Significance.NOISE_UNKNOWN)


class Uncompared(NamedTuple):
    """A metric that both sides have, and whose difference would mean nothing."""

    metric: str
    reason: str


def compare_metric(
    metric: str, old: Sample, new: Sample, profilers: tuple[str, str]
) -> Change | Uncompared | None:
    """Give the change, or why there is none to tell. Words that stayed the same give None."""
    if reason := _why_not_comparable(metric, old, new, profilers):
        return Uncompared(metric, reason)
    ones, others = _numbers(old), _numbers(new)
    if ones is None or others is None:
        before, after = (" | ".join(sorted(set(map(str, it.values)))) for it in (old, new))
        if before == after:
            return None
        return Uncompared(metric, f"it is no number, and went from '{before}' to '{after}'")
    flags = tuple(sorted(old.flags | new.flags))
    medians, repeats = (median(ones), median(others)), (len(ones), len(others))
    noise, widest = noise_margin(ones, others), max(spread(ones), spread(others))
    return Change(metric, old.unit or new.unit, *medians, *repeats, noise, flags, widest)


def usual_spreads(changes: Iterable[Change]) -> dict[str, float]:
    """Give for each metric the spread that a quarter of its values reach."""
    spreads = defaultdict(list)
    for change in changes:
        spreads[change.metric].append(change.spread)
    return {metric: sorted(each)[len(each) * 3 // 4] for metric, each in spreads.items()}


def allow_for_jumps(change: Change, usual_spread: float) -> Change:
    """Mark the noise as unknown where a change of two repeats may be a chance jump.

    Two repeats of a value that jumps between levels agree every other time. So they do not tell the
    noise, if the metric's other values jump as far as this one changed.
    """
    may_be_a_jump = spread((change.old, change.new)) <= _JUMPS_VARY * usual_spread
    if change.fewest_repeats == 2 and change.finding is Significance.CHANGED and may_be_a_jump:
        return change._replace(noise=None)
    return change


def with_translations(metrics: Metrics, profiler: str, wanted: Iterable[str]) -> Metrics:
    """Add those of nvprof's metrics that are wanted, and that follow from ncu's counters here."""
    translated = {}
    for name in wanted:
        formula = None if name in metrics else PROFILERS[profiler].equivalent(name)
        if formula and all(operand in metrics for operand in formula.operands):
            sample = _computed(formula, metrics)
            if sample.by_repeat:
                translated[name] = sample
    return {**metrics, **translated}


def _computed(formula: Formula, metrics: Metrics) -> Sample:
    operands = {name: metrics[name] for name in formula.operands}
    flags = {"translated"}.union(*(operand.flags for operand in operands.values()))
    sample = Sample(formula.unit)
    for repeat, means in operands[formula.operands[0]].by_repeat.items():
        numbers = {}
        for name, operand in operands.items():
            if repeat in operand.by_repeat:
                value = over_launches(operand.by_repeat[repeat])
                if not isinstance(value, str):
                    numbers[name] = value
        if (result := formula.evaluate(numbers)) is not None:
            sample.add(repeat, [Mean(result, sum(each.launches for each in means))], flags)
    return sample


def _why_not_comparable(metric: str, old: Sample, new: Sample, profilers: tuple[str, str]) -> str:
    on_one_side = old.flags ^ new.flags
    for side, sample, profiler in zip(("OLD", "NEW"), (old, new), profilers):
        formula = PROFILERS[profiler].equivalent(metric)
        if flags := sample.flags.intersection(_NO_MEASUREMENT):
            return _NO_MEASUREMENT[min(flags)].format(side)
        if "translated" in on_one_side and formula and formula.caveat:
            return f"{profiler}'s counterpart differs: {formula.caveat}"
    if "user_space_only" in on_one_side:
        return "only one side counted what the kernel did for the workload"
    if metric in (LAUNCHES, GPU_TIME) and profilers[0] != profilers[1]:
        return "the two profilers do not time the same launches"
    if not _is_same_unit(old.unit, new.unit):
        return f"its unit is {old.unit or 'none'} in OLD and {new.unit or 'none'} in NEW"
    return ""


def _is_same_unit(one: str, other: str) -> bool:
    if one and other:
        return one == other
    return one == other or (one or other) in _COUNTED


def _numbers(sample: Sample) -> list[Number] | None:
    numbers = [value for value in sample.values if not isinstance(value, str)]
    return numbers if len(numbers) == len(sample.by_repeat) else None
