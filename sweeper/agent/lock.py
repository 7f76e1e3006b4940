"""One sweep on a board at a time. The lock is a socket's name, which dies with its process."""

import contextlib
import os
import re
import signal
import socket
import struct
import time
from typing import List, Optional

from . import files
from .wire import Refusal

_STRANGER_PATIENCE_S = 4.0  # Long enough for the agent of a sweep that was killed to clean up.


class BoardLock:
    """Binds two abstract sockets: one named for the board, and one for the sweep that holds it."""

    def __init__(self, name: str) -> None:
        self._name = "\0" + name
        self._sockets = []  # type: List[socket.socket]

    def take(self, sweep_id: str, patience_s: float) -> bool:
        """Take the lock. Return False if this sweep's last agent holds it and cannot be ended."""
        own_name = self._name + "-" + sweep_id
        # An earlier agent of this sweep has lost its host, and may not know that yet.
        predecessor = _holder(own_name)
        if predecessor:
            with contextlib.suppress(OSError):
                os.kill(predecessor, signal.SIGTERM)
                os.kill(predecessor, signal.SIGCONT)
        deadline = time.monotonic() + (patience_s if predecessor else _STRANGER_PATIENCE_S)
        while not self._bind(self._name):
            if time.monotonic() > deadline:
                if predecessor:
                    return False
                raise _refusal(_holder(self._name))
            time.sleep(0.05)
        self._bind(own_name)
        return True

    def _bind(self, name: str) -> bool:
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(name)
        except OSError:
            listener.close()
            return False
        listener.listen(128)
        self._sockets.append(listener)
        return True


def _refusal(holder: Optional[int]) -> Refusal:
    unit = re.search(r"/(sweeper-\w+\.service)", files.read("/proc/{}/cgroup".format(holder)))
    how = ": sudo systemctl stop " + unit.group(1) if unit else "."
    return Refusal(
        "Another sweep is already running on this board and holds its lock "
        "(its agent is process {}).".format(holder or "unknown"),
        "Two sweeps would disturb each other. Wait for that one, or stop it" + how,
    )


def _holder(name: str) -> Optional[int]:
    """Return the pid of the process that has bound this name, if any."""
    with socket.socket(socket.AF_UNIX) as caller:
        caller.setblocking(False)
        return None if caller.connect_ex(name) else peer_pid(caller)


def peer_pid(connection: socket.socket) -> int:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("3i", credentials)[0])
