"""The ceilings and the points of a roofline: work a second, against work for each byte moved."""

from __future__ import annotations

from enum import Enum
from typing import Iterator, NamedTuple, Sequence

from sweeper.analysis.bottlenecks import quantities
from sweeper.analysis.bottlenecks.missing import BOTTLENECK, ROOFLINE, command_for, failures
from sweeper.analysis.bottlenecks.profiles import Profile, Profiles, number, profiles_of
from sweeper.analysis.measures import Kernel
from sweeper.analysis.memory import Figure
from sweeper.analysis.recipes import Quantity, Standing
from sweeper.data.peaks import SCHEDULERS_PER_SM
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

SECTOR_BYTES = 32
INSTRUCTIONS = "Instructions"


class WorkUnit(str, Enum):
    FLOP = "flop"
    INSTRUCTIONS = "instructions"  # Those of whole warps. Counting them needs no hazard.


class Ceiling(NamedTuple):
    name: str  # "FP32", "FP64", "FP16" or "Instructions"; or "DRAM", "L2" or "L1".
    value: float
    is_estimated: bool
    source: str


class Point(NamedTuple):
    """A kernel has one for each level of memory, all at the same rate."""

    kernel: Kernel
    level: str  # "DRAM", "L2" or "L1".
    peak: str  # The name of the peak above it: that of the precision which it uses most.
    intensity: float
    rate: float
    time_s: float | None
    is_estimated: bool


class Roofline(NamedTuple):
    """A roof is min(peak, intensity * bandwidth). All numbers are above 0, for log axes."""

    work: WorkUnit
    peaks: list[Ceiling]  # In `rate_unit`. This and the next are empty where they are not known.
    bandwidths: list[Ceiling]  # In bytes a second, or for instructions in transactions a second.
    points: list[Point]  # Those of the kernel with most GPU time come first.
    notes: list[str]
    command: str  # It collects what is missing. Empty if nothing is, or if no command can.

    @property
    def title(self) -> str:
        return "Roofline" if self.work is WorkUnit.FLOP else "Instruction roofline"

    @property
    def rate_unit(self) -> str:
        return "FLOP/s" if self.work is WorkUnit.FLOP else "warp instructions/s"

    @property
    def intensity_unit(self) -> str:
        return (
            "FLOP/byte" if self.work is WorkUnit.FLOP else "warp instructions/32-byte transaction"
        )


def roofline(
    sweep: Sweep, profiles: Profiles | None = None, work: WorkUnit | None = None
) -> Roofline:
    """Give the roofline of FLOP if they were counted, or else of instructions. It may be empty."""
    longest = (profiles or profiles_of(sweep)).longest
    found = roofline_of(longest, work)
    if not longest or (found.work is WorkUnit.FLOP and found.peaks and found.bandwidths):
        return found
    lost = failures(sweep, (quantities.FLOP["FP32"], quantities.INSTRUCTIONS))
    has_no_flop = all(each.value(quantities.FLOP["FP32"]) == 0 for each in longest)
    if lost or has_no_flop:  # The other preset has the instruction roofline, and no hazard.
        command = "" if found.bandwidths else command_for(sweep, BOTTLENECK)
    else:
        command = command_for(sweep, ROOFLINE)
    return found._replace(notes=found.notes + lost, command=command)


def roofline_of(profiles: Sequence[Profile], work: WorkUnit | None = None) -> Roofline:
    work = work or _work_to_draw(profiles)
    drawn = [each for each in profiles if any(_points(each, work))]
    # One pair of axes has the ceilings of one GPU.
    drawn = [each for each in drawn if each.kernel.device == drawn[0].kernel.device]
    if not drawn:
        return Roofline(work, [], [], [], ["A roofline needs a kernel's work, bytes and time."], "")
    points = [point for each in drawn for point in _points(each, work)]
    used = {name for point in points for name in (point.peak, point.level)}
    peaks = [each for each in _peaks(drawn) if each.name in used]
    bandwidths = [
        each._replace(value=each.value / _bytes_in_a_unit(work))
        for each in _bandwidths(drawn)
        if each.name in used
    ]
    notes = list(dict.fromkeys(_notes(work, profiles, drawn)))
    if lacking := sorted(used - {each.name for each in (*peaks, *bandwidths)}):
        notes.append(f"No ceiling is known for {', '.join(lacking)}.")
    return Roofline(work, peaks, bandwidths, points, notes, "")


def _work_to_draw(profiles: Sequence[Profile]) -> WorkUnit:
    """Choose FLOP only if FP32 was counted: a few FP64 operations must not stand for all work."""
    counted_fp32 = [each for each in profiles if each.figure(quantities.FLOP["FP32"])]
    has_points = any(any(_points(each, WorkUnit.FLOP)) for each in counted_fp32)
    return WorkUnit.FLOP if has_points else WorkUnit.INSTRUCTIONS


