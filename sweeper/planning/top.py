"""`--top N`: choose the kernels with most GPU time, and a few launches of each past the warm-up.

A profiler's filter has one range of launch numbers for all kernels. nvprof numbers a kernel's
launches on each stream, and ncu those of each shape, so the range has to fit the rarest of these.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Iterable, Mapping, NamedTuple, Sequence

from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.model.setup import Scope, Top, TopKernel
from sweeper.planning.kernel_filters import function_name
from sweeper.profilers.kernel_names.filters import is_copied_name, matches
from sweeper.text.words import some_of

FEW = 3  # The launches to profile of each kernel.
_MOST_FOR_SHAPES = 16
_WARM_UP = 100
_WARM_UP_IN_A_DURATION = 10  # A profiled run gets less far in the same time.
_WORTH_REACHING = 0.1  # The share of a kernel's time from which a stream or a shape must be seen.
_START = 0.1  # The share of all launches within which a rare kernel counts as warm-up.
_LONGEST_FILTER = 20_000


class Series(NamedTuple):
    """Launches of one kernel that the profiler's filter numbers from 1."""

    kernel: str
    launches: int
    time_s: float
    shapes: int = 1
    ends_at: float = 1.0  # The share of all launches that have begun by its last, where known.


def choose(
    config: Config, scope: Scope, kernels: Sequence[TopKernel], series: Iterable[Series]
) -> tuple[Scope, Top]:
    """The narrowed scope, and what it covers. `kernels` are all that ran; it must hold one."""
    by_kernel: dict[str, list[Series]] = defaultdict(list)
    for each in series:
        by_kernel[each.kernel].append(each)
    ranked = _candidates(config, kernels)
    warm_up = set() if config.launch_count == 0 else _warm_up(ranked, by_kernel)
    chosen = [each for each in ranked if each not in warm_up][: config.top]
    own = [by_kernel[kernel.name] for kernel in chosen]
    skip, count = _launch_range(config, [each for group in own for each in _weighty(group)])
    left = [max(each.launches - skip, 0) for group in own for each in group]
    scope = replace(
        scope,
        kernels=_filter_for([kernel.name for kernel in chosen]),
        launch_skip=skip,
        launch_count=count,
        count_each_kernel=True,
    )
    return scope, Top(
        kernels=tuple(chosen),
        all_kernels=len(kernels),
        all_time_s=sum(kernel.time_s for kernel in kernels),
        launches=sum(min(each, count or each) for each in left),
        passed_over=tuple(each for each in ranked[: config.top] if each in warm_up),
        is_filtered=bool(config.kernels),
    )


def launches_with_top(launches: Mapping[str, int], top: int) -> int:
    """About how many launches `--top` would profile, given only each kernel's count."""
    return sum(min(count, FEW) for _, count in Counter(launches).most_common(top))


def _candidates(config: Config, kernels: Sequence[TopKernel]) -> list[TopKernel]:
    """The kernels that `--kernels` takes, the one with most time first."""
    ranked = sorted(kernels, key=lambda each: (-each.time_s, each.name))
    if taken := [each for each in ranked if matches(config.kernels, each.name)]:
        return taken
    functions = list(dict.fromkeys(function_name(each.name) for each in ranked))
    raise SetupError(
        f"--top has nothing to choose from, because --kernels {config.kernels} matches no kernel.",
        f"Change the filter. The kernels with most time: {some_of(functions, 10)}.",
    )


def _warm_up(kernels: Sequence[TopKernel], series: Mapping[str, list[Series]]) -> set[TopKernel]:
    """The kernels that run only at the start. To reach one, no warm-up could be skipped."""

    def is_warm_up(kernel: TopKernel) -> bool:
        early = [each.launches for each in series[kernel.name] if each.ends_at <= _START]
        return sum(early) == kernel.launches < 2 * FEW

    found = set(filter(is_warm_up, kernels))
    is_minor = 2 * sum(each.time_s for each in found) < sum(each.time_s for each in kernels)
    return found if is_minor else set()


def _weighty(series: Sequence[Series]) -> list[Series]:
    """Those of one kernel that hold enough of its time, or else the one that holds most."""
    enough_s = _WORTH_REACHING * sum(each.time_s for each in series)
    weighty = [each for each in series if each.time_s >= enough_s]
    return weighty or [max(series, key=lambda each: each.time_s)]


def _launch_range(config: Config, series: Sequence[Series]) -> tuple[int, int]:
    """How many launches to skip and to profile, unless the user has said so."""
    count = config.launch_count
    if count is None:
        # A kernel that takes its shapes in turn needs a whole round.
        count = min(max(FEW, *(each.shapes for each in series)), _MOST_FOR_SHAPES)
    if config.launch_skip or count == 0:
        return config.launch_skip, count
    fewest = min(each.launches for each in series)
    return min(fewest // 2, _WARM_UP_IN_A_DURATION if config.duration else _WARM_UP), count


def _filter_for(names: Sequence[str]) -> str:
    """Whole names tell a template's instances apart. They are sorted, so that digests agree."""
    whole = "|".join(sorted({name if is_copied_name(name) else _function(name) for name in names}))
    return whole if len(whole) <= _LONGEST_FILTER else "|".join(sorted(set(map(_function, names))))


def _function(name: str) -> str:
    return f"^{function_name(name) or re.escape(name)}$"
