"""What each of a profiler's complaints means, and what to do about it."""

from __future__ import annotations

from sweeper.profilers.readings import Diagnosis, Problem

_ADVICE = {
    Problem.BROKEN_INSTALL: (
        "The profiler is not installed, or a library of its own is missing",
        "Install it: nvprof and ncu come with `sudo apt install nvidia-jetpack`, and perf "
        "with the linux-tools package that fits the kernel. If nvprof's libraries are there, "
        "give their folder with --env LD_LIBRARY_PATH=/usr/local/cuda/lib64.",
    ),
    Problem.WRONG_DRIVER: (
        "This profiler does not fit the board's CUDA driver",
        "Use the one that comes with the board's JetPack, and name it with --profiler PATH.",
    ),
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
    Problem.UNIFIED_MEMORY: (
        "nvprof cannot profile unified memory on this board",
        "Turn that off: --profiler-args '--unified-memory-profiling off'.",
    ),
    Problem.CANNOT_WRITE: (
        "The profiler cannot write its files",
        "Check that the board's disk has room, and that TMPDIR, if you set it, names a folder "
        "that the profiler may write to.",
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
        "The workload fails under the profiler",
        "Check that the workload exits with 0 when run alone, and check --cwd, --env and --stdin.",
    ),
    Problem.OUT_OF_MEMORY: (
        "The profiler ran out of memory",
        "Use a smaller workload, --launch-count, or --replay-mode application.",
    ),
    Problem.LAUNCH_TIME_LIMIT: (
        "A profiled kernel ran into the GPU's launch time limit",
        "--replay-mode application, or a shorter kernel, may avoid it.",
    ),
    Problem.PROFILER_CRASHED: (
        "The profiler crashed",
        "On a Jetson, run it as root (--sudo on), and use the one that comes with JetPack.",
    ),
    Problem.PROFILER_FAULT: (
        "The profiler failed",
        "If the profiler fails with every metric, reboot the board.",
    ),
    Problem.UNREAD_ROWS: (
        "Rows of the profiler's log could not be read",
        "Look at the log. If it is whole, please report it with the profiler's version.",
    ),
    Problem.NO_VALUES: (
        "Kernels were profiled, but gave no values",
        "The profiler may not fit the workload's CUDA runtime. Use the one that comes with "
        "JetPack, and build the workload with that JetPack's CUDA.",
    ),
    Problem.NO_KERNELS: (
        "No kernels were profiled",
        "Check that the workload uses the GPU, and check --kernels and --launch-skip. If a script "
        "starts the CUDA program, add --child-processes.",
    ),
    Problem.CHILDREN_NOT_PROFILED: (
        "No kernels were profiled, and child processes were not followed",
        "If a script or a launcher starts the CUDA program, add --child-processes. Otherwise "
        "check that the workload uses the GPU.",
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
    """Return a problem's cause, without its full stop, and its fix."""
    return _ADVICE[problem]


def explained(diagnosis: Diagnosis) -> str:
    """Join the profiler's own words and the fix. No cause is named, as only a control proves it."""
    _, fix = advice(diagnosis.problem)
    return f"{diagnosis.message.rstrip('. ')}. {fix}"
