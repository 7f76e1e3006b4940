"""A sweep directory, opened for reading. It parses each raw log when first needed, and once."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Iterable, Iterator, Mapping, NamedTuple

from sweeper.data.catalogs import Listed
from sweeper.journal.directory import AttemptFolder, SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.records import State
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.identity import Identity
from sweeper.model.setup import Setup, Tool, Workload
from sweeper.model.verdict import Finding
from sweeper.planning import plain_run
from sweeper.planning.workarounds import findings_with_workarounds
from sweeper.profilers.averages import means_by_shape
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.readings import Reading, Span, Value
from sweeper.profilers.registry import PROFILERS
from sweeper.results.experiments import Experiment, Pairs, details_of
from sweeper.results.figures import Figures, read_figures
from sweeper.results.logs import collected_from, joined, log_stamp, read_logs
from sweeper.results.mixed_shapes import mixed_in_trace, mixed_in_values, named_in, spans_in_scope
from sweeper.results.variation import Census


class Origin(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str


class Sweep:
    """A sweep that ran on a board. `open_sweep` gives this, or an `ImportedSweep`."""

    timing_name = "the timing control"

    def __init__(self, path: Path, history: History) -> None:
        self.directory = SweepDirectory(path)
        self.history = history
        # A sweep that was stopped before it reached its board has no set-up, and no attempts.
        self.setup = history.setup or Setup(Identity("unknown"), Tool(""), Workload(""))
        self.setting, self.repeat = history.setting, history.repeat
        history.catalog = _shared_catalog(history.catalog)
        # What the logs have given so far, by attempt. The rows themselves wait on disk.
        self._logs: dict[int, list[Path]] = {}
        self._readings: dict[int, list[Reading]] = {}
        self._collected: dict[int, Spool[Collected]] = {}
        self._by_shape: dict[int, Spool[Collected]] = {}
        self._mixed: dict[int, frozenset[str] | None] = {}
        self._mixed_elsewhere: dict[Origin, frozenset[str]] = {}
        self._reread: dict[int, Attempt] = {}
        self._described: dict[str, str] = {}
        self._census = Census()

    @cached_property
    def profiler(self) -> Profiler:
        tool = self.setup.tool
        return _shared_profiler(PROFILERS[tool.name], tool, self.history.catalog)

    @cached_property
    def descriptions(self) -> Mapping[str, str]:
        """What each metric means, by the catalog and by the logs that have been read."""
        listed = {each.name: each.description for each in self.history.catalog if each.description}
        return ChainMap(listed, self._described)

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

    def experiment(self, attempt: Attempt | None = None) -> Experiment:
        """Give what the sweep shares with its repeats. An import's attempts may each differ."""
        return Experiment(*self.origin(attempt), tuple(self.setting.items()), self._details)

    @property
    def experiments(self) -> list[Experiment]:
        """Its experiments: one as a rule, none before it reaches a board, any for an import."""
        if self.history.imported:
            return list(dict.fromkeys(map(self.experiment, self.history.attempts)))
        return [self.experiment()] if self.history.setup else []

    def by_profiler(self) -> list[Sweep]:
        """A sweep for each profiler that its attempts used."""
        return [self]

    def folder(self, attempt: Attempt) -> AttemptFolder:
        return self.directory.attempt(attempt.number)

    def logs(self, attempt: Attempt) -> list[Path]:
        """The attempt's raw logs, as far as they exist."""
        if attempt.number not in self._logs:
            self._logs[attempt.number] = self.folder(attempt).logs()
        return self._logs[attempt.number]

    def reading(self, attempt: Attempt) -> Reading:
        """All that the attempt's logs hold."""
        parts = self.readings(attempt)
        return parts[0] if len(parts) == 1 else joined(self._reader_of(attempt), parts)

    def readings(self, attempt: Attempt) -> list[Reading]:
        """What the attempt's logs hold, for each process that the profiler followed."""
        if attempt.number not in self._readings:
            reader = self._reader_of(attempt)
            self._readings[attempt.number] = read_logs(reader, self.folder(attempt))
        return self._readings[attempt.number]

    def is_sound(self, attempt: Attempt) -> bool:
        """Whether all that the attempt printed belongs in the results."""
        return attempt.outcome is Outcome.OK

    def collected(self, attempt: Attempt) -> Iterator[Collected]:
        """The values of one attempt that belong in the dataset."""
        if attempt is self._figures_run:
            return (Collected(value.metric, value) for value in self.figures.values)
        self._read_once(attempt)
        if not self._has_values(attempt):
            return iter(())
        return iter(self._values_of(attempt))

    def by_shape(self, attempt: Attempt) -> Iterator[Collected]:
        """Give an attempt's mean for each kernel, shape and metric. The shape may be empty."""
        if attempt is self._figures_run:
            return self.collected(attempt)
        self._read_once(attempt)
        if not self._has_values(attempt):
            return iter(())
        means = _without_duplicates(
            self._picked(attempt, means_by_shape(self.reading(attempt).values))
        )
        if self.tells_shapes(attempt) and attempt.number not in self._by_shape:
            self._by_shape[attempt.number] = Spool(means)  # shapes.csv and the report both ask.
            self._by_shape[attempt.number].flush()
        return iter(self._by_shape.get(attempt.number, means))

    def tells_shapes(self, attempt: Attempt) -> bool:
        return self._mixed_in(attempt) is not None

    def mixed_kernels(self, attempt: Attempt) -> frozenset[str]:
        """Find the kernels with several shapes, by this attempt's values or else by others'."""
        mixed, origin = self._mixed_in(attempt), self.origin(attempt)
        if mixed is not None or not self._has_values(attempt):
            return mixed or frozenset()
        if origin not in self._mixed_elsewhere:
            self._mixed_elsewhere[origin] = frozenset(self._mixed_in_any_attempt(origin))
        is_traced_by_another = not PROFILERS[origin.profiler].can_trace
        values = self.reading(attempt).values
        return named_in(values, self._mixed_elsewhere[origin], is_traced_by_another)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """A verdict for every metric: the one that `status`, the tables and the matrix all give."""
        attempts = [self._checked(each) for each in self.history.trusted_attempts]
        return findings_with_workarounds(self.history, attempts)

    @property
    def frozen_metrics(self) -> list[str]:
        """The metrics that froze the board, even once."""
        return [name for name, each in self.findings.items() if each.worst is Outcome.FREEZE]

    def finding_for(self, metric: str) -> Finding | None:
        """Give a value's finding. ncu adds a suffix, such as `.sum`, to the name that was asked."""
        return self.findings.get(metric) or self.findings.get(metric.partition(".")[0])

    @cached_property
    def figures(self) -> Figures:
        """What the run with no profiler gave, or why it gave nothing."""
        if run := self._figures_run:
            return read_figures(self.folder(run), self.history.config)
        tries = plain_run.tries(self.history)
        if self.setup_failure or not tries:
            return Figures()
        why = tries[-1].reason.rstrip(".")
        return Figures(notes=[f"The run with no profiler failed, so it gave no figures: {why}."])

    @property
    def census(self) -> Census:
        """The kernels that the attempts saw."""
        for attempt in self.history.attempts:
            self._read_once(attempt)
        return self._census

    @property
    def lost_attempts(self) -> list[int]:
        """The numbers of the attempts that gave values, and whose logs have been deleted."""
        return [attempt.number for attempt in self.history.attempts if self._is_lost(attempt)]

    @cached_property
    def _details(self) -> Pairs:
        return details_of(self.history, self.setup)

    @cached_property
    def _figures_run(self) -> Attempt | None:
        return next((each for each in plain_run.tries(self.history) if not each.failed), None)

    def _reader_of(self, attempt: Attempt) -> Profiler:
        tracer = self.setup.tracer if attempt.purpose is Purpose.TRACE else None
        return PROFILERS[tracer.name](tracer) if tracer else self.profiler

    def _values_of(self, attempt: Attempt) -> Iterable[Collected]:
        if attempt.number not in self._collected:
            sound = self._sound_metrics(attempt)
            reading, per_launch = self.reading(attempt), self.setup.scope.per_launch
            found = Spool(collected_from(self.profiler, reading, sound, per_launch))
            found.flush()
            self._collected[attempt.number] = found
        return self._collected[attempt.number]

    def _picked(self, attempt: Attempt, values: Iterable[Value]) -> Iterable[Collected]:
        """Pick the values that the attempt was asked for and gave soundly."""
        return self.profiler.collected(self._sound_metrics(attempt), values)

    def _sound_metrics(self, attempt: Attempt) -> tuple[str, ...]:
        collection = attempt.collection or attempt
        return collection.metrics if self.is_sound(attempt) else collection.delivered

    def _has_values(self, attempt: Attempt) -> bool:
        is_kept = self.is_sound(attempt) or bool(attempt.delivered)
        return attempt.is_salvaged or (is_kept and attempt.collection is not None)

    def _mixed_in(self, attempt: Attempt) -> frozenset[str] | None:
        if self._has_values(attempt) and attempt.number not in self._mixed:
            self._mixed[attempt.number] = mixed_in_values(self.reading(attempt).values)
        return self._mixed.get(attempt.number)

    def _mixed_in_any_attempt(self, origin: Origin) -> Iterator[str]:
        for attempt in self.history.attempts:
            if self.origin(attempt) != origin:
                continue
            if attempt.purpose is Purpose.TRACE:
                yield from mixed_in_trace(self._profiled_spans(attempt)) or ()
            else:
                yield from self._mixed_in(attempt) or ()

    def _profiled_spans(self, trace: Attempt) -> Iterator[Span]:
        """Give a trace's spans for the launches that are profiled, as far as that is known."""
        is_numbered = PROFILERS[self.origin(trace).profiler].filters_each_kernel
        for reading in self.readings(trace):
            yield from (
                spans_in_scope(self.setup.scope, reading.spans) if is_numbered else reading.spans
            )

    def _as_read(self, attempt: Attempt) -> Attempt:
        delivered = dict.fromkeys(each.requested for each in self._values_of(attempt))
        return replace(attempt, delivered=tuple(delivered))

    def _checked(self, attempt: Attempt) -> Attempt:
        """The attempt as its logs bear it out. They are parsed only if they may have changed."""
        if self._is_lost(attempt):
            reason = "its log is missing"
            return replace(attempt, outcome=Outcome.INTERRUPTED, delivered=(), reason=reason)
        if attempt.log_stamp != log_stamp(self.logs(attempt)):
            self._read_once(attempt)
        return self._reread.get(attempt.number, attempt)

    def _is_lost(self, attempt: Attempt) -> bool:
        if attempt.is_for_figures:
            return bool(attempt.delivered) and not self.folder(attempt).wall_time.exists()
        gave_values = attempt.is_salvaged or bool(attempt.delivered and attempt.collection)
        return gave_values and not self.logs(attempt)

    def _read_once(self, attempt: Attempt) -> None:
        if self._has_values(attempt) and attempt.number not in self._reread:
            self._reread[attempt.number] = self._as_read(attempt)
            self._learn(attempt, self.reading(attempt))

    def _learn(self, attempt: Attempt, reading: Reading) -> None:
        for name, description in reading.descriptions.items():
            self._described[name] = self._described.get(name) or description
        # Runs that --duration ends never get equally far, which says nothing of the workload.
        if attempt.outcome is Outcome.OK and not self.setup.scope.duration:
            scope = replace(self.setup.scope, **attempt.step.scope)
            filters = (scope.kernels, scope.launch_skip, scope.launch_count)
            self._census.count(self.experiment(attempt), filters, reading)


def experiments_in(sweeps: Iterable[Sweep]) -> Iterator[Experiment]:
    return (experiment for sweep in sweeps for experiment in sweep.experiments)


@lru_cache(maxsize=8)
def _shared_catalog(catalog: tuple[Listed, ...]) -> tuple[Listed, ...]:
    """Give the first of equal catalogs. A campaign's thousand copies would fill the memory."""
    return catalog


@lru_cache(maxsize=8)
def _shared_profiler(kind: type[Profiler], tool: Tool, catalog: tuple[Listed, ...]) -> Profiler:
    return kind(tool, catalog)


def _without_duplicates(collected: Iterable[Collected]) -> Iterator[Collected]:
    """Keep a value once if it answers two requests, such as a base name and a full one."""
    requesters: dict[str, str] = {}
    for each in collected:
        if requesters.setdefault(each.value.metric, each.requested) == each.requested:
            yield each
