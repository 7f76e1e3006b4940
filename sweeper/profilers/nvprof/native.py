"""The .nvprof and .nvvp files of nvprof and the Visual Profiler."""

from __future__ import annotations

from typing import Callable

from sweeper.profilers.base import NativeFormat, UnreadableReport
from sweeper.profilers.nvprof import log
from sweeper.profilers.readings import Problem
from sweeper.text.files import decode


class NvprofReport(NativeFormat):
    file_name = "report.nvprof"
    suffixes = (".nvprof", ".nvvp")
    signature = b"SQLite format 3\0"
    by_hand = "-i FILE --csv"

    def as_log(self, report: str, printed: Callable[..., bytes]) -> bytes:
        def table(*flags: str) -> bytes:
            output = printed("-i", report, "--csv", *flags)
            # nvprof exits with 0 on a file that is no report.
            if b"profile is invalid or incomplete" in output and b'"' not in output:
                raise UnreadableReport(decode(output))
            return output

        summary = table("-u", "ns")
        if _holds_metrics(summary):
            return table("--print-gpu-trace")  # The summary has only means.
        return summary + table("-u", "ns", "--print-gpu-trace", "--print-api-trace")


def _holds_metrics(summary: bytes) -> bool:
    return any(
        run.values or any(each.problem is Problem.VALUE_DROPPED for each in run.diagnoses)
        for run in log.read(decode(summary).split("\n"))
    )
