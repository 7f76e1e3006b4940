"""Each memory figure, and the ways to get it from a profiler's metrics, the best first.

An L2 transaction and a sector are 32 bytes. Two things are absent on purpose: memcpy totals, which
are copies between buffers and not cache traffic, and sysmem_*, which reads 0 on a Nano.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from sweeper.profilers.formula import Formula

KERNEL_TIME = "kernel_time"  # Not a metric: a kernel's mean duration in the time summary.
_NAME = re.compile(r"[A-Za-z][\w.-]*")


class Standing(str, Enum):
    """How far a figure can be trusted, the best first."""

    MEASURED = "measured"
    DERIVED = "derived"
    ESTIMATED = "estimated"
    UNAVAILABLE = "unavailable"


STANDINGS = {
    Standing.MEASURED: "The profiler reports this very quantity.",
    Standing.DERIVED: "Exact arithmetic on what it reports.",
    Standing.ESTIMATED: "It rests on an assumption, or on counters that are known to stray.",
    Standing.UNAVAILABLE: "The board or the sweep lacks its counters.",
}


@dataclass(frozen=True)
class Recipe:
    text: str  # Gives one launch's bytes, or a rate.
    standing: Standing
    note: str = ""
    needs_volta: bool = False
    needs_one_attempt: bool = False

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        return tuple(name for name in _NAME.findall(self.text) if name != KERNEL_TIME)

    @cached_property
    def formula(self) -> Formula:
        """The hyphens in perf's names become underscores, so as not to read as minus signs."""
        return Formula(re.sub(r"\b-\b", "_", self.text), "")

    @cached_property
    def divisor(self) -> Formula | None:
        """A ratio's lower side, by which kernels are weighted in a total."""
        below = self.formula.text.partition(" / ")[2]
        return Formula(below, "") if below else None

    def __str__(self) -> str:
        return self.text.replace("*", "\N{MULTIPLICATION SIGN}")


@dataclass(frozen=True)
class Quantity:
    key: str
    label: str
    unit: str  # "B" or "%".
    recipes: tuple[Recipe, ...]
    if_missing: str = ""


def _measured(text: str, note: str = "") -> Recipe:
    return Recipe(text, Standing.MEASURED, note)


def _derived(text: str, note: str = "") -> Recipe:
    return Recipe(text, Standing.DERIVED, note)


def estimated(text: str, note: str) -> Recipe:
    return Recipe(text, Standing.ESTIMATED, note)


def _halves(event: str) -> str:
    return f"(l2_subp0_{event} + l2_subp1_{event})"


def _dram_load(operation: str, source: str) -> Quantity:
    """Nothing in a log says how many bytes a second the peak is, so this stays a share."""
    node, by = (f"srcnode_{source}_", f" by {source.upper()}") if source else ("", "")
    name = f"mcc__dram_throughput_{node}op_{operation}.avg.pct_of_peak_sustained_elapsed"
    note = "" if source else "It counts the CPU and all other users of the DRAM too."
    key, label = f"{source or 'dram'}_{operation}_load", f"DRAM {operation}s{by}, of the peak"
    return Quantity(key, label, "%", (_measured(name, note),))


_TWICE = "In Nano logs the two halves read the same, so misses may be counted twice."
_ALL_CLIENTS = "It includes clients other than L1."
_SECTORS = "Global loads, in whole sectors."
_LOCAL = "Local memory holds spilled registers and threads' own arrays. Texture loads are left out."
_MISSED = "lts__t_bytes_equiv_l1sectormiss_pipe_lsu_mem_{}_op_ld.sum"

