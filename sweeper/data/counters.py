"""The raw counters behind each metric of a Jetson's GPU, and the passes that they take.

The source is what NVIDIA's libraries answer without a GPU, through their documented calls:
libnvperf_host 12.2.142 (Xavier) and 13.0.85 (Orin, Thor), and libcupti 11.8 (Nano, TX2). A line of
chips/CHIP-counters.txt.gz has a base name, its passes when alone (0 if they are not known), and
its counters, renumbered. An `s` marks a counter for which the kernel's code is patched.
"""

from __future__ import annotations

import gzip
import math
from functools import lru_cache
from pathlib import Path
from typing import Iterable, NamedTuple

from sweeper.data.boards import MODELS

_L2 = ("lts__t_", "lts__average_t_")


class CounterNeeds(NamedTuple):
    """The passes that a metric takes when collected alone, and its raw counters."""

    passes: int
    counters: tuple[str, ...]


class _CountersPerPass(NamedTuple):
    """How many counters one pass takes: a chip's counters over the passes for all of them."""

    l2: float
    others: float


# nvprof's passes cannot be had without a GPU, so the figures for its chips are a guess.
_COUNTERS_PER_PASS = {
    "nano": _CountersPerPass(4, 4),
    "tx2": _CountersPerPass(4, 4),
    "xavier": _CountersPerPass(1.2, 2.4),
    "orin": _CountersPerPass(4, 8),
    "thor": _CountersPerPass(7.7, 8.6),
}


class CounterTable:
    def __init__(self, lines: Iterable[str], per_pass: _CountersPerPass) -> None:
        self._per_pass = per_pass
        self._lines = {line.partition(" ")[0]: line for line in lines}
        of_l2 = (self.needs(name) for name in self._lines if name.startswith(_L2))
        self._l2 = {counter for needs in of_l2 if needs for counter in needs.counters}
        self.guesses_passes = all(line.split()[1] == "0" for line in self._lines.values())

    def needs(self, metric: str) -> CounterNeeds | None:
        """Look up a metric, or return None. Sub-metrics such as `.sum` and `.avg` need the same."""
        line = self._lines.get(metric.partition(".")[0])
        if not line:
            return None
        _, passes, *counters = line.split()
        return CounterNeeds(int(passes), tuple(counters))

    def is_of_the_l2(self, counter: str) -> bool:
        return counter in self._l2

    def passes(self, metrics: Iterable[str]) -> int:
        """Estimate the passes for collecting these in one process. Unknown names add nothing."""
        known = [needs for needs in map(self.needs, metrics) if needs]
        if len(known) == 1 and known[0].passes:
            return known[0].passes
        counters = {counter for needs in known for counter in needs.counters}
        hardware = {counter for counter in counters if not counter.startswith("s")}
        shared = max(
            len(hardware & self._l2) / self._per_pass.l2,
            len(hardware - self._l2) / self._per_pass.others,
        )
        passes = math.ceil(shared)
        if hardware != counters:
            passes += 1  # Patched counters share one pass.
        return max(passes, 1, *(needs.passes for needs in known))


@lru_cache(maxsize=None)
def counter_table(chip: str) -> CounterTable:
    """Load the table of a chip, which is named as its catalog is."""
    data = (Path(__file__).with_name("chips") / f"{chip}-counters.txt.gz").read_bytes()
    return CounterTable(gzip.decompress(data).decode().splitlines(), _COUNTERS_PER_PASS[chip])


def chip_of(soc: str) -> str:
    """Name the chip whose tables describe a SoC. Empty if none is shipped."""
    return next((model.chip for model in MODELS if model.soc == soc and model.chip), "")
