"""Keep the keeper alive: under nowayout its death resets a healthy board."""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import threading
import time

from .places import KEEPER_LOCK
from .system import System

_MCL_CURRENT_AND_FUTURE = 3
_M_ARENA_MAX = -8


def become_the_only_keeper() -> bool:
    lock = os.open(KEEPER_LOCK, os.O_WRONLY | os.O_CREAT, 0o600)
    for _ in range(30):  # The last one may be just leaving.
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        time.sleep(0.1)
    else:
        return False
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_IGN)
    harden()
    return True


def harden() -> None:
    """Put this process beyond the out-of-memory killer and the swap. A fork undoes the second."""
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("-1000")
    # High, but not real-time: a board whose user space is starved should be reset.
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
    libc = ctypes.CDLL(None)
    # All of a thread's stack and heap would be locked, so keep both small.
    threading.stack_size(512 * 1024)
    with contextlib.suppress(AttributeError):
        libc.mallopt(_M_ARENA_MAX, 1)
    libc.mlockall(_MCL_CURRENT_AND_FUTURE)


def listen(path: str) -> socket.socket:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(4)
    return listener


class Twin:
    """Where no systemd restarts the keeper, a sleeping copy shares its device and takes over."""

    def __init__(self) -> None:
        self._is_needed = not System().has_systemd()
        self._pid = 0
        self._lifeline = -1

    def keep_alive(self) -> bool:
        """Make a twin if there is none. True in a twin that has just become the keeper."""
        if not self._is_needed or (self._pid and not os.waitpid(self._pid, os.WNOHANG)[0]):
            return False
        with contextlib.suppress(OSError):
            os.close(self._lifeline)
        self._pid, self._lifeline = 0, -1
        try:
            sleeper, self._lifeline = os.pipe()
            self._pid = os.fork()
        except OSError:  # Short of memory; the next tick tries again.
            return False
        if not self._pid:
            os.close(self._lifeline)
            self._lifeline = -1
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            harden()
            os.read(sleeper, 1)
        os.close(sleeper)
        return not self._pid

    def dismiss(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
