"""The user's own commands on the host, such as the one that cycles a board's power."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from typing import IO, Mapping

import psutil

_IN_RAM = "/dev/shm"


def run(command: str, variables: Mapping[str, str], limit_s: float) -> str:
    """Run a shell command. Give "" if it succeeded, and otherwise how it failed."""
    with _file_for_output() as output:
        try:
            process = subprocess.Popen(
                command,
                shell=True,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C must not leave a board with its power off.
            )
        except (OSError, ValueError) as error:
            return f"could not be started: {error}"
        try:
            status = process.wait(limit_s)
        except subprocess.TimeoutExpired:
            end(process)
            return f"did not end within {limit_s:.0f} s"
        output.seek(max(output.seek(0, os.SEEK_END) - 300, 0))
        said = " ".join(output.read().decode(errors="replace").split())
    if status == 0:
        return ""
    return f"exited with {status}: {said}" if said else f"exited with {status}"


def _file_for_output() -> IO[bytes]:
    """Open a file in RAM for a command's output, because the disk may be full.

    A pipe would break under a background job that outlives the command.
    """
    with suppress(OSError):
        if shutil.disk_usage(_IN_RAM).free:
            return tempfile.TemporaryFile(dir=_IN_RAM)
    return open(os.devnull, "w+b")


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill a child of ours with all that it started. A root agent is left to end by itself."""
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        for each in [*parent.children(recursive=True), parent]:
            with suppress(psutil.Error):
                each.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(1)
