"""What the commands that run sweeps share: signals, the display, and how they end."""

from __future__ import annotations

import shlex
import signal
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

import typer

from sweeper.campaign.run import LabResult
from sweeper.cli.views.jobs import show_job_result
from sweeper.cli.views.lab_progress import LabDisplay
from sweeper.cli.views.progress import progress_display
from sweeper.cli.views.terminal import shown, tell
from sweeper.errors import SweeperError
from sweeper.pace import Interrupted, Pace
from sweeper.runner.jobs.replay import Replayed
from sweeper.runner.observer import Observer
from sweeper.runner.run import RunResult


def follow_sweep(start: Callable[[Observer, Pace], RunResult]) -> None:
    """Show a sweep as it runs, and raise whatever cut it short."""
    with _stopping_on_signals() as pace, closing(progress_display()) as observer:
        result = start(observer, pace)
    show_job_result(result.job_result)
    if result.error and result.sweep.history.never_began:
        raise result.error
    _raise(result.error, result.sweep.directory.path)
    if isinstance(result.job_result, Replayed) and result.job_result.is_disproved:
        raise typer.Exit(1)


def follow_lab(start: Callable[[LabDisplay, Pace], LabResult]) -> None:
    with _stopping_on_signals() as pace, closing(LabDisplay(pace)) as display:
        result = start(display, pace)
    _raise(result.error, result.path)


def _raise(error: Exception | None, path: Path) -> None:
    resume = f"sweeper resume {shlex.quote(shown(path))}"
    if isinstance(error, Interrupted):
        with suppress(OSError):
            tell(f"Stopped by a signal. Go on with: {resume}")
    elif isinstance(error, SweeperError):
        error.fix = f"{error.fix}\nTo go on: {resume}".strip()
    if error:
        raise error


@contextmanager
def _stopping_on_signals() -> Iterator[Pace]:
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
