"""Invented values that agree with each other, because all follow from a kernel's few numbers."""

from __future__ import annotations

import math
import re
from functools import cached_property

from sweeper.boards.simulated.gpus import Gpu
from sweeper.boards.simulated.kernels import BLOCK_THREADS, FakeKernel
from sweeper.boards.simulated.stand_in.invented import fraction
from sweeper.data.catalogs import Listed

_SECTOR_BYTES, _WORD_BYTES, _WARP = 32, 4, 32
# nvprof's reasons for a stall, besides waiting for memory, and ncu's name for each.
_STALLS = {
    "inst_fetch": "no_instruction",
    "exec_dependency": "wait",
    "texture": "tex_throttle",
    "sync": "barrier",
    "other": "misc",
    "not_selected": "not_selected",
}
_UNUSED = re.compile(
    r"local|surface|atom|reduction|gred|_[dh]p|fp_(16|64)|double|half|trap|trigger"
)


class Launch:
    """One launch of a kernel, counted from 1."""

    def __init__(self, kernel: FakeKernel, number: int, gpu: Gpu) -> None:
        self.kernel, self.gpu = kernel, gpu
        self._blocks = kernel.grid_of(number)
        self.shape = [self._blocks, 1, 1, BLOCK_THREADS, 1, 1]
        self.stream = kernel.stream_of(number)
        self._threads = self._blocks * BLOCK_THREADS
        self._warps = self._threads // _WARP
        noise = fraction(kernel.name, number)
        cold_cache = 0.9 if number == 1 else 1 - 0.02 * noise
        self._loads = round(self._sectors(kernel.loads) / kernel.coalescing)
        self._stores = self._sectors(kernel.stores)
        self._l2_reads = _even(self._loads * (1 - kernel.l1_hit_rate))
        self._l2_hits = _even(self._l2_reads * kernel.l2_hit_rate * cold_cache)
        self._l2_misses = self._l2_reads - self._l2_hits
        self._mix = {kind: self._warps * each for kind, each in _instructions(kernel).items()}
        self._instructions = sum(self._mix.values())
        self._issued = round(self._instructions * 1.01)
        self._conflicts = self._mix["shared_loads"] * kernel.bank_conflicts
        self._busy_sms = min(self._blocks, gpu.sms)
        self._memory_s = (self._l2_misses + self._stores) * _SECTOR_BYTES / gpu.bytes_per_s
        issue_s = self._instructions / (self._busy_sms * gpu.clock_hz * 3)
        self.duration_s = max(self._memory_s, issue_s) * (kernel.slack + 0.06 * noise) + 8e-6
        self._cycles = round(self.duration_s * gpu.clock_hz)
        self._active = round(self._cycles * 0.97) * self._busy_sms
        resident = gpu.warps_per_sm * (0.55 + 0.4 * fraction(kernel.name, "occupancy"))
        self._active_warps = round(self._active * min(resident, self._warps / self._busy_sms))

    def counts(self) -> dict[str, float]:
        """Return the counts from which the stand-in for ncu works out all of its metrics."""
        stalled = self._active_warps - self._issued
        loads = self._mix["global_loads"]
        load_hits = round(loads * self.kernel.l1_hit_rate)
        ncu_reasons = {"memory_dependency": "long_scoreboard", **_STALLS}
        return {
            "duration_ns": round(self.duration_s * 1e9),
            "cycles": self._cycles,
            "active_cycles": self._active,
            "busy_sms": self._busy_sms,
            "blocks": self._blocks,
            "warps": self._warps,
            "active_warps": self._active_warps,
            "eligible_warps": 2.5 * self._issued,
            **_same("issued selected", self._issued),
            "not_issued": 4 * self._active - self._issued,
            **{ncu_reasons[why]: stalled * share for why, share in self._stalls().items()},
            **self._mix,
            "conflicts": self._conflicts,
            "fetch_hits": self._instructions // 32,
            "fetch_misses": self._instructions // 2048,
            "load_hits": load_hits,
            "load_misses": loads - load_hits,
            "l1_hits": self._loads - self._l2_reads,
            "l2_reads": self._l2_reads,
            "l2_hits": self._l2_hits,
            "l2_misses": self._l2_misses,
            "stores": self._stores,
        }

    @cached_property
    def _known(self) -> dict[str, float]:
        return {**self._traffic(), **self._cache_events(), **self._work()}

    def value(self, metric: Listed) -> float:
        """Return the value of one of nvprof's metrics or events."""
        name = metric.name
        if name.startswith("sysmem_") and self.gpu.chip == "gm20b":
            return 0  # As in every public log of a Nano, whatever the traffic.
        if name in self._known:
            return self._known[name]
        if metric.unit == "B/s":
            sectors = self._known.get(name.replace("throughput", "transactions"), 0)
            return sectors * _SECTOR_BYTES / self.duration_s
        is_unused = _UNUSED.search(name) or ("shared" in name and not self.kernel.shared_loads)
        if is_unused:
            return 0.0 if "per_request" in name else 0
        share = fraction(self.kernel.name, name)
        if metric.unit == "%":
            return 70 + 30 * share
        if metric.unit == "level":
            return 1 + int(3 * share)
        return 1.0 if "per_request" in name else round(self._warps * 4 * share)

    def _sectors(self, words_per_thread: int) -> int:
        return self._threads * words_per_thread * _WORD_BYTES // _SECTOR_BYTES

    def _traffic(self) -> dict[str, float]:
        kernel = self.kernel
        per_s = _SECTOR_BYTES / self.duration_s
        shared_loads = self._mix["shared_loads"]
        shared_reads = shared_loads + self._conflicts
        return {
            "gld_requested_throughput": self._sectors(kernel.loads) * per_s,
            "gst_requested_throughput": self._stores * per_s,
            "gld_efficiency": 100 * kernel.coalescing,
            "gst_efficiency": 100.0,
            "gld_transactions_per_request": 4 / kernel.coalescing,
            "gst_transactions_per_request": 4.0,
            "l2_global_load_bytes": self._l2_reads * _SECTOR_BYTES,
            "l2_local_global_store_bytes": self._stores * _SECTOR_BYTES,
            "sysmem_read_bytes": self._l2_misses * _SECTOR_BYTES,
            "sysmem_write_bytes": self._stores * _SECTOR_BYTES,
            "l2_tex_read_hit_rate": 100 * self._l2_hits / self._l2_reads,
            **_same("shared_load_transactions shared_ld_transactions", shared_reads),
            "shared_load_transactions_per_request": shared_reads / (shared_loads or 1),
            "shared_ld_bank_conflict": self._conflicts,
            "shared_st_bank_conflict": 0,
            "shared_store_transactions": self._mix["shared_stores"],
            "dram_utilization": round(10 * self._memory_s / self.duration_s),
            **_same("global_hit_rate tex_cache_hit_rate", 100 * kernel.l1_hit_rate),
            **_same("gld_transactions tex_cache_transactions", self._loads),
            **_same("l2_read_transactions l2_tex_read_transactions", self._l2_reads),
            **_same("sysmem_read_transactions dram_read_transactions", self._l2_misses),
            **_same("gst_transactions l2_write_transactions", self._stores),
            **_same("l2_tex_write_transactions sysmem_write_transactions", self._stores),
            "dram_write_transactions": self._stores,
        }

    def _cache_events(self) -> dict[str, float]:
        totals = {
            "tex{}_cache_sector_queries": self._loads,
            "tex{}_cache_sector_misses": self._l2_reads,
            "l2_subp{}_read_tex_sector_queries": self._l2_reads,
            "l2_subp{}_total_read_sector_queries": self._l2_reads,
            "l2_subp{}_read_tex_hit_sectors": self._l2_hits,
            "l2_subp{}_read_sector_misses": self._l2_misses,
            "l2_subp{}_read_sysmem_sector_queries": self._l2_misses,
            "l2_subp{}_write_tex_hit_sectors": 0,
            "l2_subp{}_write_tex_sector_queries": self._stores,
            "l2_subp{}_total_write_sector_queries": self._stores,
            "l2_subp{}_write_sector_misses": self._stores,
            "l2_subp{}_write_sysmem_sector_queries": self._stores,
        }
        return {name.format(half): total // 2 for name, total in totals.items() for half in (0, 1)}

    def _work(self) -> dict[str, float]:
        gpu, mix, active, issued = self.gpu, self._mix, self._active, self._issued
        fp32 = _WARP * (mix["ffma"] + mix["fadd"] + mix["fmul"])
        elapsed = self._cycles * gpu.sms
        return {
            "flop_count_sp": fp32 + _WARP * mix["ffma"],
            "flop_count_sp_fma": _WARP * mix["ffma"],
            "flop_count_sp_add": _WARP * mix["fadd"],
            "flop_count_sp_mul": _WARP * mix["fmul"],
            "flop_count_sp_special": _WARP * mix["special"],
            "flop_sp_efficiency": 100 * fp32 / (elapsed * gpu.lanes_per_sm),
            "single_precision_fu_utilization": math.ceil(10 * fp32 / (elapsed * gpu.lanes_per_sm)),
            "warp_execution_efficiency": 100.0,
            "inst_fp_32": fp32,
            "inst_integer": _WARP * mix["integer"],
            "inst_control": _WARP * mix["branches"],
            "inst_executed": self._instructions,
            "thread_inst_executed": self._instructions * _WARP,
            **_same("inst_issued issue_slots", issued),
            "inst_per_warp": self._instructions / self._warps,
            "inst_replay_overhead": issued / self._instructions - 1,
            "ipc": self._instructions / active,
            "issued_ipc": issued / active,
            "issue_slot_utilization": 25 * issued / active,
            "eligible_warps_per_cycle": 2.5 * issued / active,
            "achieved_occupancy": self._active_warps / active / gpu.warps_per_sm,
            "sm_efficiency": 100 * active / elapsed,
            "elapsed_cycles_sm": elapsed,
            "active_cycles": active,
            "active_warps": self._active_warps,
            "warps_launched": self._warps,
            "sm_cta_launched": self._blocks,
            **_same("global_load inst_executed_global_loads", mix["global_loads"]),
            **_same("global_store inst_executed_global_stores", mix["global_stores"]),
            "shared_load": mix["shared_loads"],
            **_same("shared_store shared_st_transactions", mix["shared_stores"]),
            **_same("stall_constant_memory_dependency stall_pipe_busy stall_memory_throttle", 0),
            **{f"stall_{why}": 100 * share for why, share in self._stalls().items()},
        }

    def _stalls(self) -> dict[str, float]:
        """Return each reason's share of the stalls."""
        waiting = self._memory_s / self.duration_s
        weights = {why: 0.1 + fraction(self.kernel.name, why) for why in _STALLS}
        others = {why: (1 - waiting) * w / sum(weights.values()) for why, w in weights.items()}
        return {"memory_dependency": waiting, **others}


def _instructions(kernel: FakeKernel) -> dict[str, int]:
    """What one thread executes. A fused multiply-add is two of its flops."""
    fused = kernel.flops * 2 // 5
    return {
        "ffma": fused,
        "fadd": kernel.flops // 2 - fused,
        "fmul": kernel.flops // 2 - fused,
        "special": kernel.flops // 50,
        "global_loads": kernel.loads,
        "global_stores": kernel.stores,
        "shared_loads": kernel.shared_loads // 4,  # Of four words each.
        "shared_stores": kernel.shared_loads // 10,
        "branches": 2,
        "integer": 2 * (kernel.loads + kernel.stores) + 10,
    }


def _same(names: str, value: float) -> dict[str, float]:
    return dict.fromkeys(names.split(), value)


def _even(count: float) -> int:
    """Round to an even count, so that the events of the L2's two halves add up to the metric."""
    return 2 * round(count / 2)
