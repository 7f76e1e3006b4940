"""nsys's reports, and their SQLite exports."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable

from sweeper.profilers.base import NativeFormat, UnreadableReport
from sweeper.profilers.nsys import export

_TOO_NEW = re.compile(r"Version (not supported|number is invalid)")


class NsysReport(NativeFormat):
    file_name = "report.nsys-rep"
    suffixes = (".nsys-rep", ".qdrep")
    signature = b"NVIDIA Tegra Profiler Report"
    by_hand = "export --type sqlite -o trace.sqlite FILE"
    is_private = True

    def recognises(self, report: Path) -> bool:
        return super().recognises(report) or export.is_export(report)

    def as_log(self, report: str, printed: Callable[..., Path]) -> list[Path]:
        """Have nsys export the report, and turn that into a log. An export itself needs no nsys."""
        exported, log = Path(report), Path(f"{report}.log")
        if not export.is_export(exported):
            exported = exported.with_suffix(".sqlite")
            self._export(report, exported, printed)
        with log.open("w", encoding="utf-8") as file:
            export.write_log(exported, file)
        return [log]

    def _export(self, report: str, exported: Path, printed: Callable[..., Path]) -> None:
        try:
            printed("export", "--type", "sqlite", "-f", "true", "-o", str(exported), report)
        except UnreadableReport as error:
            if _TOO_NEW.search(str(error)):
                raise UnreadableReport(
                    "this nsys is older than the one that wrote the report. Import the file that "
                    f"this writes on the board: nsys {self.by_hand}"
                ) from error
            raise
