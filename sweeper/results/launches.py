"""Which launches a sweep profiles, and what its user should hear of that."""

from __future__ import annotations

from collections import Counter
from typing import Iterable

from sweeper.config.options import Config
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.model.setup import Scope, Top
from sweeper.profilers.base import Profiler
from sweeper.profilers.readings import Reading, is_kernel
from sweeper.profilers.registry import PROFILERS
from sweeper.results.sweep import Sweep
from sweeper.results.top import coverage, warning_if_missed
from sweeper.text.words import counted, format_duration

_MANY = 1000  # For a profiler with a default cap, many is more than that.
_HOW_TO_CAP = "--top N, --launch-count N or --kernels NAME profiles fewer."
_IF_ENDLESS = "If the workload never ends by itself, start again with --duration, such as 20s."
_NO_TIMES = "No kernel's time could be read, so --top chose nothing, and leaves out no launch."


def profiled(config: Config, scope: Scope, kind: type[Profiler], top: Top | None = None) -> str:
    """Say which launches are profiled: 'launches 11 to 15 of each kernel'.

    The text is empty for a profiler that sees no launches.
    """
    if not kind.uses_gpu:
        return ""
    if top:
        words = f"{_launch_range(scope)} of each of {coverage(top)}"
    elif config.top:
        words = f"some of each of the top {counted(config.top, 'kernel')}, once all are timed"
    else:
        words = _launch_range(scope) + _of_which_kernels(scope, kind)
    if scope.nvtx:
        words += f", within the NVTX range {scope.nvtx}"
    if not scope.profile_from_start:
        words += ", once cudaProfilerStart is called"
    if scope.duration:
        words += f", until the workload is ended after {format_duration(scope.duration)}"
    if config.top:
        return words
    if config.launch_count is None and scope.launch_count:
        words += "; --launch-count 0 profiles all"
    elif config.launch_count is None and kind.default_launch_cap:
        words += f"; --launch-count {kind.default_launch_cap} profiles fewer"
    return words


def profiled_in(history: History) -> str:
    """Say which launches a sweep profiles. Empty for imported logs, and for a trace alone."""
    if history.imported or not history.setup or history.plan.only_traces:
        return ""
    return profiled(history.config, history.setup.scope, _profiler_of(history), history.setup.top)


def warning_before(history: History) -> str:
    """Warn, before any attempt, if adding metrics to the default ones has lifted their cap."""
    config, cap = history.config, _profiler_of(history).default_launch_cap
    adds_to_default = "default" in map(str.lower, config.metrics) and _is_uncapped(history)
    if not (cap and adds_to_default and config.launch_count is None):
        return ""
    return (
        f"Adding metrics to the default ones lifts their cap of {cap} launches. Every launch is "
        f"profiled, from the first control on. --launch-count {cap} keeps the cap."
    )


def warning_after(history: History, ended: Attempt) -> str:
    """Warn if a control shows an endless workload, a missed kernel or too many launches."""
    if ended.purpose is Purpose.TIMING and ended.outcome is Outcome.TIMEOUT:
        is_first = sum(each.purpose is Purpose.TIMING for each in history.attempts) == 1
        return _IF_ENDLESS if is_first and not history.config.duration else ""
    if history.config.top and ended.launches and ended is history.first_passed(Purpose.CONTROL):
        assert history.setup
        return warning_if_missed(history.setup.top, ended) if history.setup.top else _NO_TIMES
    if not ended.launches or ended is not _first_to_count(history) or not _is_uncapped(history):
        return ""
    assert history.setup
    kind, counts = _profiler_of(history), ended.launches.values()
    # Where kernels are filtered apart, the timing control also counts those that are skipped.
    has_skipped = kind.filters_each_kernel and ended.purpose is Purpose.TIMING
    skipped = history.setup.scope.launch_skip if has_skipped else 0
    count = sum(max(each - skipped, 0) for each in counts)
    if count <= (kind.default_launch_cap or _MANY):
        return ""
    return (
        f"Each attempt profiles all {count:,} launches, with no cap, and may replay each of them "
        f"many times. {_HOW_TO_CAP}"
    )


