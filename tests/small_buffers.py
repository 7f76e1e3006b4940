"""Shrink what sweeper holds in memory, so that a small log takes the paths of a large one."""

from sweeper.analysis import answer, memory
from sweeper.analysis.bottlenecks import profiles
from sweeper.large_tables import order, scratch, spool
from sweeper.profilers import averages
from sweeper.report import kernels


def shrink_buffers(monkeypatch, chunk_rows=20, sorted_at_once=300):
    monkeypatch.setattr(spool, "CHUNK_ROWS", chunk_rows)
    monkeypatch.setattr(order, "SORTED_AT_ONCE", sorted_at_once)
    monkeypatch.setattr(averages, "MEANS_AT_ONCE", chunk_rows)
    monkeypatch.setattr(scratch, "_SMALL_BYTES", 0)


def shrink_the_report(monkeypatch, most_kernels=10):
    for module in (answer, memory, profiles, kernels):
        monkeypatch.setattr(module, "MAX_KERNELS", most_kernels)
