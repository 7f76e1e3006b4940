"""Which workarounds a sweep could use, and which have been seen to work."""

from __future__ import annotations

from dataclasses import replace
from typing import Mapping, Sequence

from sweeper.errors import InputError
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Purpose
from sweeper.model.setup import Scope
from sweeper.model.verdict import Finding, Verdict
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.planning.evidence import counts
from sweeper.planning.failures import failure_of
from sweeper.planning.kernel_filters import KernelFilters
from sweeper.planning.narrowing import Narrowing
from sweeper.planning.verdicts import findings
from sweeper.profilers.base import Mode, Request
from sweeper.profilers.registry import PROFILERS


def filters_of(history: History) -> KernelFilters:
    """The kernels that the sweep's first control profiled."""
    setup, control = history.setup, history.first_passed(Purpose.CONTROL)
    assert setup
    profiled = control.launches if control and PROFILERS[setup.tool.name].uses_gpu else {}
    return KernelFilters(setup.tool.name, setup.scope, profiled)


def refusal_of(history: History, scope: Scope) -> str:
    """Why the sweep's profiler has no command for this scope. Empty if it has one."""
    assert history.setup
    tool = history.setup.tool
    try:
        PROFILERS[tool.name](tool).command(Request(Mode.METRICS, ("any",), ("app",), scope, ""))
    except InputError as error:
        return error.cause.rstrip(".")
    return ""


def why_no_replay(history: History) -> str:
    """Why application replay is no workaround for this sweep. Empty if it may be one."""
    assert history.setup
    scope = history.setup.scope
    if scope.replay_mode not in ("", "kernel"):
        return f"the sweep has --replay-mode {scope.replay_mode}"
    if scope.duration:
        return "a run that --duration ends cannot be replayed"
    if history.config.stdin:
        return "a replay would find --stdin used up"
    return refusal_of(history, filters_of(history).scope_of(APPLICATION_REPLAY))


def findings_with_workarounds(history: History, attempts: Sequence[Attempt]) -> dict[str, Finding]:
    """The findings from these attempts, with what salvage and minimising have seen to work."""
    found = findings(history.plan, attempts)
    salvaged = {each.metrics[0]: each for each in attempts if each.is_salvaged}
    narrowed = {each.metrics for each in attempts if each.purpose is Purpose.NARROW}
    for metric, finding in found.items():
        if finding.verdict is Verdict.OK:
            continue
        if attempt := salvaged.get(metric):
            finding = replace(finding, workaround=attempt.step.workaround, is_salvaged=True)
            said = [f"salvaged: {finding.workaround}", attempt.shortfalls.get(metric, "")]
        elif (metric,) in narrowed and finding.worst:
            finding = _with_minimised(history, found, finding)
            said = [str(finding.workaround or "")]
        else:
            continue
        found[metric] = replace(finding, reason="; ".join(filter(None, [finding.reason, *said])))
    return found


def failed_workarounds(history: History) -> dict[str, list[Workaround]]:
    """Give, by metric, those under which salvage or minimising last saw it fail."""
    has_failed: dict[tuple[str, Workaround], bool] = {}
    for each in filter(counts, history.trusted_attempts):
        workaround = each.step.workaround
        if each.purpose is Purpose.NARROW and each.step.scope.get("replay_mode") == "application":
            workaround = APPLICATION_REPLAY
        if workaround and len(each.metrics) == 1:
            has_failed[each.metrics[0], workaround] = each.failed
    found: dict[str, list[Workaround]] = {}
    for (metric, workaround), failed in has_failed.items():
        if failed:
            found.setdefault(metric, []).append(workaround)
    return found


def _with_minimised(history: History, found: Mapping[str, Finding], finding: Finding) -> Finding:
    failure = failure_of(history, found, [finding.metric])
    narrowing = Narrowing(failure, filters_of(history), not why_no_replay(history))
    for attempt in history.attempts:
        narrowing.observe(attempt)
    return replace(finding, workaround=narrowing.result().workaround)
