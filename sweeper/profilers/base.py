"""What sweeper needs from a profiler."""

from __future__ import annotations

import fnmatch
import math
import posixpath
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Callable, ClassVar, Iterable, Iterator, Mapping, NamedTuple, Sequence

from sweeper.data.catalogs import Listed
from sweeper.model.facts import Facts
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope, Tool
from sweeper.profilers.formula import Formula
from sweeper.profilers.pasted import PastedCommand
from sweeper.profilers.readings import Diagnosis, Reading, Value

LOG_NAME = "profiler.log"
LOG_PATTERN = "profiler*.log"  # nvprof writes one for each process that it follows.
_GLOB = re.compile(r"[*?\[]")


class Mode(Enum):
    METRICS = "metrics"
    TIMING = "timing"
    TRACE = "trace"
    NATIVE = "native"


@dataclass(frozen=True)
class Request:
    """What one run of a profiler is to collect, of which workload, and where its files go."""

    mode: Mode
    metrics: tuple[str, ...]
    workload: tuple[str, ...]
    scope: Scope
    directory: str  # On the board, for the log and report. "" gives a command to run by hand.
    trace_s: int = 0  # End a trace after this long; 0 lets it run.

    @property
    def end_after_s(self) -> int:
        """When a profiler that can do so is to end the workload; 0 for never."""
        limits_s = (self.trace_s, math.ceil(self.scope.duration or 0))
        return min((limit_s for limit_s in limits_s if limit_s), default=0)

    def path_of(self, name: str) -> str:
        return posixpath.join(self.directory, name)


class Preset(NamedTuple):
    patterns: tuple[str, ...]  # Names and globs. A board gets those that it offers.
    ties: tuple[tuple[str, ...], ...] = ()  # The sides of each ratio.
    report_missing: bool = False  # List the names that the board lacks as `unavailable`.


class Collected(NamedTuple):
    """A value that answers a requested metric."""

    requested: str  # The name in the plan, of which the value may be one sub-metric.
    value: Value
    flag: str = ""


class NativeFormat(ABC):
    """A profiler's own binary report, which only its own tools can read."""

    file_name: ClassVar[str]  # What Mode.NATIVE writes.
    suffixes: ClassVar[tuple[str, ...]]
    signature: ClassVar[bytes]  # What such a file begins with.
    by_hand: ClassVar[str]  # The arguments that print FILE as a log.
    is_private: ClassVar[bool] = False  # It holds the environment, so `import` keeps only its log.

    def recognises(self, report: Path) -> bool:
        with report.open("rb") as file:
            return file.read(len(self.signature)) == self.signature

    @abstractmethod
    def as_log(self, report: str, printed: Callable[..., Path]) -> list[Path]:
        """Print a report as text, and return the files that hold it.

        `printed(*arguments)` runs the profiler with those arguments, and returns a file of its
        output.
        """


class UnreadableReport(Exception):
    """A native report cannot be read. The text says why."""


