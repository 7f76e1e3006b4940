"""What the journal's records add up to."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from sys import intern
from typing import Any, Callable

from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.journal.records import (
    Catalog,
    Created,
    End,
    FewerMetrics,
    Hook,
    HookBegun,
    HookEnded,
    JobBegun,
    MoreMetrics,
    PowerCycle,
    Ready,
    Record,
    Reset,
    ResetsElsewhere,
    Resumed,
    SalvageBegun,
    Start,
    State,
    Stop,
    Void,
    Wait,
    Wedge,
    WorkloadChanged,
)
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.protection import Protection
from sweeper.model.setup import NO_PROFILER, Setup


@dataclass(frozen=True)
class Recovery:
    """Where the board stands on its way from a failure to the next control that passes.

    docs/architecture.md has the diagram of these states.
    """

    boot_at_risk: str = ""  # The last attempt's boot, until a reset has been recorded for it.
    wedge: Wedge | None = None  # The board has to be reset.
    power_cycled: bool = False  # The power command ran, and no boot has been seen since.
    unchecked_reset: Reset | None = None  # The last reset, until a control has passed.


@dataclass
class History:
    sweep_id: str = ""
    created_at: float = 0.0
    imported: bool = False
    board_name: str = ""  # These three are those of `Created`.
    setting: dict[str, str] = field(default_factory=dict)
    repeat: int = 0
    config: Config = field(default_factory=Config)
    setup: Setup | None = None
    catalog: tuple[Listed, ...] = ()
    plan: Plan = field(default_factory=Plan)
    is_planned: bool = False
    by_number: dict[int, Attempt] = field(default_factory=dict)
    resets: list[Reset] = field(default_factory=list)
    resets_before: int = 0  # Those that do not count against the current run's limit.
    resets_elsewhere: int = 0  # Those of its workload's other settings and repeats, which count.
    setup_boots: frozenset[str] = frozenset()  # Where the setup has run, with nothing gained since.
    setup_is_unfinished: bool = False  # The setup command has begun, and may have rebooted.
    owes_teardown: bool = False
    teardown_boot: str = ""  # Where the teardown that it owes has begun, if it has.
    ready: Ready | None = None  # The latest boot in which the board was made ready.
    recovery: Recovery = field(default_factory=Recovery)
    voided: set[tuple[str, ...]] = field(default_factory=set)  # The metrics of voided attempts.
    job: dict[str, Any] = field(default_factory=dict)  # Unfinished work other than the plan.
    salvage: SalvageBegun = field(default_factory=SalvageBegun)  # The latest.
    is_salvaging: bool = False  # Salvage has begun, and the sweep has not finished since.
    stop: Stop | None = None  # None while it runs, and after it was killed.
    spent_s: float = 0.0  # How much of the budget the current run has used.
    reading_s: float = 0.0  # How long all of its logs took to parse.
    waiting_for: str = ""  # What a running sweep waits for, between two attempts.
    changed_from: int | None = None  # The first attempt that ran a changed workload.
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
    def protection(self) -> Protection:
        """What guarded the board when it was last made ready."""
        if not self.ready:
            return Protection("")
        return Protection(self.ready.protection, self.ready.can_reset, self.ready.timeout_s)

    @property
    def is_finished(self) -> bool:
        return self.stop is not None and self.stop.state is State.FINISHED

    @property
    def never_began(self) -> bool:
        """Whether it failed before its first attempt, so that there is nothing to keep."""
        may_go_on = self.stop is not None and self.stop.state is not State.FAILED
        return not self.by_number and not may_go_on

    @property
    def is_in_doubt(self) -> bool:
        """Whether the board may be frozen or wedged, as far as the journal knows."""
        return bool(self.open_attempt or self.recovery.wedge)

    @property
    def is_under_way(self) -> bool:
        """Whether the set-up and the plan are final. They may change until a control passes."""
        has_all = self.setup and self.is_planned and (self.catalog or self.plan.only_traces)
        return bool(has_all and self.first_passed(self.last_control))

    @property
    def wants_trace(self) -> bool:
        return bool(self.config.trace) and not self.plan.why_no_trace

    @property
    def last_control(self) -> Purpose:
        """The purpose of the control that shows the whole set-up to work."""
        if self.config.profiler == NO_PROFILER:
            return Purpose.PLAIN
        return Purpose.TIMING if self.plan.only_traces else Purpose.CONTROL

    @property
    def has_worked(self) -> bool:
        """Whether a control of either kind has passed, so that the user may have left."""
        return self.first_passed(Purpose.TIMING) is not None

    @property
    def doubts(self) -> list[Attempt]:
        """Attempts that went wrong since the set-up was last seen to work, the earliest first."""
        if self.plan.only_traces:
            return []  # No verdict rests on them.
        found: list[Attempt] = []
        for attempt in reversed(self.by_number.values()):
            if attempt.purpose in (Purpose.PLAIN, Purpose.TIMING):
                continue  # It does not show that metrics can be collected.
            outcome = attempt.outcome
            gave_something = attempt.delivered or attempt.unknown or not attempt.reason
            if outcome is Outcome.FREEZE or (outcome is Outcome.OK and gave_something):
                break
            if outcome not in (None, Outcome.INTERRUPTED) and not attempt.purpose.is_control:
                found.append(attempt)
        return found[::-1]

    @property
    def trusted_attempts(self) -> list[Attempt]:
        """Those that verdicts rest on. A failure counts once something has worked after it."""
        doubted = [] if self.is_finished else self.doubts
        held_back = {attempt.number for attempt in doubted if not attempt.delivered}
        return [attempt for attempt in self.attempts if attempt.number not in held_back]

    def first_passed(self, purpose: Purpose) -> Attempt | None:
        passed = (each for each in self.by_number.values() if each.outcome is Outcome.OK)
        return next((each for each in passed if each.purpose is purpose), None)

    def apply(self, record: Record) -> None:
        """Add a record. One that names an unknown attempt raises a KeyError, to no effect."""
        self.waiting_for = ""
        _HANDLERS[type(record)](self, record)

    def _on_created(self, created: Created) -> None:
        self.sweep_id, self.created_at = created.id, created.time
        self.config, self.imported = created.config, created.imported
        self.board_name = created.board_name
        self.setting, self.repeat = created.setting, created.repeat

    def _on_resumed(self, resumed: Resumed) -> None:
        self.config = resumed.config
        # A reboot interrupts a sweep too, so only a stop that a person has seen renews the limits.
        if self.stop and self.stop.state is not State.INTERRUPTED and not resumed.is_automatic:
            self._renew_limits()
        self.stop = None

    def _on_catalog(self, catalog: Catalog) -> None:
        self.catalog = catalog.entries

    def _on_setup(self, setup: Setup) -> None:
        self.setup = setup

    def _on_plan(self, plan: Plan) -> None:
        self.plan, self.is_planned = plan, True
        self.revision += 1

    def _on_more_metrics(self, more: MoreMetrics) -> None:
        self.plan = replace(self.plan, metrics=self.plan.metrics + more.metrics)
        self.revision += 1
        if self.is_finished:
            self.stop = None

    def _on_fewer_metrics(self, fewer: FewerMetrics) -> None:
        gone = set(fewer.metrics)
        kept = tuple(metric for metric in self.plan.metrics if metric not in gone)
        self.plan = replace(self.plan, metrics=kept)
        self.revision += 1

    def _on_job(self, begun: JobBegun) -> None:
        self.job = begun.job
        self._renew_limits()

    def _on_salvage(self, begun: SalvageBegun) -> None:
        self.salvage, self.is_salvaging = begun, True

    def _on_ready(self, ready: Ready) -> None:
        self.ready = ready
        self.owes_teardown, self.teardown_boot = bool(self.config.teardown), ""

    def _on_resets_elsewhere(self, elsewhere: ResetsElsewhere) -> None:
        self.resets_elsewhere = elsewhere.count

    def _on_hook_begun(self, begun: HookBegun) -> None:
        self.setup_is_unfinished = begun.hook is Hook.SETUP
        self.owes_teardown = bool(self.config.teardown)
        self.teardown_boot = "" if self.setup_is_unfinished else begun.boot_id
        if self.setup_is_unfinished:
            self.setup_boots |= {begun.boot_id}
        if not self.is_in_doubt:
            self.recovery = replace(self.recovery, boot_at_risk="")

    def _on_hook_ended(self, ended: HookEnded) -> None:
        self.setup_is_unfinished = False
        if ended.hook is Hook.TEARDOWN:
            self.owes_teardown, self.teardown_boot = False, ""

    def _on_start(self, start: Start) -> None:
        if lost := self.open_attempt:
            self._amend(lost.number, Outcome.INTERRUPTED, "the journal has lost how it ended")
        step = Step(start.purpose, start.metrics, start.parent, start.why, start.scope)
        self.by_number[start.number] = Attempt(
            start.number,
            replace(step, riders=start.riders, workaround=start.workaround),
            command=start.command,
            limit_s=start.limit_s,
            boot_id=start.boot_id,
            started_at=start.time,
            conditions=start.conditions,
            imported=start.imported,
        )
        self.recovery = replace(self.recovery, boot_at_risk=start.boot_id, power_cycled=False)

    def _on_end(self, end: End) -> None:
        ended = replace(self.by_number[end.number], **vars(end))
        # The kernels can be 100,000, so the controls and the parsed logs share their names.
        ended.launches = {intern(kernel): count for kernel, count in end.launches.items()}
        self.by_number[end.number] = ended
        self.spent_s += ended.duration_s
        self.reading_s += ended.reading_s
        if ended.outcome is not Outcome.INTERRUPTED and not ended.purpose.is_control:
            self.setup_boots = frozenset()
        if ended.outcome is Outcome.OK and ended.purpose is self.last_control:
            self.recovery = replace(self.recovery, wedge=None, unchecked_reset=None)

    def _on_wait(self, wait: Wait) -> None:
        self.waiting_for = wait.what
        self.spent_s += wait.pause_s

    def _on_workload_changed(self, change: WorkloadChanged) -> None:
        self.changed_from = self.changed_from or change.attempt

    def _on_wedge(self, wedge: Wedge) -> None:
        self._require(wedge.attempt)
        self.recovery = replace(self.recovery, wedge=wedge)

    def _on_power_cycle(self, _: PowerCycle) -> None:
        self.recovery = replace(self.recovery, power_cycled=True)

    def _on_reset(self, reset: Reset) -> None:
        self._require(reset.attempt)
        if self.open_attempt:
            self._amend(self.open_attempt.number, Outcome.INTERRUPTED, "the board was reset")
        if self.by_number[reset.attempt].outcome is not Outcome.OK or reset.after_wedge:
            self._amend(reset.attempt, reset.outcome, reset.reason)
        self.by_number[reset.attempt].duration_s += reset.downtime_s
        self.spent_s += reset.downtime_s
        self.resets.append(reset)
        self.setup_boots = frozenset()  # Resets have a limit of their own.
        self.recovery = Recovery(unchecked_reset=reset)

    def _on_void(self, void: Void) -> None:
        for number in void.attempts:
            if number in self.by_number:
                self.voided.add(self.by_number[number].metrics)
                self._amend(number, Outcome.INTERRUPTED, void.reason)

    def _on_stop(self, stop: Stop) -> None:
        self.stop = stop
        if self.is_finished:
            self.job, self.is_salvaging = {}, False

    def _require(self, number: int) -> None:
        if number not in self.by_number:
            raise KeyError(number)

    def _renew_limits(self) -> None:
        self.spent_s, self.resets_before = 0.0, len(self.resets)
        self.resets_elsewhere, self.setup_boots = 0, frozenset()
        self.recovery = replace(self.recovery, unchecked_reset=None)

    def _amend(self, number: int, outcome: Outcome, reason: str) -> None:
        attempt = self.by_number[number]
        self.by_number[number] = replace(attempt, outcome=outcome, reason=reason, delivered=())
        self.revision += 1


_HANDLERS: dict[type[Record], Callable[[History, Any], None]] = {
    Created: History._on_created,
    Resumed: History._on_resumed,
    Catalog: History._on_catalog,
    Setup: History._on_setup,
    Plan: History._on_plan,
    MoreMetrics: History._on_more_metrics,
    FewerMetrics: History._on_fewer_metrics,
    JobBegun: History._on_job,
    SalvageBegun: History._on_salvage,
    ResetsElsewhere: History._on_resets_elsewhere,
    HookBegun: History._on_hook_begun,
    HookEnded: History._on_hook_ended,
    Ready: History._on_ready,
    Start: History._on_start,
    End: History._on_end,
    Wait: History._on_wait,
    WorkloadChanged: History._on_workload_changed,
    Wedge: History._on_wedge,
    PowerCycle: History._on_power_cycle,
    Reset: History._on_reset,
    Void: History._on_void,
    Stop: History._on_stop,
}
