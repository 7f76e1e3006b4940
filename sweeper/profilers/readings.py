"""What a profiler's output can hold, whichever profiler wrote it."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Union

from sweeper.data.catalogs import Listed
from sweeper.large_tables.spool import Spool

Number = Union[int, float]


class Value(NamedTuple):
    """One measurement in base units: a mean over a kernel's launches, or one launch's value."""

    device: str
    kernel: str
    launch: int | None  # Counts each kernel's launches from 1; None for a mean.
    metric: str
    value: Number | str  # A few of ncu's metrics are words.
    unit: str
    min: Number | None
    max: Number | None
    invocations: int | None
    grid: str = ""  # The launch's shape, as in "1024x1x1", where the profiler tells it.
    block: str = ""
    flag: str = ""  # Where the profiler itself gave cause for doubt.


class Gap(NamedTuple):
    """A place where the profiler printed something other than a value."""

    device: str
    kernel: str
    launch: int | None
    metric: str
    why: str  # "overflow", "invalid", "n/a", "nan", "not counted" or "empty".


class RuleResult(NamedTuple):
    """What one of the profiler's own rules said about a launch."""

    device: str
    kernel: str
    launch: int | None
    grid: str
    block: str
    section: str
    name: str  # "SOLBottleneck". A text page prints none.
    kind: str  # "INF", "OPT", "WRN" or "ERR".
    text: str
    speedup_percent: float | None  # The profiler's estimate of what there is to gain.
    speedup_scope: str  # "global" of the kernel's time, or "local" of one unit's.


class Side(str, Enum):
    GPU = "gpu"
    API = "api"
    NVTX = "nvtx"  # A range that the workload marked.


class Timing(NamedTuple):
    """A row of a time summary: a kernel, a copy or an API function."""

    side: Side
    name: str
    calls: int
    total_s: float
    mean_s: float
    min_s: float
    max_s: float


class Span(NamedTuple):
    """A row of a trace. An API call and the GPU work that it started share a correlation id."""

    side: Side
    name: str
    start_s: float
    duration_s: float
    correlation: int | None
    device: str
    stream: str  # On the CPU, the thread, where the profiler names it.
    size_bytes: int | None
    grid: str = ""  # A kernel's shape, as in `Value`.
    block: str = ""
    process: int = 0  # Where one trace holds several. Correlation ids count within one.


def is_kernel(row: Timing | Span) -> bool:
    """Tell a kernel from other GPU work, which is named in brackets: "[CUDA memcpy HtoD]"."""
    return row.side is Side.GPU and not row.name.startswith("[")


class Problem(str, Enum):
    """What a profiler's message says went wrong.

    The order matters: the likeliest root cause comes first. Without a driver, the workload fails
    too.
    """

    BROKEN_INSTALL = "broken_install"  # The profiler lacks a part of itself, or is only a stub.
    WRONG_DRIVER = "wrong_driver"
    NO_DRIVER = "no_driver"
    NO_PERMISSION = "no_permission"
    UNSUPPORTED_GPU = "unsupported_gpu"
    BAD_OPTION = "bad_option"
    UNIFIED_MEMORY = "unified_memory"  # nvprof cannot profile it here.
    CANNOT_WRITE = "cannot_write"  # Its log, or its temporary files.
    WORKLOAD_MISSING = "workload_missing"
    BUSY = "busy"
    OUT_OF_MEMORY = "out_of_memory"
    LAUNCH_TIME_LIMIT = "launch_time_limit"
    PROFILER_CRASHED = "profiler_crashed"
    PROFILER_FAULT = "profiler_fault"
    WORKLOAD_FAILED = "workload_failed"
    UNKNOWN_METRIC = "unknown_metric"  # Also perf's "<not supported>".
    VALUE_DROPPED = "value_dropped"  # An overflow, or a value that could not be calculated.
    UNREAD_ROWS = "unread_rows"
    NO_VALUES = "no_values"  # Kernels were profiled, and every cell is `nan` or the like.
    CHILDREN_NOT_PROFILED = "children_not_profiled"
    NO_KERNELS = "no_kernels"

    @property
    def rank(self) -> int:
        return list(Problem).index(self)

    @property
    def is_of_the_setup(self) -> bool:
        """Whether no reset and no other metric would cure it."""
        return self.rank <= Problem.WORKLOAD_MISSING.rank

    @property
    def is_fatal(self) -> bool:
        """Whether the run as a whole has failed."""
        return self.rank <= Problem.WORKLOAD_FAILED.rank


# The profiler broke down in mid-run, which clears the workload.
OF_THE_PROFILER = (Problem.LAUNCH_TIME_LIMIT, Problem.PROFILER_CRASHED, Problem.PROFILER_FAULT)
NO_KERNELS = (Problem.CHILDREN_NOT_PROFILED, Problem.NO_KERNELS)


class Diagnosis(NamedTuple):
    """A message of the profiler's that means something went wrong."""

    problem: Problem
    message: str  # The profiler's own words, without its prefix.
    metric: str = ""  # Set when the message names one.


@dataclass
class Reading:
    """All that one profiler run printed. What grows with the log is in spools."""

    profiler: str
    command: str = ""  # The workload, where the log names it.
    values: Spool[Value] = field(default_factory=Spool)
    gaps: Spool[Gap] = field(default_factory=Spool)
    timings: Spool[Timing] = field(default_factory=Spool)
    spans: Spool[Span] = field(default_factory=Spool)
    rules: Spool[RuleResult] = field(default_factory=Spool)
    catalog: list[Listed] = field(default_factory=list)
    diagnoses: list[Diagnosis] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)
    unread: Spool[str] = field(default_factory=Spool)  # A sentence for each row or table left out.
    remarks: Spool[str] = field(default_factory=Spool)  # Worth telling, though nothing was lost.
    gpus: set[str] = field(default_factory=set)  # Their names, where the log has them.
    capabilities: set[str] = field(default_factory=set)  # The GPUs' own, as in "8.7".

    def flushed(self) -> Reading:
        """Move its rows out of memory, so that any number of readings can be kept. Return it."""
        results = (self.values, self.gaps, self.timings, self.spans, self.rules)
        for rows in (*results, self.unread, self.remarks):
            rows.flush()
        return self
