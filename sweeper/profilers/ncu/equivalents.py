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
"""

from __future__ import annotations

import csv
import re
from functools import lru_cache
from pathlib import Path

from sweeper.profilers.formula import Formula

_TABLE = Path(__file__).with_suffix(".csv")
_ONE_SLICE = re.compile(r"_subp\d_|_s\d$")


def equivalent(nvprof_name: str) -> Formula | None:
    """How ncu measures an nvprof metric or event. inst_executed, which is both, is the metric."""
    return _formulas().get(nvprof_name)


@lru_cache(maxsize=None)
def _formulas() -> dict[str, Formula]:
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
    return ""
