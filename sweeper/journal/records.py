"""The kinds of line that a journal holds. docs/reference/formats.md describes them."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any, Dict, Optional, Tuple, Union

from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.model.attempt import Conditions, ImportedRun, Outcome, Purpose
from sweeper.model.plan import Plan
from sweeper.model.setup import Setup
from sweeper.model.workaround import Workaround


class State(str, Enum):
    FINISHED = "finished"
    STOPPED = "stopped"  # At a budget or a safety limit.
    FAILED = "failed"  # The set-up was not usable.
    INTERRUPTED = "interrupted"


class ResetBy(str, Enum):
    KEEPER = "keeper"
    POWER_COMMAND = "power command"
    UNKNOWN = "unknown"  # The watchdog leaves no note.


class Hook(str, Enum):
    SETUP = "setup"
    TEARDOWN = "teardown"


@dataclass(frozen=True)
class LineHead:
    """What every line has, besides the fields of its record."""

    seq: int
    type: str


@dataclass(frozen=True)
class Created:
    """The first record of every journal."""

    format: int
    id: str
    config: Config
    sweeper: str = ""  # The version that wrote it.
    imported: bool = False
    # Its place in a campaign. `config` already has the setting's values filled in.
    board_name: str = ""  # In a lab.
    setting: Dict[str, str] = field(default_factory=dict)  # In the order of the declarations.
    repeat: int = 0  # From 1, in a campaign that has parameters or repeats.
    time: float = 0.0  # The journal fills this in.


@dataclass(frozen=True)
class Resumed:
    config: Config
    is_automatic: bool = False  # A lab took its board back, so no person has seen the stop.


@dataclass(frozen=True)
class Catalog:
    entries: Tuple[Listed, ...]


@dataclass(frozen=True)
class MoreMetrics:
    """The sweep has taken these from a lab's shared list."""

    metrics: Tuple[str, ...]


@dataclass(frozen=True)
class FewerMetrics:
    """The sweep has handed these back to the list."""

    metrics: Tuple[str, ...]


@dataclass(frozen=True)
class JobBegun:
    job: Dict[str, Any]  # Its `kind`, and the fields of that `Job` of the runner's.


@dataclass(frozen=True)
class SalvageBegun:
    """Salvage begins, with all else on disk. The fields hold what other sweeps found out."""

    known: Dict[str, Workaround] = field(default_factory=dict)  # By metric.
    in_vain: Tuple[str, ...] = ()  # Metrics for which an earlier sweep found no workaround.


@dataclass(frozen=True)
class ResetsElsewhere:
    """The workload's other settings and repeats have used this much of the limit on resets."""

    count: int


@dataclass(frozen=True)
class HookBegun:
    """The user's command is about to run. If it reboots the board, no attempt is to blame."""

    hook: Hook
    boot_id: str


@dataclass(frozen=True)
class HookEnded:
    """The user's command has returned, and the board is not going down."""

    hook: Hook
    succeeded: bool


@dataclass(frozen=True)
class Ready:
    """The board has been made ready for attempts in this boot."""

    boot_id: str
    protection: str  # This and the last two fields are those of a `Protection`.
    pstore: Tuple[str, ...] = ()  # Digests of what pstore held then.
    can_reset: bool = True  # Where a journal does not say, a watchdog must get its chance.
    timeout_s: float = 0.0


@dataclass(frozen=True)
class Start:
    """An attempt is about to run. The fields are those of `Step` and `Attempt`."""

    number: int
    purpose: Purpose
    metrics: Tuple[str, ...] = ()
    parent: Optional[int] = None
    why: str = ""
    scope: Dict[str, Any] = field(default_factory=dict)
    command: Tuple[str, ...] = ()
    limit_s: float = 0.0
    boot_id: str = ""
    conditions: Conditions = field(default_factory=lambda: Conditions())
    imported: Optional[ImportedRun] = None
    riders: Tuple[str, ...] = ()
    workaround: Optional[Workaround] = None
    time: float = 0.0  # The journal fills this in.


