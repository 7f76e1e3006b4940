"""Work other than a sweep's plan. The journal keeps a job until it is done, so `resume` goes on."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Mapping

from sweeper.journal.history import History
from sweeper.journal.journal import Journal
from sweeper.model.attempt import StepSource


@dataclass(frozen=True)
class Job:
    module: str  # Imported late, because it imports the loop that looks it up here.
    is_the_sweep: bool = False  # It has a directory of its own, and no other plan to finish.

    def source(self, history: History, job: Mapping[str, Any]) -> StepSource:
        """What decides the job's steps. It has not been shown any attempt yet."""
        source: StepSource = import_module(self.module).source(history, job)
        return source

    def finish(self, journal: Journal, job: Mapping[str, Any]) -> None:
        """Print and write the result, which is a partial one if the loop stopped early."""
        import_module(self.module).finish(journal, job)


JOBS = {
    "minimize": Job("sweeper.cli.commands.repro"),
    "replay": Job("sweeper.cli.commands.replay", is_the_sweep=True),
    "native": Job("sweeper.cli.native"),
}
