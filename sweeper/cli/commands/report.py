"""`sweeper report`."""

from __future__ import annotations

from pathlib import Path
from typing import Optional

import typer

from sweeper.analysis.memory import memory_traffic
from sweeper.analysis.trace import read_trace
from sweeper.analysis.trends import Trends
from sweeper.campaign.directory import is_campaign_directory
from sweeper.campaign.tables import renew_campaign_tables
from sweeper.cli.arguments import named_or_latest
from sweeper.cli.views.memory import show_memory
from sweeper.cli.views.summary import show_files
from sweeper.cli.views.terminal import mark_of, show, warn
from sweeper.cli.views.trends import show_trends
from sweeper.journal.directory import SweepDirectory
from sweeper.report.campaign import summarise
from sweeper.report.page import write_report
from sweeper.results.dataset import write_tables
from sweeper.results.discovery import open_sweep, sweep_directories
from sweeper.results.merge import join_tables, joined_in
from sweeper.results.parameters import Parameters


def report(
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep or a campaign. Default: the latest under logs/."
    ),
) -> None:
    """Rebuild report.html and the tables from the raw logs, even while a sweep runs.

    Example: `sweeper report logs/overnight`
    """
    named = named_or_latest(directory)
    # A merged directory holds several sweeps. One that holds none is refused when it is opened.
    sweeps = [open_sweep(each) for each in list(sweep_directories(named)) or [named]]
    has_settings = len(sweeps) > 1 and bool(Parameters(sweeps))
    for sweep in sweeps:
        _rebuild(sweep.directory.path, is_quiet=has_settings)
    target = SweepDirectory(named)
    if is_campaign_directory(named):
        _show_joined(target, renew_campaign_tables(named, sweeps).trends)
    elif joined := joined_in(target, sweeps):
        join_tables(target, joined)
        _show_joined(target, summarise(named, joined) if Parameters(joined) else None)


def _show_joined(target: SweepDirectory, trends: Trends | None) -> None:
    show(f"Joined their tables again in {target}")
    if trends:
        show_trends(trends)
        show_files(Summary=target.summary, Report=target.report)


def _rebuild(directory: Path, is_quiet: bool) -> None:
    """Write one sweep's tables and report. It is opened here, so that its caches are freed."""
    sweep = open_sweep(directory)
    for warning in write_tables(directory, [sweep]).warnings:
        warn(warning)
    page = write_report(sweep)
    if is_quiet:
        return
    show(f"Wrote {page}")
    # Only imported logs can hold traces that were printed apart.
    if sweep.source_files and (trace := read_trace(sweep)).is_apart:
        warn(str(trace.notes[0]))
    show_memory(memory_traffic(sweep), mark_of(sweep.setup.identity))
