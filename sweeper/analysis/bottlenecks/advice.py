"""What to try next on one kernel, the most promising first."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from sweeper.analysis.bottlenecks import quantities
from sweeper.analysis.bottlenecks.limits import BUSY, NEAR_PEAK, Limit, Loads
from sweeper.analysis.bottlenecks.profiles import Profile, number, rounded
from sweeper.analysis.memory import Figure
from sweeper.data.peaks import WARP_THREADS

# These five are the thresholds of Nsight Compute's rules.
IDLE_ISSUE_SLOTS = 80  # Stalls cost nothing while the schedulers are busier than this.
MAIN_STALL = 30
LOW_OCCUPANCY, OCCUPANCY_GAP = 80, 10
FEW_THREADS = 24
MANY_CONFLICTS = 10

FIND_OUT = "find out"  # The key of advice to collect more.

LOW_EFFICIENCY = 75
MUCH_LOCAL = 10
HALF_OCCUPANCY = 50
WIDEST_REQUEST = 16  # The sectors of a warp whose threads take 16 bytes each, side by side.
# What a waste counts for when it is not on the side that limits the kernel.
_OTHER_SIDE_WEIGHT = 0.3
# A named waste of more than this share comes before advice on the limit as a whole.
_GENERAL_PROMISE = 0.25

_STALL_ADVICE = {
    "stall_memory": "Load early and use late, keep reused data in shared memory, or add warps.",
    "stall_shared": "Look for bank conflicts, and keep values that are used often in registers.",
    "stall_result": "Give each thread independent work, by unrolling or with more elements each.",
    "stall_barrier": "Even out the work between barriers, use fewer, or use smaller blocks.",
    "stall_fence": "Use fewer fences, or ones with a narrower scope.",
    "stall_memory_queue": "Make fewer and wider accesses, such as float4.",
    "stall_shared_queue": "Make fewer and wider accesses to shared memory.",
    "stall_texture_queue": "Make fewer and wider fetches. On some GPUs, FP64 waits here too.",
    "stall_pipe": "Mix in other kinds of instructions, or use a cheaper precision.",
    "stall_fetch": "Unroll and inline less. In a very short kernel, this is only its start-up.",
    "stall_constants": "Have all threads of a warp read one constant, or lengthen a short kernel.",
    "stall_branch": "Use fewer branches, or replace short ones with arithmetic.",
    "stall_drain": "Spread the stores over the kernel, in place of making them all at its end.",
    "stall_sleep": "Sleep less, or for shorter.",
}
_PIPE_ADVICE = {
    "fp64_unit": "It is many times slower than FP32. Use float, and write 0.5f in place of 0.5.",
    "special_unit": "Compute sines, roots, divisions and conversions once, or look them up.",
    "load_store_unit": "Make fewer and wider accesses, and keep values in registers.",
    "integer_unit": "Simplify the indexing, and move it out of the inner loop.",
    "tensor_unit": "What is left is a lower precision, such as INT8, or a smaller problem.",
}
_LESS_ARITHMETIC = "Do less arithmetic, or move it to FP16 or the tensor cores."
_LESS_TRAFFIC = "Use narrower types, and fuse kernels that share data."
_SHARED_DRAM = f"{_LESS_TRAFFIC} The CPU and the other engines use the same DRAM."
_ANY_CAP = "Try another block size, fewer registers or less shared memory."
_BLOCK_LIMIT_ADVICE = {
    "blocks_by_warps": "The block size is the cap: try 128 or 256 threads.",
    "blocks_by_blocks": "The blocks are too small to fill an SM: try 128 or 256 threads.",
    "blocks_by_registers": "Registers are the cap: use fewer, as with __launch_bounds__.",
    "blocks_by_shared_mem": "Shared memory is the cap: use smaller tiles.",
}


class Advice(NamedTuple):
    key: str
    title: str
    text: str  # What was seen, with its figures, and then what to try.
    figures: tuple[Figure, ...]
    promise: float  # From 0 to 1. It orders a kernel's advice, and predicts no speed-up.


def advice_for(profile: Profile, loads: Loads) -> list[Advice]:
    wastes = (_stall, _occupancy, _divergence, _uncoalesced, _local_memory)
    found = list(_on_the_limit(profile, loads))  # It wins a tie.
    found += [advice for waste in wastes for advice in waste(profile, loads.limit)]
    found += _bank_conflicts(profile, loads)
    return sorted(found, key=lambda advice: -advice.promise)


def _on_the_limit(profile: Profile, loads: Loads) -> Iterator[Advice]:
    limit = loads.limit
    if limit is Limit.SMALL_GRID and loads.waves:
        text = (
            "Batch the inputs, or split the work over more threads. If there is no more work, "
            "fuse the kernel with its neighbours, or run it beside them on another stream."
        )
        yield Advice("grid", "Launch a larger grid", text, (loads.waves,), 1.0)
    if limit is Limit.LATENCY and not profile.figures(*quantities.STALLS):
        text = "The preset `bottleneck` collects the reasons for its stalls, and its wastes."
        yield Advice(FIND_OUT, "Find out what it waits for", text, (), 0.0)
    elif limit is Limit.LATENCY:
        text = (
            "Give the GPU more to do while it waits: independent work in each thread, more warps, "
            "or fewer barriers. A kernel of a few microseconds is better fused with its neighbours."
        )
        yield Advice("latency", "Hide the waiting", text, (), 0.0)
    if limit in (Limit.COMPUTE, Limit.BALANCED):
        yield _less_compute(profile)
    if limit in (Limit.MEMORY, Limit.BALANCED) and (memory := loads.busiest_memory):
        text = _less_traffic(profile, loads, number(memory))
        yield Advice("traffic", "Move fewer bytes", text, (memory,), _GENERAL_PROMISE)


def _is_dram_busiest(profile: Profile, loads: Loads) -> bool:
    busiest = loads.busiest_memory
    if not busiest:
        return False
    if profile.jetson:
        return busiest is loads.dram
    return (profile.value(quantities.OWN_DRAM_LOAD) or 0) >= number(busiest) - 1


def _less_traffic(profile: Profile, loads: Loads, busiest: float) -> str:
    """Advise on the busiest level of memory. One below the memory figure is ruled out."""
    if _is_dram_busiest(profile, loads):
        return _SHARED_DRAM if profile.jetson else f"DRAM is the busiest level. {_LESS_TRAFFIC}"
    l2 = profile.value(quantities.L2_LOAD)
    dram = loads.dram if profile.jetson else profile.figure(quantities.OWN_DRAM_LOAD)
    if l2 is None or dram is None:
        return _LESS_TRAFFIC
    if l2 >= busiest - 1:
        return "L2 is the busiest level. Keep reused data in shared memory, or use narrower types."
    return "L1 and shared memory are the busiest. Load wider, and reuse values from registers."


def _less_compute(profile: Profile) -> Advice:
    pipe = max(profile.figures(*quantities.PIPES), key=number, default=None)
    if not pipe or number(pipe) < BUSY:
        return Advice(
            "arithmetic", "Run fewer instructions", _LESS_ARITHMETIC, (), _GENERAL_PROMISE
        )
    remedy = _PIPE_ADVICE.get(pipe.quantity.key, _LESS_ARITHMETIC)
    text = f"{pipe.quantity.label}: {rounded(pipe)} busy. {remedy}"
    if pipe.quantity is quantities.FP64:
        return Advice("arithmetic", "Avoid double precision", text, (pipe,), number(pipe) / 100)
    return Advice("arithmetic", "Relieve the busiest unit", text, (pipe,), _GENERAL_PROMISE)


def _stall(profile: Profile, limit: Limit) -> Iterator[Advice]:
    stall = max(profile.figures(*quantities.STALLS), key=number, default=None)
    issuing = profile.value(quantities.ISSUE_SLOTS) or 0
    if stall and MAIN_STALL < number(stall) <= 100 and issuing < IDLE_ISSUE_SLOTS:
        waiting = stall.quantity.label.lower()
        text = f"That is {rounded(stall)} of its warps' time. "
        text += _STALL_ADVICE[stall.quantity.key]
        # A stall is a symptom, so a waste of the same size, which may be its cause, comes first.
        promise = 0.5 * _promise(number(stall), limit, Limit.LATENCY)
        yield Advice("stall", f"Cut the {waiting}", text, (stall,), promise)


def _occupancy(profile: Profile, limit: Limit) -> Iterator[Advice]:
    achieved = profile.figure(quantities.OCCUPANCY)
    possible = profile.figure(quantities.POSSIBLE_OCCUPANCY)
    # A small grid explains a low occupancy, and near a peak more warps would not help.
    busiest = max(map(number, profile.figures(quantities.COMPUTE, quantities.MEMORY)), default=0)
    if limit is Limit.SMALL_GRID or busiest >= NEAR_PEAK:
        return
    if possible and number(possible) < LOW_OCCUPANCY:
        cap = min(profile.figures(*quantities.BLOCK_LIMITS), key=number, default=None)
        remedy = _BLOCK_LIMIT_ADVICE[cap.quantity.key] if cap else _ANY_CAP
        text = f"An SM can hold only {rounded(possible)} of its warps of this kernel. {remedy}"
        promise = 0.7 * _promise(100 - number(possible), limit, Limit.LATENCY)
        yield Advice(
            "occupancy", "Raise occupancy", text, (possible, *filter(None, [cap])), promise
        )
    if possible and achieved and number(possible) - number(achieved) > OCCUPANCY_GAP:
        text = (
            f"Occupancy is {rounded(achieved)} where {rounded(possible)} is possible. Some warps "
            "or blocks end early: even out their work, or launch more and smaller blocks."
        )
        promise = 0.7 * _promise(number(possible) - number(achieved), limit, Limit.LATENCY)
        yield Advice("imbalance", "Even out the work", text, (achieved, possible), promise)
    if achieved and not possible and number(achieved) < HALF_OCCUPANCY:
        text = f"Occupancy is {rounded(achieved)}. {_ANY_CAP}"
        promise = 0.7 * _promise(100 - number(achieved), limit, Limit.LATENCY)
        yield Advice("occupancy", "Raise occupancy", text, (achieved,), promise)


def _divergence(profile: Profile, limit: Limit) -> Iterator[Advice]:
    threads = profile.figure(quantities.ACTIVE_THREADS)
    if threads and 0 < number(threads) < FEW_THREADS:
        text = (
            f"Only {number(threads):.3g} of a warp's 32 threads are active on average. Have "
            "neighbouring threads take the same branches, and make blocks a multiple of 32."
        )
        promise = _promise(100 - 100 * number(threads) / WARP_THREADS, limit, Limit.COMPUTE)
        yield Advice("divergence", "Reduce divergence", text, (threads,), promise)


def _uncoalesced(profile: Profile, limit: Limit) -> Iterator[Advice]:
    # A kernel that makes no such access has an efficiency of 0.
    used = [each for each in profile.figures(*quantities.USED_BYTES) if each.value]
    worst = min(used or profile.figures(quantities.USED_SECTORS), key=number, default=None)
    widest = max(profile.figures(*quantities.SECTORS_PER_REQUEST), key=number, default=None)
    if worst and number(worst) < LOW_EFFICIENCY:
        figure, wasted = worst, 100 - number(worst)
        seen = f"Only {rounded(worst)} of the bytes that global {_accesses(worst)} move are used."
    elif not worst and widest and number(widest) > WIDEST_REQUEST:
        figure, wasted = widest, 100 - 100 * 4 / number(widest)
        seen = f"Global {_accesses(widest)} touch {number(widest):.3g} sectors; 32 floats need 4."
    else:
        return
    remedy = "Have neighbouring threads use neighbouring addresses, as in a structure of arrays."
    global_share = 1 - _local_percent(profile) / 100
    promise = _promise(wasted * global_share, limit, Limit.MEMORY)
    yield Advice("uncoalesced", "Coalesce global accesses", f"{seen} {remedy}", (figure,), promise)


def _local_memory(profile: Profile, limit: Limit) -> Iterator[Advice]:
    share = profile.figure(quantities.LOCAL_SHARE)
    if share and number(share) >= MUCH_LOCAL:
        how_much = rounded(share) if _local_percent(profile) < 100 else "nearly all"
        text = (
            f"It is {how_much} of the traffic: spilled registers, or a thread's own "
            "arrays. Index such arrays with constants, shrink them, or allow more registers."
        )
        promise = _promise(_local_percent(profile), limit, Limit.MEMORY)
        yield Advice("local memory", "Use less local memory", text, (share,), promise)


def _local_percent(profile: Profile) -> float:
    """Give local memory's share, at most 100: nvprof counts part and whole in different passes."""
    return min(profile.value(quantities.LOCAL_SHARE) or 0, 100)


