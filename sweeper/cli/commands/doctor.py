"""`sweeper doctor`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Dict, List, Optional

import typer
from rich.table import Table

from sweeper.cli.commands.run import CONFIG_FILE, WORKLOAD, config_from
from sweeper.cli.flags import BOARD_KEYS, with_flags
from sweeper.cli.views.terminal import plain, show_table
from sweeper.errors import SetupError

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "not checked": "dim"}


@with_flags([*BOARD_KEYS, "probe", "cwd", "env", "stdin", "child_processes", "timeout", "watchdog"])
def doctor(
    flags: Dict[str, Any],
    workload: Optional[List[str]] = WORKLOAD,
    config_file: Optional[Path] = CONFIG_FILE,
    as_json: bool = typer.Option(False, "--json", help="Print JSON, for scripts."),
) -> None:
    """Check a board without sweeping it or opening its watchdog. With a workload, run the controls.

    Example: `sweeper doctor --host jetson -- ./app`
    """
    from sweeper.cli.visiting import visit
    from sweeper.runner.doctor import Check, Standing, checks

    config = config_from(config_file, workload, flags)
    found: List[Check] = []
    try:
        with visit(config) as board:
            found.extend(checks(board, config))
    except SetupError as error:
        found.append(Check("connection", Standing.FAILED, error.cause, error.fix))
    failed = [check.name for check in found if check.standing is Standing.FAILED]
    if as_json:
        print(json.dumps({"ready": not failed, "checks": [c._asdict() for c in found]}, indent=2))
    else:
        table = Table.grid(padding=(0, 2))
        for no_wrap in (True, True, False):
            table.add_column(no_wrap=no_wrap, overflow="fold")
        for name, standing, detail, fix in found:
            text = plain(detail).append(plain(f"\n{fix}" if fix else "", "italic"))
            table.add_row(plain(standing.value, _STYLES[standing.value]), name, text)
        show_table(table)
    if failed:
        raise SetupError(f"The board is not ready for a sweep: see {', '.join(failed)}.")
