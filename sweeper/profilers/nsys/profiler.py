"""Build nsys's command lines, and keep a log of each run in place of its export."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Iterator, Sequence

from sweeper import durable
from sweeper.errors import InputError
from sweeper.model.facts import Facts
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_NAME, Profiler, Request, UnreadableReport
from sweeper.profilers.nsys import export, log, messages
from sweeper.profilers.nsys.native import NsysReport
from sweeper.profilers.nsys.pasted import PastedNsys
from sweeper.profilers.readings import Diagnosis, Reading

_STEM = "trace"
_EXPORT = f"{_STEM}.sqlite"
_SWITCHES, _GRAPHS, _RANGE_END = "--cpuctxsw", "--cuda-graph-trace", "--capture-range-end"


class Nsys(Profiler):
    name = "nsys"
    locations = (
        "/opt/nvidia/nsight-systems/*/target-linux-tegra-armv8/nsys",
        "/opt/nvidia/nsight-systems/*/target-linux-sbsa-armv8/nsys",
        "/opt/nvidia/nsight-systems/*/bin/nsys",
        "/opt/nvidia/nsight-systems-cli/*/bin/nsys",
        "/usr/local/bin/nsys",
        "/usr/local/cuda/bin/nsys",
    )
    install_hint = "Install Nsight Systems with JetPack's tools: sudo apt install nvidia-jetpack"
    version_pattern = r"Nsight Systems version (\d[\d.]*\d)"
    help_arguments = ("profile", "--help")
    newer_flags = (_SWITCHES, _GRAPHS, _RANGE_END)
    catalog_queries = ()
    harmless_metrics = ()
    can_trace = True
    trace_limit_flag = "--duration"
    trace_begins = "the workload began"
    leftovers = ("nvidia/nsight_systems",)
    helpers = ("nsys", "QdstrmImporter")
    raw_files = (_EXPORT,)  # The .nsys-rep cannot be cleared of what is private, so is not fetched.
    native = NsysReport()
    pasted = PastedNsys
    log_words = (
        *("[nsys]", "total time", "total_time", "s)", "sec)", "b)", "skipped: "),
        *(".nsys-rep", ".qdrep"),
    )

    @classmethod
    def needs_root(cls, facts: Facts) -> bool:
        return False

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        return log.read(lines, decimal_mark)

    @classmethod
    def recognises(cls, reading: Reading) -> bool:
        return super().recognises(reading) or bool(reading.remarks)

    def command(self, request: Request) -> list[str]:
        """Build a trace's command, whatever the mode.

        nsys follows children, and filters no kernels.
        """
        scope = request.scope
        options = {("--trace", "-t"): "cuda,nvtx", ("--sample", "-s"): "none"}
        if _SWITCHES in self.tool.flags:
            options[_SWITCHES, ""] = "none"
        if _GRAPHS in self.tool.flags:  # As ncu does, take a graph's kernels one by one.
            options[_GRAPHS, ""] = "node"
        if capture := _capture_options(scope):
            options.update(capture)
            if _RANGE_END in self.tool.flags:  # By default, the range's end kills the workload.
                options[_RANGE_END, ""] = "stop"
        if request.end_after_s:
            options[self.trace_limit_flag, "-d"] = str(request.end_after_s)
        options["--export", ""] = "sqlite"
        options["--force-overwrite", "-f"] = "true"
        options["--output", "-o"] = request.path_of(_STEM).replace("%", "%%")
        # nsys refuses an option that is given twice, so the user's take the place of these.
        given = set(map(_option_in, scope.profiler_args))
        words = [
            f"{long}={value}"
            for (long, short), value in options.items()
            if long not in given and not (short and short in given)
        ]
        return [self.tool.path, "profile", *words, *scope.profiler_args, *request.workload]

    def make_log(self, folder: Path) -> None:
        exported = folder / _EXPORT
        if not exported.is_file():
            return
        try:
            with durable.replacing(folder / LOG_NAME) as file:
                export.write_log(exported, file)
        except UnreadableReport as error:
            durable.write(folder / LOG_NAME, messages.line(messages.FAULT, str(error)))
        finally:
            exported.unlink()

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        return messages.diagnose(lines)


def _capture_options(scope: Scope) -> dict[tuple[str, str], str]:
    """Give the options that make nsys trace only a part of the workload."""
    if not scope.nvtx:
        return {} if scope.profile_from_start else {("--capture-range", "-c"): "cudaProfilerApi"}
    if not scope.profile_from_start:
        raise InputError(
            "nsys waits for an NVTX range or for cudaProfilerStart, and not for both.",
            "Drop --nvtx or --no-profile-from-start.",
        )
    *domain, name = scope.nvtx.split("@", 1)
    return {
        ("--capture-range", "-c"): "nvtx",
        ("--nvtx-capture", "-p"): "@".join([name.replace("@", "\\@"), *domain]),
        # By default, it looks only at ranges whose names the workload has registered.
        ("--env-var", "-e"): "NSYS_NVTX_PROFILER_REGISTER_ONLY=0",
    }


def _option_in(word: str) -> str:
    return word.partition("=")[0] if word.startswith("--") else word[:2]
