"""The .ncu-rep files of Nsight Compute."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from sweeper.profilers.base import NativeFormat

_FLAGS = ("--csv", "--page", "raw", "--print-units", "base")


class NcuReport(NativeFormat):
    file_name = "report.ncu-rep"
    suffixes = (".ncu-rep", ".ncu-repz")
    signature = b"NVR\0"
    by_hand = f"--import FILE {' '.join(_FLAGS)}"

    def as_log(self, report: str, printed: Callable[..., Path]) -> list[Path]:
        return [printed("--import", report, *_FLAGS)]
