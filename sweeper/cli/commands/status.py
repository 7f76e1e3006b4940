"""`sweeper status`."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, Optional

import typer

from sweeper.cli.views.terminal import show
from sweeper.results.discovery import open_sweep
from sweeper.text.words import counted

if TYPE_CHECKING:
    from sweeper.journal.history import History


def status(
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep directory. Default: the latest under logs/."
    ),
    as_json: bool = typer.Option(False, "--json", help="Print JSON, for scripts."),
) -> None:
    """Show how a sweep stands, also while it runs.

    Example: `sweeper status logs/overnight`
    """
    from sweeper.campaign.directory import is_lab_directory, lab_around
    from sweeper.cli.views.lab_summary import show_status
    from sweeper.journal.journal import read_history
    from sweeper.results.discovery import latest_sweep, sweep_directories

    named = directory or lab_around(latest := latest_sweep()) or latest
    if is_lab_directory(named):
        show_status(named, as_json)
        return
    directories = list(sweep_directories(named)) or [named]
    histories = {each: read_history(each) for each in directories}
    if as_json:
        documents = [document_of(*pair) for pair in histories.items()]
        print(json.dumps(documents[0] if directories == [named] else documents, indent=2))
        return
    for index, pair in enumerate(histories.items()):
        if index:
            show()
        _show(*pair)


def document_of(directory: Path, history: History) -> Dict[str, Any]:
    from sweeper.cli.views.summary import counts
    from sweeper.journal.lock import is_locked

    setup, stop, running = history.setup, history.stop, history.open_attempt
    found = open_sweep(directory, history).findings
    state = "running" if is_locked(directory) else "cut off"
    return {
        "directory": str(directory),
        "sweep": history.sweep_id,
        "state": stop.state.value if stop else state,
        "reason": stop.reason if stop else "",
        "board": setup.identity.board if setup else "",
        "l4t": setup.identity.l4t if setup else "",
        "simulated": bool(history.config.simulate or (setup and setup.identity.simulated)),
        "profiler": setup.tool.name if setup else "",
        "workload": setup.workload.label if setup else "",
        "protection": history.protection.description,
        "attempts": len(history.by_number),
        "resets": len(history.resets),
        "current": list(running.metrics) if running else [],
        "counts": counts(found),
        "verdicts": {metric: finding.verdict.value for metric, finding in found.items()},
    }


def _show(directory: Path, history: History) -> None:
    from sweeper.cli.views.progress import title
    from sweeper.cli.views.summary import show_verdicts

    facts = document_of(directory, history)
    state, reason = facts["state"], facts["reason"]
    show(f"{directory}: {state}" + (f" ({reason.rstrip('.')})" if reason else ""), "bold")
    if setup := history.setup:
        show(f"{setup.workload.label} under {setup.tool} on {setup.identity}")
    line = f"{counted(facts['attempts'], 'attempt')}, {counted(facts['resets'], 'reset')}"
    if running := history.open_attempt:
        line += f"; {'now' if state == 'running' else 'cut off during'}: {title(running)}"
    show(line)
    show_verdicts(history, open_sweep(directory, history).findings)
    if state not in ("running", "finished"):
        show(f"\nTo go on: sweeper resume {shlex.quote(str(directory))}")
