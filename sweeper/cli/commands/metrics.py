"""`sweeper metrics`."""

from __future__ import annotations

import fnmatch
import sys
from typing import TYPE_CHECKING, Any, Dict, List, Optional, Tuple

import typer

from sweeper.cli.flags import BOARD_KEYS, with_flags
from sweeper.cli.views.terminal import plain, stdout, tell
from sweeper.config.load import build_config, parse_flags
from sweeper.errors import InputError
from sweeper.profilers.registry import equivalents_of
from sweeper.text.words import counted

if TYPE_CHECKING:
    from sweeper.data.catalogs import Listed
    from sweeper.profilers.base import Profiler


@with_flags(BOARD_KEYS)
def metrics(
    flags: Dict[str, Any],
    pattern: Optional[str] = typer.Argument(
        None, metavar="[PATTERN]", help="A part of a name, a glob or a preset."
    ),
    chip: Optional[str] = typer.Option(
        None,
        "--chip",
        metavar="CHIP",
        help="Answer without a board, for nano, tx2, xavier, orin or thor.",
    ),
) -> None:
    """List the metrics that a board offers. To be listed is not yet to work: a sweep tells that.

    Example: `sweeper metrics dram --chip tx2`
    """
    settings = parse_flags(flags)
    if chip and (settings.get("host") or settings.get("simulate")):
        raise InputError("--chip answers without a board.", "Give either --chip or a board.")
    profiler, origin = _shipped(chip, settings) if chip else _asked(settings)
    entries = _matching(profiler, (pattern or "").lower())
    _show(entries, profiler)
    matching = f" match '{pattern}'" if pattern else ""
    tell(f"{len(entries):,} of {counted(len(profiler.catalog), 'name')}{matching}, {origin}.")
    if pattern:
        _hint(profiler, pattern.lower(), has_matches=bool(entries))


def _shipped(chip: str, settings: Dict[str, Any]) -> Tuple[Profiler, str]:
    from sweeper.data.catalogs import shipped_catalog
    from sweeper.model.setup import Tool
    from sweeper.profilers.registry import PROFILERS

    catalog = shipped_catalog(chip)
    if settings.get("profiler", "auto") not in ("auto", catalog.profiler):
        raise InputError(
            f"The shipped catalog of the {catalog.chip} is {catalog.profiler}'s.",
            "Leave --profiler out, or ask a board.",
        )
    profiler = PROFILERS[catalog.profiler](Tool(catalog.profiler), catalog.entries)
    return profiler, f"as listed by {catalog.source}"


def _asked(settings: Dict[str, Any]) -> Tuple[Profiler, str]:
    from sweeper.cli.visiting import visit
    from sweeper.errors import SetupError
    from sweeper.profilers.registry import PROFILERS
    from sweeper.runner.tools import find_tool, query_catalog

    config = build_config(settings)
    try:
        with visit(config) as board:
            tool = find_tool(board, config)
            catalog = query_catalog(board, tool)
    except SetupError as error:
        raise SetupError(error.cause, f"{error.fix}\nWithout a board, use --chip.") from error
    return PROFILERS[tool.name](tool, catalog), f"as listed by {tool} on {board.identity}"


def _matching(profiler: Profiler, pattern: str) -> List[Listed]:
    preset = profiler.presets().get(pattern)
    globs = [name.lower().partition(".")[0] for name in preset.patterns] if preset else []
    globs.append(pattern if set(pattern) & set("*?[") else f"*{pattern}*")
    names = {name for glob in globs for name in fnmatch.filter(profiler.catalog, glob)}
    return [entry for name, entry in profiler.catalog.items() if name in names]


def _show(entries: List[Listed], profiler: Profiler) -> None:
    from sweeper.data.hazards import REPORTED_FREEZES, is_instrumented

    width = min(max((len(entry.name) for entry in entries), default=0), 60)
    console = stdout()
    for entry in entries:
        formulas = equivalents_of(entry.name) if profiler.uses_gpu else {}
        remarks = [
            entry.description,
            "reported to freeze a TX2" * (entry.name in REPORTED_FREEZES),
            "instrumented" * (profiler.uses_gpu and is_instrumented(entry.name)),
            *(f"{name}: {formula.text}" for name, formula in formulas.items()),
        ]
        about = "; ".join(filter(None, remarks))
        line = plain(f"{entry.name:<{width}}  {entry.kind:<6}  {entry.unit:<5}  {about}".rstrip())
        if sys.stdout.isatty():
            line.stylize("bold", 0, len(entry.name))
            console.print(line, soft_wrap=True)
        else:
            print(line.plain)


def _hint(profiler: Profiler, name: str, has_matches: bool) -> None:
    from sweeper.cli.views.terminal import show
    from sweeper.planning.selection import near_matches

    formula = profiler.equivalent(name)
    if formula and name not in profiler.catalog and profiler.offered_name(name):
        show(f"{name}  is {profiler.replaces}'s name for {formula.text}, and a sweep accepts it")
    elif not has_matches and (near := near_matches(name, list(profiler.catalog))):
        tell(f"Near matches: {', '.join(near)}")
