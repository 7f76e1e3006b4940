"""Put a board, a profiler and a workload together, and check that they are still the same."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from sweeper.boards.board import Board
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.journal.directory import LOGS
from sweeper.journal.records import Catalog
from sweeper.model.attempt import Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.setup import Scope, Setup, Tool
from sweeper.planning import selection
from sweeper.profilers.base import Mode, Profiler, Request
from sweeper.profilers.registry import PROFILERS
from sweeper.runner.context import Context
from sweeper.runner.earlier import what_is_known
from sweeper.runner.tools import find_tool, query_catalog
from sweeper.runner.workload import Placed

_MODES = {Purpose.TIMING: Mode.TIMING, Purpose.TRACE: Mode.TRACE, Purpose.NATIVE: Mode.NATIVE}


@dataclass(frozen=True)
class Bench:
    """All that it takes to turn a step into a command line."""

    profiler: Profiler
    workload: Placed
    scope: Scope
    control_metric: str
    spare_metric: str = ""  # For the first control, should the other one fail it.

    @classmethod
    def of(cls, config: Config, profiler: Profiler, workload: Placed) -> Bench:
        scope = selection.scope_for(config, type(profiler))
        bench = cls(profiler, workload, scope, *selection.control_metrics(config, profiler))
        bench.command(bench.control(), "")  # Refuses options that this profiler does not have.
        return bench

    def control(self) -> Step:
        return Step(Purpose.CONTROL, (self.control_metric,))

    def command(self, step: Step, directory: str, trace_s: int = 0) -> list[str]:
        mode, scope = _MODES.get(step.purpose, Mode.METRICS), replace(self.scope, **step.scope)
        request = Request(mode, step.metrics, self.workload.command, scope, directory, trace_s)
        return self.profiler.command(request)

    def setup(self, board: Board) -> Setup:
        return Setup(board.identity, self.profiler.tool, self.workload.describe(), self.scope)


def plan_for(config: Config, bench: Bench, setup: Setup, sweep_id: str = "") -> Plan:
    earlier = what_is_known(setup, [Path(path) for path in config.history], [LOGS], sweep_id)
    return selection.make_plan(config, bench.profiler, earlier)


def check_board(context: Context) -> None:
    """Another board has another boot id too, so this comes before any talk of a reset."""
    if before := context.history.setup:
        _refuse_change(before, replace(before, identity=context.board.identity))


def prepare(context: Context, tool: Tool | None) -> Bench:
    board, config, history = context.board, context.config, context.history
    before = history.setup if history.is_under_way else None
    tool = tool or find_tool(board, config)
    if not before:
        context.journal.append(Catalog(tuple(query_catalog(board, tool))))
    paths = before.workload.search_paths if before else board.login.search_paths
    workload = Placed(board, config, paths)
    if not before:
        workload.install()
    workload.find()
    bench = Bench.of(config, PROFILERS[tool.name](tool, history.catalog), workload)
    if before:
        _refuse_change(before, bench.setup(board))
    else:
        for warning in selection.idle_exclusions(config, bench.profiler):
            context.observer.warn(warning)
        record_plan(context, bench)
    passed = history.first_passed(Purpose.CONTROL)
    if passed and not config.control_metric:
        return replace(bench, control_metric=passed.metrics[0])
    return bench


def record_plan(context: Context, bench: Bench) -> None:
    """Called again after the first run, which shows which of the named files are output."""
    history, setup = context.history, bench.setup(context.board)
    if setup != history.setup or not history.is_planned:
        plan = plan_for(context.config, bench, setup, history.sweep_id)
        context.journal.append(setup)
        context.journal.append(plan)


def _refuse_change(before: Setup, now: Setup) -> None:
    if difference := before.first_difference(now):
        field, old, new = difference
        raise SetupError(
            f"The {field} has changed since this sweep began: it was '{old}' and is now '{new}'.",
            "Results from both would not belong in one table. Put it back, or start a new sweep.",
        )
