"""`replay`: find out whether someone else's failure happens on this board too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Tuple

from sweeper.bundle.differences import differences
from sweeper.bundle.manifest import Manifest
from sweeper.journal.history import History
from sweeper.planning.replay import ReplayTries
from sweeper.results.sweep import Sweep
from sweeper.runner.jobs.job import Job


class Replayed(NamedTuple):
    manifest: Manifest
    tries: ReplayTries
    differences: list[str]  # From the reporter's set-up.
    simulated: bool

    @property
    def is_over(self) -> bool:
        return self.tries.next_step() is None

    @property
    def is_disproved(self) -> bool:
        return self.is_over and not self.tries.hits


@dataclass(frozen=True)
class Replay(Job):
    kind = "replay"
    interrupts_a_sweep = False

    manifest: Manifest
    tries: int
    withheld: Tuple[str, ...]  # The reporter's flags that were not used.

    def steps(self, history: History) -> ReplayTries:
        return ReplayTries(history.plan, self.manifest.metrics, self.manifest.outcome, self.tries)

    def finish(self, sweep: Sweep) -> Replayed | None:
        history = sweep.history
        tries = self.steps(history)
        for attempt in history.attempts:
            tries.observe(attempt)
        if not history.setup or not (tries.tries or tries.missing):
            return None
        found = differences(self.manifest, history)
        found += [f"The reporter's {flag} was not used." for flag in self.withheld]
        return Replayed(self.manifest, tries, found, history.setup.identity.simulated)
