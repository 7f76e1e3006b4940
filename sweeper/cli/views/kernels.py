"""The top kernels with their limits, and all that is known of the ones that the user names."""

from __future__ import annotations

from typing import Iterable, Sequence

from rich.text import Text

from sweeper.analysis.answer import Answer, KernelAnswer
from sweeper.analysis.bottlenecks.findings import Bottleneck
from sweeper.analysis.bottlenecks.limits import Limit
from sweeper.analysis.bottlenecks.profiles import rounded
from sweeper.analysis.counts import with_unit
from sweeper.analysis.display import duration, share
from sweeper.analysis.measures import Measure
from sweeper.analysis.names import short_names
from sweeper.analysis.times import UNNAMED_WORKLOAD
from sweeper.cli.views.columns import (
    GAP,
    aligned,
    page_width,
    show_heading,
    show_lines,
    show_wrapped,
)
from sweeper.cli.views.memory import show_figure_rows
from sweeper.cli.views.salvage import show_left_out_of_salvage
from sweeper.cli.views.terminal import mark_of, plain, show
from sweeper.results.flags import MEANINGS
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped

MOST_WORKLOADS = 3
_LOADS = {"compute": "compute", "memory": "memory", "dram": "DRAM"}
_SHORTEST_NAME = 20


def show_top_kernels(sweep: Sweep, answer: Answer, most: int) -> None:
    """Rank the kernels by GPU time, apart for each workload of an import."""
    groups: dict[str, list[KernelAnswer]] = {}
    for each in answer.kernels:
        whose = of_workload(each.bottleneck.kernel.workload) if len(answer.times) > 1 else ""
        groups.setdefault(whose, []).append(each)
    shown: list[KernelAnswer] = []
    for whose, kernels in list(groups.items())[:MOST_WORKLOADS]:
        title = f"Top kernels{whose} by GPU time"
        if not kernels[0].bottleneck.timing:
            title = f"Kernels{whose}, whose times were not measured"
        show_heading(title + mark_of(sweep.setup.identity))
        _show_ranking(kernels[:most], len(kernels) if whose else answer.kernel_count)
        shown += kernels[:most]
    if any(each.bottleneck.is_estimated for each in shown):
        show_wrapped("~ The limit rests on an estimate. `sweeper show --kernel` says which.", "dim")
    show_flags(value for each in shown for value in each.values)
    _show_command(answer, shown)


def _show_ranking(top: Sequence[KernelAnswer], count: int) -> None:
    heading, *lines = _table(top)
    heading.stylize("dim")
    show_lines(heading)
    last_texts: dict[str, str] = {}  # By the advice's title.
    for each, line in zip(top, lines):
        show_lines(line)
        show_wrapped("; ".join(filter(None, (each.shape, _loads(each)))), "dim", indent=4)
        show_lines(*(Text("  ") + line for line in _value_lines(each.values)))
        for advice in each.bottleneck.advice[:1]:
            is_repeat = last_texts.get(advice.title) == advice.text
            last_texts[advice.title] = advice.text
            said = ", as above." if is_repeat else f". {advice.text}"
            show_wrapped(advice.title + said, indent=4, label="Try: ")
    if count > len(top):
        all_s = top[0].all_kernels_s
        rest_s = max(all_s - sum(each.bottleneck.time_s or 0 for each in top), 0)
        rest = f", with {share(rest_s, all_s)} of the time" if all_s else ""
        show_wrapped(f"and {count - len(top):,} more{rest}", "dim")


def show_kernel_details(sweep: Sweep, answer: Answer) -> None:
    mark = mark_of(sweep.setup.identity)
    traffic = answer.traffic.by_kernel if answer.traffic else {}
    for each in answer.kernels:
        bottleneck = each.bottleneck
        show()
        show(bottleneck.kernel.name + mark, "bold")
        show_wrapped(each.shape, label="Shape   ")
        if bottleneck.kernel.workload != sweep.setup.workload.label:
            show_wrapped(bottleneck.kernel.workload, label="Of      ")
        show_wrapped(_time_in_words(bottleneck, each.all_kernels_s), label="Time    ")
        estimated = ", estimated" if bottleneck.is_estimated else ""
        show_wrapped(f"{bottleneck.limit.value}{estimated}. {bottleneck.reason}", label="Limit   ")
        for caution in bottleneck.cautions:
            show_wrapped(caution, "yellow", indent=10)
        for advice in bottleneck.advice:
            show_wrapped(f"{advice.title}. {advice.text}", label="Try     ")
        for rule in bottleneck.rules:
            show_wrapped(rule.text, "dim", label="ncu     ")
        of_memory = traffic.get(each.values[0].kernel, {}) if each.values else {}
        figures = [*bottleneck.figures, *(it for it in of_memory.values() if it.text)]
        if figures:
            show()
            show_figure_rows(figures, with_formulas=True)
        if each.values:
            show()
            show_wrapped("Metrics, as means over its launches", "bold")
            show_lines(*_value_lines(each.values))
            show_flags(each.values)
        show_left_out_of_salvage(sweep, bottleneck.kernel.name)
    if (more := answer.kernel_count - len(answer.kernels)) > 0:
        show(f"\nand {more:,} more. Give a narrower --kernel.")
    _show_command(answer, answer.kernels)


