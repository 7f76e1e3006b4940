"""One board of a campaign: its row on a terminal, and the lines that it prints."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Optional, Protocol

from sweeper.campaign.description import Member
from sweeper.campaign.directory import CampaignSweep
from sweeper.campaign.observer import BoardObserver
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.summary import title
from sweeper.cli.views.terminal import mark_of
from sweeper.errors import SweeperError
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.pace import Pace
from sweeper.planning.estimate import estimate
from sweeper.results.dataset import Tables
from sweeper.results.launches import cut_by_cap, profiled_in, warning_before
from sweeper.results.sweep import Sweep
from sweeper.runner.ending import state_after
from sweeper.text.words import format_duration, roughly


class Display(Protocol):
    has_rows: bool
    path: Path

    def print(self, name: str, text: str, style: str) -> None: ...

    def ask_password(self, prompt: str) -> Optional[str]: ...


class BoardRow(BoardObserver, Lines):
    """Follows one board. Where rows are drawn, it prints only failures and each sweep's end."""

    def __init__(self, member: Member, display: Display, pace: Pace) -> None:
        super().__init__()
        self.name, self.title, self.activity = member.name, "", "connecting"
        self.has_passed_control = False
        self._display, self._now = display, pace.now
        self._history = History()
        self._metrics_done = self._metrics_in_all = 0  # Of the present sweep.
        self._sweeps = len(member.tasks)
        self._counts_sweeps = any(task.repeat for task in member.tasks)
        self._resets: dict[str, int] = {}  # By task, of those that have had their turn.
        self._earlier_resets = 0
        self._workload, self._began_at = "", 0.0
        self._attempts_before = 0  # Those that the present sweep had when its turn began.
        self._durations_s: list[float] = []  # Of the sweeps that finished in this run.
        self._warnings: set[str] = set()
        self._introduced: set[str] = set()
        self._is_first_of_workload = True
        self._password: Optional[str] = None  # In memory only, for the sweeps that follow.
        self._has_answered = False

    @property
    def resets(self) -> int:
        return self._earlier_resets + len(self._history.resets)

    @property
    def progress(self) -> tuple[float, int]:
        """Count what is done and all: in sweeps if there are repeats, and otherwise in metrics."""
        done, total = self._metrics_done, self._metrics_in_all
        if not self._counts_sweeps:
            return done, total
        return len(self._resets) + (done / total if done < total else 0), self._sweeps

    @property
    def time_left(self) -> str:
        to_come = self._sweeps - self.progress[0]
        if not (self._counts_sweeps and self._durations_s and to_come) or self.is_done:
            return ""
        return f", about {roughly(to_come * fmean(self._durations_s))} left"

    def begins(self, part: CampaignSweep) -> None:
        self.title = part.task.title
        self._workload = part.task.workload
        self._history = part.history
        self._earlier_resets -= self._resets.pop(part.task.name, 0)
        self.activity = "connecting"
        self._metrics_done = self._metrics_in_all = 0
        self._has_answered = False
        self._began_at = self._now()
        self._attempts_before = len(part.history.attempts)

    def ready(self, history: History, directory: Path) -> None:
        """Introduce a workload once, however many settings and repeats it has."""
        self._is_first_of_workload = self._workload not in self._introduced
        self._introduced.add(self._workload)
        if self._is_first_of_workload and self.is_in_lab:
            self._introduce_in_lab(history)
        elif self._is_first_of_workload:
            super().ready(history, self._display.path)

    def estimated(self, outlook: list[str]) -> None:
        if not (outlook and self._is_first_of_workload):
            return
        expected, to_come = estimate(self._history), self._sweeps - len(self._resets)
        if self._counts_sweeps and expected and to_come > 1:
            all_s = to_come * (self._now() - self._began_at + expected.left_s)
            outlook = [*outlook, f"at that rate, {to_come:,} sweeps take about {roughly(all_s)}"]
        super().estimated(outlook)

    def warn(self, text: str) -> None:
        """Print a warning, unless an earlier setting or repeat has given it."""
        if not (self._counts_sweeps and text in self._warnings):
            self._warnings.add(text)
            super().warn(text)

    def waiting(self, what: str) -> None:
        self.activity = what
        if not self._display.has_rows:
            super().waiting(what)

    def started(self, attempt: Attempt, remaining: Optional[int]) -> None:
        self.activity = title(attempt) + self._mark
        self._metrics_in_all = len(self._history.plan.metrics)
        self._metrics_done = 0 if remaining is None else self._metrics_in_all - remaining

    def ended(self, attempt: Attempt) -> None:
        is_ok = attempt.outcome is Outcome.OK
        if is_ok and attempt.purpose is self._history.last_control:
            self.has_passed_control = True
        if not is_ok or not self._display.has_rows:
            super().ended(attempt)

    def finished(self, sweep: Sweep, tables: Tables) -> None:
        """Say only whether the cap on launches cut the run. The campaign has its own summary."""
        if self._is_first_of_workload and (cut := cut_by_cap(sweep)):
            self.note(cut)

    def ended_before(self, part: CampaignSweep, history: History) -> None:
        self._count_resets(part, history)
        self.activity = state_after(part.error).value

    def ends(self, part: CampaignSweep, history: History) -> None:
        self._count_resets(part, history)
        self.activity = state_after(part.error).value
        took_s = self._now() - self._began_at
        said = f"{part.task.title}: {self.activity}"
        if not part.error:
            self._metrics_done = self._metrics_in_all = len(history.plan.metrics)
            self._durations_s.append(took_s)
        if any(it.purpose is Purpose.SALVAGE for it in history.attempts[self._attempts_before :]):
            said = f"{part.task.title}: salvage {self.activity}"
        elif self._counts_sweeps:
            said = f"[{len(self._resets)}/{self._sweeps}] {said}"
            if not part.error:
                said += f" in {format_duration(took_s)}{self.time_left}"
        cause = part.error.cause if isinstance(part.error, SweeperError) else ""
        self._print(f"{said}. {cause}".strip(), "red" if cause else "")

    def ask_password(self, prompt: str) -> Optional[str]:
        """Ask once for all of a board's sweeps, and again if sudo has refused the answer."""
        if self._has_answered or self._password is None:
            self.activity = "waiting for a password"
            self._password = self._display.ask_password(prompt)
        self._has_answered = True
        return self._password

    def _count_resets(self, part: CampaignSweep, history: History) -> None:
        self._earlier_resets += len(history.resets) - self._resets.get(part.task.name, 0)
        self._resets[part.task.name] = len(history.resets)
        self._history = History()

    def _introduce_in_lab(self, history: History) -> None:
        assert history.setup
        setup = history.setup
        self._mark = mark_of(setup.identity)
        self.note(f"{setup.workload.label} under {setup.tool} on {setup.identity}")
        if launches := profiled_in(history):
            self.note(f"Launches: {launches}")
        self.note(f"Protection: {history.protection.description}")
        if warning := warning_before(history):
            self.warn(warning)

    def _print(self, text: str, style: str = "") -> None:
        self._display.print(self.name, text, style)
