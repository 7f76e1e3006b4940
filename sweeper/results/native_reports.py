"""Have an installed profiler print one of its binary reports, for `import`."""

from __future__ import annotations

import glob
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sweeper import durable
from sweeper.errors import InputError
from sweeper.large_tables.scratch import roomy_folder
from sweeper.profilers.base import NativeFormat, Profiler, UnreadableReport
from sweeper.profilers.registry import PROFILERS
from sweeper.text.files import decode

_LIMIT_S = 600
_START_BYTES = 2**16


@dataclass(frozen=True)
class NativeReader:
    """A profiler that prints its own reports as logs."""

    profiler: type[Profiler]
    format: NativeFormat

    def write_log(self, report: Path, log: Path, original: Path, binary: str = "") -> None:
        """Print `report`, a copy of `original`, into `log`. `binary` names another profiler."""
        name = self.profiler.name

        def printed(*arguments: str) -> Path:
            return _printed(scratch, binary or self._installed(original), *arguments)

        with tempfile.TemporaryDirectory(prefix="sweeper-import-", dir=roomy_folder()) as scratch:
            # A profiler may open a report as a database, and write to it.
            copy = str(shutil.copyfile(report, Path(scratch, self.format.file_name)))
            try:
                parts = self.format.as_log(copy, printed)
            except UnreadableReport as error:
                said = " ".join(str(error).split())[:400].replace(copy, str(original))
                raise InputError(
                    f"{name} cannot read {original}: {said}",
                    f"Check that the file is whole, and that {name} is no older than its writer.",
                ) from None
            with durable.replacing(log, binary=True) as whole:
                for part in parts:
                    with part.open("rb") as file:
                        shutil.copyfileobj(file, whole)
        if self.format.is_private:
            report.unlink()

    def _installed(self, report: Path) -> str:
        name, candidates = self.profiler.name, [self.profiler.name]
        for location in self.profiler.locations:
            candidates += sorted(glob.glob(location), reverse=True)
        for candidate in candidates:
            if found := shutil.which(candidate):
                return found
        to_log = "" if self.format.is_private else " > log.csv 2>&1"
        raise InputError(
            f"Only {name} can read {report}, and {name} is not installed here.",
            "Install it, or name it with --profiler PATH. Or import what this writes on the board:"
            f"\n  {name} {self.format.by_hand}{to_log}",
        )


def reader_by_signature(path: Path) -> NativeReader | None:
    """Find a file's reader by its content. nvprof's fits any SQLite file, so is asked last."""
    return next((each for each in reversed(_readers()) if each.format.recognises(path)), None)


def reader_by_suffix(path: Path) -> NativeReader | None:
    return next((each for each in _readers() if path.suffix.lower() in each.format.suffixes), None)


def _readers() -> list[NativeReader]:
    return [NativeReader(kind, kind.native) for kind in PROFILERS.values() if kind.native]


def _printed(scratch: str, *command: str) -> Path:
    """Run the command, and give the file that holds its output."""
    # Profilers spell numbers by the locale, and leave files behind.
    environment = {**os.environ, "LC_ALL": "C", "HOME": scratch, "TMPDIR": scratch}
    descriptor, name = tempfile.mkstemp(dir=scratch)
    with open(descriptor, "wb") as output, subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            process.wait(timeout=_LIMIT_S)
        except subprocess.TimeoutExpired:
            raise UnreadableReport(f"it did not finish within {_LIMIT_S} s.") from None
        finally:
            if process.returncode is None:  # It may be a script, with the real tool as its child.
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        said = decode(_start_of(Path(name))).strip()
        raise UnreadableReport(said or f"it ended with {process.returncode}.")
    return Path(name)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)
