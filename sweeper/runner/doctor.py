"""The checks that a sweep makes before its first metric, each reported on its own."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum
from typing import Callable, Iterator, NamedTuple

from sweeper.boards.board import Board
from sweeper.config.options import Config
from sweeper.errors import SetupError, SweeperError
from sweeper.journal.records import Resumed
from sweeper.model.attempt import Attempt, Purpose, Step, power_mode_of
from sweeper.model.setup import Tool
from sweeper.planning.controls import ControlFailed
from sweeper.planning.estimate import Forecast
from sweeper.planning.schedule import planner
from sweeper.planning.selection import scope_for
from sweeper.profilers.base import Profiler
from sweeper.profilers.registry import PROFILERS, TRACERS
from sweeper.results.launches import profiled
from sweeper.runner import protection, readiness
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.loop import Loop
from sweeper.runner.observer import Observer
from sweeper.runner.outlook import outlook
from sweeper.runner.preparation import prepare
from sweeper.runner.readiness import Progress
from sweeper.runner.tools import find_tool, find_tracer, query_catalog
from sweeper.runner.visit import visit
from sweeper.text.words import counted, format_duration


class Grade(str, Enum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    NOT_CHECKED = "not checked"


class Check(NamedTuple):
    name: str
    standing: Grade
    detail: str
    fix: str = ""


def check_up(config: Config, observer: Observer) -> list[Check]:
    checks: list[Check] = []
    try:
        with visit(config, observer) as context:
            checks.extend(_checks(context))
    except SetupError as error:
        checks.append(Check("connection", Grade.FAILED, error.cause, error.fix))
    return checks


def _checks(context: Context) -> Iterator[Check]:
    board, config = context.board, context.config
    identity = board.identity
    versions = f"kernel {identity.kernel}" + (f", CUDA {identity.cuda}" if identity.cuda else "")
    remark = "" if identity.is_jetson else " (no Jetson)"
    yield Check("board", Grade.OK, f"{identity}{remark}, {versions}")
    yield _conditions(board, config)
    yield _tried("watchdog", lambda: _watchdog(board, config))
    yield _boot(board)
    try:
        tool = find_tool(board, config)
    except SweeperError as error:
        yield Check("profiler", Grade.FAILED, error.cause, error.fix)
        return
    user = "root" if board.profiles_as_root else board.login.user
    if tool.path:
        yield Check("profiler", Grade.OK, f"{tool} at {tool.path}, run as {user}")
    kind = PROFILERS[tool.name]
    if launches := profiled(config, scope_for(config, kind), kind):
        yield Check("launches", Grade.OK, launches)
    if config.trace and tool.name in TRACERS:
        yield _timeline(board, TRACERS[tool.name])
    if kind.catalog_queries:
        catalog = _tried("catalog", lambda: _catalog(board, tool))
        yield catalog
        if catalog.standing is not Grade.OK:
            return
    controls = _tried("controls", lambda: _controls(context, tool))
    yield controls
    if config.has_workload and controls.standing is Grade.OK:
        yield from _estimate(context)


def _tried(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except SweeperError as error:
        return Check(name, Grade.FAILED, error.cause, error.fix)


def _conditions(board: Board, config: Config) -> Check:
    now = board.conditions()
    free, degrees = now.get("free_memory_bytes"), now.get("temperature_c")
    parts = [
        f"{free / 2**30:.1f} GB of RAM free" if free is not None else "",
        f"{degrees:.0f} C" if degrees is not None else "",
        f"power mode {mode}" if (mode := power_mode_of(now)) else "",
    ]
    detail = ", ".join(filter(None, parts))
    if free is not None and free < 2 * config.min_free_memory:
        return Check("conditions", Grade.WARNING, detail, "Close the desktop to free some RAM.")
    if degrees is not None and degrees >= config.max_temperature:
        return Check("conditions", Grade.WARNING, detail, "A sweep would wait for it to cool.")
    setter = readiness.power_mode_setter(board)
    if setter and setter.progress is not Progress.SUCCEEDED:
        doubt = f"{detail}, which may not be in force: {setter}"
        return Check("conditions", Grade.WARNING, doubt, setter.hint)
    return Check("conditions", Grade.OK, detail)


def _watchdog(board: Board, config: Config) -> Check:
    protection.check(board, config)
    foreseen = protection.foresee(board, config)
    resets_a_dead_kernel = board.own_protection or (foreseen.timeout_s and not foreseen.is_software)
    is_wanted = foreseen.can_reset or board.identity.is_jetson
    if resets_a_dead_kernel or not is_wanted:
        return Check("watchdog", Grade.OK, foreseen.description)
    fix = "After a freeze, cycle the power, or sweep from a host with --power-command."
    return Check("watchdog", Grade.WARNING, foreseen.description, fix)


def _boot(board: Board) -> Check:
    verifier = readiness.boot_verifier(board)
    if not verifier:
        return Check("boot", Grade.OK, "no verification is needed")
    if verifier.progress is Progress.SUCCEEDED:
        return Check("boot", Grade.OK, str(verifier))
    is_fatal = verifier.progress is not Progress.PENDING and readiness.can_be_stranded(board)
    return Check("boot", Grade.FAILED if is_fatal else Grade.WARNING, str(verifier), verifier.hint)


def _timeline(board: Board, kind: type[Profiler]) -> Check:
    if tracer := find_tracer(board, kind):
        return Check("timeline", Grade.OK, f"{tracer} at {tracer.path}")
    lack = f"there is no working {kind.name}, so a report would have none"
    return Check("timeline", Grade.WARNING, lack, kind.install_hint)


def _catalog(board: Board, tool: Tool) -> Check:
    names = {entry.name.lower() for entry in query_catalog(board, tool)}  # nvprof lists some twice.
    return Check("catalog", Grade.OK, counted(len(names), "name"))


def _controls(context: Context, tool: Tool) -> Check:
    """Run the controls. Without a workload, `true` may still show that the counters are denied."""
    has_workload = context.config.has_workload
    if not has_workload:
        context.journal.append(Resumed(replace(context.config, workload=("true",))))
    try:
        control = _pass_controls(replace(context, observer=Observer()), tool, has_workload)
    except NeedsReset:
        return Check("controls", Grade.FAILED, "SIGKILL cannot end the workload.", "Reboot.")
    except ControlFailed as error:
        if has_workload or error.is_of_the_setup or not PROFILERS[tool.name].uses_gpu:
            fix = error.fix.partition("\n")[0]  # The rest names a folder that is gone.
            return Check("controls", Grade.FAILED, error.cause, fix)
        fix = "To try the counters too: sweeper doctor -- WORKLOAD, or sweeper doctor --probe"
        return Check("controls", Grade.NOT_CHECKED, "they need a CUDA workload", fix)
    passed = f"{control.metrics[0]} gave a value" if control.metrics else "the workload ran"
    return Check("controls", Grade.OK, f"{passed} in {format_duration(control.duration_s)}")


def _pass_controls(context: Context, tool: Tool, is_for_an_estimate: bool) -> Attempt:
    context.board.claim(context.history.sweep_id, context.patience_s)
    try:
        loop = Loop(context, prepare(context, tool), planner)
        control = loop.pass_controls()
        if is_for_an_estimate:  # It prices batches too, whatever the strategy.
            loop.time_replay([Step(Purpose.COLLECT, context.history.plan.metrics)])
        return control
    finally:
        context.board.leave(is_journaled=True, has_boot_unit=False)


def _estimate(context: Context) -> Iterator[Check]:
    history, budget_s = context.history, context.config.budget
    forecast = Forecast(history)
    expected, lines = forecast.estimate(), outlook(history, forecast)
    if not expected or not lines:
        return
    detail = f"{counted(len(history.plan.metrics), 'metric')}: " + "\n".join(lines)
    if budget_s is not None and expected.left_s > budget_s:
        fix = f"A budget of {format_duration(budget_s)} will not cover it."
        yield Check("estimate", Grade.WARNING, detail, fix)
    else:
        yield Check("estimate", Grade.OK, detail)
