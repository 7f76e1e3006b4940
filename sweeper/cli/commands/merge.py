"""`sweeper merge`."""

from __future__ import annotations

from pathlib import Path
from typing import List

import typer

from sweeper.campaign.remainder import not_begun, remainder_warnings
from sweeper.cli.views.summary import show_files
from sweeper.cli.views.terminal import show, warn
from sweeper.cli.views.trends import show_trends
from sweeper.journal.directory import SweepDirectory
from sweeper.report.campaign import summarise
from sweeper.report.page import write_report
from sweeper.results.discovery import open_sweeps, unfinished_warnings
from sweeper.results.merge import copies_with_outdated_reports, merge_sweeps
from sweeper.results.parameters import Parameters
from sweeper.text.words import counted


def merge(
    directories: List[Path] = typer.Argument(
        ..., metavar="DIR...", help="Sweeps, campaigns, merged directories, or folders of them."
    ),
    out: Path = typer.Option(..., "--out", "-o", metavar="DIR", help="The new directory."),
) -> None:
    """Join sweeps into one dataset, in which every value keeps its attempt and board.

    The inputs are never changed. A sweep that is named twice counts once. Of two copies, the one
    that got further counts, and two that were resumed apart are refused. Campaigns also get a
    new summary.csv, with its plots.

    Example: `sweeper merge logs/nano logs/tx2 --out both`
    """
    sweeps = open_sweeps(directories)
    tables = merge_sweeps(sweeps, out)
    for copy in copies_with_outdated_reports(sweeps, out):
        write_report(copy)
    remainder = not_begun(directories, sweeps)
    for warning in unfinished_warnings(sweeps) + remainder_warnings(remainder) + tables.warnings:
        warn(warning)
    values = counted(tables.values, "value")
    show(f"Merged {values} of {counted(len(sweeps), 'sweep')} into {SweepDirectory(out).dataset}.")
    if Parameters(sweeps):
        _summarise(SweepDirectory(out), sum(remainder.values()))


def _summarise(merged: SweepDirectory, to_come: int) -> None:
    """Write a campaign's summary and plots for all the sweeps that were merged."""
    copies = open_sweeps([merged.merged_sweeps])
    reached = [sweep for sweep in copies if sweep.history.setup]
    show_trends(summarise(merged.path, reached, to_come + len(copies) - len(reached)))
    show_files(Summary=merged.summary, Report=merged.report)
