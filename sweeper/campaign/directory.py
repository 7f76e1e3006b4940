"""A campaign's directory: its description, its lock, and its sweeps."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Iterator, Mapping, TypeVar

from sweeper import durable, stored
from sweeper.campaign.description import Campaign, Member, Task
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.journal import Journal, first_record, make_out_directory, new_id, read_history
from sweeper.journal.lock import lock_directory
from sweeper.results.discovery import sweep_directories
from sweeper.results.sweep import Sweep
from sweeper.version import __version__

LAB, CAMPAIGN = "lab.json", "campaign.json"  # The description has one of these names.
BOARDS, LISTS, RESERVATION = "boards", "shared-lists", "reservation.json"
MATRIX = "matrix.html"
FORMAT = 1
T = TypeVar("T")


class CampaignSweep:
    """One sweep of a campaign that is open.

    There may be thousands. So it holds no descriptor, gets its directory only when its turn comes,
    and has its history in memory only while its journal is open.
    """

    def __init__(self, member: Member, task: Task, path: Path, is_in_lab: bool) -> None:
        self.member, self.task, self.path = member, task, path
        self.error: Exception | None = None  # What cut it short in this run.
        self.is_saved = False  # Its tables and its report are up to date.
        self._is_in_lab = is_in_lab
        self._journal: Journal | None = None

    @property
    def has_begun(self) -> bool:
        """Whether it has a directory yet. One that has none has an empty history."""
        return SweepDirectory(self.path).journal.exists()

    @property
    def is_open(self) -> bool:
        return self._journal is not None

    @property
    def journal(self) -> Journal:
        return self.open()

    @property
    def history(self) -> History:
        if journal := self._journal:
            return journal.history
        if self.has_begun:
            return read_history(self.path)
        return History(config=self.task.config, **self._place())

    @property
    def simulated_board(self) -> Path:
        """The simulated board's folder. All settings and repeats share one, with its state."""
        has_its_own = self._is_in_lab and not self.task.repeat
        return SweepDirectory(self.path if has_its_own else self.path.parent).simulated_board

    def sweep(self) -> Sweep:
        """Open its results as they stand now."""
        return Sweep(self.path, self.history)

    def open(self) -> Journal:
        """Give its journal, and make that first if there is none."""
        if not self._journal:
            created = None
            if not self.has_begun:
                make_out_directory(self.path)
                created = replace(first_record(self.task.config), **self._place())
            self._journal = Journal(self.path, created, locks=False)
        return self._journal

    def unload(self) -> None:
        """Free the memory of its history, unless the boards that it shares a list with need it."""
        if not self.task.shares:
            self._journal = None

    def _place(self) -> dict[str, Any]:
        board_name = self.member.name if self._is_in_lab else ""
        return {"board_name": board_name, "setting": self.task.setting, "repeat": self.task.repeat}


class CampaignDirectory:
    """The one writer of a campaign's directory, and of every sweep in it."""

    def __init__(self, path: Path, new: Campaign | None = None) -> None:
        self.path = path.absolute()
        with ExitStack() as stack:
            stack.callback(os.close, lock_directory(path))
            if new:
                _clear_or_refuse(path)
                self.describe(new)
            self.campaign = read_description(path)
            self.parts = [
                CampaignSweep(member, task, folder, self.campaign.is_lab)
                for member, task, folder in sweeps_of(self.campaign, self.path)
            ]
            for part in self.parts:
                if part.has_begun:
                    os.close(lock_directory(part.path))  # It may be at work on a job.
                if not part.task.repeat or (part.task.shares and part.has_begun):
                    part.open()
            self._stack = stack.pop_all()

    @classmethod
    def create(cls, path: Path, campaign: Campaign) -> CampaignDirectory:
        make_out_directory(path)
        return cls(path, replace(campaign, id=new_id()))

    def describe(self, campaign: Campaign) -> None:
        write_document(self.path / (LAB if campaign.is_lab else CAMPAIGN), campaign)
        self.campaign = campaign

    def change(self, settings: Mapping[str, Any]) -> None:
        self.describe(self.campaign.with_settings(settings))
        for part, (member, task, _) in zip(self.parts, sweeps_of(self.campaign, self.path)):
            part.member, part.task = member, task

    def __enter__(self) -> CampaignDirectory:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def is_campaign_directory(path: Path) -> bool:
    return _description_in(path).is_file() and not SweepDirectory(path).journal.exists()


def campaign_around(sweep_directory: Path) -> Path | None:
    """Give the campaign that this sweep is a part of, if any."""
    for path in (sweep_directory, sweep_directory.resolve()):
        above = path.parent.parent
        if above.name == BOARDS and is_campaign_directory(above.parent):
            return above.parent
    return None


def campaign_to_resume(path: Path) -> Path | None:
    """Give the campaign to resume for this path. A sweep amid a job resumes by itself."""
    if is_campaign_directory(path):
        return path
    around = campaign_around(path)
    return around if around and not read_history(path).job else None


def sweeps_of(campaign: Campaign, path: Path) -> Iterator[tuple[Member, Task, Path]]:
    for member in campaign.members:
        for task in member.tasks:
            yield member, task, path / BOARDS / member.name / task.name


def read_description(path: Path) -> Campaign:
    return read_document(_description_in(path), Campaign)


def write_document(path: Path, content: Any) -> None:
    """Store one of a campaign's dataclasses."""
    durable.make_directory(path.parent)
    document = {"format": FORMAT, "sweeper": __version__, **asdict(content)}
    durable.write(path, json.dumps(document, indent=1) + "\n")


def read_document(path: Path, kind: type[T]) -> T:
    try:
        document = stored.parse(path.read_bytes())
        stored.check_format(path, document, FORMAT)
        return stored.restore(kind, document)
    except (OSError, stored.Malformed) as error:
        raise InputError(
            f"{path} is missing or damaged ({error}).",
            "Restore it from a copy. `sweeper merge` and `sweeper matrix` work without it.",
        ) from error


def _description_in(path: Path) -> Path:
    return path / CAMPAIGN if (path / CAMPAIGN).exists() else path / LAB


def _clear_or_refuse(path: Path) -> None:
    """Delete a campaign that never ran an attempt, and refuse to replace any results."""
    if is_campaign_directory(path):
        has_run = any(map(_has_run, sweep_directories(path / BOARDS)))
        if not has_run and not any(path.glob(f"{BOARDS}/*/{RESERVATION}")):
            shutil.rmtree(path / LISTS, ignore_errors=True)
            shutil.rmtree(path / BOARDS, ignore_errors=True)
            _description_in(path).unlink()
            return
    taken = (
        _description_in(path),
        path / BOARDS,
        (path / MATRIX).with_suffix(".json"),
        *SweepDirectory(path).results,
    )
    if any(each.exists() for each in taken):
        raise InputError(
            f"{path} already holds a sweep's results.",
            f"Go on with `sweeper resume {path}`, or give another --out.",
        )


def _has_run(sweep_directory: Path) -> bool:
    history = read_history(sweep_directory)
    return bool(history.by_number) or history.setup_is_unfinished
