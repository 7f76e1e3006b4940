"""What is known before the first sweep: the shipped catalogs, and the reported freezes."""

from __future__ import annotations

from sweeper.data.catalogs import CHIPS, shipped_catalog
from sweeper.data.hazards import REPORT_SOURCE, REPORTED_FREEZES
from sweeper.matrix.sources import Basis, Column, Result, Source
from sweeper.model.verdict import Verdict


def known_sources() -> list[Source]:
    """Give the shipped catalogs and reports. None names its release, so each has its own column."""
    catalogs = [
        Source(
            f"{catalog.chip}-catalog",
            Basis.LISTED,
            Column(catalog.chip, "", catalog.profiler),
            citation=catalog.source,
            catalog=frozenset(entry.name for entry in catalog.entries),
        )
        for catalog in map(shipped_catalog, CHIPS)
    ]
    freeze = Result(Verdict.FREEZE, reason="it froze the board with the reporter's workload")
    report = Source(
        "tx2-freeze-report",
        Basis.REPORTED,
        Column("tx2", "", shipped_catalog("tx2").profiler),
        citation=REPORT_SOURCE,
        cuda="8.0",
        results=dict.fromkeys(REPORTED_FREEZES, freeze),
    )
    return [*catalogs, report]
