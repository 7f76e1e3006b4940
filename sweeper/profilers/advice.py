"""What each of a profiler's complaints means, and what to do about it."""

from __future__ import annotations

from sweeper.profilers.readings import Diagnosis, Problem

_ADVICE = {
    Problem.NO_PERMISSION: (
        "The profiler has no permission to read the counters",
        "Run it as root: for a sweep, pass --sudo on or use `sudo sweeper`. In a container, add "
        "--cap-add SYS_ADMIN.",
    ),
    Problem.NO_DRIVER: (
        "The profiler finds no CUDA driver",
        "Sweep on the board itself, or reach it with --host. Without a GPU, try `sweeper demo` or "
        "--profiler perf.",
    ),
    Problem.UNSUPPORTED_GPU: (
        "This profiler does not support this GPU",
        "nvprof stops at compute capability 7.2, and ncu starts at 7.0. Choose the other one with "
        "--profiler.",
    ),
    Problem.BAD_OPTION: (
        "The profiler rejects its command line",
        "Check --profiler-args and the kernel options. --dry-run prints the whole line.",
    ),
    Problem.BUSY: (
        "Another profiler holds the counters",
        "Stop the other profiler, or reboot the board if none is running.",
    ),
    Problem.WORKLOAD_MISSING: (
        "The profiler cannot start the workload",
        "Check the workload's path, that it is executable, and --cwd.",
    ),
    Problem.WORKLOAD_FAILED: (
        "The workload fails by itself",
        "Check that the workload exits with 0 when run alone, and check --cwd, --env and --stdin.",
    ),
    Problem.OUT_OF_MEMORY: (
        "The profiler ran out of memory",
        "Use a smaller workload, --launch-count, or --replay-mode application.",
    ),
    Problem.PROFILER_FAULT: (
        "The profiler failed",
        "If the profiler fails with every metric, reboot the board.",
    ),
    Problem.NO_KERNELS: (
        "No kernels were profiled",
        "Check that the workload uses the GPU, and check --kernels and --launch-skip. If a script "
        "starts the CUDA program, add --child-processes.",
    ),
    Problem.CHILDREN_NOT_PROFILED: (
        "No kernels were profiled in the workload's child processes",
        "To profile child processes too, add --child-processes.",
    ),
    Problem.UNKNOWN_METRIC: (
        "The board does not offer the metric",
        "`sweeper metrics` lists the metrics that a board offers.",
    ),
    Problem.VALUE_DROPPED: (
        "The profiler left out some values",
        "Some values are missing. If a counter overflowed, profile each launch apart.",
    ),
}


def advice(problem: Problem) -> tuple[str, str]:
    """The cause, without its full stop, and the fix."""
    return _ADVICE[problem]


def explained(diagnosis: Diagnosis) -> str:
    """The profiler's own words, and the fix. Without a control, nothing proves the cause."""
    _, fix = advice(diagnosis.problem)
    return f"{diagnosis.message.rstrip('. ')}. {fix}"
