"""Show a sweep as it runs: a bar on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import getpass
import os
import shlex
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, Optional

from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from sweeper.cli.views.summary import show_summary, title
from sweeper.cli.views.terminal import is_live, mark_of, plain, short_path, stderr
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.setup import NO_PROFILER, Setup
from sweeper.pace import Interrupted
from sweeper.planning.estimate import Forecast
from sweeper.profilers.registry import PROFILERS
from sweeper.results.dataset import Tables
from sweeper.results.launches import profiled_in, warning_before
from sweeper.results.sweep import Sweep
from sweeper.runner.observer import Observer
from sweeper.text.words import counted, format_duration, roughly

_STYLES = {Outcome.FREEZE: "bold red", Outcome.ERROR: "red", Outcome.TIMEOUT: "red"}
_JOBS = {
    "minimize": "minimising what failed",
    "replay": "replaying a bundle",
    "native": "making a native report",
}


class Lines(Observer):
    """Prints a line for each attempt."""

    def __init__(self) -> None:
        self._total = 0
        self._mark = ""
        self._times_by_trace = False  # A profiler without metrics has no other control.

    def reopened(self, history: History) -> None:
        if history.setup:
            self._note_setup(history.setup)

    def ready(self, history: History, directory: Path) -> None:
        assert history.setup
        setup, plan, config = history.setup, history.plan, history.config
        self._total = len(plan.metrics)
        self._note_setup(setup)
        metrics = f"{counted(self._total, 'metric')}, strategy {plan.strategy}"
        what = "the trace only" if plan.only_traces else metrics
        if history.job:
            what = _JOBS[history.job["kind"]]
        self.note(f"Board       {setup.identity}")
        self.note(f"Workload    {setup.workload.label}")
        if config.profiler != NO_PROFILER:
            self.note(f"Profiler    {setup.tool}: {what}")
        if config.wants_figures and not history.job:
            figures = ["wall time", "power"] if config.power else ["wall time"]
            figures += config.capture
            self.note(f"Figures     {', '.join(figures)}, from a run with no profiler")
        if launches := profiled_in(history):
            self.note(f"Launches    {launches}")
        self.note(f"Protection  {history.protection.description}")
        self.note(f"Directory   {short_path(directory)}")
        is_on_the_board = setup.identity.is_jetson or config.watchdog == "on"
        if is_on_the_board and not (config.host or config.simulate or config.resume_at_boot):
            self.note(f"After a freeze, type: sweeper resume {shlex.quote(str(directory))}")
        if warning := warning_before(history):
            self.warn(warning)

    def estimated(self, outlook: list[str]) -> None:
        for index, line in enumerate(outlook):
            label = "" if index else "Estimate"
            self.note(f"{label:<12}{line}")

    def note(self, text: str) -> None:
        self._print(text)

    def warn(self, text: str) -> None:
        self._print(f"warning: {text}", "yellow")

    def waiting(self, what: str) -> None:
        self._print(f"{what}.")

    def ended(self, attempt: Attempt) -> None:
        assert attempt.outcome
        outcome = attempt.outcome.value
        if attempt.outcome is Outcome.OK and attempt.reason:
            outcome = "unavailable" if attempt.unknown else "no value"
            lacking = [metric for metric in attempt.metrics if metric not in attempt.delivered]
            outcome = f"ok, but {outcome}: {lacking[0]}" if attempt.delivered else outcome
        said = attempt.reason or format_duration(attempt.duration_s)
        line = f"{attempt.number:>4}  {self._title(attempt)}: {outcome}{self._mark}, {said}"
        self._print(line, _STYLES.get(attempt.outcome, ""))

    def finished(self, sweep: Sweep, tables: Tables) -> None:
        self.close()
        with suppress(OSError):
            show_summary(sweep, tables)

    def close(self) -> None:
        """Take away what is being redrawn."""

    def ask_password(self, prompt: str) -> Optional[str]:
        if os.environ.get("SUDO_ASKPASS"):
            return super().ask_password(prompt)
        if sys.stdin and sys.stdin.isatty():
            with suppress(EOFError), _interruptible():
                return getpass.getpass(prompt)
        return None

    def _note_setup(self, setup: Setup) -> None:
        self._mark = mark_of(setup.identity)
        self._times_by_trace = not PROFILERS[setup.tool.name].catalog_queries

    def _title(self, attempt: Attempt) -> str:
        is_trace = self._times_by_trace and attempt.purpose is Purpose.TIMING
        return "trace" if is_trace else title(attempt)

    def _print(self, text: str, style: str = "") -> None:
        with suppress(OSError):  # A terminal that has gone must not cost a night's results.
            print(plain(text).plain, file=sys.stderr, flush=True)


class LiveBar(Lines):
    """Prints only what went wrong, above the bar."""

    def __init__(self) -> None:
        super().__init__()
        self._progress = Progress(
            TextColumn(
                "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=3)
            ),
            BarColumn(bar_width=None, table_column=Column(ratio=2)),
            TextColumn("{task.fields[left]}", markup=False, table_column=Column(no_wrap=True)),
            console=stderr(),
            transient=True,
            expand=True,
            refresh_per_second=2,
        )
        self._task = self._progress.add_task("", left="")
        self._forecast = Forecast(History())

    def ready(self, history: History, directory: Path) -> None:
        super().ready(history, directory)
        self._forecast = Forecast(history)

    def close(self) -> None:
        with suppress(OSError):
            self._progress.stop()

    def waiting(self, what: str) -> None:
        self._progress.update(self._task, description=what)
        if not self._progress.live.is_started:
            super().waiting(what)

    def started(self, attempt: Attempt, remaining: Optional[int]) -> None:
        done, left = 0, f"attempt {attempt.number}"
        if remaining is not None:
            done = self._total - remaining
            left = f"{done}/{self._total}"
        if expected := self._forecast.estimate():
            left += f", about {roughly(expected.left_s)} left"
        self._progress.update(
            self._task,
            description=plain(self._title(attempt) + self._mark).plain,
            completed=done,
            total=self._total,
            left=left,
        )
        self._progress.start()

    def ended(self, attempt: Attempt) -> None:
        if attempt.outcome is not Outcome.OK:
            super().ended(attempt)

    def ask_password(self, prompt: str) -> Optional[str]:
        self.close()
        return super().ask_password(prompt)

    def _print(self, text: str, style: str = "") -> None:
        with suppress(OSError):
            self._progress.console.print(plain(text, style), soft_wrap=True)


def progress_display() -> Lines:
    return LiveBar() if is_live() else Lines()


@contextmanager
def _interruptible() -> Iterator[None]:
    """Let Ctrl-C act at once, which is safe at a prompt because nothing is being written."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(signal.SIGINT) from None
    finally:
        signal.signal(signal.SIGINT, handler)
