"""Once the controls have passed: say how long a sweep will take, and fit it to its budget."""

from __future__ import annotations

from dataclasses import replace

from sweeper.journal.history import History
from sweeper.model.attempt import Purpose
from sweeper.planning.estimate import Forecast
from sweeper.planning.passes import Passes
from sweeper.planning.resets import known_to_hang
from sweeper.planning.selection import most_wanted
from sweeper.planning.top import launches_with_top
from sweeper.profilers.base import Profiler
from sweeper.runner.context import Context
from sweeper.text.words import counted, roughly

# Another way to sweep is worth naming if it saves both this share of the time and so many seconds.
_WORTH_SAYING = (0.25, 60.0)
_TOP = 5


def outlook(history: History, forecast: Forecast) -> list[str]:
    """The estimate, what it leaves out, and what would shorten it. Empty if there is none."""
    expected = forecast.estimate()
    if not expected or not expected.attempts:
        return []
    attempts = counted(expected.attempts, "attempt")
    lines = [f"about {roughly(expected.left_s)} for {attempts}, if nothing fails"]
    if forecast.guesses_passes():
        lines.append("part of that is a guess until a metric of several passes has run")
    ahead = {metric for step in forecast.steps() for metric in step.metrics}
    adds = f"about {roughly(forecast.freeze_s())}"
    if known := len(ahead & known_to_hang(history.plan)):
        lines.append(f"{counted(known, 'metric')} may freeze the board; each freezer adds {adds}")
    elif hazards := len(ahead.intersection(history.plan.hazards) - set(history.plan.proven)):
        last = counted(hazards, "instrumented metric")
        lines.append(f"{last} will run last, to be safe; a freezer would add {adds}")
    if history.config.salvage:
        lines.append("salvage follows any freeze or timeout, and is not in this estimate")
    if all(each.purpose is not Purpose.COLLECT for each in history.attempts):
        lines += _shorter_ways(history, forecast, expected.left_s)
    return lines


def _shorter_ways(history: History, forecast: Forecast, left_s: float) -> list[str]:
    """Each takes a new sweep, so they are of no use to one that has begun to collect."""
    ways = []
    if history.plan.strategy != "batch":
        batched = Forecast(history, "batch").estimate()
        ways.append(("--strategy batch", batched, "but a freezer then costs more resets"))
    if launches := _launches_with_top(history):
        fewer, now = launches
        remark = f"with {fewer:,} launches in place of {now:,}"
        ways.append((f"--top {_TOP}", forecast.estimate(share_of_launches=fewer / now), remark))
    share, seconds = _WORTH_SAYING
    return [
        f"{flag} would make it about {roughly(other.left_s)}, {remark}"
        for flag, other, remark in ways
        if other and left_s - other.left_s >= max(share * left_s, seconds)
    ]


def _launches_with_top(history: History) -> tuple[int, int] | None:
    """How many launches `--top` would profile, and how many are. None where it cannot help."""
    control, setup = history.first_passed(Purpose.CONTROL), history.setup
    if not control or not setup or history.config.top or Passes(setup).restart_the_workload:
        return None
    fewer, now = launches_with_top(control.launches, _TOP), sum(control.launches.values())
    return (fewer, now) if fewer < now else None


def fit_to_budget(context: Context, profiler: Profiler, forecast: Forecast) -> str:
    """Put the default metrics first while the budget is too short for all, and give a warning."""
    plan, budget_s = context.history.plan, context.board.pace.left_s
    expected = forecast.estimate()
    if not expected:
        return ""
    is_short = expected.attempts > 0 and expected.left_s > budget_s
    first = most_wanted(plan, profiler) if is_short else ()
    to_come = sum(metric in first for step in forecast.steps() for metric in step.metrics)
    if first != plan.first:
        context.journal.append(replace(plan, first=first))
    if not is_short:
        return ""
    order = ""
    if to_come:
        order = f"It begins with {counted(to_come, 'metric')} of the default preset. "
    return (
        f"The sweep needs about {roughly(expected.left_s)}, and {roughly(budget_s)} of its budget "
        f"is left. {order}`sweeper resume` collects what the budget does not cover."
    )
