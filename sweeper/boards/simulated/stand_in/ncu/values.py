"""A launch's value for any sub-metric, all from the totals of its counters."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from ..invented import fraction
from ..state import Json
from .catalog import kind_of
from .counters import common_name, total

_IN_AN_SM = {"sm": 1, "smsp": 4, "l1tex": 1, "idc": 1}
_CYCLES = re.compile(r"\w+?__cycles_(active|elapsed|in_frame|in_region|idle)(_shader_cs)?")
# What one SM, or one of another unit, can count in a cycle. The first that fits the name holds.
_PEAKS = (
    ("thread", 128),
    ("lts__.*bytes", 64),
    ("lts__", 2),
    ("bytes", 512),
    ("sectors", 16),
    ("", 4),
)
# A ratio's name without "average_", the counters above and below its line, and its highest value.
_RATIOS = (
    (r"(\w*(?:sector|request))(\w*)_hit_rate", r"\1s\2_lookup_hit", r"\1s\2", 1),
    (r"(l1tex__t_)sectors_per_request(\w*)", r"\1sectors\2", r"\1requests\2", 32),
    (r"(sm__data_bytes)_per_sector(\w*)", r"\1\2", r"l1tex__t_sectors\2", 32),
    (r"(sm__data_bytes)_per_wavefront(\w*)", r"\1\2", r"l1tex__data_pipe_lsu_wavefronts\2", 128),
    (r"(sm__branch_targets)(\w*)", r"\1\2", r"\1", 1),
    (r"sm__warp_(issue_stalled\w*)_per_warp_active", r"sm__warps_\1", "sm__warps_active", 1),
    (r"(sm__thread_inst\w*)_per_inst_executed\w*", r"\1", "sm__inst_executed", 32),
    (r"(sm__threads_launched)_per_warp\w*", r"\1", "sm__warps_launched", 32),
    (r"sm__warp_latency_per_(\w*)", "sm__warps_active", r"sm__\1", 0),
    (r"sm__warp_latency_(issue_stalled\w*)", r"sm__warps_\1", "sm__warps_launched", 0),
    (r"sm__\w*warp_latency", "sm__warps_active", "sm__warps_launched", 0),
    (r"(sm__\w*)_per_warp", r"\1", "sm__warps_launched", 0),
    (r"(sm__\w*)_per_(issue_active|inst_executed)", r"\1", r"sm__\2", 0),
)
# A throughput is as high as the busiest of its counters.
_THROUGHPUTS = (
    ("sm__memory|l1tex__throughput", ("l1tex__data_pipe_lsu_wavefronts", "l1tex__t_sectors")),
    ("sm__", ("sm__issue_active",)),
    (r"l1tex__m_xbar\w+put(_pipe_lsu)?$", ("l1tex__m_xbar2l1tex_read_sectors",)),
    (r"l1tex__m_l1tex\w+put(_pipe_lsu)?$", ("l1tex__m_l1tex2xbar_write_sectors",)),
    ("lts__|ltc__|lrc__", ("lts__t_sectors",)),
    ("gpu__", ("lts__t_sectors", "l1tex__t_sectors", "l1tex__data_pipe_lsu_wavefronts")),
)


class _Rollup(NamedTuple):
    value: float
    instances: int  # How many of the unit the value covers.
    active_cycles: float  # Of one of them.


class Values:
    def __init__(self, launch: Json, gpu: Json) -> None:
        self._launch, self._counts, self._gpu = launch, launch["counts"], gpu
        self._seconds: float = self._counts["duration_ns"] / 1e9

    def of(self, name: str) -> float:
        base, _, suffix = name.partition(".")
        kind = kind_of(base)
        if kind == "Ratio":
            ratio, most = self._ratio(common_name(base).replace("average_", ""))
            return {"ratio": ratio, "max_rate": most, "pct": 100 * ratio / most}[suffix]
        if kind == "Throughput":
            return self._throughput(base, suffix)
        rollup, _, rate = suffix.partition(".")
        return self._rated(base, self._rollup(base, rollup), rate)

    def _rollup(self, base: str, rollup: str) -> _Rollup:
        """Work out a counter's sum, avg, max or min.

        Its work is spread evenly over the busy instances.
        """
        instances, busy = self._instances(base.partition("__")[0])
        active = self._counts["active_cycles"] // self._counts["busy_sms"]
        cycles = _CYCLES.fullmatch(base)
        if not cycles:
            whole = total(base, self._launch)
        elif cycles[1] == "active":
            whole = busy * active
        else:  # The clock ticks in every instance, all the time.
            left_out = active if cycles[1] == "idle" else 0
            busy, active = instances, self._counts["cycles"]
            whole = busy * (active - left_out)
        if rollup == "sum":
            return _Rollup(whole, instances, active * busy / instances)
        if rollup == "avg":
            return _Rollup(whole / instances, 1, active * busy / instances)
        if rollup == "max":
            return _Rollup(math.ceil(whole / busy), 1, active)
        return _Rollup(whole // busy if busy == instances else 0, 1, active)

    def _rated(self, base: str, rollup: _Rollup, rate: str) -> float:
        if not rate:
            return rollup.value
        if rate == "per_second":
            return rollup.value / self._seconds
        peak = self._peak(base) * rollup.instances
        cycles: float = rollup.active_cycles if "active" in rate else self._counts["cycles"]
        if rate.startswith("per_cycle"):
            return rollup.value / cycles
        if rate.startswith("pct"):
            return 100 * rollup.value / (peak * cycles)
        if rate == "peak_sustained":
            return peak
        return peak * cycles / (self._seconds if rate.endswith("per_second") else 1)

    def _instances(self, unit: str) -> tuple[int, int]:
        """How many the GPU has of the unit, and how many of them this launch keeps busy."""
        sms, busy_sms = self._gpu["sms"], self._counts["busy_sms"]
        if unit in _IN_AN_SM:
            return sms * _IN_AN_SM[unit], busy_sms * _IN_AN_SM[unit]
        if unit == "tpc":
            return sms // 2, math.ceil(busy_sms / 2)
        count = self._gpu["l2_slices"] if unit == "lts" else 1
        return count, count

    def _peak(self, base: str) -> float:
        if _CYCLES.fullmatch(base):
            return 1
        peak: float = next(peak for part, peak in _PEAKS if re.search(part, base))
        if re.search("warps_(active|eligible|issue_stalled)", base):
            peak = self._gpu["warps_per_sm"] * (2 if base.startswith("tpc") else 1)
        elif re.search("thread.*op(s?_f(add|mul|fma)|_fp32)", base):
            peak = self._gpu["lanes_per_sm"]
        return peak / 4 if base.startswith("smsp__") else peak

    def _ratio(self, name: str) -> tuple[float, float]:
        """The ratio, and its highest. One that has no limit is given a round number above it."""
        for pattern, above, below, most in _RATIOS:
            if match := re.fullmatch(pattern, name):
                whole = total(match.expand(below), self._launch)
                ratio = total(match.expand(above), self._launch) / whole if whole else 0.0
                return ratio, most or 2 ** int(ratio).bit_length()
        if "registers_per_thread" in name:
            return 32, 256
        return fraction(self._launch["function"], name), 1

    def _throughput(self, base: str, suffix: str) -> float:
        if base.startswith("mcc__"):
            return self._dram_percent(base)
        parts = next((parts for start, parts in _THROUGHPUTS if re.match(start, base)), ())
        return max((self.of(f"{part}.{suffix}") for part in parts), default=0.0)

    def _dram_percent(self, base: str) -> float:
        """Thor's are reported to read 0 whatever the traffic."""
        if self._gpu["chip"] == "gb10b" or re.search("srcnode_(?!gpu)", base):
            return 0.0
        sectors = self._counts["stores" if "op_write" in base else "l2_misses"]
        return float(100 * 32 * sectors / self._seconds / self._gpu["bytes_per_s"])
