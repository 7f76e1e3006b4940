"""nvprof, ncu, nsys and perf: build a command line and read its output. Nothing here runs one."""
