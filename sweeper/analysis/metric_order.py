"""The order in which a kernel's metrics are shown: those that tell most come first."""

from __future__ import annotations

from typing import Collection, Mapping, Sequence

from sweeper.analysis.measures import Measure

# Under ncu's own names, only one of these would fit on the screen.
SHORT_HEADINGS = {
    "sm__throughput.avg.pct_of_peak_sustained_elapsed": "Compute, of peak",
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": "Memory, of peak",
    "sm__warps_active.avg.pct_of_peak_sustained_active": "Achieved occupancy",
    "l1tex__t_sector_hit_rate.pct": "L1 hits",
    "lts__t_sector_hit_rate.pct": "L2 hits",
    "smsp__issue_active.avg.pct_of_peak_sustained_active": "Issue slots busy",
    "launch__registers_per_thread": "Registers",
    "launch__waves_per_multiprocessor": "Waves",
}
# How busy the GPU was, how full, and how well its caches did.
_HEADLINES = (
    *SHORT_HEADINGS,
    # ncu's details page, which prints labels.
    "Compute (SM) Throughput",
    "Memory Throughput",
    "Achieved Occupancy",
    "L1/TEX Hit Rate",
    "L2 Hit Rate",
    "Executed Ipc Active",
    "Registers Per Thread",
    "Waves Per SM",
    # nvprof.
    "achieved_occupancy",
    "ipc",
    "sm_efficiency",
    "warp_execution_efficiency",
    "gld_efficiency",
    "gst_efficiency",
    "tex_cache_hit_rate",
    "l2_tex_read_hit_rate",
    "stall_memory_dependency",
    "flop_sp_efficiency",
    # perf.
    "task-clock",
    "cycles",
    "instructions",
    "cache-misses",
    "branch-misses",
)
# ncu adds these to every report. They describe the machine or the profiler, and no kernel.
_NOT_OF_A_KERNEL = ("device__", "c2clink__", "nvlink__", "numa__", "profiler__")


def rank_by_name(metric: str) -> tuple[bool, int]:
    """Give a sort key: the headlines come first, and what describes the machine last."""
    place = _HEADLINES.index(metric) if metric in _HEADLINES else len(_HEADLINES)
    return metric.startswith(_NOT_OF_A_KERNEL), place


def most_useful_first(metrics: Sequence[str], rows: Collection[Mapping[str, Measure]]) -> list[str]:
    """Sort metrics: the headlines, what differs between kernels, what does not, then zeros."""

    def rank(metric: str) -> tuple[bool, bool, int, bool]:
        means = {row[metric].mean for row in rows if metric in row}
        is_all_zero, is_constant = means <= {0}, len(means) < 2
        is_of_no_kernel, place = rank_by_name(metric)
        return is_of_no_kernel, is_all_zero, place, is_constant

    return sorted(metrics, key=rank)