def timed_launches(attempt: Attempt, reading: Reading) -> dict[str, int]:
    """By kernel, the launches that a timing control saw. Empty for any other attempt."""
    counts: Counter[str] = Counter()
    if attempt.purpose is Purpose.TIMING:
        for timing in filter(is_kernel, reading.timings):
            counts[timing.name] += timing.calls
        durations = PROFILERS[reading.profiler].duration_metrics
        for value in reading.values:
            if value.metric in durations:
                counts[value.kernel] += value.invocations or 1
    return dict(counts)


def cut_by_cap(sweep: Sweep) -> str:
    """Give a warning if a cap kept launches from being profiled, or may have."""
    cap, control = sweep.setup.scope.launch_count, sweep.history.first_passed(Purpose.CONTROL)
    if not cap or not control or not sweep.profiler.uses_gpu or sweep.setup.top:
        return ""
    is_for_each = sweep.profiler.counts_each_kernel(sweep.setup.scope)
    counts = control.launches.values()
    if (max(counts, default=0) if is_for_each else sum(counts)) < cap:
        return ""
    the_cap = f"The cap of {counted(cap, 'launch', 'launches')}"
    if is_for_each:
        the_cap += " for each kernel"
    seen, known = sum(counts), _launches_in_scope(sweep, control.launches)
    if known is not None and known > seen:
        # A count from a trace may be short, as a trace can end before the workload does.
        total = f"{known:,}" if sweep.profiler.filters_each_kernel else f"at least {known:,}"
        fact = f"{the_cap} cut the run: it profiled {seen:,} of {total}."
    elif known is not None and is_for_each:
        return ""
    else:
        fact = f"{the_cap} was reached, so it may have cut the run."
    return f"{fact} The values say nothing of later launches. --launch-count 0 profiles all."


def _profiler_of(history: History) -> type[Profiler]:
    assert history.setup
    return PROFILERS[history.setup.tool.name]


def _of_which_kernels(scope: Scope, kind: type[Profiler]) -> str:
    is_for_each = kind.counts_each_kernel(scope)
    if scope.kernels:
        kernels = "each kernel that matches" if is_for_each else "kernels that match"
        return f" of {kernels} {' '.join(scope.kernels.splitlines())}"
    return " of each kernel" if is_for_each and (scope.launch_skip or scope.launch_count) else ""


def _launch_range(scope: Scope) -> str:
    first, count = scope.launch_skip + 1, scope.launch_count
    if not count:
        return "all launches" if first == 1 else f"all from launch {first:,} on"
    if count == 1:
        return f"launch {first:,}"
    if first == 1:
        return f"the first {count:,}"
    return f"launches {first:,} to {first + count - 1:,}"


def _is_uncapped(history: History) -> bool:
    assert history.setup
    profiles = _profiler_of(history).uses_gpu and not history.plan.only_traces
    return profiles and not history.setup.scope.launch_count and not history.config.top


def _timing_control(history: History) -> Attempt | None:
    """Find the timing control. One with a scope of its own only looked into some trouble."""
    passed = (each for each in history.attempts if each.outcome is Outcome.OK)
    timings = (each for each in passed if each.purpose is Purpose.TIMING and not each.step.scope)
    return next(timings, None)


def _first_to_count(history: History) -> Attempt | None:
    """Find the first control that counted the launches in scope.

    A time summary may ignore the kernel filter, and then only the control with a metric has the
    count.
    """
    assert history.setup
    timing = _timing_control(history)
    ignores_filter = _profiler_of(history).filters_each_kernel and history.setup.scope.kernels
    if timing and timing.launches and not ignores_filter:
        return timing
    return history.first_passed(Purpose.CONTROL)


def _launches_in_scope(sweep: Sweep, kernels: Iterable[str]) -> int | None:
    """How many launches there would be to profile without the cap, if an attempt shows that."""
    scope, history = sweep.setup.scope, sweep.history
    if sweep.profiler.filters_each_kernel:
        timing = _timing_control(history)
        counts = timed_launches(timing, sweep.reading(timing)) if timing else {}
        if counts.keys() >= set(kernels):
            return sum(counts[name] - scope.launch_skip for name in kernels)
        return None
    trace = history.first_passed(Purpose.TRACE)
    is_filtered = scope.kernels or scope.nvtx or scope.count_each_kernel or scope.profiler_args
    if not trace or is_filtered or not scope.profile_from_start:
        return None  # A trace may count what these leave out.
    return sum(map(is_kernel, sweep.reading(trace).spans)) - scope.launch_skip
