"""The keeper's lock, socket and process. Under nowayout its death resets a healthy board."""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import threading
from typing import BinaryIO, Callable

from .clock import Clock
from .places import KEEPER_LOCK, KEEPER_SOCKET
from .system import System

_MCL_CURRENT_AND_FUTURE = 3
_M_ARENA_MAX = -8
_IGNORED_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)


def open_lock(system: System) -> BinaryIO:
    return open(os.open(system.path(KEEPER_LOCK), os.O_WRONLY | os.O_CREAT, 0o600), "wb")


def become_the_only_keeper(lock: BinaryIO, clock: Clock) -> bool:
    """Take the keeper's lock. Return False if another keeper holds on to it."""
    for _ in range(30):  # The last one may be just leaving.
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        clock.sleep(0.1)
    return False


def listen(system: System) -> socket.socket:
    path = system.path(KEEPER_SOCKET)
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(4)
    return listener


class KeeperProcess:
    """Protects the keeper's process from signals, the out-of-memory killer and swapping.

    Where no systemd restarts it, it has a twin: a sleeping copy that shares its device and takes
    over when it dies.
    """

    def __init__(self, system: System) -> None:
        self._system = system
        self._needs_twin = not system.has_systemd()
        self._twin = 0
        self._lifeline = -1

    def ignore_signals(self) -> None:
        for number in _IGNORED_SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def on_sigterm(self, handle: Callable[[], None]) -> None:
        signal.signal(signal.SIGTERM, lambda *_: handle())

    def harden(self) -> None:
        """Raise the priority, and shield the process from the out-of-memory killer and the swap.

        Call it again after a fork, which does not inherit the locked memory.
        """
        self._system.try_write("/proc/self/oom_score_adj", "-1000")
        # High, but not real-time: a board whose user space is starved should be reset.
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, -20)
        libc = ctypes.CDLL(None)
        # All of a thread's stack and heap would be locked, so keep both small.
        threading.stack_size(512 * 1024)
        with contextlib.suppress(AttributeError):
            libc.mallopt(_M_ARENA_MAX, 1)
        libc.mlockall(_MCL_CURRENT_AND_FUTURE)

    def keep_twin_alive(self) -> bool:
        """Make a twin if there is none. Return True in a twin that has just become the keeper."""
        if not self._needs_twin or (self._twin and not os.waitpid(self._twin, os.WNOHANG)[0]):
            return False
        with contextlib.suppress(OSError):
            os.close(self._lifeline)
        self._twin, self._lifeline = 0, -1
        # If the board is short of memory or descriptors, the next tick tries again.
        try:
            sleeper, lifeline = os.pipe()
        except OSError:
            return False
        try:
            twin = os.fork()
        except OSError:
            os.close(sleeper)
            os.close(lifeline)
            return False
        if twin:
            os.close(sleeper)
            self._twin, self._lifeline = twin, lifeline
            return False
        os.close(lifeline)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        self.harden()
        os.read(sleeper, 1)  # This returns when the keeper dies, as that closes its lifeline.
        os.close(sleeper)
        return True

    def dismiss_twin(self) -> None:
        if self._twin:
            os.kill(self._twin, signal.SIGKILL)
            os.waitpid(self._twin, 0)
