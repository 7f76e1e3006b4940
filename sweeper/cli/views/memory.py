"""The terminal's short form of a sweep's memory traffic."""

from __future__ import annotations

import re
from typing import Iterable, Mapping

from rich.text import Text

from sweeper.analysis.memory import Figure, Traffic
from sweeper.cli.views.columns import aligned, show_heading, show_lines, show_wrapped
from sweeper.cli.views.terminal import plain
from sweeper.text.words import counted

_ALWAYS_SHOWN = ("dram_to_l2", "l2_to_l1", "l1_to_kernel", "l2_miss_rate")
_SHOWN_IF_KNOWN = (
    *("local_share", "l2_reads", "l2_writes", "l2_hit_rate", "l1_hit_rate"),
    *("dram_read_load", "dram_write_load"),
)
_STYLES = {"measured": "green", "derived": "cyan", "estimated": "yellow", "unavailable": "dim"}
_SUM_OF_L2_HALVES = re.compile(r"\(l2_subp0_(\w+) \+ l2_subp1_\1\)")
_OTHER_USERS = "L2 and DRAM counts include other users of the GPU, such as a desktop."


def show_memory(traffic: Traffic | None, mark: str) -> None:
    """Print nothing for a sweep that has none of the main figures."""
    if traffic is None:
        return
    figures = [
        figure
        for key, figure in traffic.total.items()
        if key in _ALWAYS_SHOWN or (figure.text and (key in _SHOWN_IF_KNOWN or not traffic.is_gpu))
    ]
    if not any(figure.text for figure in figures):
        return
    if not traffic.is_gpu:
        show_heading(f"CPU caches{mark}")
        show_figure_rows(figures)
        return
    kernels = counted(traffic.kernels, "kernel shape" if _has_several_shapes(traffic) else "kernel")
    show_heading(f"Memory traffic of {kernels}, over the profiled launches{mark}")
    show_figure_rows(figures)
    show_wrapped(_OTHER_USERS, "dim")


def show_figure_rows(figures: Iterable[Figure], with_formulas: bool = False) -> None:
    """Print a row for each figure, and below them their cautions, each said once."""
    figures = list(figures)
    footnotes: dict[str, int] = {}
    rows: list[list[str | Text]] = []
    for figure in figures:
        cautions = (*figure.doubts, *figure.notes) if figure.text else figure.doubts
        numbers = [footnotes.setdefault(each, len(footnotes) + 1) for each in cautions]
        standing = plain(figure.standing.value, _STYLES[figure.standing])
        marks = plain(" ".join(f"[{number}]" for number in sorted(set(numbers))), "dim")
        rows.append([figure.quantity.label, figure.text or "-", standing, marks])
    for figure, line in zip(figures, aligned(rows, "<><<")):
        show_lines(line)
        if with_formulas:
            show_wrapped(_SUM_OF_L2_HALVES.sub(r"l2_subp*_\1", figure.formula), "dim", indent=6)
    _show_footnotes(footnotes)


def _show_footnotes(footnotes: Mapping[str, int]) -> None:
    for text, number in footnotes.items():
        show_wrapped(text, "dim", label=f"[{number}] ")


def _has_several_shapes(traffic: Traffic) -> bool:
    """Whether a kernel has a row for each of several shapes."""
    shaped = [kernel for kernel in traffic.by_kernel if kernel.grid]
    return len({kernel._replace(grid="", block="") for kernel in shaped}) < len(shaped)
