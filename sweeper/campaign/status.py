"""How a lab stands: at its end, and for `sweeper status`."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sweeper.campaign.description import Member, Task
from sweeper.campaign.directory import LabDirectory, read_description, sweeps_of
from sweeper.campaign.shared_lists import read_list, suspects
from sweeper.campaign.tables import has_final_tables
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.lock import is_locked
from sweeper.journal.records import State
from sweeper.model.verdict import Verdict
from sweeper.results.discovery import open_sweep
from sweeper.results.status import CUT_OFF, RUNNING, Status, in_words, status_of
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

_GRAVEST_FIRST = (RUNNING, CUT_OFF, "interrupted", "failed", "stopped", "finished")


@dataclass(frozen=True)
class PartStatus:
    name: str  # The board's.
    workload_name: str
    status: Status
    shared_list: str
    suspects: list[str]  # The metrics that its board was lost with.

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("status"), **fields}


@dataclass(frozen=True)
class LabStatus:
    path: Path
    parts: list[PartStatus]
    is_running: bool = False
    untaken: int = 0  # The metrics of shared lists that are in no sweep's plan.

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
        return (
            f"{finished} of {counted(len(self.parts), 'sweep')} finished: {in_words(self.counts)}"
        )

    def to_json(self) -> dict[str, Any]:
        sweeps = [part.to_json() for part in self.parts]
        return {
            "directory": str(self.path),
            "state": self.state,
            "counts": self.counts,
            "sweeps": sweeps,
        }


def status_of_lab(path: Path) -> LabStatus:
    parts = []
    taken: dict[str, set[str]] = defaultdict(set)
    for member, task, folder in sweeps_of(read_description(path), path):
        # The run that makes the journals may not have got that far.
        has_journal = SweepDirectory(folder).journal.exists()
        sweep = open_sweep(folder) if has_journal else Sweep(path, History())
        parts.append(_part_status(member, task, sweep))
        if name := sweep.history.plan.share_of:
            taken[name].update(sweep.history.plan.metrics)
    untaken = sum(len(set(read_list(path, name).metrics) - taken[name]) for name in taken)
    return LabStatus(path, parts, is_locked(path), untaken)


def status_of_open_lab(directory: LabDirectory) -> LabStatus:
    """Give the status of a lab that this process has just run."""
    parts = [_part_status(part.member, part.task, part.sweep()) for part in directory.parts]
    return LabStatus(directory.path, parts)


def _part_status(member: Member, task: Task, sweep: Sweep) -> PartStatus:
    history = sweep.history
    lost_with = suspects(history) if history.stop and history.is_in_doubt else []
    return PartStatus(
        member.name, task.workload, status_of(sweep), history.plan.share_of, lost_with
    )
