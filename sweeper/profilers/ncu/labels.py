"""The metrics behind the labels that ncu's details page prints in place of their names."""

from __future__ import annotations

import re

_ELAPSED = "avg.pct_of_peak_sustained_elapsed"
_ACTIVE = "avg.pct_of_peak_sustained_active"

# Those that the analysis reads, from the section files. Later labels of a row are older ones.
_LABELS = {
    f"sm__throughput.{_ELAPSED}": ("Compute (SM) Throughput", "Compute (SM) [%]", "SM [%]"),
    f"gpu__compute_memory_throughput.{_ELAPSED}": ("Memory Throughput", "Memory [%]"),
    f"gpu__dram_throughput.{_ELAPSED}": ("DRAM Throughput", "SOL DRAM"),
    f"lts__throughput.{_ELAPSED}": ("L2 Cache Throughput", "SOL L2 Cache"),
    f"sm__inst_issued.{_ACTIVE}": ("Issue Slots Busy",),
    f"sm__warps_active.{_ACTIVE}": ("Achieved Occupancy",),
    "gpu__time_duration.sum": ("Duration",),
    "gpc__cycles_elapsed.avg.per_second": ("SM Frequency",),
    "sm__maximum_warps_per_active_cycle_pct": ("Theoretical Occupancy",),
    "smsp__inst_executed.sum": ("Executed Instructions",),
    "smsp__issue_active.avg.per_cycle_active": ("Issued Warp Per Scheduler",),
    "smsp__thread_inst_executed_per_inst_executed.ratio": ("Avg. Active Threads Per Warp",),
    "launch__waves_per_multiprocessor": ("Waves Per SM",),
    "launch__sm_count": ("# SMs",),
    "launch__grid_size": ("Grid Size",),
    "launch__block_size": ("Block Size",),
    "launch__registers_per_thread": ("Registers Per Thread",),
    "launch__occupancy_limit_blocks": ("Block Limit SM",),
    "launch__occupancy_limit_registers": ("Block Limit Registers",),
    "launch__occupancy_limit_shared_mem": ("Block Limit Shared Mem",),
    "launch__occupancy_limit_warps": ("Block Limit Warps",),
}
_METRICS = {label: metric for metric, labels in _LABELS.items() for label in labels}
_QUALIFIER = re.compile(r" \([^()]*\)$")  # Added where one label stands for two metrics.


def metric_behind(name: str, unit: str = "") -> str:
    """Return the metric that a known label stands for, and any other name as it is."""
    label = _QUALIFIER.sub("", name)
    if label == "Memory Throughput" and unit == "B/s":
        return "dram__bytes.sum.per_second"
    return _METRICS.get(label, name)
