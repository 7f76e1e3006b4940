"""What each option of a pasted nvprof command means for a sweep."""

from __future__ import annotations

from typing import ClassVar

from sweeper.profilers.command_lines import GivenOption, option_table
from sweeper.profilers.pasted import (
    NO_METRICS,
    WRITES_A_LOG,
    WRITES_A_REPORT,
    PastedCommand,
)
from sweeper.text import values
from sweeper.text.metric_lists import metric_list

NVPROF_OPTIONS = option_table(
    """aggregate-mode annotate-mpi concurrent-kernels context-name continuous-sampling-interval
    cpu-profiling cpu-profiling-explain-ccff cpu-profiling-frequency cpu-profiling-max-depth
    cpu-profiling-mode cpu-profiling-percentage-threshold cpu-profiling-scope
    cpu-profiling-show-ccff cpu-profiling-show-library cpu-profiling-thread-mode
    cpu-profiling-unwind-stack cpu-thread-tracing demangling device-buffer-size
    device-cdp-buffer-size devices event-collection-mode events/e export-profile/o
    import-profile/i kernel-latency-timestamps kernels log-file metrics/m normalized-time-unit/u
    openacc-profiling openacc-summary-mode openmp-profiling output-profile pc-sampling-period
    process-name profile-api-trace profile-from-start profiling-semaphore-pool-size replay-mode
    skip-kernel-replay-save-restore source-level-analysis/a stream-name system-profiling timeout/t
    trace track-memory-allocations unified-memory-profiling""",
    """analysis-metrics csv dependency-analysis force-overwrite/f help/h print-api-summary
    print-api-trace print-dependency-analysis-trace print-gpu-summary print-gpu-trace
    print-nvlink-topology print-openacc-constructs print-openacc-summary print-openacc-trace
    print-openmp-summary print-pci-topology print-summary/s print-summary-per-gpu
    profile-all-processes profile-child-processes query-events query-metrics quiet version/V""",
)
_TAKES_ITS_OWN_TRACE = "a sweep traces both sides by itself, for as long as --trace says"


class PastedNvprof(PastedCommand):
    programs = ("nvprof",)
    title = "nvprof"
    table = NVPROF_OPTIONS
    implied: ClassVar[dict[str, object]] = {"metrics": (NO_METRICS,)}
    keys: ClassVar[dict[str, str]] = {
        "replay-mode": "replay_mode",
        "profile-child-processes": "child_processes",
        "profile-from-start": "profile_from_start",
    }
    reasons: ClassVar[dict[str, str]] = {
        "export-profile": WRITES_A_REPORT,
        "output-profile": WRITES_A_REPORT,
        "log-file": WRITES_A_LOG,
        "print-gpu-trace": _TAKES_ITS_OWN_TRACE,
        "print-api-trace": _TAKES_ITS_OWN_TRACE,
        "timeout": "application replay needs a workload that ends by itself",
        "aggregate-mode": "a sweep keeps totals, not each unit's count",
        "source-level-analysis": "a sweep collects values for kernels, not for source lines",
        "profile-all-processes": "a sweep profiles only the workload that it starts",
    }
    passed_on = (
        "devices|concurrent-kernels|demangling|device-(cdp-)?buffer-size|event-collection-mode"
        "|(unified-memory|openacc|openmp)-profiling|profiling-semaphore-pool-size"
        "|skip-kernel-replay-save-restore"
    )

    def _translate(self, option: GivenOption, value: str) -> bool:
        if option.name in ("metrics", "events"):
            # The presets `metrics` and `events` are nvprof's two kinds of "all".
            self._add_metrics(option.name if name == "all" else name for name in metric_list(value))
        elif option.name == "analysis-metrics":
            self._add_metrics(["analysis"])
        elif option.name == "kernels":
            self._take_filter(value)
        elif option.name == "timeout" and "application" not in self._values_of("replay-mode"):
            self.settings["duration"] = values.duration_s(value)
        elif option.name == "print-gpu-trace" and self._collects_metrics():
            self.settings["per_launch"] = True
        else:
            return False
        return True

    def _collects_metrics(self) -> bool:
        return any(each.name in ("metrics", "events", "analysis-metrics") for each in self.options)

    def _take_filter(self, path: str) -> None:
        parts = path.split(":")
        context, stream, name, launches = parts if len(parts) == 4 else ("", "", path, "")
        if context or stream:
            self.drop(f"{context}:{stream}:", "a sweep covers every context and stream")
        self._add_kernels(name)
        if launches and sum(each.name == "kernels" for each in self.options) > 1:
            self.drop(f":{launches}", "a sweep takes the same launches of every kernel")
        else:
            self._take_launches(launches)
