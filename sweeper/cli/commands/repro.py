"""`sweeper repro`."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List, Mapping

import typer

from sweeper import durable
from sweeper.cli.commands.run import RESUME_KEYS
from sweeper.cli.flags import with_flags
from sweeper.cli.views.terminal import show, tell, warn
from sweeper.config.load import build_config, parse_flags
from sweeper.config.settings import flag_name, overlay
from sweeper.errors import InputError
from sweeper.journal.records import JobBegun, Resumed
from sweeper.results.discovery import open_sweep
from sweeper.text.metric_lists import metric_list

if TYPE_CHECKING:
    from sweeper.bundle.case import Case
    from sweeper.journal.history import History
    from sweeper.journal.journal import Journal
    from sweeper.planning.narrowing import Narrowing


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
    from sweeper.bundle.case import Case
    from sweeper.bundle.writer import write_bundle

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
        job = {
            "kind": "minimize",
            "metrics": list(case.failure.metrics),
            "output": str(output.absolute()),
            "include_workload": include_workload,
        }
        _minimize(directory, job, settings)
        return
    if minimize:
        warn("This sweep profiled no GPU kernels, so there is nothing to minimise.")
    _show_result(case, output, replaced)


def source(history: History, job: Mapping[str, Any]) -> Narrowing:
    from sweeper.bundle.case import Case
    from sweeper.results.sweep import Sweep

    # Narrowing reads no file, so the directory does not matter.
    return Case(Sweep(Path(), history), job["metrics"]).new_narrowing()


def finish(journal: Journal, job: Mapping[str, Any]) -> None:
    from sweeper.bundle.case import Case
    from sweeper.bundle.writer import write_bundle
    from sweeper.results.sweep import Sweep

    case = Case(Sweep(journal.directory.path, journal.history), job["metrics"])
    output = Path(job["output"])
    _show_result(case, output, write_bundle(case, output, job["include_workload"]))
    _offer_ways_out(case)


def _minimize(directory: Path, job: Dict[str, Any], settings: Mapping[str, Any]) -> None:
    from sweeper.cli.sweeping import carry_on
    from sweeper.journal.journal import Journal

    with Journal(directory) as journal:
        config = build_config(overlay(asdict(journal.history.config), settings))
        journal.append(Resumed(config))
        if job != journal.history.job:  # The same command after a reset gets no new budget.
            journal.append(JobBegun(job))
        carry_on(journal)


def _show_result(case: Case, output: Path, replaced: List[str]) -> None:
    from sweeper.bundle.documents import REPORT
    from sweeper.bundle.sentences import narrowing_sentences
    from sweeper.cli.views.progress import shown
    from sweeper.planning.evidence import how_it_failed

    failure, identity = case.failure, case.sweep.setup.identity
    what = f"{' + '.join(failure.metrics)} {how_it_failed(failure.outcome)}"
    show(f"{what} in {len(failure.hits)} of {len(failure.tries)} on {identity}.", "bold")
    for sentence in narrowing_sentences(case):
        show("  " + sentence.replace("`", ""))
    show(f"Wrote the bundle {shown(output)}. The text to post is {shown(output / REPORT)}.")
    what = f"Replaced {', '.join(replaced)}" if replaced else "Found nothing private to replace"
    tell(f"{what}. Read the bundle before you share it.")


def _offer_ways_out(case: Case) -> None:
    """The bundle's configs lack the user's board, paths and hooks. These have them."""
    from sweeper.cli.views.progress import shown

    sweep = case.sweep
    stale = sweep.directory.way_out(case.failure.metrics, "way-out*.yaml")
    for earlier in stale.parent.glob(stale.name):  # It may have been disproved.
        earlier.unlink()
    for way in case.ways_out:
        path = sweep.directory.way_out(case.failure.metrics, way.name)
        text = way.to_yaml(asdict(sweep.history.config), sweep.setup.identity.simulated)
        durable.write(path, text)
        show(f"To collect it {way.covers}: sweeper run -c {shlex.quote(shown(path))}")
