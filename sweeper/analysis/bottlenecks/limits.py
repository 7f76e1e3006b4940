"""What limits one kernel. The thresholds are those of Nsight Compute's Speed of Light rule."""

from __future__ import annotations

import math
from enum import Enum
from typing import NamedTuple, Sequence

from sweeper.analysis.bottlenecks import quantities
from sweeper.analysis.bottlenecks.profiles import Profile, number
from sweeper.analysis.memory import Figure
from sweeper.analysis.recipes import Quantity, Standing
from sweeper.data.peaks import REGISTERS_PER_SM, WARP_THREADS

NEAR_PEAK = 80  # This and the next two are in percent of a unit's peak.
BUSY = 60
APART = 10


class Limit(str, Enum):
    COMPUTE = "compute"
    MEMORY = "memory"
    BALANCED = "balanced"
    LATENCY = "latency"
    SMALL_GRID = "small grid"
    UNKNOWN = "unknown"


class Loads(NamedTuple):
    """How busy a kernel kept the GPU, as far as that is known."""

    compute: Figure | None
    memory: Figure | None  # As the profiler sees it, which on a Jetson is without the DRAM.
    dram: Figure | None  # Only on a Jetson.
    waves: Figure | None  # How many times over the grid fills the GPU.

    @property
    def busiest_memory(self) -> Figure | None:
        return max(filter(None, (self.memory, self.dram)), key=number, default=None)

    @property
    def limit(self) -> Limit:
        compute, memory = (number(it) if it else 0 for it in (self.compute, self.busiest_memory))
        higher = Limit.COMPUTE if compute >= memory else Limit.MEMORY
        if max(compute, memory) >= NEAR_PEAK:
            return higher
        if not (self.compute and self.memory):
            return Limit.UNKNOWN
        if max(compute, memory) < BUSY:
            is_small = self.waves is not None and number(self.waves) < 1
            return Limit.SMALL_GRID if is_small else Limit.LATENCY
        return higher if abs(compute - memory) >= APART else Limit.BALANCED

    @property
    def limit_without_dram(self) -> Limit:
        """The limit as the profiler sees it, which on a Jetson is without the DRAM."""
        return self._replace(dram=None).limit


def loads_of(profile: Profile) -> Loads:
    return Loads(_compute(profile), _memory(profile), _dram(profile), _waves(profile))


def limit_on_the_slowest_module(profile: Profile, loads: Loads) -> Limit:
    """Give the limit if the DRAM is the slowest that the module may have, not the fastest."""
    jetson = profile.jetson
    if not (jetson and jetson.doubt and loads.dram):
        return loads.limit
    factor = jetson.fastest.dram_bytes_per_s / jetson.slowest.dram_bytes_per_s
    return loads._replace(dram=loads.dram._replace(value=factor * number(loads.dram))).limit


def may_wait_for_dram(profile: Profile, loads: Loads) -> bool:
    """Whether a Jetson's DRAM was not measured, and a full one would change the limit."""
    if loads.dram or not profile.jetson or loads.limit in (Limit.MEMORY, Limit.UNKNOWN):
        return False
    return loads.compute is None or number(loads.compute) < NEAR_PEAK


def _compute(profile: Profile) -> Figure | None:
    if figure := profile.figure(quantities.COMPUTE):
        return figure
    parts = profile.figures(quantities.ISSUE_SLOTS, *quantities.PIPES)
    return _busiest(quantities.COMPUTE, parts, quantities.ISSUE_SLOTS)


def _memory(profile: Profile) -> Figure | None:
    if figure := profile.figure(quantities.MEMORY):
        return figure
    parts = profile.figures(*quantities.CACHES)
    if not profile.jetson:
        parts += profile.figures(quantities.OWN_DRAM_LOAD)
    return _busiest(quantities.MEMORY, parts, quantities.L2_LOAD)


def _busiest(whole: Quantity, parts: Sequence[Figure], needed: Quantity) -> Figure | None:
    """Estimate a whole by its busiest part, as nvprof has no figure for it.

    One idle part says nothing of the others, so that gives None.
    """
    top = max(parts, key=number, default=None)
    is_enough = len(parts) > 1 and any(each.quantity is needed for each in parts)
    if not top or not (is_enough or number(top) >= NEAR_PEAK):
        return None
    notes = dict.fromkeys(note for each in parts for note in each.notes)
    formula = f"max({', '.join(each.formula for each in parts)})"
    return Figure(whole, top.value, Standing.ESTIMATED, formula, tuple(notes), top.doubts)


def _dram(profile: Profile) -> Figure | None:
    jetson, traffic = profile.jetson, profile.dram_bytes
    duration = profile.figure(quantities.DURATION)
    if not (jetson and traffic and duration and duration.value):
        return None
    peak = jetson.fastest.dram_bytes_per_s
    load = 100 * number(traffic) / number(duration) / peak
    doubts = [*traffic.doubts, jetson.doubt]
    if load > 100:
        doubts.append("The estimate of DRAM traffic is over the module's peak, so it is too high.")
    formula = f"({traffic.formula}) / duration / {peak / 1e9:g} GB/s"
    notes, said = (*traffic.notes, *duration.notes), tuple(filter(None, doubts))
    return Figure(quantities.DRAM_LOAD, min(load, 100), Standing.ESTIMATED, formula, notes, said)


def _waves(profile: Profile) -> Figure | None:
    if figure := profile.figure(quantities.WAVES):
        return figure
    if not (jetson := profile.jetson):
        return None
    sms, chip = profile.value(quantities.SMS) or jetson.fewest_sms, jetson.chip
    blocks, threads = profile.value(quantities.BLOCKS), profile.value(quantities.BLOCK_THREADS)
    if blocks and threads:
        warps = math.ceil(threads / WARP_THREADS)
        registers = (profile.value(quantities.REGISTERS) or 1) * warps * WARP_THREADS
        room = min(chip.blocks_per_sm, chip.warps_per_sm // warps, REGISTERS_PER_SM // registers)
        waves, formula = blocks / (sms * max(room, 1)), "blocks / the blocks that the SMs hold"
        assumed = "it used no shared memory"
    elif launched := profile.value(quantities.WARPS):
        waves, formula = launched / (sms * chip.warps_per_sm), "warps / the warps that the SMs hold"
        assumed = "it used few registers and no shared memory"
    else:
        return None
    note = f"Waves are estimated from the launch's size, as if {assumed}."
    return Figure(quantities.WAVES, waves, Standing.ESTIMATED, formula, (note,))
