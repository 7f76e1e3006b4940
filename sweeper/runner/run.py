"""The life cycle of every sweep, alone or in a campaign: attempts, stop, tables and hook."""

from __future__ import annotations

import shutil
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping

from sweeper.boards.link import AgentFault
from sweeper.config.load import with_settings
from sweeper.config.options import Config
from sweeper.errors import DiskFault, StoppedEarly, SweeperError
from sweeper.journal.directory import SweepDirectory, new_directory
from sweeper.journal.journal import Journal
from sweeper.journal.records import JobBegun, Resumed, State, Stop
from sweeper.matrix.lessons import keep_lessons
from sweeper.pace import Interrupted, OutOfTime, Pace
from sweeper.planning import salvage
from sweeper.planning.resets import OutOfResets
from sweeper.planning.schedule import MakeSource, is_done, planner
from sweeper.report.page import write_report
from sweeper.results.dataset import Tables, write_tables
from sweeper.results.discovery import mark_as_latest, open_sweep
from sweeper.results.status import in_words, tally
from sweeper.results.sweep import Sweep
from sweeper.runner import recovery
from sweeper.runner.context import Context
from sweeper.runner.debug_log import debug_log
from sweeper.runner.ending import (
    after_failed_save,
    call_hook,
    calling_hook_on_failure,
    cause_of,
    has_only_cut_salvage,
    record_stop,
    state_after,
    with_disk_named,
)
from sweeper.runner.jobs.job import Job
from sweeper.runner.jobs.stored import job_in
from sweeper.runner.observer import Observer
from sweeper.runner.runner import Runner
from sweeper.runner.salvage import run_salvage

_EXPECTED = (Interrupted, SweeperError, OSError)


@dataclass(frozen=True)
class RunResult:
    sweep: Sweep
    error: Exception | None = None  # What cut it short.
    tables: Tables | None = None  # None if they were not written.
    job_result: object = None  # What its job found, be that only a part.

    @property
    def path(self) -> Path:
        return self.sweep.directory.path


def run(config: Config, observer: Observer, pace: Pace, job: Job | None = None) -> RunResult:
    """Begin a sweep, which is a resume from an empty journal."""
    path = Path(config.out) if config.out else new_directory(bool(config.simulate))
    was_there = path.exists()
    with ExitStack() as opened:
        with calling_hook_on_failure(config.on_finish, path, observer.warn):
            journal = opened.enter_context(Journal.create(path, config))
            if job:
                journal.append(JobBegun(job.to_json()))
        result = _carry_on_alone(journal, observer, pace)
        if journal.history.never_began:
            _clear_away(journal.directory, was_there, result.error)
    return result


def resume(
    path: Path, settings: Mapping[str, Any], observer: Observer, pace: Pace, job: Job | None = None
) -> RunResult:
    """Go on with a sweep, or begin a job in it. The settings stay in force from now on."""
    with Journal(path) as journal:
        history = journal.history
        open_sweep(journal.directory.path, history).require_board()
        config = with_settings(history.config, settings)
        with calling_hook_on_failure(config.on_finish, path, observer.warn):
            reopen(journal, config, observer)
            if job and job != job_in(history):  # The same command after a reset renews no limit.
                journal.append(JobBegun(job.to_json()))
        return _carry_on_alone(journal, observer, pace)


def reopen(journal: Journal, config: Config, observer: Observer) -> None:
    if lines := journal.history.damaged_lines:
        observer.warn(f"Journal line {lines[0]} is damaged; what it held runs again.")
    journal.append(Resumed(config))
    observer.reopened(journal.history)


def _carry_on_alone(journal: Journal, observer: Observer, pace: Pace) -> RunResult:
    mark_as_latest(journal.directory.path)
    return carry_on(journal, observer, pace, partial(Context.of, journal, observer, pace))


def carry_on(
    journal: Journal,
    observer: Observer,
    pace: Pace,
    make_context: Callable[[], Context],
    make_source: MakeSource = planner,
    may_salvage: bool = True,
) -> RunResult:
    """Take an open journal from wherever it stands to its end. A job goes before the plan."""
    history, job = journal.history, job_in(journal.history)
    path, hook = journal.directory.path, history.config.on_finish
    with debug_log(journal.directory):
        # Until a finished sweep has its tables, its boot unit can make good a reset.
        with calling_hook_on_failure(hook, path, observer.warn), ExitStack() as board:
            steps = job.steps if job else make_source
            error = _make_attempts(journal, pace, make_context, steps, board, may_salvage)
            if not error:
                result = _finish(journal, observer, job)
            elif has_only_cut_salvage(history, error):
                result = _finish_despite(error, journal, observer)
            else:
                board.close()
                result = _save(Sweep(path, history), observer, error)
        if history.never_began:
            if isinstance(error, DiskFault):
                call_hook(hook, path, State.STOPPED, error.cause, observer.warn)
            return result
        keep_lessons(result.sweep)
        pace.is_over = True
        _announce(result, observer, with_summary=job is None)
        if job and (error is None or isinstance(error, StoppedEarly)):
            return replace(result, job_result=job.finish(result.sweep))
        return result


