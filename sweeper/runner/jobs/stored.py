"""Get a job back from the journal."""

from __future__ import annotations

from contextlib import suppress

from sweeper.errors import InputError
from sweeper.journal.history import History
from sweeper.runner.jobs.job import Job
from sweeper.runner.jobs.minimize import Minimize
from sweeper.runner.jobs.native import NativeExport
from sweeper.runner.jobs.replay import Replay
from sweeper.stored import Malformed

_JOBS: tuple[type[Job], ...] = (Minimize, Replay, NativeExport)


def job_in(history: History) -> Job | None:
    if not history.job:
        return None
    for job in _JOBS:
        if job.kind == history.job.get("kind"):
            with suppress(Malformed):
                return job.from_json(history.job)
    raise InputError(
        f"The journal holds a job that this sweeper cannot read ({history.job.get('kind')}).",
        "Upgrade sweeper, or restore the journal from a copy.",
    )
