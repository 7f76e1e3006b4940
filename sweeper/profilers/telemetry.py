"""Turn samples of power and load into values, the same for a live run and a tegrastats log."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Iterator, Mapping

from sweeper.data.rails import rails_of_the_total
from sweeper.model.figures import ENERGY, POWER, TOTAL_ENERGY, TOTAL_POWER
from sweeper.profilers.readings import Number, Value


@dataclass
class SampleStatistics:
    """The samples of one sensor so far."""

    least: float = math.inf
    most: float = -math.inf
    total: float = 0
    samples: int = 0
    flag: str = ""

    def add(self, sample: float) -> None:
        self.least, self.most = min(self.least, sample), max(self.most, sample)
        self.total += sample
        self.samples += 1

    def mean(self, name: str, unit: str, per: int = 1) -> Value:
        """Make the value of the samples' mean. `per` of the samples' units make one `unit`."""
        mean = figure(name, self.total / (per * self.samples), unit, self.flag)
        least, most = _tidy(self.least / per), _tidy(self.most / per)
        return mean._replace(min=least, max=most, invocations=self.samples)


def figure(name: str, amount: Number, unit: str = "", flag: str = "") -> Value:
    """Make a value that belongs to no kernel."""
    return Value("", "", None, name, _tidy(amount), unit, None, None, None, flag=flag)


def power_values(rails_mw: Mapping[str, SampleStatistics], wall_s: float) -> Iterator[Value]:
    """Each rail's mean power and the board's total, with their energy if the time is known."""
    means = {name: rail.mean(POWER + name, "W", 1000) for name, rail in rails_mw.items()}
    powers = {ENERGY + name: mean for name, mean in means.items()}
    if parts := [means[name] for name in rails_of_the_total(means)]:
        watts = sum(float(part.value) for part in parts)
        flag = max(part.flag for part in parts)  # Any part's flag puts the total in doubt.
        powers[TOTAL_ENERGY] = figure(TOTAL_POWER, watts, "W", flag)
    for name_of_energy, power in powers.items():
        yield power
        if wall_s:
            yield figure(name_of_energy, float(power.value) * wall_s, "J", power.flag)


def _tidy(amount: Number) -> Number:
    """Round off the noise that sums of floats leave in their last digits."""
    return amount if isinstance(amount, int) else float(f"{amount:.12g}")
