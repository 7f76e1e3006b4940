"""Show all that a replay would run, and ask."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from sweeper.bundle.differences import other_files
from sweeper.bundle.manifest import Manifest
from sweeper.bundle.quotes import command_line, visible
from sweeper.bundle.trust import Proposal
from sweeper.bundle.workload import sha256_of
from sweeper.cli.views.terminal import stderr, tell, warn
from sweeper.config.options import Config
from sweeper.errors import InputError
from sweeper.model.setup import Tool
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.selection import scope_for
from sweeper.profilers.base import Mode, Request
from sweeper.profilers.registry import PROFILERS
from sweeper.text.words import format_duration


def introduce(manifest: Manifest) -> None:
    platform = manifest.platform
    board = platform.board + (f", L4T {platform.l4t}" if platform.l4t else "")
    what = f"{' + '.join(manifest.metrics)} {how_it_failed(manifest.outcome)}"
    tell(f"The bundle says that {what} in {manifest.hits} of {manifest.tries} on {board}.", "bold")


def describe(proposal: Proposal) -> None:
    manifest, config = proposal.manifest, proposal.config
    rows = {
        "Command": _command(proposal),
        "Board": config.host or ("a simulated one" if config.simulate else "this machine"),
        "Directory": "" if config.probe else config.cwd,
        "From the bundle": ", ".join(manifest.workload.included) * proposal.uses_included,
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
    if config.workload and not config.host and not proposal.uses_included:
        for name in other_files(manifest.workload, map(sha256_of, _named_files(config))):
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


def _named_files(config: Config) -> list[Path]:
    values = (word.partition("=")[2] for word in config.workload)
    program = shutil.which(config.workload[0]) or ""
    return [Path(config.cwd, word) for word in (program, *config.workload, *values, config.stdin)]


def _command(proposal: Proposal) -> str:
    """The profiler's release is not known yet, so its options may be spelt a little otherwise."""
    config, reported = proposal.config, proposal.manifest.platform.profiler
    kind = PROFILERS.get(os.path.basename(config.profiler), PROFILERS[reported])
    workload = config.workload or ("PROBE" if config.probe else "DEMO",)
    request = Request(Mode.METRICS, config.metrics, workload, scope_for(config, kind), "")
    command = kind(Tool(kind.name, config.profiler)).command(request)
    return command_line(command, config.env, config.stdin)
