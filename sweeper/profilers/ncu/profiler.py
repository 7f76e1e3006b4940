"""Build ncu's command lines, and pick the requested values out of its output."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from operator import attrgetter
from typing import Iterable, Iterator, Mapping, Sequence

from sweeper.data.boards import SOCS_BEFORE_VOLTA
from sweeper.errors import InputError
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_NAME, Collected, Mode, Preset, Profiler, Request
from sweeper.profilers.command_lines import take_option
from sweeper.profilers.formula import Formula
from sweeper.profilers.kernel_names.filters import (
    is_copied_name,
    mangled_patterns,
    needs_whole_names,
)
from sweeper.profilers.kernel_names.regex_tokens import without_colons
from sweeper.profilers.launch_numbers import launch_pattern
from sweeper.profilers.ncu import labels, log, presets
from sweeper.profilers.ncu.equivalents import (
    UNSCALED_OPERANDS,
    equivalent,
    equivalents,
    formulas_for,
)
from sweeper.profilers.ncu.native import NcuReport
from sweeper.profilers.ncu.pasted import NCU_OPTIONS, PastedNcu
from sweeper.profilers.ncu.sections import is_computed, metrics_by_name
from sweeper.profilers.readings import Diagnosis, Number, Reading, Value

DURATION = "gpu__time_duration.sum"
_GPU_NAME = "device__attribute_display_name"
_MAY_BE_A_WORD = re.compile(r"(launch|device)__[a-z0-9_.]+")
# On every Jetson, the metrics of the type Throughput are just those with that word in their name.
_BARE_THROUGHPUT = re.compile(r"(\w+__\w*throughput\w*)(\.avg|\.sum|\.min|\.max)?")
_MOST_LAUNCHES = 2**32 - 1
_METRICS_FILE = "metrics.txt"
_LONGEST_ARGUMENT = 100_000  # Linux takes 131,072 bytes, and all of an Orin's names are more.


class Ncu(Profiler):
    name = "ncu"
    replaces = "nvprof"
    locations = (
        "/opt/nvidia/nsight-compute/*/ncu",
        "/opt/nvidia/nsight-compute/*/target/linux-v4l_l4t-t210-a64/ncu",
        "/usr/local/cuda/bin/ncu",
        "/usr/local/cuda-*/bin/ncu",
        "/usr/local/cuda/bin/nv-nsight-cu-cli",
    )
    install_hint = "Install Nsight Compute with JetPack's tools: sudo apt install nvidia-jetpack"
    version_pattern = r"Nsight Compute.*?Version (\d[\d.]*)"
    newer_flags = ("--config-file", "--kernel-regex", "--kernel-name")
    harmless_metrics = ("sm__cycles_elapsed.sum", "gpc__cycles_elapsed.max", DURATION)
    # The first is in ncu's default sections. Its six passes or more show well what one costs.
    replayed_metrics = (
        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
        "lts__t_sector_op_write_hit_rate.pct",
        "lts__t_sector_op_read_hit_rate.pct",
    )
    progress_pattern = (
        r'^==PROF== Profiling "(?P<kernel>.*?)"(?: - \d+)?(?P<done>.*\d pass(?:es)?$)?'
    )
    tells_of_workload_failures = True
    leftovers = ("NVIDIA-treetracker-*",)
    helpers = ("ncu", "nv-nsight", "TreeLauncher")
    catalog_queries = (("--query-metrics", "--csv"),)
    default_launch_cap = 100
    native = NcuReport()
    pasted = PastedNcu
    tuning_options = (
        *("--devices", "--cache-control", "--clock-control", "--kernel-name-base"),
        *("--app-replay-mode", "--app-replay-match"),
    )
    log_words = (
        "==prof==",
        "==error==",
        "==warning==",
        "metric",
        "kernel",
        "stream",
        "invocation",
    )
    duration_metrics = (DURATION, "Duration")  # The details page prints labels.

    @classmethod
    def preference_on(cls, identity: Identity) -> int:
        return 0 if identity.soc in SOCS_BEFORE_VOLTA else 2

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        return log.read(lines, decimal_mark=decimal_mark)

    @classmethod
    def gpus_in(cls, reading: Reading) -> set[str]:
        return {str(each.value) for each in reading.values if each.metric == _GPU_NAME}

    @classmethod
    def metric_behind(cls, printed: str, unit: str = "") -> str:
        return labels.metric_behind(printed, unit)

    @classmethod
    def equivalents(cls) -> Mapping[str, Formula]:
        return equivalents()

    @classmethod
    def with_plain_filter(cls, scope: Scope) -> Scope:
        return replace(scope, profiler_args=_take_name_base(scope.profiler_args)[1])

    def command(self, request: Request) -> list[str]:
        scope, names = request.scope, self._names_to_collect(request)
        command = [self.tool.path]
        if request.directory:
            command += ["--log-file", request.path_of(LOG_NAME)]
        if "--config-file" in self.tool.flags:
            command += ["--config-file", "off"]
        if request.mode is Mode.NATIVE:
            # ncu expands macros such as %p in this path, though not in the log's.
            command += ["-o", request.path_of(NcuReport.file_name).replace("%", "%%")]
        else:
            command += ["--csv", "--page", "raw", "--print-units", "base"]
            # The summary keeps six decimals where launches keep two, but it drops words.
            only_words = all(map(_MAY_BE_A_WORD.fullmatch, names))
            if not scope.per_launch and not only_words and self._has_known_summary():
                command += ["--print-summary", "per-kernel"]
        command += self._scope_flags(scope)
        if self.input_files(request):
            command.append(f"@{request.path_of(_METRICS_FILE)}")
        else:
            command += ["--metrics", ",".join(names)]
        # No "--" before the workload: ncu 2023 rejects it.
        return [*command, *request.workload]

    def input_files(self, request: Request) -> dict[str, str]:
        listed = ",".join(self._names_to_collect(request))
        if request.directory and len(listed) > _LONGEST_ARGUMENT:
            return {_METRICS_FILE: f"--metrics {listed}\n"}
        return {}

    def read(self, lines: Iterable[str]) -> Iterator[Reading]:
        return log.read(lines, decimal_mark=".")

    def for_sharing(self) -> Profiler:
        """Make a copy for anyone's ncu, without --config-file, which older releases refuse."""
        flags = tuple(flag for flag in self.tool.flags if flag != "--config-file")
        return Ncu(replace(self.tool, path=self.name, flags=flags), list(self.catalog.values()))

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        return log.read_messages(lines, workload)

    def presets(self) -> dict[str, Preset]:
        return {
            "all": Preset(("*",)),
            "default": Preset(presets.DEFAULT),
            "analysis": Preset(presets.DEFAULT + presets.MEMORY, presets.MEMORY_TIES),
            "memory": Preset(presets.MEMORY, presets.MEMORY_TIES),
            "cache": Preset(presets.CACHE, presets.MEMORY_TIES),
            "bottleneck": Preset(presets.BOTTLENECK, presets.BOTTLENECK_TIES),
            "roofline": Preset(presets.ROOFLINE, presets.ROOFLINE_TIES),
            "stalls": Preset(presets.STALLS),
            "occupancy": Preset(presets.OCCUPANCY),
        }

    def offered_name(self, name: str) -> str | None:
        return name.lower() if all(map(self._offers, self._operands(name.lower()))) else None

    def unlisted_metrics(self) -> list[str]:
        in_sections = (name for names in metrics_by_name().values() for name in names)
        return list(dict.fromkeys(filter(is_computed, in_sections)))

    def collected(self, requested: Sequence[str], values: Iterable[Value]) -> Iterator[Collected]:
        formulas = {name: ways for name in requested if (ways := formulas_for(name))}
        by_base: dict[str, list[str]] = defaultdict(list)  # A batch can hold hundreds of names.
        for name in requested:
            if name not in formulas:
                by_base[name.partition(".")[0]].append(name)
        owners: dict[str, list[str]] = {}
        operands = {name for ways in formulas.values() for way in ways for name in way.operands}
        terms: Spool[Value] = Spool()
        for value in values:
            if value.metric not in owners:
                candidates = by_base[value.metric.partition(".")[0]]
                owners[value.metric] = self.requesters(value.metric, candidates)
            for name in owners[value.metric]:
                yield Collected(name, value)
            if value.metric in operands:
                terms.append(value)
        for together in grouped(terms, attrgetter("device", "kernel", "launch", "grid", "block")):
            yield from _translated(formulas, {each.metric: each for each in together})

    def requesters(self, printed: str, requested: Sequence[str]) -> list[str]:
        def is_part_of(asked: str) -> bool:
            if printed in (asked, _with_needed_suffix(asked)):
                return True
            return "." not in asked and printed.startswith(asked + ".")

        return [name for name in requested if any(map(is_part_of, self._operands(name)))]

    def cleanup_after_kill(self, scope: Scope) -> list[str]:
        """Unlock the clocks that a killed ncu leaves locked, unless it may never have locked them.

        Those would be the user's own setting.
        """
        control, others = take_option("clock-control", NCU_OPTIONS, scope.profiler_args)
        may_be_off_in_a_file = control is None and any(word.startswith("@") for word in others)
        if control == "none" or may_be_off_in_a_file:
            return []
        return [self.tool.path, "--clock-control", "reset"]

    def _names_to_collect(self, request: Request) -> list[str]:
        # Without --metrics ncu would collect a whole default set, hazards and all.
        asked = request.metrics or (DURATION,)
        operands = (operand for name in asked for operand in self._operands(name))
        return list(dict.fromkeys(map(_with_needed_suffix, operands)))

    def _has_known_summary(self) -> bool:
        """Whether its summary's CSV is known. No sample shows it before 2022."""
        year = self.tool.version.partition(".")[0]
        return not year.isdecimal() or int(year) >= 2022

    def _operands(self, name: str) -> tuple[str, ...]:
        formula = equivalent(name)
        return formula.operands if formula else (name,)

    def _offers(self, name: str) -> bool:
        is_listed = name.partition(".")[0] in self.catalog or name in self.catalog
        return bool(re.fullmatch(r"[\w.]+", name) and (is_listed or is_computed(name)))

    def _scope_flags(self, scope: Scope) -> list[str]:
        if scope.replay_mode == "disabled":
            raise InputError(
                "ncu has no replay mode 'disabled'.",
                "Choose kernel, application, range or app-range.",
            )
        is_filtered = scope.kernels or scope.count_each_kernel or not scope.profile_from_start
        if scope.replay_mode.endswith("range") and is_filtered:
            raise InputError(
                "Under range replay, ncu takes neither a kernel filter nor a late start.",
                "Drop that option, or choose kernel or application replay.",
            )
        if max(scope.launch_skip, scope.launch_count or 0) > _MOST_LAUNCHES:
            raise InputError(
                f"ncu counts no more than {_MOST_LAUNCHES:,} launches.",
                "Lower --launch-skip or --launch-count. A count of 0 profiles all.",
            )
        # Always given, because its default changed between releases.
        flags = ["--target-processes", "all" if scope.child_processes else "application-only"]
        if _needs_mangled_names(scope):
            modes, patterns = mangled_patterns(scope.kernels)
            scope = replace(self.with_plain_filter(scope), kernels=modes + "|".join(patterns))
            flags += [f"{self._filter_flag}-base", "mangled"]
        if scope.count_each_kernel and (scope.launch_skip or scope.launch_count):
            flags += ["--kernel-id", _kernel_id(scope)]
            scope = replace(scope, launch_skip=0, launch_count=None)
        elif scope.kernels:
            operator = "regex:" if self._filter_flag == "--kernel-name" else ""
            flags += [self._filter_flag, operator + scope.kernels]
        optional = {
            "--launch-skip": scope.launch_skip,
            "--launch-count": scope.launch_count,
            "--replay-mode": scope.replay_mode,
            "--profile-from-start": "" if scope.profile_from_start else "off",
        }
        for flag, value in optional.items():
            if value:
                flags += [flag, str(value)]
        return [*flags, *_nvtx_flags(scope), *scope.profiler_args]

    @property
    def _filter_flag(self) -> str:
        return "--kernel-regex" if self.tool.flags == ("--kernel-regex",) else "--kernel-name"


