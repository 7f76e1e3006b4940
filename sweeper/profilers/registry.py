"""The profilers that sweeper knows. A new one is added here."""

from __future__ import annotations

from typing import Dict, Type

from sweeper.model.identity import Identity
from sweeper.profilers.base import Profiler
from sweeper.profilers.formula import Formula
from sweeper.profilers.ncu.profiler import Ncu
from sweeper.profilers.no_profiler import NoProfiler
from sweeper.profilers.nsys.profiler import Nsys
from sweeper.profilers.nvprof.profiler import Nvprof
from sweeper.profilers.perf.profiler import Perf
from sweeper.profilers.tegrastats import Tegrastats

ONLY_IMPORTED: dict[str, type[Profiler]] = {Tegrastats.name: Tegrastats}


class _Profilers(Dict[str, Type[Profiler]]):
    """The profilers that can be run. Looking up a name also finds those that a journal may name."""

    def __missing__(self, name: str) -> type[Profiler]:
        return NoProfiler if name == NoProfiler.name else ONLY_IMPORTED[name]


PROFILERS = _Profilers((kind.name, kind) for kind in (Nvprof, Ncu, Perf, Nsys))
# By profiler, the tool that takes the trace in its sweeps.
TRACERS: dict[str, type[Profiler]] = {Ncu.name: Nsys}


def log_writers() -> dict[str, type[Profiler]]:
    """Give every program whose logs can be imported, by name."""
    return {**PROFILERS, **ONLY_IMPORTED}


def profilers_for(identity: Identity) -> list[type[Profiler]]:
    """The profilers that can read this board's GPU, the best first."""
    able = [kind for kind in PROFILERS.values() if kind.preference_on(identity)]
    return sorted(able, key=lambda kind: kind.preference_on(identity), reverse=True)


def equivalents_of(name: str) -> dict[str, Formula]:
    """By profiler, the formula by which it measures a metric of the one that it replaces."""
    formulas = {kind.name: kind.equivalent(name) for kind in PROFILERS.values()}
    return {profiler: formula for profiler, formula in formulas.items() if formula}
