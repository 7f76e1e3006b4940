"""Reasons to doubt a value that was collected. A value is flagged, and never changed."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import Iterable

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt
from sweeper.profilers.readings import Value

MEANINGS = {
    "simulated": "It comes from a simulated board, and says nothing about a real one.",
    "translated": "An nvprof metric, computed from ncu's counters by NVIDIA's formula.",
    "unscaled": "An older sweep's sum over all SMs. Divide it by their number for nvprof's metric.",
    "user_space_only": "Without root, perf left out what the kernel did for the workload.",
    "mixed_shapes": "A mean over launches of several shapes, which may be like none of them.",
    "scaled": "perf counted it for only a part of the run, and scaled it up to the whole.",
    "other_clocks": "The power mode or the clock limits differed from most other attempts'.",
    "workload_changed": "A file of the workload had changed since the sweep began.",
    "application_replay": "It was salvaged by application replay, so each pass had its own run.",
    "kernels_left_out": "It was salvaged by leaving out some kernels, which have no value.",
    "other_launches": "It was salvaged from other launches than the rest, as none was skipped.",
    "run_failed": "It was imported from a run that also reported an error.",
    "too_short": "The run was over before the sensor could give a reading of it alone.",
    "partly_sampled": "The sensor failed or blocked for a part of the run.",
    "partial_match": "The --capture pattern took only a part of a longer number.",
    "some_launches": "A total of only the launches that a cap or --top let ncu time.",
    "over_100_percent": "A rate above 100%: its two counters were not read in the same pass.",
    "known_false_zero": "Such a counter is known to read 0 on this board, whatever the traffic.",
}
# Values with these flags are no measurement of what their name says.
MISLEADING = frozenset({"known_false_zero", "too_short", "partial_match", "some_launches"})
# Every salvaged value has one of these.
SALVAGED = frozenset({"application_replay", "kernels_left_out"})
# A figure that is computed from a value with one of these flags says so.
OF_OTHER_RUNS = ("application_replay", "other_launches")
_RATE = re.compile("hit[_ ]rate|efficiency", re.IGNORECASE)  # ncu's label is "L2 Hit Rate".
# By a word of the board's name. A Tegra's GPU has no memory of its own, and no DRAM unit.
_DEAD_COUNTERS = {
    "orin": ("dram__", "DRAM "),
    "xavier": ("dram__", "DRAM ", "lts__d_sectors_fill_device"),
    "thor": ("dram__", "DRAM ", "mcc__"),
    "nano": ("sysmem_",),
    "tegra x1": ("sysmem_",),  # A Nano's GPU, which is all that an imported log names.
}
_CLOCKS = ("power_mode", "gpu_min_hz", "gpu_max_hz", "cpu_min_khz", "cpu_max_khz")


def value_flag(board: str, value: Value) -> str:
    """Give the flag that a value earns by itself, or an empty text."""
    if value.flag or isinstance(value.value, str):
        return value.flag
    if value.value == 0:
        return "known_false_zero" if value.metric.startswith(_dead_counters(board)) else ""
    is_over = value.unit in ("%", "") and max(value.value, value.max or 0) > 100
    return "over_100_percent" if is_over and _RATE.search(value.metric) else ""


@lru_cache(maxsize=None)
def _dead_counters(board: str) -> tuple[str, ...]:
    """Give the prefixes of counters that read 0 on a board such as "Jetson Orin Nano"."""
    return next((starts for word, starts in _DEAD_COUNTERS.items() if word in board.lower()), ())


def attempt_flags(history: History) -> dict[int, tuple[str, ...]]:
    """The flags that all values of an attempt share, by its number."""
    other_clocks, changed_from = _under_other_clocks(history.attempts), history.changed_from
    flags = {}
    for attempt in history.attempts:
        own = []
        if attempt.number in other_clocks:
            own.append("other_clocks")
        if changed_from and attempt.number >= changed_from:
            own.append("workload_changed")
        flags[attempt.number] = (*own, *_salvage_flags(attempt))
    return flags


def _salvage_flags(attempt: Attempt) -> tuple[str, ...]:
    workaround = attempt.step.workaround
    if not workaround:
        return ()
    if "launch_skip" in attempt.step.scope:
        return (workaround.flag, "other_launches")
    return (workaround.flag,)


def _under_other_clocks(attempts: Iterable[Attempt]) -> set[int]:
    """Find the attempts whose power mode or clock limits differ from the usual ones.

    A limit that the board did not tell does not differ: a GPU's may appear only later.
    """
    delivering = [attempt for attempt in attempts if attempt.delivered]
    others: set[int] = set()
    for name in _CLOCKS:
        told = {each.number: each.conditions.get(name) for each in delivering}
        known = {number: limit for number, limit in told.items() if limit is not None}
        for usual, _ in Counter(known.values()).most_common(1):
            others.update(number for number, limit in known.items() if limit != usual)
    return others
