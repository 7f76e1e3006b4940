"""`sweeper replay`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List, Mapping, Optional

import typer

from sweeper.bundle.manifest import Manifest
from sweeper.cli.commands.run import CONFIG_FILE
from sweeper.cli.flags import with_flags
from sweeper.cli.views.terminal import show
from sweeper.config.load import load_settings, parse_flags
from sweeper.config.options import KERNELS, METRICS, OPTIONS, WORKLOAD
from sweeper.config.settings import overlay
from sweeper.stored import restore
from sweeper.text.words import counted

if TYPE_CHECKING:
    from sweeper.journal.history import History
    from sweeper.journal.journal import Journal
    from sweeper.planning.replay import Replaying

_NOT_FLAGS = ("workload", "metrics", "metrics_file", "exclude", "together", "retries")
# The rest of a config file describes the user's own experiment, and not the reporter's.
_KEYS_FROM_A_FILE = {"profiler", "control_metric"} | {
    key for key, option in OPTIONS.items() if option.group not in (WORKLOAD, METRICS, KERNELS)
}


@with_flags(key for key in OPTIONS if key not in _NOT_FLAGS)
def replay(
    flags: Dict[str, Any],
    bundle: Path = typer.Argument(..., metavar="BUNDLE_DIR", help="What `sweeper repro` wrote."),
    workload: Optional[List[str]] = typer.Argument(
        None, metavar="[-- WORKLOAD...]", help="Your copy of the workload, with its arguments."
    ),
    yes: bool = typer.Option(False, "--yes", "-y", help="Run it without asking."),
    retries: int = typer.Option(
        4, min=0, metavar="N", help="Further tries. It stops sooner after three failures."
    ),
    config_file: Optional[Path] = CONFIG_FILE,
) -> None:
    """Find out whether someone else's failure also happens on your board. It may freeze it.

    Example: `sweeper replay bug --host jetson -- ./app`
    """
    from sweeper.bundle.reader import read_bundle
    from sweeper.bundle.trust import Proposal
    from sweeper.cli.sweeping import new_directory, start
    from sweeper.cli.views.consent import ask, describe, introduce
    from sweeper.cli.views.dry_run import dry_run

    manifest = read_bundle(bundle)
    introduce(manifest)
    from_file = load_settings(config_file, {})
    own = overlay(
        {key: value for key, value in from_file.items() if key in _KEYS_FROM_A_FILE},
        parse_flags({**flags, "workload": workload}),
    )
    proposal = Proposal(bundle, manifest, own, new_directory)
    describe(proposal)
    if proposal.config.dry_run:
        dry_run(proposal.config)
        return
    if not yes:
        ask()
    proposal.make_executable()
    job = {
        "kind": "replay",
        "manifest": json.loads(manifest.to_json()),
        "tries": retries + 1,
        "withheld": proposal.withheld,
    }
    start(proposal.config, job)


def source(history: History, job: Mapping[str, Any]) -> Replaying:
    from sweeper.planning.replay import Replaying

    manifest = restore(Manifest, job["manifest"])
    return Replaying(history.plan, manifest.metrics, manifest.outcome, job["tries"])


def finish(journal: Journal, job: Mapping[str, Any]) -> None:
    from sweeper.bundle.differences import differences
    from sweeper.bundle.quotes import visible

    history, manifest = journal.history, restore(Manifest, job["manifest"])
    replaying = source(history, job)
    for attempt in history.attempts:
        replaying.observe(attempt)
    if not history.setup or not (replaying.tries or replaying.missing):
        return
    found = differences(manifest, history)
    found += [f"The reporter's {flag} was not used." for flag in job["withheld"]]
    show()
    show("Differences from the reporter's set-up:" + ("" if found else " none"), "bold")
    for difference in found:
        show(f"  {visible(difference)}")
    is_over = replaying.next_step() is None
    simulated = " on a simulated board" * history.setup.identity.simulated
    show()
    show(f"Result{' so far' * (not is_over)}{simulated}: {_answer(manifest, replaying)}", "bold")
    if is_over and not replaying.hits:
        raise typer.Exit(1)


def _answer(manifest: Manifest, replaying: Replaying) -> str:
    from sweeper.planning.evidence import how_it_failed

    if replaying.missing and not replaying.hits:
        return f"not reproduced, because this board does not offer {', '.join(replaying.missing)}."
    tries, hits = len(replaying.tries), len(replaying.hits)
    answer = f"reproduced {hits} of {tries}." if hits else f"not reproduced in {tries}."
    others = [t.outcome for t in replaying.tries if t.failed and t.outcome is not manifest.outcome]
    for outcome in dict.fromkeys(others):
        answer += f" It {how_it_failed(outcome)} {counted(others.count(outcome), 'time')}"
        answer += f", where the reporter's {how_it_failed(manifest.outcome)}."
    if empty := sum(not (each.failed or each.delivered) for each in replaying.tries):
        answer += f" It gave no value {counted(empty, 'time')}."
    return answer
