"""The answer with which a run and an import end, and which `sweeper show` gives again."""

from __future__ import annotations

import re
import shlex
from typing import Sequence

from rich.text import Text

from sweeper.analysis.answer import Answer, TimeAnswer
from sweeper.analysis.copies import Copies
from sweeper.analysis.counts import ProcessCount, with_unit
from sweeper.analysis.display import amount, duration
from sweeper.cli.views.columns import aligned, show_heading, show_lines, show_wrapped
from sweeper.cli.views.figures import show_figures
from sweeper.cli.views.kernels import (
    MOST_WORKLOADS,
    of_workload,
    show_flags,
    show_top_kernels,
)
from sweeper.cli.views.memory import show_memory
from sweeper.cli.views.terminal import mark_of, plain, short_path, show
from sweeper.model.verdict import Verdict
from sweeper.profilers.kernel_names.signatures import parse_signature
from sweeper.profilers.readings import Timing, is_kernel
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped, counted

_MOST_KERNELS = 5
_MOST_KERNELS_IN_BRIEF = 3
_MOST_COUNTS = 24
_MOST_CALLS = 2
_CALL_CHARS = 32


def show_answer(sweep: Sweep, answer: Answer) -> None:
    mark = mark_of(sweep.setup.identity)
    show_top_kernels(sweep, answer, _MOST_KERNELS)
    findings = sweep.findings.values()
    if answer.kernels and any(each.verdict is Verdict.OK or each.is_salvaged for each in findings):
        advice = "" if sweep.history.config.probe else " and all of its advice"
        show_wrapped(f"For a kernel's metrics{advice}:", "dim")
        show(f"    {_details_command(sweep, answer.kernels[0].bottleneck.kernel.name)}", "dim")
    for times in answer.times[:MOST_WORKLOADS]:
        _show_times(times, of_workload(times.workload) if len(answer.times) > 1 else "", mark)
    if len(answer.times) > MOST_WORKLOADS:
        others = counted(len(answer.times) - MOST_WORKLOADS, "more workload")
        show_wrapped(f"`sweeper show --json` has the times of {others}.", "dim")
    _show_counts(answer.counts, mark)
    show_memory(answer.traffic, mark)
    show_figures(sweep)


def show_brief_answer(sweep: Sweep, answer: Answer) -> None:
    """Print the short answer that each of several sweeps gets."""
    show_top_kernels(sweep, answer, _MOST_KERNELS_IN_BRIEF)
    _show_counts(answer.counts, mark_of(sweep.setup.identity))
    show_figures(sweep)


def _details_command(sweep: Sweep, kernel: str) -> str:
    signature = parse_signature(kernel)
    pattern = signature.path[-1] if signature else re.escape(kernel[:_CALL_CHARS])
    return shlex.join(["sweeper", "show", short_path(sweep.directory.path), "--kernel", pattern])


def _show_times(times: TimeAnswer, whose: str, mark: str) -> None:
    """Print GPU and API time, unless it all went to kernels, which have their own table."""
    gpu, api = times.summary.gpu, times.summary.api
    if not api and all(map(is_kernel, gpu)):
        return
    graphs = [row for row in gpu if row.name.lower().startswith("[cuda graph")]
    rows = []
    if gpu:
        rows += [
            _time_row("GPU", gpu),
            _time_row("  kernels", [row for row in gpu if is_kernel(row)]),
        ]
        if graphs:
            rows.append(_time_row("  graphs", graphs))
        rows += map(_copies_row, times.copies)
    if api:
        rows.append(_time_row("API calls", api))
        rows += (
            _time_row(f"  {clipped(row.name, _CALL_CHARS)}", [row]) for row in api[:_MOST_CALLS]
        )
    show_heading(f"Time{whose}{mark}, from {times.summary.source}")
    show_lines(*aligned(rows, "<>><"))
    notes = []
    if graphs:
        notes.append("Graphs were traced whole, so their kernels are not among the top ones.")
    if gpu and api:
        notes.append("API calls can overlap GPU work, so the two do not add up.")
    if times.copies:
        notes.append("Copies move bytes between buffers, and are no cache traffic.")
    if any(each.size_bytes is None for each in times.copies):
        notes.append("No trace gave their size.")
    show_wrapped(" ".join(notes), "dim")


def _time_row(label: str, rows: Sequence[Timing]) -> list[str]:
    total_s = sum(row.total_s for row in rows)
    return [label, duration(total_s), _calls(sum(row.calls for row in rows)), ""]


def _copies_row(copies: Copies) -> list[str]:
    size = "" if copies.size_bytes is None else amount(copies.size_bytes, "B")
    if size and copies.sized_calls != copies.calls:
        size += f" in {copies.sized_calls:,} traced"
    return [f"  copies, {copies.direction}", duration(copies.time_s), _calls(copies.calls), size]


def _calls(count: int) -> str:
    return f"{count:,}\N{MULTIPLICATION SIGN}"


def _show_counts(counts: Sequence[ProcessCount], mark: str) -> None:
    by_workload: dict[str, list[ProcessCount]] = {}
    for count in counts:
        by_workload.setdefault(count.measure.kernel.workload, []).append(count)
    for workload, own in list(by_workload.items())[:MOST_WORKLOADS]:
        whose = of_workload(workload) if len(by_workload) > 1 else ""
        show_heading(f"Values{whose}{mark}")
        show_lines(*aligned([_count_row(each) for each in own[:_MOST_COUNTS]], "<><"))
        if len(own) > _MOST_COUNTS:
            show_wrapped(f"and {len(own) - _MOST_COUNTS:,} more, in dataset.csv", "dim")
        show_flags(each.measure for each in own[:_MOST_COUNTS])
    if len(by_workload) > MOST_WORKLOADS:
        others = counted(len(by_workload) - MOST_WORKLOADS, "more workload")
        show_wrapped(f"dataset.csv has the values of {others}.", "dim")


def _count_row(count: ProcessCount) -> list[str | Text]:
    measure = count.measure
    mean_of = f"mean of {measure.launches:,}" if measure.launches > 1 else ""
    remarks = ", ".join(filter(None, (count.rate, mean_of, *measure.flags)))
    return [measure.metric, plain(with_unit(measure), "bold"), plain(remarks, "dim")]
