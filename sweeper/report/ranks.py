"""The kernels with most GPU time, numbered and named alike in the findings and on the roofline."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from sweeper.analysis.answer import KernelAnswer
from sweeper.analysis.bottlenecks.findings import Bottleneck
from sweeper.analysis.display import share
from sweeper.analysis.measures import Measure
from sweeper.analysis.names import short_names
from sweeper.report.tables import varying_fields
from sweeper.text.words import clipped

_MAX_RANKS = 12
_NAME_CHARS = 48
_PLACE_CHARS = 120


class Ranked(NamedTuple):
    rank: int
    name: str  # Short, and unlike that of any other kernel.
    place: str  # Its shape, and the workload or the device if those vary.
    share: str  # Of the time of its workload's kernels.
    bottleneck: Bottleneck
    values: list[Measure]  # Only in a sweep of few metrics.


def ranked(longest_first: Sequence[KernelAnswer]) -> list[Ranked]:
    top = longest_first[:_MAX_RANKS]
    kernels = [each.bottleneck.kernel for each in top]
    names = short_names([kernel.name for kernel in kernels], _NAME_CHARS)
    varying = varying_fields(kernels)
    found = []
    for rank, (each, kernel) in enumerate(zip(top, kernels), 1):
        parts = [each.shape, *(getattr(kernel, field) for field in varying)]
        place = clipped(", ".join(filter(None, parts)), _PLACE_CHARS)
        part = share(each.bottleneck.time_s or 0, each.all_kernels_s)
        found.append(Ranked(rank, names[kernel.name], place, part, each.bottleneck, each.values))
    return found
