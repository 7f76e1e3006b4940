"""A dry run's plan and command lines, as a shell script."""

from __future__ import annotations

import shlex

from sweeper.campaign.description import Campaign
from sweeper.campaign.dry_run import Preview
from sweeper.cli.views.terminal import show
from sweeper.model.attempt import Purpose
from sweeper.planning.resets import warning_about
from sweeper.results.launches import profiled_in, warning_before
from sweeper.runner.dry_run import ATTEMPT_FOLDER, DryRun
from sweeper.text.words import counted


def show_dry_run(dry_run: DryRun) -> None:
    history = dry_run.history
    setup, plan = history.setup, history.plan
    assert setup
    show(f"# Board       {setup.identity}")
    show(f"# Profiler    {setup.tool}{', as root' if dry_run.as_root else ''}")
    show(f"# Protection  {dry_run.protection.description}")
    if launches := profiled_in(history):
        show(f"# Launches    {launches}")
    if history.config.top:
        show("# Top         a real run adds the filter for those kernels to these commands")
    attempts = counted(sum(bool(each.collection) for each in history.attempts), "attempt")
    if plan.metrics:
        metrics = counted(len(plan.metrics), "metric")
        show(f"# Plan        {metrics} in {attempts}, if nothing fails")
    if history.config.salvage:
        show("# Salvage     follows, for each metric that freezes, times out or froze before")
    for warning in filter(None, (warning_before(history), warning_about(history))):
        show(f"# Warning     {warning}")
    for verdict, reasons in (("unavailable", plan.unavailable), ("skipped", plan.skipped)):
        for metric, reason in reasons.items():
            show(f"# {verdict}: {metric}: {reason}")
    show(f"# {ATTEMPT_FOLDER} stands for the temporary folder that each attempt gets.")
    show(f"cd {shlex.quote(setup.workload.cwd)}")
    _show_hook("setup", history.config.setup)
    for attempt in history.attempts:
        remark = "" if attempt.purpose is Purpose.COLLECT else f"  # {attempt.purpose.value}"
        show(shlex.join(attempt.command) + remark)
    _show_hook("teardown", history.config.teardown)


def _show_hook(name: str, command: str) -> None:
    if command:
        show(f"{shlex.join(['sh', '-c', command])}  # {name}")


def show_preview(preview: Preview) -> None:
    show(f"### {preview.member.name}: {preview.task.title}", "bold")
    if preview.task.shares:
        show("# Shared      with boards of its kind and release; together they run this plan once")
    if preview.dry_run:
        show_dry_run(preview.dry_run)
    else:
        show(f"# Place       {' or '.join(preview.places)}")
        show("# A dry run reserves no place, so it cannot ask this board for its metrics.")
    show()


def show_order(campaign: Campaign) -> None:
    """List a campaign's sweeps in order. Only the first of each workload has its plan shown."""
    for member in campaign.members:
        if not any(task.repeat for task in member.tasks):
            continue
        show(f"### {member.name}: {counted(len(member.tasks), 'sweep')}, in this order", "bold")
        for task in member.tasks:
            config = task.config
            variables = (f"{name}={shlex.quote(value)}" for name, value in config.env.items())
            command = " ".join([*variables, shlex.join(config.workload)]).strip()
            setup = f"setup: {config.setup}" if config.setup else ""
            show("  ".join(filter(None, [f"# {task.title}:", command, setup])))