class Profiler(ABC):
    """All that the rest of sweeper knows about a profiler. Attributes without a value need one."""

    name: ClassVar[str]
    uses_gpu: ClassVar[bool] = True
    replaces: ClassVar[str] = ""  # The profiler that it follows when a board is upgraded.

    # Finding it on a board.
    locations: ClassVar[tuple[str, ...]]  # Globs where it is installed, the best first.
    install_hint: ClassVar[str]
    version_pattern: ClassVar[str]  # Matches this profiler's `--version` and no other's.
    newer_flags: ClassVar[tuple[str, ...]] = ()  # Those that only some of its releases have.
    help_arguments: ClassVar[tuple[str, ...]] = ("--help",)  # They print the `newer_flags`.
    catalog_queries: ClassVar[tuple[tuple[str, ...], ...]]

    # Running it.
    harmless_metrics: ClassVar[tuple[str, ...]]
    replayed_metrics: ClassVar[tuple[str, ...]] = ()  # As harmless, but of several passes.
    # Finds the kernel in a line that announces one, and `done` if its profiling has ended.
    progress_pattern: ClassVar[str] = ""
    # It says when the workload fails. Otherwise a bad exit status may be either one's.
    tells_of_workload_failures: ClassVar[bool] = False
    leftovers: ClassVar[tuple[str, ...]] = ()  # Globs for what it leaves in TMPDIR when killed.
    # Its filters see mangled names, and count each kernel's launches apart, on each stream.
    # Otherwise they see bare function names, and count all the launches that they let through.
    filters_each_kernel: ClassVar[bool] = False
    default_launch_cap: ClassVar[int | None] = None  # Applies with the default metrics.
    largest_batch: ClassVar[int] = 64
    can_trace: ClassVar[bool] = False
    trace_limit_flag: ClassVar[str] = ""  # The option by which it ends the workload early.
    limit_message: ClassVar[str] = ""  # What it says then.
    helpers: ClassVar[tuple[str, ...]] = ()  # How the names of its own processes begin.
    trace_begins: ClassVar[str] = "the first CUDA call"  # What that limit counts from.
    native: ClassVar[NativeFormat | None] = None
    pasted: ClassVar[type[PastedCommand] | None] = None
    # Options that run no code and write no file, so that a stranger's bundle may set them.
    tuning_options: ClassVar[tuple[str, ...]] = ()

    # Reading its logs.
    raw_files: ClassVar[tuple[str, ...]] = ()  # What it writes in place of a log.
    log_words: ClassVar[tuple[str, ...]]  # In lower case. `import` parses a log that has one.
    has_wordless_logs: ClassVar[bool] = False  # `import` also tries it on what no other can read.
    logs_arguments: ClassVar[bool] = False  # Its log has the workload's whole command line.
    duration_metrics: ClassVar[tuple[str, ...]] = ()  # Those that are a kernel's duration.

    def __init__(self, tool: Tool, catalog: Sequence[Listed] = ()) -> None:
        self.tool = tool
        self.catalog: dict[str, Listed] = {}
        for entry in catalog:
            self.catalog.setdefault(entry.name.lower(), entry)

    @classmethod
    def version_in(cls, output: str) -> str:
        match = re.search(cls.version_pattern, output, re.DOTALL)
        return match[1] if match else ""

    @classmethod
    def needs_root(cls, facts: Facts) -> bool:
        return True

    @classmethod
    def preference_on(cls, identity: Identity) -> int:
        """Rank it for `--profiler auto`, which tries the highest first.

        0 means that it cannot read this board's GPU.
        """
        return 0

    @classmethod
    @abstractmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        """Give a reading for each run in a log.

        Keep no list of the lines, which may be millions.
        """

    @classmethod
    def recognises(cls, reading: Reading) -> bool:
        """Whether a reading shows that the log is this profiler's."""
        found = (reading.values, reading.gaps, reading.timings, reading.spans, reading.catalog)
        return bool(reading.diagnoses or reading.command or any(found))

    @classmethod
    def gpus_in(cls, reading: Reading) -> set[str]:
        """The names of the GPUs that a run profiled, where its log has them."""
        return set()

    @classmethod
    def metric_behind(cls, printed: str, unit: str = "") -> str:
        """The metric's own name, where a log prints a label in its place."""
        return printed

    @classmethod
    def equivalents(cls) -> Mapping[str, Formula]:
        """How it measures the metrics of the profiler that it replaces, by their names."""
        return {}

    @classmethod
    def equivalent(cls, name: str) -> Formula | None:
        return cls.equivalents().get(name)

    @classmethod
    def counts_each_kernel(cls, scope: Scope) -> bool:
        """Whether the scope's skip and count are for each kernel apart."""
        return cls.filters_each_kernel or scope.count_each_kernel

    @classmethod
    def with_plain_filter(cls, scope: Scope) -> Scope:
        """The scope without any argument that changes which name a kernel filter sees."""
        return scope

    @abstractmethod
    def command(self, request: Request) -> list[str]:
        """Build a command line, or raise InputError for a scope that it cannot express."""

    def presets(self) -> dict[str, Preset]:
        """Name its sets of metrics. A profiler that has metrics must fill `all` and `default`."""
        return {"all": Preset(()), "default": Preset(())}

    def input_files(self, request: Request) -> dict[str, str]:
        """The texts, by file name, that the command expects in the request's directory."""
        return {}

    def make_log(self, folder: Path) -> None:  # noqa: B027
        """Turn the `raw_files` in an attempt's folder into its log, and delete them."""

    def read(self, lines: Iterable[str]) -> Iterator[Reading]:
        """Read the output of a command that `command` built."""
        return self.parse(lines)

    def for_sharing(self) -> Profiler:
        """Make a copy whose commands suit any release of it that someone has on their PATH."""
        return type(self)(replace(self.tool, path=self.name), list(self.catalog.values()))

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        """Find the messages that miss the log file, among the workload's own output."""
        return []

    def read_catalog(self, lines: Sequence[str]) -> list[Listed]:
        return [entry for reading in self.read(lines) for entry in reading.catalog]

    def offered_name(self, name: str) -> str | None:
        """The board's spelling of a metric, or None if it lacks it."""
        entry = self.catalog.get(name.lower())
        return entry.name if entry else None

    def matching(self, pattern: str) -> list[str]:
        """The board's metrics that a name or a glob stands for."""
        if not _GLOB.search(pattern):
            offered = self.offered_name(pattern)
            return [offered] if offered else []
        pattern = pattern.lower()
        if matches := fnmatch.filter(self.catalog, pattern):
            return [self.catalog[name].name for name in matches]
        base, _, suffix = pattern.partition(".")
        if suffix and not _GLOB.search(suffix):  # As in lts__t_sectors*.sum
            names = (f"{name}.{suffix}" for name in fnmatch.filter(self.catalog, base))
            return list(filter(None, map(self.offered_name, names)))
        return fnmatch.filter(self.unlisted_metrics(), pattern)  # As in launch__*

    def offered_of(self, preset: str) -> set[str]:
        """The metrics of a preset that the board has."""
        return {name for each in self.presets()[preset].patterns for name in self.matching(each)}

    def unlisted_metrics(self) -> list[str]:
        """Names that it is known to collect, although its catalog omits them."""
        return []

    def collected(self, requested: Sequence[str], values: Iterable[Value]) -> Iterator[Collected]:
        """Pick out the values that answer the requested metrics."""
        for value in values:
            for name in self.requesters(value.metric, requested):
                yield Collected(name, value)

    def requesters(self, printed: str, requested: Sequence[str]) -> list[str]:
        """Which of the requested metrics a name in the profiler's output belongs to."""
        return [printed] if printed in requested else []

    def cleanup_after_kill(self, scope: Scope) -> list[str]:
        """A command that undoes what a killed profiler leaves behind, if one is needed."""
        return []
