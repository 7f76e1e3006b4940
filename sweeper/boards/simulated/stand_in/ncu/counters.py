"""Any of ncu's counters as a sum of a launch's few counts.

A counter's name is a quantity and then qualifiers: `t_sectors`, `_op_read`, `_lookup_hit`. Each
quantity is made of flows, and the counter adds up those that have all of its qualifiers. So hits
and misses make the whole, whichever way a name cuts it.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Dict, Tuple

from ..invented import fraction
from ..state import Json

_Flows = Dict[str, str]  # The key of a count, and the qualifiers that it has.
_Terms = Tuple[Tuple[str, float], ...]  # The key of a count, and its factor.

_FROM_L1 = (
    "srcnode_gpc srcunit_l1 srcunit_tex aperture_sysmem evict_normal"
    " equiv_l1sectormiss equiv_l1tagmiss pipe_lsu mem_global realtime"
)
_L2 = {
    "l2_hits": f"{_FROM_L1} op_read op_ld lookup_hit",
    "l2_misses": f"{_FROM_L1} op_read op_ld lookup_miss fill_sysmem",
    "stores": f"{_FROM_L1} op_write op_st lookup_miss",
}
_LOAD = "pipe_lsu mem_global mem_lg op_ld cmd_read"
_STORE = "pipe_lsu mem_global mem_lg op_st cmd_write"
_SHARED = {
    "shared_loads": "mem_shared op_ld cmd_read",
    "shared_stores": "mem_shared op_st cmd_write",
}
_L1_SECTORS = {
    "l1_hits": f"{_LOAD} lookup_hit",
    "l2_reads": f"{_LOAD} lookup_miss",
    "stores": f"{_STORE} lookup_miss",
}
_L1_REQUESTS = {
    "load_hits": f"{_LOAD} lookup_hit",
    "load_misses": f"{_LOAD} lookup_miss",
    "global_stores": f"{_STORE} lookup_miss",
}
_ACCESSES = {"global_loads": _LOAD, "global_stores": _STORE, **_SHARED}
_CONFLICTS = {"conflicts": "pipe_lsu mem_shared op_ld cmd_read"}
_FP32 = "pipe_fma op_fp32 ops_fadd_fmul_ffma"
_MEMORY = "pipe_lsu op_memory op_memory_32b"
_MIX = {
    "ffma": f"{_FP32} pipe_fmaheavy op_ffma",
    "fadd": f"{_FP32} pipe_fmalite op_fadd",
    "fmul": f"{_FP32} pipe_fmalite op_fmul",
    "special": "pipe_xu",
    "global_loads": f"{_MEMORY} op_global op_global_ld op_ld",
    "global_stores": f"{_MEMORY} op_global op_global_st op_st",
    "shared_loads": f"{_MEMORY} op_shared op_shared_ld op_ld",
    "shared_stores": f"{_MEMORY} op_shared op_shared_st op_st",
    "branches": "pipe_cbu op_branch op_control",
    "integer": "pipe_alu op_integer",
}
_INSTRUCTIONS = {key: f"{its} pred_on pred_on_any shader_cs realtime" for key, its in _MIX.items()}
STALLS = (
    *("long_scoreboard", "no_instruction", "wait", "tex_throttle"),
    *("barrier", "misc", "not_selected", "selected"),
)
_COMPUTE = "shader_cs realtime total"
_SMALL_CACHE = {
    "fetch_hits": "type_instruction lookup_hit",
    "fetch_misses": "type_instruction lookup_miss tag_miss",
}
# The unit and the quantity, its flows, and the factor for them. The first that fits counts.
_QUANTITIES: tuple[tuple[str, _Flows, float], ...] = (
    ("lts__[td]_sectors", _L2, 1),
    ("lts__t_bytes", _L2, 32),
    ("lts__t_(tag_)?requests", _L2, 0.5),
    ("l1tex__t_sectors|sm__sectors", _L1_SECTORS, 1),
    ("l1tex__t_bytes", _L1_SECTORS, 32),
    ("l1tex__t_(requests|set_accesses|output_wavefronts)", _L1_REQUESTS, 1),
    ("l1tex__m_xbar2l1tex_read_sectors", {"l2_reads": _LOAD}, 1),
    ("l1tex__m_xbar2l1tex_read_bytes", {"l2_reads": _LOAD}, 32),
    ("l1tex__m_l1tex2xbar_write_sectors", {"stores": _STORE}, 1),
    ("l1tex__m_l1tex2xbar_write_bytes", {"stores": _STORE}, 32),
    ("l1tex__(data_)?pipe_lsu_wavefronts", {**_ACCESSES, **_CONFLICTS}, 1),
    ("l1tex__data_bank_conflicts", _CONFLICTS, 1),
    ("l1tex__lsuin_requests", _ACCESSES, 1),
    ("sm__data_bytes", _ACCESSES, 128),
    ("sm__inst_executed", _INSTRUCTIONS, 1),
    ("sm__thread_inst_executed", _INSTRUCTIONS, 32),
    ("sm__(?=pipe_.*_cycles_active)", {k: f"{v} cycles_active" for k, v in _MIX.items()}, 1),
    ("sm__(inst_issued|issue_active|issue_inst1)", {"issued": ""}, 1),
    ("sm__issue_inst0", {"not_issued": ""}, 1),
    ("sm__branch_targets", {"branches": "threads_uniform"}, 1),
    ("(sm|tpc)__warps_active", {"active_warps": _COMPUTE}, 1),
    ("sm__warps_eligible", {"eligible_warps": ""}, 1),
    ("sm__warps_issue_stalled", {why: f"{why} pipe_l1tex" for why in STALLS}, 1),
    ("(sm|tpc)__warps_launched", {"warps": _COMPUTE}, 1),
    ("(sm|tpc)__threads_launched", {"warps": _COMPUTE}, 32),
    ("(sm|gr)__ctas_(launched|completed)", {"blocks": _COMPUTE}, 1),
    (r"(gcc|idc|sm)__(cache_|[id][cm]c_)?requests", _SMALL_CACHE, 1),
    ("gpu__time_(duration|active|end)", {"duration_ns": "measured_user measured_wallclock"}, 1),
)
_UNUSED = re.compile(
    "local|surface|tex(ture|in|2sm)|_tex_|atom|_red|tensor|fp(16|64)|ldgsts|ldsm|tma"
    "|conflict|diverg|restored|gcomp|time_start"
)


def total(base: str, launch: Json) -> int:
    """The sum over all instances of the counter's unit."""
    counts = launch["counts"]
    return round(sum(counts[key] * factor for key, factor in _terms(base, launch["function"])))


def common_name(base: str) -> str:
    """Map the names of counters that count the same thing to one.

    An SM counts what its four sub-partitions count, and patched code what the hardware does.
    """
    name = base.replace("smsp__", "sm__").replace("__sass_", "__")
    return name.replace("sm__l1tex_", "l1tex__")


@lru_cache(maxsize=None)
def _terms(base: str, kernel: str) -> _Terms:
    name = common_name(base)
    terms = _flowing(name)
    if terms is not None:
        return terms
    return () if _UNUSED.search(name) else (("warps", fraction(kernel, name)),)


@lru_cache(maxsize=None)
def _flowing(name: str) -> _Terms | None:
    """Return the counts that add up to a counter, or None if its quantity is not modelled."""
    for pattern, flows, factor in _QUANTITIES:
        if quantity := re.match(pattern, name):
            asked = name[quantity.end() :]
            return tuple((key, factor) for key, its in flows.items() if _has_all(its, asked))
    return None


def _has_all(qualifiers: str, asked: str) -> bool:
    return bool(re.fullmatch(f"(_?({'|'.join(qualifiers.split())}))*", asked))
