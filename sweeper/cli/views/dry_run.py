"""`sweeper run --dry-run`: the plan and its command lines."""

from __future__ import annotations

import shlex
from typing import List

from sweeper.boards.board import Board
from sweeper.cli.views.terminal import show, warn
from sweeper.cli.visiting import visit
from sweeper.config.options import Config
from sweeper.data.catalogs import Listed
from sweeper.errors import SetupError
from sweeper.model.attempt import Purpose, Step
from sweeper.model.setup import Tool
from sweeper.planning.planner import preview
from sweeper.planning.selection import default_cap, idle_exclusions
from sweeper.profilers.registry import PROFILERS
from sweeper.runner import protection
from sweeper.runner.preparation import Bench, plan_for
from sweeper.runner.tools import find_tool, query_catalog
from sweeper.runner.workload import Placed
from sweeper.text.words import counted


def dry_run(config: Config) -> None:
    with visit(config) as board:
        tool = find_tool(board, config)
        workload = Placed(board, config, board.login.search_paths)
        if not (config.probe or config.copy):
            workload.find()
        profiler = PROFILERS[tool.name](tool, _catalog(board, config, tool))
        bench = Bench.of(config, profiler, workload)
        setup = bench.setup(board)
        guarded_by = protection.foresee(board, config)
    for warning in idle_exclusions(config, profiler):
        warn(warning)
    plan = plan_for(config, bench, setup)
    steps = preview(plan)
    show(f"# Board       {setup.identity}")
    show(f"# Profiler    {tool}" + ", as root" * board.profiles_as_root)
    show(f"# Protection  {guarded_by}")
    if cap := default_cap(config, setup.scope):
        show(f"# Launches    {cap}")
    attempts = counted(len(steps), "attempt")
    show(f"# Plan        {counted(len(plan.metrics), 'metric')} in {attempts}, if nothing fails")
    for verdict, reasons in (("unavailable", plan.unavailable), ("skipped", plan.skipped)):
        for metric, reason in reasons.items():
            show(f"# {verdict}: {metric}: {reason}")
    show("# ATTEMPT stands for the temporary folder that each attempt gets.")
    show(f"cd {shlex.quote(workload.cwd)}")
    trace = [Step(Purpose.TRACE)] if config.trace and profiler.can_trace else []
    for step in [Step(Purpose.TIMING), bench.control(), *trace, *steps]:
        remark = "" if step.purpose is Purpose.COLLECT else f"  # {step.purpose.value}"
        show(shlex.join(bench.command(step, "ATTEMPT")) + remark)


def _catalog(board: Board, config: Config, tool: Tool) -> List[Listed]:
    """Named metrics can be planned even where the board gives no catalog."""
    try:
        return query_catalog(board, tool)
    except SetupError as error:
        presets = PROFILERS[tool.name](tool).presets()
        named = [name for name in config.metrics if name not in presets and "*" not in name]
        if not named:
            raise
        warn(f"{error.cause}\nA real run would stop here. The metrics' names are not checked.")
        return [Listed(name) for name in (*PROFILERS[tool.name].harmless_metrics, *named)]
