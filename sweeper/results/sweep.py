"""A sweep directory, opened for reading. Values are parsed anew from the raw logs."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Iterator, NamedTuple

from sweeper.journal.history import History
from sweeper.journal.journal import attempt_directory, read_history
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.identity import Identity
from sweeper.model.setup import Setup, Tool, Workload
from sweeper.model.verdict import Finding
from sweeper.planning.verdicts import findings
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import PROFILERS
from sweeper.results.imported import ImportedLogs, Mentions, imported_findings
from sweeper.results.logs import collected_from, logs_in, read_logs
from sweeper.results.variation import Census


class Origin(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str


class Sweep:
    def __init__(
        self, directory: Path, history: History | None = None, logs: ImportedLogs | None = None
    ) -> None:
        self.directory = directory
        self.history = history or read_history(directory)
        # A sweep that was stopped before it reached its board has no set-up, and no attempts.
        self.setup = self.history.setup or Setup(Identity("unknown"), Tool(""), Workload(""))
        self.descriptions = {entry.name: entry.description for entry in self.history.catalog}
        self._imported_logs = logs or ImportedLogs()
        # What `collected` has learnt from the logs, by attempt, so that none is parsed twice.
        self._mentions: dict[int, Mentions] = {}
        self._census = Census()

    @cached_property
    def profiler(self) -> Profiler:
        return PROFILERS[self.setup.tool.name](self.setup.tool, self.history.catalog)

    def origin(self, attempt: Attempt | None = None) -> Origin:
        """An imported attempt names its own profiler and workload."""
        own, identity = attempt.imported if attempt else {}, self.setup.identity
        profiler = own.get("profiler", self.setup.tool.name)
        workload = own.get("workload", self.setup.workload.label)
        return Origin(identity.board, identity.l4t, profiler, workload)

    def by_profiler(self) -> list[Sweep]:
        """The sweep itself, unless it was imported from the logs of several profilers."""
        groups: dict[str, dict[int, Attempt]] = {}
        for attempt in self.history.attempts:
            groups.setdefault(self.origin(attempt).profiler, {})[attempt.number] = attempt
        return [self._part(*group) for group in groups.items()] if len(groups) > 1 else [self]

    def folder(self, attempt: Attempt) -> Path:
        return attempt_directory(self.directory, attempt.number)

    def logs(self, attempt: Attempt) -> list[Path]:
        """The raw logs that exist. An imported one can hold other runs too, in any encoding."""
        if not attempt.imported:
            return logs_in(self.folder(attempt))
        log = self.directory / attempt.imported["log"]
        return [log] if log.is_file() else []

    def reading(self, attempt: Attempt) -> Reading:
        if not attempt.imported:
            return read_logs(self.profiler, self.folder(attempt))
        for log in self.logs(attempt):
            runs = self._imported_logs.runs(log, attempt.imported.get("decimal_mark"))
            index: int = attempt.imported["run"]
            if index < len(runs):
                return runs[index]
        return Reading(self.origin(attempt).profiler)

    def collected(self, attempt: Attempt) -> Iterator[Collected]:
        """The values of one attempt that belong in the dataset."""
        sound = attempt.metrics if attempt.outcome is Outcome.OK else attempt.delivered
        if attempt.purpose is not Purpose.COLLECT or not (sound or attempt.imported):
            self._mentions[attempt.number] = Mentions((), {}, {})
            return
        reading = self.reading(attempt)
        if attempt.imported:
            flag = "run_failed" if attempt.failed else ""
            found = [Collected(value.metric, value, flag) for value in reading.values]
            mentions = Mentions.of(reading)
        else:
            found = list(collected_from(self.profiler, reading, sound, self.setup.scope.per_launch))
            mentions = Mentions(tuple(dict.fromkeys(each.requested for each in found)), {}, {})
        if attempt.number not in self._mentions:
            self._mentions[attempt.number] = mentions
            self._learn(attempt, reading)
        yield from found

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """A verdict for every metric. It parses only the logs that `collected` has not."""
        attempts = self._all_read()
        if self.history.imported:
            return imported_findings((each, self._mentions[each.number]) for each in attempts)
        lost, trusted = self.lost_attempts, self.history.trusted_attempts
        return findings(self.history.plan, [self._reread(each, lost) for each in trusted])

    @property
    def census(self) -> Census:
        """The kernels that the attempts saw. It too parses only what `collected` has not."""
        self._all_read()
        return self._census

    @property
    def lost_attempts(self) -> set[int]:
        """Those that gave values, and whose logs have since been deleted."""
        collections = (each for each in self.history.attempts if each.purpose is Purpose.COLLECT)
        return {each.number for each in collections if each.delivered and not self.logs(each)}

    def _learn(self, attempt: Attempt, reading: Reading) -> None:
        for name, description in reading.descriptions.items():
            self.descriptions[name] = self.descriptions.get(name) or description
        if attempt.outcome is Outcome.OK:
            scope = {**vars(self.setup.scope), **attempt.step.scope}
            filters = (scope[name] for name in ("kernels", "launch_skip", "launch_count"))
            group = (*self.origin(attempt), *(str(each or "") for each in filters))
            self._census.count(group, reading)

    def _all_read(self) -> list[Attempt]:
        attempts = self.history.attempts
        for attempt in attempts:
            if attempt.number not in self._mentions:
                next(self.collected(attempt), None)
        return attempts

    def _reread(self, attempt: Attempt, lost: set[int]) -> Attempt:
        if attempt.purpose is not Purpose.COLLECT:
            return attempt
        if attempt.number in lost:
            reason = "its log is missing"
            return replace(attempt, outcome=Outcome.INTERRUPTED, delivered=(), reason=reason)
        return replace(attempt, delivered=self._mentions[attempt.number].delivered)

    def _part(self, profiler: str, attempts: dict[int, Attempt]) -> Sweep:
        listed = {name for each in attempts.values() for name in each.imported["listed"]}
        catalog = tuple(entry for entry in self.history.catalog if entry.name in listed)
        setup = replace(self.setup, tool=Tool(profiler))
        history = replace(self.history, setup=setup, catalog=catalog, by_number=attempts)
        part = Sweep(self.directory, history, self._imported_logs)
        part._mentions, part._census = self._mentions, self._census
        return part
