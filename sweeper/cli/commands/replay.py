"""`sweeper replay`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from sweeper.bundle.reader import open_bundle
from sweeper.bundle.trust import Proposal
from sweeper.cli.flags import CONFIG_FILE, with_flags
from sweeper.cli.sweeps import follow_sweep
from sweeper.cli.views.consent import ask, describe, introduce
from sweeper.cli.views.dry_run import show_dry_run
from sweeper.cli.views.progress import Lines
from sweeper.config.load import load_settings, parse_flags
from sweeper.config.options import EXPERIMENT, KERNELS, METRICS, OPTIONS, WORKLOAD
from sweeper.config.settings import overlay
from sweeper.errors import InputError
from sweeper.runner.dry_run import dry_run
from sweeper.runner.jobs.replay import Replay
from sweeper.text.metric_lists import metric_list

_NOT_FLAGS = (
    *("workload", "metrics", "metrics_file", "exclude", "together", "retries"),
    *("params", "repeat", "salvage"),
)
# The rest of a config file describes the user's own experiment, and not the reporter's.
_KEYS_FROM_A_FILE = {"profiler", "control_metric"} | {
    key
    for key, option in OPTIONS.items()
    if option.group not in (WORKLOAD, EXPERIMENT, METRICS, KERNELS)
}


@with_flags(key for key in OPTIONS if key not in _NOT_FLAGS)
def replay(
    flags: Dict[str, Any],
    bundle: Path = typer.Argument(
        ..., metavar="BUNDLE", help="The archive or the directory that `sweeper repro` wrote."
    ),
    workload: Optional[List[str]] = typer.Argument(
        None, metavar="[-- WORKLOAD...]", help="Your copy of the workload, with its arguments."
    ),
    metric: Optional[List[str]] = typer.Option(
        None, metavar="LIST", help="The failures to replay, by names or globs. Default: all."
    ),
    yes: bool = typer.Option(False, "--yes", "-y", help="Run it without asking."),
    retries: int = typer.Option(
        4, min=0, metavar="N", help="Further tries of each. It stops sooner after three failures."
    ),
    config_file: Optional[Path] = CONFIG_FILE,
) -> None:
    """Find out whether someone else's failures also happen on your board. They may freeze it.

    Example: `sweeper replay bug.zip --host jetson -- ./app`
    """
    names = metric_list(metric or [])
    if metric and not names:
        raise InputError("--metric names no metric.", "Leave it out to replay every failure.")
    with open_bundle(bundle) as opened:
        manifest = opened.manifest.only(names)
        introduce(manifest)
        from_file = load_settings(config_file, {})
        own = overlay(
            {key: value for key, value in from_file.items() if key in _KEYS_FROM_A_FILE},
            parse_flags({**flags, "workload": workload}),
        )
        proposal = Proposal(manifest, own)
        job = Replay(manifest, retries + 1, tuple(proposal.withheld))
        describe(proposal, job.tries)
        if proposal.config.dry_run:
            show_dry_run(dry_run(proposal.config, Lines(), job))
            return
        if not yes:
            ask()
        with proposal.workload_in_place(opened.files):
            follow_sweep(proposal.config, job)
