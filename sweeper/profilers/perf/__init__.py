"""`perf stat`: the CPU's counters."""
