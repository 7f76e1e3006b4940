"""The checks that a sweep makes before its first metric, each reported on its own."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from sweeper.boards.board import Board
from sweeper.config.options import Config
from sweeper.errors import SweeperError
from sweeper.journal.journal import Journal
from sweeper.model.attempt import Attempt
from sweeper.model.setup import Tool
from sweeper.planning.controls import ControlFailed
from sweeper.profilers.registry import PROFILERS
from sweeper.runner import protection, readiness
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.loop import Loop, planner
from sweeper.runner.observer import Observer
from sweeper.runner.preparation import prepare
from sweeper.runner.tools import find_tool, query_catalog
from sweeper.text.words import counted, format_duration


class Standing(str, Enum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    NOT_CHECKED = "not checked"


class Check(NamedTuple):
    name: str
    standing: Standing
    detail: str
    fix: str = ""


def checks(board: Board, config: Config) -> Iterator[Check]:
    identity = board.identity
    versions = f"kernel {identity.kernel}" + (f", CUDA {identity.cuda}" if identity.cuda else "")
    kind = "" if identity.is_jetson else " (no Jetson)"
    yield Check("board", Standing.OK, f"{identity}{kind}, {versions}")
    yield _conditions(board, config)
    yield _tried("watchdog", lambda: _watchdog(board, config))
    yield _boot(board)
    try:
        tool = find_tool(board, config)
    except SweeperError as error:
        yield Check("profiler", Standing.FAILED, error.cause, error.fix)
        return
    user = "root" if board.profiles_as_root else board.login.user
    yield Check("profiler", Standing.OK, f"{tool} at {tool.path}, run as {user}")
    catalog = _tried("catalog", lambda: _catalog(board, tool))
    yield catalog
    if catalog.standing is Standing.OK:
        yield _tried("controls", lambda: _controls(board, config, tool))


def _tried(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except SweeperError as error:
        return Check(name, Standing.FAILED, error.cause, error.fix)


def _conditions(board: Board, config: Config) -> Check:
    now = board.ask("conditions")
    free, degrees = now.get("free_memory_bytes"), now.get("temperature_c")
    parts = [
        f"{free / 2**30:.1f} GB of RAM free" if free else "",
        f"{degrees:.0f} C" if degrees else "",
        f"power mode {now['power_mode']}" if "power_mode" in now else "",
    ]
    detail = ", ".join(filter(None, parts))
    if free and free < 2 * config.min_free_memory:
        return Check("conditions", Standing.WARNING, detail, "Close the desktop to free some RAM.")
    if degrees and degrees >= config.max_temperature:
        return Check("conditions", Standing.WARNING, detail, "A sweep would wait for it to cool.")
    return Check("conditions", Standing.OK, detail)


def _watchdog(board: Board, config: Config) -> Check:
    protection.check(board, config)
    foreseen = protection.foresee(board, config)
    if foreseen.startswith("none") and not board.identity.is_jetson:
        return Check("watchdog", Standing.OK, foreseen)
    if config.simulate or (
        not foreseen.startswith("none") and board.ask("inspect_watchdog")["present"]
    ):
        return Check("watchdog", Standing.OK, foreseen)
    fix = "After a freeze, cycle the power, or sweep from a host with --power-command."
    return Check("watchdog", Standing.WARNING, foreseen, fix)


def _boot(board: Board) -> Check:
    service, state = readiness.boot_state(board)
    if state is readiness.Boot.NOT_COUNTED:
        return Check("boot", Standing.OK, "no verification is needed")
    if state is readiness.Boot.VERIFIED:
        return Check("boot", Standing.OK, f"{service} {state.value}")
    is_fatal = state is not readiness.Boot.PENDING and service == readiness.UEFI_SERVICE
    standing = Standing.FAILED if is_fatal else Standing.WARNING
    return Check("boot", standing, f"{service} {state.value}", f"See `systemctl status {service}`.")


def _catalog(board: Board, tool: Tool) -> Check:
    return Check("catalog", Standing.OK, counted(len(query_catalog(board, tool)), "name"))


def _controls(board: Board, config: Config, tool: Tool) -> Check:
    """Even a workload that uses no GPU may show that the counters are out of reach."""
    has_workload = config.workload or config.probe or config.simulate
    config = config if has_workload else replace(config, workload=("true",))
    try:
        control = _pass_controls(board, config, tool)
    except NeedsReset:
        return Check("controls", Standing.FAILED, "SIGKILL cannot end the workload.", "Reboot.")
    except ControlFailed as error:
        if has_workload or error.is_of_the_setup or not PROFILERS[tool.name].uses_gpu:
            fix = error.fix.partition("\n")[0]  # The rest names a folder that is gone.
            return Check("controls", Standing.FAILED, error.cause, fix)
        fix = "To try the counters too: sweeper doctor -- WORKLOAD, or sweeper doctor --probe"
        return Check("controls", Standing.NOT_CHECKED, "they need a CUDA workload", fix)
    detail = f"{control.metrics[0]} gave a value in {format_duration(control.duration_s)}"
    return Check("controls", Standing.OK, detail)


def _pass_controls(board: Board, config: Config, tool: Tool) -> Attempt:
    with tempfile.TemporaryDirectory() as scratch, Journal.create(Path(scratch), config) as journal:
        context = Context(journal, board, Observer())
        board.ask("claim", sweep_id=journal.history.sweep_id, patience_s=context.patience_s)
        try:
            return Loop(context, prepare(context, tool), planner).pass_controls()
        finally:
            board.leave(is_journaled=True, has_boot_unit=False)