def _bytes_in_a_unit(work: WorkUnit) -> int:
    return 1 if work is WorkUnit.FLOP else SECTOR_BYTES


def _points(profile: Profile, work: WorkUnit) -> Iterator[Point]:
    kinds = quantities.FLOP if work is WorkUnit.FLOP else {INSTRUCTIONS: quantities.INSTRUCTIONS}
    done = {name: profile.value(each) or 0 for name, each in kinds.items()}
    peak = max(done, key=lambda name: done[name])
    total, duration = done[peak], profile.figure(quantities.DURATION)
    if not (total and duration and duration.value):
        return
    rate = total / number(duration)
    for level, traffic in _traffic(profile).items():
        intensity = total * _bytes_in_a_unit(work) / number(traffic)
        is_estimated = Standing.ESTIMATED in (traffic.standing, duration.standing)
        yield Point(profile.kernel, level, peak, intensity, rate, profile.time_s, is_estimated)


def _traffic(profile: Profile) -> dict[str, Figure]:
    levels = {
        "DRAM": profile.dram_bytes,
        "L2": profile.figure(quantities.L2_BYTES),
        "L1": profile.figure(quantities.L1_BYTES),
    }
    return {level: figure for level, figure in levels.items() if figure and figure.value}


def _peaks(profiles: Sequence[Profile]) -> Iterator[Ceiling]:
    """Give the peak rates, by the run's own SMs and clock if known: ncu lowers the clock."""
    jetson = profiles[0].jetson
    sms, clock_hz = _highest(profiles, quantities.SMS), _highest(profiles, quantities.CLOCK)
    is_assumed = not (sms and clock_hz)
    per_sm: dict[str, int | None] = {INSTRUCTIONS: SCHEDULERS_PER_SM}
    if jetson:
        per_sm.update(FP32=jetson.chip.fp32_per_cycle, FP64=jetson.chip.fp64_per_cycle)
        sms = sms or jetson.fastest.sms
        clock_hz = clock_hz or profiles[0].board.max_hz or jetson.fastest.top_hz
    if not clock_hz:
        return
    for name in (*quantities.PEAK_FLOP, INSTRUCTIONS):
        at = f"at {clock_hz / 1e6:,.0f} MHz"
        told = quantities.PEAK_FLOP.get(name)
        if told and (per_cycle := _highest(profiles, told)):
            yield Ceiling(name, per_cycle * clock_hz, False, f"the profile, {at}")
        elif sms and (each := per_sm.get(name)):
            source = f"{counted(int(sms), 'SM')} {at}"
            yield Ceiling(name, sms * each * clock_hz, is_assumed, source)


def _bandwidths(profiles: Sequence[Profile]) -> Iterator[Ceiling]:
    told = [quantities.PEAK_L2, quantities.PEAK_L1]
    if jetson := profiles[0].jetson:
        module = jetson.fastest
        source = f"the peak of the {module.name}"
        if len(jetson.modules) > 1:
            source = "the highest peak that this module may have"
        yield Ceiling("DRAM", module.dram_bytes_per_s, True, source)
    else:
        told.insert(0, quantities.PEAK_OWN_DRAM)
    for quantity in told:
        # The longest kernel's, since a share of the peak is printed with few digits.
        if value := next(filter(None, (each.value(quantity) for each in profiles)), None):
            yield Ceiling(quantity.label, value, False, "the profile")


def _highest(profiles: Sequence[Profile], quantity: Quantity) -> float:
    return max(each.value(quantity) or 0 for each in profiles)


def _notes(work: WorkUnit, profiles: Sequence[Profile], drawn: Sequence[Profile]) -> Iterator[str]:
    if work is WorkUnit.FLOP:
        yield "A point counts the precision that its kernel uses most, and leaves out tensor cores."
    elif any(each.value(quantities.FLOP["FP32"]) == 0 for each in drawn):
        yield "No FP32 operation was counted, so this counts instructions."
    else:
        yield "This counts instructions in place of FLOP, which needs no hazard."
    if left_out := len(profiles) - len(drawn):
        yield f"It leaves out {counted(left_out, 'kernel')} with no such work, traffic or time."
    for profile in drawn:
        for figure in (*_traffic(profile).values(), *profile.figures(quantities.DURATION)):
            yield from (*figure.notes, *figure.doubts)
    jetson = drawn[0].jetson
    if jetson and jetson.doubt and any(each.dram_bytes for each in drawn):
        yield jetson.doubt
