"""Costs that are easy to miss in a time summary, and often easy to remove."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from sweeper.analysis.display import amount, duration, share
from sweeper.analysis.times import Summary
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
_COPY = "[CUDA memcpy"


class Hint(NamedTuple):
    title: str
    text: str


def hints(summary: Summary, trace: Trace) -> list[Hint]:
    api_s = sum(row.total_s for row in summary.api)
    heavy = [row for row in summary.api if row.total_s >= max(HEAVY_SHARE * api_s, HEAVY_S)]
    found = [
        Hint(f"Heavy {row.name}", _about(row, api_s))
        for row in heavy
        if _ALLOCATES.match(row.name) or _FREES.match(row.name)
    ]
    return found + list(_small_copies(summary, trace))


def _about(row: Timing, api_s: float) -> str:
    cost = (
        f"{counted(row.calls, 'call')} took {duration(row.total_s)}, "
        f"{share(row.total_s, api_s)} of all API time."
    )
    if row.max_s >= 0.9 * row.total_s:
        return (
            f"{cost} One call accounts for {duration(row.max_s)}. A program's first CUDA call also "
            "creates the context, so this may be start-up and not the cost of memory."
        )
    if _FREES.match(row.name):
        return f"{cost} Freeing waits for the GPU to finish. Keep buffers and reuse them."
    return f"{cost} Allocate once, outside the loop, or take buffers from a pool."


def _small_copies(summary: Summary, trace: Trace) -> Iterator[Hint]:
    copies = small = 0
    for recording in trace.recordings:
        for span in recording.gpu:
            if span.name.startswith(_COPY) and span.size_bytes is not None:
                copies += 1
                small += span.size_bytes < SMALL_COPY_BYTES
    short = sum(
        row.calls for row in summary.gpu if row.name.startswith(_COPY) and row.mean_s < SHORT_COPY_S
    )
    if small >= MANY_COPIES:
        limit = amount(SMALL_COPY_BYTES, "B")
        seen = f"{small:,} of the {copies:,} traced copies move less than {limit}."
    elif short >= MANY_COPIES and copies < short:
        seen = f"{short:,} copies take less than {duration(SHORT_COPY_S)} on average."
    else:
        return
    advice = (
        "Each has a fixed cost, so batch them. A Jetson's CPU and GPU share DRAM, so mapped or "
        "managed memory can remove them."
    )
    yield Hint("Many small copies", f"{seen} {advice}")
