"""Have an installed profiler print one of its binary reports, for `import`."""

from __future__ import annotations

import glob
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sweeper.errors import InputError
from sweeper.profilers.base import NativeFormat, Profiler, UnreadableReport
from sweeper.profilers.registry import PROFILERS
from sweeper.text.files import decode

_LIMIT_S = 600


@dataclass(frozen=True)
class NativeReader:
    """A profiler that prints its own reports as logs."""

    profiler: type[Profiler]
    format: NativeFormat

    def as_log(self, report: Path, binary: str = "") -> bytes:
        """`binary` takes the place of the installed profiler."""
        name, binary = self.profiler.name, binary or self._installed(report)
        with tempfile.TemporaryDirectory(prefix="sweeper-import-") as scratch:
            # A profiler may open a report as a database, and write to it.
            copy = str(shutil.copyfile(report, Path(scratch, self.format.file_name)))
            try:
                return self.format.as_log(copy, partial(_printed, scratch, binary))
            except UnreadableReport as error:
                said = " ".join(str(error).split())[:400].replace(copy, str(report))
                raise InputError(
                    f"{name} cannot read {report}: {said}",
                    f"Check that the file is whole, and that {name} is no older than its writer.",
                ) from None

    def _installed(self, report: Path) -> str:
        name, candidates = self.profiler.name, [self.profiler.name]
        for location in self.profiler.locations:
            candidates += sorted(glob.glob(location), reverse=True)
        for found in filter(None, map(shutil.which, candidates)):
            return found
        raise InputError(
            f"Only {name} can read {report}, and {name} is not installed here.",
            "Install it, or name it with --profiler PATH. Or import what this writes on the board:"
            f"\n  {name} {self.format.by_hand} > log.csv 2>&1",
        )


def reader_by_signature(head: bytes) -> NativeReader | None:
    return next((each for each in _readers() if head.startswith(each.format.signature)), None)


def reader_by_suffix(path: Path) -> NativeReader | None:
    return next((each for each in _readers() if path.suffix.lower() in each.format.suffixes), None)


def _readers() -> list[NativeReader]:
    return [NativeReader(kind, kind.native) for kind in PROFILERS.values() if kind.native]


def _printed(scratch: str, *command: str) -> bytes:
    # Profilers spell numbers by the locale, and leave files behind.
    environment = {**os.environ, "LC_ALL": "C", "HOME": scratch, "TMPDIR": scratch}
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=_LIMIT_S)
        except subprocess.TimeoutExpired:
            raise UnreadableReport(f"it did not finish within {_LIMIT_S} s.") from None
        finally:
            if process.returncode is None:  # It may be a script, with the real tool as its child.
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise UnreadableReport(decode(output).strip() or f"it ended with {process.returncode}.")
    return output
