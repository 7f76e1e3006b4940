"""Choose the profiler for a board, get the privilege that it needs, and ask for its catalog."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Sequence

from sweeper.boards.board import Board, NoRoot
from sweeper.boards.orders import Order
from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.errors import InputError, SetupError, did_you_mean
from sweeper.model.setup import NO_PROFILER, Tool
from sweeper.profilers.advice import advice
from sweeper.profilers.base import Profiler
from sweeper.profilers.output.diagnoses import missing_libraries
from sweeper.profilers.pasted import NO_METRICS
from sweeper.profilers.registry import PROFILERS, TRACERS, profilers_for
from sweeper.text.words import any_of


def find_tool(board: Board, config: Config) -> Tool:
    """Find the binary. From here on the board runs it with the privilege that it needs."""
    _keep_only_given_root(board, config)
    if config.profiler == NO_PROFILER:
        get_privilege(board, config, PROFILERS[NO_PROFILER])
        return Tool(NO_PROFILER)
    if "/" in config.profiler:
        return _named_binary(board, config)
    kinds = _kinds(board, config.profiler.lower())
    tracer = TRACERS.get(kinds[0].name)
    if tracer and config.profiler == "auto" and config.metrics == (NO_METRICS,):
        kinds = [tracer, *kinds]
    for kind in kinds:
        for path in board.installed(kind.name, kind.locations):
            get_privilege(board, config, kind)
            if version := kind.version_in(_said(board, path, "--version")):
                return _tool(board, kind, path, version)
    without = "\n--profiler none gives --power and --capture alone." if config.wants_figures else ""
    if config.profiler == "auto" and not board.identity.is_jetson:
        names = any_of(kind.name for kind in kinds)
        raise SetupError(
            f"{board.name} is no Jetson, and has no {names}.",
            "Reach a board with --host, count CPU events with --profiler perf, or try "
            f"`sweeper demo`.{without}",
        )
    kind, able = kinds[0], profilers_for(board.identity)
    fix = f"{kind.install_hint}\nOr name its binary with --profiler PATH."
    has_gpu_metrics = kind.uses_gpu and kind.catalog_queries
    if has_gpu_metrics and able and kind not in able:
        fix = f"It cannot read this board's GPU. Give --profiler {able[0].name}."
    raise SetupError(f"Found no working {kind.name} on {board.name}.", fix + without)


def find_tracer(board: Board, kind: type[Profiler]) -> Tool | None:
    """Find nsys, if one starts. A sweep can do without it."""
    for path in board.installed(kind.name, kind.locations):
        with suppress(SetupError):
            if version := kind.version_in(_said(board, path, "--version")):
                return _tool(board, kind, path, version)
    return None


def get_privilege(board: Board, config: Config, kind: type[Profiler]) -> None:
    _keep_only_given_root(board, config)
    if config.sudo == "on" or (config.sudo == "auto" and kind.needs_root(board.facts)):
        try:
            board.profile_as_root(f"Reading counters with {kind.name}")
        except NoRoot as refusal:
            fix = f"{refusal.fix}\nIf the counters are open to you, pass --sudo off."
            raise NoRoot(refusal.cause, fix) from refusal


def query_catalog(board: Board, tool: Tool) -> tuple[Listed, ...]:
    profiler = PROFILERS[tool.name](tool)
    catalog: list[Listed] = []
    for query in profiler.catalog_queries:
        lines = board.output_of(Order((tool.path, *query), limit_s=300)).lines
        catalog += profiler.read_catalog(lines)
        if not catalog:
            raise _no_catalog(profiler, query, lines)
    return tuple(catalog)


def _keep_only_given_root(board: Board, config: Config) -> None:
    board.profiles_as_root = board.is_under_sudo and config.sudo != "off"


def _kinds(board: Board, name: str) -> list[type[Profiler]]:
    if name == "auto":
        return profilers_for(board.identity)
    if name not in PROFILERS:
        fix = f"{did_you_mean(name, PROFILERS)} The path of a binary needs a slash, as in ./{name}."
        raise InputError(f"There is no profiler called '{name}'.", fix)
    return [PROFILERS[name]]


def _named_binary(board: Board, config: Config) -> Tool:
    path = board.path(config.profiler)
    if board.programs([path]) != [path]:
        raise SetupError(
            f"There is no executable at {path} on {board.name}.",
            "Check the path, or leave --profiler out.",
        )
    # Without root, a Jetson's ncu may refuse even to tell its version.
    by_name = PROFILERS.get(os.path.basename(path))
    if by_name:
        get_privilege(board, config, by_name)
    said = _said(board, path, "--version")
    kind = next((kind for kind in PROFILERS.values() if kind.version_in(said)), by_name)
    if not kind:
        raise SetupError(
            f"{path} is none of {', '.join(PROFILERS)}: its --version says {said[:200]!r}.",
            "Name the profiler's binary with --profiler, and the workload after `--`.",
        )
    get_privilege(board, config, kind)
    return _tool(board, kind, path, kind.version_in(said))


def _tool(board: Board, kind: type[Profiler], path: str, version: str) -> Tool:
    helped = _said(board, path, *kind.help_arguments) if kind.newer_flags else ""
    words = helped.replace("=", " ").split()
    return Tool(kind.name, path, version, tuple(f for f in kind.newer_flags if f in words))


def _said(board: Board, *command: str) -> str:
    return "\n".join(board.output_of(Order(command)).lines)


def _no_catalog(profiler: Profiler, query: Sequence[str], lines: list[str]) -> SetupError:
    diagnoses = [*missing_libraries(profiler.name, lines), *profiler.diagnose_stderr(lines, ())]
    with suppress(InputError):
        diagnoses += [each for reading in profiler.read(lines) for each in reading.diagnoses]
    if diagnoses:
        cause, fix = advice(diagnoses[0].problem)
        return SetupError(f"{cause}: {diagnoses[0].message}", fix)
    said = " ".join(" ".join(lines).split())[:300] or "nothing"
    return SetupError(
        f"{profiler.name} lists no metrics. It printed: {said}",
        f"Try `{profiler.tool.path} {' '.join(query)}` on the board.",
    )
