"""The figures that a limit, its advice and a roofline rest on, with the ways to get each."""

from __future__ import annotations

from sweeper.analysis.recipes import KERNEL_TIME, Quantity, Recipe, Standing, estimated

_ELAPSED = "avg.pct_of_peak_sustained_elapsed"
_ACTIVE = "avg.pct_of_peak_sustained_active"


def _quantity(key: str, label: str, unit: str, *ways: str | Recipe) -> Quantity:
    """A way that is only a metric's name is measured, and one that is a formula is derived."""
    recipes = (
        Recipe(way, Standing.DERIVED if " " in way else Standing.MEASURED)
        if isinstance(way, str)
        else way
        for way in ways
    )
    return Quantity(key, label, unit, tuple(recipes))


def _level(metric: str) -> Recipe:
    return estimated(f"10 * {metric}", "nvprof tells how busy a unit is only in tenths.")


def _flop(letter: str, precision: str) -> tuple[str, ...]:
    def total(suffix: str) -> str:
        add, mul, fma = (
            f"smsp__sass_thread_inst_executed_op_{letter}{operation}_pred_on.{suffix}"
            for operation in ("add", "mul", "fma")
        )
        return f"{add} + {mul} + 2 * {fma}"

    cycles = f"smsp__cycles_elapsed.avg.per_second * {KERNEL_TIME}"
    return total("sum"), f"({total('sum.per_cycle_elapsed')}) * {cycles}", f"flop_count_{precision}"


def _peak_flop(letter: str) -> str:
    return f"2 * sm__sass_thread_inst_executed_op_{letter}fma_pred_on.sum.peak_sustained"


def _peak_bytes(counter: str, unit: str) -> str:
    return f"{counter}.sum.peak_sustained * {unit}__cycles_elapsed.avg.per_second"


def _sectors(direction: str) -> str:
    return f"l2_subp0_{direction}_sector_misses + l2_subp1_{direction}_sector_misses"


def _conflicts(operation: str) -> str:
    shared = f"mem_shared_op_{operation}.sum"
    return (
        f"100 * l1tex__data_bank_conflicts_pipe_lsu_{shared}"
        f" / l1tex__data_pipe_lsu_wavefronts_{shared}"
    )


def _used_bytes(operation: str) -> str:
    return f"smsp__sass_average_data_bytes_per_sector_mem_global_op_{operation}"


def _sectors_per_request(operation: str) -> str:
    accesses = f"pipe_lsu_mem_global_op_{operation}.sum"
    return f"l1tex__t_sectors_{accesses} / l1tex__t_requests_{accesses}"


# fmt: off
COMPUTE = _quantity("compute", "Compute", "%", f"sm__throughput.{_ELAPSED}")
MEMORY = _quantity("memory", "Memory", "%", f"gpu__compute_memory_throughput.{_ELAPSED}")
ISSUE_SLOTS = _quantity(
    "issue_slots", "Issue slots", "%", f"smsp__issue_active.{_ACTIVE}",
    "100 * smsp__issue_active.avg.per_cycle_active", f"sm__inst_issued.{_ACTIVE}",
    "issue_slot_utilization")
FP64 = _quantity("fp64_unit", "FP64 unit", "%", f"sm__pipe_fp64_cycles_active.{_ACTIVE}",
                 _level("double_precision_fu_utilization"))
PIPES = (
    FP64,
    _quantity("fp32_unit", "FP32 unit", "%", f"sm__pipe_fma_cycles_active.{_ACTIVE}",
              _level("single_precision_fu_utilization")),
    _quantity("fp16_unit", "FP16 unit", "%", _level("half_precision_fu_utilization")),
    _quantity("integer_unit", "Integer and logic unit", "%",
              f"sm__pipe_alu_cycles_active.{_ACTIVE}"),
    _quantity("tensor_unit", "Tensor cores", "%", f"sm__pipe_tensor_cycles_active.{_ACTIVE}",
              _level("tensor_precision_fu_utilization")),
    _quantity("special_unit", "Special-function unit", "%", f"sm__inst_executed_pipe_xu.{_ACTIVE}",
              _level("special_fu_utilization")),
    _quantity("load_store_unit", "Load/store unit", "%", f"sm__inst_executed_pipe_lsu.{_ACTIVE}",
              _level("ldst_fu_utilization")),
    _quantity("texture_unit", "Texture unit", "%", f"sm__inst_executed_pipe_tex.{_ACTIVE}",
              _level("tex_fu_utilization")),
    _quantity("branch_unit", "Control-flow unit", "%", _level("cf_fu_utilization")),
)
L2_LOAD = _quantity("l2", "L2", "%", f"lts__throughput.{_ELAPSED}", _level("l2_utilization"))
CACHES = (
    L2_LOAD,
    _quantity("l1", "L1", "%", f"l1tex__throughput.{_ELAPSED}", _level("tex_utilization")),
    _quantity("shared", "Shared memory", "%", _level("shared_utilization")),
)
# It is of use only where the GPU has memory of its own. On a Nano it reads 10 for idle kernels.
OWN_DRAM_LOAD = _quantity("dram", "DRAM", "%", f"gpu__dram_throughput.{_ELAPSED}",
                          f"dram__throughput.{_ELAPSED}", _level("dram_utilization"))

