"""What each option of a pasted nsys command means for a sweep."""

from __future__ import annotations

from typing import ClassVar

from sweeper.profilers.command_lines import GivenOption, option_table
from sweeper.profilers.pasted import NO_METRICS, PastedCommand
from sweeper.text import values

NSYS_OPTIONS = option_table(
    """accelerator-trace backtrace/b capture-range/c capture-range-end clock-frequency-changes
    command-file cpu-cluster-events cpu-core-events cpu-core-metrics cpu-socket-events
    cpu-socket-metrics cpuctxsw cuda-event-trace cuda-flush-interval cuda-graph-trace
    cuda-memory-usage cuda-trace-all-apis cuda-um-cpu-page-faults cuda-um-gpu-page-faults
    cudabacktrace dask debug-symbols delay/y duration/d duration-frames enable env-var/e
    event-sample event-sampling-frequency event-sampling-interval export
    flush-on-cudaprofilerstop force-overwrite/f ftrace ftrace-keep-user-config gpu-metrics-device
    gpu-metrics-devices gpu-metrics-frequency gpu-metrics-set gpu-video-device gpuctxsw
    hotkey-capture ib-net-info-devices ib-net-info-files ib-net-info-output inherit-environment/n
    kill mpi-impl nic-metrics nvtx-capture/p nvtx-domain-exclude nvtx-domain-include
    opengl-gpu-workload os-events osrt-backtrace-stack-size osrt-backtrace-threshold
    osrt-threshold output/o process-scope python-backtrace python-functions-trace python-sampling
    python-sampling-frequency pytorch resolve-symbols run-as sample/s samples-per-backtrace
    sampling-frequency sampling-period session-new show-output/w soc-metrics
    soc-metrics-frequency soc-metrics-set start-frame-index start-later/Y stats stop-on-exit/x
    stop-on-range-end trace/t trace-fork-before-exec vulkan-gpu-workload wait""",
    "help/h",
)


class PastedNsys(PastedCommand):
    programs = ("nsys",)
    subcommand = ("profile",)
    title = "nsys profile"
    table = NSYS_OPTIONS
    implied: ClassVar[dict[str, object]] = {"metrics": (NO_METRICS,)}
    reasons: ClassVar[dict[str, str]] = {
        "output": "the trace is kept in the sweep directory",
        "stats": "the sweep's report has those tables",
        "trace": "sweeper traces CUDA and NVTX",
    }
    passed_on = "cuda-graph-trace|cuda-flush-interval|delay|trace-fork-before-exec"

    def _translate(self, option: GivenOption, value: str) -> bool:
        if option.name == "duration" and value != "0":
            self.settings["trace"] = self.settings["duration"] = values.duration_s(value)
        elif option.name == "capture-range" and value.lower() == "cudaprofilerapi":
            self.settings["profile_from_start"] = False
        elif option.name in ("capture-range", "nvtx-capture") and self._captured_range():
            self.settings["nvtx"] = self._captured_range()
        elif option.name == "env-var":
            self.settings.setdefault("env", {}).update(values.variables(value.split(",")))
        else:
            return False
        return True

    def _captured_range(self) -> str:
        """Turn nsys's NAME@DOMAIN into DOMAIN@NAME.

        Its `*` for any domain becomes the default one.
        """
        names = self._values_of("nvtx-capture")
        if not names or "nvtx" not in self._values_of("capture-range"):
            return ""
        name, _, domain = names[0].partition("@")
        return values.nvtx_range(name if domain in ("", "*") else f"{domain}@{name}")