def _kernel_id(scope: Scope) -> str:
    """Build the value of --kernel-id.

    Only this filter numbers each kernel's launches. Colons divide its parts.
    """
    names = without_colons(scope.kernels)
    launches = launch_pattern(scope.launch_skip + 1, scope.launch_count)
    return f"::regex:{names or '.'}:{launches}"


def _nvtx_flags(scope: Scope) -> list[str]:
    """Include the scope's NVTX range, whichever kind it is.

    A name with a slash after it is a push/pop range, and one without a start/end range.
    """
    if not scope.nvtx:
        return []
    name = "@".join(re.sub(r"[@,\[\]/*+]", r"\\\g<0>", part) for part in scope.nvtx.split("@", 1))
    switch = [] if "--nvtx" in scope.profiler_args else ["--nvtx"]
    return [*switch, "--nvtx-include", f"{name}/", "--nvtx-include", name]


def _needs_mangled_names(scope: Scope) -> bool:
    """Whether the filter must be translated, because ncu would never match it as it is.

    Under a --kernel-name-base of the user's own, only a copied name is translated.
    """
    base, _ = _take_name_base(scope.profiler_args)
    if base in (None, "function"):
        return needs_whole_names(scope.kernels)
    return is_copied_name(scope.kernels)


def _take_name_base(args: Sequence[str]) -> tuple[str | None, tuple[str, ...]]:
    base, args = take_option("kernel-name-base", NCU_OPTIONS, args)
    older_spelling, args = take_option("kernel-regex-base", NCU_OPTIONS, args)
    return base or older_spelling, args


def _translated(formulas: dict[str, list[Formula]], found: dict[str, Value]) -> Iterator[Collected]:
    """Compute nvprof's metrics from the values that ncu gave for one kernel or launch."""
    numbers: dict[str, Number] = {
        name: each.value for name, each in found.items() if not isinstance(each.value, str)
    }
    for name, ways in formulas.items():
        for formula in ways:
            if (result := formula.evaluate(numbers)) is not None:
                value = found[formula.operands[0]]._replace(
                    metric=name, value=result, unit=formula.unit, min=None, max=None
                )
                yield Collected(name, value, "translated")
                break
        else:
            if unscaled := found.get(UNSCALED_OPERANDS.get(name, "")):
                yield Collected(name, unscaled, "unscaled")


def _with_needed_suffix(name: str) -> str:
    """Give a bare Throughput metric its suffix.

    ncu expands any other base name to its sub-metrics, but rejects a Throughput metric's.
    """
    bare = _BARE_THROUGHPUT.fullmatch(name) if "throughput" in name else None
    return f"{bare[1]}{bare[2] or '.avg'}.pct_of_peak_sustained_elapsed" if bare else name