DURATION = _quantity("duration", "Duration", "s", "gpu__time_duration.sum", KERNEL_TIME,
                     estimated("32 * l2_read_transactions / l2_read_throughput",
                               "The duration is the one under profiling."))
_OWN_DRAM_BYTES = (
    "dram__bytes.sum", "dram__bytes_read.sum + dram__bytes_write.sum",
    f"dram__bytes.sum.per_second * {KERNEL_TIME}", "dram_read_bytes + dram_write_bytes",
    "32 * (dram_read_transactions + dram_write_transactions)",
)
OWN_DRAM_BYTES = _quantity("dram_bytes", "DRAM traffic", "B", *_OWN_DRAM_BYTES)
_FILLS = "lts__d_sectors_fill_sysmem.sum"
JETSON_DRAM_BYTES = _quantity(
    "dram_bytes", "DRAM traffic", "B",
    estimated(f"32 * ({_FILLS} + lts__t_sectors_aperture_sysmem_op_write.sum)",
              "DRAM traffic is estimated from L2's fills and writes."),
    estimated(f"32 * ({_FILLS} + lts__t_sectors_op_write.sum)",
              "DRAM traffic is estimated from L2's fills and all of its writes."),
    estimated(f"32 * {_FILLS}", "DRAM traffic is estimated from L2's fills, without writes."),
    estimated(f"32 * ({_sectors('read')} + {_sectors('write')})",
              "DRAM traffic is estimated from L2's misses, which a Nano may count twice."),
    *_OWN_DRAM_BYTES,
    estimated("lts__t_bytes.sum * (100 - lts__t_sector_hit_rate.pct) / 100",
              "DRAM traffic is roughly estimated from L2's traffic and hit rate."),
)
DRAM_LOAD = Quantity("dram", "DRAM", "%", ())  # Those bytes, against the module's peak.

SMS = _quantity("sms", "SMs", "", "launch__sm_count", "device__attribute_multiprocessor_count")
WAVES = _quantity("waves", "Waves", "", "launch__waves_per_multiprocessor")
BLOCKS = _quantity("blocks", "Blocks", "", "launch__grid_size")
BLOCK_THREADS = _quantity("block_threads", "Threads in a block", "", "launch__block_size")
REGISTERS = _quantity("registers", "Registers of a thread", "", "launch__registers_per_thread")
WARPS = _quantity("warps", "Warps", "", "inst_executed / inst_per_warp", "warps_launched")

OCCUPANCY = _quantity("occupancy", "Achieved occupancy", "%", f"sm__warps_active.{_ACTIVE}",
                      "100 * achieved_occupancy")
POSSIBLE_OCCUPANCY = _quantity("possible_occupancy", "Theoretical occupancy", "%",
                               "sm__maximum_warps_per_active_cycle_pct")
BLOCK_LIMITS = tuple(
    _quantity(f"blocks_by_{key}", f"Block limit, by {by}", "", f"launch__occupancy_limit_{key}")
    for key, by in (("warps", "warps"), ("blocks", "the SM"), ("registers", "registers"),
                    ("shared_mem", "shared memory"))
)
ACTIVE_THREADS = _quantity(
    "active_threads", "Active threads of a warp", "",
    "smsp__thread_inst_executed_per_inst_executed.ratio", "32 * warp_execution_efficiency / 100")
USED_BYTES = tuple(
    _quantity(f"{kind}_efficiency", f"Bytes used, of global {kind}s", "%",
              f"{_used_bytes(operation)}.pct", f"100 * {_used_bytes(operation)}.ratio / 32", nvprof)
    for kind, operation, nvprof in (("load", "ld", "gld_efficiency"),
                                    ("store", "st", "gst_efficiency"))
)
USED_SECTORS = _quantity(
    "sector_efficiency", "Sectors needed, of global accesses", "%",
    "100 * memory_l2_theoretical_sectors_global_ideal / memory_l2_theoretical_sectors_global")
SECTORS_PER_REQUEST = tuple(
    _quantity(f"{kind}_sectors", f"Sectors for a global {kind}", "",
              _sectors_per_request(operation))
    for kind, operation in (("load", "ld"), ("store", "st"))
)
_LOCAL = " + ".join(f"l1tex__t_sectors_pipe_lsu_mem_local_op_{each}.sum" for each in ("ld", "st"))
LOCAL_SHARE = _quantity(
    "local_share", "Local memory's share of traffic", "%",
    f"100 * ({_LOCAL}) / ({_LOCAL} + {_LOCAL.replace('local', 'global')})",
    "100 * memory_l2_theoretical_sectors_local"
    " / (memory_l2_theoretical_sectors_local + memory_l2_theoretical_sectors_global)",
    "local_memory_overhead",
    "100 * l2_local_load_bytes / (l2_local_load_bytes + l2_global_load_bytes)")
