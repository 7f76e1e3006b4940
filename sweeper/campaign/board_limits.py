"""A board's budget, and each workload's limit on resets, across any number of reboots."""

from __future__ import annotations

import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweeper.campaign.directory import CampaignSweep
from sweeper.campaign.progress import Progress, read_progress, write_progress
from sweeper.journal.history import History
from sweeper.journal.records import ResetsElsewhere, Stop
from sweeper.pace import Pace


class BoardPace(Pace):
    """A pace that also ends with the campaign's, the board's budget or its labgrid place."""

    def __init__(self, campaign: Pace, budget_s: float | None) -> None:
        super().__init__(campaign.clock)
        self.began_at = self.now()  # Earlier, by what a run before a reboot has spent.
        self._campaign = campaign
        self._budget_s = budget_s or math.inf
        self._halt: Exception | None = None

    @property
    def left_s(self) -> float:
        return min(self.deadline, self.began_at + self._budget_s) - self.reserved_s - self.now()

    def halt(self, reason: Exception) -> None:
        self._halt = reason

    def check(self) -> None:
        self._campaign.check()
        if self._halt:
            raise self._halt
        super().check()


class BoardLimits:
    def __init__(self, folder: Path, pace: BoardPace, is_in_lab: bool, is_at_boot: bool) -> None:
        self._folder, self._pace = folder, pace
        self._is_at_boot = is_at_boot
        stored = read_progress(folder)
        self.is_renewed = not stored or stored.is_renewed
        # No reset stops a lab's host, so only a person resumes a lab, and that renews the budget.
        self._keeps_budget = not (self.is_renewed or is_in_lab)
        self._progress = stored or Progress()
        self._sweep_spent_s = 0.0
        self._resets: dict[str, int] = {}  # By task.
        self._workloads_resets: Counter[str] = Counter()

    @property
    def teardown_of(self) -> str:
        return self._progress.teardown_of

    def count(self, part: CampaignSweep, history: History) -> None:
        """Count the resets and the time that a sweep has used so far."""
        name = part.task.name
        new = len(history.resets) - self._resets.get(name, 0)
        self._workloads_resets[part.task.workload] += new
        self._resets[name] = len(history.resets)
        if name == self._progress.sweep:
            self._sweep_spent_s = history.spent_s

    def begin(self) -> None:
        """Renew or continue the limits. Call this once every sweep that has begun is counted."""
        progress = self._progress
        if self._keeps_budget:
            now = time.time() if self._is_at_boot else None
            self._pace.began_at -= progress.spent_by_now_s(self._sweep_spent_s, now)
        if self.is_renewed:
            progress = replace(progress, resets_before={**self._workloads_resets})
        self._write(replace(progress, sweep="", sweep_spent_s=0.0, stop=None))

    def begin_sweep(self, part: CampaignSweep, has_teardown: bool) -> None:
        """Tell a sweep how many resets its workload has used, and record that its turn began."""
        history, workload = part.history, part.task.workload
        counting = self._workloads_resets[workload] - self._progress.resets_before.get(workload, 0)
        elsewhere = counting - (len(history.resets) - history.resets_before)
        # Without settings or repeats, a workload has one sweep, whose journal does the counting.
        if part.task.repeat and elsewhere != history.resets_elsewhere:
            part.journal.append(ResetsElsewhere(elsewhere))
        turn = replace(self._progress, sweep=part.task.name, sweep_spent_s=history.spent_s)
        teardown_of = part.task.name if has_teardown else ""
        self._write(replace(turn, teardown_of=teardown_of, stop=None))

    def end(self, stop: Stop) -> None:
        with suppress(OSError):  # The sweeps' journals report a failing disk.
            self._write(replace(self._progress, sweep="", sweep_spent_s=0.0, stop=stop))

    def _write(self, progress: Progress) -> None:
        spent_s = round(self._pace.now() - self._pace.began_at, 3)
        self._progress = replace(progress, spent_s=spent_s, time=round(time.time(), 3))
        write_progress(self._folder, self._progress)
