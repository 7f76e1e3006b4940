"""How a campaign stands: at its end, and for `sweeper status`."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import median_high
from typing import Any

from sweeper.campaign.directory import BOARDS, CampaignDirectory, CampaignSweep, read_description
from sweeper.campaign.progress import read_progress
from sweeper.campaign.shared_lists import read_list, suspects
from sweeper.campaign.tables import has_final_tables
from sweeper.journal.lock import is_locked
from sweeper.journal.records import State, Stop
from sweeper.model.verdict import Verdict
from sweeper.results.discovery import open_sweep
from sweeper.results.elapsed import elapsed
from sweeper.results.status import CUT_OFF, RUNNING, Status, in_words, status_of
from sweeper.results.sweep import Sweep
from sweeper.runner.ending import cause_of, state_after
from sweeper.text.words import counted

WAITING = "waiting"  # For its turn, with no directory yet.
_GRAVEST_FIRST = (RUNNING, WAITING, CUT_OFF, "interrupted", "failed", "stopped", "finished")
_TOOK_NO_TIME = (Verdict.PENDING, Verdict.SKIPPED, Verdict.UNAVAILABLE)
# These follow the keys that an earlier release printed, which so keep their places.
_LAST_KEYS = (
    *("elapsed_s", "left_s", "budget_left_s"),
    *("attempt_age_s", "attempt_limit_s", "waiting_for"),
    *("salvage", "salvaged"),
)


@dataclass(frozen=True)
class PartStatus:
    name: str  # The board's.
    workload_name: str
    status: Status
    shared_list: str
    suspects: list[str]  # The metrics that its board was lost with.
    setting: dict[str, str] = field(default_factory=dict)
    repeat: int = 0

    @property
    def setting_key(self) -> tuple[str, ...]:
        return (self.workload_name, *self.setting.values())

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        status = fields.pop("status")
        last = {key: status.pop(key) for key in _LAST_KEYS}
        last.update({key: fields.pop(key) for key in ("setting", "repeat")})
        return {**status, **fields, **last}


@dataclass(frozen=True)
class CampaignStatus:
    path: Path
    parts: list[PartStatus]
    is_running: bool = False
    untaken: int = 0  # The metrics of shared lists that are in no sweep's plan.
    is_lab: bool = True
    teardown_due_on: tuple[str, ...] = ()  # The boards' names.

    @property
    def counts(self) -> dict[str, int]:
        counts = {each.value: 0 for each in Verdict}
        for part in self.parts:
            for verdict, count in part.status.counts.items():
                counts[verdict] += count
        counts[Verdict.PENDING.value] += self.untaken
        return counts

    @property
    def state(self) -> str:
        if self.is_running:
            return RUNNING
        state = min((part.status.state for part in self.parts), key=_GRAVEST_FIRST.index)
        has_more_to_do = self.untaken or not has_final_tables(self.path)
        return CUT_OFF if state == State.FINISHED and has_more_to_do else state

    @property
    def in_brief(self) -> str:
        finished = sum(part.status.state == State.FINISHED for part in self.parts)
        sweeps = f"{finished} of {counted(len(self.parts), 'sweep')} finished"
        return f"{sweeps}: {in_words(self.counts)}" if any(self.counts.values()) else sweeps

    @property
    def elapsed_s(self) -> float:
        """The time of the board that has spent most, over all of its sweeps."""
        boards = self._by_board(self.parts)
        return round(max(sum(each.elapsed_s for each in board) for board in boards), 1)

    @property
    def left_s(self) -> float | None:
        """The time that the slowest board needs. During a run, stopped boards do not count."""
        running = [part for part in self.parts if part.status.state in (RUNNING, WAITING)]
        totals = []
        for board in self._by_board(running if self.is_running else self.parts):
            known = [each.left_s for each in board if each.left_s is not None]
            if len(known) < len(board):
                return None
            totals.append(sum(known))
        return round(max(totals, default=0.0), 1)

    @property
    def budget_left_s(self) -> float | None:
        """The budget of the board that has most left."""
        budgets = [part.status.budget_left_s for part in self.parts]
        return None if None in budgets else max(filter(None, budgets), default=0.0)

    @staticmethod
    def _by_board(parts: list[PartStatus]) -> list[list[Status]]:
        boards: dict[str, list[Status]] = defaultdict(list)
        for part in parts:
            boards[part.name].append(part.status)
        return list(boards.values())

    def to_json(self) -> dict[str, Any]:
        sweeps = [part.to_json() for part in self.parts]
        return {
            "directory": str(self.path),
            "state": self.state,
            "counts": self.counts,
            "sweeps": sweeps,
            "elapsed_s": self.elapsed_s,
            "left_s": self.left_s,
            "budget_left_s": self.budget_left_s,
        }


def status_of_campaign(path: Path, now: float | None = None) -> CampaignStatus:
    now = time.time() if now is None else now
    campaign, is_running = read_description(path), is_locked(path)
    parts: list[PartStatus] = []
    taken: dict[str, set[str]] = defaultdict(set)
    due: list[str] = []
    for member in campaign.members:
        folder = path / BOARDS / member.name
        progress, own, last_run_s = read_progress(folder), [], 0.0
        for task in member.tasks:
            part = CampaignSweep(member, task, folder / task.name, campaign.is_lab)
            if not part.has_begun:
                own.append(_not_begun(part, progress.stop if progress else None, is_running))
                continue
            sweep = open_sweep(part.path)
            own.append(_part_status(part, sweep, now, is_running))
            if not progress:  # An earlier release ran it.
                until = now if own[-1].status.state == RUNNING else None
                last_run_s += elapsed(sweep.directory.journal, until).last_run_s
            elif progress.teardown_of == task.name and sweep.history.owes_teardown:
                due.append(member.name)
            if name := sweep.history.plan.share_of:
                taken[name].update(sweep.history.plan.metrics)
        used_s = last_run_s
        if progress:
            used_s = progress.spent_by_now_s(0.0, now if is_running and not progress.stop else None)
        parts += [_with_boards_budget(each, member.budget_s, used_s) for each in own]
    untaken = {name: len(set(read_list(path, name).metrics) - taken[name]) for name in taken}
    parts = [_with_share_of(untaken.get(part.shared_list, 0), part, parts) for part in parts]
    parts = _with_estimates(parts)
    return CampaignStatus(
        path, parts, is_running, sum(untaken.values()), campaign.is_lab, tuple(due)
    )


def status_of_open_campaign(directory: CampaignDirectory) -> CampaignStatus:
    """Give the status of a campaign that this process has just run."""
    parts = [
        _part_status(part, part.sweep())
        if part.has_begun
        else _not_begun(part, Stop(state_after(part.error), cause_of(part.error)), False)
        for part in directory.parts
    ]
    return CampaignStatus(directory.path, parts, is_lab=directory.campaign.is_lab)


def _part_status(
    part: CampaignSweep, sweep: Sweep, now: float | None = None, is_held: bool = False
) -> PartStatus:
    history, task = sweep.history, part.task
    lost_with = suspects(history) if history.stop and history.is_in_doubt else []
    status, shared_list = status_of(sweep, now, is_held), history.plan.share_of
    return PartStatus(
        part.member.name, task.workload, status, shared_list, lost_with, task.setting, task.repeat
    )


def _not_begun(part: CampaignSweep, boards_stop: Stop | None, is_running: bool) -> PartStatus:
    """Give a sweep that has no journal the state of its board."""
    found = _part_status(part, part.sweep(), is_held=True)
    state = WAITING if is_running else CUT_OFF
    reason = ""
    if boards_stop and boards_stop.state is not State.FINISHED:
        state, reason = boards_stop.state.value, boards_stop.reason
    return replace(found, status=replace(found.status, state=state, reason=reason))


def _with_boards_budget(part: PartStatus, budget_s: float | None, used_s: float) -> PartStatus:
    if budget_s is None:
        return part
    left_s, own_s = round(max(budget_s - used_s, 0.0), 1), part.status.budget_left_s
    least_s = left_s if own_s is None else min(left_s, own_s)
    return replace(part, status=replace(part.status, budget_left_s=least_s))


def _with_share_of(untaken: int, part: PartStatus, parts: list[PartStatus]) -> PartStatus:
    """Add the time that the boards on a shared list need for the metrics that none has taken."""
    status = part.status
    if not untaken or status.left_s is None or status.state == State.FINISHED:
        return part
    sharers = [each.status for each in parts if each.shared_list == part.shared_list]
    metrics_a_second = sum(
        sum(count for verdict, count in each.counts.items() if verdict not in _TOOK_NO_TIME)
        / each.elapsed_s
        for each in sharers
        if each.elapsed_s and each.state == status.state
    )
    left_s = status.left_s + untaken / metrics_a_second if metrics_a_second else None
    return replace(part, status=replace(status, left_s=_rounded(left_s)))


def _with_estimates(parts: list[PartStatus]) -> list[PartStatus]:
    """Take each waiting sweep to last as long as others of its setting, or else its workload."""
    wholes_s: dict[object, list[float]] = defaultdict(list)
    for part in parts:
        if part.status.left_s is not None:
            for key in (part.setting_key, part.workload_name):
                wholes_s[key].append(part.status.elapsed_s + part.status.left_s)
    usual_s = {key: median_high(found) for key, found in wholes_s.items()}

    def with_estimate(part: PartStatus) -> PartStatus:
        if part.status.attempts or part.status.left_s is not None:
            return part
        estimate_s = usual_s.get(part.setting_key, usual_s.get(part.workload_name))
        return replace(part, status=replace(part.status, left_s=_rounded(estimate_s)))

    return list(map(with_estimate, parts))


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 1)
