"""Sweeps in which one attempt's log is large. A shell script stands in for the profiler."""

from pathlib import Path
from typing import Callable, NamedTuple

from tests.benchmarks import log_shapes as shapes
from tests.benchmarks.log_shapes import NCU_METRICS, NVPROF_METRICS, PERF_EVENTS, write_log

_CONTROL = "harmless"
_STAND_IN = """#!/bin/sh
cd "$(dirname "$0")"
case $1 in
--version) exec echo "{version}" ;;
--help) exit ;;
--query-* | list) exec cat catalog ;;
esac
for word; do
    case $option in --log-file | -o) log=$word ;; esac
    option=$word
done
case "$*" in
*"{large_when}"*) cp large.log "$log" && cat output 2>/dev/null ;;
*{control}*) cp control.log "$log" ;;
*) cp timing.log "$log" ;;
esac
exit 0
"""


class _Profiler(NamedTuple):
    name: str
    version: str
    catalog_heading: str
    catalog_line: str
    control_log: Callable


_NVPROF = _Profiler(
    "nvprof", "nvprof Release version 10.2", "Available Metrics:", " {}: ", shapes.nvprof_summary
)
_NCU = _Profiler(
    "ncu", "Nsight Compute Version 2024.1", "Metric Name,Metric Type", "{},Counter", shapes.ncu_wide
)
_PERF = _Profiler("perf", "perf version 6.1", "", "  {}  [Software event]", shapes.perf_intervals)
_PER_LAUNCH = ("--per-launch", "--trace", "off")
# By shape: the profiler, the metrics and more options.
_SWEEPS = {
    "nvprof_launches": (_NVPROF, NVPROF_METRICS[:1], _PER_LAUNCH),
    "nvprof_summary": (_NVPROF, NVPROF_METRICS, ("--trace", "off")),
    "nvprof_trace": (_NVPROF, (), ()),
    "ncu_wide": (_NCU, NCU_METRICS, _PER_LAUNCH),
    "ncu_long": (_NCU, NCU_METRICS, _PER_LAUNCH),
    "ncu_text": (_NCU, NCU_METRICS, _PER_LAUNCH),
    "perf_intervals": (_PERF, PERF_EVENTS, ()),
}


def prepare(folder: Path, shape: str, rows: int) -> list:
    """Write the stand-in and its large.log, and give the arguments that sweep into folder/swept.

    If the folder also gets a file called `output`, the workload prints that.
    """
    profiler, metrics, options = _SWEEPS[shape]
    control = f"{_CONTROL}__count.sum" if profiler is _NCU else _CONTROL
    folder.mkdir(exist_ok=True)
    write_log(folder / "large.log", shapes.SHAPES[shape](rows))
    # Where the kernels are many, the controls see them all.
    kernels = rows // len(metrics) if shape == "nvprof_summary" else 1
    write_log(folder / "control.log", profiler.control_log(kernels, [control]))
    write_log(
        folder / "timing.log", shapes.nvprof_times(kernels) if profiler is _NVPROF else iter("")
    )
    listed = map(profiler.catalog_line.format, [control, *metrics])
    (folder / "catalog").write_text("\n".join([profiler.catalog_heading, *listed, ""]))
    program = folder / profiler.name
    large_when = metrics[0] if metrics else "--print-api-trace"
    program.write_text(
        _STAND_IN.format(version=profiler.version, large_when=large_when, control=_CONTROL)
    )
    program.chmod(0o755)
    asked = ",".join(metrics or [control])
    return [
        *("run", "--profiler", program, "--watchdog", "off", "--sudo", "off", *options),
        *("--control-metric", control, "--metrics", asked),
        *(("--together", asked) if len(metrics) > 1 else ()),
        *("--out", folder / "swept", "--", "true"),
    ]
