"""The user's program, as a profiler's child."""

from __future__ import annotations

import os
import signal


class WorkloadProcess:
    def __init__(self, argv: list[str]) -> None:
        self.argv, self.pid = argv, 0
        self.was_ended = False

    def start(self) -> None:
        """Start it, or raise OSError. From here on, TERM is passed on to it."""
        restored = (signal.SIGINT, signal.SIGPIPE)
        self.pid = os.posix_spawnp(self.argv[0], self.argv, os.environ, setsigdef=restored)
        signal.signal(signal.SIGTERM, self._forward)

    def wait(self, limit_s: float = 0, ending: int = signal.SIGTERM) -> int:
        """Give its exit code, or minus its signal. After a limit, it gets the signal `ending`."""

        def end(*_: object) -> None:
            self.was_ended = True
            os.kill(self.pid, ending)

        signal.signal(signal.SIGALRM, end)
        signal.setitimer(signal.ITIMER_REAL, limit_s)
        status = os.waitpid(self.pid, 0)[1]
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

    def _forward(self, number: int, _frame: object) -> None:
        os.kill(self.pid, number)
        os.waitpid(self.pid, 0)
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
