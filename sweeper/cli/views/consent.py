"""Show all that a replay would run, and ask."""

from __future__ import annotations

import sys

from sweeper.bundle.manifest import Manifest
from sweeper.bundle.quotes import visible
from sweeper.bundle.trust import Proposal
from sweeper.cli.views.terminal import stderr, tell, warn
from sweeper.errors import InputError
from sweeper.planning.evidence import how_it_failed
from sweeper.text.words import format_duration


def introduce(manifest: Manifest) -> None:
    platform = manifest.platform
    board = platform.board + (f", L4T {platform.l4t}" if platform.l4t else "")
    what = f"{' + '.join(manifest.metrics)} {how_it_failed(manifest.outcome)}"
    tell(f"The bundle says that {what} in {manifest.hits} of {manifest.tries} on {board}.", "bold")


def describe(proposal: Proposal) -> None:
    manifest, config = proposal.manifest, proposal.config
    rows = {
        "Command": proposal.command,
        "Board": config.host or ("a simulated one" if config.simulate else "this machine"),
        "Directory": "" if config.probe else config.cwd,
        "From the bundle": ", ".join(manifest.workload.included) if proposal.uses_included else "",
        "Time limit": format_duration(config.timeout) if config.timeout else "",
    }
    tell("A replay runs this several times, after controls with a harmless metric:")
    for label, value in rows.items():
        if value:
            tell(f"  {label:<17}{visible(value)}")
    if proposal.withheld:
        tell("The reporter also used these. Add them yourself if you trust them:")
    for flag in proposal.withheld:
        tell(f"  {visible(flag)}")
    for name in proposal.unmatched_files:
        warn(f"Your workload differs: no file of it has the hash of {visible(name)}.")
    if proposal.uses_included:
        warn("The workload is the reporter's own program, and the profiler may run it as root.")
    if not config.simulate:
        warn("This may freeze the board. Save your work on it first.")


def ask() -> None:
    stderr().print("Run it? [y/N] ", end="")
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer or not sys.stdin.isatty():
        tell("")
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was run.", "Answer y, or pass --yes, to run it.")