BANK_CONFLICTS = tuple(
    _quantity(f"{kind}_conflicts", f"Bank conflicts, of shared {kind}s", "%", _conflicts(operation),
              f"100 * shared_{operation}_bank_conflict / shared_{operation}_transactions",
              estimated(f"100 - 100 / shared_{kind}_transactions_per_request",
                        "Accesses of 8 or 16 bytes take several transactions with no conflict."))
    for kind, operation in (("load", "ld"), ("store", "st"))
)


def _stall(key: str, label: str, ncu: str, nvprof: str = "") -> Quantity:
    ways = [
        f"100 * smsp__average_warps_issue_stalled_{ncu}_per_issue_active.ratio"
        " / smsp__average_warp_latency_per_inst_issued.ratio",
        f"smsp__warp_issue_stalled_{ncu}_per_warp_active.pct",
        *([f"stall_{nvprof}"] if nvprof else []),
    ]
    return _quantity(f"stall_{key}", f"Waiting for {label}", "%", *ways)


STALLS = (
    _stall("memory", "loads", "long_scoreboard", "memory_dependency"),
    _stall("shared", "shared memory or special functions", "short_scoreboard"),
    _stall("result", "the last instruction's result", "wait", "exec_dependency"),
    _stall("barrier", "a barrier", "barrier", "sync"),
    _stall("fence", "a memory fence", "membar"),
    _stall("memory_queue", "the memory queue", "lg_throttle", "memory_throttle"),
    _stall("shared_queue", "the shared-memory queue", "mio_throttle"),
    _stall("texture_queue", "the texture queue", "tex_throttle", "texture"),
    _stall("pipe", "a busy arithmetic unit", "math_pipe_throttle", "pipe_busy"),
    _stall("fetch", "instructions", "no_instruction", "inst_fetch"),
    _stall("constants", "constants", "imc_miss", "constant_memory_dependency"),
    _stall("branch", "a branch's target", "branch_resolving"),
    _stall("drain", "the last stores", "drain"),
    _stall("sleep", "a sleep to end", "sleeping"),
)

PRECISIONS = (("FP32", "f", "sp"), ("FP64", "d", "dp"), ("FP16", "h", "hp"))
FLOP = {name: _quantity(name.lower(), f"{name} FLOP", "", *_flop(letter, precision))
        for name, letter, precision in PRECISIONS}
PEAK_FLOP = {name: _quantity(f"peak_{name.lower()}", f"{name} FLOP a cycle", "", _peak_flop(letter))
             for name, letter, _ in PRECISIONS}
# ncu's own `inst_executed` is a sum over source lines, so it comes last.
INSTRUCTIONS = _quantity("instructions", "Warp instructions", "", "smsp__inst_executed.sum",
                         "sm__inst_executed.sum", "inst_executed")
CLOCK = _quantity("clock", "GPU clock", "Hz", "gpc__cycles_elapsed.avg.per_second",
                  "sm__cycles_elapsed.avg.per_second",
                  "sm__cycles_elapsed.avg / gpu__time_duration.sum")
L2_BYTES = _quantity("l2_bytes", "L2 traffic", "B", "lts__t_bytes.sum", "32 * lts__t_sectors.sum",
                     "32 * (l2_read_transactions + l2_write_transactions)")
L1_BYTES = _quantity("l1_bytes", "L1 traffic", "B", "l1tex__t_bytes.sum")
PEAK_L1 = _quantity("peak_l1", "L1", "B/s", _peak_bytes("l1tex__t_bytes", "l1tex"))
PEAK_L2 = _quantity(
    "peak_l2", "L2", "B/s", _peak_bytes("lts__t_bytes", "lts"),
    f"3200 * lts__t_sectors.sum / lts__t_sectors.{_ELAPSED} / gpu__time_duration.sum")
PEAK_OWN_DRAM = _quantity("peak_dram", "DRAM", "B/s", _peak_bytes("dram__bytes", "dram"))
# fmt: on

ALL = (
    *(COMPUTE, MEMORY, ISSUE_SLOTS, *PIPES, *CACHES, OWN_DRAM_LOAD, DURATION, JETSON_DRAM_BYTES),
    *(SMS, WAVES, BLOCKS, BLOCK_THREADS, REGISTERS, WARPS, OCCUPANCY, POSSIBLE_OCCUPANCY),
    *(*BLOCK_LIMITS, ACTIVE_THREADS, *USED_BYTES, USED_SECTORS, *SECTORS_PER_REQUEST, LOCAL_SHARE),
    *(*BANK_CONFLICTS, *STALLS, *FLOP.values(), *PEAK_FLOP.values(), INSTRUCTIONS, CLOCK),
    *(L2_BYTES, L1_BYTES, PEAK_L1, PEAK_L2, PEAK_OWN_DRAM),
)
OPERANDS = frozenset(name for each in ALL for recipe in each.recipes for name in recipe.metrics)
