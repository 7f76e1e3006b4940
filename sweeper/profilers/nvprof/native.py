"""The .nvprof and .nvvp files of nvprof and the Visual Profiler."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from sweeper.profilers.base import NativeFormat, UnreadableReport
from sweeper.profilers.nvprof import log
from sweeper.profilers.output.lines import split_log
from sweeper.profilers.readings import Problem
from sweeper.text.files import decode

_MESSAGE_BYTES = 2**20


class NvprofReport(NativeFormat):
    file_name = "report.nvprof"
    suffixes = (".nvprof", ".nvvp")
    signature = b"SQLite format 3\0"
    by_hand = "-i FILE --csv"

    def as_log(self, report: str, printed: Callable[..., Path]) -> list[Path]:
        def table(*flags: str) -> Path:
            output = printed("-i", report, "--csv", *flags)
            with output.open("rb") as file:
                start = file.read(_MESSAGE_BYTES)
            # nvprof exits with 0 on a file that is no report.
            if b"profile is invalid or incomplete" in start and b'"' not in start:
                raise UnreadableReport(decode(start))
            return output

        summary = table("-u", "ns")
        if _holds_metrics(summary):
            return [table("--print-gpu-trace")]  # The summary has only means.
        return [summary, table("-u", "ns", "--print-gpu-trace", "--print-api-trace")]


def _holds_metrics(summary: Path) -> bool:
    with summary.open(encoding="utf-8", errors="replace") as file:
        return any(
            run.values or any(each.problem is Problem.VALUE_DROPPED for each in run.diagnoses)
            for run in log.read(split_log(file))
        )
