"""What a sweep runs on: one board, one profiler and one workload."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Dict, Optional, Tuple

from sweeper.model.identity import Identity

NO_PROFILER = "none"  # The tool of a sweep that only runs the workload by itself.
REPLAY_MODES = ("kernel", "application", "disabled", "range", "app-range")
# Stored digests and bundles were made without these fields of a scope.
LATER_SCOPE_KEYS = ("count_each_kernel", "nvtx", "duration")


@dataclass(frozen=True)
class Tool:
    """One installed binary."""

    name: str
    path: str = ""
    version: str = ""
    flags: Tuple[str, ...] = ()  # Of the profiler's `newer_flags`, those that its help mentions.

    def __str__(self) -> str:
        if self.name == NO_PROFILER:
            return "no profiler"
        return f"{self.name} {self.version}".strip()


@dataclass(frozen=True)
class Scope:
    """Which launches are profiled, and how. The names are those of the config keys."""

    kernels: str = ""
    launch_skip: int = 0
    launch_count: Optional[int] = None  # None and 0 both mean all.
    replay_mode: str = ""
    child_processes: bool = False
    profile_from_start: bool = True
    per_launch: bool = False
    profiler_args: Tuple[str, ...] = ()
    count_each_kernel: bool = False  # Whether the skip and the count are for each kernel apart.
    nvtx: str = ""  # RANGE or DOMAIN@RANGE.
    duration: Optional[float] = None  # The seconds after which the workload is ended.

    def for_tracer(self) -> Scope:
        """Give the tracer's scope: without the profiler's arguments, and over every NVTX range."""
        return replace(self, profiler_args=(), nvtx="")

    def for_digest(self) -> dict[str, Any]:
        """Give its fields, but those of `LATER_SCOPE_KEYS` only where they are set."""
        fields = asdict(self).items()
        return {key: value for key, value in fields if value or key not in LATER_SCOPE_KEYS}


@dataclass(frozen=True)
class TopKernel:
    name: str
    launches: int
    time_s: float


@dataclass(frozen=True)
class Top:
    """The kernels that `--top` chose, from one timed run of the whole workload."""

    kernels: Tuple[TopKernel, ...]  # The one with most time first.
    all_kernels: int
    all_time_s: float  # That of all kernels. Copies do not count.
    launches: int  # How many the scope lets through, by that run.
    passed_over: Tuple[TopKernel, ...] = ()  # They have the time, but run only in the warm-up.
    is_filtered: bool = False  # Whether only those that `--kernels` takes were ranked.

    def share_of(self, *kernels: TopKernel) -> float:
        return sum(each.time_s for each in kernels) / (self.all_time_s or 1)


@dataclass(frozen=True)
class Workload:
    label: str
    argv: Tuple[str, ...] = ()
    cwd: str = ""
    # The SHA-256 of each file that an argument names, by that argument. Files that the workload
    # itself writes are left out once the controls have shown which those are.
    files: Dict[str, str] = field(default_factory=dict)
    # The variables that chose its interpreter and libraries, so that a resume finds the same.
    search_paths: Dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Setup:
    identity: Identity
    tool: Tool
    workload: Workload
    scope: Scope = field(default_factory=Scope)
    tracer: Optional[Tool] = None  # It takes the trace, where `tool` cannot.
    top: Optional[Top] = None  # Once it is set, `scope` keeps to these kernels.

    @property
    def workload_digest(self) -> str:
        """Equal for two sweeps whose arguments, files and kernel filters are."""
        scope = self.scope
        filters = (scope.kernels, scope.launch_skip, scope.launch_count, scope.profile_from_start)
        parts = [self.workload.argv or self.workload.label, self.workload.files, filters]
        parts += [pair for pair in scope.for_digest().items() if pair[0] in LATER_SCOPE_KEYS]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def scope_digest(self) -> str:
        """Equal for two sweeps that replay alike and pass the same options. Empty by default."""
        scope = self.scope
        parts = [scope.replay_mode or "kernel", scope.child_processes, list(scope.profiler_args)]
        if parts == ["kernel", False, []]:
            return ""
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def first_difference(self, now: Setup) -> tuple[str, str, str] | None:
        """Name what forbids adding `now`'s results to these, files aside, with both values."""
        compared = [
            ("board", self.identity.board, now.identity.board),
            ("board's serial", self.identity.serial, now.identity.serial),
            ("release (l4t)", self.identity.l4t, now.identity.l4t),
            ("profiler", str(self.tool), str(now.tool)),
        ]
        return next((row for row in compared if row[1] != row[2]), None)
