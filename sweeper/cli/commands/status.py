"""`sweeper status`."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Optional

import typer

from sweeper.campaign.directory import is_campaign_directory
from sweeper.campaign.status import status_of_campaign
from sweeper.cli.arguments import AS_JSON, named_or_latest
from sweeper.cli.views.campaign_status import show_campaign_status, show_campaign_status_line
from sweeper.cli.views.summary import show_status, show_status_line
from sweeper.cli.views.terminal import show, show_json, stdout
from sweeper.cli.views.watch import Look, watch
from sweeper.journal.lock import is_locked
from sweeper.pace import Pace
from sweeper.results.discovery import open_sweep, sweep_directories
from sweeper.results.status import RUNNING, Status, status_of


def status(
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep or a campaign. Default: the latest under logs/."
    ),
    as_json: bool = AS_JSON,
    keep_watching: bool = typer.Option(
        False,
        "--watch",
        help="Keep showing it until the sweep ends, and then exit 0. Without a terminal, print a "
        "line at each change and each minute; with --json, one object a line.",
    ),
) -> None:
    """Show how a sweep stands, also while it runs.

    The time left assumes that nothing fails. In a lab, it is that of the slowest board.

    Example: `sweeper status --watch logs/overnight`
    """
    path = named_or_latest(directory)
    is_campaign = is_campaign_directory(path)
    look = partial(_look_at_campaign if is_campaign else _look_at_sweeps, path, as_json)
    if not keep_watching:
        look().show_all()
        return
    locks = [path] if is_campaign else list(sweep_directories(path))
    redraws = sys.stdout.isatty() and not stdout().is_dumb_terminal and not as_json
    watch(look, lambda: any(map(_is_running, locks)), redraws, Pace())
    last = look()
    if as_json:
        last.show_line()
    else:
        last.show_all()


def _look_at_campaign(path: Path, as_json: bool) -> Look:
    campaign = status_of_campaign(path)
    news = [_news(part.status) for part in campaign.parts]
    if as_json:
        return _as_json(news, campaign.to_json())
    return Look(
        news, partial(show_campaign_status, campaign), partial(show_campaign_status_line, campaign)
    )


def _look_at_sweeps(path: Path, as_json: bool) -> Look:
    paths = list(sweep_directories(path)) or [path]
    sweeps = [(sweep, status_of(sweep)) for sweep in map(open_sweep, paths)]
    news = [_news(status) for _, status in sweeps]
    if as_json:
        documents = [asdict(status) for _, status in sweeps]
        return _as_json(news, documents[0] if paths == [path] else documents)

    def show_all() -> None:
        for index, (sweep, status) in enumerate(sweeps):
            if index:
                show()
            show_status(sweep, status)

    def show_line() -> None:
        for sweep, status in sweeps:
            if status.state == RUNNING:
                show_status_line(sweep, status)

    return Look(news, show_all, show_line)


def _as_json(news: object, document: object) -> Look:
    return Look(news, partial(show_json, document), lambda: print(json.dumps(document), flush=True))


def _news(status: Status) -> object:
    """Pick the fields whose change is worth a new line in a log."""
    return status.state, status.attempts, status.resets, status.counts, status.waiting_for


def _is_running(path: Path) -> bool:
    """Whether a process holds it. A sweep that fails at its start removes its directory."""
    return path.exists() and is_locked(path)
