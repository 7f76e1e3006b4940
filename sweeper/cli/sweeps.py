"""What the commands that run sweeps share: signals, the display, and how they end."""

from __future__ import annotations

import os
import shlex
import signal
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

import typer

from sweeper.campaign.description import Campaign
from sweeper.campaign.directory import campaign_around
from sweeper.campaign.run import CampaignResult
from sweeper.cli.background import DetachingCampaignDisplay, DetachingLines
from sweeper.cli.views.campaign_progress import CampaignDisplay
from sweeper.cli.views.jobs import show_job_result
from sweeper.cli.views.progress import progress_display
from sweeper.cli.views.salvage import show_salvage
from sweeper.cli.views.terminal import short_path, tell, tolerate_lost_output
from sweeper.config.options import Config
from sweeper.errors import SweeperError
from sweeper.journal.journal import read_history
from sweeper.journal.lock import lock_directory
from sweeper.pace import Interrupted, Pace
from sweeper.planning import salvage
from sweeper.planning.controls import ControlFailed
from sweeper.runner.jobs.job import Job
from sweeper.runner.jobs.minimize import WrittenBundle
from sweeper.runner.jobs.native import Exported
from sweeper.runner.jobs.replay import Replay, Replayed
from sweeper.runner.jobs.stored import job_in
from sweeper.runner.observer import Observer
from sweeper.runner.run import RunResult, resume, run


def follow_sweep(config: Config, job: Job | None = None) -> None:
    """Show a new sweep as it runs, and raise whatever cut it short."""
    _follow(partial(run, config, job=job), config)


def follow_resumed(path: Path, settings: Mapping[str, Any], job: Job | None = None) -> None:
    """Show a resumed sweep as it runs, and raise whatever cut it short."""
    if campaign := campaign_around(path):
        # This fails while the campaign runs, because it alone may then write to its sweeps.
        os.close(lock_directory(campaign))
    # A stored --detach must not count, or it would detach the boot unit's sweep.
    settings = {"detach": False, **settings}
    config = replace(read_history(path).config, **settings)
    _follow(partial(resume, path, settings, job=job), config)


def follow_campaign(
    start: Callable[[CampaignDisplay, Pace], CampaignResult], campaign: Campaign, detach: bool
) -> None:
    has_budget = any(member.budget_s is not None for member in campaign.members)
    is_unattended = any(_is_unattended(task.config) for task in campaign.tasks)
    with _stopping_on_signals(detach or has_budget or is_unattended) as pace:
        display = DetachingCampaignDisplay(pace) if detach else CampaignDisplay(pace)
        with closing(display):
            result = start(display, pace)
    _raise_with_resume_hint(result.error, result.path)


def _follow(start: Callable[[Observer, Pace], RunResult], config: Config) -> None:
    with _stopping_on_signals(config.detach or _is_unattended(config)) as pace:
        observer = DetachingLines(pace) if config.detach else progress_display()
        with closing(observer):
            result = start(observer, pace)
    show_job_result(result.job_result)
    was_aside = isinstance(result.job_result, (WrittenBundle, Exported))
    if was_aside and salvage.is_due(result.sweep.history):  # The job ran in its place.
        show_salvage(result.sweep)
    if result.error and result.sweep.history.never_began:
        raise result.error
    if isinstance(result.error, ControlFailed):
        job = job_in(result.sweep.history)
        if isinstance(job, Replay) and (
            error := job.blame_filter(result.error, result.sweep.history)
        ):
            raise error  # No resume can change a filter.
    _raise_with_resume_hint(result.error, result.sweep.directory.path)
    if isinstance(result.job_result, Replayed) and result.job_result.is_disproved:
        raise typer.Exit(1)


def _is_unattended(config: Config) -> bool:
    return config.resume_at_boot or config.budget is not None


def _raise_with_resume_hint(error: Exception | None, path: Path) -> None:
    command = f"sweeper resume {shlex.quote(short_path(path))}"
    if isinstance(error, Interrupted):
        tell(f"Stopped by a signal. Go on with: {command}")
    elif isinstance(error, SweeperError):
        error.fix = f"{error.fix}\nTo go on: {command}".strip()
    if error:
        raise error


@contextmanager
def _stopping_on_signals(is_unattended: bool) -> Iterator[Pace]:
    """The first signal stops the sweep in good order. A second Ctrl-C ends it at once.

    A sweep that is meant to run unattended ignores the closing of its terminal.
    """
    tolerate_lost_output()
    if is_unattended:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    pace = Pace()

    def stop(number: int, _: object) -> None:
        if pace.is_over:
            raise Interrupted(number)
        pace.signal_number = pace.signal_number or number
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield pace
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
