"""A sweep that `sweeper import` made. Each attempt is one run in a log that may hold many."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Dict, Iterable, Iterator, List

from sweeper.errors import InputError
from sweeper.journal.history import History
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import Attempt, ImportedRun
from sweeper.model.plan import Plan
from sweeper.model.setup import Tool
from sweeper.model.verdict import Finding
from sweeper.planning.verdicts import findings
from sweeper.profilers.averages import mean_of
from sweeper.profilers.base import Collected
from sweeper.profilers.gpu_names import only_gpu
from sweeper.profilers.log_files import read_log
from sweeper.profilers.readings import Problem, Reading, Value
from sweeper.results.flags import value_flag
from sweeper.results.sweep import Origin, Sweep

RunsByLog = Dict[str, List[Reading]]  # The logs that have been parsed, by `ImportedRun.log`.


class ImportedSweep(Sweep):
    timing_name = "the time summary"

    def __init__(self, path: Path, history: History, runs: RunsByLog | None = None) -> None:
        super().__init__(path, history)
        self._runs = {} if runs is None else runs
        self._paired: dict[tuple[str, str], dict[int, Reading]] = {}  # By log and profiler.

    @property
    def source_files(self) -> list[str]:
        return list(dict.fromkeys(run_of(attempt).source for attempt in self.history.attempts))

    @property
    def setup_failure(self) -> str:
        return next((attempt.reason for attempt in self.history.attempts if attempt.failed), "")

    def require_board(self) -> None:
        raise InputError(
            f"{self.directory} holds imported logs, so it has no board and no commands to run.",
            "Make a sweep with `sweeper run`. `sweeper report` rebuilds this one's tables.",
        )

    def origin(self, attempt: Attempt | None = None) -> Origin:
        if not attempt:
            return super().origin()
        run = run_of(attempt)
        return super().origin()._replace(profiler=run.profiler, workload=run.workload)

    def by_profiler(self) -> list[Sweep]:
        groups: dict[str, list[Attempt]] = defaultdict(list)
        for attempt in self.history.attempts:
            groups[run_of(attempt).profiler].append(attempt)
        if len(groups) < 2:
            return [self]
        return [self._part(profiler, attempts) for profiler, attempts in groups.items()]

    def logs(self, attempt: Attempt) -> list[Path]:
        """Give the attempt's one log, which can hold other runs too, and be in any encoding."""
        log = self.directory.path / run_of(attempt).log
        return [log] if log.is_file() else []

    def reading(self, attempt: Attempt) -> Reading:
        run = run_of(attempt)
        if run.log not in self._runs and (logs := self.logs(attempt)):
            self._runs[run.log] = read_log(logs[0], run.decimal_mark)
        source = (run.log, run.profiler)
        if source not in self._paired:
            readings = [it for it in self._runs.get(run.log, []) if it.profiler == run.profiler]
            self._paired[source] = _paired(self._attempts_by_source[source], readings)
        return self._paired[source].get(run.run) or Reading(run.profiler)

    def readings(self, attempt: Attempt) -> list[Reading]:
        return [self.reading(attempt)]

    def is_sound(self, attempt: Attempt) -> bool:
        """Always true: what a failed run printed is kept too, and flagged."""
        return True

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """A verdict for every metric that the logs name, as this release reads them."""
        attempts = [self._checked(attempt) for attempt in self.history.attempts]
        return findings(plan_of(attempts), attempts)

    @cached_property
    def _attempts_by_source(self) -> dict[tuple[str, str], list[Attempt]]:
        groups: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
        for attempt in self.history.attempts:
            groups[run_of(attempt).log, run_of(attempt).profiler].append(attempt)
        return groups

    def _values_of(self, attempt: Attempt) -> Iterable[Collected]:
        return self._picked(attempt, _across_shapes(self.reading(attempt).values))

    def _picked(self, attempt: Attempt, values: Iterable[Value]) -> Iterable[Collected]:
        flag = "run_failed" if attempt.failed else ""
        # The board's name may be unknown, or the user's own, where the run still tells its GPU.
        if gpu := only_gpu(set(), self.reading(attempt).capabilities):
            values = (
                it._replace(flag=value_flag(gpu, it)) if it.value == 0 else it for it in values
            )
        return (Collected(value.metric, value, flag) for value in values)

    def _as_read(self, attempt: Attempt) -> Attempt:
        metrics, delivered, run = metrics_in(self.reading(attempt), run_of(attempt))
        step = replace(attempt.step, metrics=metrics)
        return replace(attempt, step=step, delivered=delivered, imported=run)

    def _part(self, profiler: str, attempts: list[Attempt]) -> Sweep:
        listed = {name for attempt in attempts for name in run_of(attempt).listed}
        history = replace(
            self.history,
            setup=replace(self.setup, tool=Tool(profiler)),
            catalog=tuple(entry for entry in self.history.catalog if entry.name in listed),
            plan=plan_of(attempts),
            by_number={attempt.number: attempt for attempt in attempts},
        )
        part = ImportedSweep(self.directory.path, history, self._runs)
        part._reread, part._census = self._reread, self._census
        return part


def _paired(attempts: list[Attempt], readings: list[Reading]) -> dict[int, Reading]:
    """One profiler's runs in a log, by the numbers that its attempts have for them.

    An earlier release passed over runs that this one reads, so a number alone may name another run.
    """
    # Of a run's attempts, only the last has metrics.
    metrics_by_run = {run_of(attempt).run: set(attempt.metrics) for attempt in attempts}
    if len(readings) <= len(metrics_by_run):
        return dict(zip(metrics_by_run, readings))
    names = [{value.metric for value in reading.values} for reading in readings]
    paired, first, spare = {}, 0, len(readings) - len(metrics_by_run)
    for run, metrics in metrics_by_run.items():
        differences = [len(metrics ^ each) for each in names[first : first + spare + 1]]
        skipped = differences.index(min(differences))
        paired[run] = readings[first + skipped]
        first, spare = first + skipped + 1, spare - skipped
    return paired


def _across_shapes(values: Iterable[Value]) -> Iterator[Value]:
    """Average each kernel's shapes, since ncu's summary has a row for each."""
    of_shapes: Spool[Value] = Spool()
    for value in values:
        if value.launch is None and value.grid:
            of_shapes.append(value)
        else:
            yield value
    yield from map(mean_of, grouped(of_shapes, attrgetter("device", "kernel", "metric", "unit")))


def run_of(attempt: Attempt) -> ImportedRun:
    assert attempt.imported
    return attempt.imported


def plan_of(attempts: Iterable[Attempt]) -> Plan:
    metrics = dict.fromkeys(metric for attempt in attempts for metric in attempt.metrics)
    return Plan(tuple(metrics), retries=0, combination_budget=0)


def metrics_in(
    reading: Reading, run: ImportedRun
) -> tuple[tuple[str, ...], tuple[str, ...], ImportedRun]:
    """The metrics that a run names, those that have values, and the run with its gaps filled in."""
    gaps: dict[str, Counter[str]] = defaultdict(Counter)
    for gap in reading.gaps:
        gaps[gap.metric][gap.why] += 1
    denials = {}
    for problem, message, metric in reading.diagnoses:
        if metric and problem is Problem.UNKNOWN_METRIC:
            denials[metric] = message
        elif metric and metric not in gaps:
            gaps[metric][message] += 1
    delivered = tuple(dict.fromkeys(value.metric for value in reading.values))
    named = tuple(dict.fromkeys((*delivered, *gaps, *denials)))
    counts = {metric: dict(whys) for metric, whys in gaps.items()}
    return named, delivered, replace(run, gaps=counts, denials=denials)
