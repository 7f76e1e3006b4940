"""What limits each kernel of a sweep, with the figures behind that and what to try."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple, Sequence

from sweeper.analysis.bottlenecks import quantities
from sweeper.analysis.bottlenecks.advice import FIND_OUT, Advice, advice_for
from sweeper.analysis.bottlenecks.limits import (
    NEAR_PEAK,
    Limit,
    Loads,
    limit_on_the_slowest_module,
    loads_of,
    may_wait_for_dram,
)
from sweeper.analysis.bottlenecks.missing import BOTTLENECK, command_for, failures
from sweeper.analysis.bottlenecks.profiles import Profile, Profiles, number, profiles_of, rounded
from sweeper.analysis.commands import run_command
from sweeper.analysis.measures import Kernel
from sweeper.analysis.memory import Figure
from sweeper.analysis.recipes import Standing
from sweeper.profilers.readings import Timing
from sweeper.results.rules import RuleRow
from sweeper.results.sweep import Sweep

_NOT_PROFILED = "None of the metrics that tell its limit was collected."
_NEEDED = (quantities.COMPUTE, quantities.MEMORY, quantities.ISSUE_SLOTS, quantities.L2_LOAD)


class Bottleneck(NamedTuple):
    """What holds back one kernel at one shape."""

    kernel: Kernel
    timing: Timing | None
    limit: Limit
    is_estimated: bool  # Whether the limit rests on an estimate.
    reason: str  # A sentence or two, with the figures that decided.
    figures: tuple[Figure, ...]  # Those of compute, memory, DRAM, waves and occupancy that exist.
    advice: tuple[Advice, ...]  # The most promising first.
    cautions: tuple[str, ...]
    rules: tuple[RuleRow, ...] = ()  # What ncu itself said of its first launch, in an import.
    lacks_dram: bool = False  # Whether the limit could change with a figure for the DRAM.
    lacks_metrics: bool = False  # Whether the preset `bottleneck` would tell more of its limit.

    @property
    def time_s(self) -> float | None:
        return self.timing.total_s if self.timing else None


class Bottlenecks(NamedTuple):
    kernels: list[Bottleneck]  # At most `MAX_KERNELS`, the one with most GPU time first.
    kernel_count: int  # How many there are, each shape apart.
    gpu_s: float  # That of all kernels. Copies do not count.
    command: str  # It collects what is missing. Empty if nothing is, or if no command can.


def bottlenecks(sweep: Sweep, profiles: Profiles | None = None) -> Bottlenecks:
    """Find each kernel's limit. Pass `profiles` to share one reading with the roofline."""
    profiles = profiles or profiles_of(sweep)
    kernels = list(map(bottleneck_of, profiles.longest))
    if any(each.limit is Limit.UNKNOWN for each in kernels):
        lost = tuple(failures(sweep, _NEEDED))
        kernels = [
            each._replace(cautions=lost) if each.limit is Limit.UNKNOWN else each
            for each in kernels
        ]
    if sweep.history.config.probe:  # Nobody tunes sweeper's own kernels.
        kernels = [each._replace(advice=(), lacks_metrics=False) for each in kernels]
        return Bottlenecks(kernels, profiles.kernel_count, profiles.gpu_s, command="")
    command = _command(sweep, kernels)
    return Bottlenecks(kernels, profiles.kernel_count, profiles.gpu_s, command)


def bottleneck_of(profile: Profile) -> Bottleneck:
    loads = loads_of(profile)
    deciding = _deciding(profile, loads)
    advice = tuple(advice_for(profile, loads))
    asks_for_more = any(each.key == FIND_OUT for each in advice)
    return Bottleneck(
        profile.kernel,
        profile.timing,
        loads.limit,
        any(each.standing is Standing.ESTIMATED for each in deciding),
        _reason(loads) if profile.has_metrics else _NOT_PROFILED,
        (*filter(None, loads), *profile.figures(quantities.OCCUPANCY)),
        advice,
        tuple(dict.fromkeys(_cautions(profile, loads, deciding))),
        profile.rules,
        may_wait_for_dram(profile, loads),
        loads.limit is Limit.UNKNOWN or asks_for_more or any(_blind_spots(profile, loads)),
    )


def _command(sweep: Sweep, kernels: Sequence[Bottleneck]) -> str:
    top = sweep.setup.top
    is_unknown = any(each.limit is Limit.UNKNOWN for each in kernels)
    if is_unknown and top and len(top.kernels) < top.all_kernels:
        return run_command(sweep, BOTTLENECK, top=top.all_kernels)
    return command_for(sweep, BOTTLENECK) if any(each.lacks_metrics for each in kernels) else ""


def _deciding(profile: Profile, loads: Loads) -> list[Figure]:
    if loads.limit is Limit.UNKNOWN:
        return []
    limits = {loads.limit, loads.limit_without_dram, limit_on_the_slowest_module(profile, loads)}
    dram = loads.dram if len(limits) > 1 else None
    waves = loads.waves if loads.limit is Limit.SMALL_GRID else None
    return list(filter(None, (loads.compute, loads.memory, dram, waves)))


def _reason(loads: Loads) -> str:
    limit, compute, memory = loads.limit, loads.compute, loads.busiest_memory
    if limit is Limit.UNKNOWN:
        sides = {"compute": loads.compute, "memory": loads.memory}
        lacking = " and ".join(name for name, figure in sides.items() if not figure)
        return f"The metrics that tell how busy it kept {lacking} are missing."
    sides = {"compute": compute, "DRAM" if memory is loads.dram else "memory": memory}
    seen = " and ".join(f"{name} at {rounded(each)}" for name, each in sides.items() if each)
    seen = f"It keeps {seen} of the peak"
    if limit is Limit.SMALL_GRID and loads.waves:
        filled = loads.waves._replace(value=100 * number(loads.waves))
        return f"{seen}, and its grid fills {rounded(filled)} of the GPU."
    if limit is Limit.LATENCY:
        return f"{seen}, so it mostly waits."
    if limit is Limit.BALANCED:
        return f"{seen}, so both have to shrink."
    if max(number(each) for each in sides.values() if each) >= NEAR_PEAK:
        return f"{seen}, which leaves little room."
    return f"{seen}."


def _cautions(profile: Profile, loads: Loads, deciding: Iterable[Figure]) -> Iterator[str]:
    if loads.memory and loads.limit_without_dram not in (loads.limit, Limit.UNKNOWN):
        yield (
            f"The profiler's memory figure is only {rounded(loads.memory)}, as on a Jetson it does "
            f"not see the DRAM. By that figure the limit is {loads.limit_without_dram.value}."
        )
    if loads.limit is not Limit.UNKNOWN:
        for figure in filter(None, (*deciding, loads.dram)):
            yield from (*figure.notes, *figure.doubts)
    if (other := limit_on_the_slowest_module(profile, loads)) is not loads.limit:
        yield f"With the slowest DRAM that the module may have, the limit is {other.value}."
    yield from _blind_spots(profile, loads)


def _blind_spots(profile: Profile, loads: Loads) -> Iterator[str]:
    if may_wait_for_dram(profile, loads):
        yield "DRAM traffic was not measured, and a kernel that waits for a full DRAM looks alike."
    if loads.limit is Limit.LATENCY and not loads.waves:
        yield "The size of the grid is not known, and one that is too small looks alike."
