"""`sweeper status`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Optional

import typer

from sweeper.campaign.directory import is_lab_directory, lab_around
from sweeper.campaign.status import status_of_lab
from sweeper.cli.views.lab_summary import show_lab_status
from sweeper.cli.views.summary import show_status
from sweeper.cli.views.terminal import show, show_json
from sweeper.results.discovery import latest_sweep, open_sweep, sweep_directories
from sweeper.results.status import status_of


def status(
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep directory. Default: the latest under logs/."
    ),
    as_json: bool = typer.Option(False, "--json", help="Print JSON, for scripts."),
) -> None:
    """Show how a sweep stands, also while it runs.

    Example: `sweeper status logs/overnight`
    """
    path = directory or lab_around(latest := latest_sweep()) or latest
    if is_lab_directory(path):
        lab = status_of_lab(path)
        if as_json:
            show_json(lab.to_json())
        else:
            show_lab_status(lab)
        return
    paths = list(sweep_directories(path)) or [path]
    sweeps = [open_sweep(each) for each in paths]
    if as_json:
        documents = [asdict(status_of(sweep)) for sweep in sweeps]
        show_json(documents[0] if paths == [path] else documents)
        return
    for index, sweep in enumerate(sweeps):
        if index:
            show()
        show_status(sweep)
