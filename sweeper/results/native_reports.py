"""NVIDIA's binary reports, which only its own tools can read."""

from __future__ import annotations

import glob
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from sweeper.errors import InputError
from sweeper.profilers.nvprof import log as nvprof
from sweeper.profilers.readings import Problem
from sweeper.profilers.registry import PROFILERS
from sweeper.text.files import decode

_LIMIT_S = 600
_SIGNATURES = {b"SQLite format 3\0": "nvprof", b"NVR\0": "ncu"}
_SUFFIXES = {".nvprof": "nvprof", ".nvvp": "nvprof", ".ncu-rep": "ncu", ".ncu-repz": "ncu"}
_NCU_FLAGS = ("--csv", "--page", "raw", "--print-units", "base")


def signed_by(head: bytes) -> str | None:
    """The profiler whose reports begin with these bytes."""
    return next((name for start, name in _SIGNATURES.items() if head.startswith(start)), None)


def named_for(path: Path) -> str | None:
    return _SUFFIXES.get(path.suffix.lower())


def as_log(report: Path, profiler: str, binary: str = "") -> bytes:
    """Have the profiler print all of a report. `binary` takes the place of the installed one."""
    binary = binary or _installed(profiler, report)
    with tempfile.TemporaryDirectory(prefix="sweeper-import-") as scratch:
        # nvprof opens a report as a database, and may write to it.
        copy = shutil.copyfile(report, Path(scratch, PROFILERS[profiler].native_report))

        def printed(*flags: str) -> bytes:
            return _run([binary, "-i" if profiler == "nvprof" else "--import", str(copy), *flags])

        try:
            if profiler == "ncu":
                return printed(*_NCU_FLAGS)
            summary = printed("--csv", "-u", "ns")
            if _holds_metrics(summary):
                return printed("--csv", "--print-gpu-trace")  # The summary has only means.
            return summary + printed("--csv", "-u", "ns", "--print-gpu-trace", "--print-api-trace")
        except _Refused as said:
            raise InputError(
                f"{profiler} cannot read {report}: {str(said).replace(str(copy), str(report))}",
                f"Check that the file is whole, and that {profiler} is no older than its writer.",
            ) from None


class _Refused(Exception):
    """The text is what the tool said."""


def _installed(profiler: str, report: Path) -> str:
    places = PROFILERS[profiler].locations
    candidates = [profiler, *(path for place in places for path in sorted(glob.glob(place))[::-1])]
    for found in filter(None, map(shutil.which, candidates)):
        return found
    by_hand = f"--import FILE {' '.join(_NCU_FLAGS)}" if profiler == "ncu" else "-i FILE --csv"
    raise InputError(
        f"Only {profiler} can read {report}, and {profiler} is not installed here.",
        f"Install it, or name it with --profiler PATH. Or import what this writes on the board:\n"
        f"  {profiler} {by_hand} > log.csv 2>&1",
    )


def _holds_metrics(summary: bytes) -> bool:
    return any(
        run.values or any(each.problem is Problem.VALUE_DROPPED for each in run.diagnoses)
        for run in nvprof.read(decode(summary).split("\n"))
    )


def _run(command: list[str]) -> bytes:
    scratch = os.path.dirname(command[2])
    # ncu spells numbers by the locale, and both tools leave files behind.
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
            raise _Refused(f"it did not finish within {_LIMIT_S} s.") from None
        finally:
            if process.returncode is None:  # `ncu` is a script, with the real tool as its child.
                os.killpg(process.pid, signal.SIGKILL)
    # nvprof exits 0 on a file that is no report.
    is_junk = b"profile is invalid or incomplete" in output and b'"' not in output
    if process.returncode or is_junk:
        said = " ".join(decode(output).split())
        raise _Refused(said[:400] or f"it ended with status {process.returncode}.")
    return output
