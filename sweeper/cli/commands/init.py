"""`sweeper init`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from sweeper import durable
from sweeper.cli.flags import BOARD_KEYS, WORKLOAD_ARGUMENT, with_flags
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import show
from sweeper.config.load import build_config, parse_flags
from sweeper.config.starter import starter_config
from sweeper.errors import InputError
from sweeper.runner.visit import visit


@with_flags(BOARD_KEYS)
def init(
    flags: Dict[str, Any],
    workload: Optional[List[str]] = WORKLOAD_ARGUMENT,
    output: Path = typer.Option(
        Path("sweeper.yaml"), "-o", "--output", metavar="FILE", help="The config to write."
    ),
) -> None:
    """Write a commented config for this board, or for the one at --host.

    Example: `sweeper init --host jetson -- ./app`
    """
    if output.exists():
        raise InputError(f"{output} exists already.", "Remove it, or name another file with -o.")
    settings = parse_flags({**flags, "workload": workload})
    with visit(build_config(settings), Lines()) as context:
        board = context.board
        text = starter_config(board.identity, settings, has_systemd=board.facts.systemd)
    durable.write(output, text)
    show(f"Wrote {output} for {board.identity}.")
    show(f"{'Read' if workload else 'Put your workload in'} it, then: sweeper run -c {output}")
