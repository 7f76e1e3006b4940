"""The figures of the run with no profiler, laid out for the summary and the report."""

from __future__ import annotations

from typing import NamedTuple

from sweeper.analysis.display import amount
from sweeper.data.rails import rails_of_the_total
from sweeper.model.figures import DESCRIPTIONS, ENERGY, POWER
from sweeper.profilers.readings import Number, Value
from sweeper.results.figures import PER_WATT
from sweeper.results.sweep import Sweep


class Headline(NamedTuple):
    name: str
    text: str
    meaning: str
    flag: str


class Rail(NamedTuple):
    name: str
    mean: str
    peak: str
    energy: str
    is_in_total: bool
    flag: str


class FigureTables(NamedTuple):
    headlines: list[Headline]
    rails: list[Rail]


def figure_tables(sweep: Sweep) -> FigureTables:
    by_name = {value.metric: value for value in sweep.figures.values}
    headlines = [
        Headline(name, _text(value.value, value.unit), _meaning(sweep, value), value.flag)
        for name, value in by_name.items()
        if not name.startswith((POWER, ENERGY))
    ]
    powers = {name[len(POWER) :]: by_name[name] for name in by_name if name.startswith(POWER)}
    rails, in_total = [], rails_of_the_total(powers)
    for name, power in powers.items():
        energy = by_name[ENERGY + name].value if ENERGY + name in by_name else None
        texts = _text(power.value, "W"), _text(power.max, "W"), _text(energy, "J")
        rails.append(Rail(name, *texts, name in in_total, power.flag))
    return FigureTables(headlines, rails)


def _meaning(sweep: Sweep, value: Value) -> str:
    if value.metric in sweep.history.config.capture:
        return "Printed by the workload"
    if value.metric.endswith(PER_WATT):
        return f"{value.metric[: -len(PER_WATT)]} over the total power"
    return DESCRIPTIONS[value.metric]


def _text(number: Number | str | None, unit: str) -> str:
    if number is None:
        return ""
    return amount(number, unit)
