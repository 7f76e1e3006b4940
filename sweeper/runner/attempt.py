"""Run one attempt: the intent is on disk before it starts, and its output before its outcome."""

from __future__ import annotations

import os
import shlex
from dataclasses import replace
from pathlib import Path

import psutil

from sweeper import durable
from sweeper.boards.orders import Ended, Order
from sweeper.errors import SetupError, StoppedEarly
from sweeper.journal.history import History
from sweeper.journal.records import End, Start
from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.planning import controls
from sweeper.planning.kernel_filters import function_name
from sweeper.planning.limits import longest_s
from sweeper.profilers.base import LOG_PATTERN
from sweeper.profilers.log_files import MAX_FILE_MB
from sweeper.runner import duration, plain_run, readiness, tracing
from sweeper.runner.changes import check_files
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.judge import Judge, judge_plain_run
from sweeper.runner.preparation import Commands
from sweeper.runner.recovery import declare_wedge


def run_attempt(
    context: Context,
    commands: Commands,
    step: Step,
    limit_s: float,
    remaining: int | None,
) -> None:
    """Run the step. Afterwards, the history's last attempt says what became of it."""
    history = context.history
    if seconds := commands.scope.duration:
        seconds *= duration.Stretch.of(history, step).factor
        commands = replace(commands, scope=replace(commands.scope, duration=seconds))
    started = _begin(context, commands, step, limit_s)
    context.observer.started(started, remaining)
    folder = context.folder(started.number)
    durable.make_directory(folder.path)
    keep = _FileSink(folder.path)
    keep(folder.command.name, 0, os.fsencode(shlex.join(started.command) + "\n"))
    order = _order(context, commands, started)
    if started.is_for_figures:
        order = plain_run.order_for_figures(order, folder, context.config)
    try:
        ended = context.board.run(started.number, order, keep)
    finally:
        commands.profiler_for(step).make_log(folder.path)
        if started.is_for_figures:
            plain_run.shorten_output(folder, context.config)
    if ended.stuck:  # It stays open: the reset will say how it ended.
        stuck = f"SIGKILL could not end {', '.join(ended.stuck)}"
        declare_wedge(context, controls.cause_of_wedge(history, started).number, stuck)
        raise NeedsReset
    context.journal.append(_judged(context, commands, started, ended))
    context.observer.ended(history.by_number[started.number])
    if ended.refused:
        raise SetupError(
            f"sweeper has no permission to kill {', '.join(ended.refused)}.",
            "End it yourself. If the workload uses sudo, pass --sudo on.",
        )
    if history.is_under_way:
        check_files(context, commands.workload, history.last_attempt)


def _judged(context: Context, commands: Commands, started: Attempt, ended: Ended) -> End:
    step, folder, now = started.step, context.folder(started.number), context.board.pace.now
    if step.purpose is Purpose.PLAIN:
        end = judge_plain_run(started, folder, ended)
        if started.is_for_figures:
            return plain_run.with_figures(end, folder, context.config)
        return end
    profiler = commands.profiler_for(step)
    expected = _expected_launches(context.history, step) if profiler.uses_gpu else {}
    began_at, stretch = now(), duration.Stretch()
    if commands.scope.duration:
        stretch = duration.Stretch.of(context.history, step)
        ended = replace(ended, at_duration=duration.has_ended_workload(profiler, folder, ended))
    end = Judge(profiler, started, folder, commands.workload.command, expected, stretch).end(ended)
    return replace(end, reading_s=round(now() - began_at, 4))


def _expected_launches(history: History, step: Step) -> dict[str, int]:
    """How many launches of each kernel the step ought to see. Empty if no control tells."""
    control = history.first_passed(Purpose.CONTROL)
    if not control or step.purpose.is_control or (step.scope and not step.workaround):
        return {}
    if not step.workaround:
        return control.launches
    launches, left_out = control.launches.items(), step.workaround.without
    return {kernel: count for kernel, count in launches if function_name(kernel) not in left_out}


def _begin(context: Context, commands: Commands, step: Step, limit_s: float) -> Attempt:
    board, history = context.board, context.history
    conditions = readiness.conditions_when_cool(context)
    _check_disk(context)
    number = (history.last_attempt.number if history.last_attempt else 0) + 1
    while context.folder(number).path.exists():  # Its journal lines were lost; its files stay.
        number += 1
    trace_s = tracing.length_s(history) if step.purpose is commands.trace_purpose else 0
    context.journal.append(
        Start(
            number,
            **vars(step),
            command=tuple(commands.for_step(step, _folder_on_board(context, number), trace_s)),
            limit_s=limit_s + duration.added_to_limit_s(commands.scope.duration),
            boot_id=board.boot_id,
            conditions=conditions,
        )
    )
    return history.by_number[number]


def _folder_on_board(context: Context, number: int) -> str:
    return f"{context.board.scratch}/{number}"


def _order(context: Context, commands: Commands, started: Attempt) -> Order:
    config, profiler = context.config, commands.profiler_for(started.step)
    folder = context.folder(started.number)
    native = profiler.native if started.purpose is Purpose.NATIVE else None
    report = (f"*{native.file_name}",) if native else ()
    request = commands.request(started.step, _folder_on_board(context, started.number))
    is_automatic = config.timeout is None  # The user's own limit is a hard one.
    is_profiled = started.purpose is not Purpose.PLAIN
    return Order(
        argv=started.command,
        environment=commands.workload.environment,
        limit_s=longest_s(started.limit_s) if is_automatic else started.limit_s,
        quiet_s=started.limit_s if is_automatic else 0.0,
        cwd=commands.workload.cwd,
        stdin=commands.workload.stdin,
        inputs=profiler.input_files(request) if is_profiled else {},
        leftovers=profiler.leftovers,
        files=(LOG_PATTERN, *report, *profiler.raw_files),
        streams=(folder.stdout.name, folder.stderr.name, folder.kernel_log.name),
        max_output=config.max_output,
        max_log=Order.max_log if report else MAX_FILE_MB * 2**20,
        min_free_memory=config.min_free_memory,
        min_free_disk=config.min_free_disk,
        patience_s=context.patience_s,
        duration=duration.limit_for_agent(
            commands.scope.duration, profiler if is_profiled else None
        ),
        after_kill=tuple(profiler.cleanup_after_kill(request.scope)) if is_profiled else (),
    )


def _check_disk(context: Context) -> None:
    """Stop the sweep while there is still room for its tables."""
    disk = psutil.disk_usage(str(context.journal.directory))
    if disk.free < min(context.config.min_free_disk, disk.total / 20):
        raise StoppedEarly(
            f"The disk that holds {context.journal.directory} is nearly full: "
            f"{disk.free / 2**20:.1f} MB of space is left.",
            "Free some space. Nothing is lost.",
        )


class _FileSink:
    """Takes pieces of files from the board, and has each on disk before the next."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lengths: dict[str, int] = {}

    def __call__(self, name: str, offset: int, data: bytes) -> None:
        file = self._path / Path(name).name
        known = self._lengths.get(name)
        if known not in (None, offset):
            os.truncate(file, offset)
        durable.append(file, data)
        if known is None:
            durable.sync_directory(self._path)
        self._lengths[name] = offset + len(data)