def _bank_conflicts(profile: Profile, loads: Loads) -> Iterator[Advice]:
    worst = max(profile.figures(*quantities.BANK_CONFLICTS), key=number, default=None)
    if worst and MANY_CONFLICTS <= number(worst) <= 100:
        text = (
            f"They cause {rounded(worst)} of the transactions of shared {_accesses(worst)}. Pad "
            "each row of the tile by one element, so that a warp's threads use different banks."
        )
        promise = _promise(number(worst), loads.limit, Limit.MEMORY)
        if loads.limit is Limit.MEMORY and _is_dram_busiest(profile, loads):
            # Conflicts move no bytes from DRAM, so advice on those goes first.
            promise *= _GENERAL_PROMISE
        yield Advice("bank conflicts", "Remove bank conflicts", text, (worst,), promise)


def _accesses(figure: Figure) -> str:
    return {"load": "loads", "store": "stores"}.get(figure.quantity.key.split("_")[0], "accesses")


def _promise(wasted_percent: float, limit: Limit, side: Limit) -> float:
    """Weigh a waste by whether it is on the limiting side. Without one, any waste may matter."""
    is_aside = limit in (Limit.COMPUTE, Limit.MEMORY) and limit is not side
    is_aside |= limit is Limit.BALANCED and side is Limit.LATENCY
    return wasted_percent / 100 * (_OTHER_SIDE_WEIGHT if is_aside else 1)
