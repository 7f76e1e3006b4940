"""What the report opens with: the terminal's answer, laid out for the page, and the roofline."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from sweeper.analysis.answer import Answer
from sweeper.analysis.bottlenecks.findings import Bottleneck
from sweeper.analysis.bottlenecks.limits import Limit
from sweeper.analysis.bottlenecks.profiles import number
from sweeper.analysis.bottlenecks.roofline import Roofline
from sweeper.analysis.memory import Figure
from sweeper.model.workaround import Workaround
from sweeper.report.ranks import Ranked, ranked
from sweeper.report.roofline import Chart, chart
from sweeper.report.tiles import Tile, count_tiles, plain_tiles, time_tiles
from sweeper.results.sweep import Sweep

_TOP = 5
_MAX_COUNTS = 15


class Findings(NamedTuple):
    frozen: list[str]  # The metrics that froze the board, even once.
    salvaged: dict[Workaround, list[str]]  # The metrics that each gave values for.
    totals: list[Tile]
    plain: list[Tile]
    counts: list[Tile]
    other_counts: int
    top: list[Ranked]
    kernel_count: int  # Each shape apart.
    others_s: float
    kernels_s: float  # 0 if none was timed, or if they are of several workloads.
    by_limit: dict[Limit, float]  # GPU time, the most first.
    command: str  # It collects what the limits lack.
    roofline: Chart

    def __bool__(self) -> bool:
        """Say whether there is more than the run with no profiler, which has its own section."""
        return bool(self.frozen or self.salvaged or self.totals or self.counts or self.top)

    @property
    def other_kernels(self) -> int:
        return self.kernel_count - len(self.top)

    @property
    def unknown(self) -> list[Bottleneck]:
        return [each.bottleneck for each in self.top if each.bottleneck.limit is Limit.UNKNOWN]


def findings(sweep: Sweep, answer: Answer, roofline: Roofline) -> Findings:
    kernels, counts = ranked(answer.kernels), count_tiles(answer.counts)
    top = kernels[:_TOP]
    workload_totals_s = {each.all_kernels_s for each in answer.kernels}
    kernels_s = workload_totals_s.pop() if len(workload_totals_s) == 1 else 0.0
    return Findings(
        frozen=sweep.frozen_metrics,
        salvaged=_salvaged(sweep),
        totals=time_tiles(answer.times),
        plain=plain_tiles(sweep),
        counts=counts[:_MAX_COUNTS],
        other_counts=len(counts[_MAX_COUNTS:]),
        top=top,
        kernel_count=answer.kernel_count,
        others_s=max(kernels_s - sum(each.bottleneck.time_s or 0 for each in top), 0),
        kernels_s=kernels_s,
        by_limit=_by_limit(answer) if kernels_s else {},
        command=answer.command,
        roofline=chart(roofline, kernels),
    )


def in_brief(figure: Figure) -> str:
    """Round a figure for a gauge: '87%', '0.12' or '1,024'."""
    value = number(figure)
    if figure.quantity.unit == "%":
        return "<1%" if 0 < value < 1 else f"{value:.0f}%"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _by_limit(answer: Answer) -> dict[Limit, float]:
    seconds: dict[Limit, float] = defaultdict(float)
    for each in answer.kernels:
        if each.bottleneck.time_s:
            seconds[each.bottleneck.limit] += each.bottleneck.time_s
    return dict(sorted(seconds.items(), key=lambda item: item[1], reverse=True))


def _salvaged(sweep: Sweep) -> dict[Workaround, list[str]]:
    metrics: dict[Workaround, list[str]] = defaultdict(list)
    for finding in sweep.findings.values():
        if finding.is_salvaged and finding.workaround:
            metrics[finding.workaround].append(finding.metric)
    return dict(metrics)
