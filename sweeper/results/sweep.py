"""A sweep directory, opened for reading. Values are parsed anew from the raw logs."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Iterator, NamedTuple

from sweeper.journal.directory import AttemptFolder, SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.records import State
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.identity import Identity
from sweeper.model.setup import Setup, Tool, Workload
from sweeper.model.verdict import Finding
from sweeper.planning.verdicts import findings
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import PROFILERS
from sweeper.results.logs import collected_from, log_stamp, read_logs
from sweeper.results.variation import Census


class Origin(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str


class Sweep:
    """One that ran on a board. `open_sweep` gives this, or an `ImportedSweep`."""

    timing_name = "the timing control"

    def __init__(self, path: Path, history: History) -> None:
        self.directory = SweepDirectory(path)
        self.history = history
        # A sweep that was stopped before it reached its board has no set-up, and no attempts.
        self.setup = history.setup or Setup(Identity("unknown"), Tool(""), Workload(""))
        self.descriptions = {entry.name: entry.description for entry in history.catalog}
        # What `collected` has learnt from the logs, so that none is parsed twice.
        self._reread: dict[int, Attempt] = {}
        self._census = Census()

    @cached_property
    def profiler(self) -> Profiler:
        return PROFILERS[self.setup.tool.name](self.setup.tool, self.history.catalog)

    @property
    def source_files(self) -> list[str]:
        """The names of the logs that it was imported from."""
        return []

    @property
    def setup_failure(self) -> str:
        """Why it failed without blaming a metric, if it did."""
        stop = self.history.stop
        if stop and stop.state is State.FAILED:
            return stop.reason or "the set-up was not usable"
        return ""

    def require_board(self) -> None:
        """Raise an InputError unless more attempts can be made."""

    def origin(self, attempt: Attempt | None = None) -> Origin:
        identity = self.setup.identity
        return Origin(identity.board, identity.l4t, self.setup.tool.name, self.setup.workload.label)

    def by_profiler(self) -> list[Sweep]:
        """A sweep for each profiler that its attempts used."""
        return [self]

    def folder(self, attempt: Attempt) -> AttemptFolder:
        return self.directory.attempt(attempt.number)

    def logs(self, attempt: Attempt) -> list[Path]:
        """The attempt's raw logs, as far as they exist."""
        return self.folder(attempt).logs()

    def reading(self, attempt: Attempt) -> Reading:
        return read_logs(self.profiler, self.folder(attempt))

    def is_sound(self, attempt: Attempt) -> bool:
        """Whether all that the attempt printed belongs in the results."""
        return attempt.outcome is Outcome.OK

    def collected(self, attempt: Attempt) -> Iterator[Collected]:
        """The values of one attempt that belong in the dataset."""
        has_values = self.is_sound(attempt) or attempt.delivered
        if attempt.purpose is not Purpose.COLLECT or not has_values:
            return
        reading = self.reading(attempt)
        found = self._values_in(reading, attempt)
        if attempt.number not in self._reread:
            self._reread[attempt.number] = self._as_read(attempt, reading, found)
            self._learn(attempt, reading)
        yield from found

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """A verdict for every metric: the one that `status`, the tables and the matrix all give."""
        return findings(self.history.plan, map(self._checked, self.history.trusted_attempts))

    @property
    def census(self) -> Census:
        """The kernels that the attempts saw."""
        for attempt in self.history.attempts:
            self._read_once(attempt)
        return self._census

    @property
    def lost_attempts(self) -> list[int]:
        """The numbers of those that gave values, and whose logs have since been deleted."""
        return [attempt.number for attempt in self.history.attempts if self._is_lost(attempt)]

    def _values_in(self, reading: Reading, attempt: Attempt) -> list[Collected]:
        sound = attempt.metrics if self.is_sound(attempt) else attempt.delivered
        return list(collected_from(self.profiler, reading, sound, self.setup.scope.per_launch))

    def _as_read(self, attempt: Attempt, reading: Reading, found: list[Collected]) -> Attempt:
        return replace(attempt, delivered=tuple(dict.fromkeys(each.requested for each in found)))

    def _checked(self, attempt: Attempt) -> Attempt:
        """The attempt as its logs bear it out. They are parsed only if they may have changed."""
        if self._is_lost(attempt):
            reason = "its log is missing"
            return replace(attempt, outcome=Outcome.INTERRUPTED, delivered=(), reason=reason)
        if attempt.log_stamp != log_stamp(self.logs(attempt)):
            self._read_once(attempt)
        return self._reread.get(attempt.number, attempt)

    def _is_lost(self, attempt: Attempt) -> bool:
        gave_values = attempt.purpose is Purpose.COLLECT and bool(attempt.delivered)
        return gave_values and not self.logs(attempt)

    def _read_once(self, attempt: Attempt) -> None:
        if attempt.number not in self._reread:
            next(self.collected(attempt), None)

    def _learn(self, attempt: Attempt, reading: Reading) -> None:
        for name, description in reading.descriptions.items():
            self.descriptions[name] = self.descriptions.get(name) or description
        if attempt.outcome is Outcome.OK:
            scope = replace(self.setup.scope, **attempt.step.scope)
            filters = (scope.kernels, scope.launch_skip, scope.launch_count)
            group = (*self.origin(attempt), *(str(each or "") for each in filters))
            self._census.count(group, reading)
