"""Compare two sides, experiment by experiment and kernel by kernel, the most telling first."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Iterator, Sequence

from sweeper.analysis.comparison.cautions import cautions
from sweeper.analysis.comparison.changes import (
    Change,
    Uncompared,
    allow_for_jumps,
    compare_metric,
    usual_spreads,
    with_translations,
)
from sweeper.analysis.comparison.pairing import (
    is_same_shape,
    pair_experiments,
    pair_names,
    pair_shapes,
    read_pairs,
    spelling,
)
from sweeper.analysis.comparison.samples import Samples, over_shapes
from sweeper.analysis.measures import Kernel
from sweeper.model.figures import WALL_TIME
from sweeper.model.setup import Tool
from sweeper.profilers.registry import PROFILERS
from sweeper.results.durations import GPU_TIME, LAUNCHES, TIME

TIMES = (TIME, GPU_TIME, WALL_TIME)
# Changes among values below these come late in the order: a count from 0 to 4 tells little.
_SMALL_COUNT, _SMALL_PERCENTAGE, _SMALL_RATIO = 1000, 10, 1


@dataclass
class KernelPair:
    """A kernel on both sides. Several shapes on a side stand for the mean over their launches."""

    old: list[Kernel]
    new: list[Kernel]
    changes: list[Change] = field(default_factory=list)
    uncompared: list[Uncompared] = field(default_factory=list)
    only_old: list[str] = field(default_factory=list)  # Metrics.
    only_new: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return (self.new or self.old)[0].name

    @property
    def is_renamed(self) -> bool:
        return bool(self.name) and spelling(self.old[0].name) != spelling(self.name)

    @property
    def is_reshaped(self) -> bool:
        old, new = ([each for each in side if each.grid] for side in (self.old, self.new))
        if len(old) == len(new) == 1:
            return not is_same_shape(old[0], new[0])
        return bool(old and new)


@dataclass
class ExperimentPair:
    old: Samples
    new: Samples
    kernels: list[KernelPair] = field(default_factory=list)
    only_old: list[Kernel] = field(default_factory=list)
    only_new: list[Kernel] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def changes(self) -> Iterator[Change]:
        return (change for kernel in self.kernels for change in kernel.changes)


@dataclass
class Comparison:
    experiments: list[ExperimentPair]
    only_old: list[Samples]
    only_new: list[Samples]

    def kernels(self) -> Iterator[KernelPair]:
        return (kernel for experiment in self.experiments for kernel in experiment.kernels)

    def changes(self) -> Iterator[Change]:
        return (change for experiment in self.experiments for change in experiment.changes())


def compare_sides(
    old: Sequence[Samples],
    new: Sequence[Samples],
    pairs: Sequence[str] = (),
    kernels: re.Pattern[str] | None = None,
) -> Comparison:
    """Compare OLD with NEW. `pairs` are as --pair takes them, and `kernels` filters by name."""
    asked = read_pairs(pairs, _names(*old), _names(*new))
    ones, others = ({each.experiment: each for each in side} for side in (old, new))
    partners = pair_experiments(list(ones), list(others))
    paired = [(one, others.pop(partners[key])) for key, one in ones.items() if key in partners]
    found = Comparison(
        [_compare_experiments(one, other, asked, kernels) for one, other in paired],
        only_old=[one for key, one in ones.items() if key not in partners],
        only_new=list(others.values()),
    )
    spreads = usual_spreads(found.changes())
    for kernel in found.kernels():
        kernel.changes = [
            allow_for_jumps(change, spreads[change.metric]) for change in kernel.changes
        ]
    return found


def _names(*sides: Samples) -> list[str]:
    return list(dict.fromkeys(it.name for side in sides for it in side.kernels if it.name))


def _compare_experiments(
    old: Samples, new: Samples, asked: dict[str, str], wanted: re.Pattern[str] | None
) -> ExperimentPair:
    found = ExperimentPair(old, new)
    for ones, others in _paired_kernels(old, new, asked):
        if wanted and not any(wanted.search(kernel.name) for kernel in ones + others):
            continue
        # A figure of the whole workload that one side lacks is a missing metric, not a kernel.
        if (ones and others) or not (ones + others)[0].name:
            found.kernels.append(_compare_kernels(old, new, KernelPair(ones, others)))
        else:
            found.only_old += ones
            found.only_new += others
    found.kernels.sort(key=_kernel_order)
    found.cautions = cautions(old, new, found.changes())
    return found


def _paired_kernels(
    old: Samples, new: Samples, asked: dict[str, str]
) -> Iterator[tuple[list[Kernel], list[Kernel]]]:
    ones, others = _by_name(old), _by_name(new)
    partners = {"": "", **pair_names(_names(old), _names(new), asked)}
    for name, partner in partners.items():
        yield from pair_shapes(ones.pop(name, []), others.pop(partner, []))
    yield from ((shapes, []) for shapes in ones.values())
    yield from (([], shapes) for shapes in others.values())


def _by_name(samples: Samples) -> dict[str, list[Kernel]]:
    shapes = defaultdict(list)
    for kernel in samples.kernels:
        shapes[kernel.name].append(kernel)
    return shapes


def _compare_kernels(old: Samples, new: Samples, pair: KernelPair) -> KernelPair:
    profilers = (old.experiment.profiler, new.experiment.profiler)
    ones = over_shapes([old.kernels[kernel] for kernel in pair.old])
    others = over_shapes([new.kernels[kernel] for kernel in pair.new])
    ones = with_translations(ones, profilers[0], others)
    others = with_translations(others, profilers[1], ones)
    pair.only_old = [metric for metric in ones if metric not in others]
    pair.only_new = [metric for metric in others if metric not in ones]
    for metric in ones:
        if metric not in others:
            continue
        result = compare_metric(metric, ones[metric], others[metric], profilers)
        if isinstance(result, Change):
            pair.changes.append(result)
        elif result:
            pair.uncompared.append(result)
    usual = _default_metrics(profilers[1])
    pair.changes.sort(key=lambda change: _change_order(change, change.metric in usual))
    return pair


def _kernel_order(pair: KernelPair) -> tuple[bool, float, float]:
    """Sort the whole workload first, then kernels by how far their time moved, then by size."""
    largest = max((_size(change) for change in pair.changes if change.stands_out), default=0)
    return bool(pair.name), -_time_moved_s(pair), -largest


def _time_moved_s(pair: KernelPair) -> float:
    """Give how far the time of all the kernel's launches moved, or 0 within the noise."""
    changes = {change.metric: change for change in pair.changes}
    time, launches = changes.get(TIME), changes.get(LAUNCHES)
    if not time or not (time.stands_out or (launches and launches.stands_out)):
        return 0.0
    if not launches:
        return abs(time.difference)
    return abs(time.new * launches.new - time.old * launches.old)


def _change_order(change: Change, is_usual: bool) -> tuple[bool, bool, float]:
    """Sort times first, then what stands out, by size. Default metrics count double."""
    size = _size(change) * (2 if is_usual else 1)
    return change.metric not in TIMES, not change.stands_out, -size


def _size(change: Change) -> float:
    """Give a change's size from 0 to 1, which is the same for a doubling and a halving."""
    if not change.difference:
        return 0.0
    small = _SMALL_RATIO
    if change.unit == "s" or change.metric == LAUNCHES:
        small = 0
    elif change.unit == "%":
        small = _SMALL_PERCENTAGE
    elif isinstance(change.difference, int):
        small = _SMALL_COUNT
    return abs(change.difference) / (abs(change.old) + abs(change.new) + small)


@lru_cache(maxsize=None)
def _default_metrics(profiler: str) -> frozenset[str]:
    preset = PROFILERS[profiler](Tool(profiler)).presets().get("default")
    return frozenset(preset.patterns if preset else ())
