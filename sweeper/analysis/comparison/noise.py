"""How far the median of some repeats can differ from that of others by chance alone."""

from __future__ import annotations

import math
from decimal import Decimal
from functools import lru_cache
from typing import Sequence

from sweeper.profilers.readings import Number
from sweeper.results.repeats import median

# Student's test assumes normal noise. At 98%, skewed noise still gives under 5% of false alarms.
CONFIDENCE = 0.98
_EXACT_FROM = 3  # This many repeats that all agree are taken to have no noise.
_COARSEST_STEP = 0.01  # Of the value. 0.002 s is round by chance, and not known to only one digit.


def noise_margin(old: Sequence[Number], new: Sequence[Number]) -> float | None:
    """The largest difference of the medians that is put down to noise. None without repeats.

    A median can leap from one level to another by chance, so the means must differ too.
    """
    if min(len(old), len(new)) < 2:
        return None
    of_medians, of_means = median(new) - median(old), _mean(new) - _mean(old)
    margin = _margin_of_means(old, new)
    # Widen it by as much as the medians moved further than the means.
    if of_medians > 0:
        margin += max(of_medians - of_means, 0)
    elif of_medians < 0:
        margin += max(of_means - of_medians, 0)
    return margin


def spread(repeats: Sequence[Number]) -> float:
    """Give the range of the repeats, as a share of their size."""
    low, high = min(repeats), max(repeats)
    return 2 * (high - low) / (abs(high) + abs(low)) if high > low else 0.0


def _margin_of_means(old: Sequence[Number], new: Sequence[Number]) -> float:
    fewest = min(len(old), len(new))
    if len(set(old)) == len(set(new)) == 1 and (fewest >= _EXACT_FROM or old[0] == new[0]):
        return 0.0
    freedom = len(old) + len(new) - 2
    # A count that flickers between 3 and 4 often shows no spread in a few repeats.
    pooled = max((_squares(old) + _squares(new)) / freedom, (_step([*old, *new]) / 2) ** 2)
    together = pooled * (1 / len(old) + 1 / len(new))
    # Pooling would hide the noise of a side that has fewer repeats, and more spread.
    apart = sum(_squares(side) / (len(side) - 1) / len(side) for side in (old, new))
    return critical_t(freedom) * math.sqrt(max(together, apart))


@lru_cache(maxsize=None)
def critical_t(freedom: int) -> float:
    """The bound within which Student's t stays with CONFIDENCE, found by bisection."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        if _chance_within(middle, freedom) < CONFIDENCE:
            low = middle
        else:
            high = middle
    return math.sqrt(freedom) * math.tan(high)


def _chance_within(angle: float, freedom: int) -> float:
    """P(|t| < sqrt(freedom) * tan(angle)), which is a finite series in the angle's cosine."""
    first_power = freedom % 2
    series, term = 0.0, math.cos(angle) ** first_power
    for power in range(first_power, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    if freedom % 2:
        return (angle + math.sin(angle) * series) * 2 / math.pi
    return math.sin(angle) * series


def _mean(values: Sequence[Number]) -> Number:
    """Give the mean, with no rounding if all values agree."""
    return values[0] if len(set(values)) == 1 else math.fsum(values) / len(values)


def _squares(values: Sequence[Number]) -> float:
    centre = _mean(values)
    return math.fsum((value - centre) ** 2 for value in values)


def _step(values: Sequence[Number]) -> float:
    """The resolution of the values: 1 for counts, and otherwise their last printed digit."""
    if all(isinstance(value, int) for value in values):
        return 1.0
    last_digit = min(int(Decimal(repr(value)).as_tuple().exponent) for value in values)
    return min(10.0**last_digit, _COARSEST_STEP * max(map(abs, values)))
