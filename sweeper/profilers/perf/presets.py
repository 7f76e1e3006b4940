"""Named sets of perf's metrics. A board gets those of a set that it offers."""

from __future__ import annotations

DEFAULT = (
    "task-clock",
    "context-switches",
    "cpu-migrations",
    "page-faults",
    "cycles",
    "instructions",
    "branches",
    "branch-misses",
    "cache-references",
    "cache-misses",
)
CACHE_TIES = (
    ("cache-references", "cache-misses"),
    ("L1-dcache-loads", "L1-dcache-load-misses"),
    ("L1-icache-loads", "L1-icache-load-misses"),
    ("LLC-loads", "LLC-load-misses"),
    ("l2d_cache", "l2d_cache_refill"),
)
CACHE = ("page-faults", *(name for tie in CACHE_TIES for name in tie))
