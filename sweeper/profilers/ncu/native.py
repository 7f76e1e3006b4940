"""The .ncu-rep files of Nsight Compute."""

from __future__ import annotations

import csv
from contextlib import suppress
from itertools import dropwhile, groupby
from operator import itemgetter
from pathlib import Path
from typing import Callable, Iterable, Iterator

from sweeper.profilers.base import NativeFormat, UnreadableReport

_FLAGS = ("--csv", "--page", "raw", "--print-units", "base")


class NcuReport(NativeFormat):
    file_name = "report.ncu-rep"
    suffixes = (".ncu-rep", ".ncu-repz")
    signature = b"NVR\0"
    by_hand = f"--import FILE {' '.join(_FLAGS)}"

    def as_log(self, report: str, printed: Callable[..., Path]) -> list[Path]:
        parts = [printed("--import", report, *_FLAGS)]
        with suppress(UnreadableReport, csv.Error):  # The values are worth having without them.
            parts.append(_only_rules(printed("--import", report, "--csv", "--page", "details")))
        return parts


def _only_rules(details: Path) -> Path:
    """Write a copy of the details page without its metrics, which the raw page has by name."""
    rules = details.with_name(f"{details.name}-rules")
    with details.open(encoding="utf-8", errors="replace", newline="") as source:
        rows = csv.DictReader(dropwhile(lambda line: not line.startswith('"'), source), restval="")
        columns = [name for name in rows.fieldnames or () if not name.startswith("Metric ")]
        with rules.open("w", encoding="utf-8", newline="") as file:
            if "Rule Name" in columns:
                writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
                writer.writerow(columns)
                for row in _of_rules(rows):
                    writer.writerow(" ".join(row[name].splitlines()) for name in columns)
    return rules


def _of_rules(rows: Iterable[dict[str, str]]) -> Iterator[dict[str, str]]:
    """Keep the rows of rules.

    A launch with no result keeps one row, so that the later ones keep their numbers.
    """
    for _, of_launch in groupby(rows, itemgetter("ID")):
        launch_rows = list(of_launch)
        rule_rows = [row for row in launch_rows if row["Rule Name"]]
        yield from rule_rows or launch_rows[:1]
