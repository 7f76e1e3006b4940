"""Each profiler's units, as multiples of the base units B, B/s, s, Hz, % and level."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    """One of this unit is `times / per` of `base`."""

    base: str
    times: int = 1
    per: int = 1


COUNT = Unit("")
LEVEL = Unit("level")

_PREFIXES = ("", "K", "M", "G", "T", "P")
_TIMES = {
    prefix + second: Unit("s", per=1000**power)
    for prefix, power in (("", 0), ("m", 1), ("u", 2), ("\u00b5", 2), ("n", 3))
    for second in ("s", "sec", "second", "seconds")
}

# nvprof's sizes are binary.
NVPROF_UNITS = {
    "": COUNT,
    "%": Unit("%"),
    **_TIMES,
    **{
        prefix + base: Unit(base, 1024**power)
        for power, prefix in enumerate(_PREFIXES)
        for base in ("B", "B/s")
    },
}

# ncu's are decimal.
_NCU_NOUNS = {"byte": "B", "bytes": "B", "hz": "Hz", "Hz": "Hz"}
_NCU_NOUNS.update((noun, noun) for noun in ("cycle", "inst", "sector", "request", "thread", "warp"))
_NCU_UNITS = {
    **_TIMES,
    **{
        prefix + noun: Unit(base, 1000**power)
        for power, prefix in enumerate(_PREFIXES)
        for noun, base in _NCU_NOUNS.items()
    },
}


@lru_cache(maxsize=1024)
def ncu_unit(text: str) -> Unit:
    """Read a unit such as 'Gbyte/second' or 'usecond'. One that is not known stays as printed."""
    above, slash, below = text.partition("/")
    top = _NCU_UNITS.get(above, Unit(above))
    if not slash:
        return top
    bottom = _NCU_UNITS.get(below, Unit(below))
    base = f"{top.base}/{bottom.base}"
    # Newer versions print hz where older ones print cycle/second.
    return Unit("Hz" if base == "cycle/s" else base, top.times * bottom.per, top.per * bottom.times)


def perf_unit(text: str) -> Unit:
    return _TIMES.get(text, Unit(text))