def show_flags(values: Iterable[Measure]) -> None:
    """Say once what each of their flags means."""
    for flag in dict.fromkeys(flag for value in values for flag in value.flags):
        show_wrapped(f"{flag}: {MEANINGS[flag]}", "dim")


def of_workload(workload: str) -> str:
    if workload == UNNAMED_WORKLOAD:
        return " of an unnamed workload"
    return f" of {clipped(workload, 40)}"


def _table(top: Sequence[KernelAnswer]) -> list[Text]:
    """Lay out a heading and a line for each kernel. Names are cut to the room that is left."""
    is_timed = any(each.bottleneck.timing for each in top)
    rows: list[list[str | Text]] = [["Time", "Share", "Launches", "Limit"]]
    if not is_timed:
        rows = [["", "", "", "Limit"]]
    for each in top:
        cells = ["-", "-", "-"] if is_timed else ["", "", ""]
        if timing := each.bottleneck.timing:
            cells = [
                duration(timing.total_s),
                share(timing.total_s, each.all_kernels_s),
                f"{timing.calls:,}",
            ]
        rows.append([*cells, _limit(each.bottleneck)])
    room = page_width() - GAP - max(line.cell_len for line in aligned(rows, ">>><"))
    names = [each.bottleneck.kernel.name for each in top]
    short = short_names(names, max(room, _SHORTEST_NAME))
    first = ["Kernel", *(short[name] for name in names)]
    return aligned([[name, *row] for name, row in zip(first, rows)], "<>>><")


def _limit(bottleneck: Bottleneck) -> Text:
    style = "dim" if bottleneck.limit is Limit.UNKNOWN else "bold"
    return plain(bottleneck.limit.value + (" ~" if bottleneck.is_estimated else ""), style)


def _loads(kernel: KernelAnswer) -> str:
    """Give each unit's share of its peak, as in 'compute 65%, memory 40%'."""
    figures = (each for each in kernel.bottleneck.figures if each.quantity.key in _LOADS)
    loads = [f"{_LOADS[each.quantity.key]} {rounded(each)}" for each in figures]
    if kernel.bottleneck.lacks_dram:
        loads.append("DRAM not measured")
    return ", ".join(loads)


def _time_in_words(bottleneck: Bottleneck, total_s: float) -> str:
    timing = bottleneck.timing
    if not timing:
        return "not measured"
    said = f"{duration(timing.total_s)}, {share(timing.total_s, total_s)} of all kernels'"
    if timing.calls == 1:
        return f"{said}, in 1 launch"
    spread = f"{duration(timing.min_s)} to {duration(timing.max_s)}"
    return f"{said}, in {timing.calls:,} launches of {spread}"


def _value_lines(values: Sequence[Measure]) -> list[Text]:
    """Lay out a line for each metric, value first: ncu's names are too long to align."""
    rows: list[list[str | Text]] = []
    for each in values:
        name = plain(each.metric)
        if each.flags:
            name.append(f"  {', '.join(each.flags)}", "yellow")
        rows.append([with_unit(each), name])
    return aligned(rows, "><")


def _show_command(answer: Answer, shown: Sequence[KernelAnswer]) -> None:
    lacking = [each.bottleneck for each in shown if each.bottleneck.lacks_metrics]
    if answer.command and lacking:
        is_unknown = any(each.limit is Limit.UNKNOWN for each in lacking)
        aim = "learn what limits them" if is_unknown else "learn more of their limits"
        show_wrapped(f"To {aim}, collect the metrics that are missing:")
        show(f"    {answer.command}")
