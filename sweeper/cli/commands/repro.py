"""`sweeper repro`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from sweeper.bundle.case import cases_of
from sweeper.bundle.destination import is_archive, is_named_zip
from sweeper.bundle.writer import write_bundle
from sweeper.cli.flags import with_flags
from sweeper.cli.sweeps import follow_resumed
from sweeper.cli.views.jobs import show_bundle
from sweeper.cli.views.terminal import warn
from sweeper.config.load import parse_flags
from sweeper.config.options import RESUME_KEYS
from sweeper.config.settings import flag_name
from sweeper.errors import InputError
from sweeper.planning.failures import failures_of
from sweeper.results.discovery import open_sweep, sweep_directories
from sweeper.runner.jobs.minimize import Minimize, WrittenBundle
from sweeper.text.metric_lists import metric_list
from sweeper.text.words import some_of


@with_flags(key for key in RESUME_KEYS if key != "salvage")
def repro(
    flags: Dict[str, Any],
    directory: Path = typer.Argument(..., metavar="DIR", help="The sweep in which it failed."),
    metric: Optional[List[str]] = typer.Option(
        None,
        metavar="LIST",
        help="The failures to report, by names or globs. Names that are all in one failing "
        "combination mean that combination. Default: every failure.",
    ),
    output: Path = typer.Option(
        ...,
        "--output",
        "--out",
        "-o",
        metavar="DIR|FILE.zip",
        help="The directory or the archive to write.",
    ),
    minimize: bool = typer.Option(
        False,
        "--minimize",
        help="First find the kernel and the launch of each. This runs on the sweep's board "
        "and may reset it; the options below change the sweep's settings for that.",
    ),
    include_workload: bool = typer.Option(
        False, "--include-workload", help="Add the files that the workload's command names."
    ),
) -> None:
    """Turn a sweep's freezes, timeouts and errors into one report that others can reproduce.

    Example: `sweeper repro logs/overnight --minimize -o bug.zip`
    """
    settings, names = parse_flags(flags), metric_list(metric or [])
    if metric and not names:
        raise InputError("--metric names no metric.", "Leave it out to report every failure.")
    if settings and not minimize:
        raise InputError(
            f"{flag_name(next(iter(settings)))} has no effect without --minimize.",
            "Add --minimize, or leave it out.",
        )
    _refuse_a_folder_of_sweeps(directory)
    cases = cases_of(open_sweep(directory), names)
    # Also before minimising, so that a bad -o shows now and not after the resets.
    replaced = write_bundle(cases, output, include_workload)
    if is_named_zip(output) and not is_archive(output):
        warn(f"{output} is a directory, and stays one. For an archive, give -o a new name.")
    if minimize and cases[0].filters.names:
        first, *others = (case.failure.metrics for case in cases)
        job = Minimize(first, str(output.absolute()), include_workload, tuple(others))
        follow_resumed(directory, settings, job)
        return
    if minimize:
        warn("This sweep profiled no GPU kernels, so there is nothing to minimise.")
    show_bundle(WrittenBundle(cases, output, replaced, ways_out={}))


def _refuse_a_folder_of_sweeps(directory: Path) -> None:
    """A bundle is of one board and workload, so of a campaign it takes one sweep."""
    found = list(sweep_directories(directory))
    if not found or found == [directory]:
        return
    failed = [shlex.quote(str(path)) for path in found if _has_a_failure(path)]
    raise InputError(
        f"{directory} is a folder of sweeps, and a bundle is made from one.",
        f"Name one with a failure: {some_of(failed, 5)}" if failed else "None has a failure.",
    )


def _has_a_failure(path: Path) -> bool:
    try:
        sweep = open_sweep(path)
        return bool(failures_of(sweep.history, sweep.findings, patterns=()))
    except InputError:
        return False
