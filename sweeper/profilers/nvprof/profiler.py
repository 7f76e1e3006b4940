"""Build nvprof's command lines, and pick the requested values out of its output."""

from __future__ import annotations

import posixpath
import re
from typing import Iterable, Iterator, Sequence

from sweeper.data.boards import SOCS_BEFORE_VOLTA, XAVIER
from sweeper.data.catalogs import analysis_metrics
from sweeper.errors import InputError
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_NAME, Mode, Preset, Profiler, Request
from sweeper.profilers.kernel_names.filters import mangled_patterns
from sweeper.profilers.launch_numbers import launch_pattern
from sweeper.profilers.nvprof import log, presets
from sweeper.profilers.nvprof.native import NvprofReport
from sweeper.profilers.nvprof.pasted import PastedNvprof
from sweeper.profilers.readings import Diagnosis, Reading

# nvprof cuts the parts of --kernels without a word, and then may profile every launch.
_LONGEST_NAME_PART, _LONGEST_LAUNCH_PART = 4095, 255


class Nvprof(Profiler):
    name = "nvprof"
    locations = ("/usr/local/cuda/bin/nvprof", "/usr/local/cuda-*/bin/nvprof")
    install_hint = "Install JetPack's CUDA toolkit: sudo apt install nvidia-cuda"
    version_pattern = r"nvprof.*?Release version (\d[\d.]*)"
    harmless_metrics = ("ipc", "executed_ipc", "achieved_occupancy", "inst_executed")
    replayed_metrics = ("stall_not_selected", "stall_memory_throttle")
    progress_pattern = r'Replaying kernel "(?P<kernel>.*)" \((?:(?P<done>done)|\d+ of \d+)\)'
    tells_of_workload_failures = True
    leftovers = (".nvprof",)
    catalog_queries = (("--query-metrics",), ("--query-events",))
    filters_each_kernel = True
    can_trace = True
    trace_limit_flag = "--timeout"
    limit_message = "Execution timeout, stopping the application"
    helpers = ("nvprof",)
    native = NvprofReport()
    pasted = PastedNvprof
    tuning_options = (
        *("--devices", "--aggregate-mode", "--concurrent-kernels"),
        *("--unified-memory-profiling", "--demangling"),
    )
    logs_arguments = True
    log_words = ("== ", "available ", "avg", "duration", "stream")

    @classmethod
    def preference_on(cls, identity: Identity) -> int:
        """Rank it first up to JetPack 4's Xavier. It reads no GPU after Volta."""
        is_xavier_on_jetpack_4 = identity.soc == XAVIER and identity.l4t_major < 34
        if identity.soc in SOCS_BEFORE_VOLTA or is_xavier_on_jetpack_4:
            return 3
        return 1 if identity.soc in (XAVIER, "") else 0

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        return log.read(lines, decimal_mark=decimal_mark)

    @classmethod
    def gpus_in(cls, reading: Reading) -> set[str]:
        devices = {each.device for each in reading.values} | {each.device for each in reading.spans}
        return {re.sub(r" \(\d+\)$", "", device) for device in devices}

    def command(self, request: Request) -> list[str]:
        scope = request.scope
        if scope.nvtx:
            raise InputError(
                "nvprof cannot keep to an NVTX range.",
                "Call cudaProfilerStart and cudaProfilerStop around the range, and give "
                "--no-profile-from-start. Or choose kernels with --top or --kernels.",
            )
        command = [self.tool.path, "--csv"]
        if request.directory:
            command += ["--log-file", _output_path(request, LOG_NAME)]
        command += self._mode_flags(request)
        if request.end_after_s:
            command += [self.trace_limit_flag, str(request.end_after_s)]
        if scope.child_processes:
            command.append("--profile-child-processes")
        if not scope.profile_from_start:
            command += ["--profile-from-start", "off"]
        replay_flags = _replay_flags(scope)
        if request.metrics:
            # Options such as --devices and --kernels govern only the metrics that follow them.
            command += [*replay_flags, *scope.profiler_args]
            for kernel_flags in _kernel_flags(scope):
                command += [*kernel_flags, *self._metric_flags(request.metrics)]
        else:
            command += scope.profiler_args
        return [*command, *request.workload]

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        return log.read_messages(lines)

    def presets(self) -> dict[str, Preset]:
        def of_kind(kind: str) -> Preset:
            return Preset(tuple(each.name for each in self.catalog.values() if each.kind == kind))

        return {
            "all": Preset(("*",)),
            "default": Preset(("*",)),
            "metrics": of_kind("metric"),
            "events": of_kind("event"),
            "analysis": Preset(analysis_metrics()),
            "memory": Preset(presets.MEMORY, presets.MEMORY_TIES),
            "cache": Preset(presets.CACHE, presets.CACHE_TIES),
            "bottleneck": Preset(presets.BOTTLENECK, presets.BOTTLENECK_TIES),
            "roofline": Preset(presets.ROOFLINE, presets.ROOFLINE_TIES),
            "stalls": Preset(presets.STALLS),
            "occupancy": Preset(presets.OCCUPANCY),
        }

    def _mode_flags(self, request: Request) -> list[str]:
        if request.mode is Mode.TIMING:
            return ["-u", "ns"]
        if request.mode is Mode.TRACE:
            # Printed apart, the two traces would count from different zeros.
            return ["-u", "ns", "--print-gpu-trace", "--print-api-trace"]
        if request.mode is Mode.NATIVE:
            return ["-o", _output_path(request, NvprofReport.file_name)]
        return ["--print-gpu-trace"] if request.scope.per_launch else []

    def _metric_flags(self, names: tuple[str, ...]) -> list[str]:
        by_flag: dict[str, list[str]] = {}
        for name in names:
            entry = self.catalog.get(name.lower())
            flag = "--events" if entry and entry.kind == "event" else "--metrics"
            by_flag.setdefault(flag, []).append(name)
        return [word for flag, group in by_flag.items() for word in (flag, ",".join(group))]


