"""`sweeper repro`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, List

import typer

from sweeper.bundle.case import Case
from sweeper.bundle.writer import write_bundle
from sweeper.cli.flags import with_flags
from sweeper.cli.sweeps import follow_resumed
from sweeper.cli.views.jobs import show_bundle
from sweeper.cli.views.terminal import warn
from sweeper.config.load import parse_flags
from sweeper.config.options import RESUME_KEYS
from sweeper.config.settings import flag_name
from sweeper.errors import InputError
from sweeper.results.discovery import open_sweep
from sweeper.runner.jobs.minimize import Minimize, WrittenBundle
from sweeper.text.metric_lists import metric_list


@with_flags(RESUME_KEYS)
def repro(
    flags: Dict[str, Any],
    directory: Path = typer.Argument(..., metavar="DIR", help="The sweep in which it failed."),
    metric: List[str] = typer.Option(
        ..., metavar="NAME", help="The metric that failed, or one of a failing combination."
    ),
    output: Path = typer.Option(
        ..., "--output", "--out", "-o", metavar="BUNDLE_DIR", help="The directory to write."
    ),
    minimize: bool = typer.Option(
        False,
        "--minimize",
        help="First find the kernel and the launch. This runs on the sweep's board and may reset "
        "it; the options below change the sweep's settings for that.",
    ),
    include_workload: bool = typer.Option(
        False, "--include-workload", help="Add the files that the workload's command names."
    ),
) -> None:
    """Turn a freeze, timeout or error into a bug report that someone else can reproduce.

    Example: `sweeper repro logs/overnight --metric flop_count_sp --minimize -o bug`
    """
    settings, names = parse_flags(flags), metric_list(metric)
    if not names:
        raise InputError("--metric names no metric.", f"See `sweeper status {directory}`.")
    if settings and not minimize:
        raise InputError(
            f"{flag_name(next(iter(settings)))} has no effect without --minimize.",
            "Add --minimize, or leave it out.",
        )
    case = Case(open_sweep(directory), names)
    # Also before minimising, so that a bad -o shows now and not after the resets.
    replaced = write_bundle(case, output, include_workload)
    if minimize and case.filters.names:
        job = Minimize(case.failure.metrics, str(output.absolute()), include_workload)
        follow_resumed(directory, settings, job)
        return
    if minimize:
        warn("This sweep profiled no GPU kernels, so there is nothing to minimise.")
    show_bundle(WrittenBundle(case, output, replaced, ways_out={}))
