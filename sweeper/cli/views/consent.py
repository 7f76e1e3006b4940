"""Show all that a replay would run, and ask."""

from __future__ import annotations

import sys

from sweeper.bundle.manifest import Manifest
from sweeper.bundle.quotes import visible
from sweeper.bundle.trust import Proposal
from sweeper.cli.views.terminal import stderr, tell, warn
from sweeper.errors import InputError
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.replay import ENOUGH_HITS, resets_to_expect
from sweeper.planning.resets import limit_for_hazards
from sweeper.text.words import format_duration


def introduce(manifest: Manifest) -> None:
    platform = manifest.platform
    board = platform.board + (f", L4T {platform.l4t}" if platform.l4t else "")
    claims = [
        f"{each.name} {how_it_failed(each.outcome)} in {each.hits} of {each.tries}"
        for each in manifest.failures
    ]
    if len(claims) == 1:
        tell(f"The bundle says that {claims[0]} on {board}.", "bold")
        return
    tell(f"The bundle has {len(claims)} failures on {board}:", "bold")
    for claim in claims:
        tell(f"  {claim}")


def describe(proposal: Proposal, tries: int) -> None:
    manifest, config = proposal.manifest, proposal.config
    rows = {
        "Command": proposal.command,
        "Board": config.host or ("a simulated one" if config.simulate else "this machine"),
        "Directory": config.cwd if config.workload else "",
        "From the bundle": ", ".join(manifest.workload.included) if proposal.uses_included else "",
        "Time limit": format_duration(config.timeout) if config.timeout else "",
        "Resets": _resets(proposal, tries),
    }
    what = "this" if len(manifest.failures) == 1 else "this, and the same for each other failure,"
    times = "once" if tries == 1 else f"up to {tries} times"
    if tries > ENOUGH_HITS:
        times += f" or until it has failed {ENOUGH_HITS} times"
    tell(f"A replay runs {what} {times}, after controls with a harmless metric:")
    for label, value in rows.items():
        if value:
            tell(f"  {label:<17}{visible(value)}")
    if any(failure.scope != manifest.scope for failure in manifest.failures):
        tell("The failures have different filters. With --metric, one is replayed with its own.")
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


def _resets(proposal: Proposal, tries: int) -> str:
    most = resets_to_expect([each.outcome for each in proposal.manifest.failures], tries)
    limit = limit_for_hazards(proposal.config)
    if not most:
        return "none, if it fails as it did for the reporter"
    if most > limit:
        return f"up to {limit}, where --max-resets stops it; a whole replay may need {most}"
    if len(proposal.manifest.failures) > 1:
        return f"up to {most}; --metric, --retries and --max-resets make it fewer"
    return f"up to {most}"


def ask() -> None:
    stderr().print("Run it? [y/N] ", end="")
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer or not sys.stdin.isatty():
        tell("")
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was run.", "Answer y, or pass --yes, to run it.")
