"""A dry run is the real plan and the real loop, with attempts that pass without being run."""

from __future__ import annotations

from typing import NamedTuple

from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.errors import SetupError
from sweeper.journal.history import History
from sweeper.journal.records import Catalog, End, JobBegun, Start
from sweeper.model.attempt import Outcome, Step
from sweeper.model.protection import Protection
from sweeper.model.setup import Tool
from sweeper.planning.schedule import planner
from sweeper.profilers.registry import PROFILERS
from sweeper.runner import protection
from sweeper.runner.context import Context
from sweeper.runner.jobs.job import Job
from sweeper.runner.loop import Loop
from sweeper.runner.observer import Observer
from sweeper.runner.preparation import Commands, plan_sweep
from sweeper.runner.tools import find_tool, query_catalog
from sweeper.runner.visit import visit
from sweeper.runner.workload import BoardWorkload

ATTEMPT_FOLDER = "ATTEMPT"


class DryRun(NamedTuple):
    history: History
    protection: Protection
    as_root: bool


def dry_run(config: Config, observer: Observer, job: Job | None = None) -> DryRun:
    with visit(config, observer) as context:
        board = context.board
        if job:
            context.journal.append(JobBegun(job.to_json()))
        tool = find_tool(board, config)
        workload = BoardWorkload(board, config, board.login.search_paths)
        if not (config.probe or config.copy or config.setup):  # A real run may put it there.
            workload.find()
        context.journal.append(Catalog(_catalog(context, tool)))
        commands = plan_sweep(context, tool, workload)
        Loop(context, commands, job.steps if job else planner, _pretend).run()
        return DryRun(context.history, protection.foresee(board, config), board.profiles_as_root)


def _pretend(context: Context, commands: Commands, step: Step, *_: object) -> None:
    number = len(context.history.by_number) + 1
    command = tuple(commands.for_step(step, ATTEMPT_FOLDER))
    context.journal.append(Start(number, **vars(step), command=command))
    context.journal.append(End(number, Outcome.OK, delivered=step.metrics))


def _catalog(context: Context, tool: Tool) -> tuple[Listed, ...]:
    """Ask for the board's catalog. If it gives none, list the metrics that the user named."""
    try:
        return query_catalog(context.board, tool)
    except SetupError as error:
        profiler = PROFILERS[tool.name](tool)
        presets = profiler.presets()
        named = [name for name in context.config.metrics if name not in presets and "*" not in name]
        if not named:
            raise
        unchecked = "A real run would stop here. The metrics' names are not checked."
        context.warn(f"{error.cause}\n{unchecked}")
        return tuple(Listed(name) for name in (*profiler.harmless_metrics, *named))
