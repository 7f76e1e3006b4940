"""What the journal's records add up to."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Mapping

from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.setup import Setup
from sweeper.stored import restore

Record = Mapping[str, Any]
KEEPER, POWER_COMMAND, UNKNOWN = "keeper", "power command", "unknown"


@dataclass(frozen=True)
class Reset:
    attempt: int  # The attempt that it is charged to; the evidence lies in that one's folder.
    by: str  # "keeper", "power command" or "unknown".
    reset_reason: str  # The board's own word, such as TEGRA_WATCHDOG.
    outcome: str  # What the attempt now counts as: a thermal reset is no "freeze".
    reason: str
    downtime_s: float = 0.0  # 0 where nobody was there to measure it.
    time: float = 0.0
    after_wedge: bool = False  # The board outlived the attempt, and the control after it failed.


@dataclass(frozen=True)
class Wedge:
    """A control failed after this attempt, so the board has to be reset."""

    attempt: int
    boot_id: str
    reason: str
    by_keeper: bool = False  # The keeper is on its way to reset it.


class State(str, Enum):
    FINISHED = "finished"
    STOPPED = "stopped"  # At a budget or a safety limit.
    FAILED = "failed"  # The set-up was not usable.
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Stop:
    state: State
    reason: str = ""
    time: float = 0.0


@dataclass
class History:
    sweep_id: str = ""
    created_at: float = 0.0
    imported: bool = False
    config: Config = field(default_factory=Config)
    setup: Setup | None = None
    catalog: tuple[Listed, ...] = ()
    plan: Plan = field(default_factory=Plan)
    is_planned: bool = False
    by_number: dict[int, Attempt] = field(default_factory=dict)
    resets: list[Reset] = field(default_factory=list)
    boot_id: str = ""  # The latest boot in which the board was made ready.
    protection: str = ""  # What guarded the board then, in words.
    pstore: tuple[str, ...] = ()  # Digests of the records that pstore held then.
    unsettled_boot: str = ""  # The last attempt's boot, until a reset has been recorded for it.
    unchecked_reset: Reset | None = None  # The last reset, until a control has passed.
    pardoned: set[tuple[str, ...]] = field(default_factory=set)  # The metrics of voided failures.
    resets_before: int = 0  # Resets that do not count against the current run's limit.
    wedge: Wedge | None = None
    power_cycled: bool = False  # The power command ran, and no boot has been seen since.
    job: dict[str, Any] = field(default_factory=dict)  # Unfinished work other than the plan.
    stop: Stop | None = None  # None while it runs, and after it was killed.
    spent_s: float = 0.0  # How much of the budget the current run has used.
    revision: int = 0  # Grows when the plan, or the outcome of an ended attempt, changes.
    damaged_lines: list[int] = field(default_factory=list)

    @property
    def attempts(self) -> list[Attempt]:
        return list(self.by_number.values())

    @property
    def last_attempt(self) -> Attempt | None:
        return next(reversed(self.by_number.values()), None)

    @property
    def open_attempt(self) -> Attempt | None:
        last = self.last_attempt
        return last if last and last.outcome is None else None

    @property
    def is_under_way(self) -> bool:
        """Whether the set-up and the plan are final. They may change until a control passes."""
        has_all = self.setup and self.catalog and self.is_planned
        return bool(has_all and self.first_passed(Purpose.CONTROL))

    @property
    def doubts(self) -> list[Attempt]:
        """Attempts that went wrong since the set-up was last seen to work, the earliest first."""
        found: list[Attempt] = []
        for attempt in reversed(self.by_number.values()):
            outcome = attempt.outcome
            gave_something = attempt.delivered or attempt.unknown or not attempt.reason
            if outcome is Outcome.FREEZE or (outcome is Outcome.OK and gave_something):
                break
            if outcome not in (None, Outcome.INTERRUPTED) and not attempt.purpose.is_control:
                found.append(attempt)
        return found[::-1]

    @property
    def trusted_attempts(self) -> list[Attempt]:
        """What verdicts rest on. A failure counts once something has worked after it."""
        is_finished = self.stop is not None and self.stop.state is State.FINISHED
        doubted = [] if is_finished or self.imported else self.doubts
        held_back = {attempt.number for attempt in doubted if not attempt.delivered}
        return [attempt for attempt in self.attempts if attempt.number not in held_back]

    def first_passed(self, purpose: Purpose) -> Attempt | None:
        passed = (each for each in self.by_number.values() if each.outcome is Outcome.OK)
        return next((each for each in passed if each.purpose is purpose), None)

    def apply(self, record: Record) -> None:
        """Fold one record in. A later release may add types that this one can pass over."""
        handler = getattr(self, f"_on_{record['type']}", None)
        if handler:
            handler(record)

    def _on_sweep(self, record: Record) -> None:
        self.sweep_id, self.created_at = record["id"], record["time"]
        self.imported = record.get("imported", False)
        self.config = restore(Config, record["config"])

    def _on_resume(self, record: Record) -> None:
        self.config = restore(Config, record["config"])
        # A reboot interrupts a sweep too, so only a stop that a person has seen renews the limits.
        if self.stop and self.stop.state is not State.INTERRUPTED:
            self._renew_limits()
        self.stop = None

    def _on_setup(self, record: Record) -> None:
        self.setup = Setup.from_json(record)

    def _on_catalog(self, record: Record) -> None:
        self.catalog = tuple(Listed(*entry) for entry in record["entries"])

    def _on_plan(self, record: Record) -> None:
        self.plan, self.is_planned = restore(Plan, record), True
        self.revision += 1

    def _on_more_metrics(self, record: Record) -> None:
        added, hazards = tuple(record["metrics"]), tuple(record.get("hazards", ()))
        plan = self.plan
        self.plan = replace(plan, metrics=plan.metrics + added, hazards=plan.hazards + hazards)
        self.revision += 1
        if self.stop and self.stop.state is State.FINISHED:
            self.stop = None

    def _on_fewer_metrics(self, record: Record) -> None:
        gone = set(record["metrics"])
        kept = tuple(metric for metric in self.plan.metrics if metric not in gone)
        self.plan = replace(self.plan, metrics=kept)
        self.revision += 1

    def _on_job(self, record: Record) -> None:
        self.job = record["job"]
        self._renew_limits()

    def _on_ready(self, record: Record) -> None:
        self.boot_id, self.protection = record["boot_id"], record["protection"]
        self.pstore = tuple(record.get("pstore", ()))

    def _on_start(self, record: Record) -> None:
        step = restore(Step, record, purpose=Purpose(record["purpose"]))
        attempt = restore(Attempt, record, step=step, started_at=record["time"])
        self.by_number[attempt.number] = attempt
        self.unsettled_boot, self.power_cycled = attempt.boot_id, False

    def _on_end(self, record: Record) -> None:
        started = self.by_number[record["number"]]
        ended = restore(Attempt, {**vars(started), **record}, outcome=Outcome(record["outcome"]))
        self.by_number[ended.number] = ended
        self.spent_s += ended.duration_s
        if ended.outcome is Outcome.OK and ended.purpose is Purpose.CONTROL:
            self.wedge, self.unchecked_reset = None, None

    def _on_wedge(self, record: Record) -> None:
        self.wedge = restore(Wedge, record)

    def _on_power(self, record: Record) -> None:
        self.power_cycled = True

    def _on_reset(self, record: Record) -> None:
        reset = restore(Reset, record)
        if self.open_attempt:
            self._amend(self.open_attempt.number, Outcome.INTERRUPTED, "the board was reset")
        if self.by_number[reset.attempt].outcome is not Outcome.OK or reset.after_wedge:
            self._amend(reset.attempt, Outcome(reset.outcome), reset.reason)
        self.by_number[reset.attempt].duration_s += reset.downtime_s
        self.spent_s += reset.downtime_s
        self.resets.append(reset)
        self.wedge, self.power_cycled = None, False
        self.unsettled_boot, self.unchecked_reset = "", reset

    def _on_void(self, record: Record) -> None:
        for number in record["attempts"]:
            self.pardoned.add(self.by_number[number].metrics)
            self._amend(number, Outcome.INTERRUPTED, record["reason"])

    def _on_stop(self, record: Record) -> None:
        self.stop = restore(Stop, record, state=State(record["state"]))
        if self.stop.state is State.FINISHED:
            self.job = {}

    def _renew_limits(self) -> None:
        self.spent_s, self.resets_before, self.unchecked_reset = 0.0, len(self.resets), None

    def _amend(self, number: int, outcome: Outcome, reason: str) -> None:
        attempt = self.by_number[number]
        self.by_number[number] = replace(attempt, outcome=outcome, reason=reason, delivered=())
        self.revision += 1
