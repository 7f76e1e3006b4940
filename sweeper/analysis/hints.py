"""Costs that are easy to miss in a time summary, and often easy to remove."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from sweeper.analysis.display import amount, duration, share
from sweeper.analysis.phases import Phase, Phases
from sweeper.analysis.times import TimeSummary
from sweeper.analysis.trace import Trace
from sweeper.profilers.readings import Timing
from sweeper.text.words import counted

HEAVY_SHARE = 0.1  # Of all API time.
HEAVY_S = 0.001
MANY_COPIES = 100
SMALL_COPY_BYTES = 64 * 1024
SHORT_COPY_S = 10e-6  # Stands in for the size where there is no trace.

_ALLOCATES = re.compile(r"cuda(Malloc|HostAlloc)|cuMem(Host)?Alloc")
_FREES = re.compile(r"cudaFree|cuMemFree")
_WAITS = re.compile(r"cu(da)?(\w*Synchronize|Memcpy)")
_COPY = "[CUDA memcpy"
_NAMED_CALLS = 3
_MOSTLY = 0.5
_USE_A_POOL = "Allocate once, outside the loop, or take buffers from a pool."
_REUSE = "Keep buffers and reuse them."


class Hint(NamedTuple):
    title: str
    text: str


class _Cost(NamedTuple):
    seconds: float
    hint: Hint


def hints(summary: TimeSummary, trace: Trace) -> list[Hint]:
    """Give the hints that apply, the largest cost first."""
    phases = Phases(trace)
    costs = [
        *_paid_once(phases),
        *_steady(phases, summary),
        *_untraced(phases, summary),
        *_small_copies(summary, trace),
    ]
    return [cost.hint for cost in sorted(costs, key=lambda cost: cost.seconds, reverse=True)]


def _is_heavy(seconds: float, api_s: float) -> bool:
    return seconds >= max(HEAVY_SHARE * api_s, HEAVY_S)


def _paid_once(phases: Phases) -> Iterator[_Cost]:
    first, last = phases.costs[Phase.START_UP], phases.costs[Phase.SHUT_DOWN]
    if _is_heavy(first.total_s, phases.api_s):
        text = (
            f"Before the first kernel, {_spent(phases, Phase.START_UP)} A process pays this once, "
            "as it creates the context and loads libraries and data. Leave it out when you time "
            "the work, and keep the process running between inputs."
        )
        yield _Cost(first.total_s, Hint("Start-up", text))
    if _is_heavy(last.total_s, phases.api_s):
        text = f"After the last GPU work, {_spent(phases, Phase.SHUT_DOWN)} No kernel waits for it."
        yield _Cost(last.total_s, Hint("Shut-down", text))


def _spent(phases: Phases, phase: Phase) -> str:
    costs = phases.costs[phase]
    longest = costs.longest_first()[:_NAMED_CALLS]
    calls = ", ".join(f"{name} {duration(seconds)}" for name, seconds in longest)
    return (
        f"API calls took {duration(costs.total_s)}, {share(costs.total_s, phases.api_s)} of the "
        f"traced API time. The longest: {calls}."
    )


def _steady(phases: Phases, summary: TimeSummary) -> Iterator[_Cost]:
    costs = phases.costs[Phase.STEADY]
    partly_traced = {row.name for row in summary.api if _is_untraced(row, phases)}
    for name, seconds in costs.longest_first():
        is_told_by_summary = name in partly_traced and not _WAITS.match(name)
        if is_told_by_summary or not _is_heavy(seconds, phases.api_s):
            continue
        if advice := _steady_advice(name, phases):
            text = (
                f"From the first kernel on, {counted(costs.calls[name], 'call')} took "
                f"{duration(seconds)}, {share(seconds, phases.api_s)} of the traced API time."
            )
            yield _Cost(seconds, Hint(f"Heavy {name}", f"{text} {advice}"))


def _steady_advice(name: str, phases: Phases) -> str:
    if _ALLOCATES.match(name):
        return _USE_A_POOL
    if not (_FREES.match(name) or _WAITS.match(name)):
        return ""
    busy = phases.gpu_busy_share(Phase.STEADY, name)
    if busy is None:
        return _REUSE if _FREES.match(name) else ""
    if busy < _MOSTLY:
        idle = f"The GPU was idle for {1 - busy:.0%} of that, so it is the calls' own cost."
        return f"{idle} {_REUSE if _FREES.match(name) else 'Make fewer of them.'}"
    working = f"The GPU was busy for {busy:.0%} of that"
    if _FREES.match(name):
        return f"{working}, and freeing waits for it to finish. {_REUSE}"
    return f"{working}, so they wait for it. Shorten its work, or give the CPU some meanwhile."


def _is_untraced(row: Timing, phases: Phases) -> bool:
    """Tell whether the trace lacks some of these calls, as it can end before the run does."""
    return phases.calls(row.name) < row.calls


def _untraced(phases: Phases, summary: TimeSummary) -> Iterator[_Cost]:
    """Find heavy calls in the summary alone. It has no clock, so start-up is only suspected."""
    api_s = sum(row.total_s for row in summary.api)
    for row in summary.api:
        is_open = _is_untraced(row, phases) and not _WAITS.match(row.name)
        if is_open and _is_heavy(row.total_s, api_s) and (advice := _untraced_advice(row)):
            text = (
                f"{counted(row.calls, 'call')} took {duration(row.total_s)}, "
                f"{share(row.total_s, api_s)} of all API time."
            )
            yield _Cost(row.total_s, Hint(f"Heavy {row.name}", f"{text} {advice}"))


def _untraced_advice(row: Timing) -> str:
    if row.max_s > _MOSTLY * row.total_s:
        return (
            f"One call accounts for {duration(row.max_s)}. This may be start-up: an early call "
            "also creates the context, or loads a library. A trace of the whole run tells."
        )
    if _FREES.match(row.name):
        return _REUSE
    return _USE_A_POOL if _ALLOCATES.match(row.name) else ""


def _small_copies(summary: TimeSummary, trace: Trace) -> Iterator[_Cost]:
    copies = small = 0
    seconds = 0.0
    for recording in trace.recordings:
        for span in recording.gpu:
            if span.name.startswith(_COPY) and span.size_bytes is not None:
                copies += 1
                if span.size_bytes < SMALL_COPY_BYTES:
                    small += 1
                    seconds += span.duration_s
    rows = [row for row in summary.gpu if row.name.startswith(_COPY) and row.mean_s < SHORT_COPY_S]
    short = sum(row.calls for row in rows)
    if small >= MANY_COPIES:
        limit = amount(SMALL_COPY_BYTES, "B")
        seen = f"{small:,} of the {copies:,} traced copies move less than {limit}."
    elif short >= MANY_COPIES and copies < short:
        seen = f"{short:,} copies take less than {duration(SHORT_COPY_S)} on average."
        seconds = sum(row.total_s for row in rows)
    else:
        return
    advice = (
        "Each has a fixed cost, so batch them. A Jetson's CPU and GPU share DRAM, so mapped or "
        "managed memory can remove them."
    )
    yield _Cost(seconds, Hint("Many small copies", f"{seen} {advice}"))
