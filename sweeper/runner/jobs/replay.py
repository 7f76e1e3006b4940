"""`replay`: find out whether someone else's failures happen on this board too."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple, Tuple

from sweeper.bundle.differences import differences
from sweeper.bundle.manifest import Manifest, from_format_1
from sweeper.bundle.quotes import visible
from sweeper.config.settings import flag_name
from sweeper.errors import SetupError
from sweeper.journal.history import History
from sweeper.planning.causes import filter_hid_every_kernel
from sweeper.planning.replay import ReplayRounds, ReplayTries
from sweeper.results.sweep import Sweep
from sweeper.runner.jobs.job import Job

_UNFILTERED = {"kernels": "", "nvtx": "", "launch_skip": 0, "launch_count": 0}


class Replayed(NamedTuple):
    manifest: Manifest
    rounds: ReplayRounds  # Its failures are in the manifest's order.
    differences: list[str]  # From the reporter's set-up.
    sweep: Sweep

    @property
    def is_over(self) -> bool:
        return self.rounds.next_step() is None

    @property
    def is_disproved(self) -> bool:
        """Whether none of the failures was reproduced."""
        return self.is_over and not any(each.hits for each in self.rounds.failures)


@dataclass(frozen=True)
class Replay(Job):
    kind = "replay"
    interrupts_a_sweep = False

    manifest: Manifest
    tries: int  # For each failure.
    withheld: Tuple[str, ...]  # The reporter's flags that were not used.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Job:
        manifest = stored.get("manifest")
        if isinstance(manifest, dict) and "failures" not in manifest:
            stored = {**stored, "manifest": from_format_1(manifest)}
        return super().from_json(stored)

    def steps(self, history: History) -> ReplayRounds:
        plan, failures = history.plan, self.manifest.failures
        return ReplayRounds([ReplayTries(plan, f.metrics, f.outcome, self.tries) for f in failures])

    def finish(self, sweep: Sweep) -> Replayed | None:
        history = sweep.history
        rounds = self.steps(history)
        for attempt in history.attempts:
            rounds.observe(attempt)
        if not history.setup or not any(each.tries or each.missing for each in rounds.failures):
            return None
        found = differences(self.manifest, history)
        found += [f"The reporter's {flag} was not used." for flag in self.withheld]
        return Replayed(self.manifest, rounds, found, sweep)

    def blame_filter(self, error: SetupError, history: History) -> SetupError | None:
        """Explain the controls' failure anew, if a filter from the bundle matched no kernel."""
        reported, config = self.manifest.scope, history.config
        in_force = {
            key: getattr(reported, key)
            for key in _UNFILTERED
            if getattr(reported, key) and getattr(reported, key) == getattr(config, key)
        }
        if not filter_hid_every_kernel(history) or set(in_force) <= {"launch_count"}:
            return None
        lifted = _as_flags({key: _UNFILTERED[key] for key in in_force})
        return SetupError(
            f"{error.cause}\nThe bundle set {_as_flags(in_force)}, for the reporter's workload.",
            f"To profile all of your kernels, replay it again with {lifted} before any `--`. "
            f"If you gave --out, give a new one.\n{error.fix}",
        )


def _as_flags(settings: dict[str, Any]) -> str:
    flags = (f"{flag_name(key)} {shlex.quote(str(value))}" for key, value in settings.items())
    return visible(" ".join(flags))
