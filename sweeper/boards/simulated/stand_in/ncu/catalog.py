"""The names that ncu knows: base names, their sub-metrics, and the units of each."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator

from ..state import NCU_CATALOG, Json, read
from .computed import UNITS as COMPUTED_UNITS
from .options import NcuError, Options, compiled

_RATIO = re.compile("average|amortized|_per_|_rate$")
_ROLLUPS = ("avg", "max", "min", "sum")
_PERCENTAGES = ("pct_of_peak_sustained_active", "pct_of_peak_sustained_elapsed")
# Each gives its unit from the counter's.
_RATES = {
    "": "{}",
    **dict.fromkeys(_PERCENTAGES, "%"),
    "peak_sustained": "{}/cycle",
    "peak_sustained_active": "{}",
    "peak_sustained_active.per_second": "{}/second",
    "peak_sustained_elapsed": "{}",
    "peak_sustained_elapsed.per_second": "{}/second",
    "per_cycle_active": "{}/cycle",
    "per_cycle_elapsed": "{}/cycle",
    "per_second": "{}/second",
}
_SUFFIXES = {
    "Counter": {
        f"{rollup}.{rate}".strip("."): unit for rollup in _ROLLUPS for rate, unit in _RATES.items()
    },
    "Ratio": {"max_rate": "{}", "pct": "%", "ratio": "{}"},
    "Throughput": {f"{rollup}.{rate}": "%" for rollup in _ROLLUPS for rate in _PERCENTAGES},
}
_SPELLINGS_FROM_2024 = (("cycle/second", "hz"), ("/second", "/s"), ("nsecond", "ns"))


class MetricNotFound(Exception):
    """A base name or a pattern that expands to nothing. ncu finds out at the first launch."""


def kind_of(base: str) -> str:
    if "throughput" in base:
        return "Throughput"
    return "Ratio" if _RATIO.search(base) else "Counter"


class NcuCatalog:
    def __init__(self, home: str, year: int) -> None:
        described = json.loads(read(os.path.join(home, NCU_CATALOG)))
        self.metrics: dict[str, Json] = described["metrics"]
        self.translations: dict[str, list[str]] = described["translations"]
        self._sections: dict[str, list[str]] = described["sections"]
        self._year = year

    def knows(self, name: str) -> bool:
        base, _, suffix = name.partition(".")
        is_listed = base in self.metrics and suffix in _SUFFIXES[kind_of(base)]
        return is_listed or name in COMPUTED_UNITS

    def unit_of(self, name: str) -> str:
        base, _, suffix = name.partition(".")
        if base not in self.metrics:
            return COMPUTED_UNITS.get(name, "")
        form = _SUFFIXES[kind_of(base)].get(suffix, "" if suffix else "{}")
        unit = re.sub("^/", "1/", form.format(self.metrics[base]["unit"]))
        if self._year >= 2024:
            for old, new in _SPELLINGS_FROM_2024:
                unit = unit.replace(old, new)
        return unit

    def full_names(self, base: str) -> list[str]:
        return [f"{base}.{suffix}" for suffix in _SUFFIXES[kind_of(base)] if base in self.metrics]

    def named_by(self, options: Options) -> list[str]:
        """The names in --metrics and in the chosen sections, still to be expanded."""
        names = list(filter(None, options.get("metrics").split(",")))
        chosen = [(option, each) for option in ("set", "section") for each in options.each(option)]
        if not chosen and not names:
            chosen = [("set", "basic")]
        for option, wanted in chosen:
            pattern = f"^{re.escape(wanted)}$"
            if wanted.startswith("regex:"):
                pattern = wanted[len("regex:") :]
            is_wanted = compiled(pattern, option).search
            found = [listed for key, listed in self._sections.items() if is_wanted(key)]
            if not found:
                raise NcuError(f"Option '--{option} {wanted}' did not match any section.")
            names += [name for listed in found for name in listed if self.knows(name)]
        return names

    def expanded(self, names: list[str]) -> list[str]:
        """Expand names to full ones, sorted as ncu prints them. An unknown full name stays."""
        return sorted({full for name in names for full in self._expansion(name)})

    def _expansion(self, name: str) -> list[str]:
        if name.startswith("regex:"):
            pattern = compiled(name[len("regex:") :], "metrics")
            found = list(filter(pattern.search, self._first_level()))
        elif "." in name or name in COMPUTED_UNITS:
            found = [name]
        else:
            found = [full for full in self.full_names(name) if full.count(".") == 1]
            name = rf"regex:^{name}\.(sum|min|max|avg|pct|ratio|max_rate)$"
        if not found:
            raise MetricNotFound(name)
        return found

    def _first_level(self) -> Iterator[str]:
        yield from COMPUTED_UNITS
        for base in self.metrics:
            dots = 2 if kind_of(base) == "Throughput" else 1
            yield from (full for full in self.full_names(base) if full.count(".") == dots)