def _output_path(request: Request, name: str) -> str:
    """Name an output file. nvprof expands macros, and demands %p when it follows children."""
    stem, extension = posixpath.splitext(request.path_of(name).replace("%", "%%"))
    return stem + (".%p" if request.scope.child_processes else "") + extension


def _replay_flags(scope: Scope) -> list[str]:
    if scope.replay_mode not in ("", "kernel", "application", "disabled"):
        raise InputError(
            f"nvprof has no replay mode '{scope.replay_mode}'.",
            "Choose kernel, application or disabled.",
        )
    if scope.replay_mode == "application" and scope.child_processes:
        raise InputError(
            "nvprof cannot follow child processes under application replay.", "Drop one of the two."
        )
    return ["--replay-mode", scope.replay_mode] if scope.replay_mode else []


def _kernel_flags(scope: Scope) -> list[list[str]]:
    """Give each --kernels option, to precede a list of the metrics.

    A very long filter has several.
    """
    launches = launch_pattern(scope.launch_skip + 1, scope.launch_count)
    if len(launches) > _LONGEST_LAUNCH_PART:
        raise InputError(
            f"nvprof cannot skip {scope.launch_skip} launches and then take {scope.launch_count}: "
            "the pattern for that range is too long for it.",
            "Choose rounder or smaller numbers for --launch-skip and --launch-count.",
        )
    if not scope.kernels and not launches:
        return [[]]
    return [["--kernels", f"::{names}:{launches}"] for names in _name_parts(scope.kernels)]


def _name_parts(kernels: str) -> list[str]:
    flags, patterns = mangled_patterns(kernels)
    room = _LONGEST_NAME_PART - len(flags)
    parts: list[str] = []
    for pattern in patterns:
        if len(pattern) > room and not re.fullmatch(r"\^?\w+\$?", pattern):
            raise InputError(
                f"The kernel filter is too long for nvprof, which reads {room:,} characters.",
                "Shorten --kernels, or write it as plain names joined by |.",
            )
        if parts and len(parts[-1]) + len(pattern) < room:
            parts[-1] += f"|{pattern}"
        else:
            parts.append(pattern[:room])  # The start of such a long name is enough.
    return [flags + part for part in parts]
