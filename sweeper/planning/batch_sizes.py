"""How many metrics to put into an attempt, so that the least board time is wasted.

Every metric has to be collected once and every culprit has to fail alone once. The rest is waste:
the start-up of an attempt that passes, and the whole of a batch that fails. The unit is one
start-up. `risk` is the chance that any one metric is a culprit.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple


class Prices(NamedTuple):
    metric: float  # Of one more metric in an attempt.
    surcharge: float  # Of a failure, on top of what a pass would have cost.

    @classmethod
    def rounded(cls, metric: float, surcharge: float) -> Prices:
        return cls(_coarse(metric), _coarse(surcharge))

    def of_failed_batch(self, size: int) -> float:
        return 1 + size * self.metric + self.surcharge


def batch_size(waiting: int, largest: int, risk: float, prices: Prices) -> int:
    """The size of the next batch, out of `waiting` metrics that nothing speaks against."""
    largest = max(largest, 1)
    best = _best_batch(largest, _coarse(risk), prices)
    # Even batches, so that no start-up is spent on a small remainder.
    batches = max(round(waiting / best), math.ceil(waiting / largest), 1)
    return math.ceil(waiting / batches)


def piece_size(suspects: int, risk: float, prices: Prices) -> int:
    """How many to try next, out of `suspects` metrics that hold at least one culprit."""
    return _best_split(suspects, _coarse(risk), prices).piece


class _Split(NamedTuple):
    waste: float  # Expected, until the first culprit is convicted.
    piece: int


@lru_cache(maxsize=1024)
def _best_batch(largest: int, risk: float, prices: Prices) -> int:
    splits = _splits(largest, risk, prices)

    def waste_per_metric(size: int) -> float:
        if size == 1:
            return 1 - risk
        fails = _chance_of_culprit(size, risk)
        waste = (1 - fails) + fails * (prices.of_failed_batch(size) + splits[size].waste)
        # Metrics behind the first culprit wait for another batch, so fewer than `size` are settled.
        return waste / (fails / risk)

    return min(range(1, largest + 1), key=waste_per_metric)


def _best_split(suspects: int, risk: float, prices: Prices) -> _Split:
    table_size = 1 << suspects.bit_length()  # So that a shrinking batch keeps its table.
    return _splits(table_size, risk, prices)[suspects]


@lru_cache(maxsize=256)
def _splits(largest: int, risk: float, prices: Prices) -> list[_Split]:
    """The best split for each number of suspects, built up from the smaller ones."""
    splits = [_Split(0.0, 1), _Split(0.0, 1)]
    chances = [_chance_of_culprit(size, risk) for size in range(largest + 1)]

    def split(suspects: int, piece: int) -> _Split:
        fails = chances[piece] / chances[suspects]
        if_failed = 0.0 if piece == 1 else prices.of_failed_batch(piece) + splits[piece].waste
        if_passed = 1 + splits[suspects - piece].waste
        return _Split(fails * if_failed + (1 - fails) * if_passed, piece)

    for suspects in range(2, largest + 1):
        half = suspects // 2
        pieces = range(1, half + 1, math.ceil(half / 32))
        splits.append(min(split(suspects, piece) for piece in pieces))
    return splits


def _chance_of_culprit(size: int, risk: float) -> float:
    return 1 - (1 - risk) ** size


def _coarse(value: float) -> float:
    """Round to steps of about a fifth, so that estimates that drift keep finding their tables."""
    return 2 ** (round(math.log2(value) * 4) / 4) if value > 0 else 0.0
