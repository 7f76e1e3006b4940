"""`--top N`: time the whole workload, choose its kernels, and narrow the sweep's scope to them."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.planning import top
from sweeper.planning.evidence import counts
from sweeper.profilers.readings import Reading
from sweeper.results import kernel_series
from sweeper.results.logs import joined, read_logs
from sweeper.results.top import described
from sweeper.runner.context import Context
from sweeper.runner.preparation import Commands, record_plan


def choose_kernels(
    context: Context,
    commands: Commands,
    run_step: Callable[[Step, bool], Attempt],
    pass_timing: Callable[[], object],
) -> None:
    """Pass the timing control, and narrow the scope. If no kernel shows, it is left wide."""
    config, profiler, wants_trace = context.config, commands.profiler, context.history.wants_trace

    def traced() -> Reading:
        attempts = filter(counts, context.history.attempts)
        tries = [each for each in attempts if each.purpose is Purpose.TRACE]
        return _read(context, commands, tries[-1] if tries else run_step(Step(Purpose.TRACE), True))

    # ncu times a launch by profiling it, which is slow. But only ncu keeps to an NVTX range.
    if commands.tracer and wants_trace and not config.nvtx:
        survey = kernel_series.from_trace(profiler, traced())
        if survey.kernels:
            _narrow(context, commands, survey)
            pass_timing()
            return
    pass_timing()
    timing = _read(context, commands, context.history.attempts[-1])
    trace = traced() if profiler.can_trace and wants_trace else Reading(profiler.name)
    survey = kernel_series.from_timing(profiler, timing, trace)
    if survey.kernels:
        _narrow(context, commands, survey)
    else:
        commands.scope = replace(commands.scope, kernels=config.kernels)


def _narrow(context: Context, commands: Commands, survey: kernel_series.Survey) -> None:
    commands.scope, commands.top = top.choose(context.config, commands.scope, *survey)
    record_plan(context, commands)
    for line in described(commands.scope, commands.top):
        context.note(line)


def _read(context: Context, commands: Commands, attempt: Attempt) -> Reading:
    reader = commands.profiler_for(attempt.step)
    is_sound = attempt.outcome is Outcome.OK
    return joined(reader, read_logs(reader, context.folder(attempt.number)) if is_sound else [])
