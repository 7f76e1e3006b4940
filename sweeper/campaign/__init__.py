"""Many sweeps under one command. A lab has one for each of its boards and workloads."""
