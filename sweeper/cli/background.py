"""`--detach`: a sweep that keeps the terminal until a control has passed, and then lets it go.

A process with threads and children cannot be forked, so the sweep runs in a child from the start.
The command that the user typed passes signals on to that child, and returns when it has detached.
"""

from __future__ import annotations

import os
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

import typer

from sweeper import durable
from sweeper.campaign.directory import CampaignDirectory
from sweeper.cli.views.campaign_progress import CampaignDisplay
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import short_path, tell
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.pace import Pace

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_OTHER_BOARDS_S = 120.0


class Background:
    def __init__(self, pace: Pace) -> None:
        """Fork. Only the child returns. The parent exits once the child has detached or ended."""
        self._pace = pace
        self.is_detached = False
        self._null = _open_null()
        from_child, self._tell_parent = os.pipe()
        _flush()
        if child := os.fork():
            os.close(self._tell_parent)
            raise typer.Exit(_wait_for(child, from_child))
        os.close(from_child)
        os.setsid()  # It can still read a password from the terminal, and write to it.

    def detach(self, directory: Path, has_boot_unit: bool = False) -> None:
        """Send the output to the directory's log, and give the user their prompt back."""
        if self.is_detached or self._pace.signal_number:
            return
        log = SweepDirectory(directory).output_log
        with log.open("ab") as file:
            durable.hand_over(log)
            _say_how_to_follow(directory, log, has_boot_unit)
            _flush()
            os.dup2(self._null, _STDIN)
            os.dup2(file.fileno(), _STDOUT)
            os.dup2(file.fileno(), _STDERR)
        self.is_detached = True
        tell(f"Detached as process {os.getpid()}.")
        with suppress(BrokenPipeError):  # The parent was killed.
            os.write(self._tell_parent, b".")


class DetachingLines(Lines):
    def __init__(self, pace: Pace) -> None:
        super().__init__()
        self._background = Background(pace)
        self._directory: Path | None = None
        self._has_boot_unit = self._is_a_job = False

    def ready(self, history: History, directory: Path) -> None:
        super().ready(history, directory)
        self._directory, self._has_boot_unit = directory, history.config.resume_at_boot
        self._is_a_job = bool(history.job)

    def ended(self, attempt: Attempt) -> None:
        super().ended(attempt)
        if self._is_a_job and _is_passed_control(attempt):  # A job has no estimate to wait for.
            self._detach()

    def estimated(self, outlook: list[str]) -> None:
        super().estimated(outlook)
        self._detach()

    def _detach(self) -> None:
        if self._directory:
            self._background.detach(self._directory, self._has_boot_unit)


class DetachingCampaignDisplay(CampaignDisplay):
    """Detaches when each board has passed a control or has nothing more to try.

    Until then a board may still ask for its password. But one that is slow to answer keeps the user
    for no more than two minutes after the first has passed.
    """

    def __init__(self, pace: Pace) -> None:
        self._background = Background(pace)
        super().__init__(pace)
        self.has_rows = False
        self._directory: CampaignDirectory | None = None  # Until it has detached, or ends.
        self._detach_at = float("inf")

    def begun(self, directory: CampaignDirectory) -> None:
        super().begun(directory)
        self._directory = directory

    def serve(self) -> None:
        super().serve()
        if (directory := self._directory) and self._errands.empty() and self._may_detach():
            self._directory = None
            has_boot_unit = directory.campaign.tasks[0].config.resume_at_boot
            self._background.detach(directory.path, has_boot_unit)

    def close(self) -> None:
        self._directory = None  # The user is about to get the summary.
        super().close()

    def _may_detach(self) -> bool:
        passed = {row for row in self._rows if row.has_passed_control}
        working = {row for row in self._rows if not row.is_done}
        if not (passed and working):
            return False
        self._detach_at = min(self._detach_at, self._pace.now() + _OTHER_BOARDS_S)
        return working <= passed or self._pace.now() >= self._detach_at


def _is_passed_control(attempt: Attempt) -> bool:
    """Whether a control passed. Under --profiler none, the plain run counts as one."""
    is_control = attempt.purpose is Purpose.CONTROL or attempt.is_for_figures
    return is_control and attempt.outcome is Outcome.OK


def _say_how_to_follow(directory: Path, log: Path, has_boot_unit: bool) -> None:
    sudo = "sudo " if durable.invoking_user() else ""
    tell(f"A control has passed. Going on in the background, as process {os.getpid()}.", "bold")
    tell(f"Log         {short_path(log)}")
    tell(f"To follow   sweeper status --watch {shlex.quote(short_path(directory))}")
    tell(f"To stop     {sudo}kill {os.getpid()}")
    if has_boot_unit:
        tell("After a reset, `journalctl -u 'sweeper-*'` has the log, and the unit's name to stop.")


def _wait_for(child: int, from_child: int) -> int:
    """Give 0 once the child has detached, or its exit code if it ends before that."""

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
        signal.signal(number, pass_on)
    if os.read(from_child, 1):
        return 0
    status = os.waitpid(child, 0)[1]
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _open_null() -> int:
    """Open /dev/null, first in the place of each standard stream that is closed.

    A journal could otherwise get such a descriptor, and `detach` would replace it.
    """
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= _STDERR:
        descriptor = os.open(os.devnull, os.O_RDWR)
    return descriptor


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
