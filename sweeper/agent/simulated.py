"""The system of a simulated board, which has what plain files cannot imitate."""

import contextlib
import os
from typing import Iterator

from . import files
from .system import System

IDLE_SENSORS = "/run/idle-sensors"  # A path on each line.


class SimulatedSystem(System):
    """A system whose idle sensors open, and then fail with EAGAIN, as a real board's do."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._idle = files.read(self.path(IDLE_SENSORS)).splitlines()

    def read(self, path: str) -> str:
        if path not in self._idle:
            return super().read(path)
        with _empty_pipe() as descriptor:
            return files.read(self.path(path), opener=lambda *_: os.dup(descriptor))


@contextlib.contextmanager
def _empty_pipe() -> Iterator[int]:
    """Open a descriptor whose every read fails with EAGAIN."""
    reading, writing = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    try:
        yield reading
    finally:
        os.close(reading)
        os.close(writing)