def _finish(journal: Journal, observer: Observer, job: Job | None) -> RunResult:
    """Write the tables as those of a finished sweep, and only then record that it is one."""
    path, ended = journal.directory.path, copy(journal.history)
    stops = [Stop(State.FINISHED)]
    ended.apply(stops[0])
    if job and job.interrupts_a_sweep and not is_done(ended, planner):
        stops.append(Stop(State.STOPPED, "Some metrics are still pending."))
        ended.apply(stops[1])
    result = _save(Sweep(path, ended), observer, None)
    error = result.error
    try:
        for stop in [Stop(State.STOPPED, cause_of(error))] if error else stops:
            journal.append(stop)
    except OSError as failure:
        error = error or DiskFault(failure, path)
    return RunResult(Sweep(path, journal.history), error) if error else result


def _finish_despite(error: Exception, journal: Journal, observer: Observer) -> RunResult:
    """A limit that ends salvage is no error at all. Any other fault is still the user's to mend."""
    result = _finish(journal, observer, None)
    if isinstance(error, (OutOfTime, OutOfResets)):
        observer.warn(f"Salvage stopped early. {error.cause}")
        return result
    return replace(result, error=result.error or error)


def _save(sweep: Sweep, observer: Observer, error: Exception | None) -> RunResult:
    """Write the tables and the report."""
    path = sweep.directory.path
    if sweep.history.never_began:
        return RunResult(sweep, error)
    try:
        tables = write_tables(path, [sweep])
        write_report(sweep)
    except OSError as failure:
        return RunResult(sweep, after_failed_save(failure, error, path, observer.warn))
    return RunResult(sweep, error, tables)


def _make_attempts(
    journal: Journal,
    pace: Pace,
    make_context: Callable[[], Context],
    make_source: MakeSource,
    board: ExitStack,
    may_salvage: bool,
) -> Exception | None:
    """Record and give what cut them short, if anything. Closing `board` leaves the board."""
    history, config = journal.history, journal.history.config
    if config.budget is not None:
        pace.deadline = pace.now() + config.budget - history.spent_s
    runner = None
    try:
        recovery.void_lost_logs(journal)
        has_work = not is_done(history, make_source)
        if has_work or history.owes_teardown or (may_salvage and salvage.is_due(history)):
            context = make_context()
            runner = Runner(context)
            board.callback(runner.leave)
            if has_work:
                runner.run(make_source)
            if may_salvage and salvage.is_due(history):
                run_salvage(context, runner)
    except _EXPECTED as caught:
        error = with_disk_named(caught, journal.directory.path)
        with suppress(OSError):  # The journal then reads as if the sweep had been killed.
            if runner:
                runner.close_open_attempt(cause_of(error))
            if not has_only_cut_salvage(history, error):  # That is recorded after the tables.
                record_stop(journal, error)
        return error
    return None


def _announce(result: RunResult, observer: Observer, with_summary: bool) -> None:
    sweep, history = result.sweep, result.sweep.history
    try:
        if result.tables:
            for warning in result.tables.warnings:
                observer.warn(warning)
            if with_summary and history.by_number:
                observer.finished(sweep, result.tables)
    finally:  # A terminal that has gone is when the hook is needed most.
        if history.config.on_finish:
            stop = None if result.error else history.stop
            state = stop.state if stop else state_after(result.error)
            summary = cause_of(result.error)
            with suppress(OSError):  # The disk may not even be readable.
                summary = f"{sweep.setup.identity.board}: {in_words(tally(sweep.findings))}"
            call_hook(history.config.on_finish, sweep.directory.path, state, summary, observer.warn)


def _clear_away(directory: SweepDirectory, was_there: bool, error: Exception | None) -> None:
    """Remove a sweep that never began, so that the same command works once its fault is mended."""
    with suppress(OSError):
        shutil.rmtree(directory.simulated_board, ignore_errors=True)
        directory.last_run.unlink(missing_ok=True)
        directory.journal.unlink()
        if not isinstance(error, AgentFault):
            directory.debug_log.unlink(missing_ok=True)
        if not was_there:
            directory.path.rmdir()
