"""What sweeper needs from a profiler."""

from __future__ import annotations

import posixpath
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Iterable, Iterator, Mapping, NamedTuple, Sequence

from sweeper.data.catalogs import Listed
from sweeper.model.setup import Scope, Tool
from sweeper.profilers.readings import Diagnosis, Reading, Value

LOG_NAME = "profiler.log"
LOG_PATTERN = "profiler*.log"  # nvprof writes one for each process that it follows.


class Mode(Enum):
    METRICS = "metrics"
    TIMING = "timing"
    TRACE = "trace"
    NATIVE = "native"


@dataclass(frozen=True)
class Request:
    mode: Mode
    metrics: tuple[str, ...]
    workload: tuple[str, ...]
    scope: Scope
    directory: str  # On the board, for the log and report. "" gives a command to run by hand.
    trace_s: int = 0  # End a trace after this long; 0 lets it run.

    def path_of(self, name: str) -> str:
        return posixpath.join(self.directory, name)


class Preset(NamedTuple):
    patterns: tuple[str, ...]  # Names and globs. A board gets those that it offers.
    ties: tuple[tuple[str, ...], ...] = ()  # The sides of each ratio.
    report_missing: bool = False  # List the names that the board lacks as `unavailable`.


class Collected(NamedTuple):
    requested: str  # The name in the plan, of which the value may be one sub-metric.
    value: Value
    flag: str = ""


class Profiler(ABC):
    name: ClassVar[str]
    locations: ClassVar[tuple[str, ...]]  # Globs where it is installed, the best first.
    install_hint: ClassVar[str]
    version_pattern: ClassVar[str]  # Matches this profiler's `--version` and no other's.
    newer_flags: ClassVar[tuple[str, ...]] = ()
    harmless_metrics: ClassVar[tuple[str, ...]]
    catalog_queries: ClassVar[tuple[tuple[str, ...], ...]]
    uses_gpu: ClassVar[bool] = True
    # Its filters see whole signatures and count each kernel's launches apart. Otherwise they see
    # bare function names, and count all the launches that they let through.
    filters_each_kernel: ClassVar[bool] = False
    can_trace: ClassVar[bool] = False
    native_report: ClassVar[str] = ""  # The file that Mode.NATIVE writes.
    default_launch_cap: ClassVar[int | None] = None  # Applies with the default metrics.
    largest_batch: ClassVar[int] = 64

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
    def needs_root(cls, facts: Mapping[str, Any]) -> bool:
        return True

    @abstractmethod
    def command(self, request: Request) -> list[str]:
        """Build a command line, or raise InputError for a scope that it cannot express."""

    @abstractmethod
    def read(self, lines: Iterable[str]) -> Iterator[Reading]:
        """Read the output of a command that `command` built."""

    @abstractmethod
    def presets(self) -> dict[str, Preset]:
        """Give at least `all` and `default`."""

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        """Find the messages that miss the log file, among the workload's own output."""
        return []

    def read_catalog(self, lines: Sequence[str]) -> list[Listed]:
        return [entry for reading in self.read(lines) for entry in reading.catalog]

    def offered_name(self, name: str) -> str | None:
        """The board's spelling of a metric, or None if it lacks it."""
        entry = self.catalog.get(name.lower())
        return entry.name if entry else None

    def collected(self, requested: Sequence[str], values: Iterable[Value]) -> Iterator[Collected]:
        """Pick out the values that answer the requested metrics."""
        for value in values:
            for name in self.requesters(value.metric, requested):
                yield Collected(name, value)

    def requesters(self, printed: str, requested: Sequence[str]) -> list[str]:
        """Which of the requested metrics a name in the profiler's output belongs to."""
        return [printed] if printed in requested else []

    def cleanup_after_kill(self) -> list[str]:
        """A command that undoes what a killed profiler leaves behind, if one is needed."""
        return []
