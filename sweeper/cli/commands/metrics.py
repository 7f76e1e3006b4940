"""`sweeper metrics`."""

from __future__ import annotations

from typing import Any, Dict, Optional, Tuple

import typer

from sweeper.cli.flags import BOARD_KEYS, with_flags
from sweeper.cli.views.metrics import show_entries, show_hint
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import tell
from sweeper.config.load import build_config, parse_flags
from sweeper.data.catalogs import shipped_catalog
from sweeper.errors import InputError, SetupError
from sweeper.model.setup import Tool
from sweeper.planning.search import search
from sweeper.profilers.base import Profiler
from sweeper.profilers.registry import PROFILERS
from sweeper.runner.tools import find_tool, query_catalog
from sweeper.runner.visit import visit
from sweeper.text.words import counted


@with_flags(BOARD_KEYS)
def metrics(
    flags: Dict[str, Any],
    pattern: Optional[str] = typer.Argument(
        None,
        metavar="[PATTERN]",
        help="A part of a name, a glob, a preset, or words that must all be in a metric's name or "
        "description.",
    ),
    chip: Optional[str] = typer.Option(
        None,
        "--chip",
        metavar="CHIP",
        help="Use a shipped catalog, which needs no board and has no descriptions: nano, tx2, "
        "xavier, orin or thor.",
    ),
) -> None:
    """List the metrics that a board offers. Only a sweep can tell whether they work.

    Example: `sweeper metrics 'cache miss' --chip tx2`
    """
    settings = parse_flags(flags)
    if chip and (settings.get("host") or settings.get("simulate")):
        raise InputError("--chip answers without a board.", "Give either --chip or a board.")
    profiler, origin = _from_shipped_catalog(chip, settings) if chip else _from_board(settings)
    entries = search(profiler, pattern or "")
    show_entries(entries, profiler)
    matching = f" match '{pattern}'" if pattern else ""
    tell(f"{len(entries):,} of {counted(len(profiler.catalog), 'name')}{matching}, {origin}.")
    if pattern:
        show_hint(profiler, pattern.lower(), has_matches=bool(entries))


def _from_shipped_catalog(chip: str, settings: Dict[str, Any]) -> Tuple[Profiler, str]:
    catalog = shipped_catalog(chip)
    if settings.get("profiler", "auto") not in ("auto", catalog.profiler):
        raise InputError(
            f"The shipped catalog of the {catalog.chip} is {catalog.profiler}'s.",
            "Leave --profiler out, or ask a board.",
        )
    profiler = PROFILERS[catalog.profiler](Tool(catalog.profiler), catalog.entries)
    return profiler, f"as listed by {catalog.source}"


def _from_board(settings: Dict[str, Any]) -> Tuple[Profiler, str]:
    config = build_config(settings)
    try:
        with visit(config, Lines()) as context:
            board = context.board
            tool = find_tool(board, config)
            catalog = query_catalog(board, tool)
    except SetupError as error:
        raise SetupError(error.cause, f"{error.fix}\nWithout a board, use --chip.") from error
    return PROFILERS[tool.name](tool, catalog), f"as listed by {tool} on {board.identity}"
