"""Run a lab: a thread for each board, which spends its time waiting for that board."""

from __future__ import annotations

import threading
from itertools import groupby
from typing import Callable

from sweeper.campaign.description import Member
from sweeper.campaign.directory import LabDirectory, Part
from sweeper.campaign.shared_lists import Sharing
from sweeper.campaign.worker import BoardObserver, Shift, record_stop
from sweeper.errors import InputError, StoppedEarly, SweeperError
from sweeper.pace import Interrupted, Pace
from sweeper.runner.loop import is_done, planner


def run_lab(
    directory: LabDirectory,
    observer_for: Callable[[Member], BoardObserver],
    pace: Pace,
    meanwhile: Callable[[], None],
) -> None:
    """Return when no board can do more. Until then, call `meanwhile`, which sets the pace."""
    _refuse_jobs(directory.parts)
    sharing = Sharing(directory.path, directory.parts)
    boards = [list(parts) for _, parts in groupby(directory.parts, lambda part: part.member.name)]
    shifts = [Shift(parts, sharing, observer_for(parts[0].member), pace) for parts in boards]
    threads = [threading.Thread(target=shift.run) for shift in shifts]
    for thread in threads:
        thread.start()
    try:
        while any(thread.is_alive() for thread in threads):
            meanwhile()
    finally:
        pace.deadline = 0  # Should `meanwhile` fail, the boards still stop in good order.
        for thread in threads:
            thread.join()
    sharing.close()
    for part in directory.parts:
        _settle(part, pace)


def _refuse_jobs(parts: list[Part]) -> None:
    for part in parts:
        if part.history.job:
            raise InputError(
                f"{part.journal.directory} is in the middle of a job ({part.history.job['kind']}).",
                f"Finish that first: sweeper resume {part.journal.directory}",
            )


def _settle(part: Part, pace: Pace) -> None:
    """A sharer is finished exactly when it holds no more work, whatever became of its board."""
    if not part.history.plan.share_of:
        return
    if not is_done(part.history, planner):
        early = StoppedEarly("No board was left to go on with the shared list.")
        part.ending = part.ending or (Interrupted(n) if (n := pace.signal_number) else early)
    elif isinstance(part.ending, (Interrupted, SweeperError)):
        part.ending = None
    record_stop(part)
