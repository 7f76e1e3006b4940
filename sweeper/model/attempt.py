"""An attempt: what is asked of one profiler process, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Dict, Iterable, Optional, Protocol, Tuple, TypedDict

from sweeper.model.workaround import Workaround


class Purpose(str, Enum):
    PLAIN = "plain"  # The workload by itself, with no profiler.
    TIMING = "timing"  # The control without metrics.
    CONTROL = "control"  # The control with one harmless metric.
    PASSES = "passes"  # Times one harmless metric of several passes, for the limits of others.
    TRACE = "trace"  # API calls and GPU work on one clock.
    COLLECT = "collect"  # Its values go into the dataset, as do those of a control's riders.
    COMBINATION = "combination"  # Looks for metrics that pass apart and fail together.
    NARROW = "narrow"  # Looks for the kernel and the launch behind a failure.
    SALVAGE = "salvage"  # Looks for a workaround, or collects with one. It bears on no verdict.
    NATIVE = "native"  # Writes a report in the vendor's own format.

    @property
    def is_control(self) -> bool:
        return self in (Purpose.PLAIN, Purpose.TIMING, Purpose.CONTROL)


class Outcome(str, Enum):
    OK = "ok"  # It ran to its end, which does not yet mean that it gave values.
    ERROR = "error"
    TIMEOUT = "timeout"
    FREEZE = "freeze"
    INTERRUPTED = "interrupted"  # It says nothing about its metrics.

    @property
    def is_failure(self) -> bool:
        return self in (Outcome.ERROR, Outcome.TIMEOUT, Outcome.FREEZE)


class Conditions(TypedDict, total=False):
    """What may change a measurement from one attempt to the next, where the board tells it."""

    temperature_c: float
    free_memory_bytes: int
    power_mode: int
    power_mode_name: str  # A number means another mode on each kind of board.
    gpu_hz: int
    gpu_min_hz: int
    gpu_max_hz: int
    cpu_min_khz: int
    cpu_max_khz: int
    over_current_events: int  # Since the boot. Under-voltage is counted among them.
    uptime_s: float  # On the clock that stamps the kernel's lines.


def power_mode_of(conditions: Conditions) -> str:
    """Give the power mode as "0 (MAXN)", or an empty text if the board does not tell."""
    number, name = conditions.get("power_mode"), conditions.get("power_mode_name")
    if number is None:
        return ""
    return f"{number} ({name})" if name else str(number)


def power_modes_in(some: Iterable[Conditions], beside: Iterable[Conditions] = ()) -> list[str]:
    """List the different power modes, in a form that compares with those `beside` them.

    The first release stored no names. Where one is missing, the numbers alone are given.
    """
    told = [each for each in some if "power_mode" in each]
    are_named = all("power_mode_name" in each for each in (*told, *beside) if "power_mode" in each)
    modes = (power_mode_of(each) if are_named else str(each["power_mode"]) for each in told)
    return list(dict.fromkeys(modes))


@dataclass(frozen=True)
class ImportedRun:
    """Where an imported attempt comes from, and what its log says besides values."""

    source: str  # The name of the user's file.
    log: str  # Its copy within the sweep directory.
    run: int  # Which of that log's runs it is, from 0.
    decimal_mark: Optional[str]
    profiler: str
    workload: str
    listed: Tuple[str, ...] = ()  # The names in a catalog that the run printed.
    # By metric, how often the log has what in place of a value.
    gaps: Dict[str, Dict[str, int]] = field(default_factory=dict)
    denials: Dict[str, str] = field(default_factory=dict)  # The message for each unknown metric.


@dataclass(frozen=True)
class Step:
    """What to run next."""

    purpose: Purpose
    metrics: tuple[str, ...] = ()
    parent: int | None = None  # The failed attempt that this one splits, narrows or repeats.
    why: str = ""  # A few words for people: "half of a batch that failed".
    # Settings that replace the sweep's for this attempt, by their names in `Scope`.
    scope: dict[str, Any] = field(default_factory=dict)
    riders: tuple[str, ...] = ()  # Those of a control's metrics that it collects for the plan.
    workaround: Workaround | None = None  # The one that `scope` stands for, if it salvages.


@dataclass
class Attempt:
    """A step that was started. Its outcome is None until the journal says how it ended."""

    number: int
    step: Step
    command: tuple[str, ...] = ()
    limit_s: float = 0.0
    boot_id: str = ""
    started_at: float = 0.0  # For display only: a board's wall clock jumps around a reset.
    conditions: Conditions = field(default_factory=lambda: Conditions())
    outcome: Outcome | None = None
    exit_code: int | None = None
    duration_s: float = 0.0
    reason: str = ""
    delivered: tuple[str, ...] = ()  # Metrics with sound values; a failed batch can have some.
    accused: tuple[str, ...] = ()  # Metrics that the profiler's error message names.
    unknown: tuple[str, ...] = ()  # Metrics that the profiler says this board lacks.
    # For each delivered metric that the profiler dropped for some kernels, a remark that says so.
    shortfalls: dict[str, str] = field(default_factory=dict)
    launches: dict[str, int] = field(default_factory=dict)  # By kernel; kept for controls only.
    calls: int = 0  # Those in its time summary. A trace would have a row for each.
    log_stamp: str = ""  # Stays the same while reading its logs again would give the same.
    problem: str = ""  # The gravest `Problem` that the profiler complained of.
    stopped_in: str = ""  # The kernel that was being profiled when it failed, if the log tells.
    gpu_complained: bool = False  # The kernel logged that the GPU timed out or faulted.
    reading_s: float = 0.0  # How long its logs took to parse.
    cut_short_at: int | None = None  # The launches it had reached, if --duration ended it too soon.
    imported: ImportedRun | None = None

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.step.metrics

    @property
    def purpose(self) -> Purpose:
        return self.step.purpose

    @property
    def collection(self) -> Attempt | None:
        """The attempt as far as it collects for the plan. A control counts for what it gave."""
        if self.purpose is Purpose.COLLECT:
            return self
        given = tuple(metric for metric in self.step.riders if metric in self.delivered)
        if not given or self.outcome is not Outcome.OK:
            return None
        return replace(self, step=Step(Purpose.COLLECT, given), delivered=given, unknown=())

    @property
    def is_salvaged(self) -> bool:
        """Whether a workaround made it give values. They go into the dataset."""
        return bool(self.step.workaround and self.outcome is Outcome.OK and self.delivered)

    @property
    def is_for_figures(self) -> bool:
        """Whether --power or --capture asked for it. Other plain runs look into a failure."""
        return self.purpose is Purpose.PLAIN and self.step.parent is None

    @property
    def failed(self) -> bool:
        return self.outcome is not None and self.outcome.is_failure


class StepSource(Protocol):
    """Decides what the loop runs, from the attempts that it has been shown and nothing else.

    The loop builds a new source from the whole history after a resume, and whenever a reset or
    a failed control changes an outcome that the old one has already seen.
    """

    def observe(self, attempt: Attempt) -> None:
        """Take in one more ended attempt, of any purpose."""

    def next_step(self) -> Step | None:
        """Give the same step until `observe` is called again, and None when nothing is left."""
