"""Groups of instrumented metrics for which a kernel's code is patched in the same way.

For the Nano and the TX2, the groups follow the events that CUPTI lists for each metric. For ncu's
chips they follow the quantity in a metric's name. Neither has been confirmed on a board.
"""

from __future__ import annotations

import re

_GROUPS = {
    # nvprof
    "floating-point counts": r"flop_count_\w+|flop_\w+_efficiency",
    "instructions": r"inst_(fp_\d+|integer|bit_convert|control|compute_ld_st|misc|inter_\w+)",
    "memory instructions": (
        r"(gld|gst|(local|shared)_(load|store))_transactions_per_request"
        r"|inst_executed_(global|local|shared)_(loads|stores)"
    ),
    "requested bytes": r"(gld|gst)_(requested_throughput|efficiency)",
    "global loads": r"gld_throughput|global_hit_rate",
    "access widths": r"(gld|gst)_inst_\d+bit",
    "perhaps not patched": r"branch_efficiency|ldst_executed|inst_executed_global_atomics",
    # ncu
    "thread instructions": r"\w+__sass_thread_inst_.*",
    "warp instructions": r"\w+__sass_inst_.*",
    "branches": r"\w+__sass_(average_)?branch_.*",
    "global and local accesses": r"\w+__sass_\w*mem_(global|local).*",
    "shared accesses": r"\w+__sass_\w*mem_shared.*",
}
_PATTERNS = {group: re.compile(pattern) for group, pattern in _GROUPS.items()}


def group_of(name: str) -> str:
    """Name the group of an instrumented metric. Empty for one that is like no other."""
    return next((group for group, pattern in _PATTERNS.items() if pattern.fullmatch(name)), "")
