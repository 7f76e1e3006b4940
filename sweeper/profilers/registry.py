"""The profilers that sweeper knows. A new one is added here."""

from __future__ import annotations

from sweeper.profilers.base import Profiler
from sweeper.profilers.ncu.profiler import Ncu
from sweeper.profilers.nvprof.profiler import Nvprof
from sweeper.profilers.perf.profiler import Perf

PROFILERS: dict[str, type[Profiler]] = {kind.name: kind for kind in (Nvprof, Ncu, Perf)}