@dataclass(frozen=True)
class End:
    """What became of an attempt. The fields are those of `Attempt`."""

    number: int
    outcome: Outcome
    reason: str = ""
    exit_code: Optional[int] = None
    duration_s: float = 0.0
    delivered: Tuple[str, ...] = ()
    accused: Tuple[str, ...] = ()
    unknown: Tuple[str, ...] = ()
    shortfalls: Dict[str, str] = field(default_factory=dict)
    launches: Dict[str, int] = field(default_factory=dict)
    log_stamp: str = ""
    calls: int = 0
    problem: str = ""
    stopped_in: str = ""
    gpu_complained: bool = False
    reading_s: float = 0.0
    cut_short_at: Optional[int] = None


@dataclass(frozen=True)
class Wait:
    """No attempt runs until something has happened."""

    what: str
    pause_s: float = 0.0  # What this wait takes from the budget, where that is known.


@dataclass(frozen=True)
class WorkloadChanged:
    """Values from this attempt on come from a workload that is no longer the same."""

    attempt: int
    file: str


@dataclass(frozen=True)
class Wedge:
    """The board lives, but nothing can be measured since this attempt, so it has to be reset."""

    attempt: int
    boot_id: str
    reason: str
    by_keeper: bool = False  # The keeper is on its way to reset it.


@dataclass(frozen=True)
class PowerCycle:
    """The power command is about to run."""


@dataclass(frozen=True)
class Reset:
    attempt: int  # The attempt that it is charged to; the evidence lies in that one's folder.
    by: ResetBy
    reset_reason: str  # The board's own word, such as TEGRA_WATCHDOG.
    outcome: Outcome  # What the attempt now counts as: a thermal reset is no freeze.
    reason: str
    downtime_s: float = 0.0  # 0 where nobody was there to measure it.
    after_wedge: bool = False  # The board outlived the attempt, and the control after it failed.
    excuse: str = ""  # "heat" or "brown-out", where that is why the attempt is no freeze.


@dataclass(frozen=True)
class Void:
    """These attempts prove nothing."""

    attempts: Tuple[int, ...]
    reason: str


@dataclass(frozen=True)
class Stop:
    state: State
    reason: str = ""


# fmt: off
Record = Union[
    Created, Resumed, Catalog, Setup, Plan, MoreMetrics, FewerMetrics, JobBegun,
    SalvageBegun, ResetsElsewhere, HookBegun, HookEnded,
    Ready, Start, End, Wait, WorkloadChanged, Wedge, PowerCycle, Reset, Void, Stop,
]
# fmt: on

# By the `type` of their lines.
KINDS: dict[str, type[Record]] = {
    "sweep": Created,
    "resume": Resumed,
    "catalog": Catalog,
    "setup": Setup,
    "plan": Plan,
    "more_metrics": MoreMetrics,
    "fewer_metrics": FewerMetrics,
    "job": JobBegun,
    "salvage": SalvageBegun,
    "resets_elsewhere": ResetsElsewhere,
    "hook": HookBegun,
    "hook_end": HookEnded,
    "ready": Ready,
    "start": Start,
    "end": End,
    "wait": Wait,
    "workload_changed": WorkloadChanged,
    "wedge": Wedge,
    "power": PowerCycle,
    "reset": Reset,
    "void": Void,
    "stop": Stop,
}
_TYPES = {kind: name for name, kind in KINDS.items()}


def to_json(record: Record, sequence: int, time: float) -> dict[str, Any]:
    fields = asdict(record)
    fields.pop("time", None)
    if isinstance(record, Start) and not record.imported:
        del fields["imported"]
    if isinstance(record, Start) and not record.workaround:
        del fields["workaround"]
    return {"seq": sequence, "time": time, "type": _TYPES[type(record)], **fields}