# fmt: off
GPU_QUANTITIES = (
    Quantity("dram_to_l2", "DRAM to L2", "B", (
        _measured("dram_read_bytes"),
        _measured("dram__bytes_read.sum"),
        _derived("dram_read_transactions * 32"),
        _derived("dram__sectors_read.sum * 32"),
        estimated("lts__d_sectors_fill_sysmem.sum * 32",
                  "L2 fills from system memory, which on a Jetson is the DRAM."),
        estimated("lts__t_sectors_op_read_lookup_miss.sum * 32",
                  "It takes each miss for one fetch."),
        estimated(f"{_halves('read_sector_misses')} * 32", f"Rough. {_TWICE}"),
    ), "memcpy totals are no substitute: they are copies between buffers."),
    Quantity("l2_to_l1", "L2 to L1", "B", (
        _measured("l1tex__m_xbar2l1tex_read_bytes.sum"),
        _derived("l2_tex_read_transactions * 32"),
        _derived("lts__t_sectors_srcunit_tex_op_read.sum * 32"),
        _derived(f"{_halves('read_tex_sector_queries')} * 32"),
        _derived("l2_global_load_bytes + l2_local_load_bytes + l2_surface_load_bytes",
                 "It leaves out texture loads."),
    )),
    Quantity("l1_to_kernel", "L1 to kernel, global loads", "B", (
        _measured("smsp__sass_data_bytes_mem_global_op_ld.sum"),
        _derived("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum * 32", _SECTORS),
        Recipe("gld_requested_throughput * l2_read_transactions * 32 / l2_read_throughput",
               Standing.DERIVED, needs_one_attempt=True,
               note="The bytes asked for, from their rate and the duration under profiling."),
        Recipe("gld_transactions * 32", Standing.DERIVED, _SECTORS, needs_volta=True),
        estimated(f"gld_requested_throughput * {KERNEL_TIME}",
                  "The bytes asked for, if the kernel ran as fast as in the time summary."),
    ), "gld_transactions has no known size in bytes before Volta."),
    Quantity("l2_miss_rate", "L2 miss rate, all reads", "%", (
        _derived("100 * lts__t_sectors_op_read_lookup_miss.sum / lts__t_sectors_op_read.sum"),
        estimated(f"100 * {_halves('read_sector_misses')}"
                  f" / {_halves('total_read_sector_queries')}", _TWICE),
        estimated("100 * dram_read_transactions / l2_read_transactions",
                  "It takes each DRAM read for one miss."),
        estimated("100 * lts__d_sectors_fill_sysmem.sum / lts__t_sectors_op_read.sum",
                  "It takes each fill for one read miss."),
    )),
    Quantity("l2_hit_rate", "L2 hit rate, reads from L1", "%", (
        _measured("l2_tex_read_hit_rate"),
        _derived("100 * lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"
                 " / lts__t_sectors_srcunit_tex_op_read.sum"),
        estimated(f"100 * {_halves('read_tex_hit_sectors')}"
                  f" / {_halves('read_tex_sector_queries')}",
                  "These counters can disagree, and give over 100%."),
        estimated("lts__t_sector_hit_rate.pct", "It covers writes and other clients too."),
    )),
    Quantity("l1_hit_rate", "L1 hit rate", "%", (
        _measured("tex_cache_hit_rate"),
        _measured("l1tex__t_sector_hit_rate.pct"),
        _measured("global_hit_rate", "Global accesses only."),
    )),
    Quantity("global_loads", "L2 to L1, global loads", "B", (
        _measured("l2_global_load_bytes"),
        _measured("lts__t_bytes_equiv_l1sectormiss_pipe_lsu_mem_global_op_ld.sum"),
    )),
    Quantity("local_loads", "L2 to L1, local loads", "B", (
        _measured("l2_local_load_bytes"),
        _measured("lts__t_bytes_equiv_l1sectormiss_pipe_lsu_mem_local_op_ld.sum"),
    )),
    Quantity("local_share", "Local memory, of L2 to L1", "%", (
        _derived("100 * l2_local_load_bytes / (l2_local_load_bytes + l2_global_load_bytes)",
                 _LOCAL),
        _derived(f"100 * {_MISSED.format('local')}"
                 f" / ({_MISSED.format('local')} + {_MISSED.format('global')})", _LOCAL),
    )),
    Quantity("l2_reads", "All L2 reads", "B", (
        _derived("l2_read_transactions * 32", _ALL_CLIENTS),
        _derived("lts__t_sectors_op_read.sum * 32", _ALL_CLIENTS),
        _derived(f"{_halves('total_read_sector_queries')} * 32", _ALL_CLIENTS),
    )),
    Quantity("l1_to_l2", "L1 to L2", "B", (
        _derived("l2_tex_write_transactions * 32"),
        _derived("lts__t_sectors_srcunit_tex_op_write.sum * 32"),
        _derived(f"{_halves('write_tex_sector_queries')} * 32"),
    )),
    Quantity("l2_writes", "All L2 writes", "B", (
        _derived("l2_write_transactions * 32", _ALL_CLIENTS),
        _derived("lts__t_sectors_op_write.sum * 32", _ALL_CLIENTS),
        _derived(f"{_halves('total_write_sector_queries')} * 32", _ALL_CLIENTS),
    )),
    Quantity("l2_to_dram", "L2 to DRAM", "B", (
        _measured("dram_write_bytes"),
        _measured("dram__bytes_write.sum"),
        _derived("dram_write_transactions * 32"),
        _derived("dram__sectors_write.sum * 32"),
        estimated(f"{_halves('write_sector_misses')} * 32",
                  "Rough. L2 can write back after a kernel has ended."),
    )),
)

# Only an Orin and a Thor have these counters, so a sweep that asked for none shows none.
DRAM_LOADS = tuple(
    _dram_load(operation, source)
    for source in ("", "gpu", "cpu", "dbb", "slc")
    for operation in ("read", "write")
)

CPU_QUANTITIES = tuple(
    Quantity(key, label, "%", (_derived(f"100 * {misses} / {accesses}"),))
    for key, label, misses, accesses in (
        ("cache", "Cache miss rate", "cache-misses", "cache-references"),
        ("l1_data", "L1 data miss rate", "L1-dcache-load-misses", "L1-dcache-loads"),
        ("l1_code", "L1 instruction miss rate", "L1-icache-load-misses", "L1-icache-loads"),
        ("l2", "L2 refill rate", "l2d_cache_refill", "l2d_cache"),
        ("last_level", "Last-level miss rate", "LLC-load-misses", "LLC-loads"),
    )
)
# fmt: on
