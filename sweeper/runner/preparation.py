"""Put a board, a profiler and a workload together, and check that they are still the same."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from sweeper.boards.board import Board
from sweeper.config.options import Config
from sweeper.errors import InputError
from sweeper.journal.directory import LOGS
from sweeper.journal.records import Catalog
from sweeper.model.attempt import Purpose, Step
from sweeper.model.setup import Scope, Setup, Tool, Top
from sweeper.planning import selection
from sweeper.planning.passes import chip_for
from sweeper.profilers.base import Mode, Profiler, Request
from sweeper.profilers.registry import PROFILERS, TRACERS
from sweeper.runner.changes import check_files
from sweeper.runner.context import Context
from sweeper.runner.earlier import what_is_known
from sweeper.runner.patience import Lasting
from sweeper.runner.tools import find_tracer, query_catalog
from sweeper.runner.workload import BoardWorkload

_MODES = {Purpose.TIMING: Mode.TIMING, Purpose.TRACE: Mode.TRACE, Purpose.NATIVE: Mode.NATIVE}


@dataclass
class Commands:
    """All that it takes to turn a step into a command line. Only `--top` changes it, once."""

    profiler: Profiler
    workload: BoardWorkload
    scope: Scope
    control_metric: str
    spare_metric: str = ""  # For the first control, should the other one fail it.
    tracer: Profiler | None = None  # It takes the trace, where `profiler` cannot.
    top: Top | None = None

    @classmethod
    def of(cls, config: Config, profiler: Profiler, workload: BoardWorkload) -> Commands:
        scope = selection.scope_for(config, type(profiler))
        if config.top:
            _check_top(config, profiler)
            # All are timed first.
            scope = replace(scope, kernels="", launch_skip=0, launch_count=None)
        control, *spare = selection.control_metrics(config, profiler)
        commands = cls(profiler, workload, scope, control, spare[0] if spare else "")
        commands.for_step(commands.control(), "")  # Refuses options that the profiler lacks.
        return commands

    @property
    def trace_purpose(self) -> Purpose:
        """A profiler without metrics has no summary but its trace, so one run serves as both."""
        return Purpose.TRACE if self.profiler.catalog_queries else Purpose.TIMING

    def control(self) -> Step:
        return Step(Purpose.CONTROL, (self.control_metric,))

    def profiler_for(self, step: Step) -> Profiler:
        return self.tracer if self.tracer and step.purpose is Purpose.TRACE else self.profiler

    def for_step(self, step: Step, directory: str, trace_s: int = 0) -> list[str]:
        if step.purpose is Purpose.PLAIN:
            return list(self.workload.command)
        return self.profiler_for(step).command(self.request(step, directory, trace_s))

    def request(self, step: Step, directory: str, trace_s: int = 0) -> Request:
        mode, scope = _MODES.get(step.purpose, Mode.METRICS), replace(self.scope, **step.scope)
        if self.profiler_for(step) is not self.profiler:
            scope = scope.for_tracer()
        return Request(mode, step.metrics, self.workload.command, scope, directory, trace_s)

    def setup(self, board: Board) -> Setup:
        workload, tracer = self.workload.describe(), self.tracer.tool if self.tracer else None
        return Setup(board.identity, self.profiler.tool, workload, self.scope, tracer, self.top)


def check_board(context: Context) -> None:
    """Another board has another boot id too, so this comes before any talk of a reset."""
    if before := context.history.setup:
        _refuse_change(before, replace(before, identity=context.board.identity))


def prepare(context: Context, tool: Tool, is_unattended: bool = False) -> Commands:
    """The set-up and the plan are made anew until a control has passed, and then only checked."""
    board, config, history = context.board, context.config, context.history
    if history.setup and history.is_under_way:
        workload = BoardWorkload(board, config, history.setup.workload.search_paths)
        workload.find()
        commands = Commands.of(config, PROFILERS[tool.name](tool, history.catalog), workload)
        if (tracer := history.setup.tracer) and board.programs([tracer.path]):
            commands = replace(commands, tracer=PROFILERS[tracer.name](tracer))
        if config.top:
            commands = replace(commands, scope=history.setup.scope, top=history.setup.top)
        _refuse_change(history.setup, replace(history.setup, tool=tool))
        check_files(context, workload, history.last_attempt if is_unattended else None)
    else:
        context.journal.append(Catalog(query_catalog(board, tool)))
        workload = BoardWorkload(board, config, board.login.search_paths)
        if not config.setup:  # That may be among the files, so they went before it.
            workload.install()
        workload.find()
        commands = plan_sweep(context, tool, workload)
    return commands


def plan_sweep(context: Context, tool: Tool, workload: BoardWorkload) -> Commands:
    profiler = PROFILERS[tool.name](tool, context.history.catalog)
    commands = Commands.of(context.config, profiler, workload)
    commands = replace(commands, tracer=_tracer_for(context, tool))
    for warning in selection.idle_exclusions(context.config, profiler):
        context.warn(warning)
    record_plan(context, commands)
    plan = context.history.plan
    will_salvage = context.config.salvage and plan.skipped
    if not will_salvage and (warning := selection.nothing_to_collect(plan)):
        context.warn(warning)
    if warning := selection.names_left_out(context.config, plan):
        context.warn(warning)
    return commands


def record_plan(context: Context, commands: Commands) -> None:
    """Called again after the first run, which shows which of the named files are output."""
    config, history, setup = context.config, context.history, commands.setup(context.board)
    if setup != history.setup or not history.is_planned:
        earlier = earlier_for(context, setup)
        plan = selection.make_plan(config, commands.profiler, earlier, chip_for(setup))
        context.journal.append(setup)
        context.journal.append(plan)


def _check_top(config: Config, profiler: Profiler) -> None:
    if not profiler.uses_gpu:
        raise InputError(
            f"{profiler.name} sees no kernels for --top to choose from.",
            "Drop --top, or choose nvprof or ncu.",
        )
    if selection.only_traces(config, profiler):
        raise InputError(
            "--top chooses the kernels whose metrics are collected, and this sweep collects none.",
            "Drop --top, or give --metrics with nvprof or ncu.",
        )


def earlier_for(context: Context, setup: Setup) -> selection.Earlier:
    if context.campaign and context.campaign.what_is_known:
        return context.campaign.what_is_known(setup)
    named = list(map(Path, context.config.history))
    earlier = what_is_known(setup, named, [LOGS], context.history.sweep_id)
    return earlier._replace(salvaged_in_vain=frozenset()) if context.config.retest else earlier


def _tracer_for(context: Context, tool: Tool) -> Profiler | None:
    kind, board = TRACERS.get(tool.name), context.board
    if not kind or not context.config.trace or context.history.job:
        return None
    if tracer := find_tracer(board, kind):
        return kind(tracer)
    if not context.history.setup:
        context.note(
            f"There is no working {kind.name} on {board.name}, so the report will have no "
            f"timeline. {kind.install_hint}"
        )
    return None


def _refuse_change(before: Setup, now: Setup) -> None:
    if difference := before.first_difference(now):
        field, old, new = difference
        raise Lasting(
            f"The {field} has changed since this sweep began: it was '{old}' and is now '{new}'.",
            "Results from both would not belong in one table. Put it back, or start a new sweep.",
        )
