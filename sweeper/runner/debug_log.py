"""A sweep's debug log: what the runner saw and did, so that a failed night can be explained."""

from __future__ import annotations

import io
import logging
import os
import sys
import threading
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Iterator

from sweeper import durable
from sweeper.journal.directory import SweepDirectory
from sweeper.version import __version__

_LARGEST_BYTES = 4 * 2**20  # It then becomes sweeper-debug.log.1.
_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"


@contextmanager
def debug_log(directory: SweepDirectory) -> Iterator[None]:
    """Keep what this thread logs. In a lab, each board has a thread of its own."""
    logger, thread = logging.getLogger("sweeper"), threading.get_ident()
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    handler = _Handler(directory.debug_log)
    handler.addFilter(lambda record: record.thread == thread)
    logger.addHandler(handler)
    logger.info(
        "sweeper %s, Python %s, process %d", __version__, sys.version.split()[0], os.getpid()
    )
    try:
        yield
    except Exception:
        logger.exception("The sweep ends with an error.")
        raise
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):
            handler.close()


class _Handler(RotatingFileHandler):
    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=_LARGEST_BYTES, backupCount=1, delay=True)
        self.setFormatter(logging.Formatter(_FORMAT))

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is for the journal to report."""

    def _open(self) -> io.TextIOWrapper:
        path = Path(self.baseFilename)
        file = path.open("a", encoding="utf-8", errors="backslashreplace")
        durable.hand_over(path)
        return file
