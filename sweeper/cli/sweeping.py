"""Run the loop for a command, and wind up however it ends."""

from __future__ import annotations

import shlex
import shutil
import signal
import time
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Dict, Iterator, NamedTuple, Optional

import typer

from sweeper.boards import shell
from sweeper.cli.jobs import JOBS
from sweeper.cli.views.progress import shown, watching
from sweeper.cli.views.summary import in_words, show_verdicts
from sweeper.cli.views.terminal import show, tell, warn
from sweeper.config.options import Config
from sweeper.errors import InputError, SetupError, StoppedEarly, SweeperError
from sweeper.journal.directory import LOGS, SweepDirectory
from sweeper.journal.journal import Journal
from sweeper.journal.records import JobBegun, State, Stop
from sweeper.model.verdict import Verdict
from sweeper.pace import Interrupted, Pace
from sweeper.results.dataset import Tables, write_tables
from sweeper.results.sweep import Sweep
from sweeper.runner.loop import is_done, planner
from sweeper.runner.runner import Session
from sweeper.text.words import counted

_HOOK_S = 300


def start(config: Config, job: Optional[Dict[str, Any]] = None) -> None:
    """A new sweep is a resume from an empty journal."""
    directory = Path(config.out) if config.out else new_directory(config)
    was_there = directory.exists()
    with Journal.create(directory, config) as journal:
        if job:
            journal.append(JobBegun(job))
        try:
            carry_on(journal)
        finally:
            if _never_began(journal):  # So that the same command works once its fault is mended.
                _remove(journal.directory, keep_folder=was_there)


def new_directory(config: Config) -> Path:
    stem = time.strftime("%Y%m%d-%H%M%S") + "-simulated" * bool(config.simulate)
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 1000))
    return next(LOGS / name for name in names if not (LOGS / name).exists())


def carry_on(journal: Journal) -> None:
    job = journal.history.job
    kind = JOBS[job["kind"]] if job else None
    is_aside = kind is not None and not kind.is_the_sweep
    ending: Optional[Exception] = None

    @lru_cache(maxsize=None)
    def save() -> _Saved:
        if is_aside and not ending and not is_done(journal.history, planner):
            journal.append(Stop(State.STOPPED, "Some metrics are still pending."))
        return _save(journal)

    try:
        with stopping_on_signals() as pace, watching() as observer:
            session = Session(journal, observer, pace)
            session.run((lambda history: kind.source(history, job)) if kind else planner, save)
    except (Interrupted, SweeperError) as error:
        ending = error
    if ending and _never_began(journal):
        raise ending
    try:
        _wind_up(save(), with_summary=not is_aside)
    except OSError as error:
        if not ending:
            raise
        warn(f"The tables could not be written: {error.strerror}. The journal holds it all.")
    if kind and (ending is None or isinstance(ending, StoppedEarly)):
        kind.finish(journal, job)
    if ending:
        raise_ending(ending, f"sweeper resume {shlex.quote(shown(journal.directory.path))}")


@contextmanager
def stopping_on_signals() -> Iterator[Pace]:
    """The first signal stops the sweep in good order. A second Ctrl-C ends it at once."""
    pace = Pace()

    def stop(number: int, _: object) -> None:
        pace.signal_number = pace.signal_number or number
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # It is, under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield pace
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _never_began(journal: Journal) -> bool:
    history = journal.history
    may_go_on = history.stop is not None and history.stop.state is not State.FAILED
    return not history.by_number and not may_go_on


def _remove(directory: SweepDirectory, keep_folder: bool) -> None:
    with suppress(OSError):
        shutil.rmtree(directory.simulated_board, ignore_errors=True)
        directory.journal.unlink()
        if not keep_folder:
            directory.path.rmdir()


class _Saved(NamedTuple):
    sweep: Sweep
    tables: Tables
    report: Path


def _save(journal: Journal) -> _Saved:
    from sweeper.report.page import write_report

    sweep = Sweep(journal.directory.path, journal.history)
    return _Saved(sweep, write_tables(sweep.directory.path, [sweep]), write_report(sweep))


def _wind_up(saved: _Saved, with_summary: bool) -> None:
    from sweeper.cli.views.memory import show_memory

    sweep, tables, report = saved
    try:
        for warning in tables.warnings:
            warn(warning)
        if with_summary and sweep.history.by_number:
            show()
            show(_headline(sweep, tables.values), "bold")
            show_verdicts(sweep.history, sweep.findings)
            show_memory(sweep)
            _show_files(sweep, report)
    finally:  # A terminal that has gone is when the hook is needed most.
        _run_hook(sweep)


def _headline(sweep: Sweep, values: int) -> str:
    history = sweep.history
    state = history.stop.state.value if history.stop else "stopped"
    attempts, resets = (
        counted(len(history.by_number), "attempt"),
        counted(len(history.resets), "reset"),
    )
    kind = "Simulated sweep" if sweep.setup.identity.simulated else "Sweep"
    return f"{kind} {state}: {counted(values, 'value')} from {attempts}, with {resets}"


def _show_files(sweep: Sweep, report: Path) -> None:
    show()
    for name, path in (
        ("Values", sweep.directory.dataset),
        ("Verdicts", sweep.directory.verdicts),
        ("Report", report),
    ):
        show(f"{name:<10}{shown(path)}")
    frozen = [each.metric for each in sweep.findings.values() if each.verdict is Verdict.FREEZE]
    if frozen and not sweep.history.job:
        command = ["sweeper", "repro", shown(sweep.directory.path), "--metric", frozen[0]]
        show(f"\nTo report a freeze: {shlex.join(command)} --minimize -o freeze-report")


def _run_hook(sweep: Sweep) -> None:
    """Not after a signal: the operator is there, or the board is on its way to resume."""
    stop, command = sweep.history.stop, sweep.history.config.on_finish
    if not command or not stop or stop.state is State.INTERRUPTED:
        return
    summary = f"{sweep.setup.identity.board}: {in_words(sweep.findings)}"
    call_hook(command, sweep.directory.path, stop.state.value, summary)


def call_hook(command: str, directory: Path, state: str, summary: str) -> None:
    variables = {"SWEEPER_DIR": str(directory), "SWEEPER_STATE": state, "SWEEPER_SUMMARY": summary}
    if failure := shell.run(command, variables, _HOOK_S):
        warn(f"The --on-finish command {failure}.")


def raise_ending(ending: Exception, resume: str) -> None:
    if isinstance(ending, Interrupted):
        with suppress(OSError):
            tell(f"Stopped by a signal. Go on with: {resume}")
        raise typer.Exit(128 + ending.signal_number)
    assert isinstance(ending, SweeperError)
    kind = next(k for k in (StoppedEarly, SetupError, InputError) if isinstance(ending, k))
    raise kind(ending.cause, f"{ending.fix}\nTo go on: {resume}".strip()) from ending
