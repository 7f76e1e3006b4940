"""nvprof's metrics and events as formulas over ncu's metrics.

The source is the pair of transition tables in the Nsight Compute 2023.2.2 CLI manual. Where the
manual's expression differs from nvprof's metric by a fixed factor (a percentage for a fraction,
sectors for 32 bytes each, threads out of a warp's 32), the formula here includes that factor.
Where it differs in kind (a percentage for a 0 to 10 level), the unit says what the formula gives.

Slips in the manual that are mended:
- sysmem_read_bytes and sysmem_write_bytes lack the suffix .sum.
- shared_atom_cas names a metric that does not exist, by leaving out op_.
- inst_executed_surface_loads also adds two counts of shared atomics.
- warp_nonpred_execution_efficiency names the metric that ignores predication.
- inst_executed_shared_atomics adds the two parts of a total to that total.
- ipc, issued_ipc and sm_efficiency are of an SM in nvprof, and the manual names a quarter of one.
- eligible_warps_per_cycle is of an SM too, and the manual names the whole GPU.
"""

from __future__ import annotations

import csv
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Mapping

from sweeper.profilers.formula import Formula

_TABLE = Path(__file__).with_suffix(".csv")
_ONE_SLICE = re.compile(r"_subp\d_|_s\d$")
_ELIGIBLE = "smsp__warps_eligible.sum.per_cycle_active"
# The logs of earlier sweeps hold the manual's operands. These formulas bring them to scale.
_EARLIER = {
    "ipc": ("smsp__inst_executed.avg.per_cycle_active * 4",),
    "issued_ipc": ("smsp__inst_issued.avg.per_cycle_active * 4",),
    "sm_efficiency": ("smsp__cycles_active.avg.pct_of_peak_sustained_elapsed",),
    "eligible_warps_per_cycle": (
        f"{_ELIGIBLE} / device__attribute_multiprocessor_count",
        f"{_ELIGIBLE} / launch__sm_count",
    ),
}
# Such a log may not tell the number of SMs, which depends on the power mode. The operand then
# stands for the metric, under its own name.
UNSCALED_OPERANDS = {"eligible_warps_per_cycle": _ELIGIBLE}


def equivalent(nvprof_name: str) -> Formula | None:
    """How ncu measures an nvprof metric or event. inst_executed, which is both, is the metric."""
    return equivalents().get(nvprof_name)


def formulas_for(nvprof_name: str) -> list[Formula]:
    """The ways to compute a metric from a log of any age, the best first."""
    formula = equivalent(nvprof_name)
    if not formula:
        return []
    return [formula, *(replace(formula, text=text) for text in _EARLIER.get(nvprof_name, ()))]


@lru_cache(maxsize=None)
def equivalents() -> Mapping[str, Formula]:
    """Every formula, by nvprof's name."""
    with _TABLE.open(encoding="utf-8", newline="") as file:
        return {
            row["nvprof"]: Formula(row["ncu"], row["unit"], _caveat(row["nvprof"], row["unit"]))
            for row in csv.DictReader(file)
        }


def _caveat(name: str, unit: str) -> str:
    if _ONE_SLICE.search(name):
        return "ncu counts all slices together, where nvprof counts one"
    if name.endswith("_utilization") and name != "issue_slot_utilization":
        return "a percentage of the peak, where nvprof gives a level from 0 to 10"
    if name.endswith("_transactions") and unit == "%":
        return "a percentage of the peak, where nvprof gives a count"
    if unit == "wavefront/s":
        return "wavefronts a second, where nvprof gives bytes a second"
    if name.startswith("flop_count_hp"):
        return "an instruction on a pair of halves counts once, where nvprof counts it twice"
    if name.startswith("stall_"):
        return "a share of all active warps, where nvprof gives a share of the stalled ones"
    if name == "global_hit_rate":
        return "of loads, stores and atomics, where nvprof's is of loads"
    return ""
