"""The keeper's debug log, which survives a reset and never holds the keeper up."""

import collections
import contextlib
import logging
import os
import threading
import time
import traceback
from typing import Any, Dict

from . import places
from .clock import Clock
from .system import System

LOG = logging.Logger("keeper")
_MOST_WAITING = 200
_MOST_BYTES = 256 * 1024
_IDLE_S = 60.0
_FINISH_S = 1.0


class KeeperLog(logging.Handler):
    """Queues the records of `LOG` for a thread. If the disk is blocked, the oldest are dropped.

    That thread also formats them, because a traceback reads its source lines from the disk.
    """

    def __init__(self, system: System, clock: Clock) -> None:
        super().__init__()
        self._system = system
        self._clock = clock
        self._waiting = collections.deque(maxlen=_MOST_WAITING)  # type: Any
        self._faults = {}  # type: Dict[object, int]
        self._has_news = threading.Event()
        self._waking = threading.Lock()
        self._is_finished = False
        self._has_ended = threading.Event()
        LOG.handlers = [self]  # A twin inherits the handler of the last keeper, but not its thread.
        with contextlib.suppress(RuntimeError):  # Short of threads, the keeper does without a log.
            self._has_ended = clock.in_thread(self._write_until_finished)

    def emit(self, record: logging.LogRecord) -> None:
        record.uptime_s = self._clock.now()
        if record.exc_info and not self._is_worth_repeating(record):
            return
        self._waiting.append(record)
        self._wake_the_writer()

    def finish(self) -> None:
        """Give the last records a moment to reach the disk."""
        LOG.info("Exiting.")
        self._is_finished = True
        self._wake_the_writer()
        self._clock.wait(self._has_ended, _FINISH_S)

    def _wake_the_writer(self) -> None:
        # The handler of SIGTERM logs too, and would deadlock if it interrupted `set`.
        if self._waking.acquire(blocking=False):
            self._has_news.set()
            self._waking.release()

    def _is_worth_repeating(self, record: logging.LogRecord) -> bool:
        """Count an exception by where it was raised. Log the 1st, 10th, 100th and so on."""
        assert record.exc_info
        kind, _, trace = record.exc_info
        fault = (kind, *((frame.f_code, line) for frame, line in traceback.walk_tb(trace)))
        count = self._faults[fault] = self._faults.get(fault, 0) + 1
        if count > 1:
            record.msg += " It has happened {} times.".format(count)
        return str(count).rstrip("0") == "1"  # A power of ten.

    def _write_until_finished(self) -> None:
        while not self._is_finished or self._waiting:
            if not self._waiting:
                self._clock.wait(self._has_news, _IDLE_S)
            self._has_news.clear()
            records = [self._waiting.popleft() for _ in range(len(self._waiting))]
            with contextlib.suppress(Exception):  # A full disk loses these, but not later ones.
                if records:
                    self._append("".join(map(self._line, records)))

    def _line(self, record: logging.LogRecord) -> str:
        # The wall clock may jump at a boot. The uptime orders the lines, and matches dmesg.
        date = "{}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(*time.gmtime(record.created))
        line = "{} [{:.1f}] {}\n".format(date, vars(record)["uptime_s"], self.format(record))
        return line.encode(errors="backslashreplace").decode()

    def _append(self, text: str) -> None:
        places.make_private(self._system, places.STATE)
        path = self._system.path(places.KEEPER_LOG)
        if os.path.exists(path) and os.path.getsize(path) + len(text) > _MOST_BYTES:
            os.replace(path, path + ".1")
        self._system.write(places.KEEPER_LOG, text, 0o600, append=True)
